"""One table as an Excel workbook, with a header row and nothing else.

XlsxWriter makes the file around the cells. It would hold each of them as an object, or in a named
temporary file that a kill leaves behind, and it drops a number's 17th digit. So they are written here.
"""

import io
import math
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import IO
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name, xl_range

from riskcore.errors import InputError
from riskcore.sources.cells import cell_text
from riskcore.sources.limits import MOST_BYTES, MOST_COLUMNS, MOST_SHEET_CELLS

MOST_ROWS = 1_048_575  # below the header
_MOST_CHARACTERS = 32_767
_CELLS_AT_ONCE = 500_000
_SHEET = "xl/worksheets/sheet1.xml"
_DAY_ZERO = datetime(1899, 12, 30)
_FIRST_DATE = datetime(1900, 3, 1)  # spreadsheets disagree about earlier ones
_LONG = 1e11  # from here on, the general format would show an exponent
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
# Numbered formats follow the reader's language. A text cell stays text when it is edited.
_LOOKS: dict[str, dict[str, object]] = {
    "heading": {"num_format": 49, "bold": True, "bottom": 1},
    "text": {"num_format": 49},
    "long": {"num_format": 1},
    "share": {"num_format": 10},
    "date": {"num_format": 14},
    "moment": {"num_format": 22},
}
_STYLE = {name: index for index, name in enumerate(_LOOKS, 1)}


@dataclass(frozen=True)
class Share:
    """A number that is shown as a percentage."""

    fraction: float


def check_size(rows: int, columns: int) -> None:
    """The limits on columns and cells are those up to which riskcore can read the workbook again."""
    for size, limit, what in (
        (rows, MOST_ROWS, "rows"),
        (columns, MOST_COLUMNS, "columns"),
        (rows * columns, MOST_SHEET_CELLS, "cells"),
    ):
        if size > limit:
            raise _too_large(f"The table has more than the {limit:,} {what} that a workbook takes.")


def _too_large(problem: str) -> InputError:
    return InputError(f"{problem} Save it as CSV instead.")


def to_workbook(frame: pd.DataFrame) -> bytes:
    write_workbook(frame, file := io.BytesIO())
    return file.getvalue()


def write_workbook(frame: pd.DataFrame, file: IO[bytes]) -> None:
    """Writes each value by its type: a number, a `Share`, a date, or text."""
    check_size(*frame.shape)
    _check_lengths(frame)
    with (
        zipfile.ZipFile(_without_cells(frame)) as empty,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
    ):
        for name in empty.namelist():
            if name != _SHEET:
                book.writestr(name, empty.read(name))
        top, bottom = re.split("<sheetData>.*</sheetData>", empty.read(_SHEET).decode())
        extent = xl_range(0, 0, len(frame), frame.shape[1] - 1)
        top = re.sub('(?<=<dimension ref=")[^"]*', extent, top)
        with book.open(_SHEET, "w") as sheet:
            size = sheet.write(f"{top}<sheetData>".encode())
            for rows in _rows(frame):
                if size + len(rows) > 0.99 * MOST_BYTES:
                    raise _too_large("The table has more text than a workbook takes.")
                size += sheet.write(rows)
            sheet.write(f"</sheetData>{bottom}".encode())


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


def _without_cells(frame: pd.DataFrame) -> IO[bytes]:
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet("Table")
        # Formats are numbered in the order of their first use. These cells are then replaced.
        for row, look in enumerate(_LOOKS.values()):
            sheet.write_blank(row, 0, None, book.add_format(look))
        for index, (name, values) in enumerate(frame.items()):
            widest = max([len(str(name)) + 3, *map(_width, values.dropna()[:200].tolist())])
            sheet.set_column(index, index, min(widest, 60) + 2)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(frame), frame.shape[1] - 1)
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
    return file


def _width(value: object) -> int:
    if isinstance(value, Share):
        return 8
    length = len(cell_text(value))
    return min(length, 11) if isinstance(value, float) and abs(value) < _LONG else length


def _rows(frame: pd.DataFrame) -> Iterator[bytes]:
    letters = list(map(xl_col_to_name, range(frame.shape[1])))
    names = (
        f'<c r="{letter}1{_text(str(name), "heading")}'
        for letter, name in zip(letters, frame.columns, strict=True)
    )
    yield f'<row r="1">{"".join(names)}</row>'.encode()
    step = _CELLS_AT_ONCE // len(letters)
    for start in range(0, len(frame), step):
        part = frame.iloc[start : start + step]
        numbers = pa.array(start + 2 + np.arange(len(part))).cast(pa.string())
        cells = [
            pc.binary_join_element_wise(f'<c r="{letter}', numbers, _ends(values), "").fill_null("")
            for letter, (_, values) in zip(letters, part.items(), strict=True)
        ]
        rows = pc.binary_join_element_wise('<row r="', numbers, '">', *cells, "</row>", "")
        yield "".join(rows.to_pylist()).encode()


def _ends(values: pd.Series) -> pa.Array:
    """Gives each cell's XML from its reference on, and null for an empty one."""
    positions, distinct = pd.factorize(values)
    ends = pa.array(map(_end, distinct.tolist()), pa.string())
    return ends.take(pa.array(positions, mask=positions < 0))


def _end(value: object) -> str | None:
    if isinstance(value, float | int) and math.isfinite(value):
        look = f' s="{_STYLE["long"]}"' if _LONG <= abs(value) < 1e15 else ""
        return f'"{look}><v>{float(value)!r}</v></c>'
    if isinstance(value, Share):
        return f'" s="{_STYLE["share"]}"><v>{value.fraction!r}</v></c>'
    if isinstance(value, datetime) and value >= _FIRST_DATE:
        style = _STYLE["date" if value.time() == time.min else "moment"]
        return f'" s="{style}"><v>{(value - _DAY_ZERO) / timedelta(days=1)!r}</v></c>'
    return _text(text, "text") if (text := cell_text(value)) else None


def _text(text: str, look: str) -> str:
    safe = escape(_UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text))
    return f'" s="{_STYLE[look]}" t="inlineStr"><is><t xml:space="preserve">{safe}</t></is></c>'
