"""The one way from a new patient to a risk. A risk depends on that patient and the model alone."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcore.arrays import Bools, Floats, Ints
from riskcore.errors import Flag, InputError
from riskcore.gate.plan import GatePlan
from riskcore.inputs.conditions import Condition
from riskcore.inputs.marks import (
    NOTEWORTHY,
    UNRELIABLE,
    Mark,
    check_levels,
    check_values,
    summarised,
)
from riskcore.inputs.schema import NO_MAPPING, FileMapping, InputSchema
from riskcore.inputs.table import Table, apply_schema
from riskcore.models.protocol import Risks
from riskcore.models.registry import FittedModels
from riskcore.notices import Notice, of_counts
from riskcore.preparation.joining import joined
from riskcore.preparation.recipe import Recipe
from riskcore.preparation.steps import unsettled
from riskcore.scoring.coding import Census
from riskcore.sources.bundles import Tables
from riskcore.sources.cells import Cells
from riskcore.sources.files import cells_of
from riskcore.sources.normalisation import match_names, name_key
from riskcore.stats.links import Recalibration, never_falling
from riskcore.stats.outcome import Horizon
from riskcore.text import number_text, quoted

OUTDATED = "row_seen_since"  # refers a patient whose risk is still right for its own moment
_OUTDATED = Notice(OUTDATED)

_FileNote = tuple[Notice, set[str]]  # about a whole file, with the inputs that it casts doubt on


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
    census: Census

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
    models: FittedModels
    recalibration: dict[str, tuple[Recalibration, ...]]  # for each model, one a horizon
    deciding: str
    plan: GatePlan
    limits: tuple[Condition, ...] = ()  # the keep conditions that say whom it is for

    @property
    def suffixes(self) -> list[str]:
        """What each horizon adds to the name of a column of results."""
        return [f"_{number_text(horizon)}" if horizon else "" for horizon in self.horizons]

    def with_tables(self, cells: Cells, tables: Tables, mapping: FileMapping = NO_MAPPING) -> Cells:
        """Adds the columns that training took from further tables, for those tables that are given."""

        def convert(cells: Cells, names: Sequence[str]) -> Table:
            inputs = {name: self.schema[name] for name in names}
            return apply_schema(replace(self.schema, inputs=inputs), cells, mapping)

        preparation, learnt = self.recipe.preparation, self.schema.joined
        return joined(cells, preparation, tables, convert, cells.options.missing, learnt, mapping)

    def table_of(self, name: str) -> str | None:
        """The further table that an input came from, if any."""
        headings = {name, *(old for old, new in self.schema.aliases.items() if new == name)}
        steps = zip(self.recipe.preparation.further, self.schema.joined, strict=True)
        tables = (step.table for step, made in steps if headings.intersection(made.headings))
        return next(tables, None)

    @cached_property
    def behind(self) -> dict[str, list[str]]:
        """For each predictor that a formula gives, the columns of a file that go into it."""
        preparation = self.recipe.preparation
        made = [step.name for step in preparation.derive if step.name in self.predictors]
        return {name: preparation.sources([name]) for name in made}

    @cached_property
    def behind_limits(self) -> dict[Condition, list[str]]:
        """The columns of a file that go into each limit, as the schema spells them."""
        spelt = {name_key(name): name for name in self.schema.inputs}
        sources = {each: self.recipe.preparation.sources([each.column]) for each in self.limits}
        return {
            limit: [spelt[name_key(name)] for name in names if name_key(name) in spelt]
            for limit, names in sources.items()
        }

    @property
    def bounding(self) -> list[str]:
        """The columns that show whether a patient is one whom the models are for."""
        return list(dict.fromkeys(name for names in self.behind_limits.values() for name in names))

    def formulas(self, names: list[str], patients: pd.DataFrame) -> pd.DataFrame:
        """Works these predictors out from the patients' source values. An absent source is missing."""
        sources = list(dict.fromkeys(source for name in names for source in self.behind[name]))
        cells = cells_of(patients.reindex(columns=sources), converted=True)
        return self.recipe.apply(apply_schema(self.schema, cells), names).frame[names]

    def with_sources(self, names: set[str]) -> set[str]:
        """These predictors, all that they are worked out from, and the dates that start their windows."""
        on_the_way = {step.makes[0] for step in self.recipe.preparation.leading_to(names)}
        names = names.union(
            on_the_way & self.schema.inputs.keys(), *(self.behind.get(name, ()) for name in names)
        )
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
            example = next(filter(self.table_of, lacking))
            raise InputError(
                f"The model needs the table “{further}”",
                Flag(f"--table {further}=FILE"),
                f", or a file that has its columns, such as “{example}”.",
            )
        if lacking:
            is_given = all(self.schema[name].untrained for name in self.predictors)
            raise InputError(
                f"The model needs columns that the data lacks: {quoted(lacking)}. Add them, or say "
                "which of the file's columns they are",
                Flag("--map"),
                "." if is_given else ". The cells of an added column may be empty.",
            )

    def score(
        self,
        cells: Cells,
        mapping: FileMapping = NO_MAPPING,
        paused: bool = False,
        assumed: Collection[str] | None = None,
        census: Census | None = None,
    ) -> Scores:
        """Gives every row its risks, and a decision where the deciding model can rely on the row.

        A form names the predictors whose values are `assumed`. A part of a file comes with the file's `census`.
        """
        table = apply_schema(self.schema, cells, mapping)
        return self.score_converted(table, paused, assumed, census)

    def score_converted(
        self,
        table: Table,
        paused: bool = False,
        assumed: Collection[str] | None = None,
        census: Census | None = None,
    ) -> Scores:
        """Does the rest of `score`, for a table that `apply_schema` made."""
        table = self.recipe.apply(table, self.predictors)
        if absent := [name for name in self.predictors if name not in table.frame]:
            self._require(table, absent)
        values = table.frame[self.predictors]
        sources = self.with_sources(set(self.predictors)).union(self.bounding)
        read = dict.fromkeys([*self.predictors, *sorted(sources.intersection(table.frame))])
        marks = [mark for mark in table.marks if mark.input.name in read]
        for name in read:
            checks = check_values(self.schema[name], table.frame[name], table.sources.get(name))
            if name not in table.sources:
                checks += check_levels(self.schema[name], table.frame[name])
            marks += [m for m in checks if m.code in UNRELIABLE or name in values]
        marks += self._unsettled(table, values)
        written = (n for n in read if n in table.sources and not table.cells.converted)
        own = Census.of((self.schema[name] for name in written), table.frame, marks)
        of_file = [*self._lacking(table), *self._miscoded(census or own)]
        risks = {key: self.risk(key, values) for key in self.models}
        risk = risks[self.deciding][:, 0]
        notes, doubtful = self._notes(table, marks, of_file, assumed)
        if assumed and not doubtful.all() and (doubt := self._if_unmeasured(table, risk, assumed)):
            notes[0], doubtful[0] = [doubt, *notes.get(0, ())], True
        for row in np.flatnonzero(self._outdated(table) & ~np.isnan(risk)).tolist():
            others = notes.get(row, [])  # the ledger goes by whether this is the first reason
            notes[row] = [*others, _OUTDATED] if doubtful[row] else [_OUTDATED, *others]
            doubtful[row] = True
        for row, notice in self._unscored(values, risks):
            others = notes.get(row, [])
            notes[row] = [*others, notice] if others[:1] == [_OUTDATED] else [notice, *others]
        decision, reason = self.plan.decide(risk, paused, doubtful)
        scores = Scores(table, values, risks, decision, reason, notes, marks, [], own)
        return replace(scores, notices=self.notices(scores, None, census))

    def notices(
        self, scores: Scores, rows: Ints | None = None, census: Census | None = None
    ) -> list[Notice]:
        """What there is to say about a file, with the counts of these rows alone."""
        table = scores.table
        among = slice(None) if rows is None else rows
        values = scores.values.iloc[among]
        marks = scores.marks if rows is None else [mark.among(rows) for mark in scores.marks]
        outside, unchecked = [], []
        for each in self.limits:
            said = Notice("condition_unchecked", each.column, values={"condition": str(each)})
            if each not in table.outside:
                unchecked.append(said)
            elif count := int(table.outside[each][among].sum()):
                outside.append(replace(said, code="outside_cohort", count=count))
        found = outside + unchecked
        if table.rows_read and table.rows_read > len(scores.values):
            found.append(Notice("rows_joined", count=len(values), values={"rows": table.rows_read}))
        found += [notice for notice, _ in self._lacking(table)]
        for key, risk in scores.risks.items():
            if count := int(np.isnan(risk[among, 0]).sum()):
                found.append(Notice("no_risk", count=count, values={"model": key}))
        found += summarised((mark for mark in marks if len(mark.rows)), len(values))
        found += [notice for notice, _ in self._miscoded(census or scores.census)]
        found += [notice for model in self.models.values() for notice in model.remarks(values)]
        return found + [n for n in table.cells.notices if n.column in (None, *table.inputs)]

    def risk(self, model: str, values: pd.DataFrame) -> Floats:
        """One model's risks for values that are already converted, such as variations on a patient."""
        return self.recalibrated(model, self.models[model].predict(values))

    def recalibrated(self, model: str, risk: Floats) -> Floats:
        """Applies a model's recalibration, if it has one, to risks at every horizon."""
        if model not in self.recalibration:
            return risk
        steps = zip(self.recalibration[model], risk.T, strict=True)
        columns = [step.apply(column) for step, column in steps]
        return never_falling(np.column_stack(columns), self.horizons)

    def _unsettled(self, table: Table, values: pd.DataFrame) -> list[Mark]:
        """Marks the values, such as <10, that do not settle a comparison in the deciding model."""
        model = self.models[self.deciding]
        numbers = {n: table.bounded(n) for n in model.inputs if table.inputs[n].kind == "number"}
        vague = {name: each for name, each in numbers.items() if not each.is_exact}
        rows: dict[str, Bools] = {}
        for name, found in model.unsettled(values, vague) if vague else ():
            rows[name] = rows.get(name, False) | found
        return [mark for name in sorted(rows) for mark in unsettled(table, name, rows[name])]

    def _unscored(self, values: pd.DataFrame, risks: Risks) -> Iterator[tuple[int, Notice]]:
        """Says why, for each row to which a model gives no risk."""
        for key, risk in risks.items():
            if len(rows := np.flatnonzero(np.isnan(risk[:, 0]))):
                names = np.array(sorted(self.models[key].inputs), dtype=object)
                gaps = values[names].iloc[rows].isna().to_numpy()
                for row, gap in zip(rows.tolist(), gaps, strict=True):
                    code = "row_lacks_input" if gap.any() else "row_undefined"
                    yield row, Notice(code, values={"model": key, "names": tuple(names[gap])})

    def _lacking(self, table: Table) -> Iterator[_FileNote]:
        """Finds each table in which nobody has what many had in training, and the inputs that go by it."""
        steps = self.recipe.preparation.further
        for step, then, now in zip(steps, self.schema.joined, table.cells.joined, strict=False):
            if now.headings and (lacking := set(then.common) - set(now.common)):
                names = {self.schema.aliases.get(heading, heading) for heading in lacking}
                if names := names & self.schema.inputs.keys():
                    notice = Notice("table_lacks", values={"table": step.table, "name": min(names)})
                    yield notice, names

    def _miscoded(self, census: Census) -> list[_FileNote]:
        return [(Notice("coded_otherwise", name), {name}) for name in census.miscoded(self.schema)]

    @cached_property
    def _relied_on(self) -> set[str]:
        return self.with_sources(self.models[self.deciding].inputs).union(self.bounding)

    def _outdated(self, table: Table) -> Bools:
        """Who has had a visit since the landmark, at which a value that the decision rests on had changed."""
        changed = (rows for name, rows in table.changed.items() if name in self._relied_on)
        return np.logical_or.reduce([np.zeros(len(table.frame), dtype=bool), *changed])

    def _if_unmeasured(self, table: Table, risk: Floats, assumed: Collection[str]) -> Notice | None:
        """A typical value is no evidence, so a form's decision must be that of a file with those cells empty."""
        blank = table.frame[self.predictors].copy()
        for name in assumed:
            blank[name] = blank[name].where(np.zeros(len(blank), dtype=bool))
        # A formula may give a value even so, as missing(creatinine) does.
        if made := [name for name in assumed if name in self.behind]:
            blank[made] = self.formulas(made, table.frame.drop(columns=list(assumed)))
        plan = replace(self.plan, approved=True)
        typical = plan.decide(risk)[0][0]
        unmeasured = plan.decide(self.risk(self.deciding, blank)[:, 0])[0][0]
        depends = typical not in ("refer", unmeasured)
        is_empty = self.models[self.deciding].inputs <= set(assumed)
        return Notice("rests_on_assumed") if depends or is_empty else None

    def _notes(
        self,
        table: Table,
        marks: list[Mark],
        of_file: list[_FileNote],
        assumed: Collection[str] | None,
    ) -> tuple[dict[int, list[Notice]], Bools]:
        """Collects each row's notes, and finds the rows that the deciding model cannot rely on."""
        notes: dict[int, list[Notice]] = defaultdict(list)
        doubtful = np.zeros(len(table.frame), dtype=bool)

        def note(rows: Bools, notice: Notice, refers: bool) -> None:
            doubtful[rows] |= refers
            for row in np.flatnonzero(rows).tolist():
                notes[row].append(notice)

        for rows, notice, is_doubt in self._of_whole_rows(table, marks, of_file, assumed or ()):
            note(rows, notice, is_doubt)

        def refers(mark: Mark) -> bool:
            return mark.code in UNRELIABLE and mark.input.name in self._relied_on

        for mark in sorted(marks, key=lambda mark: (not refers(mark), mark.input.name, mark.code)):
            if mark.code in UNRELIABLE or mark.code in NOTEWORTHY:
                doubtful[mark.rows] |= refers(mark)
                for row, notice in mark.by_row():
                    notes[row].append(notice)
        for rows, notice in self._outside_limits(table, assumed):
            note(rows, notice, True)
        return dict(notes), doubtful

    def _of_whole_rows(
        self, table: Table, marks: list[Mark], of_file: list[_FileNote], assumed: Collection[str]
    ) -> Iterator[tuple[Bools, Notice, bool]]:
        """Yields notes that are about no one cell, each with its rows and whether it refers them."""
        for code, rows in table.gone.items():
            yield rows, Notice("row_no_visit" if code == "no_visit" else "row_ended_early"), True
        # Where a blank means "no", it cannot show whether anyone filled the row in.
        telling = [n for n in self.models[self.deciding].inputs if self.schema[n].blank_as is None]
        given = [name for name in telling if name not in assumed]
        empty = len(telling) - table.frame[given].notna().sum(axis=1).to_numpy(dtype=np.int64)
        for count in np.unique(empty[2 * empty > len(telling)]).tolist():
            counts = {"empty": count, "inputs": len(telling)}
            yield empty == count, Notice("mostly_empty", values=counts), True
        for notice, names in of_file:
            others = np.ones(len(table.frame), dtype=bool)
            for mark in marks:  # a row with the new value has a note of its own
                if (mark.input.name, mark.code) == (notice.column, "unknown_level"):
                    others[mark.rows] = False
            yield others, notice, bool(self._relied_on & names)

    def _outside_limits(
        self, table: Table, assumed: Collection[str] | None
    ) -> Iterator[tuple[Bools, Notice]]:
        """Yields the rows that are not, or are not known to be, of patients whom the models are for."""
        for limit, sources in self.behind_limits.items():
            said = Notice("row_outside_cohort", limit.column, values={"condition": str(limit)})
            unknown = limit not in table.outside or {limit.column, *sources} & set(assumed or ())
            # Stored patients have only their predictors, and were checked when they came in.
            is_stored = table.cells.converted and assumed is None
            if unknown and not (is_stored or limit.or_missing or limit.operator == "missing"):
                code = "limit_not_in_file" if assumed is None else "limit_not_entered"
                yield np.ones(len(table.frame), dtype=bool), replace(said, code=code)
            elif limit in table.outside:
                yield table.outside[limit], said
