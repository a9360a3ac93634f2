"""What a points score is fitted to: the additive model's risks, blended with the outcomes."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from riskcore.arrays import Bools, Ints
from riskcore.models.modular.teacher import Teacher
from riskcore.models.shrinkage import FREE
from riskcore.stats.design import Design
from riskcore.stats.likelihoods import Logistic
from riskcore.stats.solver import Fit, fit_ridge
from riskcore.stats.survival import ratio


@dataclass(frozen=True)
class Target:
    likelihood: Logistic  # on the sample's scale, before any tilt
    trust: float  # the outcomes' part in it, from 0 to 1

    @classmethod
    def of(cls, teacher: Teacher, half_trust_at: float) -> "Target":
        """The outcomes count for half when the rarer class has `half_trust_at` patients."""
        sample = teacher.sample
        trust = sample.maturity(half_trust_at)
        taught, seen = (1 - trust) * sample.presence, trust * sample.evidence
        blend = ratio(taught * teacher.risk + seen * sample.y, taught + seen)
        return cls(Logistic(blend, taught + seen), trust)

    def fit(self, *terms: Bools | Ints) -> Fit:
        """A logistic regression on these columns, with the intercept last."""
        design = Design.of(np.column_stack([*terms, np.ones(len(self.likelihood.y))]))
        rate = np.average(self.likelihood.y, weights=self.likelihood.weight)
        start = np.r_[np.zeros(design.width - 1), logit(rate)]
        return fit_ridge(
            design, self.likelihood, np.full(design.width, 1 / FREE), start, tolerance=1e-4
        )
