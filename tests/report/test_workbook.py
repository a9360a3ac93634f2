"""A table as a workbook: each value keeps its type, and what does not fit is refused."""

import io
import re
import zipfile
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import openpyxl
import pandas as pd
import pytest

from riskcore import InputError
from riskcore.exports import xlsx_table
from riskcore.exports.patient_risks import held_out_risks
from riskcore.exports.result_tables import to_csv
from riskcore.exports.xlsx_table import Share, check_size
from riskcore.models.modular.explanation.handouts import risk_table_numbers
from riskcore.report.content.ledger import ledger_frame
from riskcore.sources.files import read_cells
from riskcore.sources.options import ReadOptions
from riskcore.study.training.train import held_out_patients
from tests.formats.test_stored import unpacked
from tests.report.office import converted
from tests.simulate import HOSTILE, written

TEXTS = [*HOSTILE, "007", "+1", "@a", "{=1}", "<r><t>a</t></r>", "#REF!", " a\r\nb ", "\x01_x0041_"]


def to_workbook(frame):
    with TemporaryDirectory() as folder:
        return xlsx_table.to_workbook(frame, Path(folder))


def read(frame):
    return read_cells(to_workbook(frame), ReadOptions(header_row=1)).frame


def test_text_stays_text_in_names_and_cells():
    frame = pd.DataFrame({"=A1": TEXTS, "n": range(len(TEXTS))})
    assert read(frame)["=A1"].tolist() == TEXTS
    content = to_workbook(frame)
    assert {cell.data_type for cell in openpyxl.load_workbook(io.BytesIO(content)).active["A"]} == {
        "s"
    }
    sheet = zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml")
    assert b"<f" not in sheet and b"hyperlink" not in sheet


def test_numbers_keep_every_digit_and_moments_every_second(monkeypatch):
    monkeypatch.setattr(xlsx_table, "_CELLS_AT_ONCE", 700)
    random = np.random.default_rng(0)
    moments = pd.Timestamp("1880") + pd.to_timedelta(random.integers(5e9, size=3000), "s")
    frame = pd.DataFrame({"x": random.normal(size=3000) ** 9, "at": moments})
    found = read(frame)
    assert list(map(float, found["x"])) == frame["x"].tolist()
    assert list(map(datetime.fromisoformat, found["at"])) == frame["at"].tolist()


def test_a_spreadsheet_shows_each_kind_of_cell(tmp_path):
    values = [1.5, 123456789012.0, Share(0.153), datetime(2024, 3, 1), "007", "=1+1", None, np.inf]
    content = to_workbook(
        pd.DataFrame({"value": values, "n": pd.array([None, *range(7)], "Int64")})
    )
    shown = converted(content, ".xlsx", ".csv", tmp_path).decode().split()
    assert re.fullmatch(
        r"value,n 1.5, 123456789012,0 15.30?%,1 0?3/0?1/(20)?24,2 007,3 =1\+1,4 ,5 inf,6",
        " ".join(shown),
    )


def test_a_table_without_rows_has_its_header():
    content = to_workbook(pd.DataFrame({"a": [], "b": []}))
    assert list(openpyxl.load_workbook(io.BytesIO(content)).active.values) == [("a", "b")]


def test_what_does_not_fit_is_refused_without_quoting_it():
    check_size(1_048_575, 47)
    for rows, columns, what in (
        (1_048_576, 1, "rows"),
        (1, 10_001, "columns"),
        (10**6, 51, "cells"),
    ):
        with pytest.raises(InputError, match=f"{what} that a workbook takes. Save it as CSV"):
            check_size(rows, columns)
    assert len(read(pd.DataFrame({"note": ["x" * 32_767]}))["note"][0]) == 32_767
    for text in ("x" * 32_768, "😀" * 16_384):
        with pytest.raises(InputError, match="“note” has more than the 32,767 characters") as error:
            to_workbook(pd.DataFrame({"note": [1.0, text]}))
        assert text[:3] not in str(error.value)


def test_held_out_risks_are_those_of_the_csv_file(either):
    patients = held_out_patients(either.study, either.upload.data, either.held_out)
    plain, typed = (held_out_risks(either.study, *patients, each) for each in (False, True))
    dates = ["Admitted"] * ("Admitted" in plain)
    pd.testing.assert_frame_equal(
        pd.read_excel(io.BytesIO(to_workbook(typed)), engine="openpyxl"),
        pd.read_csv(io.BytesIO(to_csv(plain)), parse_dates=dates),
        check_dtype=False,
    )
    assert type(typed["Age"][0]) is float


def test_the_risk_tables_rounded_counts_are_numbers_and_its_small_ones_stay_hidden(icu):
    study = written(icu.study, hide_below=20)
    counts = pd.read_excel(
        io.BytesIO(to_workbook(risk_table_numbers(study, True))), dtype=object, engine="openpyxl"
    )
    assert counts["events"].map(str).tolist() == risk_table_numbers(study)["events"].tolist()
    assert {each if isinstance(each, str) else each % 20 for each in counts["events"]} == {"<30", 0}


def test_the_ledgers_workbook_spells_names_as_people_do(tmp_path):
    project = unpacked(tmp_path, "format-2-workspace").named("relapse")
    assert '"Größe"' in read(ledger_frame(project, True))["inputs"][0]
    assert b"Gr\\u00f6\\u00dfe" in to_csv(ledger_frame(project))


def test_rows_pass_only_through_the_folder_that_is_given(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "absent"))
    content = xlsx_table.to_workbook(pd.DataFrame({"note": ["<r><t>x</t></r>"]}), tmp_path)
    assert openpyxl.load_workbook(io.BytesIO(content)).active["A2"].value == "<r><t>x</t></r>"
    assert not any(tmp_path.iterdir())
