"""A model's life, in the app."""

import json
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from riskcore import Condition
from riskcore.cohort.examples import intensive_care
from riskcore.monitoring.ledger import history
from riskcore.preparation.steps import Preparation
from tests.monitoring.clinic import DIED, NEW, WORSE, Clinic, named
from tests.simulate import as_csv, trained

pytestmark = pytest.mark.slow


def drifted(icu):
    """The odds are 2.5 times what the model says, which recalibration mends."""
    frame = intensive_care(1000, seed=6)
    risk = icu.study.predict(frame)[f"risk_{icu.study.chosen}"]
    died = np.random.default_rng(0).random(1000) < 2.5 * risk / (1 + 1.5 * risk)
    return frame.assign(**{DIED: np.where(died, "Yes", "No")})


def test_a_pause_is_shown_explained_and_overridden(tab, icu, workspace, tmp_path):
    clinic = Clinic(icu, workspace)
    clinic.patients(WORSE)
    (tmp_path / "worse.csv").write_bytes(as_csv(WORSE))
    tab.open(f"monitor?project={clinic.project.id}")
    tab.upload("A file of outcomes", tmp_path / "worse.csv")
    tab.sees("would go from “answering” to “paused”")
    assert clinic.status.counted == 0
    tab.click("Record these outcomes")
    for text in ("It paused on", "What changed", "more outcomes if the model does as well"):
        tab.sees(text)
    tab.unfold("The ledger")
    tab.type("Find a patient", "sim-0007")
    tab.sees("Every entry for “SIM-0007”")
    tab.go("Gate")
    tab.sees("The gate now refers every patient")
    tab.go("New data")
    tab.upload("same predictors", tmp_path / "worse.csv")
    tab.sees("so the model is paused")
    tab.go("Monitor")
    tab.click("Override the pause")
    tab.sees("Say why")
    tab.type("Why may the model answer again?", "An outbreak, now over")
    tab.click("Override the pause")
    assert clinic.status.paused
    tab.click("Do it anyway")
    tab.sees("Resumed by an override: “An outbreak, now over”")


def test_an_update_is_seen_before_it_is_adopted(tab, icu, workspace):
    clinic = Clinic(icu, workspace)
    clinic.both(drifted(icu))
    tab.open(f"monitor?project={clinic.project.id}")
    tab.click("Recalibrate the intercept")
    tab.sees("Before and after")
    tab.click("Keep the present version")
    expect(tab.main.get_by_text("Before and after")).to_have_count(0)
    tab.click("Recalibrate intercept and slope")
    assert len(clinic.project.versions()) == 1
    tab.click("Use the recalibrated version")
    tab.sees("Version 2 (recalibrated)")
    tab.go("Gate")
    tab.unfold("Approval, and the target")
    tab.sees("Target error per 100 answers")
    tab.unfold("Stress test")
    tab.sees("cannot pause")
    tab.go("Report")
    assert b"SIM-0007" in tab.download("Risks as CSV")
    tab.go("Monitor")
    tab.click("Retrain on these patients")
    tab.sees("Version 3 is ready, and is not in use", 180_000)
    assert clinic.project.info().current == 2
    tab.click("Use version 3")
    tab.sees("Version 3 (retrained on recent patients)")


def test_a_lost_ledger_gives_no_decision_and_is_restored(tab, icu, workspace):
    clinic = Clinic(icu, workspace)
    clinic.both(WORSE)
    clinic.project.path("ledger.sqlite").unlink()
    tab.open(f"patient?project={clinic.project.id}")
    tab.sees("The ledger has been deleted or emptied")
    assert "No flag" not in tab.text()
    tab.go("Monitor")
    tab.click("Restore the ledger")
    tab.sees("600 patients recorded")
    assert clinic.status.paused


def test_a_colleagues_entries_do_not_refuse_a_click(tab, icu, workspace):
    clinic = Clinic(icu, workspace)
    tab.open(f"patient?project={clinic.project.id}")
    tab.unfold("Record this patient")
    tab.type("Patient identifier", "A")
    tab.stand_still()
    clinic.patients(named(NEW[:3], "other"))
    tab.press(tab.button("Record in the ledger"))
    tab.sees("Recorded “A”")
    assert len(history(clinic.project)) == 4


def test_a_correction_by_form_drops_no_value_unasked(tab, icu, workspace):
    clinic = Clinic(icu, workspace)
    clinic.patients(NEW[:1])
    tab.open(f"patient?project={clinic.project.id}")
    tab.unfold("Record this patient")
    tab.type("Patient identifier", "SIM-0001")
    tab.tick("This corrects an earlier entry")
    tab.click("Record in the ledger")
    tab.sees("A correction replaces the whole entry")
    tab.click("Load from the ledger")
    tab.type("Age", 41)
    tab.click("Record in the ledger")
    tab.sees("Corrected “SIM-0001”")
    first, second = map(json.loads, history(clinic.project)["inputs"])
    assert second == first | {"Age": 41}


def test_the_rows_left_out_can_be_validated_on(tab, icu, workspace, tmp_path):
    frame = icu.frame[:900]
    keep = Preparation(keep=(Condition("Admission", "!=", "Surgical"),))
    study = trained(frame, replace(icu.study.settings, preparation=keep, folds=2, repeats=1))
    outside = int((frame["Admission"] == "Surgical").sum())
    tab.open(f"new_data?project={study.project(workspace).id}")
    tab.tick(f"Validate on the rows left out of training ({outside})")
    tab.sees(f"of {outside} patients had the event")
    (tmp_path / "whole.csv").write_bytes(as_csv(frame))
    tab.upload("same predictors", tmp_path / "whole.csv")
    tab.sees(f"{900 - outside} training patients")
    tab.tick(f"Apply training's condition Admission ≠ Surgical, which leaves out {outside} rows")
    tab.sees("of 900 patients had the event")
