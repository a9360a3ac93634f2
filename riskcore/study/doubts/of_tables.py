"""Doubts about further tables, and above all whether their records are known in time."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from riskcore.arrays import Floats
from riskcore.cohort.cohort import Cohort
from riskcore.cohort.excluded_columns import words_of
from riskcore.inputs.table import Table, find_column, has_column
from riskcore.inputs.times import between_starts, days_between
from riskcore.inputs.values import as_numbers
from riskcore.notice_types import Type
from riskcore.notices import Notice
from riskcore.preparation.table_steps import Codes, Join, Records, Timed
from riskcore.preparation.visits import Visits
from riskcore.sources.cells import Joined
from riskcore.sources.dates import DAY
from riskcore.sources.options import ReadOptions
from riskcore.sources.units import DAYS_IN, in_unit
from riskcore.stats.outcome import TimeToEvent
from riskcore.stats.percentiles import FEWEST_PATIENTS
from riskcore.study.doubts.doubt import Answer, Change, Doubt, of_preparation, of_question, stated
from riskcore.study.settings import Settings
from riskcore.validation.leaks import is_follow_up, only_with_the_event

_ROUNDING = 1e-6


def of_tables(table: Table, settings: Settings) -> Iterator[Doubt]:
    """What joining the tables left in doubt."""
    for found in table.cells.notices:
        name = found.values.get("table")
        steps = [step for step in settings.preparation.further if step.table == name]
        if found.code == "results_far_code":
            real = Answer("real", _with_real_code(steps, str(found.values["code"])))
            yield Doubt(found, (Answer("missing"), real))
        elif steps and found.type is Type.QUESTION and "of" not in found.values:
            about = f"{name} {found.values.get('names', '')}".strip()
            yield stated(found, settings, _ways_out(found, steps), about=about)


def _ways_out(found: Notice, steps: list[Join]) -> list[Answer]:
    if found.code == "codes_longer":
        short: Any = found.values["all"]

        def longer(step: Codes) -> Codes:
            groups = {
                name: tuple(f"{code}*" if code in short else code for code in codes)
                for name, codes in step.groups.items()
            }
            return replace(step, groups=groups)

        coded = (step for step in steps if isinstance(step, Codes))
        return [Answer("longer_codes", _replacing([(step, longer(step)) for step in coded]))]
    if found.code == "records_far_dates":
        since = float(str(found.values["since"]))
        dated = (step for step in steps if isinstance(step, Timed) and step.origin)
        wide = (step for step in dated if step.since is None or step.since < since)
        return [Answer("start_later", _replacing([(s, replace(s, since=since)) for s in wide]))]
    if found.code == "no_window":
        steps = [step for step in steps if isinstance(step, Timed) and step.until is None]
    return [Answer("drop_table", _replacing([(step, None) for step in steps]))]


def _replacing(changes: list[tuple[Any, Join | None]]) -> Change:
    """Replaces steps. None removes one."""

    def change(old: Settings) -> Settings:
        before = old.preparation.further
        steps = (next((new for was, new in changes if was == step), step) for step in before)
        return replace(old, preparation=old.preparation.with_further(list(filter(None, steps))))

    return change


def _with_real_code(steps: list[Join], code: str) -> Change:
    def change(old: Settings) -> Settings:
        name = steps[0].table
        options = old.preparation.tables.get(name, ReadOptions())
        for column in (each for s in steps if isinstance(s, Records) for each in s.values):
            options = options.confirming(column, code)
        return of_preparation(tables=old.preparation.tables | {name: options})(old)

    return change


def of_windows(cohort: Cohort, settings: Settings) -> Iterator[Doubt]:
    """Windows that end after the moment of prediction, which is the landmark or the start of follow-up."""
    visits = settings.preparation.visits
    is_timed = cohort.question.time or (visits and visits.landmark is not None)
    for step, made in zip(settings.preparation.further, cohort.table.cells.joined, strict=True):
        if isinstance(step, Timed) and step.until is not None:
            yield from (_of_window if is_timed else _of_events)(cohort, settings, step, made)


def _of_events(cohort: Cohort, settings: Settings, step: Timed, made: Joined) -> Iterator[Doubt]:
    """A yes/no outcome has no time, but another column may still show that events fall inside the window."""
    unit = made.time_unit or _unit_in_name(str(step.time))
    event = cohort.outcome.event
    for name, days in _days_to_event(cohort, step) if unit and step.until else ():
        early = int((days[event] * (in_unit(1, "days", unit) or 1) < (step.until or 0)).sum())
        if early >= max(FEWEST_PATIENTS, 0.1 * event.sum()):
            found = Notice("events_in_window", None, early, {"table": step.table, "sign": name})
            ways = [Answer("drop_table", _replacing([(step, None)]))]
            yield stated(found, settings, ways, about=f"{step.table} {step.window_in(unit)}")
            return


def _days_to_event(cohort: Cohort, step: Timed) -> Iterator[tuple[str, Floats]]:
    """From each date that only patients with the event have, and each column that looks like the follow-up."""
    table, outcome = cohort.table, cohort.outcome
    origin = step.origin and has_column(table, step.origin) and find_column(table, step.origin)
    for name, input in table.inputs.items():
        unit = _unit_in_name(input.unit) or _unit_in_name(name)
        if input.kind == "date" and origin and table.inputs[origin].kind == "date":
            if only_with_the_event(cohort.column(name).notna().to_numpy(), outcome.event):
                yield name, days_between(table.times[origin], table.times[name]).value[cohort.rows]
        elif input.kind == "number" and unit and is_follow_up(cohort.column(name), outcome):
            yield name, as_numbers(cohort.column(name)) * (in_unit(1, unit, "days") or 1)


def _unit_in_name(name: str) -> str:
    return next((w for w in words_of(name).split() if len(w) > 2 and in_unit(1, w, "days")), "")


def _of_window(cohort: Cohort, settings: Settings, step: Timed, made: Joined) -> Iterator[Doubt]:
    visits = settings.preparation.visits
    landmark = visits.landmark if visits else None
    unit = _unit_of_time(cohort, visits)
    own = made.time_unit or unit  # a window with no unit is taken to have the follow-up's
    until = step.until or 0.0
    if (end := in_unit(until, own, unit) if until and own else until) is None:
        units = (Answer("unit", of_question(time_unit=u), ("--time-unit", u), u) for u in DAYS_IN)
        yield Doubt(Notice("window_unit", values={"table": step.table, "unit": own}), tuple(units))
        return
    delay = _delay(cohort, settings, step, unit)
    ends = delay + end
    about = f"{step.table} {step.window_in(own)} {landmark}"
    if landmark is not None and (ends > landmark + _ROUNDING).any():
        cut = in_unit(landmark, unit, own) if own else landmark
        since = step.since if step.since is None or step.since <= (cut or 0) else None
        shorter = Answer("cut", _replacing([(step, replace(step, until=cut, since=since))]))
        found = Notice("window_past_landmark", values={"table": step.table})
        yield stated(found, settings, [shorter] if not (delay > 0).any() else [], about=about)
    elif landmark is None and isinstance(cohort.outcome, TimeToEvent):
        early = int(((cohort.outcome.time <= ends) & (ends > 0)).sum())
        at = max(float(ends.max()), 0)
        later = replace(visits, at=at) if visits else Visits(at=at)
        ways = [] if np.ptp(delay) else [Answer("from_window_end", of_preparation(visits=later))]
        if early:
            found = Notice("ends_in_window", None, early, {"table": step.table, "end": end})
            yield stated(found, settings, ways, about=about)


def _unit_of_time(cohort: Cohort, visits: Visits | None) -> str:
    """That of the follow-up and the landmark, if it is known."""
    question, table = cohort.question, cohort.table
    if question.time_unit:
        return question.time_unit
    if not (name := question.time or (visits.time if visits else None)):
        return ""
    input = table.inputs[find_column(table, name)]
    if input.kind == "date":
        return "days"
    return _unit_in_name(input.unit) or _unit_in_name(input.name)


def _delay(cohort: Cohort, settings: Settings, step: Timed, unit: str) -> Floats:
    """How long after follow-up each patient's window starts. It is taken as 0 unless dates show it."""
    table = cohort.table
    origins = filter(None, (step.origin, settings.recipe.origin))
    names = [find_column(table, name) for name in origins if has_column(table, name)]
    if len(names) < 2 or not unit or any(table.inputs[name].kind != "date" for name in names):
        return np.zeros(len(cohort))
    window, follow_up = (table.times[name] for name in names)
    days = np.nan_to_num(between_starts(follow_up, window)[cohort.rows] / DAY)
    # A clock on one of the two dates alone is no delay.
    return np.where(np.abs(days) < 1, 0, days) * (in_unit(1, "days", unit) or 1)
