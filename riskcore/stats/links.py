"""Scales on which risks are fitted and recalibrated."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from riskcore.arrays import Floats

Learner = Literal["linear", "logistic", "cox", "additive"]
Link = Literal["logit", "cloglog"]

EDGE = 1e-9  # a risk of exactly 0 or 1 has no logit
LEAST_RISK = 1e-6
LEAST_LINEAR_RISK = 1e-3


def expit(score: ArrayLike) -> Floats:
    """The risk that has these log odds. SciPy has it too, but takes long to load for one patient."""
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(np.negative(score)))


def logit(risk: ArrayLike) -> Floats:
    """The log odds of a risk. Near a half, the plain formula would lose digits."""
    p = np.asarray(risk, dtype=float)
    with np.errstate(divide="ignore", invalid="ignore"):
        middle = np.log1p(2 * p - 1) - np.log1p(1 - 2 * p)
        return np.where((p < 0.3) | (p > 0.65), np.log(p / (1 - p)), middle)[()]


def to_risk(learner: Learner, score: Floats) -> Floats:
    """Turns a learner's scores into risks, kept clear of 0 and 1."""
    if learner == "linear":
        return np.clip(score, LEAST_LINEAR_RISK, 1 - LEAST_LINEAR_RISK)
    risk = from_scale(score, "cloglog" if learner == "cox" else "logit")
    return np.clip(risk, LEAST_RISK, 1 - LEAST_RISK)


def shifted(risk: Floats, log_odds: float) -> Floats:
    """Risks with their log odds moved. With no shift they stay exactly as they are."""
    return expit(logit(risk.clip(0, 1)) + log_odds) if log_odds else risk


def never_falling(risk: Floats, horizons: Sequence[float | None]) -> Floats:
    """Risks, one column a horizon, made to rise with time. The first horizon's are left as they are."""
    order = np.argsort([horizon or 0 for horizon in horizons])
    primary = int(np.argmin(order))
    rising = risk.copy()
    rising[:, order[primary:]] = np.maximum.accumulate(risk[:, order[primary:]], axis=1)
    rising[:, order[primary::-1]] = np.minimum.accumulate(risk[:, order[primary::-1]], axis=1)
    return rising


def to_scale(risk: Floats, link: Link) -> Floats:
    """Turns risks into log odds, or into log cumulative hazards."""
    risk = np.clip(risk, EDGE, 1 - EDGE)
    return logit(risk) if link == "logit" else np.log(-np.log1p(-risk))


def from_scale(score: Floats, link: Link) -> Floats:
    """Undoes `to_scale`."""
    return expit(score) if link == "logit" else -np.expm1(-np.exp(np.minimum(score, 10)))


@dataclass(frozen=True)
class Recalibration:
    """A straight line on the scale of `link`, from a model's risk to the corrected one."""

    intercept: float
    slope: float
    link: Link

    def apply(self, risk: Floats) -> Floats:
        """Corrects risks."""
        return from_scale(self.intercept + self.slope * to_scale(risk, self.link), self.link)

    def then(self, second: "Recalibration") -> "Recalibration":
        """The one line that does the same as this one followed by `second`."""
        intercept = second.intercept + second.slope * self.intercept
        return Recalibration(intercept, self.slope * second.slope, self.link)
