"""Weighted regressions, with each patient's influence on the coefficients.

The influence is that of a patient in the population, so it is not yet multiplied by their weight.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from riskcore.arrays import Bools, Floats
from riskcore.stats.design import Design
from riskcore.stats.likelihoods import Cox, Logistic, PseudoValues
from riskcore.stats.solver import fit_ridge
from riskcore.stats.survival import LifeTable


def logistic_with_influence(
    event: Bools, terms: Floats, ridge: float, weight: Floats
) -> tuple[Floats, Floats]:
    """Fits a logistic regression. The last coefficient is the intercept."""
    size = len(terms)
    design = Design.of(np.c_[terms, np.ones(size)])
    likelihood = Logistic(event.astype(float), weight)
    fit = fit_ridge(design, likelihood, np.full(design.width, ridge), tolerance=1e-10)
    scores = design.dense * (event - expit(fit.score))[:, None]
    return fit.coefficients, size * scores @ np.linalg.pinv(fit.information + np.diag(fit.penalty))


def cox_with_influence(
    event: Bools, time: Floats, terms: Floats, ridge: float, weight: Floats
) -> tuple[Floats, Floats]:
    """Fits a Cox regression. The last coefficient is the log cumulative hazard at the last time.

    The fit handles ties by Efron's rule. The influence uses Breslow's simpler residuals.
    """
    size = len(terms)
    cox = Cox(event, time, weight)
    fit = fit_ridge(Design.of(terms), cox, np.full(terms.shape[1], ridge), tolerance=1e-10)
    hazard = np.exp(np.maximum(fit.score - fit.score.max(), -300))
    life = LifeTable.of(event, time, weight)
    weighted = np.c_[np.ones(size), terms] * (weight * hazard)[:, None]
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


def pseudo_values_with_influence(
    pseudo: Floats,
    terms: Floats,
    ridge: float,
    weight: Floats,
    offset: Floats,
    level: float,
    dependence: Callable[[Floats], Floats],
) -> tuple[Floats, Floats]:
    """Fits by least squares, from the intercept `level`. The last coefficient is the intercept.

    `dependence` gives each patient's influence, through the others' pseudo-values, on the mean of
    some values times those pseudo-values.
    """
    design = Design.of(np.c_[terms, np.ones(len(terms))])
    likelihood = PseudoValues(pseudo, weight)
    start = np.r_[np.zeros(terms.shape[1]), level]
    penalty = np.full(design.width, ridge)
    fit = fit_ridge(design, likelihood, penalty, start, offset, steps=200, tolerance=1e-10)
    error, steepness, bend = likelihood.parts(fit.score)
    scores = np.column_stack([x * error + dependence(x) for x in design.dense.T * steepness])
    curvature = (design.dense.T * (weight * (steepness**2 - error * bend))) @ design.dense
    return fit.coefficients, len(terms) * scores @ np.linalg.pinv(curvature + np.diag(penalty))
