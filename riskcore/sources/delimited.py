"""Text files: the encoding, the separator, and the cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING, BinaryIO, TextIO

import charset_normalizer
import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from riskcore.errors import InputError
from riskcore.notices import Notice
from riskcore.sources.cells import Cells, Column
from riskcore.sources.limits import check_shape
from riskcore.sources.options import WHITESPACE, ReadOptions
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
_THREADS_FROM = 1 << 25  # bytes; more than any part that `predict` reads
NOT_A_TABLE = (
    "This file is not a table that can be read. Save it as CSV or as an Excel workbook; "
    "if it is text in an unusual encoding, name the encoding."
)


@dataclass(frozen=True)
class TextPlan:
    encoding: str
    separator: str
    header: Header
    width: int
    padded: bool  # whether spaces come before quoted cells, which only the slower splitter allows


def plan_text(data: bytes, options: ReadOptions, expected: Expected | None) -> TextPlan:
    encoding = options.encoding
    notices = []
    if encoding is None:
        matches = charset_normalizer.from_bytes(
            data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0
        )
        # Any bytes are cp1252, where a lone “−” ranks well as three letters. So it comes last.
        best = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
        if best is None:
            raise InputError(NOT_A_TABLE)
        encoding = best.encoding.replace("_", "-")
        if encoding != "utf-8":
            notices.append(Notice("encoding", values={"encoding": encoding}))
    with _decoded(io.BytesIO(data), encoding) as file:
        lines = list(islice(iter(lambda: _line(file), ""), HEAD_ROWS + (options.header_row or 0)))
    text = "".join(lines)
    if 20 * len(re.findall(r"[\x00-\x08\x0e-\x1a]", text)) > len(text):
        raise InputError(NOT_A_TABLE)
    check_shape(0, max((line.count(mark) for line in lines[:1] for mark in "\t;,"), default=0))
    separator = options.separator or _find_separator(lines, expected or {})
    if options.separator is None and separator != ",":
        notices.append(Notice("separator", values={"separator": SEPARATORS[separator]}))
    head = _split_head(lines, separator)
    header = find_header(head, options.header_row, expected)
    lengths = Counter(len(row) for row in head[header.body :] if any(row))
    width = len(header.names)
    usual = max(lengths, key=lengths.__getitem__, default=0)
    firsts = [row[0] for row in head[header.body :] if row and len(row) == usual]
    if usual == width + 1 and _are_row_names(firsts, head[header.body :]):
        header = replace(header, names=["", *header.names])
        width = usual
    check_shape(0, width)
    padded = separator == WHITESPACE or f'{separator} "' in text
    header = replace(header, notices=notices + header.notices)
    return TextPlan(encoding, separator, header, width, padded)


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
        raise InputError(
            f"A cell is too long, or a quotation mark is never closed. {NOT_A_TABLE}"
        ) from None


def _find_separator(lines: list[str], expected: Expected) -> str:
    """Takes the one that reveals most expected names, or else most steadily gives as many cells."""
    if lines and (told := re.fullmatch(r"sep=([\t;|,])\s*", lines[0])):
        return told[1]
    heads = {mark: [row for row in _split_head(lines, mark) if row] for mark in SEPARATORS}
    names = {
        mark: max((names_found(row, expected) for row in rows), default=0)
        for mark, rows in (heads.items() if expected else ())
    }
    if any(names.values()):
        return max(names, key=names.__getitem__)
    steadiness = {}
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
        block = _block(text, size)
        while block:
            following = _block(text, size)
            if len(following) < size:  # the file's end stays in one piece, since it may be a legend
                block += following
                following = ""
            lines = (block.count("\n") or block.count("\r")) + (block[-1] not in "\r\n")
            check_shape(lines, plan.width)
            if columns := _split_regular(block, lines, plan):
                yield trim(Cells(columns, first + np.arange(lines)), plan.header, not following)
            else:
                yield _split_irregular(block, first, plan, not following)
            first += lines
            block = following


def _block(text: TextIO, size: int) -> str:
    """Reads whole lines, and goes on for a while if that would end inside a quoted cell."""
    pieces = [text.read(size), _line(text)]
    if not pieces[1]:
        return pieces[0]
    quotes = sum(piece.count('"') for piece in pieces)
    while quotes % 2 and pieces[-1] and len(pieces) < 10 * HEAD_ROWS:
        pieces.append(_line(text))
        quotes += pieces[-1].count('"')
    return "".join(pieces)


def _split_regular(block: str, lines: int, plan: TextPlan) -> list[Column] | None:
    """Splits text of one full row a line through Arrow, which is ten times as fast."""
    if plan.padded or ('"' in block and block.count('"') % 2):
        return None
    # Arrow gets a copy of its own. If one of its threads let go of a Python object while the
    # interpreter was ending, the process would abort.
    with pa.BufferOutputStream() as copy:
        copy.write(block.encode())
        data = copy.getvalue()
    names = [str(index) for index in range(plan.width)]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(
                column_names=names, block_size=1 << 22, use_threads=len(data) > _THREADS_FROM
            ),
            arrow_csv.ParseOptions(delimiter=plan.separator),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return [Column(texts) for texts in table.columns] if table.num_rows == lines else None


def _split_irregular(block: str, first: int, plan: TextPlan, last: bool) -> Cells:
    """Splits any other text. A row of the wrong length is an error, unless it is in the footer."""
    reader = _reader(io.StringIO(block, newline=""), plan.separator)
    ragged: dict[int, int] = {}
    lines = [first]

    def rows() -> Iterator[list[str]]:
        for row in reader:
            if first + reader.line_num > lines[-1] + 1:
                _check_quotes(row, lines[-1], plan)
            if len(row) < plan.width or any(map(str.strip, row[plan.width :])):
                ragged[lines[-1]] = len(row)
            lines.append(first + reader.line_num)
            yield (row + [""] * plan.width)[: plan.width]

    try:
        columns = _columns_of(rows(), plan.width)
    except csv.Error:
        raise InputError(_UNCLOSED.format(lines[-1])) from None
    cells = trim(Cells(columns, np.array(lines[:-1], dtype=np.int64)), plan.header, last)
    wrong = cells.lines[np.isin(cells.lines, list(ragged)) & ~cells.in_footer]
    if len(wrong):
        more = f" Other such lines: {', '.join(map(str, wrong[1:6]))}{' and more' if len(wrong) > 6 else ''}."
        raise InputError(
            f"Line {wrong[0]} has {ragged[wrong[0]]} cells where the table has {plan.width}, so its "
            f"values could land in the wrong columns.{more if len(wrong) > 1 else ''} Correct the "
            "file: a cell that holds the separator needs quotation marks. Or choose the separator "
            "and the header row yourself."
        )
    return cells


_UNCLOSED = "A quotation mark in line {} is never closed. Remove it, or close it."


def _check_quotes(row: list[str], first: int, plan: TextPlan) -> None:
    """Refuses a quoted cell that swallows what look like whole rows."""
    for cell in row:
        swallowed = cell.splitlines()[1:]
        if any(line.count(plan.separator) == plan.width - 1 >= 2 for line in swallowed):
            raise InputError(_UNCLOSED.format(first))


def _columns_of(rows: Iterator[Sequence[str]], width: int) -> list[Column]:
    """Turns rows of `width` cells into columns, a million cells at a time to spare memory."""
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    while batch := list(islice(rows, 1_000_000 // width)):
        flat = pa.array([cell or None for row in batch for cell in row], pa.large_string())
        for index, column in enumerate(chunks):
            column.append(flat.take(np.arange(index, len(flat), width)))
    return [Column(pa.chunked_array(column, pa.large_string())) for column in chunks]
