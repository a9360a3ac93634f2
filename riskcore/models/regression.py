"""The baseline: ridge logistic regression or, with follow-up, a ridge Cox regression for each kind of event."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from riskcore.arrays import Floats
from riskcore.models.additive import first_guess, flat_start
from riskcore.models.basis import Basis
from riskcore.models.cause_specific import Baseline, fit_cause_specific
from riskcore.models.encoding import Encoding, Number
from riskcore.models.filling import to_learn_from
from riskcore.models.protocol import Model, ModelKind, NoOptions
from riskcore.models.sample import Sample
from riskcore.models.shrinkage import Prior, fit_shrunken
from riskcore.stats.design import Design
from riskcore.stats.links import LEAST_RISK, Learner, to_risk
from riskcore.stats.outcome import CompetingRisks
from riskcore.stats.solver import Cholesky
from riskcore.text import quoted

_MOST_NAMED = 12


@dataclass(frozen=True)
class CompetingModel:
    slot_scores: Floats
    baseline: Baseline


@dataclass(frozen=True)
class RegressionModel(Model):
    encoding: Encoding
    learner: Learner
    slot_scores: Floats
    shifts: tuple[float, ...]  # added to the score, one a horizon; none with a competing event
    competing: CompetingModel | None = None

    def __post_init__(self) -> None:
        self.encoding.check_slots(self.slot_scores)
        if self.competing:
            self.encoding.check_slots(self.competing.slot_scores)

    @property
    def inputs(self) -> set[str]:
        rival = self.encoding.varying(self.competing.slot_scores) if self.competing else set()
        return self.encoding.varying(self.slot_scores) | rival

    @property
    def logged(self) -> list[str]:
        """The numbers that entered as logarithms, which are those whose scores are no straight line."""
        found = []
        for index, number in enumerate(self.encoding.predictors):
            if isinstance(number, Number) and len(knots := number.knots) > 2:
                scores = self.slot_scores[self.encoding.span(index)][:-1]
                line = np.interp(knots, [knots[0], knots[-1]], scores[[0, -1]])
                if np.abs(scores - line).max() > 1e-6 * np.ptp(scores) + 1e-12:
                    found.append(number.name)
        return found

    def predict(self, frame: pd.DataFrame) -> Floats:
        if self.competing:
            return self._incidences(self.competing, frame)[0].clip(LEAST_RISK, 1 - LEAST_RISK)
        score = self.encoding.score(self.slot_scores, self.encoding.locate(frame))
        return to_risk(self.learner, score[:, None] + np.array(self.shifts))

    def competing_share(self, frame: pd.DataFrame) -> Floats | None:
        """Of the patients like these who do not have the event, the share who have the competing one."""
        if self.competing is None:
            return None
        risk, other = self._incidences(self.competing, frame)
        return (other / np.maximum(1 - risk, LEAST_RISK)).clip(0, 1)

    def _incidences(self, competing: CompetingModel, frame: pd.DataFrame) -> tuple[Floats, Floats]:
        positions = self.encoding.locate(frame)
        scores = (self.encoding.score(each.slot_scores, positions) for each in (self, competing))
        return competing.baseline.incidences(*scores)


def _terms(encoding: Encoding, positions: Floats, sample: Sample) -> tuple[Basis, Design, Prior]:
    basis = Basis.fit(encoding, positions, sample, curves=False, logs=True)
    return basis, basis.design(positions), Prior(first_guess(basis), basis.kinds)


def score_errors(encoding: Encoding, positions: Floats, samples: Sequence[Sample]) -> Floats:
    """The standard error of each slot's score against the typical value, by Laplace's approximation."""
    basis, design, prior = _terms(encoding, positions, samples[0])
    cox = max(samples, key=lambda each: each.horizon or 0).cox()
    start = np.zeros(design.width) if cox else flat_start(design, samples[0])
    fit = fit_shrunken(design, cox or samples[0].logistic(), prior, start)
    covariance = Cholesky.of(fit.information, fit.penalty).solve(np.eye(design.width))
    return basis.slot_errors(covariance, encoding.typical_positions)


def fit_regression(
    frame: pd.DataFrame,
    samples: Sequence[Sample],
    options: NoOptions,
    learn_missing: bool = True,
    seed: int = 0,
) -> RegressionModel:
    """Fits the baseline regression. `samples` holds the same patients at each horizon."""
    sample = samples[0]
    encoding, frame = to_learn_from(frame, sample, learn_missing)
    positions = encoding.locate(frame)
    basis, design, prior = _terms(encoding, positions, sample)
    longest = max(samples, key=lambda each: each.horizon or 0)
    if isinstance(sample.outcome, CompetingRisks):
        horizons = [each.horizon for each in samples if each.horizon]
        own, rival, baseline = fit_cause_specific(design, longest, prior, horizons)
        competing = CompetingModel(basis.slot_scores(rival), baseline)
        return RegressionModel(encoding, "cox", basis.slot_scores(own), (), competing)
    cox = longest.cox()
    if cox is None:
        fit = fit_shrunken(design, sample.logistic(), prior, flat_start(design, sample))
        return RegressionModel(
            encoding, "logistic", basis.slot_scores(fit.coefficients), (sample.tilt,)
        )
    fit = fit_shrunken(design, cox, prior, np.zeros(design.width))
    shifts = tuple(cox.log_cumulative_hazard(fit.score, s.horizon) for s in samples if s.horizon)
    return RegressionModel(encoding, "cox", basis.slot_scores(fit.coefficients), shifts)


def _describe(model: RegressionModel, options: NoOptions) -> str:
    text = f"Ridge {'Cox' if model.learner == 'cox' else 'logistic'} regression was the baseline."
    if model.competing:
        text = "The baseline combined two ridge Cox regressions of the cause-specific hazards."
    if logged := model.logged:
        more = f" and {len(logged) - _MOST_NAMED} more" if len(logged) > _MOST_NAMED else ""
        text += (
            " In it, skewed measurements were transformed to a log scale, by a rule that does not look at "
            f"the outcome: {quoted(logged[:_MOST_NAMED])}{more}."
        )
    return text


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
