"""What is done to a whole column at once gives what reading each cell would."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from riskcore.inputs.conversion import CellReader
from riskcore.inputs.distinct import Distinct
from riskcore.inputs.schema import Input
from riskcore.inputs.times import Times
from riskcore.sources import side_by_side
from riskcore.sources.cells import Column
from riskcore.sources.normalisation import MISSING, tidy
from riskcore.sources.numbers import parse_number
from tests.simulate import read

WORDS = ["P007", "a b", "a  b", " a", "a\n", "é", "e\u0301", "a\u200bb", "\x1b[1ma", "-9", "?"]
WORDS += ["#DIV/0!", "#1", "'--", "[Not Available]", "[1]", "-", None, *sorted(MISSING - {""})]


def column_of(cells):
    return Column(pa.chunked_array([cells[:5], cells[5:]], pa.string()))


@pytest.mark.parametrize(
    "said", [{}, {"missing": ("-9.0",)}, {"merge": {"A B": "c"}}, {"blank_as": "none"}]
)
def test_text_is_what_each_cell_reads_as(said):
    reader = CellReader(Input("x", "text", **said), column_of(WORDS))
    expected = [reader.read(tidy(cell or ""))[0] for cell in WORDS]
    pd.testing.assert_series_equal(reader.convert()[0], pd.Series(expected, dtype="str"))


def test_the_different_cells_are_tidy():
    texts, index = column_of(WORDS * 2).distinct()
    assert [texts[at] for at in index] == [tidy(cell or "") for cell in WORDS * 2]


def test_threads_change_nothing(monkeypatch):
    random = np.random.default_rng(0)
    cells = {name: random.choice([*map(str, range(30)), "<5", "", "x"], 200) for name in "abcd"}
    data = pd.DataFrame(cells).to_csv(index=False).encode()
    alone = read(data)
    monkeypatch.setattr(side_by_side, "_LONG", 0)
    together = read(data)
    pd.testing.assert_frame_equal(together.frame, alone.frame)
    assert (together.inputs, together.notices) == (alone.inputs, alone.notices)


def marks_by_cell(reader, cells):
    rows = {}
    for row, cell in enumerate(cells):
        for code in reader.read(tidy(cell or ""))[1]:
            rows.setdefault(code, []).append(row)
    return [(code, each, [cells[row] for row in each]) for code, each in rows.items()]


def listed(marks):
    return [(mark.code, mark.rows.tolist(), mark.texts.to_pylist()) for mark in marks]


NUMBERS = ["7", "<0,5", "1,5", "-0,25", "1,234", "0,234", "1.234", "2.5", "1.234,5", "1,0", None]
NUMBERS += ["23,50", "1,2999999523162842", "007,5", "9,000", "1234,567", "-9,0", "1,", "5,5 kg"]


@pytest.mark.parametrize("stated", [None, ","])
@pytest.mark.parametrize(
    "said",
    [
        {},
        {"missing": ("-9", "23.5", "9,000"), "merge": {"1,234": "3"}, "presumed": ("1.5",)},
        {"plausible": (0.0, 2000.0)},
        {"plausible": (0.0, 2000.0), "thousandths": True},
        {"plausible": (100.0, 2000.0), "unit": "kg"},
        {"grades": (0.0, 1.0)},
    ],
)
def test_decimal_commas_are_what_each_cell_reads_as(said, stated):
    input = Input("x", "number", decimal=",", **said)
    reader = CellReader(input, column_of(NUMBERS), decimal=stated)
    values, marks = reader.convert()
    expected = [reader.read(cell or "")[0] for cell in NUMBERS]
    np.testing.assert_array_equal(values, np.array(expected, dtype=float))
    assert listed(marks) == marks_by_cell(reader, NUMBERS)


def test_numbers_of_one_shape_are_written_alike():
    texts = [*filter(None, NUMBERS), "-0,123", "-1,123", ",123", "1,000", "10.000", "1.2.3", "-"]
    for shared, own in zip(Distinct(texts, None).written, map(parse_number, texts), strict=True):
        assert (shared and (shared.mark, shared.ambiguous)) == (own and (own.mark, own.ambiguous))


DAYS = ["2019-03-05", "5/3/19", "13.03.2019", "2019-02-30", "2019-00-00", "9999-99-99", "9/9/99"]
CLOCKS = ["", " 00:00", " 9:09", "T23:59:59.9", " 24:00", " 25:00", " 00:00:00.5", " 12:00:00"]
CLOCKS += ["T08:30Z", " 08:30:01+01:00", " 00:00-05", " 08:30+99", " 8:30 pm", " 1:30 CET"]


@pytest.mark.parametrize(
    "said", [{}, {"day_first": True}, {"day_first": False}, {"missing": ("5/3/19 9:09",)}]
)
def test_timestamps_are_what_each_cell_reads_as(said):
    cells = [None, *(day + clock for day in DAYS for clock in CLOCKS)]
    reader = CellReader(Input("x", "date", **said), column_of(cells))
    times, marks = reader.times()
    expected = Times.of(reader.read(cell or "")[0] for cell in cells)
    np.testing.assert_equal(vars(times), vars(expected))
    assert listed(marks) == marks_by_cell(reader, cells)
