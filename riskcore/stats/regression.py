"""Logistic and Cox regression, with each patient's influence on the coefficients."""

import numpy as np

from riskcore.arrays import Bools, Floats
from riskcore.stats.design import Design
from riskcore.stats.likelihoods import Cox, Logistic
from riskcore.stats.solver import fit_ridge
from riskcore.stats.survival import LifeTable


def logistic_with_influence(event: Bools, terms: Floats, ridge: float) -> tuple[Floats, Floats]:
    """Fits a logistic regression. The last coefficient is the intercept."""
    size = len(terms)
    design = Design.of(np.c_[terms, np.ones(size)])
    likelihood = Logistic(event.astype(float), np.ones(size))
    fit = fit_ridge(design, likelihood, np.full(design.width, ridge), tolerance=1e-10)
    scores = design.dense * likelihood.residual(fit.score)[:, None]
    return fit.coefficients, size * scores @ np.linalg.pinv(fit.information + np.diag(fit.penalty))


def cox_with_influence(
    event: Bools, time: Floats, terms: Floats, ridge: float
) -> tuple[Floats, Floats]:
    """Fits a Cox regression. The last coefficient is the log cumulative hazard at the last time.

    The fit handles ties by Efron's rule. The influence uses Breslow's simpler residuals.
    """
    size = len(terms)
    cox = Cox(event, time, np.ones(len(terms)))
    fit = fit_ridge(Design.of(terms), cox, np.full(terms.shape[1], ridge), tolerance=1e-10)
    hazard = np.exp(np.maximum(fit.score - fit.score.max(), -300))
    life = LifeTable.of(event, time)
    weighted = np.c_[np.ones(size), terms] * hazard[:, None]
    sums = np.column_stack([np.bincount(life.index, column) for column in weighted.T])
    sums = np.cumsum(sums[::-1], axis=0)[::-1]
    mean = sums[:, 1:] / sums[:, :1]
    jump = life.events / sums[:, 0]
    moment = np.cumsum(mean * jump[:, None], axis=0)
    expected = terms * np.cumsum(jump)[life.index, None] - moment[life.index]
    scores = event[:, None] * (terms - mean[life.index]) - hazard[:, None] * expected
    slopes = size * scores @ np.linalg.pinv(fit.information + np.diag(fit.penalty))
    own = event / sums[life.index, 0] - hazard * np.cumsum(jump / sums[:, 0])[life.index]
    level = (size * own - slopes @ moment[-1]) / jump.sum()
    intercept = cox.log_cumulative_hazard(fit.score, float(time.max()))
    return np.r_[fit.coefficients, intercept], np.c_[slopes, level]
