"""The risk table, and the modules behind it."""

import math
from collections.abc import Sequence
from string import ascii_uppercase

import numpy as np
from numpy.typing import NDArray

from riskcore.arrays import Bools, Floats
from riskcore.models.modular.explanation.rules import rules_of
from riskcore.models.modular.kind import MODULAR
from riskcore.models.modular.rows import THIN_BELOW
from riskcore.report.blocks import WITHHELD, Block, Cell, Listing, Text, percent, risk_in_words
from riskcore.report.charts.models import curves_name, row_curves_chart
from riskcore.report.content import design
from riskcore.report.content.measures import observed_text
from riskcore.report.content.threshold import threshold_in_words
from riskcore.study.evidence.summaries import round_times
from riskcore.study.study import Study
from riskcore.text import counted

_MOST_CURVES = 6
_LONGEST_HEADING = 14


def estimates(study: Study) -> list[Floats]:
    """The rows' risks as they now are, then the low and the high ends of their intervals."""
    rows = study.model(MODULAR).rows
    return [study.scorer.recalibrated(MODULAR.key, x) for x in (rows.risk, rows.low, rows.high)]


def row_order(study: Study) -> list[int]:
    """The rows that can occur, from the lowest risk to the highest."""
    rows = study.model(MODULAR).rows
    order = np.argsort(rows.risk[:, 0], kind="stable")
    return order[study.possible_rows[order]].tolist()


def headings(study: Study) -> list[str]:
    """The modules' names where they are short enough for the grid, and else their letters."""
    names = [module.name for module in study.model(MODULAR).modules]
    fit = len(names) <= 4 and max(map(len, names), default=0) <= _LONGEST_HEADING
    return names if fit else list(ascii_uppercase[: len(names)])


def row_name(study: Study, row: int) -> str:
    """Names a row by the modules that are on, as the grid heads them."""
    states = zip(headings(study), study.model(MODULAR).rows.outputs[row], strict=True)
    on = " + ".join(heading for heading, is_on in states if is_on)
    return f"{on} on" if on else "All off"


def close_calls(study: Study) -> Bools:
    """The rows that are referred because the table decides, and their risk is too near the threshold."""
    plan = study.gates[MODULAR.key].plan
    decides = study.chosen == MODULAR.key and plan.approved
    return np.asarray(decides & (plan.decide(estimates(study)[0][:, 0], False)[0] == "refer"))


def rows_note(study: Study) -> str:
    rows = study.model(MODULAR).rows
    text = "A row's interval is withheld where its counts are hidden."
    if np.isnan(rows.risk).any():
        text = "A row's risk is withheld where its counts are hidden, or where rounding them would change it."
    return text if np.isnan(rows.low[row_order(study), 0]).any() else ""


def conclusion(study: Study, horizon: int = 0) -> Text:
    """Says how large the table is, and how far its risks reach."""
    model = study.model(MODULAR)
    outcome = study.question.describe(study.question.axis[horizon])
    if not model.functions:
        text = "No condition divided these patients well enough to make a module, so the table has one row."
        return Text(text, "lead")
    risk = estimates(study)[0][row_order(study), horizon]
    size = f"{counted(len(model.functions), 'module')} and {counted(len(risk), 'row')}"
    span = f"runs from {percent(risk.min())} to {percent(risk.max())}"
    reach = "is given for each row" if np.isnan(risk).any() else span
    return Text(f"With {size}, the risk of {outcome} {reach}.", "lead")


def risk_table(study: Study, marked: int | None = None) -> Listing:
    """Lists the risk table's rows."""
    model = study.model(MODULAR)
    question = study.question
    order = row_order(study)
    if marked is not None and marked >= 0 and marked not in order:  # reached by an unforeseen gap
        order.append(marked)
    fitted = model.rows
    plan = study.gates[MODULAR.key].plan
    risk, low, high = estimates(study)

    def risks(horizon: int) -> list[Cell]:
        """Writes the rows' risks. Only the primary horizon has room for intervals."""
        if horizon:
            return [WITHHELD if math.isnan(each) else percent(each) for each in risk[:, horizon]]
        return [
            risk_in_words(each, plan.threshold)
            + (f" ({percent(a)} to {percent(b)})" if not math.isnan(a) else "")
            for each, a, b in zip(risk[:, 0], low[:, 0], high[:, 0], strict=True)
        ]

    def unless_withheld(texts: NDArray[np.str_]) -> list[Cell]:
        return np.where(np.isnan(risk[:, 0]), "", texts).tolist()

    side = np.where(risk[:, 0] >= plan.threshold, "at or above", "below")
    side = np.where(close_calls(study), "close call: refer", side)
    by = [f" by {question.span(horizon)}" if horizon else "" for horizon in question.axis]
    states = np.where(fitted.outputs, "On", "off")
    columns: list[tuple[str, Sequence[Cell]]] = [
        *((module.name, states[:, i].tolist()) for i, module in enumerate(model.modules)),
        (f"Risk{by[0]} (95% interval)", risks(0)),
        *((f"Risk{by[horizon]}", risks(horizon)) for horizon in range(1, len(by))),
        ("Patients", list(map(study.rounding.count, fitted.patients))),
        (f"Events{by[0]}", list(map(study.rounding.count, fitted.events[:, 0]))),
        (f"Against the threshold of {threshold_in_words(study)}", unless_withheld(side)),
        *([("Note", fitted.notes)] if any(fitted.notes[row] for row in order) else []),
    ]
    said = ["Counts are of the training patients.", design.what_risks_mean(study), rows_note(study)]
    note = " ".join(filter(None, said))
    if study.settings.of(MODULAR).method == "published":
        majority = fitted.risk[:, 0] >= 0.5 if question.is_sampled else fitted.majority
        labels = np.where(fitted.known > 0, np.where(majority, "event", "no event"), "")
        columns.append(("Published label", unless_withheld(labels)))
        note += (
            " The published label is “event” where a row's observed risk is 50% or more"
            f"{', allowing for those who were lost to follow-up' if question.time else ''}."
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


def held_out(study: Study, horizon: int = 0) -> list[Block]:
    """Lists the held-out patients' event rates, by the risk that the table gave them."""
    curves = study.validation.performances[horizon].models[MODULAR.key].curves
    if not curves:
        return []
    rows: list[list[Cell]] = []
    for band in curves.bands:
        risks, mean = f"{percent(band.start)} to {percent(band.end)}", percent(band.predicted)
        rows.append([risks, band.patients, band.events, mean, observed_text(study, band)])
    columns = ["Predicted risk", "Patients", "Events", "Mean predicted", "Observed (95% interval)"]
    title = f"Held-out rates of {study.question.describe(study.question.axis[horizon])}"
    note = (
        "These rates are the honest ones: each patient was scored by a table built without them. "
        "Those tables differ a little, so patients are grouped by predicted risk, not by this table's rows."
    )
    if study.question.is_sampled:
        note += " Rates are weighted to the population, and counts are not."
    return [Listing(title, columns, rows, note)]


def survival_curves(study: Study, chosen: Sequence[int] = ()) -> list[Block]:
    """Draws the observed risk over time of the `chosen` rows, or else of the largest."""
    if not study.summaries.row_curves:
        left_out = (
            f"{curves_name(study)} are left out, because their steps would give away small counts."
        )
        return [Text(left_out, "small")] if study.rounding and study.question.time else []
    order = row_order(study)
    curves = study.summaries.row_curves
    largest = sorted(curves, key=lambda curve: -curve.at_risk[0])[:_MOST_CURVES]
    wanted = [curve for curve in curves if curve.row in chosen]
    shown = sorted(wanted or largest, key=lambda curve: order.index(curve.row))
    named = {row_name(study, curve.row): curve for curve in shown}
    horizons = study.question.horizons
    times = study.summaries.curve_times(horizons)
    ticks = {
        time: int(places[0])
        for time in round_times(horizons)
        if len(places := np.flatnonzero(np.isclose(times, time)))
    }
    columns = ["Modules", *(f"At {study.question.span(time) or 0}" for time in ticks)]
    rows: list[list[Cell]] = [
        [name, *curve.at_risk[list(ticks.values())].tolist()] for name, curve in named.items()
    ]
    note = f"Rows with fewer than {THIN_BELOW} patients have no curve."
    return [row_curves_chart(study, named), Listing("Numbers at risk", columns, rows, note)]


def comparison(before: Study, after: Study) -> list[Block]:
    """Two versions' risk tables, side by side."""

    def figures(study: Study) -> list[str]:
        scored = study.performance.models[MODULAR.key]
        model = study.model(MODULAR)
        order = row_order(study)
        risk = model.rows.risk[order, 0]
        thin = int((model.rows.patients[order] < THIN_BELOW).sum())
        modules = zip(model.modules, rules_of(study), strict=True)
        rules = " • ".join(f"{module.name}: {rule}" for module, rule in modules)
        size = f"{len(order)} ({thin} thin or empty)"
        span = f"{percent(risk.min())} to {percent(risk.max())}"
        return [scored.auc.text(), scored.scaled_brier.text(), size, span, rules]

    names = ["Cross-validated AUC", "Scaled Brier score", "Rows", "Range of risks", "Modules"]
    rows = list(zip(names, figures(before), figures(after), strict=True))
    table = Listing("Compared with the previous table", ["", "Previous", "Now"], rows)
    is_same_file = before.provenance.data_digest == after.provenance.data_digest
    if is_same_file and before.question == after.question:
        return [table]
    text = "The file or the question also changed between these two, so they are not like for like."
    return [table, Text(text, "warning")]
