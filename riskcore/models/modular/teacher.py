"""The smooth model whose risks stand in for the outcomes, in choosing modules and in thin rows."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from riskcore.arrays import Bools, Floats, Ints
from riskcore.models.additive import Additive
from riskcore.models.encoding import Encoding
from riskcore.models.modular.risks import Expectation, pattern_of
from riskcore.models.sample import Sample
from riskcore.models.training_set import TrainingSet
from riskcore.stats.links import LEAST_RISK
from riskcore.stats.survival import ratio

HALF_TRUST_AT = 3000  # patients of the rarer class, with whom the outcomes count as much as it does
_PATTERN_IS_WORTH = 10.0  # patients, in the mean risk of a row


@dataclass(frozen=True)
class Teacher:
    encoding: Encoding
    positions: Floats
    sample: Sample
    fitted_on: Ints
    additive: Additive
    slot_scores: Floats
    risk: Floats

    @classmethod
    def of(cls, patients: TrainingSet, horizon: int = 0) -> "Teacher":
        """The additive learner at the horizon with this index."""
        encoding, positions = patients.encoding, patients.positions
        rows, additive = patients.additive(horizon)
        slot_scores = additive.basis.slot_scores(additive.coefficients)
        risk = expit(encoding.score(slot_scores, positions)).clip(LEAST_RISK, 1 - LEAST_RISK)
        sample = patients.samples[horizon]
        return cls(encoding, positions, sample, rows, additive, slot_scores, risk)

    def of_rows(self, row: Ints, listed: Bools) -> Expectation:
        """Each row's mean risk, which in a row of very few patients follows the other rows' pattern.

        Its variance comes from the coefficients, the pattern, and which patients happen to be in the row.
        """
        count = self.sample.presence
        patients = np.bincount(row, count, len(listed)).astype(float)
        mean = ratio(np.bincount(row, count * self.risk, len(listed)).astype(float), patients)
        worth = patients + _PATTERN_IS_WORTH
        pattern = pattern_of(listed, mean, patients)
        risk = (patients * mean + _PATTERN_IS_WORTH * pattern.risk) / worth
        spread = np.average((logit(self.risk) - logit(risk)[row]) ** 2, weights=count)
        on_log_odds = self._variance_of_log_odds(row, len(listed)) + spread / worth
        borrowed = (_PATTERN_IS_WORTH / worth) ** 2 * pattern.variance
        return Expectation(risk, on_log_odds * (risk * (1 - risk)) ** 2 + borrowed)

    def _variance_of_log_odds(self, row: Ints, rows: int) -> Floats:
        """By Laplace's approximation. A row with no patients takes the largest of the others."""
        fit = self.additive.fit
        row = row[self.fitted_on]
        pull = (self.sample.count * self.risk * (1 - self.risk))[self.fitted_on]
        total = np.bincount(row, pull, rows)
        held = total > 0
        terms = self.additive.design.totals_by(row, rows, pull)[held] / total[held, None]
        found = (terms.T * fit.factor.solve(terms.T)).sum(axis=0)
        variance = np.full(rows, found.max())
        variance[held] = found
        return variance
