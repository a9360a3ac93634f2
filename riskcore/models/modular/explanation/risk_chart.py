"""The risk table as a picture."""

from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.special import expit, logit

from riskcore.inputs.conditions import Condition
from riskcore.models.modular.explanation import rules, table
from riskcore.models.modular.kind import MODULAR
from riskcore.models.modular.rows import THIN_BELOW
from riskcore.report.blocks import WITHHELD, Block, Text, percent, risk_in_words, sentence
from riskcore.report.content import design
from riskcore.report.content.threshold import threshold_in_words
from riskcore.report.grid import FIRST_GREY, Grid, Label, Square
from riskcore.stats.percentiles import roundest
from riskcore.stats.rounding import Few
from riskcore.study.study import Study
from riskcore.text import counted

MOST_DRAWN = 6  # modules
_ODDS_AGAINST_THE_THRESHOLD = (0.5, 1.0, 2.0, 5.0)  # where the colour changes
_FIRST_ABOVE = 2  # the first shade at or above the threshold


def is_drawn(study: Study) -> bool:
    """Whether the table has a number of modules that a chart can hold."""
    return 0 < len(study.model(MODULAR).functions) <= MOST_DRAWN


def picture(
    study: Study,
    met: Collection[Condition] | None = None,
    horizon: int = 0,
    stopped: bool = False,
) -> list[Block]:
    """The chart with its checklists or, for more modules than it can hold, the rules and the rows."""
    model = study.model(MODULAR)
    if is_drawn(study):
        chart = grid(study, met, horizon, stopped)
        return [replace(chart, checklists=rules.checklists(study, met))]
    listed = [rules.rules_table(study, met)] if model.functions else []
    return [*listed, table.risk_table(study, None if met is None else model.row_with(met))]


def grid(
    study: Study,
    met: Collection[Condition] | None = None,
    horizon: int = 0,
    stopped: bool = False,
) -> Grid:
    """Lays the first modules down the side and the rest across the top. `met` marks one patient."""
    model = study.model(MODULAR)
    down = -(-len(model.modules) // 2)
    across = len(model.modules) - down
    headings = table.headings(study)
    squares = _squares(study, None if met is None else model.row_with(met), horizon, stopped)

    def labels(modules: range, level: int, place: int) -> tuple[str, bool, int] | None:
        """The label that starts at this place, if one does: its text, its side and its length."""
        length = 1 << (len(modules) - 1 - level)
        is_on = bool(place // length % 2)
        text = f"{headings[modules[level]]} {'on' if is_on else 'off'}"
        return None if place % length else (text, is_on, length)

    side, top = range(down), range(down, down + across)
    lines: list[list[Label | Square]] = []
    for y in range(across):
        found = ((x, labels(top, y, x)) for x in range(1 << across))
        lines.append([Label(down + x, y, *each[:2], columns=each[2]) for x, each in found if each])
    if lines:
        lines[0].insert(0, Label(0, 0, "", columns=down, rows=across))
    for y in range(1 << down):
        found = ((x, labels(side, x, y)) for x in range(down))
        lines.append([Label(x, across + y, *each[:2], rows=each[2]) for x, each in found if each])
        for x in range(1 << across):
            row = int(format(y << across | x, f"0{down + across}b")[::-1], 2)
            lines[-1].append(replace(squares[row], x=down + x, y=across + y))
    title = f"Risk of {study.question.describe(study.question.axis[horizon])}"
    return Grid(title, lines, _legend(study, horizon), _notes(study, squares, horizon))


def _edges(study: Study, horizon: int) -> list[float]:
    """At another horizon than the first, its event rate stands where the threshold would."""
    threshold = study.gates[MODULAR.key].plan.threshold
    if horizon and study.rates:  # a report that hides small counts may have none
        threshold = float(np.clip(float(f"{study.rates[horizon]:.2g}"), 0.001, 0.99))
    edges = []
    for odds in _ODDS_AGAINST_THE_THRESHOLD:
        low, high = expit(logit(threshold) + np.log(odds) + np.array([-0.2, 0.2]))
        edges.append(threshold if odds == 1 else roundest(float(low), float(high)))
    return edges


def _in_words(risk: float, edges: list[float]) -> str:
    """Rounds a risk without taking it into another colour."""
    return risk_in_words(risk, min(edges, key=lambda edge: abs(edge - risk)))


def _legend(study: Study, horizon: int) -> list[tuple[int, str]]:
    edges = [f"{100 * edge:g}" for edge in _edges(study, horizon)]
    between = (f"{low} to {high}%" for low, high in pairwise(edges))
    ranges = [f"under {edges[0]}%", *between, f"{edges[-1]}% or more"]
    return list(enumerate(ranges, FIRST_GREY if horizon else 0))


def _squares(study: Study, marked: int | None, horizon: int, stopped: bool) -> list[Square]:
    fitted = study.model(MODULAR).rows
    risk, low, high = (each[:, horizon] for each in table.estimates(study))
    referred = table.close_calls(study) & (not (stopped or horizon))
    edges = _edges(study, horizon)
    shades = np.searchsorted(edges, risk, side="right")
    order = table.row_order(study)
    squares = [Square(0, 0, summary="Cannot occur")] * len(risk)
    for row in {*order, *([] if marked is None else [marked])}:
        patients = study.rounding.count(fitted.patients[row])
        count = f"n {'= ' if not isinstance(patients, Few) else ''}{patients:,}"
        shown = _in_words(risk[row], edges)
        interval = f"{percent(low[row]).removesuffix('%')}–{percent(high[row])}"
        has_interval = not np.isnan(low[row])
        summary = f"{table.row_name(study, row)}. "
        summary += f"95% interval {interval}. " if has_interval else ""
        summary += f"{counted(patients, 'training patient')}."
        details = [interval, count] if has_interval and len(risk) <= 16 else [count]
        if np.isnan(risk[row]):
            squares[row] = Square(0, 0, details=[WITHHELD], summary=summary)
            continue
        squares[row] = Square(
            0,
            0,
            shown,
            [*details, "refer"] if referred[row] else details,
            int(shades[row]) + (FIRST_GREY if horizon else 0),
            bool(shades[row] >= _FIRST_ABOVE and not horizon),
            bool(fitted.patients[row] < THIN_BELOW),
            row == marked,
            summary,
        )
    return squares


def _notes(study: Study, squares: list[Square], horizon: int) -> list[str]:
    threshold = threshold_in_words(study)
    primary = study.question.describe(study.question.axis[0])
    intervals = "its 95% interval and " if len(squares) <= 16 else ""
    is_withheld = any(WITHHELD in square.details for square in squares)
    withheld = ", or its risk is withheld" if is_withheld else ""
    has_stripes = any(square.is_thin for square in squares)
    has_dashes = any(not square.risk for square in squares)
    notes = {
        f"▲ At or above the threshold of {threshold}.": not horizon,
        f"The threshold is not marked here: it is for {primary}.": horizon,
        f"Under each risk: {intervals}n, its training patients.": True,
        f"Striped: fewer than {THIN_BELOW} patients, so treat the risk as a guess.": has_stripes,
        "Refer: too close to the threshold to call.": any("refer" in s.details for s in squares),
        f"A dash: that combination cannot occur{withheld}.": has_dashes,
        table.rows_note(study): True,
        "The risks are recalibrated.": study.recalibration,
        design.what_risks_mean(study): True,
        rules.missing_rule(study): True,
    }
    return [note for note, applies in notes.items() if applies and note]


def who_decides(study: Study, stopped: bool, horizon: int = 0) -> Text:
    """Says whether the project's decisions are the table's."""
    if stopped or not study.gate.plan.approved:
        text = "No decisions are given at present. Refer every patient to a clinician."
    elif horizon:
        primary = study.question.describe(study.question.axis[0])
        text = f"This table shows risks only. Decisions go by the risk of {primary}."
    elif study.chosen == MODULAR.key:
        text = (
            "This table makes the decisions: flag a patient whose risk is at or above the threshold, "
            "unless it is a close call to refer."
        )
    else:
        other = sentence(study.deciding.in_a_sentence)
        text = (
            f"{other} makes the decisions, and its risk for a patient can differ from this table's. "
            "The table shows risks only."
        )
        if not study.gates[MODULAR.key].plan.approved:
            text += " By itself it did not clearly beat flagging everybody or nobody."
    return Text(text, "note")


def where(study: Study, met: Collection[Condition], horizon: int = 0) -> Text:
    """Words the row that these answers lead to."""
    model = study.model(MODULAR)
    row = model.row_with(met)
    risk, low, high = (each[row, horizon] for each in table.estimates(study))
    shown = _in_words(risk, _edges(study, horizon))
    thin = " That is too few to rely on." if model.rows.patients[row] < THIN_BELOW else ""
    interval = f"95% interval {percent(low)} to {percent(high)}"
    patients = counted(model.rows.patients[row], "training patient")
    return Text(f"As ticked: {shown} ({interval}), from {patients}.{thin}", "title")
