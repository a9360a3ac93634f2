"""The modular max-cut risk stratifier."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from riskcore.errors import InputError
from riskcore.estimators.base import Data, RiskClassifier, WeightKind
from riskcore.estimators.docstrings import documented
from riskcore.inputs.conditions import Condition
from riskcore.inputs.levels import says_yes
from riskcore.inputs.phrases import Domain, Domains, Phrasing
from riskcore.inputs.values import as_levels
from riskcore.messages.notices import all_worded
from riskcore.models.modular.checklist import checklist
from riskcore.models.modular.fitting import fit_modular
from riskcore.models.modular.kind import ModularOptions
from riskcore.models.modular.modules import Module, check_modules
from riskcore.models.modular.possible import possible_rows
from riskcore.models.options import Method


@documented
class ModularStratifier(RiskClassifier):
    """A risk table for a yes/no outcome, whose row is picked by a few yes/no modules.

    Parameters
    ----------
    modules : mapping or None, default None
        Each module's name and its conditions, up to 10. A condition is a `Condition`, or the name
        of a 0/1 or yes/no column. None finds the modules from the data.
    method : {"refined", "published"}, default "refined"
        "refined" fits up to 12 modules by likelihood, keeps each one the way round it was given,
        and shrinks the rows' risks toward an additive model of all columns. "published"
        uses the paper's maximum cut, and each row's own event rate.
    random_state : int, RandomState or None, default 0
        Seeds the searches.
    max_modules : int, default 4
        Modules are found until there are at most this many in all, from 1 to 6.
    discover : bool, default False
        Whether found modules join the given ones.
    learn_missing : bool, default True
        Whether being missing may count as evidence when modules are found and refined.
    $shared_parameters
        So do the columns of the given modules, which are always kept.

    Attributes
    ----------
    modules_ : dict
        Each module's conditions.
    rules_ : dict
        For each module, when its output is 1, as a checklist.
    risk_table_ : DataFrame
        Each row's outputs, patients, events, risk, 95% interval and note. `majority` is 1 if at
        least half of its training patients had the event or, with none, if its risk is at least a half.
        `possible` is False for a row that no patient can be in, whose note is "cannot occur".
    solvers_ : dict
        How each module's rule was found: "likelihood", "exact cut" or "seeded search".
    predictors_ : list of str
        The columns in use, in the order of choice. A data frame to predict for needs only these.
    classes_ : ndarray
        The two labels, sorted. The second is the event.
    $input_attributes

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from riskcore import Condition, ModularStratifier
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame(rng.random((1000, 2)) < 0.3, columns=["ckd", "dialysis"]).astype(int)
    >>> X["age"] = rng.uniform(40, 90, 1000)
    >>> died = rng.random(1000) < 0.1 + 0.4 * (X["ckd"] | X["dialysis"]) + 0.2 * (X["age"] >= 75)
    >>> modules = {"kidney": ["ckd", "dialysis"], "old": [Condition("age", ">=", 75)]}
    >>> model = ModularStratifier(modules).fit(X, died)
    >>> model.rules_
    {'kidney': 'any of: ckd = 1; dialysis = 1', 'old': 'age ≥ 75'}
    >>> model.risk_table_["risk"].round(1).tolist()
    [0.1, 0.3, 0.5, 0.7]
    """

    def __init__(
        self,
        modules: Mapping[str, Sequence[str | Condition]] | None = None,
        method: Method = "refined",
        random_state: Any = 0,
        *,
        max_modules: int = 4,
        discover: bool = False,
        learn_missing: bool = True,
        weight_kind: WeightKind = "counts",
        max_predictors: int | None = None,
        forced_predictors: Sequence[str] = (),
    ) -> None:
        self.modules = modules
        self.method = method
        self.random_state = random_state
        self.max_modules = max_modules
        self.discover = discover
        self.learn_missing = learn_missing
        self.weight_kind = weight_kind
        self.max_predictors = max_predictors
        self.forced_predictors = forced_predictors

    def fit(
        self,
        X: Data,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learns the modules' rules and the risk table, and returns the estimator.

        Parameters
        ----------
        X : DataFrame or 2-D array
            The predictors. Values may be missing, and a data frame may hold text categories.
        y : array-like
            Two labels, of which the one that sorts last is the event.
        sample_weight : array-like, default None
            A weight for each row, read as `weight_kind` says. A row of weight 0 is left out.
        groups : array-like, default None
            Each row's patient. A patient's rows do not count as independent evidence.
        """
        frame = self._frame(X, fitting=True)
        frame, samples = self._patients(frame, self._outcome(y), (None,), sample_weight, groups)
        if not isinstance(self.modules, Mapping | None):
            raise InputError("modules must map each module's name to a list of its conditions.")
        modules = self.modules or {}
        domains = cache(partial(_domain, frame))
        given = tuple(_module(str(name), items, frame, domains) for name, items in modules.items())
        discover = self.discover or self.modules is None
        options = ModularOptions(self.method, given, discover, self.max_modules)
        check_modules(given, list(frame.columns))
        named = [condition.column for module in given for condition in module.conditions]
        self._model = fit_modular(self._choose(frame, samples, named), options, self._seed())
        self.modules_ = {module.name: list(module.conditions) for module in self._model.modules}
        self._domains = {name: domains(name) for name in self._model.inputs}
        self.solvers_ = {each.module.name: each.solver for each in self._model.functions}
        return self

    @property
    def rules_(self) -> dict[str, str]:
        """For each module, when its output is 1."""
        check_is_fitted(self)
        phrasing = Phrasing(str, self._domains.__getitem__)
        return {f.module.name: str(checklist(f, phrasing)) for f in self._model.functions}

    @property
    def risk_table_(self) -> pd.DataFrame:
        """The risk table, from the lowest risk to the highest. The index is the row's number."""
        check_is_fitted(self)
        rows = self._model.rows
        possible = possible_rows(self._model, self._domains.__getitem__)
        figures = pd.DataFrame(
            {
                "patients": rows.patients,
                "events": rows.events[:, 0],
                "risk": rows.risk[:, 0],
                "low": rows.low[:, 0],
                "high": rows.high[:, 0],
                "majority": rows.majority.astype(int),
                "note": np.where(possible, rows.notes, "cannot occur"),
                "possible": possible,
            }
        )
        names = [f"{name} (module)" if name in figures else name for name in self.modules_]
        outputs = pd.DataFrame(rows.outputs.astype(int), columns=names)
        return pd.concat([outputs, figures], axis=1).sort_values("risk", kind="stable")

    def notes(self, X: Data) -> list[str]:
        """Names the modules that some of these patients put in a state that training gave no evidence on."""
        patients = self._new_patients(X)
        return all_worded(self._model.remarks(patients))


def _domain(frame: pd.DataFrame, name: str) -> Domain:
    return Domain.of(frame[name])


def _module(
    name: str, items: Sequence[str | Condition], frame: pd.DataFrame, domains: Domains
) -> Module:
    listed = [items] if isinstance(items, str | Condition) else items
    conditions = (
        c if isinstance(c, Condition) else _flag(name, str(c), frame, domains) for c in listed
    )
    return Module(name, tuple(conditions))


def _flag(module: str, name: str, frame: pd.DataFrame, domains: Domains) -> Condition:
    if name not in frame.columns:
        return Condition(name, "==", 1)  # refused later, along with every other unknown column
    column = frame[name]
    if column.dtype.kind in "biuf":
        if domains(name).values == (0, 1):
            return Condition(name, "==", 1)
    elif None not in (answers := [says_yes(level) for level in as_levels(column)[1]]):
        yes = as_levels(column)[1][answers.index(True)] if True in answers else "yes"
        return Condition(name, "==", yes)
    raise InputError(
        f"The module “{module}” names “{name}”, which is not a 0/1 column. "
        f"Give a condition on it, such as Condition({name!r}, '>=', 1)."
    )
