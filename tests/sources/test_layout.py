import csv
import gzip

import numpy as np
import pandas as pd
import pytest

from riskcore import InputError
from riskcore.messages.notices import paragraph
from riskcore.sources import delimited, files
from riskcore.sources.options import ReadOptions
from tests.simulate import read

HEADER = "age,sex,bmi,died\n"
ROWS = "61,m,27.5,yes\n70,f,31.2,no\n55,m,,no\n48,f,22.1,yes\n"
CLEAN = HEADER + ROWS


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("Study of things\n\n" + CLEAN, "starts in row 3"),
        ("Exported by,Ann\nOn,2024-01-01\n" + CLEAN, "starts in row 3"),
        ("#Age,Sex,BMI,Died\n#1,1,1,1\n" + CLEAN, "starts in row 3"),
        ("Patient,,Outcome,\n" + CLEAN, "starts in row 2"),
        ("sep=;\n" + CLEAN.replace(",", ";"), "semicolon"),
        (HEADER + "years,,kg/m2,\n" + ROWS, "units"),
        (HEADER + ROWS.replace("no\n55", "no\n\n,,,\n  \n55"), "3 blank rows"),
        (HEADER + ROWS.replace("no\n55", "no\n" + HEADER + "55"), "header is repeated"),
        (CLEAN + "\nKey,m = male\n,f = female\n", "legend"),
        (CLEAN + "Total,,80.8,\n", "totals"),
        (CLEAN + "Source: the ward book\n", "legend"),
        (CLEAN.replace("\n", ",\n"), "blank column"),
        (CLEAN.replace(",", " , "), ""),
        (HEADER + ROWS.replace("\n", ",\n"), ""),
        (CLEAN.replace("\n", "\r"), ""),
        ("\ufeff" + CLEAN.strip(), ""),
    ],
)
def test_clutter_changes_nothing_and_is_noted(text, note):
    table = read(text)
    pd.testing.assert_frame_equal(table.frame, read(CLEAN).frame)
    assert note in paragraph(table.notices)


def test_no_header():
    table = read("61  1 27.5\n70  0   31.2\n55 1 -9\n")
    assert table.frame.to_dict("list") == {
        "Column 1": [61, 70, 55],
        "Column 2": [1, 0, 1],
        "Column 3": [27.5, 31.2, -9],
    }
    assert len(read(CLEAN, header_row=0).frame) == 5


def test_odd_headers():
    assert list(read('"", a ,a,,"b\nc"\n1,2,3,4,5\n2,2,3,4,5\n').frame) == [
        "Row number",
        "a",
        "a (2)",
        "Column 4",
        "b c",
    ]
    assert list(read('"a" "b" "c"\n"1" 5 "x y" 1\n"2" 6 "z" 0\n').frame) == ["Row number", *"abc"]
    assert list(read("#,age,sex\n1,61,m\n2,70,f\n").frame) == ["#", "age", "sex"]
    assert list(read("id,2019,2020\n1,5,6\n2,7,8\n").frame) == ["id", "2019", "2020"]


def test_a_sparse_last_patient_is_no_legend():
    assert len(read(CLEAN + "\n52,,,\n").frame) == 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("31.2", "31,2"), "Line 3 has 5 cells"),
        (CLEAN.replace(",31.2", ""), "Line 3 has 3 cells"),
        (CLEAN + "52,m", "Line 6 has 2 cells"),
        (CLEAN.replace("31.2,no", '31.2,"no'), "line 3 is never closed"),
        ("", "empty"),
        (HEADER, "no rows"),
        ("%PDF-1.7\nstream", "not a table"),
        ("<!DOCTYPE html><p>a,b", "not a table"),
        (bytes(range(256)) * 9, "not a table"),
        (b"PK\x03\x04 broken", "damaged"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cut short"),
        (",".join(["a"] * 10_002) + "\n", "limit of 10,000 columns"),
    ],
    ids=lambda value: repr(value)[:25],
)
def test_refusals_name_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("seed", range(60))
def test_random_tables_in_random_dialects_are_read_back_equal(seed):
    random = np.random.default_rng(seed)

    def pick(options):
        return options[random.integers(len(options))]

    size = random.integers(8, 40)
    words = ["left", "right, upper", 'the "odd" one', "naïve; très", "None", "two\nlines"]
    frame = pd.DataFrame(
        {
            "Größe (cm)": random.normal(0, 900, size).round(2),
            "count": random.integers(0, 5000, size).astype(float),
            "side": random.choice(words, size),
            "seen": np.datetime64("2020-01-13")
            + random.integers(0, 900, size) * (np.arange(size) > 0),
        }
    ).iloc[:, random.permutation(4)]
    frame.loc[random.choice(size, 2), "count"] = np.nan
    text = frame.to_csv(
        index=False,
        sep=pick([",", ";", "\t", "|"]),
        decimal=pick([".", ","]),
        na_rep=pick(["", "NA", "?", "."]),
        lineterminator=pick(["\n", "\r\n"]),
        quoting=pick([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        date_format=pick(["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y"]),
    )
    data = (pick(["", "A title\n\n"]) + text).encode(
        pick(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    )
    found = read(gzip.compress(data) if seed % 4 == 0 else data).frame
    expected = frame.assign(side=frame["side"].str.replace("\n", " "))
    pd.testing.assert_frame_equal(found.astype({"side": "str"}), expected, check_dtype=False)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_parts_add_up_to_the_whole(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(files, "_PART_BYTES", 4000)
    rows = "".join(f"{i};{i},5;{'é' if i % 2 else 'NA'}\n" for i in range(1000))
    (path := tmp_path / "long").write_bytes(
        pack(f"Title\na;b;c\n{rows}\nKey: é is a letter\n".encode())
    )
    parts = [cells for cells, _ in files.read_in_parts(path, ReadOptions(), {"a": ""})]
    assert len(parts) > 2
    whole = files.read_cells(path.read_bytes(), ReadOptions(), {"a": ""})
    pd.testing.assert_frame_equal(
        pd.concat([part.frame for part in parts], ignore_index=True), whole.frame
    )
    assert np.concatenate([part.lines for part in parts]).tolist() == [*range(3, 1003), 1004]


def test_a_named_encoding_is_used():
    data = "ad,şehir\n1,Muğla\n".encode("cp1254")
    assert read(data, encoding="cp1254").frame["şehir"][0] == "Muğla"
    with pytest.raises(InputError, match="not utf-8 text"):
        read(data, encoding="utf-8")


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("Patient ID\thb\n7\t8,5\n", ["7", "8,5"]),
        ("hb\n8,5\n", ["8,5"]),
        ("Export; of today\nid hb\n7 8,5\n", ["7", "8,5"]),
    ],
)
def test_a_models_names_settle_the_separator_and_the_header(text, row):
    assert files.read_cells(text.encode(), ReadOptions(), {"hb": ""}).frame.to_numpy().tolist() == [
        row
    ]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_cutting_a_whole_file_into_pieces_changes_nothing(monkeypatch, end):
    rows = [f"{at},{at % 7}.5,ward {at % 3}" for at in range(60)]
    rows[10], rows[40], rows[45] = "", '40,1,5" long', '45,2,"two\nlines"'
    data = end.join(["id,x,where", *rows, "", "* see the legend"]).encode()
    whole = files.read_cells(data, ReadOptions())
    monkeypatch.setattr(delimited, "_PIECE", 25)
    cut = files.read_cells(data, ReadOptions())
    assert cut.frame.equals(whole.frame) and len(cut) == 59
    assert (cut.lines.tolist(), cut.notices) == (whole.lines.tolist(), whole.notices)
    with pytest.raises(InputError, match="Line 22 has 2 cells"):
        files.read_cells(data.replace(b"20,6.5,", b"20,"), ReadOptions())
