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


@settings(max_examples=600, derandomize=True, deadline=None, database=None)
@given(TABLES | st.binary(max_size=60), st.sampled_from([None, 0, 2]))
def test_any_bytes_give_a_consistent_table_or_a_message(data, header_row):
    try:
        table = read(data, header_row=header_row)
    except InputError as error:
        assert str(error).endswith(".")
    else:
        assert table.frame.shape == table.cells.frame.shape == (len(table.frame), len(table.inputs))
        assert len(table.frame) and table.frame.columns.is_unique
