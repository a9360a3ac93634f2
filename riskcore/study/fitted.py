"""The three models, fitted to the same patients."""

from dataclasses import dataclass

import pandas as pd

from riskcore.arrays import Floats, Ints
from riskcore.models.modular.fitting import fit_modular
from riskcore.models.modular.predictor import ModularModel
from riskcore.models.regression import RegressionModel, fit_regression
from riskcore.models.sample import Sample
from riskcore.models.tops.fitting import fit_tops
from riskcore.models.tops.predictor import ToPsModel
from riskcore.stats.outcome import Outcome
from riskcore.study.settings import Settings
from riskcore.validation.verdict import MODELS

Risks = dict[str, Floats]  # for each model, one line a patient and one column a horizon


@dataclass(frozen=True)
class Models:
    tops: ToPsModel
    modular: ModularModel
    regression: RegressionModel

    def predict(self, frame: pd.DataFrame) -> Risks:
        return {name: getattr(self, name).predict(frame) for name in MODELS}


def fit_models(
    frame: pd.DataFrame, outcome: Outcome, groups: Ints | None, settings: Settings
) -> Models:
    samples = [Sample.of(outcome, horizon, groups=groups) for horizon in settings.question.axis]
    missing = settings.learn_missing
    seed = settings.seed
    return Models(
        fit_tops(frame, samples, settings.tops, missing, seed),
        fit_modular(frame, samples, settings.modular, missing, seed),
        fit_regression(frame, samples, missing),
    )
