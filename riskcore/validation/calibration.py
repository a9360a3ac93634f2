"""Whether risks are right in level and in spread: on the logit scale, or log(−log) with follow-up."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from riskcore.arrays import Floats
from riskcore.stats.links import Recalibration, from_scale, to_scale
from riskcore.stats.outcome import CompetingRisks, YesNo
from riskcore.stats.proportions import Z
from riskcore.validation.estimates import Statistic
from riskcore.validation.observed import Observed
from riskcore.validation.resampling import Division

RECALIBRATION_FOLDS = 5  # on new patients
NO_SPREAD = "every patient has the same risk"


def oe_ratio(observed: Observed, risk: Floats) -> Statistic:
    """The observed event rate over the mean predicted risk."""
    expected = observed.average(risk)
    if not expected > 0:
        return Statistic(reason="every risk is zero")
    value = observed.rate.value / expected
    return Statistic(value, (observed.rate.influence - value * (risk - expected)) / expected, "log")


def calibration_intercept(observed: Observed, risk: Floats) -> Statistic:
    """The shift that makes the mean risk equal the event rate: for yes/no, the logistic fit.

    With competing events it is the shift that best fits the pseudo-values.
    """
    outcome = observed.outcome
    rate = observed.rate
    score = to_scale(risk, outcome.link)
    if isinstance(outcome, CompetingRisks):
        found, influence = outcome.regress(observed.horizon, np.zeros((len(risk), 0)), 0, score)
        return Statistic(float(found[0]), influence[:, 0])
    shift = _matching_shift(observed, score)
    moved, steepness = _moved(observed, score + shift)
    return Statistic(shift, (rate.influence - moved + rate.value) / steepness)


def _moved(observed: Observed, score: Floats) -> tuple[Floats, float]:
    """The risks at these scores, and how fast their mean rises with a shift."""
    risk = from_scale(score, observed.outcome.link)
    rise = risk if observed.outcome.link == "logit" else np.exp(np.minimum(score, 10))
    return risk, max(observed.average((1 - risk) * rise), 1e-12)


def _matching_shift(observed: Observed, score: Floats) -> float:
    """By Newton's method. A step that would leave the bracket halves it instead."""
    shift, high = 0.0, 40 + float(np.abs(score).max())
    low = -high
    for _ in range(200):
        risk, steepness = _moved(observed, score + shift)
        step = (observed.rate.value - observed.average(risk)) / steepness
        if min(abs(step), high - low) < 1e-12:
            break
        low, high = (shift, high) if step > 0 else (low, shift)
        shift = shift + step if low < shift + step < high else (low + high) / 2
    return shift


def calibration_slope(observed: Observed, risk: Floats) -> Statistic:
    score = to_scale(risk, observed.outcome.link)
    if np.ptp(score) < 1e-9:
        return Statistic(reason=NO_SPREAD)
    cases = score[observed.status]
    others = score[~observed.status & (observed.weight > 0)]
    separated = cases.min() >= others.max() or cases.max() <= others.min()
    # In a Cox fit, times can still tell the cases apart.
    if separated and isinstance(observed.outcome, YesNo | CompetingRisks):
        return Statistic(reason="the risks separate the outcomes completely")
    terms = ((score - score.mean()) / score.std())[:, None]
    coefficients, influence = observed.outcome.regress(observed.horizon, terms, ridge=0)
    if abs(coefficients[0]) > 25:
        return Statistic(reason="the risks separate the outcomes completely")
    return Statistic(coefficients[0] / score.std(), influence[:, 0] / score.std())


def fit_recalibration(observed: Observed, risk: Floats, slope: float) -> Recalibration:
    """Finds the intercept that, with this slope, makes the mean risk equal the event rate."""
    link = observed.outcome.link
    return Recalibration(_matching_shift(observed, slope * to_scale(risk, link)), slope, link)


def recalibration_for(observed: Observed, risk: Floats, slope: bool) -> Recalibration | None:
    """None if a slope is asked for, and none that rises can be fitted."""
    steepness = calibration_slope(observed, risk).value if slope and np.ptp(risk) else 1.0
    return fit_recalibration(observed, risk, float(steepness)) if steepness > 0 else None


def cross_fitted(
    observed: Observed, risk: Floats, slope: bool, folds: Sequence[Division]
) -> Floats:
    """Recalibrates each fold on the others. With no slope they give the intercept, or else nothing."""
    crossed = risk.copy()
    for fold in folds:
        rest = Observed(observed.outcome.take(fold.train), observed.horizon, fewest=1)
        if fold.train.any() and not rest.problem:
            fitted = (recalibration_for(rest, risk[fold.train], each) for each in (slope, False))
            crossed[fold.test] = next(filter(None, fitted)).apply(risk[fold.test])
    return crossed


@dataclass(frozen=True)
class CalibrationCurve:
    predicted: Floats
    observed: Floats
    low: Floats
    high: Floats


def calibration_curve(observed: Observed, risk: Floats) -> CalibrationCurve | None:
    """A restricted cubic spline, from the 1st to the 99th percentile of risk, with its band."""
    link = observed.outcome.link
    score = to_scale(risk, link)
    ends = np.quantile(score, [0.01, 0.99])
    if observed.problem or np.ptp(ends) < 1e-6:
        return None
    shares = [0.05, 0.35, 0.65, 0.95] if observed.events >= 100 else [0.1, 0.5, 0.9]
    knots = np.unique(np.quantile(score, shares))
    grid = np.linspace(ends[0], ends[1], 60)
    terms = _spline(score, knots)
    centre, spread = terms.mean(axis=0), terms.std(axis=0)
    standard = (terms - centre) / spread
    coefficients, influence, scale = observed.outcome.smooth(observed.horizon, standard, ridge=1e-3)
    totals = observed.outcome.in_sample(influence)
    at = np.c_[(_spline(grid, knots) - centre) / spread, np.ones(len(grid))]
    if observed.groups is not None:
        totals = np.column_stack([np.bincount(observed.groups, column) for column in totals.T])
    error = np.sqrt(((at @ (totals.T @ totals)) * at).sum(axis=1).clip(0)) / len(observed)
    curves = (from_scale(at @ coefficients + side * Z * error, scale) for side in (0, -1, 1))
    return CalibrationCurve(from_scale(grid, link), *curves)


def _spline(x: Floats, knots: Floats) -> Floats:
    def bend(knot: float) -> Floats:
        cubic = np.maximum(x - knot, 0) ** 3 - np.maximum(x - knots[-1], 0) ** 3
        return cubic / (knots[-1] - knot)

    return np.column_stack([x, *(bend(knot) - bend(knots[-2]) for knot in knots[:-2])])
