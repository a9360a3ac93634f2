import csv
import io

from hypothesis import given, settings
from hypothesis import strategies as st

from riskcore import InputError
from tests.simulate import read

CELLS = [
    "",
    " ",
    "1",
    "0",
    "-9",
    "1,5",
    "1.234",
    "1,234",
    "1e999",
    "<0.6",
    "NA",
    "yes",
    "007",
    "a b",
    '"',
    '"x,y"',
    "#",
]
CELLS += [
    "01/02/2024",
    "31/31/9999",
    "0000-01-01",
    "5 mg",
    "٣",
    "²",
    "Total",
    "\0",
    "é",
    "1, 2",
    ".",
    "-",
    "1" * 400,
]
ROWS = st.lists(st.lists(st.sampled_from(CELLS), min_size=1, max_size=4), max_size=8)
TABLES = st.builds(
    lambda rows, mark, end: end.join(mark.join(row) for row in rows).encode(),
    ROWS,
    st.sampled_from(",;\t "),
    st.sampled_from(["\n", "\r", "\r\n"]),
)


def test_any_bytes_give_a_consistent_table_or_a_message():
    was_read = []

    @settings(max_examples=600, derandomize=True, deadline=None, database=None)
    @given(TABLES | st.binary(max_size=60), st.sampled_from([None, 0, 2]))
    def check(data, header_row):
        try:
            table = read(data, header_row=header_row)
        except InputError as error:
            assert str(error).endswith(".")
            was_read.append(False)
        else:
            shape = (len(table.frame), len(table.inputs))
            assert table.frame.shape == table.cells.frame.shape == shape
            assert len(table.frame) and table.frame.columns.is_unique
            was_read.append(True)

    check()
    assert 0.1 < sum(was_read) / len(was_read) < 0.9


TEXTS = st.sampled_from(["1", "007", "a b", 'a "b"', "x,y", "x; y", "two\nlines", "Größe", ""])


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.lists(TEXTS, min_size=2, max_size=8),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
)
def test_a_sound_table_is_read_cell_for_cell(notes, separator, end):
    rows = [[str(number), str(60 + number), note] for number, note in enumerate(notes)]
    writer = csv.writer(text := io.StringIO(), delimiter=separator, lineterminator=end)
    writer.writerows([["id", "age", "note"], *rows])
    assert read(text.getvalue()).cells.frame.fillna("").to_numpy().tolist() == rows
