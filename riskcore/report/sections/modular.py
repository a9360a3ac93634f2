"""The risk table, and the modules behind it."""

from collections.abc import Sequence
from string import ascii_uppercase

import numpy as np

from riskcore.charts.diagrams import conflict_diagram, modules_diagram
from riskcore.charts.models import row_curves_chart
from riskcore.inputs.conditions import MISSING_RULE, Condition
from riskcore.models.modular.fitting import MODULAR
from riskcore.models.modular.model import ModuleFunction
from riskcore.models.modular.modules import Module, bits
from riskcore.models.modular.rows import THIN_BELOW
from riskcore.models.modular.rules import shortest_rule
from riskcore.report.content import Block, Cell, Listing, Text, percent, with_interval
from riskcore.report.hiding import NOTHING_HIDDEN, Hiding, unless
from riskcore.study.study import Study
from riskcore.study.summaries import CURVE_STEPS, curve_times
from riskcore.text import counted, number_text
from riskcore.validation.curves import Band

_SOLVERS = {
    "exact cut": "the exact maximum cut",
    "seeded search": "a seeded search for the maximum cut",
    "likelihood": "likelihood refinement",
}
_MOST_CURVES = 6


def _conditions(study: Study, function: ModuleFunction) -> tuple[Condition, ...]:
    return tuple(map(study.labels.condition, function.module.conditions))


def rule_of(study: Study, function: ModuleFunction) -> str:
    return shortest_rule(function.output).in_words(_conditions(study, function))


def row_order(study: Study) -> list[int]:
    """The table's rows from the lowest risk to the highest. People know a row by its place here."""
    return np.argsort(study.model(MODULAR).rows.risk[:, 0], kind="stable").tolist()


def conclusion(study: Study) -> Text:
    model = study.model(MODULAR)
    outcome = study.question.describe(study.question.axis[0])
    if not model.functions:
        return Text(
            "No condition divided these patients well enough to make a module, so the table has one row.",
            "lead",
        )
    risk = study.scorer.recalibrated(MODULAR.key, model.rows.risk)[model.rows.patients > 0, 0]
    return Text(
        f"With {counted(len(model.functions), 'module')} and "
        f"{counted(len(model.rows.risk), 'row')}, the risk of "
        f"{outcome} runs from {percent(risk.min())} to {percent(risk.max())}.",
        "lead",
    )


def rules_table(study: Study, outputs: Sequence[bool] | None = None) -> Listing:
    """Lists each module's rule and, with `outputs`, whether it is on for one patient."""
    rows = [
        [function.module.name, rule_of(study, function)]
        for function in study.model(MODULAR).functions
    ]
    if outputs is None:
        return Listing("Modules", ["Module", "It is on when"], rows, MISSING_RULE)
    states = [
        [name, "On" if on else "off", rule] for (name, rule), on in zip(rows, outputs, strict=True)
    ]
    return Listing("Modules", ["Module", "This patient", "It is on when"], states)


def risk_table(
    study: Study,
    hiding: Hiding = NOTHING_HIDDEN,
    marked: int | None = None,
    card: bool = False,
    stopped: bool = False,
) -> Listing:
    """Lists the risk table's rows. A `card` has their decisions in place of majority labels."""
    model = study.model(MODULAR)
    question = study.question
    order = row_order(study)
    fitted = model.rows
    plan = study.gates[MODULAR.key].plan
    risk, low, high = (
        study.scorer.recalibrated(MODULAR.key, x) for x in (fitted.risk, fitted.low, fitted.high)
    )
    hidden = hiding.groups(fitted.patients, fitted.events[:, 0])

    def risks(horizon: int) -> list[Cell]:
        """Writes the rows' risks. Only the primary horizon has room for intervals."""
        return [
            f"about {percent(round(r * 20) / 20 or 0.025)}"
            if hide
            else percent(r)
            if horizon
            else with_interval(r, *ends)
            for hide, r, *ends in zip(
                hidden, *(x[:, horizon] for x in (risk, low, high)), strict=True
            )
        ]

    def counts(values: Sequence[Cell]) -> list[Cell]:
        return [unless(hide, value)[0] for hide, value in zip(hidden, values, strict=True)]

    by = [f" by {question.span(horizon)}" if horizon else "" for horizon in question.axis]
    columns: list[tuple[str, Sequence[Cell]]] = [
        *(
            (m.name, np.where(fitted.outputs[:, i], "On", "off").tolist())
            for i, m in enumerate(model.modules)
        ),
        (f"Risk{by[0]} (95% interval)", risks(0)),
        *((f"Risk{by[horizon]}", risks(horizon)) for horizon in range(1, len(by))),
        ("Patients", counts(fitted.patients.astype(int).tolist())),
        (f"Events{by[0]}", counts(fitted.events[:, 0].astype(int).tolist())),
        (
            f"Decision at {100 * plan.threshold:g}%",
            [d.replace("_", " ") for d in plan.decide(risk[:, 0], stopped)[0]],
        )
        if card
        else ("Majority had", counts(np.where(fitted.majority, "event", "no event").tolist())),
        *([("Note", fitted.notes)] if any(fitted.notes) else []),
    ]
    note = "Counts are of the training patients."
    if study.settings.of(MODULAR).method == "refined":
        note += " A row with few patients borrows from the pattern of the others."
    if study.recalibration:
        note += " The risks are recalibrated, so they differ from the counts."
    rows = [
        [place, *(cells[row] for _, cells in columns)] for place, row in enumerate(order, start=1)
    ]
    place = None if marked is None or marked < 0 else order.index(marked)
    return Listing("Risk table", ["Row", *(name for name, _ in columns)], rows, note, place)


def bands_table(
    title: str, bands: Sequence[Band], note: str, hiding: Hiding = NOTHING_HIDDEN
) -> Listing:
    hidden = hiding.groups([band.patients for band in bands], [band.events for band in bands])
    rows = [
        [
            f"{percent(b.start)} to {percent(b.end)}",
            *unless(
                hide,
                b.patients,
                b.events,
                percent(b.predicted),
                with_interval(b.observed, b.low, b.high),
            ),
        ]
        for b, hide in zip(bands, hidden, strict=True)
    ]
    return Listing(
        title,
        ["Predicted risk", "Patients", "Events", "Mean predicted", "Observed (95% interval)"],
        rows,
        note,
    )


def held_out(study: Study, hiding: Hiding = NOTHING_HIDDEN) -> list[Block]:
    curves = study.performance.models[MODULAR.key].curves
    note = (
        "These rates are the honest ones: each patient was scored by a table built without them. "
        "Each fold builds "
        "its own table, so patients are grouped by predicted risk, not by the rows above."
    )
    return [bands_table("Held-out event rates", curves.bands, note, hiding)] if curves else []


def survival_curves(
    study: Study, hiding: Hiding = NOTHING_HIDDEN, chosen: Sequence[int] = ()
) -> list[Block]:
    """Draws the Kaplan–Meier curves of the `chosen` rows, or else of the largest."""
    if not study.summaries.row_curves:
        return []
    if hiding:
        return [
            Text(
                "Kaplan–Meier curves are left out, because their steps would give away small counts.",
                "small",
            )
        ]
    order = row_order(study)
    curves = study.summaries.row_curves
    largest = sorted(curves, key=lambda curve: -curve.at_risk[0])[:_MOST_CURVES]
    shown = sorted(
        [c for c in curves if c.row in chosen] or largest, key=lambda curve: order.index(curve.row)
    )
    named = {f"Row {order.index(curve.row) + 1}": curve for curve in shown}
    ticks = np.arange(0, CURVE_STEPS + 1, CURVE_STEPS // 4)
    times = curve_times(study.question.horizons)
    columns = ["Row", *(f"At {number_text(times[tick], 4)}" for tick in ticks)]
    rows = [[name, *curve.at_risk[ticks].tolist()] for name, curve in named.items()]
    return [
        row_curves_chart(study, named),
        Listing(
            "Numbers at risk",
            columns,
            rows,
            f"Rows with fewer than {THIN_BELOW} patients have no curve.",
        ),
    ]


def diagram(study: Study) -> list[Block]:
    modules = [
        Module(function.module.name, _conditions(study, function))
        for function in study.model(MODULAR).functions
    ]
    return (
        [modules_diagram(modules, study.question.describe(study.question.axis[0]))]
        if modules
        else []
    )


def truth_table(study: Study, function: ModuleFunction, hiding: Hiding = NOTHING_HIDDEN) -> Listing:
    conditions = _conditions(study, function)
    rows = []
    for state, answers in enumerate(bits(len(conditions))):
        note = (
            ""
            if function.supported[state]
            else "never contrasted"
            if function.patients[state]
            else "not seen"
        )
        # With the risk table beside it, any count here could give a hidden one away.
        patients: Sequence[Cell] = unless(bool(hiding), int(function.patients[state]))
        rows.append(
            [
                *("yes" if met else "no" for met in answers),
                "On" if function.output[state] else "off",
                *patients,
                note,
            ]
        )
    columns = [
        *(
            f"{letter}: {condition}"
            for letter, condition in zip(ascii_uppercase, conditions, strict=False)
        ),
        "Module",
        "Patients",
        "Note",
    ]
    note = f"On when: {rule_of(study, function)}. Found by {_SOLVERS[function.solver]}."
    if not function.supported.all():
        note += " A combination with a note had no evidence of its own, and follows the others."
    return Listing(f"Truth table of {function.module.name}", columns, rows, note)


def conflict_graph(study: Study, module: int) -> Block:
    function = study.model(MODULAR).functions[module]
    weights = study.summaries.conflicts[module]
    if weights is None:
        return Text(
            "This module has too many combinations for its conflict graph to be readable.", "small"
        )
    answers = bits(len(function.module.conditions))
    states = [
        " + ".join(ascii_uppercase[i] for i in np.flatnonzero(met)) or "none" for met in answers
    ]
    return conflict_diagram(function, weights, states)


def recurrence(study: Study) -> list[Block]:
    given = {module.name for module in study.settings.of(MODULAR).modules}
    conditions = [
        (module, study.labels.condition(condition))
        for module in study.model(MODULAR).modules
        for condition in module.conditions
    ]
    rows = [
        [module.name, str(condition), "fixed by you" if module.name in given else percent(share)]
        for (module, condition), share in zip(conditions, study.validation.recurrence, strict=True)
    ]
    note = (
        "The share of folds that chose a condition on the same column, at any cut-point. A low "
        "share means that another would do as well."
    )
    return (
        [Listing("How often each condition recurs", ["Module", "Condition", "Folds"], rows, note)]
        if rows
        else []
    )


def comparison(before: Study, after: Study) -> list[Block]:
    """Two versions' risk tables, side by side."""

    def figures(study: Study) -> list[str]:
        scored = study.performance.models[MODULAR.key]
        model = study.model(MODULAR)
        risk = model.rows.risk[model.rows.patients > 0, 0]
        thin = int((model.rows.patients < THIN_BELOW).sum())
        rules = " • ".join(f"{f.module.name}: {rule_of(study, f)}" for f in model.functions)
        span = f"{percent(risk.min())} to {percent(risk.max())}"
        return [
            scored.auc.text(),
            scored.scaled_brier.text(),
            f"{len(model.rows.risk)} ({thin} thin or empty)",
            span,
            rules,
        ]

    names = ["Cross-validated AUC", "Scaled Brier score", "Rows", "Range of risks", "Modules"]
    rows = list(zip(names, figures(before), figures(after), strict=True))
    blocks: list[Block] = [
        Listing("Compared with the previous table", ["", "Previous", "Now"], rows)
    ]
    if (before.provenance.data_digest, before.question) != (
        after.provenance.data_digest,
        after.question,
    ):
        blocks.append(
            Text(
                "The file or the question also changed between these two, so they are not like for like.",
                "warning",
            )
        )
    return blocks
