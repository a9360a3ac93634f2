"""The risk chart, the module editor's preview, and the question about missing values."""

import numpy as np
import pytest
from playwright.sync_api import expect

from riskcore.cohort.examples import intensive_care
from riskcore.cohort.question import Question
from riskcore.models.modular.explanation.rules import rules_of
from riskcore.models.modular.kind import MODULAR
from riskcore.study.settings import Settings
from riskcore.study.training.train import Upload
from tests.simulate import as_csv

pytestmark = pytest.mark.slow


def test_ticks_light_up_a_square_and_a_name_needs_no_training(tab, icu, workspace):
    project = icu.project(workspace)
    rows = icu.study.model(MODULAR).rows
    here = tab.main.locator(".square.here")
    tab.open(f"risk_table?project={project.id}")
    expect(here).to_contain_text(f"n = {rows.patients[0]:,.0f}")
    for line in rules_of(icu.study)[0].lines:
        tab.tick(line.text.replace("<", "<\u2060"))  # as `draw.literal` joins it
    expect(here).to_contain_text(f"n = {rows.patients[1]:,.0f}")
    tab.click("Clear the ticks")
    expect(here).to_contain_text(f"n = {rows.patients[0]:,.0f}")

    tab.go("Module editor")
    tab.type("Name of module 1", "Lungs")
    tab.sees("up to date")
    tab.go("Patient")
    tab.unfold("on the risk table")
    tab.sees("A. Lungs")
    expect(here).to_have_count(1)

    tab.go("Module editor")
    tab.click("Start blank")
    tab.choose("Column", "Age")
    tab.type("Value", 75)
    tab.click("Add")
    tab.sees(f"{(icu.frame['Age'] >= 75).sum():,} patients, of whom")
    tab.type("Cut-point of Age ≥ 75", 80)
    for text in ("Before your last change", "Not validated", "On if Age ≥ 80"):
        tab.sees(text)
    tab.click("Start blank")
    tab.click("Start from found modules")
    expect(tab.field("Name of module 1")).to_have_value("Lungs")


def test_telling_gaps_are_learnt_only_on_request(tab, workspace):
    frame = intensive_care(600)[["Age", "Lactate", "Albumin", "Died in hospital"]]
    skipped = (frame["Died in hospital"] == "Yes") & (np.arange(600) % 5 < 3)
    frame.loc[skipped, "Albumin"] = np.nan
    settings = Settings(question=Question("Died in hospital", ("Yes",)), folds=2, repeats=1)
    with workspace.creating("gaps") as project:
        project.set_data(Upload("gaps.csv", as_csv(frame)), settings)
    tab.open(f"train?project={project.id}")
    tab.click("Train the models")
    tab.sees("Training has finished", timeout=300_000)
    tab.click("settled")
    tab.sees("The models do not learn from that")
    assert not project.study(project.current()).learns_missing
    tab.click("Learn from it")
    tab.go("Train")
    tab.sees("Out of date")
    tab.click("Train the models")
    tab.sees("Version 2 is now in use", timeout=300_000)
    assert project.study(project.current()).learns_missing
