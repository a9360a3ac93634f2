"""What the estimators share: turning scikit-learn's arguments into patients."""

import warnings
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from riskcore.arrays import Floats
from riskcore.errors import InputError
from riskcore.inputs.levels import Levels
from riskcore.inputs.values import as_levels, holds_numbers
from riskcore.models.options import check_choice
from riskcore.models.sample import Sample
from riskcore.models.selection import check_selection, choose_predictors
from riskcore.models.training_set import TrainingSet
from riskcore.stats.arguments import parse_outcome
from riskcore.stats.outcome import Horizon, Outcome, YesNo
from riskcore.stats.ranking import auc
from riskcore.stats.splitting import group_codes

Data = pd.DataFrame | ArrayLike
WeightKind = Literal["counts", "relative"]


class RiskEstimator(BaseEstimator):
    random_state: Any
    learn_missing: bool
    weight_kind: WeightKind
    max_predictors: int | None
    forced_predictors: Sequence[str]
    _model: Any
    _had_competing: bool

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def _frame(self, X: Data, fitting: bool) -> pd.DataFrame:
        """Turns X into a data frame. Named columns go by name, in any order; others by position."""
        if isinstance(X, pd.DataFrame):
            if len(repeated := X.columns[X.columns.duplicated()]):
                raise InputError(f"Two columns are called “{repeated[0]}”. Rename one.")
            named = all(isinstance(name, str) for name in X.columns)
            if named and not fitting and hasattr(self, "feature_names_in_"):
                return X
        if isinstance(X, pd.DataFrame) and X.size:
            validate_data(self, X, reset=fitting, skip_check_array=True)
            frame = X
        else:
            array = validate_data(self, X, reset=fitting, ensure_all_finite="allow-nan")
            frame = pd.DataFrame(array)
        numbered = [f"x{index}" for index in range(self.n_features_in_)]
        return frame.set_axis(list(getattr(self, "feature_names_in_", numbered)), axis=1)

    def _patients(
        self,
        frame: pd.DataFrame,
        outcome: Outcome,
        horizons: tuple[Horizon, ...],
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None,
    ) -> tuple[pd.DataFrame, list[Sample]]:
        if len(outcome) != len(frame):
            raise InputError(f"X has {len(frame):,} rows but y has {len(outcome):,}.")
        count = _counts(sample_weight, self.weight_kind, len(frame))
        codes = group_codes(groups, len(frame))
        if not (kept := count > 0).all():
            frame = frame[kept]
            outcome = outcome.take(kept)
            count = count[kept]
            codes = None if codes is None else codes[kept]
        worded = (name for name in frame.columns if not holds_numbers(frame[name]))
        self._levels = {name: as_levels(frame[name])[1] for name in worded}
        return frame, [Sample.of(outcome, horizon, count, codes) for horizon in horizons]

    def _choose(
        self, frame: pd.DataFrame, samples: list[Sample], kept: Sequence[str] = ()
    ) -> TrainingSet:
        """Sets `predictors_`, and gives the patients with those. `kept` are forced in, after the user's own."""
        patients = TrainingSet(frame, samples, self.learn_missing)
        most, names = self.max_predictors, list(frame.columns)
        first = [*check_selection(most, self.forced_predictors, names), *kept]
        self.predictors_ = names if most is None else choose_predictors(patients, most, first)
        return patients.only(self.predictors_)

    def _seed(self) -> int:
        if isinstance(self.random_state, int | np.integer):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _new_patients(self, X: Data) -> pd.DataFrame:
        """Turns X into patients to predict for, with each level spelt as in training."""
        check_is_fitted(self)
        frame = self._frame(X, fitting=False).copy(deep=False)
        for name in self._levels.keys() & set(frame.columns):
            positions, found = as_levels(frame[name])
            if not set(found) <= set(self._levels[name]):
                known = Levels(self._levels[name])
                spelt = [known.find(text) or text for text in found]
                frame[name] = np.array([*spelt, None])[positions]
        return frame

    def _risk(self, X: Data) -> Floats:
        patients = self._new_patients(X)
        return self._model.predict(patients)

    def _auc(
        self, X: Data, y: ArrayLike, competing: ArrayLike | None, weight: ArrayLike | None = None
    ) -> float:
        """The censoring-weighted AUC at the first horizon."""
        risk = self._risk(X)[:, 0]
        if self._had_competing and competing is None:
            warnings.warn(
                "The model was fitted with competing events, but is scored as if they were "
                "censoring. Pass competing to score too.",
                stacklevel=3,
            )
        count = _counts(weight, self.weight_kind, len(risk))
        sample = Sample.of(parse_outcome(y, competing), self._model.horizons[0], count)
        return auc(sample.y > 0, risk, sample.weight)


class RiskClassifier(ClassifierMixin, RiskEstimator):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _outcome(self, y: ArrayLike | None) -> Outcome:
        """Reads the labels and sets `classes_`, of which the second is the event."""
        if y is None:
            raise InputError("This estimator requires y to be passed, but the target y is None.")
        labels = column_or_1d(y, warn=True)
        if pd.isna(labels).any() or (labels.dtype.kind == "f" and np.isinf(labels).any()):
            raise InputError("y holds NaN or infinity. Leave out the patients who have no outcome.")
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) > 2:
            raise InputError(
                f"Only binary classification is supported, and y has {len(self.classes_)} values."
            )
        return YesNo(codes == 1)

    def predict_proba(self, X: Data) -> Floats:
        risk = self._risk(X)
        return np.hstack([1 - risk, risk])

    def predict(self, X: Data) -> NDArray[Any]:
        """The likelier class. A tie goes to the event."""
        likelier = self._risk(X)[:, 0] >= 0.5
        return self.classes_[likelier.astype(int)]


def _counts(sample_weight: ArrayLike | None, kind: WeightKind, rows: int) -> Floats:
    """Says how many patients each row is. Relative weights are scaled to a mean of 1."""
    check_choice("weight_kind", kind, WeightKind)
    if sample_weight is None:
        return np.ones(rows)
    weight = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weight.shape != (rows,) or (weight < 0).any():
        raise InputError(f"sample_weight must hold {rows:,} numbers, none of them negative.")
    if not weight.any():
        raise InputError("Every sample weight is zero. At least some must be above zero.")
    return weight if kind == "counts" else weight / weight[weight > 0].mean()
