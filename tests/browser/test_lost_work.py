"""A setting changes only by a deliberate act, and a refusal appears where it was caused."""

import zipfile

import pytest
from playwright.sync_api import expect

from riskcore.cohort.examples import EXAMPLES, intensive_care
from riskcore.cohort.question import Question
from riskcore.formats.modelfile import study_to_bytes
from riskcore.inputs.conditions import Condition
from riskcore.models.modular.kind import MODULAR
from riskcore.services.transfer import export_project
from riskcore.sources.options import ColumnOptions, ReadOptions
from riskcore.study.settings import Settings
from riskcore.study.training.train import Upload
from riskcore.workspace.runs import Runs
from tests.simulate import as_csv

pytestmark = pytest.mark.slow

ASKED = Question("Died in hospital", ("Yes",), exclude=("Albumin",), threshold=0.2)


def untrained(workspace, frame=None, **settings):
    frame = intensive_care(400) if frame is None else frame
    with workspace.creating("ward") as project:
        project.set_data(
            Upload("ward.csv", as_csv(frame)), Settings(**({"question": ASKED} | settings))
        )
    return project


@pytest.mark.parametrize("page", ["data", "train", "performance", "modules"])
def test_clicks_while_scripts_load_change_nothing(tab, icu, workspace, page):
    project = icu.project(workspace)
    before = project.info()
    tab.delay_scripts()
    tab.page.goto(f"{tab.url}/{page}?project={project.id}", wait_until="commit")
    folds = tab.main.locator("summary")
    for fold in (folds.first, folds.last, folds.last):
        fold.dispatch_event("click")
    tab.page.wait_for_load_state("networkidle")
    tab.settle()
    tab.unfold_all()
    assert project.info() == before and len(project.versions()) == 1
    if page == "data":
        expect(tab.field("Decision threshold")).to_have_value("15")


def test_escape_refusals_and_undo(tab, workspace):
    project = untrained(workspace)
    tab.open(f"data?project={project.id}")
    for label in ("Outcome column", "Value that means the event", "Follow-up time"):
        tab.field(label).click()
        for _ in range(3):
            tab.field(label).press("Escape")
        tab.settle()
    tab.edit("Kind", "Hospital", "Number")
    expect(tab.main.get_by_role("row").filter(has_text="must hold numbers")).to_contain_text(
        "North"
    )
    tab.edit("Unit", "Age", "years")
    tab.click("Undo")
    expect(tab.cell("Kind", "Hospital")).to_have_value("number")
    tab.click("Next: train")
    tab.sees("A value in “Columns” was not saved")
    tab.click("Put it back")
    expect(tab.cell("Kind", "Hospital")).to_have_value("")

    tab.field("Decision threshold").fill("150")
    tab.click("Next: train")
    tab.sees("Not saved. Type a percentage")
    expect(tab.field("Decision threshold")).to_have_value("150")
    assert project.info().settings == Settings(question=ASKED)
    tab.click("Put it back")
    expect(tab.field("Decision threshold")).to_have_value("20")

    tab.cell("Role", "Sex").focus()
    for key in ("ArrowDown", "ArrowDown", "ArrowUp", "ArrowUp", "Tab"):  # past "Outcome", and back
        tab.page.keyboard.press(key)
        tab.settle()
        assert project.info().settings == Settings(question=ASKED)
    tab.edit("Role", "Albumin", "Predictor")
    tab.field("Decision threshold").fill("12,5")
    tab.go("Train")
    assert project.info().settings.question == Question(
        "Died in hospital", ("Yes",), threshold=0.125
    )
    tab.button("Undo").dblclick(delay=120)
    tab.sees("Undone: Set the threshold to 12.5%")
    tab.go("Data")
    expect(tab.field("Decision threshold")).to_have_value("20")
    tab.click("Undo")
    expect(tab.cell("Role", "Albumin")).to_have_value("excluded")
    assert project.info().settings == Settings(question=ASKED)


def test_the_table_of_columns_and_doubtful_values(tab, workspace):
    frame = intensive_care(400).astype({"Lactate": object})
    frame.loc[[3, 4, 5], "Temperature"] = [3.95, 370, 11]
    frame.loc[6, "Lactate"] = "1..4"
    project = untrained(workspace, frame.replace({"Sex": {"Male": 1, "Female": 2}}))
    tab.open(f"data?project={project.id}")
    tab.sees("Check 3.95, 370.0, 11.0: see Values")
    for part, text in (("Name", "Years"), ("Label", "Age at entry"), ("Unit", "years")):
        row = tab.main.locator("tr[data-column=Age]")
        tab.type_into(row.locator(f"[data-part={part.lower()}] input"), text)
    tab.step("Values")
    expect(tab.cell("Unit", "Years")).to_have_value("years")
    for wrong, right in (("1..4", "1,4"), ("3.95", "39.5")):
        tab.type_into(tab.field(f"Right value for {wrong}"), right)
        tab.click("Correct")
    tab.button("Make missing").first.dblclick(delay=150)
    tab.sees("“370.0” was made missing")
    tab.click("It is real")
    tab.sees("No value looks wrong")
    tab.choose("Label, correct or drop", "Sex")
    tab.field("Label of 1").click()
    for word in ("Male", "Female"):
        tab.page.keyboard.type(word)
        tab.page.keyboard.press("Tab")
    tab.sees("Male, Female")
    tab.settle()
    assert "elsewhere" not in tab.text()
    tab.type("Label of 2", "1")
    tab.sees("could mean either")
    tab.type("Label of 1", "")
    tab.click("Try it again")
    expect(tab.main.get_by_text("Not saved")).to_have_count(0)
    assert project.info().settings.reading.column("Sex").merge == {"2": "1"}
    tab.step("Rows")
    for _ in range(2):
        tab.choose("Column", "Age at entry")
        tab.main.get_by_role("textbox", name="Value", exact=True).fill("40")
        tab.click("Keep only these rows")
    tab.sees("are kept already")

    info = project.info()
    table = project.file(info.data).table(info.settings)
    assert table.frame["Temperature"][3:6].fillna(-1).tolist() == [39.5, -1, 11]
    assert (
        table.frame["Lactate"][6] == 1.4 and table.inputs["Years"].title == "Age at entry (years)"
    )
    assert info.settings.preparation.keep == (Condition("Years", ">=", 40),)


def test_horizons_and_a_second_tabs_edit(tab, new_tab, server, workspace):
    example = EXAMPLES["heart_failure"]
    project = untrained(workspace, example.simulate(), question=example.question)
    other = new_tab(server)
    for each in (tab, other):
        each.open(f"data?project={project.id}")
    other.stand_still()
    tab.type("Horizons", "730,1095")
    tab.type("Horizons", "9000")
    tab.sees("Not saved")
    other.field("Horizons").fill("180")
    other.field("Horizons").press("Enter")
    other.sees("changed elsewhere since this page was drawn")
    assert project.info().settings.question.horizons == (730, 1095)
    other.click("Save it anyway")
    assert project.info().settings.question.horizons == (180,)
    expect(tab.field("Horizons")).to_have_value("180")
    tab.type("Horizons", "1 year")
    tab.go("Train")
    tab.click("Train the models")
    tab.sees("training would use the one before it: “Horizons” on Data")
    assert Runs(project).latest() is None
    tab.click("Do it anyway")
    assert Runs(project).latest().settings.question.horizons == (180,)
    Runs(project).cancel()


def test_replacing_the_file_lists_its_losses_first(tab, workspace, tmp_path):
    project = untrained(workspace, reading=ReadOptions(decimal="."))
    before = project.info()
    intensive_care(500).rename(columns=str.upper).to_csv(tmp_path / "later.csv.zip", index=False)
    (tmp_path / "less.csv").write_bytes(as_csv(intensive_care(450).drop(columns="Albumin")))
    tab.open(f"data?project={project.id}")
    tab.step("File")
    tab.upload("Replace the file", tmp_path / "less.csv")
    tab.sees("No longer applies: the exclusion of “Albumin”")
    assert project.info() == before
    tab.click("Use this file")
    tab.sees("less.csv: 450 rows")
    tab.click("Undo")
    tab.upload("Replace the file", tmp_path / "later.csv.zip")
    tab.sees("read with the decimal mark “.”. Every setting was kept")
    assert project.info().settings.question == Question(
        "DIED IN HOSPITAL", ("Yes",), exclude=("ALBUMIN",), threshold=0.2
    )


def test_settings_that_lock_the_file_have_a_way_out_that_keeps_the_rest(tab, workspace):
    chosen = {"Hospital": ColumnOptions("number"), "Age": ColumnOptions(label="Years")}
    project = untrained(workspace, reading=ReadOptions(columns=chosen))
    tab.open(f"data?project={project.id}")
    tab.sees("can be read without reading “Hospital” as numbers")
    tab.click("Drop those choices")
    expect(tab.cell("Label", "Age")).to_have_value("Years")
    assert project.info().settings.question == ASKED


def test_the_module_editor_does_what_was_clicked(tab, new_tab, server, icu, workspace):
    project = icu.project(workspace)
    found = [module.name for module in icu.study.model(MODULAR).modules]

    def modules():
        return {m.name: m.conditions for m in project.info().settings.of(MODULAR).modules}

    def prepare(who, column, value):
        who.choose("Column", column)
        who.main.get_by_role("textbox", name="Value", exact=True).fill(value)

    other = new_tab(server)
    tab.open(f"modules?project={project.id}")
    tab.button("Remove module").first.dblclick(delay=300)  # over half a second apart
    tab.settle()
    assert list(modules()) == found[1:]
    other.open(f"modules?project={project.id}")
    prepare(other, "Age", "91")
    other.type("Name of a new module", "Theirs")
    other.stand_still()
    for name, value in (("Low", "2,5"), ("Lower", "2")):
        prepare(tab, "Albumin", value)
        tab.field("Name of a new module").fill(name)
        tab.click("Add")
    other.press(other.button("Add"))
    other.sees("Nothing was done")
    other.click("Add")
    assert list(modules()) == [*found[1:], "Low", "Lower", "Theirs"]

    tab.sees("changed elsewhere")
    tab.type("Cut-point of Albumin ≥ 2.5", "")
    tab.sees("Type a cut-point")
    assert modules()["Low"] == (Condition("Albumin", ">=", 2.5),)
    for _ in modules():
        tab.click("Remove module")
    tab.sees("There are no modules here")


def test_a_file_in_the_wrong_uploader_is_opened(tab, icu, workspace, tmp_path):
    project = icu.project(workspace)
    (tmp_path / "model.csv").write_bytes(study_to_bytes(icu.study))
    (tmp_path / "export.riskcore").write_bytes(export_project(project))
    with zipfile.ZipFile(tmp_path / "table.zip", "w") as archive:
        archive.writestr("ward.csv", icu.upload.data)
    for page, uploader, name, shown in (
        ("", "Start here", "model.csv", "(opened from a model file)"),
        ("new_data", "same predictors", "export.riskcore", "is a riskcore exported project"),
        ("", "Open a model file", "table.zip", "2,000 rows and 15 columns"),
    ):
        tab.open(f"{page}?project={project.id}")
        tab.upload(uploader, tmp_path / name)
        tab.sees(shown)
    assert len(workspace.projects()) == 4
