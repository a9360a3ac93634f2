"""The user's own regression as an equation, from which a reader can work out a risk."""

import math
from dataclasses import replace

import pandas as pd

from riskcore.models.specified.inference import Inference
from riskcore.models.specified.kind import SPECIFIED, stand_ins_text
from riskcore.models.specified.variables import Variable
from riskcore.report.blocks import Block, Cell, Listing, Text
from riskcore.report.content.worked import (
    NONE_IN_FULL,
    SPANS,
    hazards_table,
    terms_table,
    worked_spans,
)
from riskcore.study.study import Study
from riskcore.text import number_text, quoted, span_text


def equation_text(study: Study, inference: Inference) -> str:
    """The score, as one formula."""
    model = study.model(SPECIFIED)
    return " ".join(model.equation.lines(model.blueprint, inference.digits))


def equation(study: Study, inference: Inference) -> list[Block]:
    model = study.model(SPECIFIED)
    shown: list[Block] = [Text(f"score = {equation_text(study, inference)}")]
    if model.competing:
        rival = model.competing.equation.lines(model.blueprint, inference.digits)
        shown.append(Text(f"competing score = {' '.join(rival)}"))
    risk, *rules = _how_to_compute(study)
    shown.append(Text(risk))
    for each in _baseline(study, "Baseline survival"):
        if model.competing:
            spans = [[number_text(float(cell)) for cell in row[:2]] for row in each.rows]
            shown.append(hazards_table(each.columns[:2], spans, model.competing.baseline, 5))
        else:
            rows = [[number_text(float(at)), _survival_text(float(s0))] for at, s0 in each.rows]
            shown.append(replace(each, rows=rows))
    return [*shown, Text(" ".join(rules), "small")]


def _survival_text(survival: float) -> str:
    """Leading nines say little of the hazard, so they do not count as digits.

    >>> _survival_text(0.512345678), _survival_text(0.999123456789)
    ('0.512346', '0.999123457')
    """
    nines = int(-math.log10(max(1 - survival, 1e-9)))
    return number_text(survival, 6 + nines)


def _how_to_compute(study: Study) -> list[str]:
    """First how a score becomes a risk, and then the finer rules."""
    model = study.model(SPECIFIED)
    steps = ["risk = 1 / (1 + exp(-score))"]
    if model.learner == "cox":
        alone = "risk = 1 - S0 ^ exp(score), where S0 is the baseline survival at the horizon."
        centred = "The score's first number centres it, so the baseline is that of the mean training score."
        steps = [SPANS if model.competing else alone, centred]
    if study.question.prevalence:
        steps.append("The intercept is moved to the stated prevalence.")
    steps.append("A condition in brackets is 1 if it holds, and 0 if not.")
    steps.append(f"A missing input takes a stored value ({stand_ins_text(model)}).")
    steps += [
        f"A level of {each.name} other than {quoted(each.levels)} counts as “{typical_text(each)}”."
        for each in model.blueprint.variables
        if each.kind == "levels" and not each.has_other
    ]
    steps.append("Risks are kept within 0.000001 of 0 and 1.")
    if recalibration := study.recalibration.get(SPECIFIED.key):
        scale = "logit(risk)" if recalibration[0].link == "logit" else "ln(−ln(1 − risk))"
        lines = "; ".join(
            f"{number_text(step.intercept, 9)} + {number_text(step.slope, 9)} × z"
            + (f" at {span_text(horizon, study.question.time_unit)}" if horizon else "")
            for step, horizon in zip(recalibration, study.question.axis, strict=True)
        )
        steps[0] = (
            f"{steps[0].removesuffix('.')}. This model was then recalibrated: with z = {scale}, "
            f"take {lines}, and transform that back."
        )
    return steps


def _baseline(study: Study, title: str) -> list[Listing]:
    model, horizons = study.model(SPECIFIED), study.question.horizons
    unit = f" ({study.question.time_unit})" if study.question.time_unit else ""
    if model.competing:
        baseline = model.competing.baseline
        ends = sorted(zip(baseline.ends, map(float, horizons), strict=True))
        spans: list[list[Cell]] = [
            [span + 1, next(horizon for end, horizon in ends if span < end), *hazards]
            for span, hazards in enumerate(baseline.log_hazards.tolist())
        ]
        return [Listing(title, ["Span", f"Up to the horizon{unit}", "Event", "Competing"], spans)]
    rows: list[list[Cell]] = [
        [float(horizon), math.exp(-math.exp(min(hazard, 700)))]
        for horizon, hazard in zip(horizons, model.log_hazards, strict=True)
    ]
    return [Listing(title, [f"Horizon{unit}", "S0"], rows)] if rows else []


def tables(study: Study) -> list[Listing]:
    """The model with all its digits, for the workbook."""
    model = study.model(SPECIFIED)
    blueprint = model.blueprint
    equations = [model.equation, *([model.competing.equation] if model.competing else [])]
    rows: list[list[Cell]] = [["Intercept", "1", *(each.intercept for each in equations)]]
    for i in range(blueprint.width):
        coefficients = [float(each.coefficients[i]) for each in equations]
        rows.append([blueprint.column_name(i), blueprint.column_formula(i), *coefficients])
    columns = ["Term", "Formula", "Coefficient"]
    first = "score: add up Coefficient × Formula over the lines of 'Your regression terms'."
    if model.competing:
        columns.append("Competing coefficient")
        first += " For the competing score, use 'Competing coefficient'. " + NONE_IN_FULL
    steps = [[step] for step in (first, *_how_to_compute(study))]
    return [
        Listing("Your regression steps", ["Step"], steps),
        Listing("Your regression terms", columns, rows),
        *_baseline(study, "Your regression baseline"),
    ]


def typical_text(variable: Variable) -> str:
    if variable.kind == "levels":
        return variable.level(variable.typical)
    return number_text(variable.typical, 4)


def worked_terms(study: Study, patient: pd.DataFrame) -> list[Block]:
    """One patient's score, term by term. They have every value."""
    model = study.model(SPECIFIED)
    blueprint = model.blueprint
    values = blueprint.values(patient)
    (design,) = blueprint.design(blueprint.completed(values, blueprint.stood_in(patient)))
    equations = {"score": model.equation}
    if model.competing:
        equations["competing score"] = model.competing.equation
    tables: list[Block] = []
    for name, each in equations.items():
        parts = (design * each.coefficients).tolist()
        terms = [(blueprint.column_formula(i), part) for i, part in enumerate(parts) if part]
        terms.insert(0, ("Constant", each.intercept))
        tables.append(terms_table(f"The worked example's {name}", terms))
    if model.competing:
        own, rival = (float(each.score(design)) for each in equations.values())
        tables.append(worked_spans(model.competing.baseline, own, rival))
    return tables
