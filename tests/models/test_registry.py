"""A fourth model needs one file. Above the tests, this file is that model."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from riskcore.arrays import Floats
from riskcore.cohort.examples import EXAMPLES
from riskcore.formats.settings import settings_to_json
from riskcore.library import load_study
from riskcore.models.protocol import Model, ModelKind
from riskcore.models.registry import MODELS
from riskcore.study.settings import Settings
from riskcore.study.whatif import assess_patient


@dataclass(frozen=True)
class StumpOptions:
    column: str = "Age"


@dataclass(frozen=True)
class Stump(Model):
    column: str
    cut: float
    risks: Floats  # below and above the cut, at each horizon

    @property
    def inputs(self):
        return {self.column}

    def predict(self, frame):
        return self.risks[(frame[self.column] >= self.cut).to_numpy(int)]


def fit_stump(frame, samples, options, learn_missing, seed):
    cut = float(frame[options.column].median())
    side = (frame[options.column] >= cut).to_numpy(int)
    risks = [each.outcome.risk_by_group(each.horizon, side, 2, each.count)[0] for each in samples]
    return Stump(options.column, cut, np.column_stack(risks))


STUMP = ModelKind(
    key="stump",
    title="Stump",
    in_a_sentence="the stump",
    summary="one cut",
    complexity=0,
    fitted=Stump,
    options=StumpOptions,
    fit=fit_stump,
    describe=lambda model, options: f"A stump cut {model.column} at {model.cut:g}.",
)


@pytest.mark.parametrize("example", EXAMPLES)
def test_a_fourth_model_goes_everywhere(command, monkeypatch, example):
    monkeypatch.setitem(MODELS, STUMP.key, STUMP)
    frame = EXAMPLES[example].simulate()[:600]
    frame.to_csv("t.csv", index=False)
    question = replace(EXAMPLES[example].question, site=None)
    Path("s.json").write_text(
        settings_to_json(Settings(question=question, folds=2, repeats=1, chosen="stump")), "utf-8"
    )
    trained = command(
        "train", "t.csv", "--settings", "s.json", "--project", "p", "--out", "m.riskcore", "--json"
    )
    assert 0.5 < trained.json["models"]["stump"]["auc"] < 0.7
    study = load_study("m.riskcore")
    assert study.settings.of(STUMP) == StumpOptions()

    command("predict", "m.riskcore", "t.csv", "--project", "p", "--out", "p.csv")
    risk = pd.read_csv("p.csv").filter(like="risk_stump").iloc[:, 0]
    assert risk.to_numpy() == pytest.approx(study.model(STUMP).predict(frame)[:, 0])
    doubtful = study.predict(frame[:2].assign(Age=["old", "70"], Sex=["Male", "Other"]))
    assert (doubtful["reason"] == "check_input").tolist() == [True, False]
    assert assess_patient(study, {"Age": 90.0}).risks["stump"][0] == pytest.approx(risk.max())

    validated = command(
        "validate",
        "m.riskcore",
        "t.csv",
        "--recalibrate",
        "intercept",
        "--out",
        "r.riskcore",
        "--json",
    )
    assert (
        "the stump" in validated.json["verdict"]
        and "stump" in load_study("r.riskcore").recalibration
    )
    assert (
        command("monitor", "p", "--patients", "t.csv", "--outcomes", "t.csv", "--json").json[
            "patients"
        ]
        == 600
    )
    command("report", "m.riskcore", "--out", "r.html")
    assert all(
        text in Path("r.html").read_text("utf-8") for text in ("A stump cut Age", "ToPs − Stump")
    )

    monkeypatch.delitem(MODELS, STUMP.key)
    assert "lacks: “stump”" in command("report", "m.riskcore", "--out", "r.html").err
