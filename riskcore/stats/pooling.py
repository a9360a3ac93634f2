"""Wald intervals and tests, pooled over imputations. With one set of patients they are the plain ones."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, fdtrc, ndtr, ndtri, stdtr, stdtrit

from riskcore.arrays import Floats


@dataclass(frozen=True)
class ChiSquare:
    """The result of a test."""

    statistic: float  # on the scale of chi-square
    freedom: int
    p: float


def pooled_contrasts(
    estimates: Floats, covariances: Floats, contrasts: Floats, freedom: float
) -> tuple[Floats, Floats, Floats, Floats]:
    """Each contrast's value, 95% interval and p, by Rubin's rules with Barnard and Rubin's degrees of freedom.

    `estimates` has one line an imputation, and `freedom` is what there would be with nothing missing.
    """
    count = len(estimates)
    each = estimates @ contrasts.T
    value = each.mean(axis=0)
    within = ((contrasts @ covariances.mean(axis=0)) * contrasts).sum(axis=1).clip(1e-300)
    if count == 1:
        error = np.sqrt(within)
        reach, p = ndtri(0.975) * error, 2 * ndtr(-np.abs(value) / error)
    else:
        between = (1 + 1 / count) * each.var(axis=0, ddof=1)
        error, lost = np.sqrt(within + between), between / (within + between)
        observed = (freedom + 1) / (freedom + 3) * freedom * (1 - lost).clip(1e-9)
        degrees = 1 / (lost**2 / (count - 1) + 1 / observed)
        reach, p = stdtrit(degrees, 0.975) * error, 2 * stdtr(degrees, -np.abs(value) / error)
    return value, value - reach, value + reach, p


def pooled_wald(estimates: Floats, covariances: Floats) -> ChiSquare | None:
    """Tests that all the coefficients are zero, by the D1 rule of Li, Raghunathan and Rubin."""
    count, size = estimates.shape
    within = covariances.mean(axis=0)
    scale = np.sqrt(np.diag(within)).clip(1e-150)
    within, estimates = within / np.outer(scale, scale), estimates / scale
    if np.linalg.matrix_rank(within) < size:
        return None
    mean = estimates.mean(axis=0)
    statistic = float(mean @ np.linalg.solve(within, mean))
    if count == 1:
        return ChiSquare(statistic, size, float(chdtrc(size, statistic)))
    between = np.atleast_2d(np.cov(estimates.T))
    gain = max((1 + 1 / count) * float(np.trace(np.linalg.solve(within, between))) / size, 1e-6)
    t = size * (count - 1)
    degrees = t * (1 + 1 / size) * (1 + 1 / gain) ** 2 / 2
    if t > 4:
        degrees = 4 + (t - 4) * (1 + (1 - 2 / t) / gain) ** 2
    statistic /= 1 + gain
    return ChiSquare(statistic, size, float(fdtrc(size, degrees, statistic / size)))


def pooled_chi_squares(statistics: Floats, freedom: int) -> ChiSquare:
    """Pools one chi-square an imputation, by the D2 rule of Li, Meng, Raghunathan and Rubin."""
    count, mean = len(statistics), float(statistics.mean())
    if count == 1:
        return ChiSquare(mean, freedom, float(chdtrc(freedom, mean)))
    gain = max((1 + 1 / count) * float(np.sqrt(statistics).var(ddof=1)), 1e-6)
    ratio = max((mean / freedom - (count + 1) / (count - 1) * gain) / (1 + gain), 0.0)
    degrees = freedom ** (-3 / count) * (count - 1) * (1 + 1 / gain) ** 2
    return ChiSquare(ratio * freedom, freedom, float(fdtrc(freedom, degrees, ratio)))
