"""Rounding counts, and the shares that are made of them, so that no small count can be worked out."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from riskcore.arrays import Floats
from riskcore.stats.links import expit, logit


class Few(int):
    """Any count under `limit`. It prints as that, and in a sum it stands for the middle of its range."""

    limit: int

    def __new__(cls, limit: int) -> "Few":
        few = super().__new__(cls, limit // 2)
        few.limit = limit
        return few

    def __format__(self, spec: str) -> str:
        return f"<{self.limit}"

    def __repr__(self) -> str:
        return format(self)


@dataclass(frozen=True)
class Rounding:
    """Counts go to the nearest `step`. The two lowest steps are one, so that 0, 1 and `below` look alike.

    >>> [Rounding(5).count(each) for each in (0, 3, 7, 8, 1429)], Rounding().count(3.0)
    ([<8, <8, <8, 10, 1430], 3)
    """

    below: int = 0

    def __bool__(self) -> bool:
        return self.below > 1

    @property
    def step(self) -> int:
        """The multiple that counts are rounded to."""
        return 5 * math.ceil(self.below / 5) if self else 1

    @property
    def limit(self) -> int:
        """The least count that is shown as a number."""
        return math.ceil(1.5 * self.step) if self else 0

    def is_few(self, *counts: float) -> bool:
        """Whether any of these counts is hidden."""
        return any(round(count) < self.limit for count in counts) and bool(self)

    def count(self, count: float) -> int:
        """Rounds a count, or hides a small one as `Few`."""
        return Few(self.limit) if self.is_few(count) else int(self.numbers(count))

    def numbers(self, counts: ArrayLike) -> Floats:
        """Rounds an array, in which a `Few` is the number that it stands for."""
        whole = np.round(np.asarray(counts, dtype=float))
        nearest = np.floor(whole / self.step + 0.5) * self.step
        return np.where(whole < self.limit, self.limit // 2, nearest)

    def shares(self, shares: ArrayLike, patients: float) -> Floats:
        """Shares of so many patients, as their rounded counts would give them. None and all stay so."""
        exact = np.asarray(shares, dtype=float)
        whole = float(self.numbers(patients))
        most = max(whole - self.limit // 2, whole / 2)
        part = np.minimum(self.numbers(exact * patients), most)
        part = np.where(np.round((1 - exact) * patients) < self.limit, most, part)
        return np.where((exact < 1e-9) | (exact > 1 - 1e-9), exact, part / whole)

    def rate(self, estimate: Floats, events: int, patients: int) -> Floats:
        """An observed rate and the ends of its Wilson interval, as the rounded counts would give them.

        The odds and the width change as the counts do, so this also suits a censored or weighted rate.
        """
        counts = np.array([events, patients - events], dtype=float)
        rounded = np.diff(self.numbers([0, events, patients]) * [0, 1, 1])
        if self.is_few(*counts, *rounded) or not 0 < estimate[0] < 1:
            return np.full(3, np.nan)
        centre = logit(estimate[0]) - np.diff(np.log(rounded / counts))[0]
        half = np.diff(logit(estimate[1:]))[0] / 2
        half = 2 * np.arcsinh(np.sinh(half / 2) * np.sqrt((1 / rounded).sum() / (1 / counts).sum()))
        return np.asarray(expit(centre + half * np.array([0, -1, 1])))
