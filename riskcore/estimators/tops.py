"""Trees of Predictors, for yes/no and for time-to-event outcomes."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from riskcore.arrays import Floats
from riskcore.cohort.encoding import require_columns
from riskcore.cohort.profile import as_notes, find_surprises
from riskcore.errors import InputError
from riskcore.estimators.base import Data, RiskClassifier, RiskEstimator
from riskcore.models.methods import Method
from riskcore.models.sample import Sample
from riskcore.models.tops.fitting import ToPsOptions, fit_tops
from riskcore.models.tops.path_weights import Loss
from riskcore.stats.outcome import Outcome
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
    ) -> None:
        self.method = method
        self.n_trees = n_trees
        self.boosting = boosting
        self.random_state = random_state
        self.loss = loss
        self.max_depth = max_depth
        self.learn_missing = learn_missing

    def _grow(self, frame: pd.DataFrame, samples: list[Sample]) -> Self:
        options = ToPsOptions(self.method, self.n_trees, self.boosting, self.loss, self.max_depth)
        self._model = fit_tops(frame, samples, options, self.learn_missing, self._seed())
        self.n_leaves_ = len(self._model.trees[0][0].leaves)
        return self

    def notes(self, X: Data) -> list[str]:
        """What in these patients is unlike the training data: unseen levels, gaps, extreme values."""
        check_is_fitted(self)
        frame = self._frame(X, fitting=False)
        require_columns(frame, self._model.encoding.names)
        return [str(note) for note in as_notes(find_surprises(self._model.encoding, frame))]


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
    ) -> None:
        super().__init__(
            method,
            n_trees,
            boosting,
            random_state,
            loss=loss,
            max_depth=max_depth,
            learn_missing=learn_missing,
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
        return self._grow(*self._patients(frame, Outcome.parse(y), horizons, sample_weight, groups))

    def predict_risk(self, X: Data) -> Floats:
        """One line a patient, one column a horizon, in the order given."""
        return self._risk(X)

    def predict(self, X: Data) -> Floats:
        """The risk at the first horizon."""
        return self._risk(X)[:, 0]

    def score(self, X: Data, y: ArrayLike) -> float:
        """The censoring-weighted AUC at the first horizon."""
        risk = self.predict(X)
        sample = Sample.of(Outcome.parse(y), self._model.horizons[0])
        return auc(sample.y > 0, risk, sample.weight)
