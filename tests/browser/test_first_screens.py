"""What a clinician finds without scrolling, on a laptop."""

import re

import pytest
from playwright.sync_api import expect

from riskcore.cohort.examples import EXAMPLES, heart_failure
from riskcore.study.settings import Settings
from tests.simulate import trained

pytestmark = pytest.mark.slow


def test_results_set_the_threshold_and_patient_follows(new_tab, server, workspace):
    question = EXAMPLES["heart_failure"].question.choosing(None)
    made = trained(heart_failure(900), Settings(question=question, folds=2, repeats=1))
    project, tab = (
        made.project(workspace, "My ward"),
        new_tab(server, viewport={"width": 1366, "height": 768}),
    )

    def in_view(*texts):
        for text in texts:
            expect(tab.main.get_by_text(text).first).to_be_in_viewport(ratio=1)

    tab.open(f"performance?project={project.id}")
    assert tab.page.get_by_test_id("stSidebarNavLink").count() == 11
    counts = made.study.gate.tally.counts()
    in_view(
        "with an AUC of",
        f"{counts.caught} caught",
        "It expected the event",
        "depends most on",
        "(a default)",
    )
    in_view("Next: try a patient", "Nobody chose this threshold")
    tab.main.get_by_role("slider").press("ArrowRight")
    tab.settle()
    wrong = re.search(r"It is wrong about .*", tab.text())[0]
    tab.click(re.compile(r"Use \d+%"))
    tab.sees("The models were not trained again")
    assert (
        wrong in tab.text() and "(a default)" not in tab.text() and "Out of date" not in tab.text()
    )
    assert project.study(project.current()).gate.plan.threshold == pytest.approx(
        made.study.gate.plan.threshold + 0.01
    )

    tab.go("Patient")
    tab.type("Age", 83)
    in_view(
        "patients like this",
        "Enter at least",
        "Range:",
        "could change the decision",
        "What moves the risk",
    )
    tab.go("Data")
    tab.type("Decision threshold", 7)
    tab.go("Home")
    tab.sees("Out of date")
    tab.unfold("Rename, export")
    with tab.page.expect_download() as event:
        tab.click("Export the project")
    assert event.value.suggested_filename.startswith("My-ward-")
