import gzip
import io
from contextlib import suppress
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from msoffcrypto.format.ooxml import OOXMLFile

from riskcore import InputError, read_table
from riskcore.sources import limits
from tests.simulate import as_csv, read

FRAME = pd.DataFrame(
    {"age": [61.0, 70, np.nan], "dose": [1.234, 2.5, 0.125], "sex": ["m", "f", "m"]}
)
WRITERS = {
    "xlsx": lambda path: FRAME.to_excel(path, index=False),
    "ods": lambda path: FRAME.to_excel(path, index=False),
    "parquet": FRAME.to_parquet,
    "sav": lambda path: pyreadstat.write_sav(FRAME, path),
    "dta": lambda path: pyreadstat.write_dta(FRAME, path),
    "xpt": lambda path: pyreadstat.write_xport(FRAME, path),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_gives_what_csv_gives_whatever_its_name(tmp_path, suffix):
    WRITERS[suffix](path := tmp_path / f"table.{suffix}")
    pd.testing.assert_frame_equal(
        read_table(path.rename(tmp_path / "misnamed.csv")).frame, read(as_csv(FRAME)).frame
    )


def test_value_and_variable_labels(tmp_path):
    labels = {"status": {1: "alive", 2: "dead"}, "age": {999: "unknown"}}
    frame = pd.DataFrame({"status": [1.0, 2, 1], "age": [50.0, 60, 999]})
    pyreadstat.write_sav(
        frame,
        path := tmp_path / "t.sav",
        column_labels=["Vital status", None],
        variable_value_labels=labels,
    )
    table = read_table(path)
    assert table.frame["status"].tolist() == ["alive", "dead", "alive"]
    assert (table.inputs["status"].label, table.inputs["age"].kind) == ("Vital status", "number")
    assert table.frame["age"].isna().tolist() == [False, False, True]


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_the_largest_sheet_is_read_unless_one_is_chosen():
    rows = [
        ["A title"],
        [],
        ["id", "seen", "hb", "ok"],
        ["007", datetime(2024, 1, 31), "12,5", True],
        ["008", None, 1.234, False],
    ]
    data = workbook(Notes=[["Read me"], ["twice"]], Data=rows)
    table = read(data)
    assert table.frame.iloc[0].tolist() == ["007", pd.Timestamp("2024-01-31"), 12.5, "True"]
    assert table.frame["hb"][1] == 1.234
    assert list(read(data, sheet="Notes").frame) == ["Read me"]
    with pytest.raises(InputError, match=r"no sheet “Other”.*“Data”"):
        read(data, sheet="Other")


def test_a_password_is_named():
    OOXMLFile(io.BytesIO(workbook(Data=[["a", "b"]] * 900))).encrypt(
        "secret", locked := io.BytesIO()
    )
    with pytest.raises(InputError, match="password"):
        read(locked.getvalue())


def test_limits_apply_after_decompression(monkeypatch):
    monkeypatch.setattr(limits, "MOST_BYTES", 3000)
    for data in (gzip.compress(b"a,b\n" * 9000), workbook(Data=[["a"]])):
        with pytest.raises(InputError, match="once unpacked"):
            read(data)


@pytest.mark.parametrize("suffix", ["csv", *WRITERS])
def test_damaged_files_give_a_table_or_a_message(tmp_path, suffix):
    WRITERS.get(suffix, FRAME.to_csv)(path := tmp_path / f"table.{suffix}")
    whole = path.read_bytes()
    random = np.random.default_rng(0)
    refused = 0
    for _ in range(60):
        data = bytearray(whole[: random.choice([len(whole), random.integers(1, len(whole))])])
        for position in random.integers(len(data), size=3):
            data[position] = random.integers(256)
        refused += 1
        with suppress(InputError):
            refused -= len(read(bytes(data)).frame) > 0
    assert refused > 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_short_file_keeps_its_signs(tmp_path, encoding):
    for sign in "€é–µ" if encoding == "cp1252" else "€é≥−✓":
        for rows in (1, 2, 20):
            (path := tmp_path / "t.csv").write_bytes(
                (f"{sign}a,b\n" + f"{sign}x,y\n" * rows).encode(encoding)
            )
            assert read_table(path).frame[f"{sign}a"].iloc[0][0] in (sign, "-"), (sign, rows)
