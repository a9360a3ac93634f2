"""The table from total to risk."""

from collections.abc import Iterable

import numpy as np
from scipy.special import expit

from riskcore.arrays import Floats, Ints
from riskcore.models.modular.teacher import HALF_TRUST_AT, Teacher
from riskcore.models.points.target import BlendedTarget
from riskcore.stats.links import LEAST_RISK, never_falling


def risk_table(total: Ints, highest: int, teachers: Iterable[Teacher]) -> Floats:
    """The population's risk at every total from 0 to `highest`. `teachers` has one a horizon.

    The outcomes helped to choose the items, and flatter them. So they count for less here than there.
    """
    log_odds, horizons = [], []
    for teacher in teachers:
        target = BlendedTarget.of(teacher, HALF_TRUST_AT)
        log_odds.append(_log_odds(total, highest, target) + teacher.sample.tilt)
        horizons.append(teacher.sample.horizon)
    risk = expit(np.column_stack(log_odds)).clip(LEAST_RISK, 1 - LEAST_RISK)
    return never_falling(np.maximum.accumulate(risk), horizons)


def _log_odds(total: Ints, highest: int, target: BlendedTarget) -> Floats:
    """A straight line in the total. It is flat at a horizon where the points would say the opposite."""
    slope, intercept = target.fit(total).coefficients
    if slope < 0:
        slope, intercept = 0.0, target.fit().coefficients[0]
    return intercept + slope * np.arange(highest + 1.0)
