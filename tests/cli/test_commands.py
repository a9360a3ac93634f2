from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from riskcore import InputError, load_study
from riskcore.cohort.examples import heart_failure, intensive_care
from riskcore.formats.modelfile import study_to_bytes
from riskcore.formats.settings import settings_to_json

QUESTION = ("--outcome", "Died in hospital", "--event", "Yes")
FRAME = intensive_care(1500)[
    ["Patient ID", "Age", "Dialysis", "Ventilated", "Vasopressors", "Died in hospital"]
]


@pytest.fixture
def saved(command, icu):
    Path("m.riskcore").write_bytes(study_to_bytes(icu.study))
    intensive_care(300, seed=4).to_csv("new.csv", index=False)


def test_inspect(command):
    Path("t.csv").write_text(
        "id;hb;seen;ward;note;ok\n1;12,5;2024-01-31;a;;y\n2;-9;2024-02-01;b;;n\n3;9;;c;;y\n"
    )
    found = command("inspect", "t.csv", "--json", "--missing", "-9").json
    assert found["rows"] == 3 and any("decimal mark" in note for note in found["notes"])
    assert [(c["kind"], c["missing"]) for c in found["columns"]] == [
        ("number", 0),
        ("binary", 1),
        ("date", 1),
        ("category", 0),
        ("empty", 3),
        ("binary", 0),
    ]
    assert "3 rows" in command("inspect", "t.csv").out


def test_train_stores_no_patients_and_its_settings_repeat_it(command):
    FRAME.to_csv("t.csv", index=False)
    first = command(
        "train",
        "t.csv",
        *QUESTION,
        "--categorical",
        "dialysis",
        "--seed",
        3,
        "--out",
        "a.riskcore",
        "--json",
    ).json
    assert (first["patients"], first["events"]) == (
        1500,
        (FRAME["Died in hospital"] == "Yes").sum(),
    )
    assert all(
        0.6 < model["auc"] < 0.8 and model["calibration_slope"]
        for model in first["models"].values()
    )
    assert sorted(path.name for path in Path().iterdir()) == ["a.riskcore", "t.csv"]
    Path("s.json").write_text(settings_to_json(load_study("a.riskcore").settings), "utf-8")
    assert (
        command("train", "t.csv", "--settings", "s.json", "--out", "b.riskcore", "--json").json
        == first
    )


def test_time_to_event_from_training_to_report(command):
    heart_failure(1500)[["Age", "Sodium", "Days followed", "Status"]].to_csv("t.csv", index=False)
    trained = command(
        "train",
        "t.csv",
        "--outcome",
        "Status",
        "--event",
        "Died",
        "--time",
        "Days followed",
        "--horizon",
        365,
        "--horizon",
        90.5,
        "--verbose",
        "--out",
        "m.riskcore",
    )
    assert "Harrell's C" in trained.out
    assert command("predict", "m.riskcore", "t.csv", "--out", "p.csv").status == 0
    risks = pd.read_csv("p.csv")
    assert (risks["risk_tops_90.5"] <= risks["risk_tops_365"]).all()
    assert command("report", "m.riskcore", "--out", "r.HTML", "--hide-below", 5).status == 0
    assert "Counts are rounded to the nearest 5" in Path("r.HTML").read_text("utf-8")


def test_a_missing_option_is_named(command):
    ended = command("backup")
    assert (ended.status, "Missing option" in ended.err, "None" in ended.err) == (2, True, False)


def test_predict_keeps_the_input(command, saved, icu):
    frame = (
        pd.read_csv("new.csv").drop(columns="Died in hospital").assign(decision="=1+1", code="007")
    )
    frame.to_csv("new.csv", index=False, sep=";", decimal=",")
    ended = command("predict", "m.riskcore", "new.csv", "--out", "p.csv")
    out = pd.read_csv("p.csv", dtype={"code": str})
    assert list(out) == [
        *frame.rename(columns={"decision": "decision_input"}),
        "risk_tops",
        "risk_modular",
        "risk_regression",
        "decision",
        "reason",
        "decision_note",
    ]
    assert out.iloc[0][["decision_input", "code"]].tolist() == ["'=1+1", "007"]
    assert out["risk_tops"].to_numpy() == pytest.approx(icu.study.predict(frame)["risk_tops"])
    assert (
        set(out["decision"]) == {"flag", "no_flag", "refer"}
        and "Monitoring was not consulted" in ended.err
    )


def test_validate_and_recalibrate(command, saved):
    found = command(
        "validate",
        "m.riskcore",
        "new.csv",
        "--json",
        "--recalibrate",
        "intercept",
        "--out",
        "r.riskcore",
    ).json
    assert found["patients"] == 300 and found["models"]["tops"]["auc"] > 0.65
    assert command("validate", "r.riskcore", "new.csv", "--json").json["models"]["tops"][
        "oe_ratio"
    ] == pytest.approx(1)
    pd.read_csv("new.csv").query("`Died in hospital` == 'No'").to_csv("none.csv", index=False)
    assert (
        command("validate", "m.riskcore", "none.csv", "--json").json["models"]["tops"]["auc"]
        is None
    )
    assert (
        "not estimable" in command("validate", "m.riskcore", "none.csv", "--out", "v.riskcore").out
    )
    assert command("report", "v.riskcore", "--out", "r.html").status == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("inspect", "absent.csv"), "cannot be opened"),
        (("inspect", "m.riskcore"), "a riskcore model file, not a table"),
        (("inspect", "new.csv", "--encoding", "klingon"), "unknown"),
        (("train", "new.csv", "--out", "keep.csv"), "--outcome"),
        (
            ("train", "new.csv", "--outcome", "Age", "--event", "60", "--out", "keep.csv"),
            "different values",
        ),
        (("train", "new.csv", *QUESTION, "--out", "nowhere/m"), "folder that exists"),
        (("predict", "new.csv", "new.csv", "--out", "keep.csv"), "not a whole riskcore model"),
        (("predict", "m.riskcore", "keep.csv", "--out", "keep.csv"), "overwritten"),
        (("predict", "m.riskcore", "few.csv", "--out", "keep.csv"), "“Lactate”"),
        (("validate", "m.riskcore", "few.csv"), "“Lactate”"),
        (("report", "m.riskcore", "--out", "keep.csv"), ".html, .pdf, .docx or .xlsx"),
        (("monitor", "absent"), "no project “absent”"),
        (("--host-name", "ward.example"), "anyone on the network"),
    ],
)
def test_bad_input_ends_with_status_2_and_leaves_files_alone(command, saved, arguments, message):
    Path("keep.csv").write_text("kept")
    Path("few.csv").write_text("Age,Sex\n60,Male\n")
    ended = command(*arguments)
    assert (ended.status, ended.out, Path("keep.csv").read_text("utf-8")) == (2, "", "kept")
    assert message in ended.err and "Traceback" not in ended.err
    assert not list(Path().glob(".*.part"))


def test_a_long_run_says_what_to_expect_before_it_starts(command, monkeypatch):
    def stop(*_):
        raise InputError("Stopped before the first fit.")

    monkeypatch.setattr("riskcore.study.training.train.fit_and_validate", stop)
    random = np.random.default_rng(0)
    wide = pd.DataFrame(random.normal(size=(200, 400)).round(2)).add_prefix("x")
    wide.assign(y=np.arange(200) % 2).to_csv("wide.csv", index=False)
    wide.iloc[:, :5].assign(y=np.arange(200) % 2).to_csv("narrow.csv", index=False)
    options = ("--outcome", "y", "--event", 1, "--bootstrap", 400, "--out", "m.riskcore")
    wide_run, narrow_run = (
        command("train", file, *options, "--verbose") for file in ("wide.csv", "narrow.csv")
    )
    assert "This is a long run: 426 fits" in wide_run.err and "400 predictors" in wide_run.err
    assert "Stopped" in narrow_run.err and "long run" not in narrow_run.err
