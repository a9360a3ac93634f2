"""The forms and the ledger ask first, and can take an entry back."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from riskcore.formats.modelfile import study_to_bytes
from riskcore.gate.states import Pause
from riskcore.monitoring.ledger import history
from tests.scoring.unit import older, unit
from tests.simulate import as_csv

pytestmark = pytest.mark.slow


def test_the_form_decides_only_from_entries_asks_about_a_date_and_is_cleared(tab, workspace):
    project = older().project(workspace)
    tab.open(f"patient?project={project.id}")
    tab.sees("Refer to a clinician")
    tab.type("age", 85)
    tab.type("lactate", 6)
    tab.choose("shock", "1")
    tab.sees("Flag: the risk")
    tab.unfold("Record this patient")
    tab.type("Patient identifier", "A1")
    tab.type("Date seen", "2062-01-05")
    tab.click("Record in the ledger")
    tab.sees("Is the date right?")
    assert history(project).empty
    tab.type("Date seen", "2026-01-05")
    tab.click("Record in the ledger")
    tab.sees("Recorded “A1”")
    expect(tab.field("lactate")).to_have_value("")

    tab.go("Monitor")
    tab.unfold("The ledger")
    tab.type("Find a patient", "A1")
    tab.click("Withdraw this patient")
    tab.click("Do it anyway")
    tab.sees("1 patient withdrawn")
    assert history(project)["decision"].tolist()[-1] == "withdrawn"


def test_monitor_asks_for_the_order_of_dates_and_about_blank_ones(tab, workspace, tmp_path):
    project = older().project(workspace)
    (file := tmp_path / "new.csv").write_bytes(
        as_csv(unit(30, 1).assign(seen=["", *["03/04/2024"] * 29]))
    )
    tab.open(f"monitor?project={project.id}")
    tab.upload("A file of patients", file)
    tab.choose("Date seen", "seen")
    tab.click("Day first")
    tab.click("Yes, record them as seen today")
    tab.click("Record these patients")
    tab.sees("30 added")
    assert (history(project)["seen"] == "2024-04-03").sum() == 29


def test_a_model_file_that_was_saved_during_a_pause_opens_paused(tab, tmp_path):
    paused = replace(older().study, pause=Pause("2026-01-05T10:00:00+00:00", 0.01, 0.2))
    (file := tmp_path / "paused.riskcore").write_bytes(study_to_bytes(paused))
    tab.open()
    tab.upload("Open a model file", file)
    tab.go("Monitor")
    tab.sees("It paused on")
    tab.sees("Paused, because")
