"""Doubts about the follow-up: patients who have no time, or one that cannot be theirs."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from riskcore.arrays import Bools
from riskcore.cohort.cohort import Cohort
from riskcore.cohort.excluded_columns import is_time_name
from riskcore.cohort.flow import rows_kept, shifts_the_risk
from riskcore.cohort.question import Question, is_event, is_unknown
from riskcore.inputs.values import as_numbers
from riskcore.notices import Notice
from riskcore.preparation.formula import as_name, as_text
from riskcore.preparation.steps import Derive
from riskcore.stats.outcome import TimeToEvent
from riskcore.study.doubts.doubt import Answer, Change, Doubt, about_share, stated, with_formula
from riskcore.study.settings import Settings
from riskcore.text import number_text

_NEARLY_ALL = 0.9
_TELLING_EVENTS = 20


def of_times(cohort: Cohort, settings: Settings) -> Iterator[Doubt]:
    """Patients with no follow-up time, or censored at 0, count for nothing. Often they are the survivors."""
    question, table = cohort.question, cohort.table
    if not (name := question.time):
        return
    # Before a landmark, those at 0 would pass for patients who had left.
    known = rows_kept(replace(table, gone={}), [])[0] & ~is_unknown(table, question)
    known &= table.frame[question.outcome].notna().to_numpy()
    time = as_numbers(table.frame[name]) + (0 if table.start is None else table.start)
    event = is_event(table, question)
    lacks = known & (np.isnan(time) | ((time == 0) & ~event))
    if not shifts_the_risk(event[known], lacks[known]):
        yield from _of_early_ends(cohort, settings)
        return
    share, of_events = float(lacks[known & ~event].mean()), float(lacks[known & event].mean())
    absent = f"missing({as_name(name)}) or {as_name(name)} = 0"
    ways = [
        Answer("time_from", _with_time(question, f"{absent}, {as_name(other)}"), value=other)
        for other in _other_times(cohort, lacks)
    ]
    if share > of_events:
        ways.append(_followed(cohort, f"({absent})"))
    else:
        ways.append(Answer("yes_or_no", _without_time))
    found = Notice("lacks_time", name, int(lacks.sum()), {"share": share, "other": of_events})
    worst = max(share, of_events)
    kinds = ["leave_out"] if worst < _NEARLY_ALL else []
    yield stated(found, settings, ways, kinds, about_share(found, settings, worst))


def _without_time(old: Settings) -> Settings:
    return replace(old, question=old.question.with_time(None))


def _of_early_ends(cohort: Cohort, settings: Settings) -> Iterator[Doubt]:
    """If events go on after the last patient without one has left, those patients' times are not their follow-up."""
    outcome, question = cohort.outcome, cohort.question
    assert isinstance(outcome, TimeToEvent)
    if (free := outcome.time[~outcome.ended]).size < len(cohort) / 4:
        return
    end = float(free.max())
    later = int(((outcome.time > end) & (outcome.time <= max(question.horizons))).sum())
    end_together = bool((free == end).mean() > 0.5)
    if later >= (1 if end_together else _TELLING_EVENTS):
        name = str(question.time)
        found = Notice("survivors_end_early", name, later, {"end": number_text(end)})
        at_the_end = f"{as_name(name)} >= {number_text(end)}" if end_together else ""
        ways = [_followed(cohort, at_the_end)] if cohort.table.start is None else []
        yield stated(found, settings, ways, about=str(max(question.horizons)))


def _followed(cohort: Cohort, whom: str) -> Answer:
    """Takes the patients who had no event, and meet any condition `whom`, as followed to the last horizon."""
    question, start = cohort.question, cohort.table.start
    until = max(question.horizons) + (0 if start is None else np.nanmax(start))  # from any landmark
    ends = (*question.events, *question.competing)
    free = (f"{as_name(question.outcome)} != {as_text(value)}" for value in ends)
    test = " and ".join(filter(None, [whom, *free]))
    return Answer("followed", _with_time(question, f"{test}, {number_text(until)}"))


def _other_times(cohort: Cohort, lacks: Bools) -> list[str]:
    """Columns such as the days to the last contact, which most of these patients have."""

    def may_be_one(name: str, values: pd.Series) -> bool:
        if values.dtype.kind != "f" or name in cohort.question.roles or (values < 0).any():
            return False
        fills_the_gaps = values[lacks].notna().mean() > 0.8
        return bool(fills_the_gaps and (is_time_name(name) or values[~lacks].isna().mean() > 0.3))

    return [str(n) for n, values in cohort.table.frame.items() if may_be_one(str(n), values)][:3]


def _with_time(asked: Question, branch: str) -> Change:
    """Makes the follow-up a formula, which takes `branch` first."""
    step = Derive(f"{asked.time}, completed", f"if({branch}, {as_name(str(asked.time))})")
    return with_formula(step, time=step.name)
