"""The points score."""

from collections.abc import Sequence
from numbers import Real
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from riskcore.arrays import Ints
from riskcore.errors import InputError
from riskcore.estimators.base import Data, RiskClassifier, WeightKind
from riskcore.estimators.docstrings import documented
from riskcore.models.points.fitting import fit_points
from riskcore.models.points.kind import PointsOptions
from riskcore.stats.arguments import parse_outcome


@documented
class PointsScore(RiskClassifier):
    """A few conditions, each worth 1 to 5 points, and a table from their total to the risk.

    Parameters
    ----------
    max_items : int, default 10
        The most conditions on the card, from 1 to 20. There are fewer if the data support no more.
    horizon : float or None, default None
        For a time-to-event outcome, the time by which risk is predicted, in the unit of follow-up.
    learn_missing : bool, default True
        Whether being missing may count as evidence. If not, a gap scores as the typical value does.
    $shared_parameters
        A forced column may still earn no points.

    Attributes
    ----------
    card_ : DataFrame
        One row an item: its `condition` and its `points`. A patient gets the points of every
        condition that they meet, so several cut-points of one column add up.
    risks_ : DataFrame
        The `risk` at each `total`, from 0 to the sum of all points.
    predictors_ : list of str
        The columns in use, in the order of choice. A data frame to predict for needs only these.
    classes_ : ndarray
        The two labels, sorted. The second is the event. With a `horizon`, False and True.
    $input_attributes

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from riskcore import PointsScore
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame(rng.random((5000, 3)) < 0.3, columns=["shock", "ckd", "smoker"]).astype(int)
    >>> died = rng.logistic(size=5000) < -2 + 2 * X["shock"] + X["ckd"]
    >>> model = PointsScore().fit(X, died)
    >>> print(model.card_)
       condition  points
    0  shock = 1       2
    1    ckd = 1       1
    >>> model.risks_["risk"].round(1).tolist()
    [0.1, 0.3, 0.5, 0.7]
    """

    def __init__(
        self,
        max_items: int = 10,
        *,
        horizon: float | None = None,
        learn_missing: bool = True,
        weight_kind: WeightKind = "counts",
        max_predictors: int | None = None,
        forced_predictors: Sequence[str] = (),
    ) -> None:
        self.max_items = max_items
        self.horizon = horizon
        self.learn_missing = learn_missing
        self.weight_kind = weight_kind
        self.max_predictors = max_predictors
        self.forced_predictors = forced_predictors

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self.horizon is not None:  # scikit-learn would try to stratify folds by follow-up
            tags.estimator_type = None
        return tags

    def fit(
        self,
        X: Data,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        competing: ArrayLike | None = None,
    ) -> Self:
        """Finds the card and its table, and returns the estimator.

        Parameters
        ----------
        X : DataFrame or 2-D array
            The predictors. Values may be missing, and a data frame may hold text categories.
        y : array-like
            Two labels, of which the one that sorts last is the event. With a `horizon`, a
            structured array of two fields: whether the event was seen, then the follow-up time.
        sample_weight : array-like, default None
            A weight for each row, read as `weight_kind` says. A row of weight 0 is left out.
        groups : array-like, default None
            Each row's patient. A patient's rows do not count as independent evidence.
        competing : Boolean array-like, default None
            With a `horizon`, true where follow-up ended in a competing event; `y` has no event
            there. The risks are then cumulative incidences.
        """
        options = PointsOptions(True, self.max_items)
        frame = self._frame(X, fitting=True)
        if self.horizon is None:
            if competing is not None or getattr(getattr(y, "dtype", None), "names", None):
                raise InputError(
                    "Follow-up times need a horizon, such as PointsScore(horizon=365)."
                )
            outcome, horizon = self._outcome(y), None
        elif isinstance(self.horizon, Real):
            outcome, horizon = parse_outcome(y, competing), float(self.horizon)
            self.classes_ = np.array([False, True])
        else:
            raise InputError(f"horizon must be one number, not {self.horizon!r}.")
        frame, samples = self._patients(frame, outcome, (horizon,), sample_weight, groups)
        self._had_competing = bool(outcome.prevented.any())
        self._model = fit_points(self._choose(frame, samples), options)
        return self

    @property
    def card_(self) -> pd.DataFrame:
        """Each item's condition and points."""
        check_is_fitted(self)
        conditions = pd.Series([item.condition for item in self._model.items], dtype=object)
        points = pd.Series([item.points for item in self._model.items], dtype=np.int64)
        return pd.DataFrame({"condition": conditions, "points": points})

    @property
    def risks_(self) -> pd.DataFrame:
        """The risk at each total."""
        check_is_fitted(self)
        risk = self._model.risk[:, 0]
        return pd.DataFrame({"total": np.arange(len(risk)), "risk": risk})

    def score(
        self,
        X: Data,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        competing: ArrayLike | None = None,
    ) -> float:
        """The accuracy, as for any classifier or, with a `horizon`, the censoring-weighted AUC there."""
        if self.horizon is None:
            return float(super().score(X, y, sample_weight))
        return self._auc(X, y, competing, sample_weight)

    def total(self, X: Data) -> Ints:
        """Each patient's points."""
        patients = self._new_patients(X)
        return self._model.total(patients)
