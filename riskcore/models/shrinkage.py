"""Ridge penalties chosen from the data, by MacKay's updates of the marginal likelihood.

A coefficient's prior variance is a first guess, times a scale for its kind of term, times a scale
for its predictor. Strong predictors thus escape the shrinkage that silences weak ones, with no
search over a grid and no patients set aside.
"""

from dataclasses import dataclass, replace

import numpy as np

from riskcore.arrays import Floats, Ints
from riskcore.stats.design import Design
from riskcore.stats.likelihoods import Cox, Likelihood
from riskcore.stats.solver import Fit, fit_ridge

FREE = 1e4  # the prior variance of a coefficient that is not to be shrunk
_GUESS_IS_WORTH = 4.0  # well-determined coefficients; it steadies the scales of small groups
_ROUNDS = 3
_UPDATES_A_ROUND = 3


@dataclass(frozen=True)
class Prior:
    guess: Floats
    kinds: Ints
    families: Ints | None = None  # None gives every predictor the same scale: plain ridge


def fit_shrunken(design: Design, likelihood: Likelihood, prior: Prior, start: Floats) -> Fit:
    if isinstance(likelihood, Cox):  # it says nothing of an intercept, so the prior must hold that
        prior = replace(prior, guess=np.minimum(prior.guess, 1))
    variance = prior.guess
    family_scale = np.ones(design.width)
    fit = fit_ridge(design, likelihood, 1 / variance, start, steps=2)
    for _ in range(_ROUNDS):
        # The loss is taken as quadratic here, so an update never touches the patients.
        pull = fit.curvature.times(fit.coefficients) + design.total(likelihood.residual(fit.score))
        for update in range(_UPDATES_A_ROUND):
            factor = fit.curvature.factor(1 / variance) if update else fit.factor
            squares = factor.solve(pull) ** 2 / prior.guess
            determined = np.maximum(1 - factor.inverse_diagonal() / variance, 0)
            kind_scale = _scale(prior.kinds, squares / family_scale, determined)
            if prior.families is not None:
                family_scale = _scale(prior.families, squares / kind_scale, determined)
            variance = np.where(prior.guess < FREE, prior.guess * kind_scale * family_scale, FREE)
        fit = fit_ridge(design, likelihood, 1 / variance, fit.coefficients, steps=1)
    return fit_ridge(design, likelihood, 1 / variance, fit.coefficients, tolerance=0.01)


def _scale(group: Ints, squares: Floats, determined: Floats) -> Floats:
    size = np.bincount(group, squares) + _GUESS_IS_WORTH
    return (size / (np.bincount(group, determined) + _GUESS_IS_WORTH))[group]
