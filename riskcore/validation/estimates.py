"""Estimates and their 95% intervals, from each patient's influence on them.

Influence adds up over a patient's rows, averages over repeats and subtracts between models. So one
rule gives grouped, repeated and paired intervals. For the AUC it is DeLong's method.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from scipy.special import expit, logit, stdtrit

from riskcore.arrays import Floats, Ints

Scale = Literal["plain", "log", "logit"]


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval. What is not estimable is NaN, with a `reason`."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    reason: str = ""

    @property
    def estimable(self) -> bool:
        """Whether it has a value."""
        return not math.isnan(self.value)

    def text(self, digits: int = 3) -> str:
        """Writes the value with its interval, or why there is none."""
        if not self.estimable:
            return f"not estimable: {self.reason}"
        numbers = (self.value, self.low, self.high)
        value, low, high = (f"{x:z.{digits}f}".replace("-", "−") for x in numbers)
        return value if math.isnan(self.low) else f"{value} ({low} to {high})"


@dataclass(frozen=True)
class Statistic:
    """A value with each row's `influence` on it. Its error is about the mean of that influence."""

    value: float = math.nan
    influence: Floats = field(default_factory=lambda: np.zeros(1))
    scale: Scale = "plain"  # on which its interval is symmetric
    reason: str = ""
    weighted: bool = False  # then a few rows can hold most of the influence
    pooled: Floats | None = None  # a second, independent part of the error, by row

    def __sub__(self, other: "Statistic") -> "Statistic":
        reason = self.reason or other.reason
        influence = self.influence - other.influence
        return Statistic(self.value - other.value, influence, reason=reason, weighted=self.weighted)

    @classmethod
    def mean(cls, repeats: Sequence["Statistic"]) -> "Statistic":
        """Averages over repeats. If one is not estimable, neither is the mean."""
        if failed := [repeat for repeat in repeats if repeat.reason]:
            return failed[0]
        value = float(np.mean([repeat.value for repeat in repeats]))
        influence = np.mean([r.influence for r in repeats], axis=0)
        parts = [r.pooled for r in repeats if r.pooled is not None]
        pooled = np.mean(parts, axis=0) if parts else None
        return replace(repeats[0], value=value, influence=influence, pooled=pooled)

    def _by_patient(self, groups: Ints | None) -> Floats:
        codes = None if groups is None else np.unique(groups, return_inverse=True)[1]

        def added(rows: Floats) -> Floats:
            return rows if codes is None else np.bincount(codes, rows).astype(float)

        totals = added(self.influence)
        return totals if self.pooled is None else np.hypot(totals, added(self.pooled))

    def _reach(self, totals: Floats) -> float:
        """How many standard errors the interval runs on each side of the value.

        With weights, the degrees of freedom are Satterthwaite's, from how few patients hold the influence.
        """
        freedom = max(len(totals) - 1.0, 1.0)
        if self.weighted and (size := np.linalg.norm(totals)):
            spread = float(((totals / size) ** 4).sum()) - 1 / len(totals)
            freedom = min(freedom, 2 / max(spread, 1e-12))
        return float(stdtrit(freedom, 0.975))

    def _error(self, totals: Floats) -> float:
        patients = len(totals)
        if patients < 2:
            return math.nan
        return math.sqrt(totals @ totals * patients / (patients - 1)) / len(self.influence)

    def error(self, groups: Ints | None) -> tuple[float, int]:
        """The standard error, and the number of patients behind it."""
        totals = self._by_patient(groups)
        return self._error(totals), len(totals)

    def estimate(self, groups: Ints | None) -> Estimate:
        """Adds the 95% interval. `groups` says which rows are one patient."""
        if self.reason:
            return Estimate(reason=self.reason)
        value = float(self.value)
        totals = self._by_patient(groups)
        reach = self._error(totals) * self._reach(totals) * np.array([-1, 1])
        if self.scale == "logit" and 0 < value < 1:
            low, high = expit(logit(value) + reach / (value * (1 - value)))
        elif self.scale == "logit":
            low, high = np.clip(value + reach, 0, 1)
        elif self.scale == "log":
            low, high = value * np.exp(np.minimum(reach / value, 50))
        else:
            low, high = value + reach
        return Estimate(value, float(low), float(high))
