"""Doubts about the rows: whether each is one patient, as they were at the moment of prediction."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from riskcore.arrays import Ints
from riskcore.cohort.cohort import Cohort
from riskcore.cohort.excluded_columns import words_of
from riskcore.cohort.repeated_rows import (
    Repeats,
    copies_in,
    endpoint_column,
    identifier_in,
    joined,
    near_copies_in,
)
from riskcore.inputs.conditions import Condition, opposite
from riskcore.inputs.values import as_levels
from riskcore.notices import Notice
from riskcore.preparation.visits import Visits
from riskcore.stats.percentiles import FEWEST_PATIENTS
from riskcore.study.doubts.doubt import (
    AS_IT_IS,
    Answer,
    Change,
    Doubt,
    also_stating,
    of_preparation,
    of_question,
    stated,
)
from riskcore.study.population import only_picked_rows
from riskcore.study.settings import Settings, Statement

_MANY = 0.02  # of the rows


def with_patients(cohort: Cohort, settings: Settings) -> tuple[Cohort, list[Doubt]]:
    """Finds which rows are one patient, so that no fold parts them."""
    doubts = []
    found: list[Ints] = []
    named = (str(cohort.question.patient), cohort.groups) if cohort.groups is not None else None
    if other := identifier_in(cohort):
        name, patients = other
        notice = Notice("repeated_patients", name, len(patients) - len(np.unique(patients)))
        doubts.append(doubt := stated(notice, settings, [Answer("together")], ["separate"]))
        if not doubt.given:
            found.append(patients)
            named = named if named and named[1].max() + 1 < len(cohort) else other
    if named and not settings.preparation.visits:
        doubts += filter(None, [of_repeats(cohort, settings, *named)])
    own = [] if cohort.groups is None else [cohort.groups]
    together = joined([*own, *found], len(cohort))
    once = None
    copies = None if named else near_copies_in(cohort)
    if (copies := copies_in(cohort) if copies is None else copies) is not None:
        apart = together.max() - joined([together, copies], len(cohort)).max()
        if apart > _MANY * len(cohort):
            doubts.append(doubt := _of_copies(cohort, settings, copies))
            found += [copies] if doubt.given != "separate" else []
            once = copies if doubt.given == "once" else None
        elif apart:
            doubts.append(Doubt(Notice("few_copies", count=int(apart))))
    if found:
        cohort = replace(cohort, kin=joined([*own, *found], len(cohort)))
    return cohort if once is None else _each_once(cohort, once), doubts


def _of_copies(cohort: Cohort, settings: Settings, copies: Ints) -> Doubt:
    repeats = Repeats(cohort, copies)
    extra = len(copies) - int(copies.max()) - 1
    if repeats.moves_the_risk:
        found = Notice("uneven_copies", count=extra, values={**repeats.risks})
        return stated(found, settings, kinds=["once", "separate"])
    found = Notice("many_copies", count=extra)
    return stated(found, settings, [Answer("together")], ["once", "separate"])


def _each_once(cohort: Cohort, copies: Ints) -> Cohort:
    when = Repeats(cohort, copies).when
    in_order = cohort.column(when).sort_values(kind="stable").index if when else slice(None)
    first = ~pd.Series(copies).loc[in_order].duplicated().sort_index().to_numpy()
    *steps, analysed = cohort.flow
    left_out = Notice("copy", count=int((~first).sum()))
    flow = (*steps, left_out, replace(analysed, count=int(first.sum())))
    times = {when: "visit_time"} if when and when in cohort.predictors else {}
    return replace(cohort.take(first), flow=flow).without(times)


def of_repeats(cohort: Cohort, settings: Settings, name: str, patients: Ints) -> Doubt | None:
    """New admissions may each count. Visits and endpoints may not, and plain copies seldom matter."""
    repeats = Repeats(cohort, patients)
    if repeats.several.sum() < FEWEST_PATIENTS:
        return None
    extra = len(patients) - len(repeats.several)
    when = repeats.when
    visits = Visits(time=when, at="first")
    composite = _one_row_each(name, replace(visits, outcome="patient"))
    if repeats.differ_in_outcome and repeats.share_their_values(but=when):
        column = endpoint_column(cohort, patients)
        if column or not repeats.share_an_outcome:
            levels = as_levels(cohort.column(column))[1] if column else []
            ways = [_keeping(cohort, str(column), level) for level in levels]
            ways.append(Answer("first_event", composite))
            return stated(Notice("repeated_endpoints", name, extra), settings, ways)
    options = ("--patient", name, "--visit-time", when or "COLUMN", "--landmark", "TIME")
    landmark = Answer("landmark", options=options)
    # Admissions end with a death too, so here it takes the column's name to tell visits.
    of_visits = when and not cohort.question.time and re.search(r"visit|wave", words_of(when))
    if when and of_visits and repeats.end_with_the_event(when):
        found = Notice("visits_until_event", name, extra, {**repeats.risks})
        return stated(found, settings, [Answer("first_row", composite)])
    if not repeats.share_an_outcome:
        return None
    are_copies = not repeats.differ_in_outcome and repeats.share_their_values(but=when)
    if not (repeats.moves_the_risk or (not are_copies and (cohort.question.time or when))):
        return None
    what = "outcome and follow-up" if cohort.question.time else "outcome"
    found = Notice("repeated_visits", name, extra, {"what": what, **repeats.risks})
    kind = "first_row" if when else "first_in_file"
    first = Answer(kind, _one_row_each(name, visits), value="first-row")
    return stated(found, settings, [first, landmark], [] if repeats.are_intervals else [AS_IT_IS])


def _one_row_each(patient: str, visits: Visits) -> Change:
    return lambda old: of_preparation(visits=visits)(of_question(patient=patient)(old))


def _keeping(cohort: Cohort, column: str, level: str) -> Answer:
    is_number = cohort.table.inputs[column].kind == "number"
    condition = Condition(column, "==", float(level) if is_number else level)

    def change(old: Settings) -> Settings:
        old = of_question(exclude=(*old.question.exclude, column))(old)
        return of_preparation(keep=(*old.preparation.keep, condition))(old)

    # The other endpoints' rows are meant to go, whatever their outcomes.
    meant = Statement("class_left_out", AS_IT_IS, None, str(opposite(condition)))
    change_and_state = also_stating(meant, also_stating(only_picked_rows(column), change))
    return Answer("only_rows", change_and_state, value=f"{column}={level}")


def of_visits(cohort: Cohort, settings: Settings) -> Iterator[Doubt]:
    """Doubts about the one row that each patient was brought to."""
    question, table = cohort.question, cohort.table
    yield from _of_blank_patients(cohort, settings)
    if (visits := settings.preparation.visits) is None:
        return
    if visits.at == "last":
        first = Answer("first_row", of_preparation(visits=replace(visits, at="first")))
        yield stated(Notice("last_visit"), settings, [first])
    elif visits.landmark and not question.time:
        yield Doubt(Notice("landmark_untimed"))
    for found in table.cells.notices:
        if found.code == "from_first_visit":
            origins = [
                Answer("origin", of_preparation(visits=replace(visits, origin=name)), value=name)
                for name, input in table.inputs.items()
                if input.kind == "date" and name != visits.time
            ]
            yield stated(found, settings, origins[:5], about=str(visits.time))
        elif found.code == "landmark_past_visits":
            yield stated(found, settings, about=f"{visits.time} {visits.landmark}")
        elif found.code == "untimed_columns":
            yield from _of_untimed(cohort, settings, found)


def _of_untimed(cohort: Cohort, settings: Settings, found: Notice) -> Iterator[Doubt]:
    """Asks about the predictors that come from rows which nothing places in time."""
    untimed: Any = found.values["names"]
    behind = {name: {name, *cohort.table.made_from.get(name, ())} for name in cohort.predictors}
    names = tuple(name for name, sources in behind.items() if sources & set(untimed))
    if names:
        leave_out = Answer("exclude", of_question(exclude=(*settings.question.exclude, *names)))
        found = replace(found, values={"names": names})
        yield stated(found, settings, [leave_out], about=", ".join(untimed))


def _of_blank_patients(cohort: Cohort, settings: Settings) -> Iterator[Doubt]:
    """A sheet may name each patient once, above their further rows. Those then repeat the outcome above."""
    name = cohort.question.patient
    if not name or not (blank := cohort.column(name).isna().to_numpy()).any():
        return
    with_the_row_above = Repeats(cohort, np.cumsum(~blank) - (not blank[0]))
    if not with_the_row_above.share_an_outcome:
        yield Doubt(Notice("few_blank_patients", name, int(blank.sum())))
        return
    keep = (*settings.preparation.keep, Condition(name, "recorded"))
    ways = [Answer("leave_out", of_preparation(keep=keep))]
    yield stated(Notice("blank_patients", name, int(blank.sum())), settings, ways, [AS_IT_IS])
