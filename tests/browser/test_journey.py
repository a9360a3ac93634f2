import io
import zipfile
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from riskcore import load_study
from riskcore.cohort.examples import intensive_care
from riskcore.messages.notices import paragraph
from riskcore.models.modular.kind import MODULAR
from tests.browser.driver import READING_PAGES
from tests.simulate import as_csv


def test_from_upload_to_report(tab, tmp_path):
    frame = intensive_care(1200).drop(columns="Admitted")
    frame.loc[:2, "Died in hospital"] = None
    frame.to_excel(tmp_path / "ward.xlsx", index=False)
    (tmp_path / "empty.csv").write_text("")
    tab.open("tree")
    tab.sees("It needs a trained model")
    tab.click("Go to Data")
    tab.upload("table of patients", tmp_path / "empty.csv")
    tab.sees("The file is empty")
    tab.upload("table of patients", tmp_path / "ward.xlsx")
    tab.sees("1,200 rows and 14 columns")
    tab.choose("Outcome column", "Died in hospital")
    tab.sees(f"{(frame['Died in hospital'] == 'Yes').sum()} of 1,197 patients had the event")
    tab.sees("no outcome (3 rows)")
    tab.type("Decision threshold", 20)
    tab.unfold("Paste a list")
    tab.type("Column names", "Hospital, sex\nAlbumin")
    tab.click("Exclude these")
    tab.sees("9 of the columns are predictors")
    tab.field("Outcome column").press("Escape")
    tab.settle()
    tab.type("The event, in words", "death")
    tab.sees("9 of the columns are predictors")

    tab.go("Train")
    tab.click("Train the models")
    tab.click("Cancel")
    tab.sees("Training was cancelled")
    tab.click("Train the models")
    tab.go("Data")
    tab.page.reload()
    tab.go("Train")
    tab.sees("Next: see the results", timeout=300_000)

    for title in READING_PAGES:
        tab.go(title)
        tab.unfold_all()
    tab.go("Patient")
    tab.type("Creatinine", 3.7)
    tab.choose("Vasopressors", "Yes")
    tab.sees("7 of 9 inputs were not entered")
    tab.sees("Refer to a clinician: the model cannot rely on this patient")
    assert list(parse_qs(urlsplit(tab.page.url).query)) == ["project"]
    assert len(PdfReader(io.BytesIO(tab.download("PDF for the record"))).pages) == 1
    tab.unfold_all()
    shown = tab.text()

    tab.go("Report")
    (tmp_path / "report.html").write_bytes(tab.download("Report as HTML"))
    (tmp_path / "ward model.riskcore").write_bytes(tab.download("Model file"))
    risks = pd.read_csv(io.BytesIO(tab.download("Risks as CSV")))
    study = load_study(tmp_path / "ward model.riskcore")
    assert (
        risks["Patient ID"].tolist() == frame["Patient ID"].tolist()
        and risks["risk_tops"].isna().sum() == 3
    )
    patient = pd.DataFrame(
        [study.description.profile.reference() | {"Creatinine": 3.7, "Vasopressors": "Yes"}]
    )
    assert f"{study.predict(patient)['risk_tops'][0]:.1%}" in shown
    report = tab.context.new_page()
    report.goto((tmp_path / "report.html").as_uri())
    assert paragraph(study.validation.verdict.notices) in report.inner_text("body")
    assert report.evaluate(
        "document.images.length > 5 && [...document.images].every(image => image.naturalWidth > 0)"
    )


@pytest.mark.slow
def test_a_model_file_opens_on_every_page_and_leaves_another_tabs_form(
    tab, server, new_tab, icu, workspace, tmp_path
):
    tab.open(f"patient?project={icu.project(workspace).id}")
    tab.type("Creatinine", 3.7)
    tab.go("Report")
    (tmp_path / "ward model.riskcore").write_bytes(tab.download("Model file"))
    inputs = len(icu.study.scorer.predictors)

    other = new_tab(server)
    other.open()
    other.upload("Open a model file", tmp_path / "ward model.riskcore")
    other.sees(paragraph(icu.study.validation.verdict.notices))
    for title in READING_PAGES:
        other.go(title)
        other.unfold_all()
    other.go("Patient")
    other.sees(f"{inputs} of {inputs} inputs were not entered")
    tab.go("Patient")
    tab.sees(f"{inputs - 1} of {inputs} inputs were not entered")


@pytest.mark.slow
def test_moving_and_removing_a_condition(tab, icu, workspace):
    project = icu.project(workspace)
    (first, second, *_) = icu.study.model(MODULAR).modules

    def pick(module, choice):
        card = tab.main.locator(f".st-key-module-{module}")
        if choice == "Remove":
            card.get_by_role("button", name="Remove").last.click()
        else:
            card.get_by_role("combobox").last.click()
            tab.page.get_by_role("option", name=choice).click()
        tab.settle()
        return [module.conditions for module in project.info().settings.of(MODULAR).modules[:2]]

    tab.open(f"modules?project={project.id}")
    tab.type("Name of module 2", "**Mine** <b>")
    *kept, moved = first.conditions
    assert pick(0, "**Mine**") == [tuple(kept), (*second.conditions, moved)]
    assert pick(1, "Remove") == [tuple(kept), second.conditions]


@pytest.mark.slow
def test_editing_modules_and_validating_with_follow_up(tab, server, heart, workspace, tmp_path):
    tab.open(f"modules?project={heart.project(workspace).id}")
    tab.type("Name of module 1", "Mine")
    tab.main.get_by_role("button", name="Remove module").nth(1).click()
    tab.sees("validation is optimistic")
    tab.choose("Column", "Sodium")
    tab.type("Value", 141.5)
    tab.type("Name of a new module", "Salt")
    tab.click("Add")
    tab.type("Cut-point of Sodium ≥ 141", 133.5)
    tab.click("Train with these modules")
    tab.sees("Compared with the previous table", timeout=300_000)
    tab.go("Risk table")
    tab.unfold("Risk over time")
    for text in ("Mine", "Salt", "133.5", "Numbers at risk"):
        tab.sees(text)
    assert {"Mine", "Salt", "risk_365"} <= set(tab.download_table("Table"))
    tab.click("warning")
    tab.sees("validation is optimistic")

    (tmp_path / "other.csv").write_bytes(
        as_csv(heart.frame.rename(columns={"Age": "Alter", "Sex": "SEX "}))
    )
    tab.go("New data")
    tab.upload("same predictors", tmp_path / "other.csv")
    tab.sees("The file lacks “Age”")
    tab.choose("Age", "Alter")
    tab.sees("900 patients scored")
    tab.sees("On these patients")
    tab.click("Recalibrate the intercept")
    tab.click("Use the recalibrated version")
    tab.sees("The recalibrated model is now in use")
    assert [version.label for version in workspace.named("study").versions()] == [
        "trained",
        "trained",
        "recalibrated",
    ]


@pytest.mark.slow
def test_a_pause_after_a_restart(tab, server, icu, workspace, tmp_path):
    address = f"monitor?project={icu.project(workspace).id}"
    frame = intensive_care(200, seed=3)
    (tmp_path / "patients.csv").write_bytes(as_csv(frame.drop(columns="Died in hospital")))
    (tmp_path / "outcomes.csv").write_bytes(
        as_csv(frame[["Patient ID"]].assign(**{"Died in hospital": "Yes"}))
    )
    tab.open(address)
    tab.upload("A file of patients", tmp_path / "patients.csv")
    tab.click("Record these patients")
    tab.sees("200 added")
    server.restart()
    tab.open(address)
    tab.sees("200 patients recorded")
    tab.upload("A file of outcomes", tmp_path / "outcomes.csv")
    tab.click("Record these outcomes")
    tab.sees("Paused. Recent errors are above the target")
    tab.go("Patient")
    for name in ("Age", "Creatinine", "Lactate", "Temperature"):
        tab.type(name, frame[name].median().round())
    for name in ("Dialysis", "Ventilated", "Vasopressors"):
        tab.choose(name, "No")
    tab.sees("the model is paused")


@pytest.mark.slow
def test_matching_names_and_levels_once_serves_the_ledger_too(tab, icu, workspace, tmp_path):
    frame = intensive_care(60, seed=8).drop(columns="Died in hospital").astype({"Lactate": object})
    frame.loc[4, "Lactate"] = "clotted"
    other = frame.rename(columns={"Age": "Alter"}).replace({"Admission": {"Surgical": "OP"}})
    (tmp_path / "other.csv").write_bytes(as_csv(other))
    project = icu.project(workspace)
    tab.open(f"new_data?project={project.id}")
    tab.upload("same predictors", tmp_path / "other.csv")
    tab.choose("Age", "Alter")
    expect(tab.main.get_by_text("“Admission”: “OP” was unseen or rare").first).to_be_attached()
    tab.choose("“OP” in Admission", "Surgical")
    tab.sees("an input needs checking: 1 patient.")
    found = tab.download_table("Risks")
    assert found["risk_tops"].to_numpy() == pytest.approx(icu.study.predict(frame)["risk_tops"])
    assert "“clotted”" in found["decision_note"][4]

    tab.open(f"monitor?project={project.id}")
    tab.upload("A file of patients", tmp_path / "other.csv")
    tab.click("Record these patients")
    tab.sees("60 added")
    tab.sees("Referred for their inputs, and so never counted: 1.")
    tab.unfold_all()
    assert len(tab.download_table("This list")) == 60
    entries = pd.read_excel(io.BytesIO(tab.download("Ledger for Excel")), engine="calamine")
    assert (
        entries["patient"].tolist()
        == pd.read_csv(io.BytesIO(tab.download("Ledger as CSV")))["patient"].tolist()
    )
    tab.go("Patient")
    tab.type("Creatinine", 180)
    tab.sees("the model cannot rely on this patient's inputs")
    tab.sees("“180” lies far outside the training patients' 1st to 99th percentile")


@pytest.mark.slow
def test_new_data_names_the_labels_that_only_the_workbook_keeps(tab, icu, workspace, tmp_path):
    frame = intensive_care(40, seed=8).drop(columns=["Died in hospital", "Admitted"])
    codes, levels = frame["Admission"].factorize()
    coded = frame.assign(Admission=codes)
    coded.columns = coded.columns.str.replace(r"\W", "_", regex=True)
    labels = {"Admission": dict(enumerate(levels))}
    coded.to_stata(tmp_path / "coded.dta", write_index=False, value_labels=labels)
    tab.open(f"new_data?project={icu.project(workspace).id}")
    tab.upload("same predictors", tmp_path / "coded.dta")
    tab.choose("PaO2/FiO2", "PaO2_FiO2")
    tab.sees("does not keep the labels of “Admission”")
    found = pd.read_excel(io.BytesIO(tab.download("Risks for Excel")), engine="calamine")
    assert found["Admission"].tolist() == frame["Admission"].tolist()
    assert found["risk_tops"].to_numpy() == pytest.approx(icu.study.predict(frame)["risk_tops"])


@pytest.mark.slow
def test_a_workspace_of_format_1_opens_on_every_page(tab, server):
    stored = Path(__file__).parents[1] / "stored" / "format-1-full-workspace.zip"
    zipfile.ZipFile(stored).extractall(server.workspace)
    tab.open()
    tab.click("Ward")
    for title in ("Data", "Train", "Module editor", *READING_PAGES):
        tab.go(title)
        tab.unfold_all()
    tab.go("Monitor")
    tab.sees("Paused. Recent errors are above the target")


@pytest.mark.slow
def test_a_reversed_outcome_is_matched_in_one_tab_and_forgotten_in_another(
    tab, new_tab, server, icu, workspace, tmp_path
):
    frame = intensive_care(300, seed=8)
    no, yes = icu.study.schema["Died in hospital"].levels
    swapped = frame.replace({"Died in hospital": {no: yes, yes: no}})
    (tmp_path / "other.csv").write_bytes(as_csv(swapped))
    address = f"new_data?project={icu.project(workspace).id}"
    tab.open(address)
    tab.upload("same predictors", tmp_path / "other.csv")
    tab.sees("is not useful")
    tab.unfold("Match values")
    tab.choose("A column that is coded otherwise", "Died in hospital")
    tab.choose(f"“{no}” in Died in hospital", yes)
    tab.sees("so it may be coded as in training")
    tab.choose(f"“{yes}” in Died in hospital", no)
    tab.sees("“Died in hospital”: values were replaced")
    tab.sees("is useful")

    second = new_tab(server)
    second.open(address)
    second.upload("same predictors", tmp_path / "other.csv")
    second.click("Forget the mapping")
    second.sees("is not useful")
    tab.choose("A column that is coded otherwise", "Admission")
    tab.sees("is not useful")
