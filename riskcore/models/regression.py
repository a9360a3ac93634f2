"""The baseline: ridge logistic regression, or ridge Cox regression when there is follow-up."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from riskcore.arrays import Floats
from riskcore.cohort.encoding import Encoding
from riskcore.models.additive import first_guess, flat_start
from riskcore.models.basis import Basis
from riskcore.models.links import Learner, to_risk
from riskcore.models.sample import Sample
from riskcore.models.shrinkage import Prior, fit_shrunken


@dataclass(frozen=True)
class RegressionModel:
    encoding: Encoding
    learner: Learner
    table: Floats
    shifts: tuple[float, ...]  # added to the score, one a horizon

    def __post_init__(self) -> None:
        self.encoding.check_table(self.table)

    def predict(self, frame: pd.DataFrame) -> Floats:
        score = self.encoding.score(self.table, self.encoding.locate(frame))
        return to_risk(self.learner, score[:, None] + np.array(self.shifts))


def fit_regression(
    frame: pd.DataFrame, samples: Sequence[Sample], learn_missing: bool = True
) -> RegressionModel:
    """`samples` holds the same patients at each horizon."""
    sample = samples[0]
    encoding = Encoding.fit(frame, sample.count, learn_missing)
    positions = encoding.locate(frame)
    basis = Basis.fit(encoding, positions, sample, curves=False)
    design = basis.design(positions)
    prior = Prior(first_guess(basis), basis.kinds)
    horizons = [each.horizon for each in samples if each.horizon is not None]
    if not horizons:
        fit = fit_shrunken(design, sample.logistic(), prior, flat_start(design, sample))
        return RegressionModel(encoding, "logistic", basis.table(fit.coefficients), (0.0,))
    cox = sample.cox(until=max(horizons))
    fit = fit_shrunken(design, cox, prior, np.zeros(design.width))
    shifts = tuple(cox.log_cumulative_hazard(fit.score, horizon) for horizon in horizons)
    return RegressionModel(encoding, "cox", basis.table(fit.coefficients), shifts)
