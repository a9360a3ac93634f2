"""From a regression's score to a risk."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.special import expit

from riskcore.arrays import Floats
from riskcore.stats.outcome import Horizon

Learner = Literal["linear", "logistic", "cox", "additive"]

LEAST_RISK = 1e-6
_LEAST_LINEAR_RISK = 1e-3


def to_risk(learner: Learner, score: Floats) -> Floats:
    if learner == "linear":
        return np.clip(score, _LEAST_LINEAR_RISK, 1 - _LEAST_LINEAR_RISK)
    risk = -np.expm1(-np.exp(np.minimum(score, 10))) if learner == "cox" else expit(score)
    return np.clip(risk, LEAST_RISK, 1 - LEAST_RISK)


def never_falling(risk: Floats, horizons: Sequence[Horizon]) -> Floats:
    """Risks, one column a horizon, made to rise with time. The first horizon's are left as they are."""
    order = np.argsort([horizon or 0 for horizon in horizons])
    primary = int(np.argmin(order))
    rising = risk.copy()
    rising[:, order[primary:]] = np.maximum.accumulate(risk[:, order[primary:]], axis=1)
    rising[:, order[primary::-1]] = np.minimum.accumulate(risk[:, order[primary::-1]], axis=1)
    return rising
