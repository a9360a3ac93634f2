"""What a points score is fitted to: the additive model's risks, blended with the outcomes."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import logit

from riskcore.arrays import Bools, Ints
from riskcore.models.modular.teacher import Teacher
from riskcore.models.shrinkage import FREE
from riskcore.stats.design import Design
from riskcore.stats.likelihoods import Logistic
from riskcore.stats.solver import Fit, fit_ridge
from riskcore.stats.survival import ratio


@dataclass(frozen=True)
class BlendedTarget:
    likelihood: Logistic  # on the sample's scale, before any tilt
    trust: float  # the outcomes' part in it, from 0 to 1

    @classmethod
    def of(cls, teacher: Teacher, half_trust_at: float) -> "BlendedTarget":
        """The outcomes count for half when the rarer class has `half_trust_at` patients."""
        sample = teacher.sample
        trust = sample.maturity(half_trust_at)
        taught, seen = (1 - trust) * sample.presence, trust * sample.evidence
        blend = ratio(taught * teacher.risk + seen * sample.y, taught + seen)
        return cls(Logistic(blend, taught + seen), trust)

    def fit(self, *terms: Bools | Ints) -> Fit:
        """A logistic regression on these columns, with the intercept last.

        They have few patterns, so the patients of each are fitted as one row.
        """
        y, weight = self.likelihood.y, self.likelihood.weight
        code = np.zeros(len(y), dtype=np.int64)
        for term in terms:
            code = code * (int(term.max()) - int(term.min()) + 1) + term - int(term.min())
        pattern, found = pd.factorize(code)
        example = np.empty(len(found), dtype=np.int64)
        example[pattern] = np.arange(len(y))
        columns = [term[example] for term in terms]
        design = Design.of(np.column_stack([*columns, np.ones(len(found))]))
        events, patients = (np.bincount(pattern, x).astype(float) for x in (weight * y, weight))
        start = np.r_[np.zeros(len(terms)), logit(events.sum() / patients.sum())]
        pooled = Logistic(ratio(events, patients), patients)
        fit = fit_ridge(design, pooled, np.full(design.width, 1 / FREE), start, tolerance=1e-4)
        return replace(fit, score=fit.score[pattern])
