"""From several rows a patient to one: the first, the last, or what was known at a landmark."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Literal

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Floats, Ints
from riskcore.errors import InputError
from riskcore.inputs.marks import UNRELIABLE, Mark
from riskcore.inputs.table import Table
from riskcore.notices import Notice, of_counts
from riskcore.sources.further_tables import taken_or_blank
from riskcore.text import span_text

COUNTED_FROM = "Follow-up counted from"  # the column by which a prepared file says so


@dataclass(frozen=True, kw_only=True)
class Visits:
    """Which moment of a patient with several rows the prediction is made at."""

    time: str | None = None  # in the follow-up's unit and from its start, or a date
    at: float | Literal["first", "last"]
    origin: str | None = None  # the date that dates are measured from; else the first visit
    # For a first or last row: the patient's first event in any row, or that row's own outcome.
    outcome: Literal["patient", "row"] | None = None

    def __post_init__(self) -> None:
        if self.landmark is not None and not 0 <= self.landmark < np.inf:
            raise InputError("The landmark must be a time of 0 or more.")

    @property
    def landmark(self) -> float | None:
        """The time of prediction, unless it is a patient's first or last row."""
        return None if isinstance(self.at, str) else self.at

    @property
    def restarts(self) -> bool:
        """Whether follow-up is counted anew from the moment of prediction."""
        return self.landmark is not None or (self.at == "last" and self.outcome != "row")

    @property
    def needs(self) -> tuple[str, ...]:
        """The columns that say when each visit was."""
        return tuple(filter(None, (self.time, self.origin)))

    def in_words(self, unit: str) -> str:
        """Says which of a patient's values are taken."""
        if self.landmark is None:
            return f"each patient's {self.at} row"
        return f"what was known at {span_text(self.landmark, unit)}"


@dataclass(frozen=True)
class VisitRows:
    """What is known of each row of a table with several rows a patient."""

    patient: Ints  # numbered from 0
    time: Floats | None
    known: Bools  # whether it has an outcome
    event: Bools
    competing: Bools
    follow_up: Floats | None

    @cached_property
    def order(self) -> Ints:
        """By patient and then by time. Without times, a patient's rows keep the file's order."""
        time = np.zeros(len(self.patient)) if self.time is None else self.time
        return np.lexsort((time, self.patient))

    @cached_property
    def longest(self) -> Floats:
        """For each row, the longest follow-up among its patient's rows."""
        return pd.Series(self.follow_up).groupby(self.patient).transform("max").to_numpy()

    @cached_property
    def opening(self) -> Bools:
        """The rows with no time that the file has before a patient's visits or, with no visits, first."""
        place = np.arange(len(self.patient))
        untimed = np.zeros(len(place), dtype=bool) if self.time is None else np.isnan(self.time)
        visit = pd.Series(place).mask(untimed).groupby(self.patient).transform("min").to_numpy()
        return untimed & ((place < visit) | ~pd.Series(self.patient).duplicated().to_numpy())

    @cached_property
    def by_first_visit(self) -> Bools:
        """The rows that are not known to be later than a patient's first visit."""
        time = pd.Series(self.time)
        return ~(time > time.groupby(self.patient).transform("min")).to_numpy()

    @property
    def ended(self) -> Bools:
        """Which rows have the event or a competing one."""
        return self.event | self.competing

    @cached_property
    def changing(self) -> Bools:
        """The patients whose rows differ in having the event, a competing one, or neither."""
        kinds = (self.event, self.competing, self.known & ~self.ended)
        return np.sum([np.bincount(self.patient, rows) > 0 for rows in kinds], axis=0) > 1

    def pick(self, among: Bools, last: bool) -> Ints:
        """Each patient's first or last row among these, or −1."""
        turn = self.order[among[self.order]][:: 1 if last else -1]
        picked = np.full(self.patient.max() + 1, -1)
        picked[self.patient[turn]] = turn
        return picked


def one_row_each(
    table: Table, visits: Visits, rows: VisitRows, afterwards: Collection[str]
) -> Table:
    """Gives each patient one row. The columns that tell what came `afterwards` ignore the landmark."""
    time = np.zeros(len(rows.patient)) if rows.time is None else rows.time
    landmark = visits.landmark
    usable = ~np.isnan(time) if landmark is None else time <= landmark
    own = rows.pick(usable, last=visits.at != "first")
    shown = _either(own, rows.pick(np.ones(len(time), dtype=bool), last=False))
    of_own_row = landmark is None and visits.outcome == "row"
    ending = _ending(rows, shown, of_own_row)
    turn = np.argsort(shown)
    untimed = np.isnan(time)

    def rows_for(name: str, filled: Bools) -> Ints:
        if name in afterwards:
            latest = _either(rows.pick(filled, last=True), ending)
            return np.where(filled[ending], ending, latest)[turn]
        baseline = table.inputs[name].baseline if name in table.inputs else ""
        at_start = untimed if baseline == "once" else rows.opening & bool(baseline)
        if landmark is None:
            found = [np.where(filled[own], own, -1), rows.pick(at_start & filled, last=True), own]
        else:
            # An unreadable cell is kept where there is no other, so that it is still reported.
            unread = table.marked(name, *UNRELIABLE)
            ways = (usable & filled, at_start & filled, (usable | at_start) & unread)
            found = [*(rows.pick(among, last=True) for among in ways), own]
        return reduce(_either, found)[turn]

    columns = {str(name): values for name, values in table.frame.items()}
    picks = {name: rows_for(name, values.notna().to_numpy()) for name, values in columns.items()}
    for name, column in table.sources.items():
        if name not in picks:
            picks[name] = rows_for(name, column.texts.is_valid().to_numpy())
    sources = {name: taken_or_blank(column, picks[name]) for name, column in table.sources.items()}
    taken = {name: each.array.take(picks[name], allow_fill=True) for name, each in columns.items()}
    frame = pd.DataFrame(taken, range(len(own)))
    marks = (_moved(mark, picks[mark.input.name], len(time)) for mark in table.marks)
    changed = {}
    if landmark is not None and (later := time > landmark).any():
        for name in (name for name in columns if name not in afterwards):
            codes = np.r_[pd.factorize(table.frame[name])[0], -1]
            then = codes[picks[name]][np.argsort(turn)][rows.patient]
            differs = later & (codes[:-1] >= 0) & (codes[:-1] != then)
            changed[name] = (np.bincount(rows.patient, differs, len(own)) > 0)[turn]
    of_baseline, of_visit = _kinds_of_row(table, afterwards)
    is_start = rows.opening & of_baseline & ~of_visit
    gone = {"no_visit": (_either(own, rows.pick(is_start, last=False)) < 0)[turn]}
    if landmark is not None and rows.follow_up is None:
        gone["ended_early"] = (rows.changing & (time[ending] <= landmark))[turn]
    counts = {
        "baseline_rows": is_start.sum(),
        "visits_untimed": (untimed & ~is_start).sum(),
        "outcome_of_own_row" if of_own_row else "outcome_of_first_event": rows.changing.sum(),
    }
    cells = replace(
        table.cells, columns=list(sources.values()), lines=table.cells.lines[shown[turn]]
    )
    start = time[shown[turn]] if visits.at == "last" else np.full(len(own), landmark or 0.0)
    kept = tuple(mark for mark in marks if len(mark.rows))
    table = replace(table, cells=cells, sources=sources, frame=frame, marks=kept)
    times = {name: each.take(picks[name]) for name, each in table.times.items()}
    ranges = {name: each.take(picks[name]) for name, each in table.ranges.items()}
    table = replace(table, times=times, ranges=ranges)
    table = replace(table, rows_read=len(time), start=start, gone=gone, changed=changed)
    lost = [n for n in columns if frame[n].isna().all() and columns[n][untimed].notna().any()]
    return table.with_notices([*of_counts(counts), *(Notice("only_untimed", n) for n in lost)])


def _kinds_of_row(table: Table, afterwards: Collection[str]) -> tuple[Bools, Bools]:
    """Which rows have a value of a baseline column, and which of any other."""
    found = np.zeros((2, len(table.frame)), dtype=bool)
    for name in table.inputs.keys() - afterwards:
        found[0 if table.inputs[name].baseline else 1] |= table.frame[name].notna().to_numpy()
    return found[0], found[1]


def _either(first: Ints, second: Ints) -> Ints:
    return np.where(first >= 0, first, second)


def _ending(rows: VisitRows, shown: Ints, of_own_row: bool) -> Ints:
    """For each patient, the row that has their outcome and follow-up."""
    latest = _either(rows.pick(rows.known, last=True), shown)
    ending = _either(rows.pick(rows.ended, last=False), latest)
    if of_own_row:
        return np.where(rows.known[shown], shown, ending)
    if rows.follow_up is None:
        return ending
    # Whether it grows with each visit or shrinks, the longest is the whole.
    whole = rows.pick(rows.follow_up == rows.longest, last=True)
    return np.where(rows.changing, ending, _either(whole, ending))


def _moved(mark: Mark, picks: Ints, size: int) -> Mark:
    place = np.full(size + 1, -1)
    place[mark.rows] = np.arange(len(mark.rows))
    rows = np.flatnonzero(place[picks] >= 0)
    texts = None if mark.texts is None else mark.texts.take(place[picks][rows])
    return replace(mark, rows=rows, texts=texts)
