"""The baseline: ridge logistic regression, or ridge Cox regression when there is follow-up."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from riskcore.arrays import Floats
from riskcore.models.additive import first_guess, flat_start
from riskcore.models.basis import Basis
from riskcore.models.encoding import Encoding
from riskcore.models.protocol import Model, ModelKind, NoOptions
from riskcore.models.sample import Sample
from riskcore.models.shrinkage import Prior, fit_shrunken
from riskcore.stats.links import Learner, to_risk


@dataclass(frozen=True)
class RegressionModel(Model):
    encoding: Encoding
    learner: Learner
    slot_scores: Floats
    shifts: tuple[float, ...]  # added to the score, one a horizon

    def __post_init__(self) -> None:
        self.encoding.check_slots(self.slot_scores)

    @property
    def inputs(self) -> set[str]:
        return self.encoding.varying(self.slot_scores)

    def predict(self, frame: pd.DataFrame) -> Floats:
        score = self.encoding.score(self.slot_scores, self.encoding.locate(frame))
        return to_risk(self.learner, score[:, None] + np.array(self.shifts))


def fit_regression(
    frame: pd.DataFrame,
    samples: Sequence[Sample],
    options: NoOptions,
    learn_missing: bool = True,
    seed: int = 0,
) -> RegressionModel:
    """Fits the baseline regression. `samples` holds the same patients at each horizon."""
    sample = samples[0]
    encoding = Encoding.fit(frame, sample.count, learn_missing)
    positions = encoding.locate(frame)
    basis = Basis.fit(encoding, positions, sample, curves=False)
    design = basis.design(positions)
    prior = Prior(first_guess(basis), basis.kinds)
    cox = max(samples, key=lambda each: each.horizon or 0).cox()
    if cox is None:
        fit = fit_shrunken(design, sample.logistic(), prior, flat_start(design, sample))
        return RegressionModel(encoding, "logistic", basis.slot_scores(fit.coefficients), (0.0,))
    fit = fit_shrunken(design, cox, prior, np.zeros(design.width))
    shifts = tuple(cox.log_cumulative_hazard(fit.score, s.horizon) for s in samples if s.horizon)
    return RegressionModel(encoding, "cox", basis.slot_scores(fit.coefficients), shifts)


def _describe(model: RegressionModel, options: NoOptions) -> str:
    return f"Ridge {'Cox' if model.learner == 'cox' else 'logistic'} regression was the baseline."


REGRESSION = ModelKind(
    key="regression",
    title="Regression",
    in_a_sentence="plain regression",
    summary="the plain baseline that the others must beat",
    complexity=2,
    fitted=RegressionModel,
    options=NoOptions,
    fit=fit_regression,
    describe=_describe,
)
