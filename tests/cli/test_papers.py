"""Planning a study, and writing it up."""

import json
import zipfile
from pathlib import Path

import pytest

from riskcore import load_study
from riskcore.workspace.workspace import Workspace
from tests.simulate import logistic_cohort

TRAIN = ("train", "a.csv", "--outcome", "y", "--event", "1", "--out", "m.riskcore")


@pytest.fixture
def files(command):
    for name, seed in (("a.csv", 0), ("b.csv", 1)):
        frame, y = logistic_cohort(1503, 4, seed)
        frame.round(2).assign(y=y).to_csv(name, index=False)


def test_plan(command):
    given = ("plan", "--risk", 0.174, "--parameters", 24, "--expected-r2", 0.288, "--patients", 700)
    found = command(*given, "--json").json
    assert (found["development"]["needed"], found["development"]["enough"]) == (662, True)
    assert found["validation"]["enough"] is False and 0.88 < found["auc"] < 0.9
    assert "at least 662 patients. Your 700 are enough" in command(*given).out
    assert "development" not in command("plan", "--risk", 0.1, "--json").json
    refused = command(*given, "--expected-auc", 0.8)
    assert refused.status == 2 and "not both" in refused.err


@pytest.mark.slow
def test_bootstrap_gives_the_same_on_two_cores(command, files):
    plain = command(*TRAIN, "--json").json
    one, two = (command(*TRAIN, "--bootstrap", 4, "--jobs", jobs, "--json").json for jobs in (1, 2))
    assert one == two and one["refits"] == 4 and plain["models"]["tops"]["instability"] is None
    for key, model in one["models"].items():
        assert 0 < model["instability"] < 0.15 and 0 < model["decisions_changed"] < 0.3
        assert model["auc"] == plain["models"][key]["auc"]
    assert command(*TRAIN, "--bootstrap", 1).status == 2


@pytest.mark.slow
@pytest.mark.usefixtures("blank_charts")
def test_from_training_to_a_paper(command, files):
    trained = command(
        *TRAIN, "--expected-auc", 0.6, "--project", "p", "--workspace", "w", "--json"
    ).json
    assert trained["sample_size"]["parameters"] >= 4
    checked = command(
        "validate",
        "m.riskcore",
        "b.csv",
        "--recalibrate",
        "slope",
        "--out",
        "v.riskcore",
        "--json",
        "--workspace",
        "w",
    ).json
    assert checked["sample_size"]["needed"] == max(checked["sample_size"]["criteria"].values())
    Path("text.json").write_text(json.dumps({"texts": {"funding": "The ward's tea fund"}}), "utf-8")

    def report(*flags, model="v.riskcore"):
        assert command("report", model, "--out", "r.html", *flags).status == 0
        return Path("r.html").read_text("utf-8")

    paper = report("--manuscript", "text.json")
    assert all(
        each in paper
        for each in (
            "tea fund",
            "external cohort “b.csv”",
            "before and after updating",
            "AUC of 0.6",
        )
    )
    assert "expected AUC of 0.8" in report("--expected-auc", 0.8)

    project = Workspace(Path("w")).named("p")
    assert project.manuscript().expected.auc == 0.6
    project.revise(lambda old: type(old)({"ethics": "Approved on a Tuesday"}, 5))
    in_project = ("--project", "p", "--workspace", "w")
    paper = report(*in_project, model="m.riskcore")
    assert "Tuesday" in paper and "1,505 patients" in paper and "1,503" not in paper
    assert "1,503" in report(*in_project, "--hide-below", 0, model="m.riskcore")

    for name in ("r.docx", "figures.zip", "settings.json"):
        assert command("report", "v.riskcore", "--out", name).status == 0
    assert "word/document.xml" in zipfile.ZipFile("r.docx").namelist()
    assert zipfile.ZipFile("figures.zip").namelist()[0].startswith("figure-1-calibration")
    command("train", "a.csv", "--settings", "settings.json", "--out", "again.riskcore")
    assert load_study("again.riskcore").key == load_study("m.riskcore").key

    for text, told in (
        ('{"texts": {"fundng": "x"}}', "no topic “fundng”"),
        ("Title: x", "not JSON"),
    ):
        Path("text.json").write_text(text, "utf-8")
        refused = command("report", "v.riskcore", "--out", "r.html", "--manuscript", "text.json")
        assert refused.status == 2 and told in refused.err
