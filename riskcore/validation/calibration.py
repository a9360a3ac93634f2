"""Whether risks are right in level and in spread: on the logit scale, or log(−log) with follow-up."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from riskcore.arrays import Floats
from riskcore.stats.design import Design
from riskcore.stats.likelihoods import Cox, Logistic
from riskcore.stats.proportions import Z
from riskcore.stats.solver import fit_ridge
from riskcore.stats.survival import LifeTable
from riskcore.validation.estimates import Statistic
from riskcore.validation.observed import Observed

NO_SPREAD = "every patient has the same risk"
_EDGE = 1e-9  # a risk of exactly 0 or 1 has no logit


def to_scale(risk: Floats, timed: bool) -> Floats:
    risk = np.clip(risk, _EDGE, 1 - _EDGE)
    return np.log(-np.log1p(-risk)) if timed else logit(risk)


def from_scale(score: Floats, timed: bool) -> Floats:
    return -np.expm1(-np.exp(np.minimum(score, 10))) if timed else expit(score)


def oe_ratio(observed: Observed, risk: Floats) -> Statistic:
    expected = risk.mean()
    if not expected > 0:
        return Statistic(reason="every risk is zero")
    value = observed.rate.value / expected
    return Statistic(value, (observed.rate.influence - value * (risk - expected)) / expected, "log")


def calibration_intercept(observed: Observed, risk: Floats) -> Statistic:
    """The shift that makes the mean risk equal the event rate, which is also the logistic fit."""
    timed = observed.horizon is not None
    rate = observed.rate
    score = to_scale(risk, timed)
    shift = _matching_shift(score, rate.value, timed)
    moved = from_scale(score + shift, timed)
    steepness = (1 - moved) * (np.exp(np.minimum(score + shift, 10)) if timed else moved)
    return Statistic(shift, (rate.influence - moved + rate.value) / max(steepness.mean(), 1e-12))


def _matching_shift(score: Floats, rate: float, timed: bool) -> float:
    reach = 40 + np.abs(score).max()
    return float(
        brentq(lambda shift: from_scale(score + shift, timed).mean() - rate, -reach, reach)
    )


def calibration_slope(observed: Observed, risk: Floats) -> Statistic:
    score = to_scale(risk, observed.horizon is not None)
    if np.ptp(score) < 1e-9:
        return Statistic(reason=NO_SPREAD)
    cases = score[observed.status]
    others = score[~observed.status]
    if observed.horizon is None and (cases.min() >= others.max() or cases.max() <= others.min()):
        return Statistic(reason="the risks separate the outcomes completely")
    fit = _Refit(observed, ((score - score.mean()) / score.std())[:, None], ridge=0)
    if abs(fit.coefficients[0]) > 25:
        return Statistic(reason="the risks separate the outcomes completely")
    return Statistic(fit.coefficients[0] / score.std(), fit.influence[:, 0] / score.std())


@dataclass(frozen=True)
class Recalibration:
    intercept: float
    slope: float
    timed: bool

    @classmethod
    def fit(cls, observed: Observed, risk: Floats, slope: float) -> "Recalibration":
        timed = observed.horizon is not None
        return cls(
            _matching_shift(slope * to_scale(risk, timed), observed.rate.value, timed), slope, timed
        )

    def apply(self, risk: Floats) -> Floats:
        return from_scale(self.intercept + self.slope * to_scale(risk, self.timed), self.timed)

    def then(self, second: "Recalibration") -> "Recalibration":
        intercept = second.intercept + second.slope * self.intercept
        return Recalibration(intercept, self.slope * second.slope, self.timed)


@dataclass(frozen=True)
class CalibrationCurve:
    predicted: Floats
    observed: Floats
    low: Floats
    high: Floats


def calibration_curve(observed: Observed, risk: Floats) -> CalibrationCurve | None:
    """A restricted cubic spline, from the 1st to the 99th percentile of risk, with its band."""
    timed = observed.horizon is not None
    score = to_scale(risk, timed)
    ends = np.quantile(score, [0.01, 0.99])
    if observed.problem or np.ptp(ends) < 1e-6:
        return None
    shares = [0.05, 0.35, 0.65, 0.95] if observed.events >= 100 else [0.1, 0.5, 0.9]
    knots = np.unique(np.quantile(score, shares))
    grid = np.linspace(ends[0], ends[1], 60)
    terms = _spline(score, knots)
    centre = terms.mean(axis=0)
    spread = terms.std(axis=0)
    fit = _Refit(observed, (terms - centre) / spread, ridge=1e-3)
    at = np.c_[(_spline(grid, knots) - centre) / spread, np.ones(len(grid))]
    totals = fit.influence
    if observed.groups is not None:
        totals = np.column_stack([np.bincount(observed.groups, column) for column in totals.T])
    error = np.sqrt(((at @ (totals.T @ totals)) * at).sum(axis=1).clip(0)) / len(observed)
    curves = (from_scale(at @ fit.coefficients + side * Z * error, timed) for side in (0, -1, 1))
    return CalibrationCurve(from_scale(grid, timed), *curves)


def _spline(x: Floats, knots: Floats) -> Floats:
    def bend(knot: float) -> Floats:
        return (np.maximum(x - knot, 0) ** 3 - np.maximum(x - knots[-1], 0) ** 3) / (
            knots[-1] - knot
        )

    return np.column_stack([x, *(bend(knot) - bend(knots[-2]) for knot in knots[:-2])])


class _Refit:
    """A logistic or Cox fit. The last coefficient is the intercept, or the log cumulative hazard."""

    def __init__(self, observed: Observed, terms: Floats, ridge: float) -> None:
        self._observed = observed
        self._terms = terms
        self._ridge = ridge
        fit = self._logistic if observed.horizon is None else self._cox
        self.coefficients, self.influence = fit()

    def _logistic(self) -> tuple[Floats, Floats]:
        size = len(self._terms)
        design = Design.of(np.c_[self._terms, np.ones(size)])
        likelihood = Logistic(self._observed.status.astype(float), np.ones(size))
        fit = fit_ridge(design, likelihood, np.full(design.width, self._ridge), tolerance=1e-10)
        scores = design.dense * likelihood.residual(fit.score)[:, None]
        return fit.coefficients, size * scores @ np.linalg.pinv(
            fit.information + np.diag(fit.penalty)
        )

    def _cox(self) -> tuple[Floats, Floats]:
        """Efron's fit. The influence uses Breslow's simpler residuals."""
        terms = self._terms
        event = self._observed.status
        time = self._observed.time
        size = len(terms)
        cox = Cox(event, time, np.ones(len(terms)))
        fit = fit_ridge(
            Design.of(terms), cox, np.full(terms.shape[1], self._ridge), tolerance=1e-10
        )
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
