"""A further model needs its own folder, and a place in the registry."""

import io
from dataclasses import replace
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from riskcore.cohort.examples import EXAMPLES
from riskcore.exports.calculator import workbook
from riskcore.exports.calculator.files import calculator_file
from riskcore.formats.settings import settings_to_json
from riskcore.library import load_study
from riskcore.models.registry import MODELS
from riskcore.report.content.full_model import full_model
from riskcore.report.content.patient import risks_table
from riskcore.report.documents import report
from riskcore.study.settings import Settings
from riskcore.study.whatif import assess_patient
from tests.calculator.test_workbook import paste, results, worked
from tests.models.stump.kind import STUMP, StumpOptions
from tests.simulate import trained


@pytest.mark.parametrize("example", EXAMPLES)
def test_a_further_model_goes_everywhere(command, monkeypatch, example):
    monkeypatch.setitem(MODELS, STUMP.key, STUMP)
    frame = EXAMPLES[example].simulate()[:600]
    frame.to_csv("t.csv", index=False)
    question = replace(EXAMPLES[example].question, site=None)
    Path("s.json").write_text(
        settings_to_json(
            Settings(
                question=question,
                folds=2,
                repeats=1,
                chosen="stump",
                options={"stump": StumpOptions(True)},
            )
        ),
        "utf-8",
    )
    trained = command(
        "train", "t.csv", "--settings", "s.json", "--project", "p", "--out", "m.riskcore", "--json"
    )
    assert 0.5 < trained.json["models"]["stump"]["auc"] < 0.7
    study = load_study("m.riskcore")
    assert study.settings.of(STUMP) == StumpOptions(True)

    command("predict", "m.riskcore", "t.csv", "--project", "p", "--out", "p.csv")
    risk = pd.read_csv("p.csv").filter(like="risk_stump").iloc[:, 0]
    assert risk.to_numpy() == pytest.approx(study.model(STUMP).predict(frame)[:, 0])
    doubtful = study.predict(frame[:2].assign(Age=["old", "70"], Sex=["Male", "Other"]))
    assert (doubtful["reason"] == "check_input").tolist() == [True, False]
    old = assess_patient(study, {"Age": 90.0})
    assert old.risks["stump"][0] == pytest.approx(risk.max())
    assert risks_table(study, old).rows[-1][-1] == "At or above the cut"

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
    assert "A stump cut Age" in Path("r.html").read_text("utf-8")
    everything = repr(report(study, with_supplement=True))
    assert "ToPs − Stump" in everything and "The cut: Age" in everything

    assert "Stump" in [each.title for each in full_model(study)]
    typical = study.description.profile.reference()["Age"]
    assert (
        study.predict(frame[:2].assign(Age=[None, typical]))
        .filter(like="risk_stump")
        .iloc[:, 0]
        .nunique()
        == 1
    )

    monkeypatch.delitem(MODELS, STUMP.key)
    assert "lacks: “stump”" in command("report", "m.riskcore", "--out", "r.html").err


@pytest.mark.slow
def test_its_calculator_gives_its_risks(monkeypatch, tmp_path):
    monkeypatch.setitem(MODELS, STUMP.key, STUMP)
    monkeypatch.setattr(workbook, "_ROWS", (3,))
    question = replace(EXAMPLES["icu"].question, site=None)
    settings = Settings(
        question=question, folds=2, repeats=1, chosen="stump", options={"stump": StumpOptions(True)}
    )
    study = trained(EXAMPLES["icu"].simulate()[:600], settings).study
    book = openpyxl.load_workbook(io.BytesIO(calculator_file(study, ".xlsx")))
    cut = study.model(STUMP).condition.value
    paste(book, [{"Age": cut - 1}, {"Age": cut}])
    found = [row["risk_stump"] for row in results(worked(book, tmp_path), 2)]
    assert found == pytest.approx(study.model(STUMP).risks[:, 0])
