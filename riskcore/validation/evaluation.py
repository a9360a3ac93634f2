"""All measures of one set of risks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from riskcore.arrays import Floats
from riskcore.errors import InputError
from riskcore.stats.arguments import parse_outcome, with_sampling
from riskcore.stats.splitting import group_codes
from riskcore.validation import calibration, measures
from riskcore.validation.estimates import Estimate, Statistic
from riskcore.validation.observed import Observed

Measure = Callable[[Observed, Floats], Statistic]

_MEASURES: dict[str, Measure] = {
    "auc": measures.auc,
    "brier": measures.brier,
    "scaled_brier": measures.scaled_brier,
    "oe_ratio": calibration.oe_ratio,
    "calibration_intercept": calibration.calibration_intercept,
    "calibration_slope": calibration.calibration_slope,
    "concordance": measures.concordance,
}


@dataclass(frozen=True)
class Measures:
    """The discrimination, accuracy and calibration of one set of risks."""

    auc: Estimate
    brier: Estimate
    scaled_brier: Estimate
    oe_ratio: Estimate
    calibration_intercept: Estimate
    calibration_slope: Estimate
    concordance: Estimate  # Harrell's C


@dataclass(frozen=True)
class Evaluation(Measures):
    """What `evaluate` gives: the measures, and the net benefit at any threshold."""

    _observed: Observed = field(repr=False, compare=False)
    _risk: Floats = field(repr=False, compare=False)

    def net_benefit(self, threshold: float) -> Estimate:
        """The net benefit of flagging every patient whose risk is at or above the threshold."""
        if not 0 < threshold < 1:
            raise InputError(f"The threshold {threshold:g} is not a risk between 0 and 1.")
        statistic = averaged(net_benefit_at(threshold), self._observed, [self._risk])
        return _guarded(statistic.estimate(self._observed.groups), self._observed)


def net_benefit_at(threshold: float) -> Measure:
    return lambda observed, risk: measures.net_benefit(observed, risk, threshold)


def averaged(measure: Measure, observed: Observed, repeats: Sequence[Floats]) -> Statistic:
    """Averages a measure over the repeats of a cross-validation, each scored alone."""
    if observed.problem:
        return Statistic(reason=observed.problem)
    return observed.as_sampled(Statistic.mean([measure(observed, risk) for risk in repeats]))


def estimate_all(observed: Observed, repeats: Sequence[Floats]) -> dict[str, Estimate]:
    return {
        name: averaged(measure, observed, repeats).estimate(observed.groups)
        for name, measure in _MEASURES.items()
    }


def evaluate(
    y: ArrayLike,
    risk: ArrayLike,
    horizon: float | None = None,
    groups: ArrayLike | None = None,
    *,
    competing: ArrayLike | None = None,
    prevalence: float | None = None,
    sample_weight: ArrayLike | None = None,
) -> Evaluation:
    """Scores risks against outcomes, with 95% intervals.

    Parameters
    ----------
    y : array-like
        0/1 labels or, with a `horizon`, a structured array of event and time, in that order.
    risk : array-like
        Each row's predicted risk, from 0 to 1.
    horizon : float or None, default None
        The time by which the risks apply. Give it if, and only if, `y` has times.
    groups : array-like or None, default None
        Each row's patient. The intervals then allow for a patient having several rows.
    competing : Boolean array-like or None, default None
        True where follow-up ended in a competing event. `y` has no event there, and `risk` is
        scored as a cumulative incidence.
    prevalence : float or None, default None
        For a case-control sample with 0/1 labels: the share of the population that has the event.
    sample_weight : array-like or None, default None
        How many of the population each row stands for, in any unit. With this or `prevalence`, the
        measures describe the population, and the intervals reflect the rows given.

    Returns
    -------
    Evaluation
        `auc`, `brier`, `scaled_brier`, `oe_ratio`, `calibration_intercept`, `calibration_slope`,
        `concordance` (Harrell's C, with follow-up) and the method `net_benefit(threshold)`. Each
        gives a `value`, `low` and `high`. What is not estimable is NaN, with a `reason`; so are the
        intervals if a class has fewer than 5 rows.

    Examples
    --------
    >>> import numpy as np
    >>> from riskcore import evaluate
    >>> rng = np.random.default_rng(0)
    >>> risk = rng.uniform(0, 0.6, 500)
    >>> died = rng.random(500) < risk
    >>> evaluate(died, risk).auc.text(2)
    '0.76 (0.72 to 0.80)'
    """
    outcome = with_sampling(parse_outcome(y, competing), prevalence, sample_weight)
    risks = np.array(risk, dtype=float)
    risks = risks[:, 0] if risks.shape[1:] == (1,) else risks
    if risks.shape != (len(outcome),) or not len(outcome):
        raise InputError(
            f"There are {len(outcome):,} outcomes, but the risks have the shape {risks.shape}."
        )
    if not ((risks >= 0) & (risks <= 1)).all():
        raise InputError("Every risk must be a number from 0 to 1, and none may be missing.")
    outcome.check_horizon(horizon)
    observed = Observed(outcome, horizon, group_codes(groups, len(outcome)), fewest=1)
    found = estimate_all(observed, [risks])
    estimates = {name: _guarded(each, observed) for name, each in found.items()}
    return Evaluation(**estimates, _observed=observed, _risk=risks)


def _guarded(estimate: Estimate, observed: Observed) -> Estimate:
    """Drops the interval, which would mislead, if a class has very few patients."""
    problem = Observed(observed.outcome, observed.horizon).problem
    return Estimate(estimate.value, reason=estimate.reason or problem) if problem else estimate
