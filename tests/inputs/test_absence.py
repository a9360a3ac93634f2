"""Words and markers for a missing value, in training and in new files."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

from riskcore.inputs.conversion import CellReader
from riskcore.inputs.marks import UNRELIABLE
from riskcore.inputs.schema import Input
from riskcore.sources.cells import Percent, column_of_values
from riskcore.sources.options import ColumnOptions
from tests.inputs.test_guessing import column
from tests.simulate import after

MEASURED = [f"{4 + i / 10:.1f}" for i in range(20)]
SPELLINGS = ["-99", "−99.0", "-99,0", "-99.00", "–99", "-99.000"]


def scored(input, cells):
    values, marks = CellReader(input, replace(column_of_values(cells), name="x")).convert()
    return [None if pd.isna(each) else each for each in values], {mark.code for mark in marks}


@pytest.mark.parametrize(
    "words",
    [
        ["'--"],
        ["[Not Available]", "[Unknown]"],
        ["Not done", "N/A", "refused"],
        ["hemolyzed", "QNS"],
    ],
)
def test_a_measurement_that_most_patients_lack_is_a_number(words):
    table = column(words * 150 + MEASURED)
    assert table.frame["x"].dropna().tolist() == list(map(float, MEASURED))
    assert sum(each.count for each in table.notices if each.column == "x") == 150 * len(words)


def test_so_is_a_grade_or_a_date():
    assert column(["Not assessed"] * 30 + list("0123") * 3).kinds["x"] == "number"
    assert column(["Not done"] * 30 + ["2024-01-31", "2024-02-15"]).kinds["x"] == "date"


def test_a_placeholder_is_no_level_and_other_words_are_asked_about():
    cells = ["Alive", "Dead", "[Not Available]", "'--", "Not reported", "Not detected"] * 10
    table = column(cells)
    assert table.inputs["x"].levels == ("Alive", "Dead", "Not detected", "Not reported")
    answered = column(cells, columns=after(table, "missing"))
    assert (answered.frame["x"].count(), answered.suggestions) == (30, ())


def test_in_a_new_file_such_words_are_missing_and_a_finding_is_doubted():
    values, codes = scored(Input("x", "number"), ["Not done", "'--", "[Not Available]", "4"])
    assert (values, codes & UNRELIABLE) == ([None, None, None, 4], set())
    assert scored(Input("x", "number"), ["Not detected"]) == ([None], {"unreadable"})


def test_a_model_that_learnt_a_placeholder_as_a_level_keeps_it():
    input = Input("x", "category", levels=("[Not Available]", "a"))
    assert scored(input, ["[Not Available]", "'--"])[0] == ["[Not Available]", None]


@pytest.mark.parametrize(
    ("kind", "cell"), [("number", "5"), ("category", "a"), ("date", "2024-01-31"), ("text", "b")]
)
def test_a_marker_is_the_same_in_any_spelling(kind, cell):
    for marker, chosen in product(SPELLINGS, (kind, None)):
        options = {"x": ColumnOptions(kind=chosen, missing=(marker,))}
        table = column([cell, *SPELLINGS], columns=options)
        assert table.frame["x"].isna().tolist() == [False] + [True] * len(SPELLINGS)
        assert scored(table.inputs["x"], SPELLINGS) == ([None] * len(SPELLINGS), {"marker"})


def test_a_marker_takes_no_other_value_with_it():
    assert scored(Input("x", "number", missing=("9",)), ["9,000", "9.000", "-9", "90"])[0] == [
        9000,
        None,
        -9,
        90,
    ]
    assert scored(Input("x", "text", missing=("7",)), ["007", "7.0"])[0] == ["007", None]


def test_a_model_that_learnt_percentages_as_fractions_gets_fractions():
    def trained_on(values, unit=""):
        return Input("x", "number", unit=unit).settled(pd.Series(values))

    shares = np.linspace(0.1, 0.9, 200)
    cells = [Percent(0.15), "80%"]
    assert scored(trained_on(shares), cells) == ([0.15, 0.8], {"as_fraction"})
    assert scored(trained_on(100 * shares), cells) == ([15, 80], {"unstated_unit"})
    assert scored(trained_on(shares, "%"), cells) == ([15, 80], {"unit"})
    values, codes = scored(trained_on(shares), [Percent(0.01 * 1.5), Percent(0.05)])
    assert (values[1], "unstated_unit" in codes) == (0.05, True)


def test_a_duration_that_is_written_as_on_a_clock_is_read_for_a_model_of_hours():
    assert scored(Input("x", "number", unit="hours"), ["36:30", "06:15:00"])[0] == [36.5, 6.25]
    assert scored(Input("x", "number"), ["36:30"]) == ([None], {"unreadable"})
