"""What is downloaded or recorded is what the page shows, and every page says what that is."""

import io
import re
from itertools import pairwise

import pandas as pd
import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from riskcore.cohort.examples import intensive_care
from riskcore.editing import columns, levels, question
from riskcore.models.tops.kind import TOPS
from riskcore.monitoring.ledger import history
from riskcore.study.settings import Settings
from riskcore.study.training.train import Upload, with_chosen
from riskcore.study.whatif import assess_patient
from riskcore.workspace.editor import Editor
from riskcore.workspace.runs import Runs
from tests.browser.driver import READING_PAGES
from tests.editing.desk import ASKED, Desk, ward
from tests.simulate import as_csv

pytestmark = pytest.mark.slow


def risk(study, **values):
    patient = pd.DataFrame([study.description.profile.reference() | values])
    return study.predict(patient)[f"risk_{study.chosen}"][0]


def text_of(pdf):
    return " ".join(" ".join(p.extract_text() for p in PdfReader(io.BytesIO(pdf)).pages).split())


def test_a_value_that_was_only_typed_is_pinned_printed_and_recorded(tab, icu, workspace):
    project = icu.project(workspace)
    tab.open(f"patient?project={project.id}")
    tab.unfold("Record this patient")
    tab.field("Creatinine").fill("1,5")
    tab.click("Pin this scenario")
    tab.field("Creatinine").fill("4.4")
    page = text_of(tab.download("PDF for the record"))
    pinned, now = (f"{risk(icu.study, Creatinine=value):.1%}" for value in (1.5, 4.4))
    assert f"Creatinine 1.5 4.4 Risk: ToPs {pinned} {now}" in page

    tab.field("Patient identifier").fill("A-1")
    tab.field("Lactate").fill("6,000")
    tab.click("Record in the ledger")
    tab.sees("Lactate: “6,000” could be 6 or 6000")
    tab.sees("No risk is shown")
    tab.field("Lactate").fill("6")
    tab.button("Record in the ledger").click(delay=400)
    tab.sees("Recorded “A-1”")
    assert history(project)["risk"].tolist() == [risk(icu.study, Creatinine=4.4, Lactate=6)]


def test_the_form_follows_the_version_and_outlives_a_reload(tab, new_tab, server, icu, workspace):
    project = icu.project(workspace)
    tab.open(f"patient?project={project.id}")
    tab.type("Creatinine", 3)
    tab.click("Pin this scenario")
    tab.choose("Dialysis", "Yes")
    tab.unfold("Record this patient")
    tab.type("Patient identifier", "A-1")
    tab.stand_still()
    other = new_tab(server)
    other.open(f"performance?project={project.id}")
    other.unfold("Let another model")
    other.main.get_by_test_id("stRadio").get_by_text("Risk table").click()
    other.sees("Until you confirm")
    assert len(project.versions()) == 1
    other.click("Let the risk table decide")
    other.go("Train")
    other.sees("Decisions will come from the risk table")
    tab.press(tab.button("Record in the ledger"))
    tab.sees("Nothing was done")
    tab.sees("Version 2 was put in use elsewhere")
    assert history(project).empty
    tab.click("Record in the ledger")
    expected = risk(with_chosen(icu.study, "modular"), Creatinine=3, Dialysis="Yes")
    assert history(project)["risk"].tolist() == [expected]

    tab.type("Creatinine", 3)
    other.go("Patient")
    other.type("Creatinine", 0.7)
    tab.page.reload()
    tab.sees("Pinned against now")
    tab.unfold(re.compile("The other models"))
    tab.sees("Risk table (decides)")
    expect(tab.field("Creatinine")).to_have_value("3")
    assert "Creatinine" not in tab.page.evaluate("JSON.stringify([sessionStorage, localStorage])")


def test_the_form_and_its_pin_follow_a_new_name_and_label(tab, workspace):
    desk = Desk(workspace, as_csv(ward()), Settings(question=ASKED))
    desk.apply(levels.label_value(desk.table, "sex", "1", "Male"))
    desk.train()
    tab.open(f"patient?project={desk.project.id}")
    tab.type("temp", 36)
    tab.choose("sex", "Male")
    tab.click("Pin this scenario")
    tab.type("temp", 39)
    desk.apply(levels.label_value(desk.table, "sex", "1", "M"))
    desk.apply(columns.rename(desk.table, "temp", "Heat"))
    study = desk.train()
    expect(tab.field("Heat")).to_have_value("39")
    for heat in (36, 39):
        tab.sees(f"{assess_patient(study, {'Heat': heat, 'sex': 'M'}).risks['tops'][0]:.1%}")
    assert "unseen" not in tab.text()


def test_reports_hide_what_the_page_says_and_failures_are_not_audited(tab, icu, workspace):
    project = icu.project(workspace)
    tab.open(f"report?project={project.id}")
    tab.tick("Hide small counts")
    tab.field("Hide counts under").fill("11")
    assert b"Counts are rounded to the nearest 15" in tab.download("Report as HTML")
    tab.go("Gate")
    tab.go("Report")
    expect(tab.field("Hide counts under")).to_have_value("11")
    tab.field("Hide counts under").fill("few")
    tab.click("Report as PDF")
    tab.sees("A value in “Hide counts under” was not saved")
    tab.click("Put it back")
    project.path(project.current().held_out).unlink()
    tab.click("Risks as CSV")
    tab.sees("stored files is damaged or gone")
    downloads = [action for *_, action in project.audit_trail() if "downloaded" in action]
    assert downloads == ["downloaded risk-report.html"]


def test_every_page_says_that_its_model_is_out_of_date(tab, icu, workspace):
    project = icu.project(workspace)
    info = project.info()
    runs = Runs(project)
    number = runs.enqueue(info.data, info.settings, "trained")
    runs._update(number, born=0)  # as if its process had gone
    tab.open(f"train?project={project.id}")
    tab.sees("Start it again")
    editor = Editor(project, info.revision)
    editor.apply(
        question.set_role(project.file(info.data).table(info.settings), "Dialysis", "outcome")
    )
    editor.replace_file(Upload("later.csv", as_csv(intensive_care(900))), project.info().settings)
    tab.sees("That run was to predict death in hospital, from cohort.csv. The file or the settings")
    expect(tab.button("Start it again")).to_have_count(0)
    for title in ("Data", "Module editor", *READING_PAGES):
        tab.go(title)
        banner = tab.main.locator(".st-key-version")
        for words in (
            "death in hospital, from cohort.csv",
            "Dialysis, from later.csv",
            "ut of date",
        ):
            expect(banner).to_contain_text(words)
    banner.get_by_role("link", name="Update on Train").click()
    tab.click("Go back to this version")
    tab.sees("is up to date")
    tab.go("Home")
    tab.unfold("export or delete")
    tab.sees("It leaves out the audit trail")


def test_documents_carry_the_marks_of_their_page(tab, icu, workspace):
    project = icu.project(workspace)
    tab.open(f"patient?project={project.id}")
    assert "Out of date" not in text_of(tab.download("PDF for the record"))
    tab.go("Data")
    tab.type("Decision threshold", 41)
    tab.sees("is out of date. Changed: the threshold.")
    for title, button in (
        ("Patient", "PDF for the record"),
        ("Risk table", "Bedside card"),
        ("Report", "Report as PDF"),
    ):
        tab.go(title)
        text = text_of(tab.download(button))
        assert "Out of date. Changed since this version was trained: the threshold." in text


def test_versions_are_listed_by_their_question(tab, icu, heart, workspace):
    project = icu.project(workspace)
    heart.project(workspace)
    tab.open(f"new_data?project={project.id}")
    tab.field("Model version in use").click()
    tab.page.get_by_role("option", name="Version 1: death in hospital, from cohort.csv").click()
    tab.sees("Version 1 (trained) predicts death in hospital")
    tab.sees("now set to predict death within 365 days")


def test_new_patients_are_listed_by_risk_and_train_warns_of_a_leak(tab, icu, workspace, tmp_path):
    frame = intensive_care(8, seed=8).drop(columns="Died in hospital").astype({"Lactate": object})
    frame.loc[4, "Lactate"] = "clotted"
    (tmp_path / "new.csv").write_bytes(as_csv(frame))
    project = icu.project(workspace)
    tab.open(f"new_data?project={project.id}")
    tab.upload("same predictors", tmp_path / "new.csv")
    grid = tab.main.get_by_test_id("stDataFrame").locator("table")
    order = frame["Patient ID"][icu.study.predict(frame)["risk_tops"].sort_values().index[::-1]]
    expect(grid.locator("tbody td:nth-child(2)")).to_have_text(order.tolist())
    expect(grid.locator("tr").filter(has_text="SIM-0005")).to_contain_text("“clotted” is text")

    leaky = icu.frame.assign(Discharge=icu.frame["Died in hospital"].map({"Yes": "A", "No": "B"}))
    project.set_data(Upload("leaky.csv", as_csv(leaky)), icu.study.settings)
    tab.go("Train")
    tab.sees("give the outcome away: “Discharge”")
    tab.click("settled")
    tab.sees("“Discharge” nearly decides the outcome")


def test_a_phone_shows_whole_tables_and_a_tree_whose_boxes_are_apart(
    new_tab, server, icu, workspace
):
    project = icu.project(workspace)
    phone = new_tab(server, viewport={"width": 390, "height": 800})
    folds = {"performance": "Every model", "patient": "The other models", "tree": "in figures"}
    for page in ("data", "performance", "risk_table", "patient", "tree"):
        phone.open(f"{page}?project={project.id}")
        if page in folds:
            phone.unfold(folds[page])
        phone.main.locator(".rc table").first.wait_for()
        edges = phone.main.locator(".rc td").evaluate_all(
            "all => all.map(x => x.getBoundingClientRect().right)"
        )
        assert max(edges) <= 390, page
    expect(phone.main.locator(".annotation").first).to_be_hidden()
    boxes = [box.bounding_box() for box in phone.main.locator(".outline p").all()]
    assert len(boxes) == len(icu.study.model(TOPS).trees[0][0].nodes) > 1
    assert all(a["y"] + a["height"] <= b["y"] for a, b in pairwise(boxes))
    assert all(box["x"] + box["width"] <= 390 for box in boxes)
