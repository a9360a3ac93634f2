"""Readable, honestly validated clinical risk models. Only the names in `__all__` are public."""

from riskcore.cohort.conditions import Condition
from riskcore.errors import InputError
from riskcore.estimators.modular import ModularStratifier
from riskcore.estimators.tops import ToPsClassifier, ToPsSurvival
from riskcore.gate.safepredict import SafePredict
from riskcore.reading.files import read_table
from riskcore.study.modelfile import load_study
from riskcore.validation.evaluation import evaluate
from riskcore.version import __version__

__all__ = [
    "Condition",
    "InputError",
    "ModularStratifier",
    "SafePredict",
    "ToPsClassifier",
    "ToPsSurvival",
    "__version__",
    "evaluate",
    "load_study",
    "read_table",
]
