"""What is done to a whole column at once gives what reading each cell would."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from riskcore.inputs.conversion import CellReader
from riskcore.inputs.schema import Input
from riskcore.sources import side_by_side
from riskcore.sources.cells import Column
from riskcore.sources.normalisation import MISSING, tidy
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
