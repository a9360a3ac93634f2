"""What a model's expected strength means for the size of a study, to develop it or to validate it."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, ndtri, xlogy

from riskcore.arrays import Floats
from riskcore.errors import InputError
from riskcore.stats.proportions import Z
from riskcore.validation.evaluation import Measures

ASSUMED_SHARE_OF_R2 = 0.15
# The widths of the 95% intervals that a validation aims for (Riley et al., 2021).
WIDTHS = {"oe_ratio": 0.2, "calibration_slope": 0.2, "auc": 0.1}
_HIGHEST_R2 = 0.89  # the criterion for shrinkage needs less than 0.9


def highest_r2(rate: float, timed: bool) -> float:
    """The Cox–Snell R² of a perfect model. `rate` is the share who have the event at any time."""
    null = xlogy(rate, rate) + (-rate if timed else xlogy(1 - rate, 1 - rate))
    return 1 - math.exp(2 * null)


def _patients_like(auc: float, rate: float) -> tuple[Floats, Floats]:
    """True log odds and their weights, if a score is normal in both classes with one variance."""
    gap = math.sqrt(2) * float(ndtri(auc))
    nodes, weights = np.polynomial.hermite_e.hermegauss(80)
    score = np.r_[nodes, nodes + gap]
    weight = np.r_[(1 - rate) * weights, rate * weights] / weights.sum()
    return logit(rate) + gap * score - gap**2 / 2, weight


def r2_of_auc(auc: float, rate: float, by_horizon: float | None = None) -> float:
    """The Cox–Snell R² that goes with an AUC. With follow-up, give the risk `by_horizon` too.

    Only the status at the horizon is then credited, and only as far as its events are seen. The
    times, and later events, would add a little.

    >>> round(r2_of_auc(0.89, 0.174), 2)
    0.29
    """
    risk = by_horizon or rate
    log_odds, weight = _patients_like(auc, risk)
    fitted = weight @ (expit(log_odds) * log_odds - np.logaddexp(0, log_odds))
    return 1 - ((1 - highest_r2(risk, False)) * math.exp(-2 * fitted)) ** min(rate / risk, 1)


@dataclass(frozen=True)
class Expected:
    """How well a model is expected to do, from earlier studies. With neither, it is taken to be weak."""

    auc: float | None = None
    r2: float | None = None  # Cox and Snell's

    def __post_init__(self) -> None:
        if self.auc is not None and self.r2 is not None:
            raise InputError("Give an expected AUC or an expected R², but not both.")
        if self.auc is not None and not 0.51 <= self.auc <= 0.99:
            raise InputError("The expected AUC must be from 0.51 to 0.99, such as 0.75.")
        if self.r2 is not None and not 0.001 <= self.r2 <= _HIGHEST_R2:
            raise InputError(f"The expected R² must be from 0.001 to {_HIGHEST_R2}, such as 0.1.")

    def __bool__(self) -> bool:
        return bool(self.auc or self.r2)

    def __str__(self) -> str:
        if self.auc or self.r2:
            return f"an expected {'AUC' if self.auc else 'Cox–Snell R²'} of {self.auc or self.r2:g}"
        return f"a Cox–Snell R² of {ASSUMED_SHARE_OF_R2:.0%} of its maximum"

    def suits(self, rate: float, timed: bool) -> bool:
        """Whether the expected R² is possible at this event rate."""
        return (self.r2 or 0) < highest_r2(rate, timed)

    def check(self, rate: float, timed: bool) -> None:
        """Refuses an R² that this event rate rules out."""
        if not self.suits(rate, timed):
            raise InputError(
                f"At this event rate, a Cox–Snell R² cannot reach {highest_r2(rate, timed):.3f}. If yours is "
                "Nagelkerke's, multiply it by that. Or give an AUC."
            )

    def cox_snell(self, rate: float, by_horizon: float | None) -> float:
        """The R² to plan for: that of the AUC, the one given, or a weak model's."""
        highest = min(highest_r2(rate, by_horizon is not None), _HIGHEST_R2)
        if self.auc:
            return min(r2_of_auc(self.auc, rate, by_horizon), highest)
        return self.r2 or ASSUMED_SHARE_OF_R2 * highest


def validation_criteria(rate: float, auc: float) -> dict[str, int]:
    """Patients with a known outcome who give each interval its width, if the model is calibrated."""
    log_odds, weight = _patients_like(auc, rate)
    information = weight * expit(log_odds) * expit(-log_odds)
    centred = log_odds - np.average(log_odds, weights=information)
    # Newcombe's variance of the AUC, less a term that vanishes as the cohort grows.
    ranking = auc * (1 - auc) * ((1 - auc) / (2 - auc) + auc / (1 + auc)) / (2 * rate * (1 - rate))
    slope = 1 / float(information @ centred**2)
    variances = {"oe_ratio": (1 - rate) / rate, "calibration_slope": slope, "auc": ranking}
    return {name: math.ceil(variances[name] * (2 * Z / WIDTHS[name]) ** 2) for name in WIDTHS}


def needed_for_precision(measures: Measures, patients: int) -> dict[str, int]:
    """Patients like these who would give each interval its width. It shrinks with the root of their number."""
    estimates = {name: getattr(measures, name) for name in WIDTHS}
    return {
        name: math.ceil(patients * ((each.high - each.low) / WIDTHS[name]) ** 2)
        for name, each in estimates.items()
        if math.isfinite(each.high - each.low)
    }
