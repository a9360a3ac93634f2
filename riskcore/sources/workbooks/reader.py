"""Excel and OpenDocument workbooks: choosing a sheet, and finding its table."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc
from xlsxwriter.utility import xl_rowcol_to_cell

from riskcore.arrays import Ints
from riskcore.errors import InputError
from riskcore.notices import Notice, of_counts
from riskcore.sources.cells import Cells, Column, cell_text, column_of_values
from riskcore.sources.limits import MOST_SHEET_CELLS, check_bytes, check_shape, check_texts
from riskcore.sources.missing_values import FAILED
from riskcore.sources.options import ReadOptions
from riskcore.sources.signatures import NOT_A_TABLE, ZIP
from riskcore.sources.table_finding import HEAD_ROWS, Expected, Header, find_header, trim
from riskcore.sources.workbooks import ods, xls, xlsx
from riskcore.sources.workbooks.sheet import Book, Sheet, filled_across, filled_down, without_strays
from riskcore.text import quoted


def read_workbook(
    data: bytes, options: ReadOptions, expected: Expected | None
) -> tuple[Cells, Header]:
    """Reads the chosen sheet, or else the largest that is visible."""
    with _refusing(data):
        book = _open(data)
        name, sheet, notices = _chosen(book, options.sheet)
    sheet, strays = without_strays(sheet)
    if strays:
        first = xl_rowcol_to_cell(*strays[0])
        notices.append(Notice("stray_cells", None, len(strays), {"cell": first}))
    check_shape(sheet.rows.max(initial=0), sheet.columns.max(initial=0), MOST_SHEET_CELLS)
    filled = filled_down(sheet)
    check_texts(filled.values.ravel().tolist(), len(data))
    header = find_header(_head(filled, options.header_row), options.header_row, expected)
    header = replace(header, notices=notices + header.notices)
    filled, headings = filled_across(filled, header.body)
    if sheet.merged:
        check_texts(filled.values.ravel().tolist(), len(data))
    cells = trim(_body(filled, header.body), header)
    if not len(cells) and sheet.failed.get("uncomputed_cells"):
        raise InputError(
            "The sheet's formulas have no stored results. Open it in a spreadsheet, and save it again."
        )
    failing = [row for places in sheet.failed.values() for row, _ in places if row >= header.body]
    is_heading = np.isin(cells.lines - 1, headings) & ~cells.in_footer & (expected is None)
    cells = cells.take(~is_heading) if is_heading.any() else cells
    patients = cells.lines[~cells.in_footer] - 1
    merged = (sheet.values == "") & (filled.values != "") if sheet.merged else None
    counts = {
        "heading_rows": is_heading.sum(),
        "merged_cells": 0 if merged is None else merged[np.isin(sheet.rows, patients)].sum(),
        "failed_rows": len(np.setdiff1d(failing, sheet.rows)),
        "hidden_rows": np.isin(patients, sheet.hidden_rows).sum(),
    }
    cells = replace(cells, columns=_with_failures(cells, sheet), sheets=tuple(book.visible))
    told = (*cells.notices, *of_counts(counts))
    return replace(cells, notices=told, options=replace(options, sheet=name)), header


def visible_sheets(data: bytes) -> list[str]:
    with _refusing(data):
        return [name for name, visible in _open(data).visible.items() if visible]


@contextmanager
def _refusing(data: bytes) -> Iterator[None]:
    try:
        yield
    except (InputError, KeyboardInterrupt, MemoryError, SystemExit):
        raise
    except BaseException as error:  # a panic in the Rust parser is no Exception
        if "pointer is null" in str(error):  # how it says that Python had no memory for a cell
            raise MemoryError from None
        if "EncryptedPackage".encode("utf-16-le") in data:
            problem = "The workbook is protected by a password. Save a copy without one."
            raise InputError(problem) from None
        raise InputError(
            f"{NOT_A_TABLE} If it is a workbook, it is damaged or protected by a password: "
            "open it in a spreadsheet, and save it again without a password."
        ) from None


def _open(data: bytes) -> Book:
    if not data.startswith(ZIP):
        return xls.open_xls(data)
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_bytes(sum(entry.file_size for entry in archive.infolist()))
    if ods.CONTENT in archive.namelist():
        if b"opendocument.text" in data[:100]:  # which may hold tables too
            raise InputError(NOT_A_TABLE)
        return ods.open_ods(archive)
    return xlsx.open_xlsx(data) if xlsx.WORKBOOK in archive.namelist() else xlsx.open_xlsb(data)


def _chosen(book: Book, name: str | None) -> tuple[str, Sheet, list[Notice]]:
    if name is not None:
        if name not in book.visible:
            raise InputError(f"There is no sheet “{name}”. Choose one of {quoted(book.visible)}.")
        return name, book.read(name).packed(), []
    hidden = tuple(name for name, visible in book.visible.items() if not visible)
    sheets = {name: book.read(name).packed() for name in book.visible if name not in hidden}
    filled = sum(sheet.values.size > 0 for sheet in sheets.values())
    if hidden and not filled:
        raise InputError(
            f"The visible sheets are empty. To read a hidden one, choose it: {quoted(hidden)}."
        )
    name = max(sheets, key=lambda name: sheets[name].values.size)
    notices = [Notice("largest_sheet", values={"sheet": name})] if filled > 1 else []
    notices += [Notice("hidden_sheets", values={"sheets": hidden})] if hidden else []
    return name, sheets[name], notices


def _positions(places: Ints, start: int = 0) -> Ints:
    """For each row or column of the sheet, where it is among `places`, or −1 if it is empty."""
    positions = np.full(places.max(initial=-1) + 1, -1)
    positions[places] = np.arange(len(places))
    return positions[start:]


def _head(sheet: Sheet, header_row: int | None) -> list[list[str]]:
    columns = _positions(sheet.columns).tolist()
    end = max(header_row or 0, int(sheet.rows[:1].sum())) + HEAD_ROWS
    return [
        [cell_text(sheet.values[row, at]) if at >= 0 else "" for at in columns] if row >= 0 else []
        for row in _positions(sheet.rows)[:end].tolist()
    ]


def _body(sheet: Sheet, start: int) -> Cells:
    """Gives the rows from `start` on, with the empty rows and columns between them."""
    values = sheet.values[sheet.rows >= start]
    rows = _positions(sheet.rows[sheet.rows >= start], start)
    rows[rows < 0] = len(values)
    empty = column_of_values([""]).take(np.zeros_like(rows))
    columns = [
        column_of_values([*values[:, at].tolist(), ""]).take(rows) if at >= 0 else empty
        for at in _positions(sheet.columns)
    ]
    return Cells(columns, start + 1 + np.arange(len(rows)))


def _with_failures(cells: Cells, sheet: Sheet) -> list[Column]:
    """Writes a marker in the cells that failed, which a rule for blank cells must not reach."""
    columns = list(cells.columns)
    for code, places in sheet.failed.items():
        rows, across = np.array(places, dtype=np.int64).reshape(-1, 2).T
        for index in np.unique(across[across < len(columns)]):
            column = columns[index]
            if (failed := np.isin(cells.lines - 1, rows[across == index])).any():
                texts = pc.if_else(failed, FAILED, column.texts)
                notices = (*column.notices, Notice(code, count=int(failed.sum())))
                columns[index] = replace(column, texts=texts, notices=notices)
    return columns
