"""Finding the table among titles, comments, units, blank rows and legends."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import dropwhile, islice, pairwise, takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskcore.arrays import Bools
from riskcore.errors import InputError
from riskcore.notices import Notice
from riskcore.sources.cells import Cells
from riskcore.sources.dates import parse_date
from riskcore.sources.missing_values import is_placeholder, says_no_value
from riskcore.sources.normalisation import is_missing, name_key, tidy
from riskcore.sources.numbers import parse_number
from riskcore.sources.units import is_unit

HEAD_ROWS = 100  # the header is looked for among these
_TAIL_ROWS = 60
_LIKE_A_UNIT = re.compile(r"\S{0,8}/(?i:[mµμud]?l|mm\S?|min|hpf|m\S|\d\S+)|°\w?|‰")
_OF_A_FIELD = re.compile(
    r"^(?i:string|text|char|number|numeric|int|integer|float|double|date|boolean|categorical)$"
    r"|^\w+_\w+:|^\{|\w \w.*\?$"
)
_DIGITS = re.compile(r"-?[0-9]{1,99}(\.[0-9]+)?")
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average|median|summe|gesamt):?", re.IGNORECASE)


# The columns that a model expects, by `name_key`, with the unit of each number and None for the
# rest. They show where the header is, so that no patient's values have a say in that.
Expected = Mapping[str, str | None]


@dataclass(frozen=True)
class Header:
    names: list[str]  # as written, so perhaps blank or repeated
    units: list[str]
    row: int  # from 1; 0 if there is none
    body: int  # rows before the first patient
    notices: list[Notice]


def find_header(head: list[list[str]], header_row: int | None, expected: Expected | None) -> Header:
    """Finds the names and any units among the first rows, each as long as it was written."""
    rows = [[tidy(cell) for cell in row] for row in head]
    if not any(any(row) for row in rows):
        raise InputError("The file is empty. Save the table again, and open the new file.")
    if header_row is None:
        return (expected and _expected_header(rows, expected)) or _guess_header(rows)
    if header_row == 0:
        first = next(index for index, row in enumerate(rows) if any(row))
        return Header([""] * len(rows[first]), [], 0, first, [])
    if header_row > len(rows) or not any(rows[header_row - 1]):
        raise InputError(f"Row {header_row} holds no column names. Choose another header row.")
    return Header(rows[header_row - 1], [], header_row, header_row, [])


def names_found(row: list[str], expected: Expected) -> int:
    return len(expected.keys() & map(name_key, row))


def _expected_header(rows: list[list[str]], expected: Expected) -> Header | None:
    """Takes the row with the most expected names, and skips only rows that cannot be patients."""
    filled = [index for index, row in enumerate(rows) if any(row)]
    first = max(filled, key=lambda index: names_found(rows[index], expected))
    if not names_found(rows[first], expected):
        return None
    header = Header(rows[first], [], first + 1, first + 1, _skipped(filled, first))
    of_names = enumerate(expected.get(name_key(name)) for name in rows[first])
    units = {index: unit for index, unit in of_names if unit is not None}

    def under_numbers(index: int) -> list[tuple[str, str]]:
        return [(cell, units[at]) for at, cell in enumerate(rows[index]) if cell and at in units]

    def names_units(index: int) -> bool:
        """A lone letter, such as the H of a high result, is no proof."""
        cells = under_numbers(index)
        return any(
            cell == unit or (cell[1:] and is_unit(cell.strip("()[]"))) for cell, unit in cells
        )

    below = [index for index in filled if index > first]
    worded = list(takewhile(lambda i: not any(_is_value(c) for c, _ in under_numbers(i)), below))
    body = [rows[index] for index in below[len(worded) :]]
    numbers = sorted({*units, *_valued_columns(body)})

    def describes(index: int) -> bool:
        """Any row may be a patient, so this takes words under most numbers, and two signs in all."""
        words = sum(_is_word(rows[index][at]) for at in numbers if at < len(rows[index]))
        signs = words + _new_levels(rows[index], body)
        return 2 * words >= max(len(numbers), 1) and signs > 1 and _is_unlike(rows[index], body)

    def is_extra(index: int) -> bool:
        is_headings = _reads_as_headings(rows[index], rows[first])
        return names_units(index) or bool(is_headings and body and describes(index))

    extra = list(takewhile(is_extra, worded))
    return _with_extra_rows(header, rows, extra, next(filter(names_units, extra), None))


def _reads_as_headings(row: list[str], names: list[str]) -> bool:
    """Whether most cells repeat a word of their column's name, or are a type, a field's code or a question."""

    def words(text: str) -> set[str]:
        return {word[:4] for word in re.findall(r"[^\W\d_]{2,}", text.casefold())}

    cells = [(cell, name) for cell, name in zip(row, names, strict=False) if cell]
    signs = sum(bool(words(cell) & words(name) or _OF_A_FIELD.search(cell)) for cell, name in cells)
    return signs > 1 and 2 * signs >= len(cells)


def _with_extra_rows(
    header: Header, rows: list[list[str]], extra: list[int], units: int | None
) -> Header:
    """Moves the first patient below the `extra` rows, of which one may hold the `units`."""
    notices = list(header.notices)
    if units is not None:
        notices.append(Notice("units_row", values={"row": units + 1}))
        header = replace(header, units=[cell.strip("()[]") for cell in rows[units]])
    if len(others := [index + 1 for index in extra if index != units]) == 1:
        notices.append(Notice("described_row", values={"row": others[0]}))
    elif others:
        notices.append(Notice("described_rows", values={"row": others[0], "last": others[-1]}))
    return replace(header, body=extra[-1] + 1, notices=notices) if extra else header


def _guess_header(rows: list[list[str]]) -> Header:
    filled = [index for index, row in enumerate(rows) if any(row)]
    plain = [index for index in filled if not rows[index][0].startswith("#")] or filled
    sizes = sorted(sum(map(bool, rows[index])) for index in plain)
    usual = sizes[len(sizes) // 2]
    length = Counter(len(rows[i]) for i in plain[::-1]).most_common()[0][0]

    def is_wide(index: int) -> bool:
        """Names are rarely fewer than a patient's values. A title or a line of details has one or two."""
        size = sum(map(bool, rows[index]))
        is_pair = size >= min(usual, 2) and len(rows[index]) >= length
        return size >= 0.6 * usual and (size > 2 or is_pair)

    first = next((index for index in plain if is_wide(index)), plain[0])
    below = [index for index in filled if index > first]
    body = [rows[index] for index in below]
    if not _is_words(rows[first], body):
        above = [index for index in filled if index < first]
        if above and rows[above[-1]][0].startswith("#") and is_wide(above[-1]):
            first = above[-1]  # such as "#,age,sex"
        elif _is_patient(rows[first], body):
            numbered = Notice("no_header", values={"row": first + 1})
            return Header([""] * length, [], 0, first, [*_skipped(filled, first), numbered])
    extra = _describing_rows(rows, below) if below and below[0] > first else []
    while extra and _groups(rows[first], rows[extra[0]]):
        first = extra.pop(0)
    header = Header(rows[first], [], first + 1, first + 1, _skipped(filled, first))
    shares = {index: _share_of_units(rows[index]) for index in extra}
    units = max(extra, key=shares.__getitem__, default=None)
    return _with_extra_rows(header, rows, extra, units if any(shares.values()) else None)


def _groups(upper: list[str], lower: list[str]) -> bool:
    """Whether the upper row only groups the names in the lower one."""
    return len(set(lower) - {""}) > len(set(upper) - {""})


def _share_of_units(row: list[str]) -> float:
    """The share of a row's cells that are written as units."""
    cells = [cell.strip("()[]") for cell in row if cell]
    return sum(is_unit(c) or bool(_LIKE_A_UNIT.fullmatch(c)) for c in cells) / len(cells)


def _skipped(filled: list[int], first: int) -> list[Notice]:
    return [Notice("text_above", values={"row": first + 1})] if filled[0] < first else []


def _is_value(cell: str) -> bool:
    if _DIGITS.fullmatch(cell):
        return True
    number = parse_number(cell)
    is_name = re.search(r"^\d+[^\W\d]", cell)  # such as 2hr or 30d
    return (number is not None and not is_name) or parse_date(cell) is not None


def _is_gap(cell: str) -> bool:
    return is_missing(cell) or is_placeholder(cell) or says_no_value(cell)


def _is_word(cell: str) -> bool:
    return not (_is_gap(cell) or _is_value(cell))


def _valued_columns(body: list[list[str]]) -> list[int]:
    """The columns that mostly hold numbers or dates, from the first row that has any."""
    votes: Counter[int] = Counter()
    for row in islice(dropwhile(lambda row: not any(map(_is_value, row)), body), 20):
        for index, cell in enumerate(row):
            if not _is_gap(cell):
                votes[index] += 1 if _is_value(cell) else -1
    return [index for index, vote in votes.items() if vote > 0]


def _is_words(row: list[str], body: list[list[str]]) -> bool:
    """Whether the row mostly has words where the rows below have values."""
    cells = [row[i] for i in _valued_columns(body) if i < len(row) and not _is_gap(row[i])]
    return 2 * sum(not _is_value(cell) for cell in cells) >= max(len(cells), 1)


def _recurring(row: list[str], body: list[list[str]]) -> int:
    return sum(
        any(cell == other[index] for other in body if index < len(other))
        for index, cell in enumerate(row)
        if cell
    )


def _is_patient(row: list[str], body: list[list[str]]) -> bool:
    valued = [index for index in _valued_columns(body) if index < len(row)]
    words = sum(_is_word(row[index]) for index in valued)
    if words:  # names such as 2019 and 2020 may stand beside worded ones; so may a stray word
        return 2 * _recurring(row, body) > len(row)
    return bool(valued) or all(map(_is_value, row)) or 2 * _recurring(row, body) > len(row)


def _describing_rows(rows: list[list[str]], below: list[int]) -> list[int]:
    """The rows between the names and the first patient: more names, descriptions, codes or units."""
    worded = list(takewhile(lambda index: not any(map(_is_value, rows[index])), below))
    body = [rows[index] for index in below[len(worded) :]]
    extra = list(takewhile(lambda index: _is_unlike(rows[index], body), worded))
    several = len(_valued_columns(body)) > 1
    for index in reversed(extra):
        if _is_words(rows[index], body) and (several or _new_levels(rows[index], body)):
            return extra[: extra.index(index) + 1]
    return []


def _is_unlike(row: list[str], body: list[list[str]]) -> bool:
    """Whether no cell is a value, or like one below it. The identifier P7 is like P12."""
    shapes = [[re.sub(r"\d+", "0", cell) for cell in each] for each in (row, *body)]
    return not any(map(_is_value, row)) and not _recurring(shapes[0], shapes[1:])


def _new_levels(row: list[str], body: list[list[str]]) -> int:
    """Counts the row's words above columns that keep repeating a few other words."""
    count = 0
    for index, cell in enumerate(row):
        words = [each[index] for each in body[:20] if index < len(each) and _is_word(each[index])]
        count += _is_word(cell) and cell not in words and 0 < 3 * len(set(words)) <= len(words)
    return count


def trim(cells: Cells, header: Header, last: bool = True) -> Cells:
    """Drops blank rows and repeated headers. In the `last` part of a file, it also finds the footer."""
    blank = _rows_where(cells, _is_blank)
    if last and not blank.all():
        cells = replace(cells, footer=_footer(cells, blank))
    if blank.any():
        patients = np.flatnonzero(~blank & ~cells.in_footer)
        inner = int(blank[: patients.max(initial=0)].sum())
        notices = [Notice("blank_rows", count=inner)] if inner else []
        cells = cells.take(~blank, *notices)
    if header.row and len(cells.columns) > 1 and (repeated := _repeats(cells, header)).any():
        cells = cells.take(~repeated, Notice("repeated_header", count=int(repeated.sum())))
    return cells


def _repeats(cells: Cells, header: Header) -> Bools:
    """Finds the names and units of further tables below the first, and refuses any that differ from its."""
    width = len(cells.columns)
    names, units = ([*row, *[""] * width][:width] for row in (header.names, header.units))
    repeated = np.zeros(len(cells), dtype=bool)
    if all(map(_is_value, filter(None, names))):
        return repeated
    known = pa.array([*names, None] if "" in names else names)

    def is_name(texts: pa.ChunkedArray) -> pa.ChunkedArray:
        return pc.is_in(pc.utf8_trim_whitespace(texts), known)

    def row(index: int) -> list[str]:
        return [(column.texts[index].as_py() or "").strip() for column in cells.columns]

    for index in np.flatnonzero(_rows_where(cells, is_name)).tolist():
        repeated[index] = row(index) == names
        differs = not repeated[index] and sorted(row(index)) == sorted(names)
        if repeated[index] and index + 1 < len(cells):
            below = [tidy(cell).strip("()[]") for cell in row(index + 1)]
            repeated[index + 1] = any(units) and below == units
            has_units = any(cell[1:] and is_unit(cell) for cell in below)
            differs = has_units and below != units and not any(map(_is_value, below))
        if differs:
            raise InputError(
                f"A second table starts in row {cells.lines[index]}, with its columns in another order or "
                "other units. Save each table as a file of its own."
            )
    return repeated


def _is_blank(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_is_space(column).fill_null(True)


def _rows_where(cells: Cells, test: Callable[[pa.ChunkedArray], pa.ChunkedArray]) -> Bools:
    """The rows in which every cell passes. Most rows fail in the first column."""
    rows = np.arange(len(cells))
    for index, column in enumerate(cells.columns):
        if len(rows):
            rows = rows[np.asarray(test(column.texts.take(rows) if index else column.texts))]
    passed = np.zeros(len(cells), dtype=bool)
    passed[rows] = True
    return passed


def _footer(cells: Cells, blank: Bools) -> int | None:
    """Finds the line at which a legend, notes or totals seem to begin."""
    filled = np.flatnonzero(~blank)[-2 * _TAIL_ROWS :]
    top = filled.min(initial=len(blank))
    tails = (column.texts[top:].take(filled - top).to_numpy().tolist() for column in cells.columns)
    rows = [[tidy(cell or "") for cell in row] for row in zip(*tails, strict=True)]
    if len(rows) < 2:
        return None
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
    return int(cells.lines[filled[end]]) if end < len(rows) else None


def _is_footnote(row: list[str], above: list[list[str]], usual: float) -> bool:
    cells = [cell for cell in row if cell]
    if not cells or _recurring([cell if cell == cells[0] else "" for cell in row], above):
        return False
    alone = len(cells) == 1 < usual and (" " in cells[0] or cells[0][0] in "*#`†")
    return alone or _SUMMARY.fullmatch(cells[0]) is not None


def column_names(cells: Cells, header: Header) -> tuple[dict[int, str], list[Notice]]:
    """Gives a distinct name to each column that is not wholly blank."""
    written = [*header.names, *[""] * len(cells.columns)]
    names: dict[int, str] = {}
    notices = []
    taken = set(written)
    used: set[str] = set()
    for index, column in enumerate(cells.columns):
        name = written[index]
        if not name and header.row and pc.all(_is_blank(column.texts)).as_py():
            continue
        if not name or name in used:
            numbers_rows = index == 0 and _counts_rows(column.texts)
            stem = name or ("Row number" if numbers_rows else f"Column {index + 1}")
            options = (f"{stem} ({n})" if n > 1 else stem for n in range(1, len(taken) + 3))
            new = next(option for option in options if option not in taken)
            if header.row:
                code = "repeated_name" if name else "no_name"
                notices.append(Notice(code, new, values={"place": index + 1, "name": name}))
            name = new
        names[index] = name
        used.add(name)
        taken.add(name)
    if blank := len(cells.columns) - len(names):
        notices.append(Notice("blank_columns", values={"columns": blank}))
    return names, notices


def _counts_rows(column: pa.ChunkedArray) -> bool:
    cells = [(cell or "").strip() for cell in column[:50].to_pylist()]
    are_whole = all(cell.isdecimal() for cell in cells)
    return are_whole and all(float(b) - float(a) == 1 for a, b in pairwise(cells))
