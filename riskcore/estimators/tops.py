"""Trees of Predictors, for yes/no and for time-to-event outcomes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from riskcore.arrays import Floats
from riskcore.errors import InputError
from riskcore.estimators.base import Data, RiskClassifier, RiskEstimator, WeightKind
from riskcore.inputs.marks import Mark, check_values, summarised
from riskcore.inputs.schema import Input, plausible_range
from riskcore.inputs.values import require_columns
from riskcore.models.encoding import Encoder, Number
from riskcore.models.options import Method
from riskcore.models.sample import Sample
from riskcore.models.tops.fitting import ToPsOptions, fit_tops
from riskcore.models.tops.path_weights import Loss
from riskcore.report.wording import all_worded
from riskcore.stats.outcome import parse_outcome
from riskcore.stats.ranking import auc


class _ToPs(RiskEstimator):
    def __init__(
        self,
        method: Method = "refined",
        n_trees: int = 1,
        boosting: bool = False,
        random_state: Any = 0,
        *,
        loss: Loss = "log_loss",
        max_depth: int = 3,
        learn_missing: bool = True,
        weight_kind: WeightKind = "auto",
    ) -> None:
        self.method = method
        self.n_trees = n_trees
        self.boosting = boosting
        self.random_state = random_state
        self.loss = loss
        self.max_depth = max_depth
        self.learn_missing = learn_missing
        self.weight_kind = weight_kind

    def _grow(self, frame: pd.DataFrame, samples: list[Sample]) -> Self:
        options = ToPsOptions(self.method, self.n_trees, self.boosting, self.loss, self.max_depth)
        self._model = fit_tops(frame, samples, options, self.learn_missing, self._seed())
        self.n_leaves_ = len(self._model.trees[0][0].leaves)
        return self

    def notes(self, X: Data) -> list[str]:
        """Says what in these patients is unlike the training data: unseen levels, gaps, extreme values."""
        frame = self._new_patients(X)
        require_columns(frame.columns, self._model.encoding.names)
        marks = [
            mark
            for each in self._model.encoding.predictors
            for mark in _marks(each, frame[each.name])
        ]
        return all_worded(summarised(marks, len(frame)))


class ToPsClassifier(_ToPs, RiskClassifier):
    """A tree with a regression in every node. `n_leaves_` counts the first tree's leaves.

    >>> from riskcore.cohort.examples import intensive_care
    >>> patients = intensive_care()
    >>> died = patients.pop("Died in hospital") == "Yes"
    >>> ToPsClassifier().fit(patients[["Age", "Admission", "Temperature"]], died).n_leaves_
    2
    """

    def fit(
        self,
        X: Data,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        frame = self._frame(X, fitting=True)
        return self._grow(*self._patients(frame, self._outcome(y), (None,), sample_weight, groups))


class ToPsSurvival(_ToPs):
    """One tree for each horizon. `y` is a structured array of event and time."""

    def __init__(
        self,
        horizons: Sequence[float] = (),
        method: Method = "refined",
        n_trees: int = 1,
        boosting: bool = False,
        random_state: Any = 0,
        *,
        loss: Loss = "log_loss",
        max_depth: int = 3,
        learn_missing: bool = True,
        weight_kind: WeightKind = "auto",
    ) -> None:
        super().__init__(
            method,
            n_trees,
            boosting,
            random_state,
            loss=loss,
            max_depth=max_depth,
            learn_missing=learn_missing,
            weight_kind=weight_kind,
        )
        self.horizons = horizons

    def fit(
        self,
        X: Data,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        horizons = tuple(np.array(self.horizons, dtype=float).ravel().tolist())
        if not horizons:
            raise InputError("Give at least one horizon, such as horizons=[365].")
        frame = self._frame(X, fitting=True)
        return self._grow(*self._patients(frame, parse_outcome(y), horizons, sample_weight, groups))

    def predict_risk(self, X: Data) -> Floats:
        """One line a patient, one column a horizon, in the order given."""
        return self._risk(X)

    def predict(self, X: Data) -> Floats:
        """The risk at the first horizon."""
        return self._risk(X)[:, 0]

    def score(self, X: Data, y: ArrayLike) -> float:
        """The censoring-weighted AUC at the first horizon."""
        risk = self.predict(X)
        sample = Sample.of(parse_outcome(y), self._model.horizons[0])
        return auc(sample.y > 0, risk, sample.weight)


def _marks(encoder: Encoder, values: pd.Series) -> list[Mark]:
    input = Input(encoder.name, encoder.kind, learnt_missing=encoder.has_missing)
    if isinstance(encoder, Number):
        usual = (encoder.knots[0], encoder.knots[-1])
        plausible = plausible_range(usual[0], encoder.typical, usual[1])
        return check_values(
            replace(
                input, usual=usual, plausible=plausible, grades=usual if encoder.is_flag else ()
            ),
            values,
        )
    unseen = np.flatnonzero(encoder.locate(values) == len(encoder.levels))
    return check_values(input, values) + [Mark("rare_level", input, unseen, None)] * bool(
        len(unseen)
    )
