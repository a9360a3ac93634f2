"""Text files: the encoding, the separator, and the cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING, BinaryIO

import charset_normalizer
import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from riskcore.errors import InputError
from riskcore.reading.layout import HEAD_ROWS, Grid, Header, columns_of, find_header, trim
from riskcore.reading.limits import check_shape
from riskcore.reading.options import WHITESPACE, ReadOptions
from riskcore.reading.table import Note

if TYPE_CHECKING:
    from _csv import Reader

SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", WHITESPACE: "space"}
_NO_TABLE = re.compile(r"\s*(%PDF|\{\\rtf|<[!?]|<html|<table|\[?\s*\{\s*\")", re.IGNORECASE)
_LONGEST_LINE = 4_000_000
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
    notes: list[Note]


def plan_text(data: bytes, options: ReadOptions) -> TextPlan:
    encoding = options.encoding
    notes = []
    if encoding is None:
        best = charset_normalizer.from_bytes(
            data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0
        ).best()
        if best is None:
            raise InputError(NOT_A_TABLE)
        encoding = best.encoding.replace("_", "-")
        if encoding != "utf-8":
            notes.append(
                Note(
                    f"The text was read as {encoding}; if letters look wrong, name another encoding"
                )
            )
    lines = list(islice(_lines(io.BytesIO(data), encoding), HEAD_ROWS + (options.header_row or 0)))
    text = "".join(lines)
    if _NO_TABLE.match(text) or 20 * len(re.findall(r"[\x00-\x08\x0e-\x1a]", text)) > len(text):
        raise InputError(NOT_A_TABLE)
    check_shape(0, max((line.count(mark) for line in lines[:1] for mark in "\t;,"), default=0))
    separator = options.separator or _find_separator(lines)
    if options.separator is None and separator != ",":
        notes.append(Note(f"Columns are separated by {SEPARATORS[separator]}s"))
    head = _split_head(lines, separator)
    header = find_header(head, options.header_row)
    lengths = Counter(len(row) for row in head[header.body :] if any(row))
    width = len(header.names)
    usual = max(lengths, key=lengths.__getitem__, default=0)
    firsts = [row[0] for row in head[header.body :] if row and len(row) == usual]
    if usual == width + 1 and _are_row_names(firsts, head[header.body :]):
        header = replace(header, names=["", *header.names])
        width = usual
    check_shape(0, width)
    padded = separator == WHITESPACE or f'{separator} "' in text
    return TextPlan(encoding, separator, header, width, padded, notes + header.notes)


def _are_row_names(firsts: list[str], body: list[list[str]]) -> bool:
    """R leaves the header of its row numbers out altogether."""
    counting = firsts == [str(number + 1) for number in range(len(firsts))]
    return counting and any(row[-1] for row in body if row)


def _lines(stream: BinaryIO, encoding: str) -> Iterator[str]:
    text = io.TextIOWrapper(stream, encoding, newline="")
    try:
        for number, line in enumerate(iter(lambda: text.readline(_LONGEST_LINE), "")):
            if len(line) == _LONGEST_LINE:
                raise InputError(f"Line {number + 1} is too long to be a row. {NOT_A_TABLE}")
            yield line if number else line.removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(
            f"The file is not {encoding} text throughout. Name its encoding, such as cp1252."
        ) from None


def _reader(lines: Iterable[str], separator: str, strict: bool) -> "Reader":
    if separator == WHITESPACE:
        lines = (line.strip().replace("\t", " ") + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _split_head(lines: list[str], separator: str) -> list[list[str]]:
    try:
        return list(_reader(lines, separator, strict=False))
    except csv.Error:
        raise InputError(
            f"A cell is too long, or a quotation mark is never closed. {NOT_A_TABLE}"
        ) from None


def _find_separator(lines: list[str]) -> str:
    """The one that most steadily gives the same number of cells. A comma may be a decimal mark."""
    if lines and (told := re.fullmatch(r"sep=([\t;|,])\s*", lines[0])):
        return told[1]
    steadiness = {}
    for separator in SEPARATORS:
        lengths = Counter(len(row) for row in _split_head(lines, separator) if row)
        rows = lengths.total()
        best = max((count for length, count in lengths.items() if length > 1), default=0)
        steadiness[separator] = best / max(rows, 1)
    found = max(steadiness, key=lambda mark: steadiness[mark] * (0.5 if mark == WHITESPACE else 1))
    return found if steadiness[found] > (0.6 if found == WHITESPACE else 0.2) else ","


def split_whole(data: bytes, plan: TextPlan) -> Grid:
    """A regular file, of one full row a line, goes through Arrow, which is ten times as fast."""
    lines = data.count(b"\n") + (not data.endswith(b"\n"))
    check_shape(lines - plan.header.body, plan.width)
    if not plan.padded and plan.encoding in ("utf-8", "cp1252") and _quotes_pair_up(data):
        names = [str(index) for index in range(plan.width)]
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(data),
                arrow_csv.ReadOptions(
                    column_names=names,
                    skip_rows=plan.header.body,
                    encoding=plan.encoding,
                    block_size=1 << 22,
                ),
                arrow_csv.ParseOptions(delimiter=plan.separator),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
            if table.num_rows == lines - plan.header.body:
                numbers = np.arange(plan.header.body, lines) + 1
                return trim(Grid(plan.header, table.columns, numbers, plan.notes))
        except (pa.ArrowInvalid, UnicodeError):
            pass
    parts = []
    for part in split_in_parts(io.BytesIO(data), plan):
        parts.append(part)
        check_shape(int(part.lines.max(initial=0)) - plan.header.body, plan.width)
    columns = [
        pa.chunked_array(
            [chunk for part in parts for chunk in part.columns[i].chunks], pa.large_string()
        )
        for i in range(plan.width)
    ]
    notes = [note for part in parts for note in part.notes]
    return Grid(plan.header, columns, np.concatenate([part.lines for part in parts]), notes)


def _quotes_pair_up(data: bytes) -> bool:
    return b'"' not in data or data.count(b'"') % 2 == 0


def split_in_parts(stream: BinaryIO, plan: TextPlan, cells: int = 1_000_000) -> Iterator[Grid]:
    """Parts of about so many cells. A row of the wrong length is an error, unless it is a legend."""
    size = max(cells // plan.width, 2 * HEAD_ROWS)
    notes = plan.notes
    reader = _reader(_lines(stream, plan.encoding), plan.separator, strict=False)
    rows: list[list[str]] = []
    lines: list[int] = []
    ragged: dict[int, int] = {}
    line = 1
    try:
        for index, row in enumerate(reader):
            if index >= plan.header.body:
                if reader.line_num > line:
                    _check_quotes(row, line, plan)
                if len(row) != plan.width:
                    if len(row) < plan.width or any(map(str.strip, row[plan.width :])):
                        ragged[line] = len(row)
                    row = (row + [""] * plan.width)[: plan.width]
                rows.append(row)
                lines.append(line)
            line = reader.line_num + 1
            if len(rows) == size + HEAD_ROWS:  # the rest is held back, in case it is a legend
                yield _part(plan, rows[:size], lines[:size], ragged, notes, last=False)
                rows = rows[size:]
                lines = lines[size:]
                notes = []
    except csv.Error:
        raise InputError(_UNCLOSED.format(line)) from None
    yield _part(plan, rows, lines, ragged, notes, last=True)


_UNCLOSED = "A quotation mark in line {} is never closed. Remove it, or close it."


def _check_quotes(row: list[str], first: int, plan: TextPlan) -> None:
    """A cell may span lines, but not swallow what look like whole rows."""
    for cell in row:
        swallowed = cell.splitlines()[1:]
        if any(line.count(plan.separator) == plan.width - 1 >= 2 for line in swallowed):
            raise InputError(_UNCLOSED.format(first))


def _part(
    plan: TextPlan,
    rows: list[list[str]],
    lines: list[int],
    ragged: dict[int, int],
    notes: list[Note],
    last: bool,
) -> Grid:
    numbers = np.array(lines, dtype=np.int64)
    grid = trim(Grid(plan.header, columns_of(rows, plan.width), numbers, notes), last)
    wrong = grid.lines[np.isin(grid.lines, list(ragged))]
    if len(wrong):
        more = (
            f" Other such lines: {', '.join(map(str, wrong[1:6]))}{' and more' * (len(wrong) > 6)}."
        )
        raise InputError(
            f"Line {wrong[0]} has {ragged[wrong[0]]} cells where the table has {plan.width}, so its "
            f"values could land in the wrong columns.{more if len(wrong) > 1 else ''} Correct the "
            "file: a cell that holds the separator needs quotation marks. Or choose the separator "
            "and the header row yourself."
        )
    return grid
