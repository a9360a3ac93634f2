"""The fitted regression: one coefficient for each column of its blueprint."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Floats
from riskcore.inputs.bounds import Bounded
from riskcore.models.baseline_hazards import Baseline
from riskcore.models.formulas import work_out
from riskcore.models.protocol import Model
from riskcore.models.specified.blueprint import Blueprint
from riskcore.models.specified.variables import worked_out
from riskcore.notices import Notice
from riskcore.stats.links import LEAST_RISK, to_risk
from riskcore.text import number_text

_FURTHEST_SCORE = 1e6


@dataclass(frozen=True)
class Equation:
    intercept: float
    coefficients: Floats

    def score(self, design: Floats) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            score = self.intercept + np.nan_to_num(design) @ self.coefficients
        return np.nan_to_num(score).clip(-_FURTHEST_SCORE, _FURTHEST_SCORE)

    def lines(self, blueprint: Blueprint, digits: int = 12) -> list[str]:
        """Writes the score in the formula language. Joined by spaces, the lines are one formula."""
        lines = [number_text(self.intercept, digits)]
        for index, value in enumerate(self.coefficients):
            if value:
                sign, size = "-" if value < 0 else "+", number_text(abs(value), digits)
                lines.append(f"{sign} {size} * {blueprint.column_formula(index)}")
        return lines


@dataclass(frozen=True)
class Competing:
    equation: Equation
    baseline: Baseline


@dataclass(frozen=True)
class SpecifiedModel(Model):
    blueprint: Blueprint
    learner: Literal["logistic", "cox"]
    equation: Equation
    # At each horizon, the log cumulative hazard at a score of zero. Only a lone Cox model has them.
    log_hazards: tuple[float, ...] = ()
    competing: Competing | None = None
    imputations: int = 0  # none if no value was missing

    def __post_init__(self) -> None:
        for each in self.equations:
            if each.coefficients.shape != (self.blueprint.width,):
                raise ValueError("the coefficients do not fit the terms")
            if not np.isfinite([each.intercept, *each.coefficients, *self.log_hazards]).all():
                raise ValueError("a coefficient is not finite")
        if bool(self.log_hazards) + bool(self.competing) != (self.learner == "cox"):
            raise ValueError("a Cox model, and no other, has one baseline")

    @property
    def equations(self) -> list[Equation]:
        return [self.equation, self.competing.equation] if self.competing else [self.equation]

    @property
    def inputs(self) -> set[str]:
        return set(self.blueprint.names)

    def predict(self, frame: pd.DataFrame) -> Floats:
        blueprint = self.blueprint
        values = blueprint.values(frame)
        if np.isnan(values).any():
            values = blueprint.completed(values, blueprint.stood_in(frame))
        design = blueprint.design(values)
        score = self.equation.score(design)
        if competing := self.competing:
            risk, _ = competing.baseline.incidences(score, competing.equation.score(design))
            return risk.clip(LEAST_RISK, 1 - LEAST_RISK)
        return to_risk(self.learner, score[:, None] + np.array(self.log_hazards or [0.0]))

    def unsettled(
        self, frame: pd.DataFrame, vague: Mapping[str, Bounded]
    ) -> Iterator[tuple[str, Bools]]:
        for variable in self.blueprint.variables:
            result = work_out(variable.formula, frame, self.blueprint.sources, vague)
            yield from result.unsettled.items()

    def remarks(self, frame: pd.DataFrame) -> list[Notice]:
        """Counts the patients whose value a term cannot take, or whose level has no coefficient."""
        notices = []
        for variable in self.blueprint.variables:
            column, undefined = worked_out(variable.formula, frame, self.blueprint.sources)
            value = variable.typical
            taken = variable.level(value) if variable.kind == "levels" else number_text(value, 4)
            if count := int(undefined.sum()):
                values = {"term": variable.text, "value": taken}
                notices.append(Notice("term_undefined", count=count, values={**values}))
            if count := int(variable.unlisted(column).sum()):
                level = variable.level(-1) if variable.has_other else taken
                values = {"term": variable.name, "value": level}
                notices.append(Notice("term_level_unlisted", count=count, values={**values}))
        return notices
