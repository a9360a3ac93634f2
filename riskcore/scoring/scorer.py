"""The one way from a new patient to a risk. A result depends on that patient and the model alone."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcore.arrays import Bools, Floats
from riskcore.errors import InputError
from riskcore.gate.plan import GatePlan
from riskcore.inputs.marks import (
    NOTEWORTHY,
    UNRELIABLE,
    Mark,
    check_levels,
    check_values,
    coded_otherwise,
    summarised,
)
from riskcore.inputs.schema import NO_MAPPING, FileMapping, InputSchema
from riskcore.inputs.table import Table, apply_schema
from riskcore.inputs.values import require_columns
from riskcore.models.protocol import Model, Risks
from riskcore.notices import Notice, added_up, of_counts
from riskcore.preparation.joining import joined
from riskcore.preparation.recipe import Recipe
from riskcore.reading.bundles import Tables
from riskcore.reading.cells import Cells
from riskcore.reading.words import match_names
from riskcore.stats.links import Recalibration, never_falling
from riskcore.stats.outcome import Horizon
from riskcore.text import quoted


@dataclass(frozen=True)
class Scores:
    table: Table
    values: pd.DataFrame  # the predictors, as the models took them
    risks: Risks
    decision: NDArray[np.str_]
    reason: NDArray[np.str_]
    notes: dict[int, list[Notice]]  # for the rows that have any; the reasons for a referral first
    marks: list[Mark]  # of the predictors, and of the columns behind them
    notices: list[Notice]  # about the rows as a whole, with counts and no patient's value

    @property
    def referrals(self) -> list[Notice]:
        return of_counts({"doubtful_referred": (self.reason == "check_input").sum()})


@dataclass(frozen=True)
class Scorer:
    """All that using a model needs."""

    schema: InputSchema
    recipe: Recipe
    predictors: list[str]
    horizons: tuple[Horizon, ...]
    models: Mapping[str, Model]
    recalibration: Mapping[str, tuple[Recalibration, ...]]  # for each model, one a horizon
    deciding: str
    plan: GatePlan

    def with_tables(self, cells: Cells, tables: Tables, mapping: FileMapping = NO_MAPPING) -> Cells:
        """Adds the columns that training took from further tables, for those tables that are given."""

        def convert(cells: Cells, names: Sequence[str]) -> Table:
            inputs = {name: self.schema[name] for name in names}
            return apply_schema(replace(self.schema, inputs=inputs), cells, mapping)

        preparation = self.recipe.preparation
        return joined(
            cells, preparation, tables, convert, cells.options.missing, self.schema.joined, mapping
        )

    def table_of(self, name: str) -> str | None:
        """The further table that an input came from, if any."""
        headings = {name, *(old for old, new in self.schema.aliases.items() if new == name)}
        steps = zip(self.recipe.preparation.further, self.schema.joined, strict=True)
        return next(
            (step.table for step, made in steps if headings.intersection(made.headings)), None
        )

    @cached_property
    def behind(self) -> dict[str, list[str]]:
        """For each predictor that a formula gives, the columns of a file that go into it."""
        preparation = self.recipe.preparation
        made = [step.name for step in preparation.derive if step.name in self.predictors]
        return {name: preparation.sources([name]) for name in made}

    def with_sources(self, names: set[str]) -> set[str]:
        """These predictors, the columns that they are worked out from, and the dates that start their windows."""
        names = names.union(*(self.behind.get(name, ()) for name in names))
        steps = zip(self.recipe.preparation.further, self.schema.joined, strict=True)
        return names | {
            origin
            for step, made in steps
            if any(self.schema.aliases.get(each, each) in names for each in made.headings)
            for origin in match_names(list(step.needs[1:]), self.schema.inputs)
            if self.schema[origin].kind == "date"
        }

    def _require(self, table: Table, absent: list[str]) -> None:
        sources = self.recipe.preparation.sources(absent, table.inputs)
        lacking = [name for name in sources if name not in table.inputs]
        if further := next(filter(None, map(self.table_of, lacking)), None):
            raise InputError(
                f"The model needs the table “{further}” (--table {further}=FILE), or a file that has "
                f"its columns, such as “{next(n for n in lacking if self.table_of(n))}”."
            )
        if lacking and all(self.schema[name].untrained for name in self.predictors):
            raise InputError(
                f"The model needs columns that the data lacks: {quoted(lacking)}. Add them, or say "
                "which of the file's columns they are (--map)."
            )
        require_columns(table.inputs, sources)

    def score(
        self, cells: Cells, mapping: FileMapping = NO_MAPPING, paused: bool = False
    ) -> Scores:
        """Gives every row its risks, and a decision where the deciding model can rely on the row."""
        return self.score_converted(apply_schema(self.schema, cells, mapping), paused)

    def score_converted(self, table: Table, paused: bool = False) -> Scores:
        """Does the rest of `score`, for a table that `apply_schema` made."""
        table = self.recipe.apply(table, self.predictors)
        if absent := [name for name in self.predictors if name not in table.frame]:
            self._require(table, absent)
        values = table.frame[self.predictors]
        sources = sorted(self.with_sources(set(self.predictors)).intersection(table.frame))
        read = dict.fromkeys([*self.predictors, *sources])
        marks = [mark for mark in table.marks if mark.input.name in read]
        for name in read:
            checks = check_values(self.schema[name], table.frame[name], table.sources.get(name))
            if name not in table.sources:
                checks += check_levels(self.schema[name], table.frame[name])
            marks += [m for m in checks if m.code in UNRELIABLE or name in values]
        notes, doubtful = self._notes(table, marks)
        risks = {key: self.risk(key, values) for key in self.models}
        unscored = self._unscored(values, risks)
        for row, notice in unscored:
            notes[row] = [notice, *notes.get(row, ())]
        decision, reason = self.plan.decide(risks[self.deciding][:, 0], paused, doubtful)
        notices = [
            *(
                Notice(
                    "outside_cohort",
                    condition.column,
                    count=int(rows.sum()),
                    values={"condition": str(condition)},
                )
                for condition, rows in table.outside.items()
                if rows.any()
            ),
            *(
                [Notice("rows_joined", count=len(values), values={"rows": table.rows_read})]
                if table.rows_read and table.rows_read > len(values)
                else []
            ),
            *(notice for notice, _ in self._lacking(table)),
            *added_up(
                Notice("no_risk", count=1, values={"model": notice.values["model"]})
                for _, notice in unscored
            ),
            *summarised(marks, len(values)),
            *(
                Notice("coded_otherwise", mark.input.name)
                for mark in marks
                if coded_otherwise(mark, table.frame[mark.input.name])
            ),
            *(notice for model in self.models.values() for notice in model.remarks(values)),
            *(notice for notice in table.cells.notices if notice.column in (None, *table.inputs)),
        ]
        return Scores(table, values, risks, decision, reason, notes, marks, notices)

    def risk(self, model: str, values: pd.DataFrame) -> Floats:
        """One model's risks for values that are already converted, such as variations on a patient."""
        return self.recalibrated(model, self.models[model].predict(values))

    def recalibrated(self, model: str, risk: Floats) -> Floats:
        if model not in self.recalibration:
            return risk
        steps = zip(self.recalibration[model], risk.T, strict=True)
        return never_falling(
            np.column_stack([step.apply(column) for step, column in steps]), self.horizons
        )

    def _unscored(self, values: pd.DataFrame, risks: Risks) -> list[tuple[int, Notice]]:
        """Says why, for each row to which a model gives no risk."""
        found = []
        for key, risk in risks.items():
            if len(rows := np.flatnonzero(np.isnan(risk[:, 0]))):
                names = np.array(sorted(self.models[key].inputs), dtype=object)
                gaps = values[names].iloc[rows].isna().to_numpy()
                for row, gap in zip(rows.tolist(), gaps, strict=True):
                    code = "row_lacks_input" if gap.any() else "row_undefined"
                    found.append(
                        (row, Notice(code, values={"model": key, "names": (*names[gap],)}))
                    )
        return found

    def _lacking(self, table: Table) -> Iterator[tuple[Notice, set[str]]]:
        """Finds each table in which nobody has what many had in training, and the inputs that go by it."""
        steps = self.recipe.preparation.further
        for step, then, now in zip(steps, self.schema.joined, table.cells.joined, strict=False):
            if now.headings and (lacking := set(then.common) - set(now.common)):
                names = {self.schema.aliases.get(heading, heading) for heading in lacking}
                if names := names & self.schema.inputs.keys():
                    yield (
                        Notice("table_lacks", values={"table": step.table, "name": min(names)}),
                        names,
                    )

    def _notes(self, table: Table, marks: list[Mark]) -> tuple[dict[int, list[Notice]], Bools]:
        """Collects each row's notes, and finds the rows that the deciding model cannot rely on."""
        used = self.models[self.deciding].inputs
        # Where a blank means "no", it cannot show whether anyone filled the row in.
        telling = [name for name in used if self.schema[name].blank_as is None]
        empty = table.frame[telling].isna().sum(axis=1).to_numpy(dtype=np.int64)
        doubtful = 2 * empty > len(telling)
        notes: dict[int, list[Notice]] = defaultdict(list)
        for row in np.flatnonzero(doubtful).tolist():
            notes[row].append(
                Notice("mostly_empty", values={"empty": int(empty[row]), "inputs": len(telling)})
            )

        for code, rows in table.gone.items():
            doubtful |= rows
            notice = Notice("row_no_visit" if code == "no_visit" else "row_ended_early")
            for row in np.flatnonzero(rows).tolist():
                notes[row].insert(0, notice)
        relied_on = self.with_sources(used)
        for notice, names in self._lacking(table):
            doubtful |= bool(relied_on & names)
            for row in range(len(doubtful)):
                notes[row].append(notice)

        def refers(mark: Mark) -> bool:
            return mark.code in UNRELIABLE and mark.input.name in relied_on

        for mark in sorted(marks, key=lambda mark: (not refers(mark), mark.input.name, mark.code)):
            if mark.code in UNRELIABLE or mark.code in NOTEWORTHY:
                doubtful[mark.rows] |= refers(mark)
                for row, notice in mark.by_row():
                    notes[row].append(notice)
        for condition, rows in table.outside.items():
            notice = Notice(
                "row_outside_cohort", condition.column, values={"condition": str(condition)}
            )
            for row in np.flatnonzero(rows).tolist():
                notes[row].append(notice)
        return dict(notes), doubtful
