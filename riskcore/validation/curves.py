"""Curves on fixed grids, which tell nothing about any one patient."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from riskcore.arrays import Floats
from riskcore.stats.links import shifted
from riskcore.stats.percentiles import roundest
from riskcore.stats.proportions import wilson
from riskcore.validation.estimates import Estimate
from riskcore.validation.observed import Observed

FALSE_ALARM_GRID = np.linspace(0, 1, 101)
_PERCENTS = np.r_[np.arange(1, 10) / 1000, np.arange(1, 100) / 100]
_FEWEST_IN_A_BAND = 20


def roc_curve(observed: Observed, risk: Floats) -> Floats:
    """Sensitivity at each share of false alarms in `FALSE_ALARM_GRID`."""
    rank = np.unique(-risk, return_inverse=True)[1]
    caught = np.r_[0, np.cumsum(np.bincount(rank, observed.weight * observed.status))]
    false = np.r_[0, np.cumsum(np.bincount(rank, observed.weight * ~observed.status))]
    return np.interp(FALSE_ALARM_GRID, false / false[-1], caught / caught[-1])


@dataclass(frozen=True)
class Flagging:
    """What happens at one threshold, in shares of all patients."""

    flagged: float
    caught: float
    rate: float

    @property
    def missed(self) -> float:
        return self.rate - self.caught

    @property
    def shares(self) -> dict[str, float]:
        """Sensitivity, specificity and predictive values. NaN where the denominator is empty."""
        cleared = 1 - self.flagged - self.missed
        fractions = {
            "Sensitivity": (self.caught, self.rate),
            "Specificity": (cleared, 1 - self.rate),
            "Positive predictive value": (self.caught, self.flagged),
            "Negative predictive value": (cleared, 1 - self.flagged),
        }
        return {name: a / b if b > 1e-12 else np.nan for name, (a, b) in fractions.items()}

    def estimates(self, cases: float, others: float) -> dict[str, Estimate]:
        """`shares` with Wilson's intervals, from the effective numbers with and without the event.

        A predictive value's interval is that of the sample's own mix, moved to the population's.
        """
        shares = self.shares
        sensitivity, specificity, *_ = shares.values()
        true, missed = cases * sensitivity, cases * (1 - sensitivity)
        cleared, false = others * specificity, others * (1 - specificity)
        tilt = float(logit(self.rate) - np.log(cases / others))
        parts = [
            (true, missed, 0),
            (cleared, false, 0),
            (true, false, tilt),
            (cleared, missed, -tilt),
        ]
        found = {}
        for (name, share), (yes, no, shift) in zip(shares.items(), parts, strict=True):
            ends = wilson(np.array(yes / max(yes + no, 1e-12)), np.array(yes + no))
            low, high = (float(shifted(end, shift)) for end in ends)
            found[name] = Estimate(share, low, high)
        return found


@dataclass(frozen=True)
class Decisions:
    """At each threshold, the share of patients flagged, and the share flagged who have the event."""

    thresholds: Floats
    flagged: Floats
    caught: Floats
    rate: float

    @classmethod
    def of(cls, observed: Observed, risk: Floats, threshold: float) -> "Decisions":
        """Counts at a fixed grid of thresholds, and at the study's own."""
        thresholds = np.unique(np.r_[_PERCENTS, threshold])
        flagged, caught = np.zeros((2, len(thresholds)))
        for step in np.flatnonzero(thresholds <= risk.max()):
            among = (risk >= thresholds[step]).astype(float)
            flagged[step] = observed.average(among)
            caught[step] = flagged[step] * observed.outcome.risk(observed.horizon, among)
        return cls(thresholds, flagged, caught, observed.rate.value)

    @classmethod
    def averaged(cls, repeats: Sequence["Decisions"]) -> "Decisions":
        flagged, caught = np.mean([(each.flagged, each.caught) for each in repeats], axis=0)
        return cls(repeats[0].thresholds, flagged, caught, repeats[0].rate)

    @property
    def net_benefit(self) -> Floats:
        """The model's net benefit at each threshold."""
        return self.caught - (self.flagged - self.caught) * self.thresholds / (1 - self.thresholds)

    @property
    def flag_all(self) -> Floats:
        """The net benefit of flagging everybody, at each threshold."""
        return self.rate - (1 - self.rate) * self.thresholds / (1 - self.thresholds)

    def at(self, threshold: float) -> Flagging:
        """What happens at the nearest threshold of the grid."""
        step = int(np.abs(self.thresholds - threshold).argmin())
        flagged = float(self.flagged[step])
        # With censoring, estimates within two groups need not add up to the cohort's.
        caught = min(max(float(self.caught[step]), self.rate + flagged - 1), self.rate)
        return Flagging(flagged, caught, self.rate)


@dataclass(frozen=True)
class Band:
    """The patients whose predicted risk is from `start` up to, but short of, `end`."""

    start: float
    end: float
    patients: int
    events: int
    predicted: float
    observed: float  # NaN if nobody's outcome is known
    low: float
    high: float


def risk_bands(observed: Observed, risk: Floats) -> tuple[Band, ...]:
    """Up to ten bands of about equal size, with round edges, and a narrower one at the top."""
    count = int(np.clip(observed.events // 12, 3, 10))
    shares = [*np.arange(1, count) / count, 1 - 0.3 / count]
    edges = [0.0]
    for value in np.quantile(risk, shares):
        slack = 0.08 * min(value, 1 - value)
        edge = roundest(value - slack, value + slack)
        below = ((risk >= edges[-1]) & (risk < edge)).sum()
        if min(below, (risk >= edge).sum()) >= _FEWEST_IN_A_BAND:
            edges.append(edge)
    return _bands(observed, risk, edges)


def one_band(observed: Observed, risk: Floats) -> Band:
    """All the patients as one band of risk."""
    return _bands(observed, risk, [0.0])[0]


def _bands(observed: Observed, risk: Floats, edges: list[float]) -> tuple[Band, ...]:
    band = np.searchsorted(edges, risk, side="right") - 1
    size = len(edges)
    rate, known = observed.outcome.risk_by_group(observed.horizon, band, size, np.ones(len(risk)))
    _, tilt = observed.outcome.balanced(observed.horizon)
    ends = wilson(shifted(rate, -tilt), known * observed.independence)
    low, high = (shifted(end, tilt).tolist() for end in ends)
    patients = np.bincount(band, minlength=size).tolist()
    events = np.bincount(band[observed.status], minlength=size).tolist()
    total = np.bincount(band, observed.share * risk, size)
    predicted = (total / np.bincount(band, observed.share, size)).tolist()
    seen = np.where(known, rate, np.nan).tolist()
    return tuple(map(Band, edges, [*edges[1:], 1.0], patients, events, predicted, seen, low, high))


def risk_histogram(observed: Observed, risk: Floats) -> Floats:
    """The share of patients in each two-point step of risk."""
    return np.histogram(risk, bins=50, range=(0, 1), weights=observed.share)[0] / len(risk)
