"""Text files: the encoding, the separator, and the cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from statistics import median_high
from typing import TYPE_CHECKING, BinaryIO, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from riskcore.arrays import Ints
from riskcore.errors import InputError
from riskcore.notices import Notice
from riskcore.sources.cells import Cells, Column
from riskcore.sources.limits import check_shape
from riskcore.sources.options import WHITESPACE, ReadOptions
from riskcore.sources.side_by_side import ahead
from riskcore.sources.signatures import NOT_A_TABLE, is_other_format
from riskcore.sources.table_finding import (
    HEAD_ROWS,
    Expected,
    Header,
    find_header,
    names_found,
    trim,
)

if TYPE_CHECKING:
    from _csv import Reader

SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", WHITESPACE: "space"}
_LONGEST_LINE = 4_000_000
_PIECE = 1 << 23  # characters
_QUICKEST_BLOCK = 1 << 20  # bytes that Arrow parses at once, unless they would hold few rows
_LARGEST_BLOCK = 1 << 22
_ENDLESS_CELL = "A cell is too long, or a quotation mark is never closed."


@dataclass(frozen=True)
class TextPlan:
    encoding: str
    separator: str
    header: Header
    width: int


def plan_text(data: bytes, options: ReadOptions, expected: Expected | None) -> TextPlan:
    encoding = options.encoding
    notices = []
    if encoding is None:
        encoding = _encoding_of(data)
        if encoding != "utf-8":
            notices.append(Notice("encoding", values={"encoding": encoding}))
    with _decoded(io.BytesIO(data), encoding) as file:
        lines = list(islice(iter(lambda: _line(file), ""), HEAD_ROWS + (options.header_row or 0)))
    text = "".join(lines)
    if is_other_format(text):
        raise InputError(NOT_A_TABLE)
    check_shape(0, max((line.count(mark) for line in lines[:1] for mark in "\t;,"), default=0))
    separator = options.separator or _find_separator(lines, expected or {})
    if options.separator is None and separator != ",":
        notices.append(Notice("separator", values={"separator": SEPARATORS[separator]}))
    head = _split_head(lines, separator)
    _check_width(head)
    header = find_header(head, options.header_row, expected)
    lengths = Counter(len(row) for row in head[header.body :] if any(row))
    width = len(header.names)
    usual = max(lengths, key=lengths.__getitem__, default=0)
    firsts = [row[0] for row in head[header.body :] if row and len(row) == usual]
    if usual == width + 1 and _are_row_names(firsts, head[header.body :]):
        header = replace(header, names=["", *header.names])
        width = usual
    check_shape(0, width)
    header = replace(header, notices=notices + header.notices)
    return TextPlan(encoding, separator, header, width)


def _encoding_of(data: bytes) -> str:
    if data.isascii():
        return "utf-8"
    import charset_normalizer  # slow to load

    # With one byte to judge the look of the text by, it goes by which encoding fits all the bytes.
    # Otherwise a short file's “≥” ranks better as three letters of cp1252.
    known = ["utf_8", "utf_16", "cp1252"]
    best = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=1, threshold=np.inf, cp_isolation=known
    ).best()
    if best is None:
        raise InputError(NOT_A_TABLE)
    return best.encoding.replace("_", "-")


def _are_row_names(firsts: list[str], body: list[list[str]]) -> bool:
    """Whether the first cells are R's row numbers, which have no name in the header."""
    counting = firsts == [str(number + 1) for number in range(len(firsts))]
    return counting and any(row[-1] for row in body if row)


@contextmanager
def _decoded(stream: BinaryIO, encoding: str) -> Iterator[TextIO]:
    text = io.TextIOWrapper(stream, encoding, newline="")
    try:
        if text.read(1) != "\ufeff":
            text.seek(0)
        yield text
    except UnicodeError:
        raise InputError(
            f"The file is not {encoding} text throughout. Name its encoding, such as cp1252."
        ) from None


def _line(text: TextIO) -> str:
    if len(line := text.readline(_LONGEST_LINE)) == _LONGEST_LINE:
        raise InputError(f"A line is too long to be a row. {NOT_A_TABLE}")
    return line


def _reader(lines: Iterable[str], separator: str) -> "Reader":
    if separator == WHITESPACE:
        lines = (line.strip().replace("\t", " ") + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _split_head(lines: list[str], separator: str) -> list[list[str]]:
    try:
        return list(_reader(lines, separator))
    except csv.Error:
        raise InputError(f"{_ENDLESS_CELL} {NOT_A_TABLE}") from None


def _find_separator(lines: list[str], expected: Expected) -> str:
    """Takes the one that reveals most expected names, or else most steadily gives as many cells."""
    if lines and (told := re.fullmatch(r"sep=([\t;|,])\s*", lines[0])):
        return told[1]
    heads = {}
    for mark in SEPARATORS:
        with suppress(csv.Error):  # by another separator than its own, a wide row is one long cell
            heads[mark] = [row for row in _reader(lines, mark) if row]
    steadiest = _steadiest(heads)
    _check_width(heads.get(steadiest, []))
    names = {
        mark: max((names_found(row, expected) for row in rows), default=0)
        for mark, rows in (heads.items() if expected else ())
    }
    return max(names, key=names.__getitem__) if any(names.values()) else steadiest


def _check_width(head: list[list[str]]) -> None:
    """Refuses by the usual row, before any work is done on each cell."""
    check_shape(0, median_high([len(row) for row in head if row] or [0]))


def _steadiest(heads: dict[str, list[list[str]]]) -> str:
    steadiness = dict.fromkeys(SEPARATORS, 0.0)
    for mark, rows in heads.items():
        lengths = Counter(len(row) for row in rows if len(row) > 1)
        steadiness[mark] = max(lengths.values(), default=0) / max(len(rows), 1)
    found = max(steadiness, key=lambda mark: steadiness[mark] * (0.5 if mark == WHITESPACE else 1))
    return found if steadiness[found] > (0.6 if found == WHITESPACE else 0.2) else ","


def split(stream: BinaryIO, plan: TextPlan, size: int = -1) -> Iterator[Cells]:
    """Splits the rows below the header into cells, in parts of about `size` characters."""
    with _decoded(stream, plan.encoding) as text:
        above = _reader(iter(lambda: _line(text), ""), plan.separator)
        list(islice(above, plan.header.body))
        first = above.line_num + 1
        if size < 0:
            yield from _split_part(ahead(_pieces(text)), first, plan, True)
            return
        block = _block(text, size)
        while block:
            following = _block(text, size)
            if len(following) < size:  # the file's end stays in one piece, since it may be a legend
                block += following
                following = ""
            piece = _Piece.of(block)
            yield from _split_part([piece], first, plan, not following)
            first += piece.lines
            block = following


@dataclass(frozen=True)
class _Piece:
    """Whole rows of a file."""

    text: str
    lines: int

    @classmethod
    def of(cls, text: str) -> "_Piece":
        return cls(text, (text.count("\n") or text.count("\r")) + (text[-1] not in "\r\n"))


def _pieces(text: TextIO) -> Iterator[_Piece]:
    """Cuts a whole file up, which saves memory and time. After a quotation mark, no cut is sure to be safe."""
    while block := text.read(_PIECE) + text.readline():
        yield _Piece.of(block + text.read() if '"' in block else block)


def _block(text: TextIO, size: int) -> str:
    """Reads whole lines, and goes on for a while if that would end inside a quoted cell."""
    pieces = [text.read(size), _line(text)]
    if not pieces[1]:
        return pieces[0]
    quotes = sum(piece.count('"') for piece in pieces if '"' in piece)
    while quotes % 2 and pieces[-1] and len(pieces) < 10 * HEAD_ROWS:
        pieces.append(_line(text))
        quotes += pieces[-1].count('"')
    return "".join(pieces)


def _rows_of(piece: _Piece, first: int, plan: TextPlan) -> tuple[pa.Table, Ints, Ints]:
    """Gives the rows, the line of each, and its number of cells if that is wrong or else 0."""
    table, uneven = _parse(_unpadded(piece.text, plan.separator), plan)
    ragged = np.zeros(table.num_rows + len(uneven), dtype=np.int64)
    if uneven:
        table = _with_rows(table, uneven)
        for at, row in uneven.items():
            if len(row) < plan.width or any(map(str.strip, row[plan.width :])):
                ragged[at] = len(row)
    if len(table) != piece.lines:
        return table, _first_lines(table, first, plan), ragged
    return table, first + np.arange(piece.lines), ragged


def _split_part(
    pieces: Iterable[_Piece], first: int, plan: TextPlan, last: bool
) -> Iterator[Cells]:
    """Splits a part, if it has any lines. A row of the wrong length is an error, unless it is in the footer."""
    found = []
    count = 0
    for piece in pieces:
        check_shape(count + piece.lines, plan.width)
        found.append(_rows_of(piece, first + count, plan))
        count += len(found[-1][0])  # only in the last piece can a row have several lines
    if not found:
        return
    tables, *numbers = zip(*found, strict=True)
    table = pa.concat_tables(tables)
    lines, ragged = map(np.concatenate, numbers)
    cells = trim(Cells([Column(texts) for texts in table.columns], lines), plan.header, last)
    wrong = cells.lines[np.isin(cells.lines, lines[ragged > 0]) & ~cells.in_footer]
    if len(wrong):
        count = ragged[np.searchsorted(lines, wrong[0])]
        others = ", ".join(map(str, wrong[1:6])) + (" and more" if len(wrong) > 6 else "")
        more = f" Other such lines: {others}." if others else ""
        raise InputError(
            f"Line {wrong[0]} has {count} cells where the table has {plan.width}, so its "
            f"values could land in the wrong columns.{more} Correct the file: a cell that holds the "
            "separator needs quotation marks. Or choose the separator and the header row yourself."
        )
    yield cells


def _unpadded(block: str, separator: str) -> str:
    """Drops the spaces before cells, where Arrow would take them for cells or miss a quotation mark."""
    if separator == WHITESPACE:
        lines = io.StringIO(block, newline="")
        block = "".join(line.strip().replace("\t", " ") + "\n" for line in lines)
    elif '"' not in block or not any(f'{each} "' in block for each in (separator, " ", "\n")):
        return block
    return re.sub(rf"""(^|[\r\n{re.escape(separator)}]) *("(?:[^"]++|"")*+"?)?""", r"\1\2", block)


def _parse(block: str, plan: TextPlan) -> tuple[pa.Table, dict[int, list[str]]]:
    """Gives the rows that have the table's width, and by their positions those that have another."""
    aside: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        aside[row.number - 1] = row.text
        return "skip"

    # Arrow gets a copy of its own. If one of its threads let go of a Python object while the
    # interpreter was ending, the process would abort.
    data = pa.array([block], pa.large_string()).buffers()[2]
    names = [str(index) for index in range(plan.width)]
    # A cell that is never closed has to fit in one of Arrow's blocks, for its line to be named.
    whole = min(len(data) + 1, 1 << 30) if '"' in block and block.count('"') % 2 else 0
    texts = arrow_csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.string()),
        null_values=[""],
        strings_can_be_null=True,
        check_utf8=False,
    )

    def read(size: int, handler: Callable[[arrow_csv.InvalidRow], str] | None) -> pa.Table:
        """Only a single thread can number the rows that go to the `handler`."""
        reading = arrow_csv.ReadOptions(
            column_names=names, block_size=whole or size, use_threads=handler is None
        )
        parsing = arrow_csv.ParseOptions(
            delimiter=plan.separator,
            newlines_in_values='"' in block,
            ignore_empty_lines=False,
            invalid_row_handler=handler,
        )
        return arrow_csv.read_csv(pa.BufferReader(data), reading, parsing, texts)

    with suppress(pa.ArrowInvalid):
        return read(_QUICKEST_BLOCK if plan.width < 500 else _LARGEST_BLOCK, None), {}
    try:
        table = read(_LARGEST_BLOCK, set_aside)
        return table, {at: next(_reader([text], plan.separator), []) for at, text in aside.items()}
    except (pa.ArrowInvalid, csv.Error):
        raise InputError(_ENDLESS_CELL) from None


def _with_rows(table: pa.Table, rows: dict[int, list[str]]) -> pa.Table:
    """Puts rows in at their positions, cut or filled to the table's width."""
    cells = [
        [(row[at] or None) if at < len(row) else None for row in rows.values()]
        for at in range(table.num_columns)
    ]
    whole = pa.concat_tables([table, pa.table(cells, schema=table.schema)])
    added = list(rows)
    return whole.take(np.argsort(np.r_[np.delete(np.arange(len(whole)), added), added]))


def _first_lines(table: pa.Table, first: int, plan: TextPlan) -> Ints:
    """The line on which each row begins. Refuses a quoted cell that swallows what look like rows."""
    breaks = np.zeros(len(table), dtype=np.int64)
    for column in table.columns:
        breaks += pc.count_substring_regex(column, r"\r\n?|\n").fill_null(0).to_numpy()
    lines = first + np.arange(len(table)) + np.cumsum(breaks) - breaks
    for line, row in zip(lines[breaks > 0], table.filter(breaks > 0).to_pylist(), strict=True):
        for cell in filter(None, row.values()):
            counts = [each.count(plan.separator) for each in cell.splitlines()[1:]]
            if len(cell) > csv.field_size_limit() or (plan.width > 2 and plan.width - 1 in counts):
                problem = f"A quotation mark in line {line} is never closed."
                raise InputError(f"{problem} Remove it, or close it.")
    return lines
