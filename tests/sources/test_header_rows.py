"""Rows between the column names and the first patient."""

import pytest

from riskcore.messages.notices import paragraph
from riskcore.sources.files import read_cells
from riskcore.sources.options import ReadOptions

NAMES = "id,age,weight,sex\n"
PATIENTS = "".join(f"P{i},{50 + i},{70 + i},{'mf'[i % 2]}\n" for i in range(12))
OTHER_NAMES = "id,age_at_diagnosis,weight,sex\n"
CODES = "CDE_ID:1,CDE_ID:2,CDE_ID:3,CDE_ID:\n"
WORDS = "Patient,Age at entry,Weight on the ward,Sex at birth\n"
TYPES = "string,number,number,string\n"
UNITS = ",years,kg,\n"
training_or_new = pytest.mark.parametrize(
    "expected", [None, {"age": "", "weight": "", "sex": None}, {"age": "", "sex": None}]
)


@training_or_new
@pytest.mark.parametrize(
    ("extra", "note"),
    [
        (WORDS, "Row 2 describes"),
        (OTHER_NAMES + CODES, "Rows 2 to 3 describe"),
        (WORDS + UNITS + TYPES, "Row 3 was read as units"),
        (UNITS + WORDS, "Row 3 describes"),
        ((WORDS + CODES + TYPES) * 9, "Rows 2 to 28 describe"),
    ],
    ids=range(5),
)
def test_any_number_of_rows_may_describe_the_columns(extra, note, expected):
    cells = read_cells((NAMES + extra + PATIENTS).encode(), ReadOptions(), expected)
    assert cells.frame.to_csv(index=False, lineterminator="\n") == NAMES + PATIENTS
    units = ["", "years", "kg", ""] if UNITS in extra else [""] * 4
    assert [column.unit for column in cells.columns] == units
    assert note in paragraph(cells.notices)


@training_or_new
def test_one_column_of_numbers_is_enough_beside_a_category(expected):
    text = "age,sex\nAge at entry,Sex at birth\nCDE_ID:2,CDE_ID:3\n" + "61,m\n70,f\n" * 5
    assert len(read_cells(text.encode(), ReadOptions(), expected)) == 10


@training_or_new
@pytest.mark.parametrize(
    "first", ["P99,old,heavy,x", "Ann,old,heavy,m", "Ann,Not done,[Not Available],x", "Ann,,,"]
)
def test_a_first_patient_without_numbers_is_a_patient(first, expected):
    text = f"{NAMES}{CODES}{first}\n{PATIENTS}"
    assert len(read_cells(text.encode(), ReadOptions(), expected)) == 13
