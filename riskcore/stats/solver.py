"""Newton's method for a likelihood with a ridge penalty."""

from dataclasses import dataclass

import numpy as np

from riskcore.arrays import Floats
from riskcore.stats.design import Design
from riskcore.stats.information import Factor, Information, information_at
from riskcore.stats.likelihoods import Likelihood


@dataclass(frozen=True)
class Fit:
    """A ridge regression at its optimum."""

    coefficients: Floats
    score: Floats  # each patient's linear predictor, offset included
    penalty: Floats
    curvature: Information  # of the loss alone, as of the last step
    factor: Factor  # of that and the penalty

    @property
    def information(self) -> Floats:
        """The curvature, as a matrix."""
        return self.curvature.matrix


def fit_ridge(
    design: Design,
    likelihood: Likelihood,
    penalty: Floats,
    start: Floats | None = None,
    offset: Floats | float = 0.0,
    steps: int = 50,
    tolerance: float = 1e-8,
) -> Fit:
    """Minimises loss + ½·Σ penalty·coefficient², until a step gains less than `tolerance`."""

    def objective(coefficients: Floats, score: Floats) -> float:
        return likelihood.loss(score) + float(penalty @ coefficients**2) / 2

    coefficients = np.zeros(design.width) if start is None else start
    score = design.times(coefficients) + offset
    value = objective(coefficients, score)
    for _ in range(steps):
        curvature = information_at(likelihood, design, score)
        factor = curvature.factor(penalty)
        gradient = design.total(likelihood.residual(score)) - penalty * coefficients
        step = factor.solve(gradient)
        shift = design.times(step)
        gain = 0.0
        for length in 0.5 ** np.arange(30):
            trial = objective(coefficients + length * step, score + length * shift)
            if trial <= value + 1e-12 * abs(value):
                coefficients = coefficients + length * step
                score = score + length * shift
                gain = value - trial
                value = trial
                break
        if gain < tolerance:
            break
    return Fit(coefficients, score, penalty, curvature, factor)
