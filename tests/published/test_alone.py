"""A published model with no training: scoring, validation, approval, the ledger and the report."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from riskcore import evaluate, load_study
from riskcore.models.points.explanation import points_card
from riskcore.report.blocks import Listing, percent
from riskcore.report.charts.chart import Chart
from riskcore.report.documents import report
from riskcore.services.transfer import export_project, import_project
from riskcore.workspace.workspace import Workspace
from tests import designs, simulate
from tests.published.papers import TALLY, TIMED, WARD, followed, hazard, ward, ward_risk, written


@pytest.fixture
def defined(command):
    assert command("define", written(WARD), "--out", "m.riskcore", "--project", "p").status == 0
    frame = ward(1200)
    frame.to_csv("a.csv", index=False)
    return frame


def predicted(command, model, frame, *flags):
    frame.to_csv("new.csv", index=False)
    ended = command("predict", model, "new.csv", "--out", "p.csv", *flags)
    assert ended.status == 0, ended.err
    return pd.read_csv("p.csv", dtype={"reason": str, "decision_note": str}).fillna(
        {"reason": "", "decision_note": ""}
    )


def test_it_gives_risks_but_no_decision_until_local_patients_approve_it(command, defined):
    lacking = defined["urea"].isna()
    before = predicted(command, "m.riskcore", defined)
    assert before["risk_published"].to_numpy() == pytest.approx(ward_risk(defined), nan_ok=True)
    assert set(before["reason"][~lacking]) == {"not_approved"}
    assert before["decision_note"][lacking].str.contains("no value for “urea”").all()

    result = command("validate", "m.riskcore", "a.csv", "--out", "ok.riskcore", "--json").json
    known = defined[~lacking]
    assert (result["patients"], result["without_risk"]) == (len(known), lacking.sum())
    auc = roc_auc_score(known["died"], ward_risk(known))
    assert result["models"]["published"]["auc"] == pytest.approx(auc) and result["approved"]

    after = predicted(command, "ok.riskcore", defined)
    assert after["risk_published"].equals(before["risk_published"])
    answered = after[after["decision"] != "refer"]
    assert len(answered) > 0.75 * len(after) and set(after["reason"][lacking]) == {"check_input"}
    assert ((answered["decision"] == "flag") == (answered["risk_published"] >= 0.3)).all()


def test_patients_among_whom_it_fails_do_not_approve_it(command, defined):
    defined.assign(died=defined["died"].to_numpy()[::-1]).to_csv("b.csv", index=False)
    assert not command("validate", "m.riskcore", "b.csv", "--out", "no.riskcore", "--json").json[
        "approved"
    ]
    assert set(predicted(command, "no.riskcore", defined)["decision"]) == {"refer"}
    assert command("validate", "no.riskcore", "a.csv", "--json").json["approved"]


def test_other_codes_and_units_are_never_scored_silently(command, defined):
    spelt = defined.assign(smoke=defined["smoke"].map({"F": "Former", "N": "Never", "C": "Now"}))
    spelt.to_csv("b.csv", index=False)
    assert "no patient is" in command("validate", "m.riskcore", "b.csv").err
    assert "no patient here is" in command("predict", "m.riskcore", "b.csv", "--out", "p.csv").err
    mapped = command("validate", "m.riskcore", "b.csv", "--map-level", "smoke:Former=F", "--json")
    assert (
        mapped.json["models"] == command("validate", "m.riskcore", "a.csv", "--json").json["models"]
    )

    command("validate", "m.riskcore", "a.csv", "--out", "ok.riskcore")
    odd = pd.DataFrame(
        {"age": [70, 70, 840, 70], "urea": [9, 9, 9, 0], "smoke": ["f", "Former", "F", "F"]}
    )
    found = predicted(command, "ok.riskcore", odd)
    assert found["reason"].tolist() == ["", *["check_input"] * 3]
    assert "training" not in "".join(found["decision_note"]) and np.isnan(
        found["risk_published"][3]
    )


def test_a_stated_unit_converts_and_yes_and_no_are_numbers(command):
    changes = {"equation": "0.1 * crp + diabetes", "inputs": {"CRP": {"unit": "mg/dL"}}}
    command("define", written(WARD, **changes), "--out", "m.riskcore")
    frame = pd.DataFrame({"crp": ["2", "20 mg/L", "2", "2"], "diabetes": ["Yes", "1", "No", "F"]})
    risk = load_study("m.riskcore").predict(frame)["risk_published"]
    expected = 1 / (1 + np.exp(-np.array([1.2, 1.2, 0.2, np.nan])))
    assert risk.to_numpy() == pytest.approx(expected, nan_ok=True)


def test_a_cox_model_is_validated_at_each_horizon_and_in_another_unit(command):
    command("define", written(TIMED), "--out", "m.riskcore")
    frame = followed(1500)
    frame.to_csv("a.csv", index=False)
    risk = predicted(command, "m.riskcore", frame)[["risk_published_2", "risk_published_1"]]
    assert risk.to_numpy() == pytest.approx(1 - np.exp(-np.outer(hazard(frame), [2, 1])))
    y = np.rec.fromarrays([frame["status"] == "dead", frame["years"]])
    expected = evaluate(y, risk.iloc[:, 0], 2).oe_ratio.value
    frame.assign(years=frame["years"] * 365.25).to_csv("days.csv", index=False)
    assert "another unit" in command("validate", "m.riskcore", "days.csv").err
    for arguments in (["a.csv"], ["days.csv", "--time-unit", "days"]):
        result = command("validate", "m.riskcore", *arguments, "--json").json
        assert result["models"]["published"]["oe_ratio"] == pytest.approx(expected)
        assert result["threshold"] == pytest.approx(result["observed_risk"], rel=0.15)


def test_recalibration_mends_a_wrong_intercept(command):
    command("define", written(WARD, equation=WARD["equation"] + " - 1"), "--out", "m.riskcore")
    ward(3000).to_csv("a.csv", index=False)
    command("validate", "m.riskcore", "a.csv", "--recalibrate", "intercept", "--out", "r.riskcore")
    new = ward(200, 1)
    risk = predicted(command, "r.riskcore", new)["risk_published"].to_numpy()
    assert risk == pytest.approx(ward_risk(new), abs=0.03, nan_ok=True)


def test_competing_events_and_a_prevalence_are_allowed_for(command):
    frame = designs.relapse(900)
    frame.to_csv("a.csv", index=False)
    asked = designs.RELAPSE
    question = {
        "outcome": asked.outcome,
        "events": asked.events,
        "competing": asked.competing,
        "time": asked.time,
    }
    changes = {"equation": "0.3 * x0", "baseline_survival": {"1": 0.8}, "question": question}
    command("define", written(TIMED, **changes), "--out", "m.riskcore")
    ends = [frame[asked.outcome].isin(each) for each in (asked.events, asked.competing)]
    risk = 1 - 0.8 ** np.exp(0.3 * frame["x0"])
    expected = evaluate(np.rec.fromarrays([ends[0], frame[asked.time]]), risk, 1, competing=ends[1])
    result = command("validate", "m.riskcore", "a.csv", "--json").json["models"]["published"]
    assert result["brier"] == pytest.approx(expected.brier.value)

    command("define", written(WARD), "--out", "w.riskcore")
    ward(600, gaps=0).to_csv("b.csv", index=False)
    weighted = command("validate", "w.riskcore", "b.csv", "--prevalence", 0.1, "--json").json
    assert weighted["observed_risk"] == pytest.approx(0.1)


def test_the_ledger_keeps_a_patient_with_no_risk_and_can_approve_the_model(
    command, defined, tmp_path
):
    entered = ("monitor", "p", "--patients", "a.csv", "--outcomes", "a.csv", "--json")
    first = command(*entered).json
    assert (first["status"], first["outcomes"]) == ("not_approved", defined["urea"].count())
    assert command(*entered).json["patients"] == len(defined)
    assert (
        command("update", "p", "--recalibrate", "none", "--yes", "--json").json["status"]
        == "answering"
    )
    assert "neither approved" in command("update", "p", "--recalibrate", "none", "--yes").err

    later = ward(1500, 1)
    later.assign(died=1 - later["died"]).to_csv("b.csv", index=False)
    assert (
        command("monitor", "p", "--patients", "b.csv", "--outcomes", "b.csv", "--json").json[
            "status"
        ]
        == "paused"
    )
    copy = import_project(Workspace(tmp_path / "other"), export_project(Workspace(None).named("p")))
    assert copy.study(copy.current()).gate.plan.approved


@pytest.mark.slow
@pytest.mark.parametrize(("paper", "simulate"), [(WARD, ward), (TALLY, ward), (TIMED, followed)])
def test_the_report_says_what_is_known(command, paper, simulate):
    command("define", written(paper), "--out", "m.riskcore")
    simulate(600).to_csv("a.csv", index=False)
    command("validate", "m.riskcore", "a.csv", "--recalibrate", "slope", "--out", "r.riskcore")
    for model, said in (
        ("m", "No local patients have approved"),
        ("r", "It was recalibrated on a.csv"),
    ):
        for suffix in ("html", "xlsx"):
            assert command("report", f"{model}.riskcore", "--out", f"r.{suffix}").status == 0
        text = Path("r.html").read_text("utf-8")
        assert (
            said in text
            and paper["name"] in text
            and "cross-validat" not in text.split("<body")[1][:9000]
        )


def test_a_recalibrated_score_shows_the_risks_in_use_and_keeps_its_auc(command, defined):
    command("define", written(TALLY), "--out", "m.riskcore")
    flags = ("--prevalence", 0.05, "--recalibrate", "slope", "--out", "r.riskcore", "--json")
    update = command("validate", "m.riskcore", "a.csv", *flags).json["recalibration"]
    assert update["after"]["auc"] == update["before"]["auc"]
    study = load_study("r.riskcore")
    risk = study.predict(pd.DataFrame({"age": [70], "urea": [9], "smoke": ["F"]}))[
        "risk_published"
    ][0]
    card = points_card(study).sections[0].blocks
    (table,) = (block for block in card if isinstance(block, Listing))
    assert table.rows[-1] == ["4 or more", percent(risk), "70%"] and risk < 0.3


def test_hiding_keeps_back_how_few_had_no_risk(command):
    frame = ward(418, gaps=0)
    frame.assign(
        urea=frame["urea"].mask(frame.index < 2), age=frame["age"].astype(str) + " years"
    ).to_csv("a.csv", index=False)
    command("define", written(WARD, inputs={"age": {"unit": "years"}}), "--out", "m.riskcore")
    command("validate", "m.riskcore", "a.csv", "--out", "alone.riskcore")
    command("train", "a.csv", "--published", "m.json", "--out", "beside.riskcore")
    for name, telling in (("alone", r"\b418\b|\b2 patients"), ("beside", r"\b416\b|\b2 patients")):
        blocks = [
            b
            for part in report(
                simulate.written(load_study(f"{name}.riskcore"), hide_below=10)
            ).sections
            for b in part.blocks
        ]
        assert not re.search(telling, str([each for each in blocks if not isinstance(each, Chart)]))


def test_retraining_from_its_ledger_is_compared_with_it(command):
    ward(500, 1).to_csv("local.csv", index=False)
    later = ward(400, 2)
    later.assign(died=1 - later["died"]).to_csv("later.csv", index=False)  # so a new model decides
    command("define", written(WARD), "--out", "k.riskcore", "--project", "k")
    command("validate", "k.riskcore", "local.csv", "--project", "k", "--adopt")
    command("monitor", "k", "--patients", "later.csv", "--outcomes", "later.csv")
    ended = command("update", "k", "--retrain", "--yes")
    assert "Before and after" in ended.out and "Published model" in ended.out
