"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from dataclasses import replace

import numpy as np
from python_calamine import CalamineWorkbook

from riskcore.errors import InputError
from riskcore.notices import Notice
from riskcore.reading.cells import Cells, cell_text, column_of_values
from riskcore.reading.layout import HEAD_ROWS, Expected, Header, find_header, trim
from riskcore.reading.limits import MOST_SHEET_CELLS, check_bytes, check_shape
from riskcore.reading.options import ReadOptions
from riskcore.text import quoted

_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d+)"[^>/]*>')


def read_workbook(
    data: bytes, options: ReadOptions, expected: Expected | None
) -> tuple[Cells, Header]:
    """Reads the chosen sheet, or else the largest."""
    try:
        if data.startswith(b"PK"):
            _check_size(zipfile.ZipFile(io.BytesIO(data)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = tuple(book.sheet_names)
        if options.sheet is not None and options.sheet not in names:
            raise InputError(f"There is no sheet “{options.sheet}”. Choose one of {quoted(names)}.")
        wanted = names if options.sheet is None else (options.sheet,)
        sheets = [book.get_sheet_by_name(name) for name in wanted]
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
        check_shape(sheet.total_height, sheet.total_width, MOST_SHEET_CELLS)
        values = sheet.to_python(skip_empty_area=False)
    except (InputError, KeyboardInterrupt, MemoryError):
        raise
    except BaseException:  # a panic in the Rust parser is no Exception
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise InputError(
                "The workbook is protected by a password. Save a copy without one."
            ) from None
        raise InputError(
            "The file is damaged, protected by a password, or not a workbook. "
            "Open it in a spreadsheet, and save it again without a password."
        ) from None
    head = [
        [cell_text(value) for value in row]
        for row in values[: HEAD_ROWS + (options.header_row or 0)]
    ]
    header = find_header(head, options.header_row, expected)
    if sum(other.height > 0 for other in sheets) > 1:
        header.notices.insert(0, Notice("largest_sheet", values={"sheet": sheet.name}))
    columns = [column_of_values(column) for column in zip(*values[header.body :], strict=True)]
    lines = np.arange(header.body, len(values)) + 1
    cells = Cells(columns, lines, options=replace(options, sheet=sheet.name), sheets=names)
    return trim(cells, header), header


def _check_size(archive: zipfile.ZipFile) -> None:
    """Refuses a huge sheet before the parser allocates it. One stray cell can make it so."""
    check_bytes(sum(entry.file_size for entry in archive.infolist()))
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and name.endswith(".xml"):
            rows = columns = 0
            with archive.open(name) as sheet:
                while cells := sheet.read(1 << 24):
                    found = _FILLED_CELL.findall(cells)
                    rows = max(rows, int(found[-1][1]) if found else 0)
                    columns = max([columns, *map(_column_number, {cell[0] for cell in found})])
                    check_shape(rows, columns, MOST_SHEET_CELLS)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))
