"""From a plan to a paper, in the browser."""

import io
import zipfile

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from riskcore.formats.modelfile import study_from_bytes

pytestmark = pytest.mark.slow


def test_a_study_is_planned_with_no_data(tab):
    tab.open("plan")
    tab.field("Patients who have the event (%)").fill("17,4")
    tab.field("Parameters of all candidate predictors").fill("24")
    tab.field("Or expected Cox–Snell R²").fill("0.288")
    tab.field("Patients that you have").fill("500")
    tab.field("Patients that you have").press("Enter")
    tab.sees("you need at least 662 patients. Your 500 are too few.")
    tab.field("Expected AUC").fill("0.8")
    tab.field("Expected AUC").press("Enter")
    tab.sees("but not both")


def test_text_and_hiding_are_the_projects_and_reach_every_download(
    tab, new_tab, server, heart, workspace
):
    project = heart.project(workspace)
    other = new_tab(server)
    for each in (tab, other):
        each.open(f"report?project={project.id}")
        each.main.get_by_text("Write the title, setting").click()
        each.settle()
    other.stand_still()
    tab.field("Ethics").fill("Approved <b>twice</b>")
    word = zipfile.ZipFile(io.BytesIO(tab.download("Report as Word")))
    assert "Approved &lt;b&gt;twice&lt;/b&gt;" in word.read("word/document.xml").decode()
    other.field("Ethics").fill("Waived")
    other.field("Title").fill("A tale of two tabs")
    other.field("Title").press("Enter")
    other.sees("This was changed elsewhere, to “Approved <b>twice</b>”")
    other.settle()
    assert project.manuscript().texts == {
        "ethics": "Approved <b>twice</b>",
        "title": "A tale of two tabs",
    }
    expect(other.field("Ethics")).to_have_value("Waived")

    tab.field("Use in care").fill("Half a thought")
    project.revise(lambda old: old.with_text("usability", "A colleague's"))
    tab.sees("This was changed elsewhere, to “A colleague's”")
    expect(tab.field("Use in care")).to_have_value("Half a thought")
    tab.field("Use in care").blur()
    tab.click("Save it anyway")
    assert project.manuscript().texts["usability"] == "Half a thought"

    tab.tick("Hide small counts")
    assert study_from_bytes(tab.download("Model file")).manuscript == project.manuscript()
    tab.go("Risk table")
    tab.sees("counts under 5 are hidden")
    assert b"<8" in tab.download("Table as CSV")
    card = PdfReader(io.BytesIO(tab.download("Bedside card (PDF)"))).pages[0].extract_text()
    assert "rounded to the nearest 5" in " ".join(card.split())


def test_instability_is_measured_by_a_button_and_shown_for_a_patient(tab, heart, workspace):
    project = heart.project(workspace)
    tab.open(f"performance?project={project.id}")
    tab.unfold("How far the risks could move")
    tab.field("Resamples").fill("2000")
    tab.click("Measure instability")
    tab.sees("Refitting the models on resamples")
    tab.click("Cancel")
    tab.sees("Measuring instability was cancelled")
    tab.field("Resamples").fill("4")
    tab.click("Measure instability")
    tab.sees("Over 4 refits")
    assert len(project.versions()) == 1
    tab.go("Patient")
    tab.sees("(95% of 4 refits)")
