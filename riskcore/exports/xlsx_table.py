"""One table as an Excel workbook, with a header row and nothing else."""

import io
import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import pandas as pd

from riskcore.errors import InputError
from riskcore.sources.cells import cell_text
from riskcore.sources.limits import MOST_COLUMNS, MOST_SHEET_CELLS

MOST_ROWS = 1_048_575  # below the header
_MOST_CHARACTERS = 32_767
_CELLS_AT_ONCE = 500_000
_FIRST_DATE = datetime(1900, 3, 1)  # spreadsheets disagree about earlier ones
_LONG = 1e11  # from here on, the general format would show an exponent
# Numbered formats follow the reader's language. A text cell stays text when it is edited.
_FORMATS: dict[str, dict[str, object]] = {
    "heading": {"num_format": 49, "bold": True, "bottom": 1},
    "text": {"num_format": 49},
    "long": {"num_format": 1},
    "share": {"num_format": 10},
    "date": {"num_format": 14},
    "moment": {"num_format": 22},
}


@dataclass(frozen=True)
class Share:
    """A number that is shown as a percentage."""

    fraction: float


class _EveryDigit(float):
    """XlsxWriter formats a number to 16 digits, and some need 17 to read back the same."""

    def __format__(self, spec: str) -> str:
        return repr(self)


def check_size(rows: int, columns: int) -> None:
    """Refuses a table that Excel could not hold, or that riskcore could not read again."""
    for size, limit, what in (
        (rows, MOST_ROWS, "rows"),
        (columns, MOST_COLUMNS, "columns"),
        (rows * columns, MOST_SHEET_CELLS, "cells"),
    ):
        if size > limit:
            raise _too_large(f"The table has more than the {limit:,} {what} that a workbook takes.")


def _too_large(problem: str) -> InputError:
    return InputError(f"{problem} Save it as CSV instead.")


def to_workbook(frame: pd.DataFrame, scratch: Path) -> bytes:
    """The bytes that `write_workbook` would write."""
    write_workbook(frame, file := io.BytesIO(), scratch)
    return file.getvalue()


def write_workbook(frame: pd.DataFrame, file: IO[bytes], scratch: Path) -> None:
    """Writes each value by its type: a number, a `Share`, a date, or text.

    The rows pass through a private folder in `scratch`, which must be a place for patients' data.
    """
    # A command that writes CSV needs `Share` and `check_size`, and must not wait for these.
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileSizeError

    check_size(*frame.shape)
    _check_lengths(frame)
    try:
        with (
            TemporaryDirectory(
                prefix=".riskcore-", dir=scratch, ignore_cleanup_errors=True
            ) as folder,
            Workbook(file, {"constant_memory": True, "tmpdir": folder}) as book,
        ):
            _fill(book, frame)
    except FileSizeError:
        raise _too_large("The table has more text than a workbook takes.") from None


def _fill(book: Any, frame: pd.DataFrame) -> None:
    sheet = book.add_worksheet("Table")
    formats = {name: book.add_format(properties) for name, properties in _FORMATS.items()}
    for column, (name, values) in enumerate(frame.items()):
        widest = max([len(str(name)) + 3, *map(_width, values.dropna()[:200].tolist())])
        sheet.set_column(column, column, min(widest, 60) + 2)
        sheet.write_string(0, column, str(name), formats["heading"])
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(frame), frame.shape[1] - 1)
    sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
    for row, cells in enumerate(_rows(frame), 1):
        for column, value in enumerate(cells):
            if isinstance(value, float | int) and math.isfinite(value):
                style = formats["long"] if _LONG <= abs(value) < 1e15 else None
                sheet.write_number(row, column, _EveryDigit(value), style)
            elif isinstance(value, Share):
                sheet.write_number(row, column, _EveryDigit(value.fraction), formats["share"])
            elif isinstance(value, datetime) and value >= _FIRST_DATE:
                style = formats["date" if value.time() == time.min else "moment"]
                sheet.write_datetime(row, column, value, style)
            elif value is not None and (text := cell_text(value)):
                sheet.write_string(row, column, text, formats["text"])


def _rows(frame: pd.DataFrame) -> Iterator[list[object]]:
    """Gives the rows as Python values, with None for a gap, and converts few at a time."""
    step = _CELLS_AT_ONCE // frame.shape[1]
    for start in range(0, len(frame), step):
        part = frame.iloc[start : start + step].astype(object)
        yield from part.where(part.notna(), None).to_numpy().tolist()


def _check_lengths(frame: pd.DataFrame) -> None:
    for name, values in frame.items():
        for text in (name, *(values.unique().tolist() if values.dtype.kind == "O" else ())):
            # Excel counts a character beyond U+FFFF as two.
            long = isinstance(text, str) and 2 * len(text) > _MOST_CHARACTERS
            if long and len(str(text).encode("utf-16-le")) > 2 * _MOST_CHARACTERS:
                raise _too_large(
                    f"A cell of “{str(name)[:50]}” has more than the {_MOST_CHARACTERS:,} "
                    "characters that a workbook takes."
                )


def _width(value: object) -> int:
    if isinstance(value, Share):
        return 8
    length = len(cell_text(value))
    return min(length, 11) if isinstance(value, float) and abs(value) < _LONG else length
