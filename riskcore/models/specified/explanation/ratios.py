"""The user's own regression: its ratios, and the checks on it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from riskcore.messages.notices import all_worded
from riskcore.models.specified import terms as typed
from riskcore.models.specified.blueprint import Blueprint, Term
from riskcore.models.specified.diagnosis import HIGH_INFLATION, LEVEL
from riskcore.models.specified.explanation.equation import equation, typical_text
from riskcore.models.specified.inference import Coefficient, Inference, Ratio
from riskcore.models.specified.kind import SPECIFIED
from riskcore.models.specified.model import SpecifiedModel
from riskcore.models.specified.variables import Variable, column_of
from riskcore.preparation.formula import names_in
from riskcore.report.blocks import WITHHELD, Block, Cell, Heading, Items, Listing, Text
from riskcore.report.charts.chart import Chart, model_style
from riskcore.report.charts.ratios import ratios_chart, spline_chart
from riskcore.stats.pooling import ChiSquare
from riskcore.study.study import Study
from riskcore.text import counted, number_text, quoted, span_text

_WHY_NOT = {
    "separated": "separation",
    "collinear": "collinear",
    "constant": "too few patients differ",
    "too_few": "too few complete cases",
    "scale": "rescale the term",
}


def blocks(study: Study, inference: Inference) -> list[Block]:
    plot = forest(study, inference)
    return [
        *conclusion(study, inference),
        *([plot] if plot else []),
        *spline_curves(study, inference),
        ratios_table(study, inference),
        Heading("Equation"),
        *equation(study, inference),
        Heading("Checks"),
        *checks(study, inference),
    ]


def conclusion(study: Study, inference: Inference) -> list[Block]:
    """What was fitted and what it found, and then every warning about it."""
    model = study.model(SPECIFIED)
    blueprint = model.blueprint
    method = "Cox" if model.learner == "cox" else "logistic"
    method = "cause-specific Cox" if model.competing else method
    rows = counted(inference.patients, "row" if inference.clustered else "patient")
    rows += f" with {counted(inference.events, 'event')}"
    terms = counted(len(blueprint.terms), "term")
    text = f"Your {method} regression of {terms} was fitted to {rows}."
    tested = {}
    for term, tests in zip(blueprint.terms, inference.terms, strict=True):
        alone = [inference.coefficients[index].adjusted.p for index in blueprint.positions(term)]
        p = tests.joint.p if tests.joint else alone[0] if len(alone) == 1 else None
        # Inside an interaction, a main effect's test is about one value of the other part.
        is_inside = any(set(term.variables) < set(other.variables) for other in blueprint.terms)
        if p is not None and not is_inside:
            tested[_term_label(study, blueprint, term)] = p
    if clear := [label for label, p in tested.items() if p < LEVEL]:
        text += (
            f" Given the other terms, the outcome is associated (p < {LEVEL}) with {quoted(clear)}."
        )
    elif tested:
        text += f" Given the other terms, none that can be tested alone has p < {LEVEL}."
    return [Text(text, "lead"), Items(all_worded(inference.notices), "warning")]


@dataclass(frozen=True)
class _Line:
    label: str
    term: Term
    coefficient: Coefficient | None  # None for a reference level


def _lines(study: Study, inference: Inference) -> Iterator[_Line]:
    blueprint = study.model(SPECIFIED).blueprint
    for term in blueprint.terms:
        variables = blueprint.variables_of(term)
        base = tuple(each.reference for each in variables)
        whole = math.prod(each.width for each in variables) == len(term.columns) + 1
        found = [
            (pieces, inference.coefficients[index])
            for pieces, index in zip(term.columns, blueprint.positions(term), strict=True)
        ]
        has_base = whole and all(each.kind == "levels" for each in variables)
        for pieces, coefficient in [*([(base, None)] if has_base else []), *found]:
            labels = (_piece_label(study, *pair) for pair in zip(variables, pieces, strict=True))
            yield _Line(" × ".join(labels), term, coefficient)


def _label(study: Study, formula: str) -> str:
    name = column_of(formula)
    return study.label(name) if name else typed.with_names(formula, study.labels, str)


def _piece_label(study: Study, variable: Variable, piece: int) -> str:
    label = _label(study, variable.formula)
    if variable.kind == "levels":
        return f"{label}: {variable.level(piece)}"
    return f"{label}, spline piece {piece + 1}" if variable.kind == "spline" else label


def _term_label(study: Study, blueprint: Blueprint, term: Term) -> str:
    return " × ".join(
        _label(study, each.formula) + (", as a spline" if each.kind == "spline" else "")
        for each in blueprint.variables_of(term)
    )


def _measure(model: SpecifiedModel) -> str:
    if model.competing:
        return "Cause-specific hazard ratio"
    return "Hazard ratio" if model.learner == "cox" else "Odds ratio"


def ratio_text(ratio: Ratio) -> str:
    """Writes a ratio with enough decimals to tell it from the ends of its interval.

    >>> ratio_text(Ratio(1.9, 0.987, 3.6)), ratio_text(Ratio(1.00042, 1.00021, 1.00063))
    ('1.90 (0.99 to 3.60)', '1.0004 (1.0002 to 1.0006)')
    """
    if ratio.value is None or ratio.low is None or ratio.high is None:
        return f"not estimable: {_WHY_NOT[ratio.reason]}"
    decimals = min(max(2, math.ceil(-math.log10(max(ratio.high - ratio.low, 1e-12) / 4))), 8)

    def written(number: float) -> str:
        if number >= 1e5 or number < 0.1:
            return f"{number:.2g}"
        return f"{number:,.0f}" if number >= 100 else f"{number:.{decimals}f}"

    return f"{written(ratio.value)} ({written(ratio.low)} to {written(ratio.high)})"


def _p_text(p: float | None) -> str:
    return "" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def ratios_table(study: Study, inference: Inference) -> Listing:
    model = study.model(SPECIFIED)
    blueprint = model.blueprint
    imputed = bool(inference.imputations)
    lines = list(_lines(study, inference))
    rows: list[list[Cell]] = []
    for term, tests in zip(blueprint.terms, inference.terms, strict=True):
        if tests.joint:
            label = f"{_term_label(study, blueprint, term)}, overall"
            rows.append([label, "", "", _p_text(tests.joint.p), *([""] if imputed else [])])
        for line in (line for line in lines if line.term == term):
            if (each := line.coefficient) is None:
                same = "1 (reference)"
                rows.append([line.label, same, same, "", *([same] if imputed else [])])
                continue
            unadjusted = WITHHELD if study.rounding else ratio_text(each.unadjusted)
            adjusted = [ratio_text(each.adjusted), _p_text(each.adjusted.p)]
            complete = [ratio_text(each.complete_case)] if each.complete_case else []
            rows.append([line.label, unadjusted, *adjusted, *complete])
    columns = ["Term", "Unadjusted", "Adjusted", "p, adjusted"]
    if imputed:
        columns.append("Adjusted, complete cases")
    note = " ".join(_table_notes(study, inference))
    return Listing(f"{_measure(model)}s, with 95% intervals", columns, rows, note)


def _table_notes(study: Study, inference: Inference) -> Iterator[str]:
    model = study.model(SPECIFIED)
    yield "A number's ratio is for a rise of 1 in the term as written. Intervals and tests are Wald's."
    if model.learner == "cox":
        horizon = span_text(max(study.question.horizons), study.question.time_unit)
        yield f"Follow-up is cut at the longest horizon, {horizon}, and ties follow Efron's rule."
    if model.competing:
        yield (
            "The ratios are cause-specific: they compare the rate of the event among patients who have had "
            "neither event, and are no ratios of risk."
        )
    if any(len(term.variables) > 1 for term in model.blueprint.terms):
        yield (
            "The adjusted ratio of a term that is also in an interaction holds where the other part is 0, or at its "
            "reference level, and the interaction's ratio multiplies it. An interaction's unadjusted ratio allows "
            "only for its own parts."
        )
    if any(each.knots for each in model.blueprint.variables):
        yield "A spline's pieces mean nothing alone: read its curve, and its overall test."
    if inference.weighted or inference.clustered:
        reasons = ["the sampling weights"] if inference.weighted else []
        reasons += ["a patient's several rows"] if inference.clustered else []
        yield f"The errors are robust, and allow for {' and '.join(reasons)}."
    if inference.imputations:
        complete, thing = inference.complete_cases, "row" if inference.clustered else "patient"
        yield (
            f"Unadjusted and adjusted ratios pool {inference.imputations} imputations by Rubin's rules, and "
            "assume that values are missing at random. The complete cases are the "
            f"{counted(complete, thing)} with no value missing."
        )


def forest(study: Study, inference: Inference) -> Chart | None:
    """None if every term is a spline."""
    model = study.model(SPECIFIED)
    everything = list(_lines(study, inference))
    lines = [
        line
        for line in everything
        if not any(v.knots for v in model.blueprint.variables_of(line.term))
    ]
    if not lines:
        return None
    found = [line.coefficient for line in lines]
    labels = [
        line.label
        + (" (not estimable)" if line.coefficient and line.coefficient.adjusted.reason else "")
        for line in lines
    ]
    caption = (
        f"Right of 1, a term goes with {'a higher rate' if model.learner == 'cox' else 'higher odds'} of the event. "
        "Bars are 95% intervals. A number's ratio is for a rise of 1, so a small unit puts it close to 1."
    ) + (" Splines are drawn apart." if len(lines) < len(everything) else "")
    ratios = {"Adjusted": [each.adjusted if each else None for each in found]}
    if not study.rounding:
        ratios["Unadjusted"] = [each.unadjusted if each else None for each in found]
    return ratios_chart(_measure(model), caption, labels, ratios, model_style(SPECIFIED.key))


def spline_curves(study: Study, inference: Inference) -> list[Chart]:
    model = study.model(SPECIFIED)
    blueprint = model.blueprint
    charts = []
    for curve in inference.curves:
        variable = blueprint.variables[curve.variable]
        terms = [term for term in blueprint.terms if curve.variable in term.variables]
        partners = {index for term in terms for index in term.variables}
        fixed = [
            f"{_label(study, each.formula)} at {typical_text(each)}"
            for index, each in enumerate(blueprint.variables)
            if (each.formula != variable.formula or each.kind == "levels")
            and (index in partners or set(names_in(each.formula)) & set(names_in(variable.formula)))
        ]
        caption = (
            f"Adjusted, and against a value of {typical_text(variable)}"
            f"{', with ' + ' and '.join(fixed) if fixed else ''}. The band is a 95% interval. "
            f"The knots are at {', '.join(map(number_text, variable.knots))}."
        )
        label, style = _label(study, variable.formula), model_style(SPECIFIED.key)
        charts.append(spline_chart(_measure(model), label, caption, curve, style))
    return charts


def checks(study: Study, inference: Inference) -> list[Block]:
    """What was checked. The warnings themselves are in `conclusion`."""
    model = study.model(SPECIFIED)
    codes = {notice.code for notice in inference.notices}

    def line(subject: str, found: set[str], otherwise: str) -> str:
        return f"{subject}: {'see the warning above' if codes & found else otherwise}."

    inflation = f"no main effect has a variance inflation factor of {HIGH_INFLATION} or more"
    independent = f"none that is exact, and {inflation}"
    lines = [
        line("Separation", {"separation", "separation_of_competing"}, "none"),
        line("Collinearity", {"collinear", "nearly_collinear"}, independent),
        line("Events for each coefficient", {"few_events_a_coefficient"}, "10 or more"),
    ]
    if model.learner != "cox":
        return [Items(lines)]
    terms = zip(model.blueprint.terms, inference.terms, strict=True)
    tests = [(_term_label(study, model.blueprint, term), each.proportional) for term, each in terms]
    tests.append(("All terms", inference.proportional))
    otherwise = "cannot be tested"
    if any(test for _, test in tests):
        otherwise = "no clear departure, given the number of terms"
    departures = {"hazards_not_proportional", "hazards_not_proportional_overall"}
    lines.append(line("Proportional hazards", departures, otherwise))
    note = (
        "Grambsch and Therneau's test, on the Kaplan–Meier scale of time. A small p means that the hazard ratio "
        "changes during follow-up. With few events, a large p proves little."
    ) + (" The tests are pooled over the imputations." if inference.imputations else "")
    rows = [[label, *_test_cells(test)] for label, test in tests]
    columns = ["Term", "Chi-square", "Degrees of freedom", "p"]
    return [Items(lines), Listing("Proportional hazards", columns, rows, note)]


def _test_cells(test: ChiSquare | None) -> list[Cell]:
    if not test:
        return ["", "", "not testable"]
    return [f"{test.statistic:.2f}", str(test.freedom), _p_text(test.p)]
