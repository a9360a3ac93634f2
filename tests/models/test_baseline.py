"""The plain regression that the other models must beat."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from riskcore.models.protocol import NoOptions
from riskcore.models.regression.fitting import fit_regression
from riskcore.models.regression.kind import REGRESSION
from riskcore.models.sample import Sample
from riskcore.models.training_set import TrainingSet
from riskcore.stats.outcome import outcome_of


def laboratory():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "age": random.normal(60, 10, 5000),
            "bilirubin": random.lognormal(0, 1, 5000),
            "excess": random.lognormal(0, 1, 5000) - 3,
            "nodes": random.geometric(0.25, 5000) - 1.0,
            "rare": random.random(5000) < 0.05,
        }
    )
    risk = expit(np.log(frame.bilirubin) + 0.03 * (frame.age - 60) - 1).to_numpy()
    return frame, risk, random.random(5000) < risk


def fitted(frame, event):
    return fit_regression(TrainingSet(frame, [Sample.of(outcome_of(event))]), NoOptions())


def test_a_skewed_measurement_enters_as_its_logarithm():
    frame, risk, event = laboratory()
    model = fitted(frame, event)
    assert np.abs(model.predict(frame)[:, 0] - risk).mean() < 0.02
    assert "“bilirubin”, “nodes”." in REGRESSION.describe(model, NoOptions())
    assert "skewed" not in REGRESSION.describe(fitted(frame[["age"]], event), NoOptions())


def test_neither_the_outcome_nor_the_unit_decides():
    frame, _, event = laboratory()
    straight = np.random.default_rng(1).random(5000) < expit(frame.bilirubin - 2).to_numpy()
    assert fitted(frame, straight).logged == fitted(frame, event).logged == ["bilirubin", "nodes"]
    scaled = frame.assign(bilirubin=1000 * frame.bilirubin, nodes=1000 * frame.nodes)
    assert fitted(scaled, event).predict(scaled) == pytest.approx(
        fitted(frame, event).predict(frame), abs=1e-3
    )
