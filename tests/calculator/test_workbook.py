"""The calculator's workbook, filled in and then recalculated by LibreOffice."""

import io
import re
import zipfile

import openpyxl
import pytest

from riskcore.exports.calculator import workbook
from riskcore.exports.calculator.files import calculator_file
from riskcore.exports.calculator.program import Program
from tests.calculator.cases import NAMES, assert_same, patients_for, scored, study_of
from tests.report.office import recalculated
from tests.simulate import HOSTILE, written

HEADING = 5


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("office")


@pytest.fixture
def made(monkeypatch):
    def make(study, rows=5):
        monkeypatch.setattr(workbook, "_ROWS", (rows,))
        return openpyxl.load_workbook(io.BytesIO(calculator_file(study, ".xlsx")))

    return make


def put(cell, value):
    cell.value = value
    if isinstance(value, str):
        cell.data_type = "s"


def paste(book, patients):
    """Replaces the headings too, as someone does who pastes a whole table."""
    sheet = book["Many patients"]
    first = [cell.value for cell in sheet[HEADING]].index(None) + 2
    for cell in sheet[HEADING][first - 1 :]:
        cell.value = None
    for row, cells in enumerate([patients[0], *(p.values() for p in patients)], start=HEADING):
        for column, value in enumerate(cells, start=first):
            put(sheet.cell(row, column), value)


def type_in(book, study, patient):
    rows = {row[0].value: row for row in book["Patient"].iter_rows()}
    for name, value in patient.items():
        put(rows[study.label(name)][1], value)


def worked(book, folder):
    book.save(file := io.BytesIO())
    done = openpyxl.load_workbook(io.BytesIO(recalculated(file.getvalue(), folder)), data_only=True)
    assert not [
        c.coordinate for s in done for row in s.iter_rows() for c in row if c.data_type == "e"
    ]
    return done


def results(book, count):
    names, *rows = book["Many patients"].iter_rows(HEADING, HEADING + count, values_only=True)
    return [dict(zip(names[: names.index(None)], row, strict=False)) for row in rows]


def shown(sheet):
    return " ".join(str(cell) for row in sheet.iter_rows(values_only=True) for cell in row if cell)


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_both_sheets_give_what_the_scorer_gives(made, folder, name):
    study = study_of(name)
    patients = patients_for(study)
    book = made(study, len(patients) + 1)
    paste(book, [{"who": "P", **dict(reversed(each.items()))} for each in patients])
    type_in(book, study, patients[0])
    book = worked(book, folder)
    *found, spare = results(book, len(patients) + 1)
    assert_same(study, patients, found)
    assert not any(spare.values())
    wanted = scored(study, patients[:1]).filter(like=f"risk_{study.chosen}").iloc[0]
    risks = [
        row[1]
        for row in book["Patient"].iter_rows(values_only=True)
        if isinstance(row[1], float) and row[0].startswith("Risk")
    ]
    assert risks == pytest.approx(sorted(wanted), abs=1e-6)


@pytest.mark.slow
def test_the_patients_sheet_gives_a_sentence_a_decision_and_checks(made, folder):
    study = study_of("published logistic")
    book = made(study)
    assert "in 100" not in shown(worked(book, folder)["Patient"])
    type_in(book, study, {"age": 80, "urea": 1, "smoke": "F"})
    text = shown(worked(book, folder)["Patient"])
    assert "38 in 100 patients like this" in text  # the log odds are −0.5
    assert "“urea”: “1” " in text
    assert study.key in text
    assert "cannot know whether the model has been paused" in text


@pytest.mark.slow
def test_a_heading_that_is_lacking_or_repeated_stops_all_results(made, folder):
    study = study_of("published logistic")
    book = made(study)
    paste(book, [{"AGE ": 80, "Age": 70, "harnstoff": 7, "Smoke": "F"}])
    book = worked(book, folder)
    assert book["Many patients"]["A3"].value.endswith("Check “age” “urea”")
    assert not any(results(book, 1)[0].values())


@pytest.mark.slow
def test_units_follow_their_headings_and_a_row_of_units_stops_all_results(made, folder):
    study = study_of("clinic regression")
    book, patient = made(study), patients_for(study)[0]
    patient["Creatinine (mg/dL)"] = patient.pop("creat")
    paste(book, [dict.fromkeys(patient) | {"Creatinine (mg/dL)": "µmol/L"}, patient])
    stopped = worked(book, folder)
    sheet = stopped["Many patients"]
    above = {below.value: cell.value for cell, below in zip(*sheet[4:HEADING], strict=True)}
    assert above["Creatinine (mg/dL)"].startswith("mg/dL, 0.")
    assert "If they are units" in sheet["A3"].value and not any(results(stopped, 2)[1].values())
    paste(book, [dict.fromkeys(patient), patient])
    type_in(book, study, {"creat": 1.1, "sex": "NA"})
    book = worked(book, folder)
    assert_same(study, patients_for(study)[:1], results(book, 2)[1:])
    empty = len(patient) - 3  # an empty “ticked” means no
    assert f"not measured: {empty} of {len(patient)} inputs" in shown(book["Patient"])


@pytest.mark.slow
def test_what_only_the_scorer_can_read_is_referred(made, folder):
    study = study_of("clinic regression")
    book, first = made(study, 6), patients_for(study)[0]
    changes = [
        {"creat": "<0.6"},
        {"creat": "1.200"},
        {"creat": "1-2"},
        {"born": "03/02/1950"},
        {"born": 1950},
        {"bp": "120/80 mmHg"},
    ]
    paste(book, [first | each for each in changes])
    assert [each["reason"] for each in results(worked(book, folder), 6)] == ["check_input"] * 6


@pytest.mark.slow
def test_only_inputs_can_be_changed_and_each_has_a_list_or_a_range(made):
    study = study_of("clinic regression")
    book = made(study)
    sheet = book["Patient"]
    free = [row for row in sheet.iter_rows() if not row[1].protection.locked]
    assert [row[0].value for row in free] == list(map(study.label, Program(study).cells))
    rules = {str(rule.sqref): rule for rule in sheet.data_validations.dataValidation}
    rules = {row[0].value: rules.get(row[1].coordinate) for row in free}
    listed = book["Tables"][rules["stage"].formula1.split("!")[1]]
    assert [cell.value for (cell,) in listed] == [
        *study.schema["stage"].levels,
        "(another level)",
        "NA",
    ]
    ends = rules["Creatinine (mg/dL)"]
    assert (float(ends.formula1), float(ends.formula2)) == study.schema["creat"].plausible
    assert all(each.protection.sheet for each in book)


@pytest.mark.parametrize("name", ["hostile", "clinic specified", "competing regression"])
def test_formulas_hold_no_users_text_and_keep_within_excels_limits(made, name):
    study = written(study_of(name), texts={"eligibility": f"{HOSTILE[3]}\n<r>x</r>"})
    book = made(study)
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    formulas = [cell.value for cell in cells if cell.data_type == "f"]
    texts = {text for formula in formulas for text in re.findall(r'"(.*?)"', formula)}
    assert texts <= {"", "NA", "00", "\u00a0", *"∅ ,.-0123456789"}
    assert max(map(len, formulas)) <= 8192
    for formula in formulas:
        depth = 0
        for sign in re.findall(r"[()]", formula):
            assert (depth := depth + (1 if sign == "(" else -1)) <= 64
    assert {HOSTILE[3], "<r>x</r>"} <= {cell.value for cell in cells if cell.data_type == "s"}


@pytest.mark.slow
def test_as_it_is_handed_out_it_has_no_macro_and_no_stale_result(folder):
    content = calculator_file(study_of("published logistic"), ".xlsx")
    assert all(
        name.endswith((".xml", ".rels")) for name in zipfile.ZipFile(io.BytesIO(content)).namelist()
    )
    for each in (content, recalculated(content, folder)):
        book = openpyxl.load_workbook(io.BytesIO(each), data_only=True)
        assert not any(cell for result in results(book, 1000) for cell in result.values())
    assert book["Working2"]["B1"].value > 0  # it was calculated on opening
