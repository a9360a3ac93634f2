"""Applying the preparation to a table, in training and to a new file alike."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from riskcore.arrays import Bools, Floats, Ints
from riskcore.errors import Flag, InputError
from riskcore.inputs.table import Table, find_column, has_column
from riskcore.inputs.times import between_starts, zones_meet
from riskcore.inputs.values import as_numbers, is_among
from riskcore.notices import Notice
from riskcore.preparation.baseline_rows import with_baselines
from riskcore.preparation.first_event import FirstEvent
from riskcore.preparation.formula import measured_from
from riskcore.preparation.non_predictors import barred
from riskcore.preparation.steps import Derive, Keep, Preparation, Step, times_of
from riskcore.preparation.timing import (
    check_outcomes_agree,
    check_prepared_for,
    check_times,
    restarted,
    visit_times,
)
from riskcore.preparation.visits import COUNTED_FROM, VisitRows, Visits, one_row_each
from riskcore.sources.dates import DAY
from riskcore.sources.normalisation import name_key
from riskcore.stats.splitting import group_codes
from riskcore.text import span_text


@dataclass(frozen=True)
class Recipe:
    """The preparation, with the parts of the question that it goes by."""

    preparation: Preparation
    patient: str | None = None
    outcome: str = ""
    events: tuple[str, ...] = ()
    time: str | None = None
    time_unit: str = ""
    competing: tuple[str, ...] = ()

    def apply(self, table: Table, wanted: Collection[str] | None = None) -> Table:
        """Works out columns, brings each patient to one row, and marks the rows not to be kept.

        A new file comes with the columns that are `wanted`, and a step is passed over if the file
        lacks its columns. A table that was prepared before only gains what it lacks.
        """
        preparation = self.preparation
        keep: list[Step] = [*map(Keep, preparation.keep)]
        steps = preparation.makers()
        if wanted is None:
            present = set(map(name_key, table.sources))
            made = [name for step in steps for name in step.makes]
            if taken := [name for name in made if name_key(name) in present]:
                raise InputError(
                    f"The file already has a column “{taken[0]}”. To use that one, remove the formula "
                    "or step that makes it. Otherwise, rename one of the two."
                )
        else:
            steps = preparation.leading_to([*wanted, *(step.needs[0] for step in keep)])
        if mixed := self.mixed_zones(table, steps):
            raise zones_meet(*mixed)
        if (visits := preparation.visits) and table.rows_read is None and not table.cells.converted:
            early = preparation.leading_to([*self._afterwards, *visits.needs, self.patient or ""])
            table = self._one_row_each(self._after(table, early, wanted is None), visits, wanted)
        table = self._after(table, [*steps, *keep], wanted is None)
        if wanted is None:
            table = replace(table, barred=barred(table, preparation, self._afterwards))
        return table

    def mixed_zones(
        self, table: Table, steps: Iterable[Step]
    ) -> tuple[list[str], list[str]] | None:
        """Finds columns with time zones and columns without, if one of these steps or the visits read both."""
        if not table.times:
            return None
        for needs in (*(step.needs for step in steps), self.placing):
            keys = set(map(name_key, self.preparation.sources(needs)))
            read = [n for n in table.times if name_key(n) in keys and not table.inputs[n].zone]
            zoned = [name for name in read if table.times[name].zoned.any()]
            unzoned = [name for name in read if table.times[name].unzoned.any()]
            if zoned and unzoned:
                return zoned, unzoned
        return None

    def _after(self, table: Table, steps: list[Step], training: bool) -> Table:
        done = _applied(table, steps, training)
        first = FirstEvent.behind(self.preparation, self.outcome, self.time)
        if first is None or self.outcome in table.frame:
            return done
        return done.with_notices(first.doubts(done, self.outcome, str(self.time)))

    @property
    def _afterwards(self) -> list[str]:
        return [name for name in (self.outcome, self.time) if name]

    @property
    def placing(self) -> list[str]:
        """The columns that say whose visit a row is, and when."""
        visits = self.preparation.visits
        if visits is None:
            return []
        origin = self.origin if visits.time else None
        return [*filter(None, [self.patient]), *visits.needs, *filter(None, [origin])]

    @property
    def _starts(self) -> list[str]:
        """The dates that the follow-up is worked out from, each once."""
        found: list[str] = []
        for step in self.preparation.leading_to([self.time] if self.time else []):
            found += measured_from(step.formula) if isinstance(step, Derive) else step.needs[:1]
        if not found and self.preparation.follow_up:
            found = [self.preparation.follow_up.start]
        return list({name_key(name): name for name in found}.values())

    @property
    def origin(self) -> str | None:
        """The column with the date at which follow-up starts, if that is known."""
        visits, starts = self.preparation.visits, self._starts
        return (visits and visits.origin) or (starts[0] if len(starts) == 1 else "") or None

    def _check_origin(self, table: Table) -> list[Notice]:
        """Dated visits and the follow-up must start together, or later visits would count as known."""
        starts = self._starts
        if (origin := self.origin) is None:
            if starts:
                raise InputError(
                    f"Say which date “{self.time}” starts at (“origin”), so that the visits are "
                    "measured from it too."
                )
            return [Notice("from_first_visit", self.time)] if self.time else []
        if len(starts) == 1 and starts[0] and has_column(table, starts[0]):
            one, other = (times_of(table, name) for name in (origin, starts[0]))
            if (np.abs(between_starts(one, other)) >= DAY).any():
                raise InputError(
                    f"The visits are measured from “{origin}”, but the follow-up from “{starts[0]}”. "
                    "Measure both from one date."
                )
        return []

    def _one_row_each(self, table: Table, visits: Visits, wanted: Collection[str] | None) -> Table:
        training = wanted is None
        patient, when, outcome, time = (
            find_column(table, name) if name and (training or has_column(table, name)) else None
            for name in (self.patient, visits.time, self.outcome, self.time)
        )
        patients = _numbered(table, patient)
        predicts = wanted is None or any(name not in self._afterwards for name in wanted)
        if training and not patient and (visits.time or visits.landmark is None):
            problem = "To take one row a patient, say which column identifies them"
            raise InputError(problem, Flag("--patient"), ".")
        if predicts:
            self._check_placed(visits, patient, when, patients.max() + 1 < len(patients))
        known, event, competing = self._outcomes(table, outcome)
        follow_up = as_numbers(table.frame[time]) if time in table.frame else None
        times = None
        notices: list[Notice] = []
        if when and (predicts or when in table.frame):
            times, notices = self._times(table, visits, when, patients, training)
        afterwards = self._ignoring_the_landmark(table, patient, when)
        rows = VisitRows(patients, times, known, event, competing, follow_up)
        if COUNTED_FROM not in table.sources:
            notices += check_times(visits, rows, time)
        elif predicts:
            check_prepared_for(table, visits, self.time_unit)
        if training:
            check_outcomes_agree(visits, rows)
            table = with_baselines(table, rows, [*afterwards, when or ""])
        elif predicts:
            notices += self._of_new_visits(visits, when)

        table = one_row_each(table, visits, rows, afterwards).with_notices(notices)
        if not visits.restarts:
            return replace(table, start=None)
        if time is None or follow_up is None:
            return table
        return restarted(table, time, visits, times is not None)

    def _ignoring_the_landmark(
        self, table: Table, patient: str | None, when: str | None
    ) -> list[str]:
        """The identifier, and the columns that tell what came afterwards."""
        whole = [*self._afterwards, *self.preparation.sources(self._afterwards), patient or ""]
        keys = set(map(name_key, whole)) - {name_key(when or "")}
        # What both the outcome and a predictor are worked out from must still stop at the landmark.
        keys -= {name_key(name) for name in self._shared()}
        return [name for name in (*table.sources, *table.inputs) if name_key(name) in keys]

    def _check_placed(
        self, visits: Visits, patient: str | None, when: str | None, repeats: bool
    ) -> None:
        """Refuses a file that says when its rows were but not whose, or the reverse."""
        if when and self.patient and not patient:
            raise InputError(
                f"The file has “{when}”, so it may have several rows a patient, but it lacks “{self.patient}”. Add it."
            )
        if repeats and not when and (visits.time or visits.landmark is not None):
            needed = f"“{visits.time}”, which tells" if visits.time else "a column that tells"
            raise InputError(
                f"Patients have several rows, but {needed} when each visit was is lacking."
            )

    def _outcomes(self, table: Table, outcome: str | None) -> tuple[Bools, Bools, Bools]:
        """Which rows have an outcome, which the event, and which a competing one."""
        if not outcome or outcome not in table.frame:
            none = np.zeros(len(table.frame), dtype=bool)
            return none, none, none
        values = table.frame[outcome]
        event = is_among(values, table.as_levels_of(outcome, self.events))
        competing = is_among(values, table.as_levels_of(outcome, self.competing))
        return values.notna().to_numpy(), event, competing

    def _times(
        self, table: Table, visits: Visits, when: str, patients: Ints, training: bool
    ) -> tuple[Floats, list[Notice]]:
        dated = table.inputs[when].kind != "number"
        if dated and self.time and not self.time_unit and visits.at != "first":
            problem = f"The visits have dates, so state the unit of “{self.time}”"
            raise InputError(problem, Flag("--time-unit"), ".")
        times = visit_times(table, when, self.origin, patients, self.time_unit)
        return times, self._check_origin(table) if training and visits.restarts and dated else []

    def _of_new_visits(self, visits: Visits, when: str | None) -> Iterator[Notice]:
        if visits.time and not when:
            yield Notice("no_visit_times", values={"name": str(visits.time)})
        if visits.landmark:
            yield Notice("at_landmark", values={"span": span_text(visits.landmark, self.time_unit)})

    def _shared(self) -> list[str]:
        steps = self.preparation.leading_to(self._afterwards)
        formulas = [step for step in steps if isinstance(step, Derive)]
        return [name for step in formulas for name in step.needs if name not in self._afterwards]


def _numbered(table: Table, patient: str | None) -> Ints:
    """Numbers the patients. A row with no identifier is a patient of its own."""
    rows = len(table.frame)
    numbers = group_codes(None if patient is None else table.texts(patient), rows)
    return np.arange(rows) if numbers is None else numbers


def _applied(table: Table, steps: Iterable[Step], training: bool) -> Table:
    for step in steps:
        has = [name for name in step.makes if name in table.frame]
        lacks = not set(map(name_key, step.needs)) <= set(map(name_key, table.inputs))
        if lacks and not training:
            continue
        prepared = table.cells.converted or COUNTED_FROM in table.sources
        if isinstance(step, Derive) and has and step.name in table.sources and not prepared:
            table = _worked_out_again(table, step)
        elif len(has) < len(step.makes) or not step.makes:
            table = step.apply(table)
    return table


def _worked_out_again(table: Table, step: Derive) -> Table:
    """Prefers the model's formula to a new file's column of the same name, which may mean otherwise."""
    own = table.frame[step.name]
    sources = {name: each for name, each in table.sources.items() if name != step.name}
    marks = tuple(mark for mark in table.marks if mark.input.name != step.name)
    table = step.apply(replace(table, sources=sources, marks=marks))
    new = table.frame[step.name]
    if own.dtype.kind == new.dtype.kind == "f":
        same = np.isclose(own, new, rtol=1e-3)
    else:
        same = own.astype("str").to_numpy() == new.astype("str").to_numpy()
    differing = int((own.notna() & ~same).sum())
    notices = [Notice("formula_preferred", step.name, differing)] if differing else []
    return table.with_notices(notices)
