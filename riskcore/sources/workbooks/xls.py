"""Excel's workbooks of before 2007."""

import io
import re
from dataclasses import replace
from datetime import timedelta
from typing import Any

import xlrd  # type: ignore[import-untyped]

from riskcore.sources.cells import Percent
from riskcore.sources.workbooks.sheet import Book, Place, Sheet, format_symbols, sheet_of

_NUMBERS = (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE)
_SCALED = re.compile(r"[%\[]")  # a percentage or a duration
_DAYS = 2_957_000  # up to the year 9999


def open_xls(data: bytes) -> Book:
    log = io.StringIO()  # its remarks would quote cells
    book = xlrd.open_workbook(
        file_contents=data, formatting_info=True, ragged_rows=True, logfile=log
    )
    visible = {sheet.name: not sheet.visibility for sheet in book.sheets()}
    return Book(visible, lambda name: _read(book, book.sheet_by_name(name)))


def _read(book: Any, sheet: Any) -> Sheet:
    formats = {key: format_symbols(each.format_str or "") for key, each in book.format_map.items()}
    symbols = [formats.get(style.format_key, "") for style in book.xf_list]
    formatted = _NUMBERS if any(map(_SCALED.search, symbols)) else (xlrd.XL_CELL_DATE,)
    rows, columns, values = [], [], []
    errors: list[Place] = []
    for row in range(sheet.nrows):
        cells = zip(sheet.row_types(row), sheet.row_values(row), strict=True)
        for column, (kind, value) in enumerate(cells):
            if kind == xlrd.XL_CELL_ERROR:
                errors.append((row, column))
            elif value != "":
                if kind in formatted:
                    shown = symbols[sheet.cell_xf_index(row, column)]
                    value = _number(value, shown, kind == xlrd.XL_CELL_DATE, book.datemode)
                rows.append(row)
                columns.append(column)
                values.append(bool(value) if kind == xlrd.XL_CELL_BOOLEAN else value)
    merged = [((top, left), (end - 1, right - 1)) for top, end, left, right in sheet.merged_cells]
    hidden = [row for row, about in sheet.rowinfo_map.items() if about.hidden]
    found = sheet_of(rows, columns, values)
    return replace(found, merged=merged, hidden_rows=hidden, failed={"error_cells": errors})


def _number(value: float, symbols: str, is_date: bool, epoch: int) -> object:
    if "%" in symbols:
        return Percent(value)
    if "[" in symbols and abs(value) < _DAYS:
        return timedelta(days=value)
    if not (is_date and 0 <= value < _DAYS):
        return value
    moment = xlrd.xldate_as_datetime(value, epoch)
    return moment.time() if value < 1 else moment
