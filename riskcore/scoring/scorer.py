"""The one way from a new patient to a risk. A result depends on that patient and the model alone."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcore.arrays import Bools, Floats
from riskcore.gate.plan import GatePlan
from riskcore.inputs.marks import UNRELIABLE, Mark, check_values, coded_otherwise, summarised
from riskcore.inputs.schema import NO_MAPPING, FileMapping, InputSchema
from riskcore.inputs.table import Table, apply_schema
from riskcore.inputs.values import require_columns
from riskcore.models.protocol import Model, Risks
from riskcore.notices import Notice, of_counts
from riskcore.preparation.steps import Preparation
from riskcore.reading.cells import Cells
from riskcore.stats.links import Recalibration, never_falling
from riskcore.stats.outcome import Horizon

# These earn a patient a note, but are no reason to withhold the decision.
_NOTEWORTHY = ("rare_level", "new_grade", "other_letter")


@dataclass(frozen=True)
class Scores:
    table: Table
    values: pd.DataFrame  # the predictors, as the models took them
    risks: Risks
    decision: NDArray[np.str_]
    reason: NDArray[np.str_]
    notes: dict[int, list[Notice]]  # for the rows that have any; the reasons for a referral first
    marks: list[Mark]  # of the predictors
    notices: list[Notice]  # about the rows as a whole, with counts and no patient's value

    @property
    def referrals(self) -> list[Notice]:
        return of_counts({"doubtful_referred": (self.reason == "check_input").sum()})


@dataclass(frozen=True)
class Scorer:
    """All that using a model needs."""

    schema: InputSchema
    preparation: Preparation
    predictors: list[str]
    horizons: tuple[Horizon, ...]
    models: Mapping[str, Model]
    recalibration: Mapping[str, tuple[Recalibration, ...]]  # for each model, one a horizon
    deciding: str
    plan: GatePlan

    def score(
        self, cells: Cells, mapping: FileMapping = NO_MAPPING, paused: bool = False
    ) -> Scores:
        """Gives every row its risks, and a decision where the deciding model can rely on the row."""
        return self.score_converted(apply_schema(self.schema, cells, mapping), paused)

    def score_converted(self, table: Table, paused: bool = False) -> Scores:
        """Does the rest of `score`, for a table that `apply_schema` made."""
        table = self.preparation.apply(table, self.predictors)
        if absent := [name for name in self.predictors if name not in table.frame]:
            require_columns(table.inputs, self.preparation.sources(absent))
        values = table.frame[self.predictors]
        marks = [mark for mark in table.marks if mark.input.name in self.predictors]
        for name in self.predictors:
            marks += check_values(self.schema[name], values[name], table.sources.get(name))
        notes, doubtful = self._notes(table, marks)
        risks = {key: self.risk(key, values) for key in self.models}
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
            *summarised(marks, len(values)),
            *(
                Notice("coded_otherwise", mark.input.name)
                for mark in marks
                if coded_otherwise(mark, values[mark.input.name])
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

        def refers(mark: Mark) -> bool:
            return mark.code in UNRELIABLE and mark.input.name in used

        for mark in sorted(marks, key=lambda mark: (not refers(mark), mark.input.name, mark.code)):
            if mark.code in UNRELIABLE or mark.code in _NOTEWORTHY:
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
