"""What is learnt about each predictor at training time, and replayed on new patients.

Each predictor has a few *slots*: one for each knot of a number or level of a category, one for
other levels, and a last one for a missing value. A patient's value becomes a position among those
slots, fractional between two knots. Every regression in riskcore is one score a slot.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np
import pandas as pd

from riskcore.arrays import Floats, Ints
from riskcore.errors import InputError
from riskcore.inputs.values import (
    as_levels,
    as_numbers,
    holds_numbers,
    level_positions,
    require_columns,
)
from riskcore.stats.percentiles import FEWEST_PATIENTS, Percentiles


@dataclass(frozen=True)
class Number:
    name: str
    knots: tuple[float, ...]  # values beyond the outer ones are taken as those
    typical: float
    has_missing: bool  # whether a missing value has an effect of its own
    is_flag: bool = False  # whether every value was 0 or 1
    kind: Literal["number"] = "number"

    def __post_init__(self) -> None:
        if not self.knots or not all(low < high for low, high in pairwise(self.knots)):
            raise ValueError("knots must rise")

    @classmethod
    def fit(cls, column: pd.Series, weight: Floats, learn_missing: bool, share: Floats) -> "Number":
        values = as_numbers(column)
        known = ~np.isnan(values)
        if not known.any():
            return cls(str(column.name), (0.0,), 0.0, has_missing=False)
        percentiles = Percentiles(values[known], weight[known])
        knots = tuple(percentiles.grid().tolist())
        has_missing = learn_missing and bool(weight[~known].sum() >= FEWEST_PATIENTS)
        is_flag = knots == (0, 1) and bool(((values == 0) | (values == 1))[known].all())
        if np.ptp(share):
            percentiles = Percentiles(values[known], (weight * share)[known])
        typical = min(max(percentiles.median(), knots[0]), knots[-1])
        return cls(str(column.name), knots, typical, has_missing, is_flag)

    @property
    def slots(self) -> int:
        return len(self.knots) + 1

    @property
    def typical_position(self) -> float:
        return float(np.interp(self.typical, self.knots, np.arange(len(self.knots))))

    def locate(self, column: pd.Series) -> Floats:
        values = as_numbers(column)
        knots = np.array(self.knots)
        # This is `np.interp`, whose search of the knots takes three times as long as counting them.
        values = np.minimum(np.maximum(values, knots[0]), knots[-1])
        passed = (values >= knots[1:, None]).view(np.uint8)
        slot = passed.sum(axis=0, dtype=np.min_scalar_type(len(knots))).astype(int)
        slope = np.append(1 / (knots[1:] - knots[:-1]), 0)
        position = slope.take(slot) * (values - knots.take(slot)) + slot
        if (missing := np.isnan(values)).any():
            position[missing] = self.slots - 1 if self.has_missing else self.typical_position
        return position


@dataclass(frozen=True)
class Category:
    name: str
    levels: tuple[str, ...]  # rare and unseen levels share the slot after these
    typical: str | None
    has_missing: bool
    kind: Literal["category"] = "category"

    def __post_init__(self) -> None:
        if self.typical is not None and self.typical not in self.levels:
            raise ValueError("the typical level is not a level")

    @classmethod
    def fit(
        cls, column: pd.Series, weight: Floats, learn_missing: bool, share: Floats
    ) -> "Category":
        codes, levels = as_levels(column)
        missing, *counts = np.bincount(codes + 1, weight, len(levels) + 1)
        sizes = np.bincount(codes + 1, weight * share, len(levels) + 1)[1:]
        common = {levels[i]: sizes[i] for i, count in enumerate(counts) if count >= FEWEST_PATIENTS}
        typical = max(common, key=common.__getitem__, default=None)
        has_missing = learn_missing and bool(missing >= FEWEST_PATIENTS)
        return cls(str(column.name), tuple(common), typical, has_missing)

    @property
    def slots(self) -> int:
        return len(self.levels) + 2

    @property
    def typical_position(self) -> float:
        return 0 if self.typical is None else self.levels.index(self.typical)

    def locate(self, column: pd.Series) -> Floats:
        codes = level_positions(column, self.levels)
        missing = self.slots - 1 if self.has_missing else self.typical_position
        return np.where(codes < 0, missing, codes).astype(float)


Encoder = Number | Category


@dataclass(frozen=True)
class Encoding:
    predictors: tuple[Encoder, ...]  # by name, so that the order of columns never matters

    @classmethod
    def fit(
        cls, frame: pd.DataFrame, weight: Floats, learn_missing: bool, share: Floats | None = None
    ) -> "Encoding":
        """Knots and levels follow the patients. With sampling weights in `share`, typical is the population's."""
        share = np.ones(len(frame)) if share is None else share
        columns = (frame[name] for name in sorted(frame.columns))
        return cls(tuple(_kind(each).fit(each, weight, learn_missing, share) for each in columns))

    @cached_property
    def names(self) -> list[str]:
        return [predictor.name for predictor in self.predictors]

    @cached_property
    def starts(self) -> Ints:
        """Where each predictor's slots begin, and lastly the number of slots."""
        return np.cumsum([0, *(predictor.slots for predictor in self.predictors)])

    @property
    def typical_positions(self) -> Floats:
        return np.array([each.typical_position for each in self.predictors], dtype=float)

    def __getitem__(self, name: str) -> Encoder:
        return self.predictors[self.names.index(name)]

    def span(self, index: int) -> slice:
        """Where a predictor's slots stand among all slots."""
        return slice(self.starts[index], self.starts[index + 1])

    def check_slots(self, slot_scores: Floats) -> None:
        if slot_scores.shape != (self.starts[-1],):
            raise ValueError("the scores do not fit the predictors")

    def varying(self, slot_scores: Floats) -> set[str]:
        """The predictors whose slots do not all have the same score."""
        return {name for i, name in enumerate(self.names) if np.ptp(slot_scores[self.span(i)])}

    def locate(self, frame: pd.DataFrame) -> Floats:
        """Positions: one line a patient, one column a predictor."""
        require_columns(frame.columns, self.names)
        positions = np.empty((len(frame), len(self.predictors)), order="F")
        for index, predictor in enumerate(self.predictors):
            positions[:, index] = predictor.locate(frame[predictor.name])
        return positions

    def against(self, slot_scores: Floats, reference: Floats) -> tuple[Floats, float]:
        """The scores less those at each predictor's `reference` position, and the sum of what was taken off."""
        usual = look_up(slot_scores, reference + self.starts[:-1])
        return slot_scores - np.repeat(usual, np.diff(self.starts)), float(usual.sum())

    def effect(self, index: int, slot_scores: Floats, positions: Floats) -> Floats:
        """One predictor's part of each patient's score."""
        return look_up(slot_scores[self.span(index)], positions[:, index])

    def score(self, slot_scores: Floats, positions: Floats) -> Floats:
        """Adds up each patient's slot scores, of which a slot may have a line."""
        score = np.zeros((len(positions), *slot_scores.shape[1:]))
        for index in range(len(self.predictors)):
            score += self.effect(index, slot_scores, positions)
        return score


def of_rows(positions: Floats, rows: Ints) -> Floats:
    """The positions in these rising rows, with each predictor's still side by side in memory."""
    return positions if len(rows) == len(positions) else positions.T.take(rows, axis=1).T


def look_up(values: Floats, position: Floats) -> Floats:
    """The value at each position, on a straight line between two slots. A slot may have a line of values."""
    slot = position.astype(np.int64)
    found = values.take(slot, axis=0)
    if (part := position - slot).any():
        rise = (values[1:] - values[:-1]).take(slot, axis=0, mode="clip")
        found += (rise.T * part.astype(values.dtype, copy=False)).T
    return found


def _kind(column: pd.Series) -> type[Encoder]:
    if column.dtype.kind in "mM":
        raise InputError(
            f"The column “{column.name}” holds dates or times. "
            "Turn it into a number, such as an age, or leave it out."
        )
    return Number if holds_numbers(column) else Category
