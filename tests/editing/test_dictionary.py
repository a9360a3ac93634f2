import io
import zipfile
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest

from riskcore import InputError, load_study
from riskcore.cli.options import ColumnsDescribed, QuestionOptions
from riskcore.cli.settings import with_described
from riskcore.cohort.cohort import check_outcomes
from riskcore.cohort.question import Question
from riskcore.editing import question
from riskcore.editing.dictionary import imported
from riskcore.editing.file_replacement import carry_over
from riskcore.editing.patient import as_typed, read_field
from riskcore.editing.small_codes import as_categories, small_codes
from riskcore.exports.calculator.cells import read_cell
from riskcore.exports.column_sheet import column_sheet
from riskcore.exports.result_tables import to_csv
from riskcore.exports.xlsx_table import to_workbook
from riskcore.inputs.conditions import Condition
from riskcore.inputs.marks import summarised
from riskcore.inputs.schema import FileMapping, Input, InputSchema
from riskcore.inputs.table import apply_schema
from riskcore.models.specified.kind import SPECIFIED, SpecifiedOptions
from riskcore.preparation.steps import Derive, Preparation
from riskcore.sources.dictionary import read_dictionary
from riskcore.sources.files import cells_of
from riskcore.sources.options import ReadOptions
from riskcore.sources.value_lists import as_text, pairs_in
from riskcore.study.doubts.review import review
from riskcore.study.settings import Settings
from riskcore.study.training.train import Upload
from tests.editing.desk import Desk
from tests.simulate import as_csv

HEADINGS = (
    "Variable / Field Name,Form Name,Field Type,Field Label,"
    '"Choices, Calculations, OR Slider Labels",Field Note,'
    "Text Validation Type OR Show Slider Number,Identifier?\n"
)
API_HEADINGS = (
    "field_name,form_name,field_type,field_label,select_choices_or_calculations,field_note,"
    "text_validation_type_or_show_slider_number,identifier\n"
)
FIELDS = """intro,a,descriptive,<h3>Welcome</h3>,,,,
village,a,text,Village,,,,y
weight,a,text,"<div class=""x""><p><b>Weight</b> &amp; clothes:</p></div>",,kg,number_1dp,
pain,a,radio,Pain,"1, None | 2, Mild, at rest | 3, <i>Severe</i> | 4, Worst",,,
smokes,a,dropdown,Other,"1, No | 2, Yes",,,
past___x,a,yesno,Other,,,,
drug,a,checkbox,Drugs,"1, Aspirin | -2, Statin",,,
score,a,calc,Score,"round([weight], 1)",out of 20,,
status,a,radio,Status,"1, Alive | 2, Dead",,,
"""
REDCAP = (HEADINGS + FIELDS).encode()
ASKED = Settings(question=Question("status", ("2",)))


def clinic(patients=200):
    random = np.random.default_rng(0)
    pain = random.integers(1, 4, patients)
    return pd.DataFrame(
        {
            "village": random.choice(["Ambridge", "Borchester", "Penny Hassett"], patients),
            "weight": random.normal(75, 10, patients).round(1),
            "pain": pain,
            "smokes": random.integers(1, 3, patients),
            "past___x": random.integers(0, 2, patients),
            "drug___1": random.integers(0, 2, patients),
            "drug____2": random.integers(0, 2, patients),
            "score": random.integers(0, 20, patients),
            "status": 1 + (random.random(patients) < pain / 6),
        }
    )


def with_labels(frame):
    ticks = {0: "Unchecked", 1: "Checked"}
    return frame.replace(
        {
            "pain": {1: "None", 2: "Mild, at rest", 3: "Severe"},
            "smokes": {1: "No", 2: "Yes"},
            "past___x": {0: "No", 1: "Yes"},
            "drug___1": ticks,
            "drug____2": ticks,
            "status": {1: "Alive", 2: "Dead"},
        }
    )


def bring(dictionary, settings=ASKED, frame=None):
    """Gives the import, and the table as it is then read."""
    data = as_csv(clinic() if frame is None else frame)
    content = dictionary.encode() if isinstance(dictionary, str) else dictionary
    found = imported(settings.table(data), settings, read_dictionary(content))
    return found, found.settings.table(data)


@pytest.mark.parametrize("headings", [HEADINGS, API_HEADINGS])
def test_redcap_gives_labels_units_kinds_and_identifiers(headings):
    found, table = bring(headings + FIELDS + "gone,a,notes,Remarks,,,,\n")
    inputs = table.inputs
    assert (inputs["weight"].title, inputs["score"].title) == ("Weight & clothes (kg)", "Score")
    assert inputs["pain"].levels == ("None", "Mild, at rest", "Severe")
    assert (inputs["drug____2"].label, inputs["drug____2"].levels) == (
        "Drugs: Statin",
        ("No", "Yes"),
    )
    assert found.warnings == ["These names match no column: “gone”."]
    assert not [each for each in table.notices if each.code == "idle_label"]
    cohort = review(table, found.settings).cohort()
    assert cohort.left_out == {"village": "identifier", "status": "outcome"}
    assert cohort.outcome.event.tolist() == (clinic()["status"] == 2).tolist()


def test_an_export_of_labels_is_read_as_the_raw_one():
    names = ["Village", "Weight & clothes:", "Pain", "Other", "Other", "Drugs (choice=Aspirin)"]
    names += ["Drugs (choice=Statin)", "Score", "Status"]
    found, table = bring(REDCAP, Settings(), with_labels(clinic()).set_axis(names, axis=1))
    assert found.warnings == [] and table.identifiers == {"Village"}
    assert table.frame.to_numpy().tolist() == bring(REDCAP)[1].frame.to_numpy().tolist()


def test_a_label_is_not_taken_for_the_name_of_another_field():
    frame = clinic()[["village", "weight"]].set_axis(["Weight", "Mass"], axis=1)
    fields = "village,a,text,Weight,,,,y\nweight,a,text,Mass,,kg,,"
    table = bring(HEADINGS + fields, Settings(), frame)[1]
    assert (table.identifiers, table.inputs["Mass"].unit) == ({"Weight"}, "kg")


@pytest.mark.parametrize(
    "sheet",
    [
        "Name,Label,Value labels\npain,Pain,1 = None; 2 = Mild; 3 = Severe",
        'Study codebook\n\nVariable name;Description;Type;Coding\nPAIN;Pain;integer;"1=None\n2=Mild\n3=Severe"',
        "Variable,Description,Code,Label\npain,Pain,1,None\n,,2,Mild\npain,,3,Severe",
        'Column,Meaning,Values\npain,Pain,"None=1, Mild=2, Severe=3"',
        "Field\tLabel\tCodes\npain\tPain\t01 - None\n\t\t02 - Mild\n\t\t03 - Severe",
    ],
)
def test_plain_sheets_as_people_type_them(sheet):
    found, table = bring(sheet)
    assert table.inputs["pain"].label == "Pain" and found.warnings == []
    meant = clinic()["pain"].map({1: "None", 2: "Mild", 3: "Severe"})
    assert table.frame["pain"].tolist() == meant.tolist()


def test_lists_of_value_labels():
    for text in (
        "0=No 1=Yes",
        "0: No, 1: Yes",
        "0 = No / 1 = Yes",
        "(0) No; (1) Yes",
        "0 No, 1 Yes",
        "No (0), Yes (1)",
        "(0 = No; 1 = Yes)",
        "(0) No (1) Yes",
        "0 (No), 1 (Yes)",
        "0: No / 1: Yes",
        "Value 0: No -- Value 1: Yes",
    ):
        assert pairs_in(text) == [("0", "No"), ("1", "Yes")]
    assert pairs_in("1 = BMI <=25, 2 = BMI >25") == [("1", "BMI <=25"), ("2", "BMI >25")]
    assert pairs_in("1, Low (0) | 2, High (1)") == [("1", "Low (0)"), ("2", "High (1)")]
    assert "not written as" in bring("Name,Values\nsmokes,no is 1 and yes is 2")[0].warnings[0]
    awkward = [("-1", 'a "b"; 2 = c'), ("<5", "x|y,"), ("M", "1, 2 or 3"), ("4", "")]
    assert pairs_in(as_text(awkward)) == awkward


def test_what_is_no_dictionary_of_this_file_is_refused():
    with pytest.raises(InputError, match="no data dictionary"):
        bring(as_csv(clinic()))
    with pytest.raises(InputError, match="It has “bmi”, and the file has “village”"):
        bring("Name,Label\nbmi,Body mass")


@pytest.mark.parametrize("labels", ["1=Alive; 2=Dead", "1=Yes; 2=No", "1=Dead; 2=Dead", "1=2; 2=1"])
@pytest.mark.parametrize("event", ["1", "2"])
def test_a_code_means_the_same_patients_before_and_after(labels, event):
    sheet, asked = f"Name,Value labels\nstatus,{labels}", Question("status", (event,))
    for start in (Settings(), Settings(question=asked)):
        found, table = bring(sheet, start)
        settings = (
            found.settings if start.question.outcome else replace(found.settings, question=asked)
        )
        had_it = settings.cohort(table).outcome.event
        assert had_it.tolist() == (clinic()["status"] == int(event)).tolist()


def test_a_corrected_dictionary_is_one_edit_and_moves_no_patient(workspace):
    desk = Desk(workspace, as_csv(clinic()), ASKED)
    desk.apply(question.keep_only(Condition("pain", "!=", 1)))
    states = [desk.settings]
    for sheet in (REDCAP.replace(b"1, Alive | 2, Dead", b"1, Dead | 2, Alive"), REDCAP):
        found = imported(desk.table, desk.settings, read_dictionary(sheet))
        desk.apply(found.as_edit("Dictionary"))
        states.append(desk.settings)
        event = desk.settings.cohort(desk.table).outcome.event
        assert event.tolist() == (clinic().query("pain != 1")["status"] == 2).tolist()
    assert "The same patients have the event: “Alive” is now “Dead”." in found.done
    assert desk.settings.reading == bring(REDCAP)[0].settings.reading
    with pytest.raises(InputError, match="marked as an identifier"):
        question.set_role(desk.table, "village", "predictor")
    for state in states[1::-1]:
        desk.editor.undo()
        assert desk.settings == state


def test_what_a_blank_outcome_means_follows_its_code():
    frame = clinic().astype({"status": object})
    frame.loc[:9, "status"] = ["NA", ""] * 5
    reading = ReadOptions().with_column("status", blank_as="1", merge={"NA": "1"})
    settings = replace(ASKED, reading=reading)
    for first, second in (("Dead", "Alive"), ("Alive", "Dead")):
        found, table = bring(f"Name,Values\nstatus,1={first}; 2={second}", settings, frame)
        settings = found.settings
        assert (set(table.frame["status"][:10]), settings.question.events) == ({first}, (second,))


def test_a_replaced_file_keeps_the_dictionary_unless_its_codes_moved():
    settings, old = bring(REDCAP)[0].settings, as_csv(clinic())
    worded = clinic(150).replace({"status": {1: "Alive", 2: "Dead"}})
    found = carry_over(settings, old, as_csv(worded), ReadOptions())
    assert found.is_seamless and found.settings == settings
    found = carry_over(settings, old, as_csv(clinic().eval("status = status - 1")), ReadOptions())
    assert found.lost == ["“Dead” as the event", "the labels of values in “status”"]


def test_special_codes_leave_a_measurement_a_number():
    frame = clinic()
    frame.loc[:9, ["weight", "pain"]] = 999, 9
    sheet = "Name,Values\nweight,999 = Unknown\npain,9 = Not recorded\nscore,0 = None; 19 = Worst"
    found, table = bring(sheet, frame=frame)
    assert {table.inputs[name].kind for name in ("weight", "pain", "score")} == {"number"}
    assert table.frame[["weight", "pain", "score"]].isna().sum().tolist() == [10, 10, 0]
    assert found.warnings[0].startswith("“score”: few of its values have a label")


def test_codes_that_the_dictionary_lacks_are_told_and_another_coding_is_asked_about():
    found, table = bring("Name,Values\npain,1 = None; 2 = Mild\nsmokes,0 = No; 1 = Yes")
    assert table.inputs["pain"].levels == ("None", "Mild", "3")
    assert "“pain”: the dictionary has no label for “3”, which the file holds." in found.warnings
    asked = [each.found for each in review(table, found.settings).doubts if each.is_open]
    assert [(each.code, each.column) for each in asked] == [("other_codes", "smokes")]


@pytest.mark.parametrize("row", ["Weight,kg", "Weight (kg),"])
def test_the_unit_in_a_heading_comes_first(row):
    frame = clinic().rename(columns={"weight": "weight_lb"})
    found, table = bring(f"Name,Label,Unit\nweight_lb,{row}", frame=frame)
    assert table.inputs["weight_lb"].title == "Weight (lb)"
    assert "the dictionary says kg, but it is in lb" in found.warnings[0]


@pytest.mark.parametrize(
    "preparation",
    [
        Preparation(keep=(Condition("pain", ">", 1),)),
        Preparation(derive=(Derive("x", "2 * pain"),)),
    ],
)
def test_a_column_that_is_needed_as_a_number_stays_one(preparation):
    found, table = bring(REDCAP, replace(ASKED, preparation=preparation))
    assert (table.inputs["pain"].kind, table.inputs["pain"].label) == ("number", "Pain")
    assert found.warnings[0].startswith("“pain”: its kind and values were left as they were")


def test_what_is_made_of_an_identifier_is_one_but_an_age_is_not():
    born = pd.date_range("1950-01-13", periods=200, freq="37D").strftime("%Y-%m-%d")
    frame = clinic().assign(born=born, seen="2020-01-13")
    derive = (Derive("age", "years(born, seen)"), Derive("near", "village = 'Ambridge'"))
    start = Settings(preparation=Preparation(derive=derive), question=ASKED.question)
    found, table = bring("Name,Identifier\nborn,yes\nvillage,yes", start, frame)
    predictors = found.settings.cohort(table).predictors
    assert "age" in predictors and {"near", "village", "born"}.isdisjoint(predictors)


def test_the_sheet_holds_no_patient_and_changes_nothing(tmp_path):
    frame = clinic().assign(mrn=[f"H{n}" for n in range(200)], ward=["Rare"] + ["-A"] * 199)
    frame = frame.rename(columns={"score": "=1+1"})
    for dictionary in (
        REDCAP,
        "Name,Label,Missing codes,Identifier\nvillage,@x (kg),,y\nweight,,999,",
    ):
        found, table = bring(dictionary, frame=frame)
        sheet = column_sheet(table, found.settings)
        assert not any(word in sheet.to_csv() for word in ("Ambridge", "H1", "Rare"))
        book = to_workbook(sheet, tmp_path)
        cells = openpyxl.load_workbook(io.BytesIO(book)).active.iter_rows()
        assert {cell.data_type for row in cells for cell in row if cell.value} == {"s"}
        for content in (book, to_csv(sheet)):
            again = imported(table, found.settings, read_dictionary(content))
            assert (again.settings, again.warnings) == (found.settings, [])
    filled = sheet.replace("1 =; 2 =; 3 =", "1 = A; 2 = B; 3 = C")
    found, table = bring(to_csv(filled), found.settings, frame)
    assert (table.inputs["pain"].levels, found.warnings) == (("A", "B", "C"), [])


def test_small_codes_become_categories_in_one_step():
    data = as_csv(clinic().assign(days=clinic()["pain"] * 30))
    table = ASKED.table(data)
    assert small_codes(table, ASKED) == {"pain": [1, 2, 3]}
    settings = as_categories(table, ASKED, ["pain"]).settings
    assert settings.table(data).inputs["pain"].levels == ("1", "2", "3")


def test_a_typed_event_goes_by_the_dictionary_and_a_saved_one_by_its_patients(tmp_path):
    swapped = bring("Name,Values\nstatus,1 = Dead; 2 = Alive")[0].settings
    saved = replace(swapped, question=Question("status", ("dead",)))
    (tmp_path / "d.csv").write_bytes(REDCAP)
    given, upload = ColumnsDescribed(tmp_path / "d.csv"), Upload("", as_csv(clinic()))
    for typed, code in ((["dead"], 2), (None, 1)):
        settings = with_described(saved, given, upload, QuestionOptions(event=typed))
        had_it = settings.cohort(settings.table(upload.data)).outcome.event
        assert had_it.tolist() == (clinic()["status"] == code).tolist()


def test_commands_take_a_dictionary_to_the_model_and_new_files(command, tmp_path):
    files = {"raw.csv": as_csv(clinic()), "words.csv": as_csv(with_labels(clinic()))}
    files |= {"d.csv": REDCAP, "quick.json": b'{"folds": 2, "repeats": 1}'}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    asked = ("--outcome", "STATUS", "--event", "dead", "--include", "village")
    own = ("--terms", "smokes + weight", "--reference", "smokes=1")
    given = ("--dictionary", "d.csv", "--settings", "quick.json")
    ended = command("train", "raw.csv", *asked, *own, *given, "--out", "m.riskcore")
    assert ended.status == 0 and "describes 9 of 9 columns" in ended.out
    study = load_study(tmp_path / "m.riskcore")
    assert study.description.events == (clinic()["status"] == 2).sum()
    assert study.settings.options["specified"].references == {"smokes": "No"}
    with zipfile.ZipFile(tmp_path / "m.riskcore") as model:
        assert not any(b"Ambridge" in model.read(name) for name in model.namelist())
    pd.testing.assert_frame_equal(study.predict(clinic()), study.predict(with_labels(clinic())))
    shifted = study.predict(clinic().assign(smokes=0))
    assert shifted["decision_note"].str.contains("“0”").all()
    assert command("prepare", "raw.csv", *given, "--out", "p.csv").status == 0
    assert set(pd.read_csv(tmp_path / "p.csv")["status"]) == {"Alive", "Dead"}
    command("inspect", "raw.csv", "--codes-as-categories", "--write-dictionary", "sheet.csv")
    assert command("inspect", "raw.csv", "--write-dictionary", "sheet.csv").status != 0
    assert "pain,,,category,1 =; 2 =; 3 =,," in (tmp_path / "sheet.csv").read_text()


@pytest.mark.parametrize("holds", ["codes", "labels"])
def test_a_label_that_is_also_a_code_is_never_taken_for_it(holds):
    shift = holds == "labels"
    frame = clinic().assign(pain=clinic()["pain"] - shift)
    table = bring("Name,Values\npain,1 = 0; 2 = 1; 3 = 2", frame=frame)[1]
    low, middle, high = levels = ("0 (code 1)", "1 (code 2)", "2 (code 3)")
    assert table.frame["pain"].tolist() == [levels[code - 1] for code in clinic()["pain"]]

    def read(*cells, **mapped):
        new = cells_of(pd.DataFrame({"pain": cells}))
        return apply_schema(InputSchema(table.inputs), new, FileMapping(levels=mapped))

    as_in_training = read(*(code - shift for code in (1, 2, 3)))
    assert as_in_training.frame["pain"].tolist() == [low, middle, high]
    assert summarised(as_in_training.marks, 3) == []
    assert read(1, 2).marked("pain", "code_or_label").all()
    assert read(0, 1, 2, 3).frame["pain"].count() == 1
    assert read(1, 2, pain={"1": middle, "2": high}).frame["pain"].tolist() == [middle, high]
    assert read(middle).frame["pain"].tolist() == [middle]
    assert "code_or_label" in read_cell(table.inputs["pain"], False).codes
    with pytest.raises(InputError, match="“pain” holds “1”, “2”, which could be codes or labels"):
        check_outcomes(read(1, 2), Question("pain", (high,)))


@pytest.mark.parametrize(
    "codes", ["99 = not done", "99 (not done)", "-9 or 99", "not done = 99", "-9=lost 99=not done"]
)
def test_missing_codes_may_come_with_words(codes):
    frame = clinic()
    frame.loc[:9, "weight"] = 99
    found, table = bring(f"Name,Missing codes\nweight,{codes}\nscore,17 or more", frame=frame)
    assert table.frame[["weight", "score"]].isna().sum().tolist() == [10, 0]
    assert "Read as missing: “99” in “weight”." in found.done
    assert found.warnings[0].startswith("“score”: “17 or more” is no missing code")


@pytest.mark.parametrize(
    ("term", "kind"),
    [("(pain > 1)", "number"), ("(PAIN = 2)", "number"), ("(pain = 'B')", "category")],
)
def test_a_term_keeps_its_numbers_but_not_their_missing_codes(term, kind):
    frame = clinic()
    frame.loc[:9, "pain"] = 4
    start = ASKED.with_options(SPECIFIED, SpecifiedOptions(f"weight + {term}"))
    table = bring("Name,Values\npain,1 = A; 2 = B; 3 = C; 4 = Unknown", start, frame)[1]
    assert table.inputs["pain"].kind == kind
    assert table.frame["pain"].isna().sum() == (10 if kind == "number" else 0)


def test_a_typed_code_means_what_its_cell_does():
    number = Input("x", "number", missing=("999", "lost"), merge={"1": "0", "2": "1", "3": "2"})
    assert [read_field(number, x) for x in ("999,0", "Lost", "2", "998")] == [None, None, 1, 998]
    assert as_typed({"x": 1.0}, InputSchema({"x": number})) == {"x": "2"}
    assert read_field(Input("x", "date", missing=("1911-11-11",)), "1911-11-11") is None
