"""The additive learner: a penalised logistic regression with a smooth curve for each predictor."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from riskcore.arrays import Floats
from riskcore.models.basis import Basis, TermKind
from riskcore.models.cause_specific import fit_cause_specific
from riskcore.models.encoding import Encoding
from riskcore.models.sample import Sample
from riskcore.models.shrinkage import FREE, Prior, fit_shrunken
from riskcore.stats.design import Design
from riskcore.stats.likelihoods import Logistic
from riskcore.stats.links import shifted
from riskcore.stats.outcome import CompetingRisks
from riskcore.stats.solver import Fit, fit_ridge

_COX_SHARE = 0.7  # at most; it halves when the rarer class has _COX_FADES_AT patients
_COX_FADES_AT = 400


@dataclass(frozen=True)
class Additive:
    basis: Basis
    design: Design
    fit: Fit
    from_times: Floats  # what the follow-up times add to the coefficients; zero without them

    @property
    def coefficients(self) -> Floats:
        return self.fit.coefficients + self.from_times


def fit_additive(encoding: Encoding, positions: Floats, sample: Sample) -> Additive:
    """Fits a smooth additive logistic model, whose penalties are learnt from the data."""
    basis = Basis.fit(encoding, positions, sample, curves=True)
    design = basis.design(positions)
    kinds = basis.kinds
    families = 2 * basis.predictors + (kinds == TermKind.MISSING)
    families[-1] = families.max() + 1
    prior = Prior(first_guess(basis), kinds, families)
    fit = fit_shrunken(design, sample.logistic(), prior, flat_start(design, sample))
    return Additive(basis, design, fit, _borrow_from_times(design, sample, prior, fit))


def first_guess(basis: Basis) -> Floats:
    """Prior variances on the log-odds scale: an odds ratio of about 1.4, and gentle curves."""
    kinds = basis.kinds
    return np.select([kinds == TermKind.INTERCEPT, kinds == TermKind.CURVE], [FREE, 0.01], 0.1)


def flat_start(design: Design, sample: Sample) -> Floats:
    return np.r_[np.zeros(design.width - 1), logit(sample.rate)]


def _borrow_from_times(design: Design, sample: Sample, prior: Prior, fit: Fit) -> Floats:
    """The change in coefficients that moves the fit toward a Cox fit. Zero without follow-up.

    Cox also knows who came close to an event by the horizon, which steadies a small cohort. A large
    one can afford effects that are particular to the horizon.
    """
    if (likelihood := sample.cox(reach=2)) is None:
        return np.zeros(design.width)
    if isinstance(sample.outcome, CompetingRisks):
        cox = _like_cause_specific(design, sample, prior, fit)
    else:
        cox = fit_shrunken(design, likelihood, prior, 0.7 * fit.coefficients)
    spread, cox_spread = (np.cov(f.score, aweights=sample.count, ddof=0) for f in (fit, cox))
    if cox_spread < 1e-12:
        return np.zeros(design.width)
    share = _COX_SHARE * (1 - sample.maturity(_COX_FADES_AT))
    shift = share * (cox.coefficients * np.sqrt(spread / cox_spread) - fit.coefficients)
    shift[-1] = 0
    intercept = Design.of(np.ones((len(sample), 1)))
    offset = fit.score + design.times(shift)
    shift[-1] = fit_ridge(intercept, sample.logistic(), np.zeros(1), offset=offset).coefficients[0]
    return shift


def _like_cause_specific(design: Design, sample: Sample, prior: Prior, fit: Fit) -> Fit:
    """The logistic model that comes closest to the risks from a Cox fit of each kind of event."""
    assert sample.horizon is not None
    own, rival, baseline = fit_cause_specific(design, sample, prior, [sample.horizon], reach=2)
    risk = baseline.incidences(design.times(own), design.times(rival))[0][:, 0]
    smooth = Logistic(shifted(risk, -sample.tilt), sample.presence)
    # These risks are shrunk already, so the penalty only has to keep the fit well defined.
    return fit_ridge(design, smooth, fit.penalty / 100, fit.coefficients, tolerance=0.01)
