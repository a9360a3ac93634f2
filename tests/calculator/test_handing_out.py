"""What a calculator holds, when one is refused, and the command that writes it."""

import html
import io
import re
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest

from riskcore.cohort.question import Question
from riskcore.errors import InputError
from riskcore.exports.calculator import page
from riskcore.exports.calculator.files import calculator_file
from riskcore.formats.modelfile import study_to_bytes
from riskcore.models.tops.kind import ACCURACY_FIRST
from riskcore.study.manuscript import Manuscript
from riskcore.study.settings import Settings
from tests.calculator.cases import QUICK, deciding, study_of
from tests.monitoring.clinic import WORSE, Clinic
from tests.report.test_disclosure import sparse_ward
from tests.simulate import logistic_cohort, trained, written

SUFFIXES = (".html", ".xlsx")


def held(content, suffix):
    """All of a calculator's text, hidden or not."""
    if suffix == ".html":
        return html.unescape(content.decode())
    book = openpyxl.load_workbook(io.BytesIO(content), data_only=True)
    return "\n".join(str(cell) for sheet in book for row in sheet.values for cell in row if cell)


@pytest.fixture(scope="module")
def sparse():
    frame = sparse_ward(0).assign(id=[f"P-{n:05}" for n in range(613)])
    question = Question("y", ("1",), patient="id")
    return trained(frame, Settings(question=question, chosen="regression", **QUICK)).study


@pytest.mark.usefixtures("short_calculator")
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_it_names_no_patient_and_rounds_its_counts_unasked(sparse, suffix):
    text = held(calculator_file(sparse, suffix), suffix)
    assert sparse.manuscript.hide_below == 0 and sparse.description.events % 10
    assert "P-0" not in text and '"rare"' not in text and "\nrare\n" not in text
    counts = re.findall(r"(\d+) of (\d+) patients had", text)
    assert set(counts) == {(str(round(sparse.description.events, -1)), "610")}
    for part in ("Intended patients", "AUC", sparse.key, str(sparse.provenance.trained)):
        assert part in text
    assert "cannot know whether the model has been paused" in text


@pytest.mark.parametrize(
    ("name", "said"), [("landmark", "The prediction is made at 365"), ("further tables", "48")]
)
def test_it_says_when_its_inputs_are_taken(name, said):
    intended = re.search(
        "Intended patients.*", held(calculator_file(study_of(name), ".html"), ".html")
    )
    assert said in intended.group()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_table_of_a_few_patients_a_row_is_refused_while_counts_are_hidden(suffix):
    with pytest.raises(InputError, match="describe a few patients each"):
        calculator_file(written(study_of("long table"), hide_below=5), suffix)


def test_it_carries_the_pages_marks_and_says_if_another_model_was_recommended(icu):
    study = deciding(icu.study, "modular")
    text = held(calculator_file(study, ".html", marks=["Out of date."]), ".html")
    assert "When this file was made: Out of date." in text
    assert "but the analyst chose this model" in text and "Use " not in text


def test_a_page_over_the_limit_is_refused(sparse, monkeypatch):
    monkeypatch.setattr(page, "MOST_BYTES", 10_000)
    with pytest.raises(InputError, match="the limit is 10 KB"):
        calculator_file(sparse, ".html")


def test_a_boosted_model_is_refused_until_another_decides(command):
    frame, y = logistic_cohort(400, 4, 0)
    settings = Settings(question=Question("y", ("1",)), options={"tops": ACCURACY_FIRST}, **QUICK)
    study = trained(frame.assign(y=y), replace(settings, chosen="tops")).study
    Path("boosted.riskcore").write_bytes(study_to_bytes(study))
    Path("other.riskcore").write_bytes(study_to_bytes(deciding(study, "regression")))
    Path("c.html").write_bytes(b"earlier")
    refused = command("calculator", "boosted.riskcore", "--out", "c.html")
    assert refused.status == 2 and "boosted or averaged" in refused.err
    assert Path("c.html").read_bytes() == b"earlier"
    assert command("calculator", "other.riskcore", "--out", "c.html").status == 0
    assert b"risk_regression" in Path("c.html").read_bytes()


@pytest.mark.usefixtures("short_calculator")
def test_the_name_says_which_kind_is_wanted(command, sparse):
    Path("m.riskcore").write_bytes(study_to_bytes(sparse))
    refused = command("calculator", "m.riskcore", "--out", "c.pdf")
    assert refused.status == 2 and "must end in .html or .xlsx" in refused.err
    assert "a pause is not applied" in command("calculator", "m.riskcore", "--out", "C.XLSX").err
    assert "Many patients" in openpyxl.load_workbook("C.XLSX").sheetnames


def test_a_project_gives_its_text_and_its_pause(command, icu, workspace, tmp_path):
    clinic = Clinic(icu, workspace)
    clinic.project.revise(lambda _: Manuscript({"eligibility": "Adults on their first stay"}))
    Path("m.riskcore").write_bytes(study_to_bytes(icu.study))
    where = ("--project", "study", "--workspace", tmp_path / "workspace")

    def made():
        ended = command("calculator", "m.riskcore", "--out", "c.html", *where)
        return held(Path("c.html").read_bytes(), ".html"), ended.err

    text, warning = made()
    assert "Adults on their first stay" in text and "When this file was made" not in text
    assert not warning
    clinic.both(WORSE)
    text, warning = made()
    assert "When this file was made" in text and "refers every patient" in warning
