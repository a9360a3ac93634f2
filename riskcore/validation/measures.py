"""Discrimination, overall accuracy and net benefit."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from riskcore.arrays import Floats
from riskcore.stats.concordance import concordant_pairs
from riskcore.stats.links import to_scale
from riskcore.stats.outcome import TimeToEvent
from riskcore.stats.ranking import placements
from riskcore.stats.regression import logistic_with_influence
from riskcore.validation.estimates import Statistic
from riskcore.validation.observed import Observed


def auc(observed: Observed, risk: Floats) -> Statistic:
    """The area under the ROC curve at the horizon, weighted for censoring and sampling."""
    status = observed.status
    weight = observed.weight
    rate = observed.rate.value
    placed = placements(status, risk, weight)
    value = float(np.average(placed, weights=weight * status))
    share = np.where(status, rate, 1 - rate)
    return Statistic(value, observed.mean((placed - value) / share).influence, "logit")


def concordance(observed: Observed, risk: Floats) -> Statistic:
    """Harrell's C, with follow-up cut at the horizon."""
    if not isinstance(observed.outcome, TimeToEvent):
        return Statistic(reason="there is no follow-up time")
    cut = observed.outcome.ranked(observed.horizon)
    concordant, comparable = concordant_pairs(cut.event, cut.time, risk, observed.share)
    pairs = observed.average(comparable)
    value = observed.average(concordant) / pairs
    return Statistic(value, 2 * (concordant - value * comparable) / pairs, "logit")


def _as_non_cases(observed: Observed, risk: Floats) -> Floats:
    """Spreads the non-cases' squared weights over all rows, by how their risks compare with the cases'."""
    others = ~observed.status
    squares = observed.weight**2
    scale = squares[others & (squares > 0)].mean()
    weight = np.where(others, squares / scale, squares > 0)
    score = to_scale(risk, "logit")
    terms = ((score - score.mean()) / max(score.std(), 1e-9))[:, None]
    (slope, intercept), _ = logistic_with_influence(others, terms, 1e-3, weight)
    return np.asarray(scale * weight * expit(intercept + slope * terms[:, 0]))


def brier(observed: Observed, risk: Floats) -> Statistic:
    """In a sample, most of the error can come from non-cases of high risk who are too rare to be drawn.

    The cases reach those risks. So the spread of the non-cases' losses is pooled from all rows.
    """
    score = replace(observed.mean((observed.status - risk) ** 2), scale="logit")
    if not observed.outcome.sampling:
        return score
    mass = _as_non_cases(observed, risk)
    excess = risk**2 - np.average(risk**2, weights=mass)
    rest = score.influence - observed.censoring * ~observed.status * excess
    return replace(score, influence=rest, pooled=np.sqrt(mass) * excess)


def scaled_brier(observed: Observed, risk: Floats) -> Statistic:
    score = brier(observed, risk)
    rate = observed.rate
    null = rate.value * (1 - rate.value)
    through_rate = score.value * (1 - 2 * rate.value) * rate.influence / null**2
    influence = through_rate - score.influence / null
    pooled = None if score.pooled is None else score.pooled / null
    return Statistic(1 - score.value / null, influence, pooled=pooled)


def net_benefit(observed: Observed, risk: Floats, threshold: float) -> Statistic:
    """The net benefit of flagging the patients whose risk is at or above the threshold."""
    flagged = risk >= threshold
    odds = threshold / (1 - threshold)
    gain = np.zeros(len(observed))
    if flagged.any():
        rate = observed.take(flagged).rate
        gain[flagged] = (rate.value + rate.influence) * (1 + odds) - odds
    value = observed.average(gain)
    return Statistic(value, gain - value)
