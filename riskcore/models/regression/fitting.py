"""The baseline: ridge logistic regression or, with follow-up, a ridge Cox regression for each kind of event."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from riskcore.arrays import Floats
from riskcore.models.additive import first_guess, flat_start
from riskcore.models.basis import Basis
from riskcore.models.cause_specific import fit_cause_specific
from riskcore.models.encoding import Encoding
from riskcore.models.protocol import NoOptions
from riskcore.models.regression.model import CompetingModel, RegressionModel
from riskcore.models.sample import Sample
from riskcore.models.shrinkage import Prior, fit_shrunken
from riskcore.models.training_set import TrainingSet
from riskcore.stats.design import Design
from riskcore.stats.information import information_at
from riskcore.stats.outcome import CompetingRisks


def _terms(encoding: Encoding, positions: Floats, sample: Sample) -> tuple[Basis, Design, Prior]:
    basis = Basis.fit(encoding, positions, sample, curves=False, logs=True)
    return basis, basis.design(positions), Prior(first_guess(basis), basis.kinds)


def score_errors(encoding: Encoding, positions: Floats, samples: Sequence[Sample]) -> Floats:
    """The standard error of each slot's score against the typical value, by Laplace's approximation."""
    basis, design, prior = _terms(encoding, positions, samples[0])
    cox = max(samples, key=lambda each: each.horizon or 0).cox()
    start = np.zeros(design.width) if cox else flat_start(design, samples[0])
    likelihood = cox or samples[0].logistic()
    fit = fit_shrunken(design, likelihood, prior, start)
    # Single precision would blur what little tells two nearly equal columns apart.
    information = information_at(likelihood, replace(design, in_double=True), fit.score)
    covariance = information.factor(fit.penalty).inverse()
    return basis.slot_errors(covariance, encoding.typical_positions)


def fit_regression(
    patients: TrainingSet,
    options: NoOptions,
    seed: int = 0,
) -> RegressionModel:
    """Fits the baseline regression."""
    encoding, samples = patients.encoding, patients.samples
    sample = samples[0]
    basis, design, prior = _terms(encoding, patients.positions, sample)
    longest = max(samples, key=lambda each: each.horizon or 0)
    if isinstance(sample.outcome, CompetingRisks):
        horizons = [each.horizon for each in samples if each.horizon]
        own, rival, baseline = fit_cause_specific(design, longest, prior, horizons)
        competing = CompetingModel(basis.slot_scores(rival), baseline)
        return RegressionModel(encoding, "cox", basis.slot_scores(own), (), competing)
    cox = longest.cox()
    if cox is None:
        fit = fit_shrunken(design, sample.logistic(), prior, flat_start(design, sample))
        slot_scores = basis.slot_scores(fit.coefficients)
        return RegressionModel(encoding, "logistic", slot_scores, (sample.tilt,))
    fit = fit_shrunken(design, cox, prior, np.zeros(design.width))
    shifts = tuple(cox.log_cumulative_hazard(fit.score, s.horizon) for s in samples if s.horizon)
    return RegressionModel(encoding, "cox", basis.slot_scores(fit.coefficients), shifts)
