"""Readable, honestly validated clinical risk models. Only the names in `__all__` are public."""

from importlib import import_module
from typing import TYPE_CHECKING

from riskcore.errors import InputError
from riskcore.version import __version__

if TYPE_CHECKING:
    from riskcore.estimators.modular import ModularStratifier
    from riskcore.estimators.points import PointsScore
    from riskcore.estimators.tops import ToPsClassifier, ToPsSurvival
    from riskcore.gate.safepredict import SafePredict
    from riskcore.inputs.conditions import Condition
    from riskcore.library import load_study, read_table
    from riskcore.validation.evaluation import evaluate

__all__ = [
    "Condition",
    "InputError",
    "ModularStratifier",
    "PointsScore",
    "SafePredict",
    "ToPsClassifier",
    "ToPsSurvival",
    "__version__",
    "evaluate",
    "load_study",
    "read_table",
]

# Each is imported when it is first used, so that `riskcore --help` need not wait for pandas.
_HOMES = {
    "Condition": "inputs.conditions",
    "ModularStratifier": "estimators.modular",
    "PointsScore": "estimators.points",
    "SafePredict": "gate.safepredict",
    "ToPsClassifier": "estimators.tops",
    "ToPsSurvival": "estimators.tops",
    "evaluate": "validation.evaluation",
    "load_study": "library",
    "read_table": "library",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'riskcore' has no attribute '{name}'")
    return getattr(import_module(f"riskcore.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
