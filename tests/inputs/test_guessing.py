import numpy as np
import pandas as pd
import pytest

from riskcore import InputError
from riskcore.messages.notices import worded
from riskcore.sources.options import ColumnOptions
from riskcore.study.settings import Settings
from tests.simulate import after, read

NAN = np.nan


def column(cells, separator="\t", **options):
    text = f"row{separator}x\n" + "".join(f"{i}{separator}{cell}\n" for i, cell in enumerate(cells))
    return read(text, **options)


@pytest.mark.parametrize(
    ("cells", "values", "note"),
    [
        (["1,5", "2,25", "3"], [1.5, 2.25, 3], "decimal mark"),
        (["1,234.5", "12,000", "7"], [1234.5, 12000, 7], "thousands"),
        (["1.234,5", "12.000", "7"], [1234.5, 12000, 7], "thousands"),
        (["1\u00a0234,5", "7,1", "2'000"], [1234.5, 7.1, 2000], "thousands"),
        (["5.1", "5,5", "6.2"], [5.1, 5.5, 6.2], "decimal mark"),
        (["<0.6", "1.2", ">1000", "3.4"], [0.6, 1.2, 1000, 3.4], "limit"),
        (["4.1", "hemolyzed", "3.9", "5"], [4.1, NAN, 3.9, 5], "text among the numbers"),
        (["4.1", "inf", "3.9", "5"], [4.1, NAN, 3.9, 5], "text among the numbers"),
        (["1", "NA", "?", ".", "/", "#DIV/0!", "#BOŞ!", "2.5"], [1, *[NAN] * 6, 2.5], "missing"),
        (["70 kg", "65kg", "80 KG"], [70, 65, 80], "unit"),
        ([" 12 ", "−3", "１５", "1e2", "NA"], [12, -3, 15, 100, NAN], "missing"),
    ],
)
def test_numbers_as_people_write_them(cells, values, note):
    table = column(cells)
    assert table.frame["x"].tolist() == pytest.approx(values, nan_ok=True)
    assert any(note in worded(each) and each.column == "x" and each.count for each in table.notices)


@pytest.mark.parametrize(
    "cells",
    [
        ["None", "Mild", "Na"],
        ["007", "012", "120"],
        ["1", "2", "1, 2", "2"] * 3,
        ["1", "2", "1,2", "2"] * 3,
        ["None", "1", "2", "1", "2", "1"] * 9,
        ["<12", ">=12", "<12"],
        ["0", "1", "2", ">2"] * 5,
        ["1", "2", "3a", "3b", "4"] * 4,
        [*map(str, range(400, 430)), "V57", "E888"],
        ["5 mg", "2 g", "10 mg"],
        ["+", "-", "+"],
        ["120/80", "130/80"],
        ["12345678901234567", "12345678901234568"],
    ],
)
def test_what_only_looks_like_a_number_or_a_gap_is_kept_as_written(cells):
    assert column(cells).frame["x"].tolist() == cells


def test_spellings_of_one_level_are_merged_with_a_note():
    table = column(["Male", "male ", "Male", "MALE.", "Fe\u0301male", "Fémale"])
    assert table.frame["x"].tolist() == ["Male"] * 4 + ["Fémale"] * 2
    assert (table.kinds["x"], table.notices[-1].count) == ("binary", 2)
    assert column(["Yes", "y", "TRUE", "1", "no", "No", "0", "Yes"]).frame["x"].nunique() == 2


def test_whole_numbers_take_the_mark_of_a_column_that_might_have_been_a_list():
    rows = (f"{1 + n % 7},{n % 9 + 1};{40 * n}" for n in range(60))
    inputs = Settings().table("\n".join(["size;receptors", *rows]).encode()).inputs
    assert [(each.kind, each.decimal) for each in inputs.values()] == [("number", ",")] * 2


@pytest.mark.parametrize(
    ("cells", "separator"), [(["1,234", "2,500"], "\t"), (["1.200", "800", "2.500"], ";")]
)
def test_an_ambiguous_mark_is_refused_until_the_user_says(cells, separator):
    with pytest.raises(InputError, match=r"“x”.*decimal mark or a thousands"):
        column(cells, separator)
    assert {column(cells, separator, decimal=mark).frame["x"][0] > 1000 for mark in ".,"} == {
        True,
        False,
    }


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-31",
        "2024/1/31",
        "31.01.2024",
        "1/31/2024",
        "31 Jan 2024",
        "31JAN2024",
        "January 31, 2024",
        "31-Jan-24",
        "2024-01-31T00:00:00Z",
        "1/31/2024 12:00 AM",
    ],
)
def test_dates(cell):
    assert column([cell, ""]).frame["x"][0] == pd.Timestamp("2024-01-31")


def test_the_order_in_dates_is_asked_not_guessed():
    table = column(["01/02/2024", "03/04/2024"])
    assert table.kinds["x"] == "text"
    for kind, month in (("day_first", 2), ("month_first", 1)):
        assert column(["01/02/2024"], columns=after(table, kind)).frame["x"][0].month == month


@pytest.mark.parametrize("code", ["-9", "999", "99.9", "0"])
def test_a_code_is_missing_until_it_is_said_to_be_real(code):
    cells = [*map(str, range(20, 60)), code, code]
    table = column(cells)
    (doubt,) = table.suggestions
    assert (table.frame["x"].isna().sum(), doubt.count, table.inputs["x"].presumed) == (
        2,
        2,
        (code,),
    )
    for kind, gaps in (("missing", 2), ("real", 0)):
        answered = column(cells, columns=after(table, kind))
        assert (answered.frame["x"].isna().sum(), answered.suggestions) == (gaps, ())


def test_999_is_a_code_where_values_pile_up_on_it():
    enzyme = [*map(str, range(100, 900, 7))]
    assert column([*enzyme, *["999"] * 9]).inputs["x"].presumed == ("999",)
    assert column([*enzyme, "999"]).inputs["x"].presumed == ()


def test_a_real_zero_is_no_code():
    count = [*map(str, range(40))]
    score = ["0"] * 30 + [f"{0.5 + 0.01 * each**1.5:.2f}" for each in range(70)]
    assert not column(count).suggestions and not column(score).suggestions
    dose = ["0"] * 20 + [*map(str, range(50, 90))]
    assert column(dose).suggestions and not read("daily dose\n" + "\n".join(dose)).suggestions


def test_a_blank_beside_yes_is_no_until_it_is_said_to_be_missing():
    table = column(cells := ["Y", "", "Y", ""])
    assert table.frame["x"].tolist() == ["Y", "N", "Y", "N"]
    assert column(cells, columns=after(table, "blank_is_missing")).frame["x"].count() == 2


def test_chosen_kinds_and_merges():
    def values(cells, **options):
        return column(cells, columns={"x": ColumnOptions(**options)}).frame["x"].tolist()

    assert values(["1", "2.0", "2"], kind="category") in (["1", "2", "2"], ["1", "2.0", "2.0"])
    assert values(["yes", "No", "1"], kind="flag") == [1, 0, 1]
    assert values(["Aa", "aa"], kind="text") == ["Aa", "aa"]
    assert values(["I", "II", "III"], merge={"I": "early", "II": "early"}) == [
        "early",
        "early",
        "III",
    ]
    assert values(["45322"], kind="date") == [pd.Timestamp("2024-01-31")]
    with pytest.raises(InputError, match="must hold numbers"):
        values(list("abcdef"), kind="number")


def test_dates_that_were_saved_as_numbers_are_pointed_out():
    answered = after(column(["45322", "45400"]), "dates")
    assert column(["45322"], columns=answered).kinds["x"] == "date"
