"""Finding the table among titles, comments, units, blank rows and legends."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskcore.arrays import Bools, Ints
from riskcore.errors import InputError
from riskcore.reading.dates import parse_date
from riskcore.reading.numbers import parse_number
from riskcore.reading.table import Note, counted
from riskcore.reading.words import is_missing, tidy

HEAD_ROWS = 100  # the header is looked for among these
_TAIL_ROWS = 60
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average|median|summe|gesamt):?", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    names: list[str]  # as written, so perhaps blank or repeated
    units: list[str]
    row: int  # from 1; 0 if there is none
    body: int  # rows before the first patient
    notes: list[Note]


@dataclass(frozen=True)
class Grid:
    """The cells below a header, as text. Empty ones are null."""

    header: Header
    columns: list[pa.ChunkedArray]
    lines: Ints  # where each row is in the file, from 1
    notes: list[Note] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)
    codes: dict[str, dict[str, str]] = field(default_factory=dict)
    exact: frozenset[int] = frozenset()  # columns that the file stores as numbers, not as text

    def take(self, keep: Bools, *notes: Note) -> "Grid":
        columns = [column.filter(keep) for column in self.columns]
        return replace(self, columns=columns, lines=self.lines[keep], notes=[*self.notes, *notes])


def columns_of(rows: Sequence[Sequence[str]], width: int) -> list[pa.ChunkedArray]:
    """Every row has `width` cells."""
    flat = pa.array([cell for row in rows for cell in row], pa.large_string())
    flat = pc.if_else(pc.equal(flat, ""), None, flat)
    return [
        pa.chunked_array([flat.take(np.arange(index, len(flat), width))]) for index in range(width)
    ]


def find_header(head: list[list[str]], header_row: int | None) -> Header:
    """`head` holds the first rows, each as long as it was written."""
    rows = [[tidy(cell) for cell in row] for row in head]
    if not any(any(row) for row in rows):
        raise InputError("The file is empty. Save the table again, and open the new file.")
    if header_row is None:
        return _guess_header(rows)
    if header_row == 0:
        first = next(index for index, row in enumerate(rows) if any(row))
        return Header([""] * len(rows[first]), [], 0, first, [])
    if header_row > len(rows) or not any(rows[header_row - 1]):
        raise InputError(f"Row {header_row} holds no column names. Choose another header row.")
    return Header(rows[header_row - 1], [], header_row, header_row, [])


def _guess_header(rows: list[list[str]]) -> Header:
    filled = [index for index, row in enumerate(rows) if any(row)]
    plain = [index for index in filled if not rows[index][0].startswith("#")] or filled
    sizes = sorted(sum(map(bool, rows[index])) for index in plain)
    usual = sizes[len(sizes) // 2]
    length = Counter(len(rows[i]) for i in plain[::-1]).most_common()[0][0]

    def is_wide(index: int) -> bool:
        """Names are rarely fewer than a patient's values. A title or a line of details has one or two."""
        size = sum(map(bool, rows[index]))
        return size >= 0.6 * usual and (
            size > 2 or (size >= min(usual, 2) and len(rows[index]) >= length)
        )

    first = next((index for index in plain if is_wide(index)), plain[0])
    below = [index for index in filled if index > first]
    notes = []
    units = []
    if not _is_words(rows[first], [rows[index] for index in below]):
        above = [index for index in filled if index < first]
        if above and rows[above[-1]][0].startswith("#") and is_wide(above[-1]):
            first = above[-1]  # such as "#,age,sex"
        elif _is_patient(rows[first], [rows[index] for index in below]):
            notes.append(
                Note(f"Row {first + 1} looks like a patient, so the columns were numbered")
            )
            return Header([""] * length, [], 0, first, _skipped(filled, first) + notes)
    body = first + 1
    if below and below[0] > first and _is_second_header(rows, below):
        upper = rows[first]
        lower = rows[below[0]]
        body = below[0] + 1
        if len(set(lower) - {""}) > len(set(upper) - {""}):
            first = below[0]
        else:
            units = [cell.strip("()[]") for cell in lower]
            notes.append(Note(f"Row {body} was read as units, not as a patient"))
    return Header(rows[first], units, first + 1, body, _skipped(filled, first) + notes)


def _skipped(filled: list[int], first: int) -> list[Note]:
    if filled[0] == first:
        return []
    return [Note(f"The table starts in row {first + 1}; the text above it was skipped")]


def _is_value(cell: str) -> bool:
    number = parse_number(cell)
    return (number is not None and not number.joined) or parse_date(cell) is not None


def _valued_columns(body: list[list[str]]) -> list[int]:
    """The columns that mostly hold numbers or dates."""
    votes: Counter[int] = Counter()
    for row in body[:20]:
        for index, cell in enumerate(row):
            if not is_missing(cell):
                votes[index] += 1 if _is_value(cell) else -1
    return [index for index, vote in votes.items() if vote > 0]


def _is_words(row: list[str], body: list[list[str]]) -> bool:
    """Whether the row mostly has words where the rows below have values."""
    cells = [row[i] for i in _valued_columns(body) if i < len(row) and not is_missing(row[i])]
    return 2 * sum(not _is_value(cell) for cell in cells) >= max(len(cells), 1)


def _recurring(row: list[str], body: list[list[str]]) -> int:
    return sum(
        any(cell == other[index] for other in body if index < len(other))
        for index, cell in enumerate(row)
        if cell
    )


def _is_patient(row: list[str], body: list[list[str]]) -> bool:
    valued = [index for index in _valued_columns(body) if index < len(row)]
    words = sum(not is_missing(row[index]) and not _is_value(row[index]) for index in valued)
    if words:  # names such as 2019 and 2020 may stand beside worded ones; so may a stray word
        return 2 * _recurring(row, body) > len(row)
    return bool(valued) or all(map(_is_value, row)) or 2 * _recurring(row, body) > len(row)


def _is_second_header(rows: list[list[str]], below: list[int]) -> bool:
    row = rows[below[0]]
    body = [rows[index] for index in below[1:]]
    looks_like_one = _is_words(row, body) and not any(map(_is_value, row))
    return looks_like_one and not _recurring(row, body) and len(_valued_columns(body)) > 1


def trim(grid: Grid, last: bool = True) -> Grid:
    """Without blank rows and repeated headers and, in the `last` part of a file, without a legend."""
    if not len(grid.lines):
        return grid
    if last:
        grid = _without_legend(grid)
    blank = _rows_where(grid, lambda column, _: _is_blank(column))
    if blank.any():
        inner = int(blank[: np.flatnonzero(~blank).max(initial=0)].sum())
        notes = [Note(f"{counted(inner, 'blank row')} between patients: skipped")] if inner else []
        grid = grid.take(~blank, *notes)
    names = [*grid.header.names, *[""] * len(grid.columns)]
    if grid.header.row and len(grid.columns) > 1:
        repeated = _rows_where(
            grid,
            lambda column, i: pc.equal(pc.utf8_trim_whitespace(column.fill_null("")), names[i]),
        )
        if repeated.any():
            note = Note(f"The header is repeated in {counted(repeated.sum(), 'row')}: skipped")
            grid = grid.take(~repeated, note)
    return grid


def _is_blank(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_is_space(column).fill_null(True)


def _rows_where(grid: Grid, test: Callable[[pa.ChunkedArray, int], pa.ChunkedArray]) -> Bools:
    """The rows in which every cell passes. Most rows fail in the first column."""
    rows = np.arange(len(grid.lines))
    for index, column in enumerate(grid.columns):
        if len(rows):
            rows = rows[np.asarray(test(column.take(rows) if index else column, index))]
    passed = np.zeros(len(grid.lines), dtype=bool)
    passed[rows] = True
    return passed


def _without_legend(grid: Grid) -> Grid:
    blank = _rows_where(grid, lambda column, _: _is_blank(column))
    filled = np.flatnonzero(~blank)[-2 * _TAIL_ROWS :]
    top = filled.min(initial=len(blank))
    cells = zip(
        *(column[top:].take(filled - top).to_pylist() for column in grid.columns), strict=True
    )
    rows = [[tidy(cell or "") for cell in row] for row in cells]
    if len(rows) < 2:
        return grid
    sizes = np.array([sum(map(bool, row)) for row in rows])
    end = len(rows)
    usual = np.quantile(sizes, 0.75)
    for start in np.flatnonzero(np.diff(filled) > 1) + 1:  # each row that follows a blank one
        sparse = (sizes[start:] <= usual / 2).all() and start >= len(rows) / 2
        if sparse and any(_is_words(row, rows[:start]) for row in rows[start:]):
            end = int(start)
            break
    while end > 1 and _is_footnote(rows[end - 1], rows[: end - 1], usual):
        end -= 1
    if end == len(rows):
        return grid
    note = Note(
        f"From row {grid.lines[filled[end]]} on, {counted(len(rows) - end, 'row')} of legend, "
        "notes or totals under the table: skipped"
    )
    return grid.take(np.arange(len(grid.lines)) < filled[end], note)


def _is_footnote(row: list[str], above: list[list[str]], usual: float) -> bool:
    cells = [cell for cell in row if cell]
    if not cells or _recurring([cell if cell == cells[0] else "" for cell in row], above):
        return False
    alone = len(cells) == 1 < usual and (" " in cells[0] or cells[0][0] in "*#`†")
    return alone or _SUMMARY.fullmatch(cells[0]) is not None


def column_names(grid: Grid) -> tuple[dict[int, str], list[Note]]:
    """A distinct name for each column that is not wholly blank."""
    written = [*grid.header.names, *[""] * len(grid.columns)]
    names: dict[int, str] = {}
    taken = set(written)
    notes = []
    blank = 0
    used: set[str] = set()
    for index, column in enumerate(grid.columns):
        name = written[index]
        if not name and grid.header.row and pc.all(_is_blank(column)).as_py():
            blank += 1
            continue
        if not name or name in used:
            stem = name or (
                "Row number" if index == 0 and _counts_rows(column) else f"Column {index + 1}"
            )
            options = (
                f"{stem} ({copy})" if copy > 1 else stem for copy in range(1, len(taken) + 3)
            )
            new = next(option for option in options if option not in taken)
            if grid.header.row:
                problem = f"repeats the name “{name}”" if name else "has no name"
                notes.append(Note(f"column {index + 1} {problem}, so it was given this one", new))
            name = new
        names[index] = name
        used.add(name)
        taken.add(name)
    return names, notes + ([Note(f"{counted(blank, 'blank column')}: skipped")] if blank else [])


def _counts_rows(column: pa.ChunkedArray) -> bool:
    cells = [(cell or "").strip() for cell in column[:50].to_pylist()]
    return all(cell.isdecimal() for cell in cells) and all(np.diff([float(c) for c in cells]) == 1)
