"""The risk table, and the modules behind it."""

import math
from collections.abc import Sequence

import numpy as np

from riskcore.arrays import Bools, Floats
from riskcore.charts.models import curves_name, row_curves_chart
from riskcore.models.modular.fitting import MODULAR
from riskcore.models.modular.rows import THIN_BELOW
from riskcore.report.content import Block, Cell, Listing, Text, percent, with_interval
from riskcore.report.hiding import NOTHING_HIDDEN, Hiding, unless
from riskcore.report.sections import design
from riskcore.report.sections.rules import rules_of
from riskcore.study.study import Study
from riskcore.study.summaries import CURVE_STEPS, curve_times
from riskcore.text import counted, number_text
from riskcore.validation.curves import Band

_MOST_CURVES = 6


def estimates(study: Study) -> list[Floats]:
    """The rows' risks as they now are, then the low and the high ends of their intervals."""
    rows = study.model(MODULAR).rows
    return [study.scorer.recalibrated(MODULAR.key, x) for x in (rows.risk, rows.low, rows.high)]


def row_order(study: Study) -> list[int]:
    """The rows that can occur, from the lowest risk to the highest. People know a row by its place here."""
    rows = study.model(MODULAR).rows
    order = np.argsort(rows.risk[:, 0], kind="stable")
    return order[study.possible_rows[order]].tolist()


def risk_in_words(risk: float, threshold: float) -> str:
    """Adds a digit where rounding would put a risk on the other side of the threshold.

    >>> risk_in_words(0.148, 0.15), risk_in_words(0.14996, 0.15), risk_in_words(0.152, 0.15)
    ('14.8%', '14.9%', '15%')
    """
    usual = percent(risk)
    if usual[0] in "<>" or (float(usual[:-1]) >= round(100 * threshold, 9)) == (risk >= threshold):
        return usual
    return f"{(math.ceil if risk >= threshold else math.floor)(1000 * risk) / 10:.1f}%"


def close_calls(study: Study) -> Bools:
    """The rows that are referred because the table decides, and their risk is too near the threshold."""
    plan = study.gates[MODULAR.key].plan
    decides = study.chosen == MODULAR.key and plan.approved
    return np.asarray(decides & (plan.decide(estimates(study)[0][:, 0], False)[0] == "refer"))


def rounded_risk(risk: float) -> str:
    """A risk that is too rough to give a hidden count away."""
    return percent(round(risk * 20) / 20 or 0.025)


def conclusion(study: Study, horizon: int = 0) -> Text:
    model = study.model(MODULAR)
    outcome = study.question.describe(study.question.axis[horizon])
    if not model.functions:
        return Text(
            "No condition divided these patients well enough to make a module, so the table has one row.",
            "lead",
        )
    risk = estimates(study)[0][row_order(study), horizon]
    return Text(
        f"With {counted(len(model.functions), 'module')} and "
        f"{counted(len(row_order(study)), 'row')}, the risk of "
        f"{outcome} runs from {percent(risk.min())} to {percent(risk.max())}.",
        "lead",
    )


def risk_table(
    study: Study,
    hiding: Hiding = NOTHING_HIDDEN,
    marked: int | None = None,
) -> Listing:
    """Lists the risk table's rows."""
    model = study.model(MODULAR)
    question = study.question
    order = row_order(study)
    if marked is not None and marked >= 0 and marked not in order:  # reached by an unforeseen gap
        order.append(marked)
    fitted = model.rows
    plan = study.gates[MODULAR.key].plan
    risk, low, high = estimates(study)
    hidden = hiding.groups(fitted.patients, fitted.events[:, 0])

    def risks(horizon: int) -> list[Cell]:
        """Writes the rows' risks. Only the primary horizon has room for intervals."""
        return [
            f"about {rounded_risk(r)}"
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

    side = np.where(risk[:, 0] >= plan.threshold, "at or above", "below")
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
            f"Against the threshold of {100 * plan.threshold:g}%",
            np.where(close_calls(study), "close call: refer", side).tolist(),
        ),
        *([("Note", fitted.notes)] if any(fitted.notes[row] for row in order) else []),
    ]
    note = f"Counts are of the training patients. {design.what_risks_mean(study)}".strip()
    if study.settings.of(MODULAR).method == "published":
        majority = fitted.risk[:, 0] >= 0.5 if question.is_sampled else fitted.majority
        labels = np.where(fitted.known > 0, np.where(majority, "event", "no event"), "")
        columns.append(("Published label", counts(labels.tolist())))
        note += (
            " The published label is “event” where a row's observed risk is 50% or more"
            f"{', allowing for those who were lost to follow-up' * bool(question.time)}."
        )
    if study.settings.of(MODULAR).method == "refined":
        note += (
            " A row's risk is steadied by a regression, so it can differ from its share of events."
        )
    if not study.possible_rows.all():
        note += " Rows that cannot occur are left out."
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


def held_out(study: Study, hiding: Hiding = NOTHING_HIDDEN, horizon: int = 0) -> list[Block]:
    curves = study.validation.performances[horizon].models[MODULAR.key].curves
    title = f"Held-out rates of {study.question.describe(study.question.axis[horizon])}"
    note = (
        "These rates are the honest ones: each patient was scored by a table built without them. "
        "Those tables differ a little, so patients are grouped by predicted risk, not by this table's rows."
    ) + " Rates are weighted to the population, and counts are not." * study.question.is_sampled
    return [bands_table(title, curves.bands, note, hiding)] if curves else []


def survival_curves(
    study: Study, hiding: Hiding = NOTHING_HIDDEN, chosen: Sequence[int] = ()
) -> list[Block]:
    """Draws the observed risk over time of the `chosen` rows, or else of the largest."""
    if not study.summaries.row_curves:
        return []
    if hiding:
        return [
            Text(
                f"{curves_name(study)} are left out, because their steps would give away small counts.",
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


def comparison(before: Study, after: Study) -> list[Block]:
    """Two versions' risk tables, side by side."""

    def figures(study: Study) -> list[str]:
        scored = study.performance.models[MODULAR.key]
        model = study.model(MODULAR)
        order = row_order(study)
        risk = model.rows.risk[order, 0]
        thin = int((model.rows.patients[order] < THIN_BELOW).sum())
        rules = " • ".join(
            f"{module.name}: {rule}"
            for module, rule in zip(model.modules, rules_of(study), strict=True)
        )
        span = f"{percent(risk.min())} to {percent(risk.max())}"
        return [
            scored.auc.text(),
            scored.scaled_brier.text(),
            f"{len(order)} ({thin} thin or empty)",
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
