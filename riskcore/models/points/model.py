"""A fitted points score, and how it predicts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from riskcore.arrays import Floats, Ints
from riskcore.inputs.conditions import Condition, meets
from riskcore.inputs.values import as_numbers, require_columns
from riskcore.models.protocol import Model
from riskcore.stats.outcome import Horizon

MOST_POINTS = 5


@dataclass(frozen=True)
class Item:
    condition: Condition
    points: int

    def __post_init__(self) -> None:
        if not (isinstance(self.points, int) and 1 <= self.points <= MOST_POINTS):
            raise ValueError(f"an item is not worth 1 to {MOST_POINTS} points")


@dataclass(frozen=True)
class PointsModel(Model):
    horizons: tuple[Horizon, ...]
    items: tuple[Item, ...]  # a column's items are together, and the weightiest column is first
    risk: Floats  # one line for each total from 0 to the sum of all points, one column a horizon
    patients: Floats  # in training, at each total

    def __post_init__(self) -> None:
        totals = self.highest + 1
        if self.risk.shape != (totals, len(self.horizons)) or self.patients.shape != (totals,):
            raise ValueError("the table of risks does not fit the items and horizons")
        if not ((self.risk >= 0) & (self.risk <= 1)).all():
            raise ValueError("a risk is not between 0 and 1")
        if not (self.patients >= 0).all():
            raise ValueError("a number of patients is negative")
        in_time = self.risk[:, np.argsort([horizon or 0 for horizon in self.horizons])]
        if (np.diff(in_time, axis=0) < 0).any() or (np.diff(in_time, axis=1) < 0).any():
            raise ValueError("a risk falls with the total, or with time")

    @property
    def highest(self) -> int:
        """The sum of all points. No patient can reach it if two items exclude each other."""
        return sum(item.points for item in self.items)

    @property
    def inputs(self) -> set[str]:
        return {item.condition.column for item in self.items}

    @property
    def conditions(self) -> set[Condition]:
        return {item.condition for item in self.items}

    def total(self, frame: pd.DataFrame) -> Ints:
        """Each patient's points."""
        return total_of(frame, self.items)

    def predict(self, frame: pd.DataFrame) -> Floats:
        return self.risk[self.total(frame)]


def total_of(frame: pd.DataFrame, items: Sequence[Item]) -> Ints:
    require_columns(frame.columns, dict.fromkeys(item.condition.column for item in items))
    total = np.zeros(len(frame), dtype=np.int64)
    for item in items:
        if isinstance(item.condition.value, float):
            as_numbers(frame[item.condition.column])  # refuses text, which would score as a gap
        total += item.points * meets(frame, item.condition)
    return total
