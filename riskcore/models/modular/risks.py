"""A row's risk and its interval, from its outcomes and from what a model expects of it.

The patients who chose the modules make the rows' own rates too extreme. So each row has a beta prior
with mean m, worth W patients. With n patients and the rate r, its risk is (W·m + n·r) / (W + n).

There are two sources for m: the additive model, and a logistic model of the modules' outputs. Each
pair of a source and a W is a hypothesis. They are averaged by how well they explain all the rows'
outcomes, starting from odds that favour the additive model.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, betaln, expit, softmax

from riskcore.arrays import Bools, Floats
from riskcore.models.shrinkage import FREE
from riskcore.stats.design import Design
from riskcore.stats.likelihoods import Logistic
from riskcore.stats.links import LEAST_RISK
from riskcore.stats.solver import fit_ridge

# What each source may be worth, in patients, and the log of how likely that is beforehand.
_ADDITIVE = {2000.0: 0.0, 300.0: -1.0, 60.0: -4.0, 10.0: -7.0}
_PATTERN = {200.0: 0.0, 20.0: -0.1, 5.0: -2.7, 1.0: -3.5}
_COST_OF_A_MODULE = 3.0  # the pattern is fitted to the very outcomes that judge it
_AFTER_A_SEARCH = 2.0  # times the pattern's variance, if the outcomes also chose the conditions


@dataclass(frozen=True)
class Expectation:
    risk: Floats
    variance: Floats


def pattern_of(listed: Bools, rate: Floats, patients: Floats) -> Expectation:
    """Each row's risk under a logistic model of the outputs."""
    terms = np.c_[listed, np.ones(len(listed))]
    penalty = np.r_[np.full(listed.shape[1], 0.5), 1 / FREE]
    fit = fit_ridge(Design.of(terms), Logistic(rate, patients), penalty)
    risk = expit(fit.score).clip(LEAST_RISK, 1 - LEAST_RISK)
    on_log_odds = (terms.T * np.linalg.solve(fit.information + np.diag(penalty), terms.T)).sum(0)
    return Expectation(risk, on_log_odds * (risk * (1 - risk)) ** 2)


def shrunken_risks(
    listed: Bools, rate: Floats, known: Floats, additive: Expectation | None, searched: bool
) -> tuple[Floats, Floats, Floats]:
    """Each row's risk, and the ends of its 95% interval."""
    sources = [(pattern_of(listed, rate, known), _PATTERN, _COST_OF_A_MODULE * listed.shape[1])]
    if additive:
        sources.append((additive, _ADDITIVE, 0.0))
    plausibility, means, variances = [], [], []
    for expected, worths, cost in sources:
        for worth, beforehand in worths.items():
            a = worth * expected.risk
            b = worth - a
            fit = betaln(a + rate * known, b + (1 - rate) * known) - betaln(a, b)
            plausibility.append(fit.sum() + beforehand - cost)
            mean = (a + rate * known) / (worth + known)
            means.append(mean)
            # The source was fitted to these outcomes too, so its error fades only as they take over.
            own = known / (worth + known)
            error = (1 - own**2) * expected.variance
            variances.append(mean * (1 - mean) / (worth + known + 1) + error)
    if searched:
        variances[: len(_PATTERN)] = [_AFTER_A_SEARCH * each for each in variances[: len(_PATTERN)]]
    share = softmax(plausibility)
    risk = (share @ np.array(means)).clip(LEAST_RISK, 1 - LEAST_RISK)
    variance = share @ (np.array(variances) + (np.array(means) - risk) ** 2)
    patients = (risk * (1 - risk) / variance - 1).clip(0)
    # Half a patient each way keeps the interval honest in a row whose risk is near 0 or 1.
    a = risk * patients + 0.5
    low, high = (betaincinv(a, patients + 1 - a, tail) for tail in (0.025, 0.975))
    return risk, np.minimum(low, risk), np.maximum(high, risk)
