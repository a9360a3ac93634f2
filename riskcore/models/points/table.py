"""The table from total to risk."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.special import expit

from riskcore.arrays import Floats, Ints
from riskcore.models.points.target import Target
from riskcore.models.sample import Sample
from riskcore.stats.links import LEAST_RISK, never_falling


def risk_table(
    total: Ints, highest: int, samples: Sequence[Sample], targets: Iterable[Target]
) -> Floats:
    """The population's risk at every total from 0 to `highest`, one column a horizon."""
    log_odds = [
        _log_odds(total, highest, target) + sample.tilt
        for sample, target in zip(samples, targets, strict=True)
    ]
    risk = expit(np.column_stack(log_odds)).clip(LEAST_RISK, 1 - LEAST_RISK)
    return never_falling(np.maximum.accumulate(risk), [sample.horizon for sample in samples])


def _log_odds(total: Ints, highest: int, target: Target) -> Floats:
    """A straight line in the total. It is flat at a horizon where the points would say the opposite."""
    slope, intercept = target.fit(total).coefficients
    if slope < 0:
        slope, intercept = 0.0, target.fit().coefficients[0]
    return intercept + slope * np.arange(highest + 1.0)
