"""Percentiles, rounded as a clinician would write them."""

import math

import numpy as np

from riskcore.arrays import Floats
from riskcore.detection_limits import limit_of

FEWEST_PATIENTS = 5  # nothing is learnt, or stored, about a level that fewer patients have


def roundest(low: float, high: float) -> float:
    """The number from `low` to `high` with the fewest digits, a final 5 counting as half a digit."""
    if low <= 0 <= high:
        return 0.0
    top = math.ceil(math.log10(max(abs(low), abs(high))))
    for exponent in range(top, max(top - 12, -300), -1):
        for multiple in (5, 1):
            step = multiple * 10.0**exponent
            value = float(f"{round((low / 2 + high / 2) / step) * multiple}e{exponent}")
            if low <= value <= high:
                return value
    return low


class Percentiles:
    """Rounded percentiles of values that count as often as their weights say."""

    def __init__(self, values: Floats, weight: Floats) -> None:
        order = np.argsort(values)
        self._values = values[order]
        self._ranks = np.cumsum(weight[order])
        self._total = float(self._ranks[-1])

    def median(self) -> float:
        """A round value within a percentile of the median."""
        return self._near(self._total / 2, 0.01)

    def at(self, share: float) -> float:
        """A round value within a percentile of `share`, and clear of the extreme patients."""
        safe = min(FEWEST_PATIENTS, self._total / 2)
        rank = min(max(share * self._total, safe), self._total + 1 - safe)
        return self._near(rank, max(0.01, 1 / self._total))

    def grid(self) -> Floats:
        """The 1st, 5th, 10th, … 95th and 99th percentiles, without repeats."""
        safe = min(FEWEST_PATIENTS - 1.0, 0.05 * self._total)  # keeps clear of the extreme patients
        low, high = self._ends(max(0.01 * self._total, safe), 0.004)
        if low == high:  # a rare flag, or a measurement that is nearly always zero
            low, high = self._ends(safe, 0.0)
        inner = [self._near(self._total * step / 20, 0.025) for step in range(1, 20)]
        return np.unique(np.clip([low, *inner, high], low, high))

    def _ends(self, rank: float, slack: float) -> tuple[float, float]:
        return self._near(rank + 1, slack), self._near(self._total - rank, slack)

    def _near(self, rank: float, slack: float) -> float:
        reach = max(slack * self._total, min(0.5, 0.01 * self._total))
        ends = np.searchsorted(self._ranks, (rank - reach - 1e-9, rank + reach - 1e-9))
        low, high = self._values[np.minimum(ends, len(self._values) - 1)]
        return roundest(limit_of(float(low))[1], limit_of(float(high))[1])
