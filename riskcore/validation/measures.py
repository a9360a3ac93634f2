"""Discrimination, overall accuracy and net benefit."""

from dataclasses import replace

import numpy as np

from riskcore.arrays import Floats
from riskcore.stats.concordance import concordant_pairs
from riskcore.stats.outcome import TimeToEvent
from riskcore.stats.ranking import placements
from riskcore.validation.estimates import Statistic
from riskcore.validation.observed import Observed


def auc(observed: Observed, risk: Floats) -> Statistic:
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


def brier(observed: Observed, risk: Floats) -> Statistic:
    return replace(observed.mean((observed.status - risk) ** 2), scale="logit", skewed=True)


def scaled_brier(observed: Observed, risk: Floats) -> Statistic:
    score = brier(observed, risk)
    rate = observed.rate
    null = rate.value * (1 - rate.value)
    influence = (
        score.value * (1 - 2 * rate.value) * rate.influence / null**2 - score.influence / null
    )
    return Statistic(1 - score.value / null, influence, skewed=True)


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
