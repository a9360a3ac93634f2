"""What is known of a number that was not given exactly: a result of <10, or an age from a year of birth."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from riskcore.arrays import Bools, Floats, Ints
from riskcore.detection_limits import SIDES, STEP, beyond, limits_of

_ORDERS = {"<": (-1,), "<=": (-1, 0), "=": (0,), "!=": (-1, 1), ">=": (0, 1), ">": (1,)}
_ORDERS["=="] = _ORDERS["="]
_TINY = 1e-300


@dataclass(frozen=True)
class Bounded:
    """Numbers, each with the least and the most that it can be. All three are NaN for a missing one."""

    value: Floats
    low: Floats
    high: Floats

    @classmethod
    def exactly(cls, values: Floats) -> "Bounded":
        """Numbers that are known."""
        return cls(values, values, values)

    @classmethod
    def of(cls, values: Floats) -> "Bounded":
        """Reads the limits among measurements. What is under a positive limit is not under 0."""
        side, limit = limits_of(values)
        if not side.any():
            return cls.exactly(values)
        near = np.where(np.abs(side) == 1, limit, values)
        least = np.where(limit > 0, 0, -np.inf)
        return cls(values, np.where(side < 0, least, near), np.where(side > 0, np.inf, near))

    @property
    def is_exact(self) -> bool:
        """Whether every number is known, or missing."""
        return self.low is self.high or not self.vague.any()

    @property
    def missing(self) -> Bools:
        """Which rows have no number."""
        return np.isnan(self.value)

    @property
    def vague(self) -> Bools:
        """Which numbers are known only to lie in a range."""
        return self.low < self.high

    def each(self, change: Callable[[Floats], Floats]) -> "Bounded":
        """Applies a change that keeps numbers in their order."""
        if self.low is self.high:
            return Bounded.exactly(change(self.value))
        return Bounded(change(self.value), change(self.low), change(self.high))

    def take(self, rows: Ints) -> "Bounded":
        """The numbers in these rows. The row −1 has a missing one."""
        return self.each(lambda numbers: np.r_[numbers, np.nan][rows])

    def as_results(self) -> Floats:
        """The values, with one at the very end of its range as a limit: half of <10 is <5."""
        values = self.value.copy()
        near = 100 * STEP * np.abs(values)
        for end, strict, loose in ((self.high, "<", "≤"), (self.low, ">", "≥")):
            rows = np.flatnonzero(self.vague & (np.abs(end - self.value) <= near))
            sides = np.where(end[rows] == self.value[rows], SIDES[strict], SIDES[loose])
            values[rows] = list(map(beyond, self.value[rows].tolist(), sides.tolist()))
        return values


def through(function: Callable[..., Floats], given: Sequence[Bounded]) -> Bounded:
    """Works out a function that only rises or only falls with each number, on either side of zero."""
    value = function(*(each.value for each in given))
    if all(each.is_exact for each in given):
        return Bounded.exactly(value)
    low = high = value
    for corner in product(*map(_turning_points, given)):
        there = function(*corner)
        low, high = np.fmin(low, there), np.fmax(high, there)
    return Bounded(value, *(np.where(np.isnan(value), np.nan, end) for end in (low, high)))


def _turning_points(number: Bounded) -> list[Floats]:
    if number.is_exact:
        return [number.value]
    beside_zero = (np.clip(tiny, number.low, number.high) for tiny in (-_TINY, _TINY))
    return [number.low, number.high, *beside_zero]


def answers(sign: str, gap: Bounded) -> Floats:
    """Compares with zero: 1 for yes, 0 for no, and NaN where the gap is missing or does not settle it."""
    least, most = np.sign(gap.low), np.sign(gap.high)
    possible = {order: (least <= order) & (order <= most) for order in (-1, 0, 1)}
    yes = np.any([rows for order, rows in possible.items() if order in _ORDERS[sign]], axis=0)
    no = np.any([rows for order, rows in possible.items() if order not in _ORDERS[sign]], axis=0)
    return np.where(yes == no, np.nan, yes)
