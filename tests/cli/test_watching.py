"""A model's life, by command."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from riskcore import Condition, load_study
from riskcore.cohort.examples import intensive_care
from riskcore.formats.modelfile import study_to_bytes
from riskcore.monitoring.version_in_use import version_in_use
from riskcore.preparation.steps import Preparation
from riskcore.report.content.patient import headline
from riskcore.study.whatif import assess_patient, similar_patients
from tests.monitoring.clinic import DIED, NEW, WORSE, Clinic
from tests.simulate import as_csv, trained

HERE = ("--workspace", "workspace")
PROJECT = ("--project", "study", *HERE)


@pytest.fixture
def clinic(command, icu, workspace):
    Path("m.riskcore").write_bytes(study_to_bytes(icu.study))
    Path("worse.csv").write_bytes(as_csv(WORSE))
    return Clinic(icu, workspace)


@pytest.fixture
def paused(clinic):
    clinic.both(WORSE)
    return clinic


def test_both_files_are_entered_or_neither_and_a_preview_enters_none(command, clinic):
    files = ("monitor", "study", *HERE, "--patients", "worse.csv", "--outcomes")
    Path("strangers.csv").write_bytes(as_csv(intensive_care(700)))
    assert command(*files, "strangers.csv").status == 2
    preview = command(*files, "worse.csv", "--preview", "--json")
    assert preview.json["status"] == "paused" and "600 would be added" in preview.err
    assert clinic.monitoring.recorded == 0
    found = command(*files, "worse.csv", "--json").json
    assert (found["paused_by"], "event rate" in found["changed"]) == ("outcomes", True)
    said = command("monitor", "study", *HERE, "--out", "list.csv").out
    assert f"About {found['outcomes_to_resume']:,} more outcomes" in said and "It paused on" in said
    assert len(pd.read_csv("list.csv")) == 600


@pytest.mark.usefixtures("blank_charts")
def test_a_pause_reaches_predict_and_the_report(command, paused):
    paused.retarget(0.9)
    assert "Paused" in command("predict", "m.riskcore", "worse.csv", "--out", "r.csv", *PROJECT).err
    assert set(pd.read_csv("r.csv")["decision"]) == {"refer"}
    command("report", "m.riskcore", "--out", "r.html", *PROJECT)
    assert "Paused. Recent errors" in Path("r.html").read_text("utf-8")


@pytest.mark.parametrize(
    "way", [("--override", "Agreed"), ("--recalibrate", "slope"), ("--retrain",)]
)
def test_an_update_is_shown_and_only_then_carried_out(command, paused, way):
    update = ("update", "study", *HERE, *way, "--latest", 300, "--json", "--out", "new.riskcore")
    shown = command(*update).json
    assert (shown["adopted"], shown["status"], shown["version"]) == (False, "paused", 1)
    assert not Path("new.riskcore").exists()
    done = command(*update, "--yes").json
    assert done["adopted"] and done.get("after") == shown.get("after")
    assert done["status"] == paused.status.state != "paused"
    assert load_study("new.riskcore").key == paused.study.key
    if "after" in done:
        assert done["before"]["oe_ratio"] > 3 and abs(done["after"]["oe_ratio"] - 1) < 0.1
        assert (done["status"] == "not_approved") == (not done["after"]["approved"])


@pytest.mark.usefixtures("blank_charts")
def test_a_recalibration_that_loses_approval_says_so_everywhere(command, clinic):
    shown = command("validate", "m.riskcore", "worse.csv", "--recalibrate", "intercept", "--json")
    after = shown.json["recalibration"]["after"]
    assert (after["approved"], after["referred"]) == (False, 1)
    assert "does not approve" in shown.json["warnings"][-1]
    adopt = ("--recalibrate", "intercept", "--out", "new.riskcore", "--adopt", *PROJECT)
    said = command("validate", "m.riskcore", "worse.csv", *adopt).out
    assert "does not approve" in said and "is far from the threshold" in said
    assert clinic.status.state == "not_approved"
    assert "Not approved" in command("predict", "new.riskcore", "worse.csv", "--out", "r.csv").err
    command("report", "new.riskcore", "--out", "r.html")
    page = Path("r.html").read_text("utf-8").split("From rows read")[0]
    assert "every patient is referred" in page and "Before and after recalibration" in page
    assert "The gate refers" not in page and "is useful" not in page


def test_a_recalibrated_version_keeps_its_target_and_compares_with_its_own_cohort(command, clinic):
    frame = intensive_care(3000, seed=4)
    frame["Age"] -= 12
    Path("other.csv").write_bytes(
        as_csv(frame[(frame[DIED] == "Yes") | (np.arange(3000) % 2 == 0)])
    )
    clinic.retarget(0.123)
    command("update", "study", *HERE, "--out", "own.riskcore")
    adopt = ("--recalibrate", "slope", "--adopt", "--json", *PROJECT)
    found = command("validate", "own.riskcore", "other.csv", *adopt).json
    study = clinic.study
    assert study.gate.plan.target == 0.123
    rate = round(100 * found["events"] / found["patients"])
    assert (
        f"recalibrated on it was {rate} in 100"
        in headline(study, assess_patient(study, {}))[0].text
    )
    assert similar_patients(study, 0.2) is not None
    command("update", "study", *HERE, "--out", "own.riskcore")
    command("predict", "own.riskcore", "other.csv", "--out", "r.csv")
    share = (pd.read_csv("r.csv")["decision"] == "refer").mean()
    assert share == pytest.approx(found["recalibration"]["after"]["referred"], abs=0.02)
    assert "were recalibrated on" in command("validate", "own.riskcore", "other.csv").out
    clinic.retarget(0.05)
    assert clinic.study.update.answering_after[study.chosen].referred > share


def test_a_lost_ledger_stops_the_commands_until_it_is_restored_from_a_backup(command, paused):
    assert command("backup", "--out", "safe", *HERE).status == 0
    for out in ("safe", "workspace/inside"):
        assert command("backup", "--out", out, *HERE).status == 2
    assert command("backup", "--out", "none", "--workspace", "mistyped").status == 2
    for name in ("ledger.sqlite", "ledger-copy.sqlite"):
        paused.project.path(name).unlink()
    predicted = command("predict", "m.riskcore", "worse.csv", "--out", "r.csv", *PROJECT)
    assert predicted.status == 2 and not Path("r.csv").exists()
    assert "deleted or emptied" in command("monitor", "study", *HERE).err
    assert command("restore", "study", *HERE).status == 2
    assert command("restore", "study", "--from", "safe", *HERE).status == 0
    assert command("monitor", "study", *HERE, "--json").json["status"] == "paused"
    shutil.rmtree("workspace")
    assert command("monitor", "study", "--workspace", "safe", "--json").json["patients"] == 600


def test_validating_beyond_a_keep_condition_and_on_training_patients(command, icu, workspace):
    frame = icu.frame[:900]
    keep = Preparation(keep=(Condition("Admission", "!=", "Surgical"),))
    study = trained(frame, replace(icu.study.settings, preparation=keep, folds=2, repeats=1))
    study.project(workspace)
    Path("m.riskcore").write_bytes(study_to_bytes(study.study))
    outside = int((frame["Admission"] == "Surgical").sum())
    inside = 900 - outside

    def validated(rows, *options):
        Path("rows.csv").write_bytes(as_csv(rows))
        found = command("validate", "m.riskcore", "rows.csv", "--json", *options).json
        warned = [each for each in found["warnings"] if "training patients" in each]
        return found["patients"], int(warned[0].split()[3]) if warned else 0

    assert validated(frame[::-1]) == (inside, inside)
    assert validated(frame, "--ignore-condition", "admission") == (900, inside)
    assert validated(frame, "--left-out", *PROJECT) == (outside, 0)
    mixed = pd.concat([frame[frame["Admission"] != "Surgical"][:40], NEW])
    assert validated(mixed, *PROJECT)[1] == 40
    assert validated(NEW, *PROJECT)[1] == 0
    Path("rows.csv").write_bytes(as_csv(frame[frame["Admission"] == "Surgical"]))
    assert "--ignore-condition" in command("validate", "m.riskcore", "rows.csv").err


@pytest.mark.slow
@pytest.mark.parametrize("way", [("--recalibrate", "intercept"), ("--retrain",)])
def test_an_update_can_take_a_threshold_that_suits_the_new_event_rate(command, clinic, icu, way):
    frame = intensive_care(1000, seed=6)
    risk = icu.study.predict(frame)["risk_tops"]
    died = np.random.default_rng(0).random(1000) < 8 * risk / (1 + 7 * risk)
    clinic.retarget(0.07)
    clinic.both(frame.assign(**{DIED: np.where(died, "Yes", "No")}))
    update = ("update", "study", *HERE, *way)
    assert command(*update, "--threshold", 40).status == 2
    assert command(*update, "--threshold", 0.4, "--yes", "--json").json["status"] == "answering"
    plan = clinic.study.gate.plan
    assert (plan.threshold, plan.chosen_target) == (0.4, None)
    assert version_in_use(clinic.project, clinic.project.info()).changes == []
    clinic.retarget(0.3)
    assert clinic.study.gate.plan.threshold == 0.4
