"""Percentiles, rounded as a clinician would write them."""

import math

import numpy as np

from riskcore.arrays import Floats
from riskcore.detection_limits import limit_of

FEWEST_PATIENTS = 5  # nothing is learnt, or stored, about a level that fewer patients have
_MOST_DIGITS = 4  # of a fraction that is left as it is


def roundest(low: float, high: float) -> float:
    """The number from `low` to `high` with the fewest digits, a final 5 counting as half a digit."""
    if low <= 0 <= high:
        return 0.0
    if low == high:
        return low
    top = math.ceil(math.log10(max(abs(low), abs(high))))
    middle, reach = low / 2 + high / 2, high / 2 - low / 2 + 1e-13 * max(abs(low), abs(high))
    for exponent in range(top, max(top - 12, -300), -1):
        for multiple in (5, 1):
            step = multiple * 10.0**exponent
            steps = round(middle / step)
            if abs(steps * step - middle) > reach:
                continue
            if low <= (value := float(f"{steps * multiple}e{exponent}")) <= high:
                return value
    return low


def _is_long(value: float) -> bool:
    return bool(value % 1) and float(f"{value:.{_MOST_DIGITS}g}") != value


class Percentiles:
    """Rounded percentiles of values that count as often as their weights say.

    Each is the roundest number among the values of nearby ranks. Where those are all one long
    number, such as 14.75195, it is a round number beside that.
    """

    def __init__(self, values: Floats, weight: Floats) -> None:
        if weight.min() < weight.max():
            weight = weight[np.argsort(values)]
        self._values = np.sort(values)
        self._ranks = np.cumsum(weight)
        self._total = float(self._ranks[-1])

    def median(self) -> float:
        """A round value within a percentile of the median."""
        (value,) = self._near([self._total / 2], 0.01)
        room = min(self._room(value) / 2, abs(value) / 500)
        return roundest(value - room, value + room) if _is_long(value) else value

    def at(self, share: float) -> float:
        """A round value within a percentile of `share`, and clear of the extreme patients."""
        safe = min(FEWEST_PATIENTS, self._total / 2)
        rank = min(max(share * self._total, safe), self._total + 1 - safe)
        return self._cut(*self._near([rank], max(0.01, 1 / self._total)))

    def grid(self) -> Floats:
        """The 1st, 5th, 10th, … 95th and 99th percentiles, without repeats."""
        low, high = self._outer()
        inner = self._near([self._total * step / 20 for step in range(1, 20)], 0.025)
        found = {min(max(each, low), high) for each in (low, *inner, high)}
        return np.array(sorted(set(map(self._cut, found))))

    def ends(self) -> tuple[float, float]:
        """The 1st and 99th percentiles. The patients who stand at either are inside them."""
        low, high = self._outer()
        return self._cut(low), roundest(high, high + self._room(high)) if _is_long(high) else high

    def _outer(self) -> tuple[float, float]:
        safe = min(FEWEST_PATIENTS - 1.0, 0.05 * self._total)  # keeps clear of the extreme patients
        for rank, slack in ((max(0.01 * self._total, safe), 0.004), (safe, 0.0)):
            low, high = self._near([rank + 1, self._total - rank], slack)
            if low != high:  # else a rare flag, or a measurement that is nearly always zero
                break
        return low, high

    def _near(self, ranks: list[float], slack: float) -> list[float]:
        reach = max(slack * self._total, min(0.5, 0.01 * self._total))
        ends = self._ranked([rank + side for rank in ranks for side in (-reach, reach)])
        return list(map(roundest, ends[::2], ends[1::2]))

    def _ranked(self, ranks: list[float]) -> list[float]:
        places = self._ranks.searchsorted(np.array(ranks) - 1e-9)
        return [limit_of(each)[1] for each in self._values.take(places, mode="clip").tolist()]

    def _room(self, value: float) -> float:
        """How far a long number may move: a hundredth of the spread, and a tenth of itself."""
        low, high = self._ranked([0.01 * self._total, 0.99 * self._total])
        return min((high - low or math.inf) / 100, abs(value) / 10)

    def _cut(self, value: float) -> float:
        """Rounds a long number down, so that “at least this” still holds for those who have it.

        It passes hardly any other patient.
        """
        if not _is_long(value):
            return value
        low = value - self._room(value)
        if below := int(np.searchsorted(self._values, value)):
            (passed,) = self._ranked([float(self._ranks[below - 1]) - 0.004 * self._total])
            low = max(low, math.nextafter(passed, math.inf))
        return roundest(min(low, value), value)
