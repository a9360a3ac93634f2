"""The modular max-cut risk stratifier."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from riskcore.errors import InputError
from riskcore.estimators.base import Data, RiskClassifier, WeightKind
from riskcore.inputs.conditions import Condition
from riskcore.inputs.levels import says_yes
from riskcore.inputs.values import as_levels
from riskcore.models.modular.fitting import ModularOptions, fit_modular
from riskcore.models.modular.modules import Module
from riskcore.models.modular.rules import shortest_rule
from riskcore.models.options import Method
from riskcore.report.wording import all_worded


class ModularStratifier(RiskClassifier):
    """Yes/no modules whose outputs pick a row of a risk table. `modules=None` finds them.

    A condition is a `Condition`, or the name of a 0/1 column. With `discover=True`, found modules
    join the given ones, up to `max_modules` in all.

    >>> patients = pd.DataFrame({"ckd": [0, 0, 1, 1] * 25, "dialysis": [0, 1, 0, 1] * 25})
    >>> died = patients.any(axis=1)
    >>> ModularStratifier({"kidney": ["ckd", "dialysis"]}).fit(patients, died).rules_
    {'kidney': 'ckd = 1 or dialysis = 1'}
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
        weight_kind: WeightKind = "auto",
    ) -> None:
        self.modules = modules
        self.method = method
        self.random_state = random_state
        self.max_modules = max_modules
        self.discover = discover
        self.learn_missing = learn_missing
        self.weight_kind = weight_kind

    def fit(
        self,
        X: Data,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        frame = self._frame(X, fitting=True)
        frame, samples = self._patients(frame, self._outcome(y), (None,), sample_weight, groups)
        if not isinstance(self.modules, Mapping | None):
            raise InputError("modules must map each module's name to a list of its conditions.")
        given = tuple(
            _module(str(name), items, frame) for name, items in (self.modules or {}).items()
        )
        options = ModularOptions(
            self.method, given, self.discover or self.modules is None, self.max_modules
        )
        self._model = fit_modular(frame, samples, options, self.learn_missing, self._seed())
        self.modules_ = {module.name: list(module.conditions) for module in self._model.modules}
        self.solvers_ = {
            function.module.name: function.solver for function in self._model.functions
        }
        return self

    @property
    def rules_(self) -> dict[str, str]:
        """For each module, when its output is 1."""
        check_is_fitted(self)
        functions = self._model.functions
        return {
            f.module.name: shortest_rule(f.output).in_words(f.module.conditions) for f in functions
        }

    @property
    def risk_table_(self) -> pd.DataFrame:
        """One line a row, from the lowest risk to the highest. The index is the row's number."""
        check_is_fitted(self)
        rows = self._model.rows
        figures = pd.DataFrame(
            {
                "patients": rows.patients,
                "events": rows.events[:, 0],
                "risk": rows.risk[:, 0],
                "low": rows.low[:, 0],
                "high": rows.high[:, 0],
                "majority": rows.majority.astype(int),
                "note": rows.notes,
            }
        )
        names = [f"{name} (module)" if name in figures else name for name in self.modules_]
        outputs = pd.DataFrame(rows.outputs.astype(int), columns=names)
        return pd.concat([outputs, figures], axis=1).sort_values("risk", kind="stable")

    def notes(self, X: Data) -> list[str]:
        """Names the modules that some of these patients put in a state that training gave no evidence on."""
        patients = self._new_patients(X)
        return all_worded(self._model.remarks(patients))


def _module(name: str, items: Sequence[str | Condition], frame: pd.DataFrame) -> Module:
    conditions = []
    for item in [items] if isinstance(items, str | Condition) else items:
        conditions.append(item if isinstance(item, Condition) else _flag(name, str(item), frame))
    return Module(name, tuple(conditions))


def _flag(module: str, name: str, frame: pd.DataFrame) -> Condition:
    if name not in frame.columns:
        return Condition(name, "==", 1)  # refused later, along with every other unknown column
    column = frame[name]
    if column.dtype.kind in "biuf":
        values = column.to_numpy(dtype=float, na_value=np.nan)
        if ((values == 0) | (values == 1) | np.isnan(values)).all():
            return Condition(name, "==", 1)
    elif None not in (answers := [says_yes(level) for level in as_levels(column)[1]]):
        return Condition(
            name, "==", as_levels(column)[1][answers.index(True)] if True in answers else "yes"
        )
    raise InputError(
        f"The module “{module}” names “{name}”, which is not a 0/1 column. "
        f"Give a condition on it, such as Condition({name!r}, '>=', 1)."
    )
