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
from riskcore.estimators.docstrings import documented
from riskcore.inputs.marks import Mark, check_values, summarised
from riskcore.inputs.schema import Input, plausible_range
from riskcore.inputs.values import require_columns
from riskcore.messages.notices import all_worded
from riskcore.models.encoding import Encoder, Number
from riskcore.models.options import Method
from riskcore.models.sample import Sample
from riskcore.models.tops.fitting import fit_tops
from riskcore.models.tops.kind import Loss, ToPsOptions
from riskcore.stats.arguments import parse_outcome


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
        weight_kind: WeightKind = "counts",
        max_predictors: int | None = None,
        forced_predictors: Sequence[str] = (),
    ) -> None:
        self.method = method
        self.n_trees = n_trees
        self.boosting = boosting
        self.random_state = random_state
        self.loss = loss
        self.max_depth = max_depth
        self.learn_missing = learn_missing
        self.weight_kind = weight_kind
        self.max_predictors = max_predictors
        self.forced_predictors = forced_predictors

    def _grow(self, frame: pd.DataFrame, samples: list[Sample]) -> Self:
        options = ToPsOptions(self.method, self.n_trees, self.boosting, self.loss, self.max_depth)
        self._model = fit_tops(self._choose(frame, samples), options, self._seed())
        self.n_leaves_ = len(self._model.trees[0][0].leaves)
        return self

    def notes(self, X: Data) -> list[str]:
        """Says what in these patients is unlike the training data: unseen levels, gaps, extreme values."""
        frame = self._new_patients(X)
        require_columns(frame.columns, self._model.encoding.names)
        predictors = self._model.encoding.predictors
        marks = [mark for each in predictors for mark in _marks(each, frame[each.name])]
        return all_worded(summarised(marks, len(frame)))


@documented
class ToPsClassifier(_ToPs, RiskClassifier):
    """A Tree of Predictors for a yes/no outcome: a tree with a regression in every node.

    Parameters
    ----------
    $tree_parameters
    $shared_parameters

    Attributes
    ----------
    predictors_ : list of str
        The columns in use, in the order of choice. A data frame to predict for needs only these.
    n_leaves_ : int
        The number of leaves in the first tree.
    classes_ : ndarray
        The two labels, sorted. The second is the event.
    $input_attributes

    Examples
    --------
    Age matters only after an emergency admission, so the tree splits once.

    >>> import numpy as np
    >>> import pandas as pd
    >>> from riskcore import ToPsClassifier
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"age": rng.uniform(40, 90, 1000), "emergency": rng.integers(0, 2, 1000)})
    >>> died = rng.logistic(size=1000) < -1 + 0.1 * (X["age"] - 65) * X["emergency"]
    >>> model = ToPsClassifier().fit(X, died)
    >>> model.n_leaves_
    2
    >>> new = pd.DataFrame({"age": [80, 80], "emergency": [0, 1]})
    >>> model.predict_proba(new)[:, 1].round(1)
    array([0.3, 0.6])
    """

    def fit(
        self,
        X: Data,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Grows the trees, and returns the estimator.

        Parameters
        ----------
        X : DataFrame or 2-D array
            The predictors. Values may be missing, and a data frame may hold text categories.
        y : array-like
            Two labels, of which the one that sorts last is the event.
        sample_weight : array-like, default None
            A weight for each row, read as `weight_kind` says. A row of weight 0 is left out.
        groups : array-like, default None
            Each row's patient. A patient's rows are held out together, and the refined method
            does not count them as independent evidence.
        """
        frame = self._frame(X, fitting=True)
        return self._grow(*self._patients(frame, self._outcome(y), (None,), sample_weight, groups))


@documented
class ToPsSurvival(_ToPs):
    """Trees of Predictors for a time-to-event outcome, grown separately for each horizon.

    Parameters
    ----------
    horizons : sequence of float, default ()
        The times by which risk is predicted, in the unit of follow-up. Give at least one. The first
        is primary: other risks are adjusted to it, so that they never fall with time.
    $tree_parameters
    $shared_parameters

    Attributes
    ----------
    predictors_ : list of str
        The columns in use, in the order of choice. A data frame to predict for needs only these.
    n_leaves_ : int
        The number of leaves in the first tree of the first horizon.
    $input_attributes

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from riskcore import ToPsSurvival
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"age": rng.uniform(40, 90, 1000)})
    >>> death = rng.exponential(5 * np.exp((65 - X["age"]) / 20))
    >>> last_seen = rng.uniform(0, 10, 1000)
    >>> y = np.rec.fromarrays([death <= last_seen, np.minimum(death, last_seen)])
    >>> model = ToPsSurvival(horizons=[1, 5]).fit(X, y)
    >>> model.predict_risk(pd.DataFrame({"age": [50, 80]})).round(1)
    array([[0.1, 0.4],
           [0.4, 0.9]])
    """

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
        weight_kind: WeightKind = "counts",
        max_predictors: int | None = None,
        forced_predictors: Sequence[str] = (),
    ) -> None:
        super().__init__(method, n_trees, boosting, random_state, loss=loss, max_depth=max_depth)
        self.learn_missing = learn_missing
        self.weight_kind = weight_kind
        self.max_predictors = max_predictors
        self.forced_predictors = forced_predictors
        self.horizons = horizons

    def fit(
        self,
        X: Data,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        competing: ArrayLike | None = None,
    ) -> Self:
        """Grows the trees of each horizon, and returns the estimator.

        Parameters
        ----------
        X : DataFrame or 2-D array
            The predictors. Values may be missing, and a data frame may hold text categories.
        y : structured array
            Two fields, of any names: whether the event was seen, then the follow-up time.
        sample_weight : array-like, default None
            A weight for each row, read as `weight_kind` says. A row of weight 0 is left out.
        groups : array-like, default None
            Each row's patient. A patient's rows are held out together, and the refined method
            does not count them as independent evidence.
        competing : Boolean array-like, default None
            True where follow-up ended in a competing event; `y` has no event there. The risks are
            then cumulative incidences.
        """
        horizons = tuple(np.array(self.horizons, dtype=float).ravel().tolist())
        if not horizons:
            raise InputError("Give at least one horizon, such as horizons=[365].")
        frame = self._frame(X, fitting=True)
        outcome = parse_outcome(y, competing)
        self._had_competing = bool(outcome.prevented.any())
        return self._grow(*self._patients(frame, outcome, horizons, sample_weight, groups))

    def predict_risk(self, X: Data) -> Floats:
        """The risks: one line a patient, one column a horizon, in the order given."""
        return self._risk(X)

    def predict(self, X: Data) -> Floats:
        """The risk at the first horizon."""
        return self._risk(X)[:, 0]

    def score(self, X: Data, y: ArrayLike, *, competing: ArrayLike | None = None) -> float:
        """The censoring-weighted AUC at the first horizon. `competing` is as in `fit`."""
        return self._auc(X, y, competing)


def _marks(encoder: Encoder, values: pd.Series) -> list[Mark]:
    input = Input(encoder.name, encoder.kind, learnt_missing=encoder.has_missing)
    if isinstance(encoder, Number):
        usual = (encoder.knots[0], encoder.knots[-1])
        plausible = plausible_range(usual[0], encoder.typical, usual[1])
        grades = usual if encoder.is_flag else ()
        return check_values(replace(input, usual=usual, plausible=plausible, grades=grades), values)
    unseen = np.flatnonzero(encoder.locate(values) == len(encoder.levels))
    marks = check_values(input, values)
    return [*marks, Mark("rare_level", input, unseen, None)] if len(unseen) else marks
