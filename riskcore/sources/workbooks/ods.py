"""OpenDocument spreadsheets. Libraries give their values without their kinds, or take minutes."""

import re
import zipfile
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import product
from operator import length_hint
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from riskcore.sources.cells import Percent
from riskcore.sources.limits import MOST_SHEET_CELLS, check_bytes, check_shape
from riskcore.sources.workbooks.sheet import Book, Place, Sheet, sheet_of

CONTENT = "content.xml"
_OFFICE, _TABLE, _STYLE, _TEXT, _NUMBER = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "table", "style", "text", "datastyle")
)
_CALC_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
_TYPE, _VALUE, _FORMULA = f"{_OFFICE}value-type", f"{_OFFICE}value", f"{_TABLE}formula"
_ROW, _REPEATED = f"{_TABLE}table-row", f"{_TABLE}number-columns-repeated"
_SPANS = (f"{_TABLE}number-rows-spanned", f"{_TABLE}number-columns-spanned")
_UNUSUAL = {_REPEATED, _FORMULA, *_SPANS}
_DEFAULT_STYLE = f"{_TABLE}default-cell-style-name"
_OTHER_PARTS = {f"{_STYLE}style", f"{_NUMBER}time-style", f"{_TABLE}table-column", f"{_TABLE}table"}
_PARTS_OF_A_SPAN = {"D": "days", "H": "hours", "M": "minutes", "S": "seconds"}
_FEW_COPIES = 1000  # of one repeated cell; more are measured before they are made
_BREAKS = {f"{_TEXT}s", f"{_TEXT}tab", f"{_TEXT}line-break"}


def open_ods(archive: zipfile.ZipFile) -> Book:
    styles = _Styles()
    if "styles.xml" in archive.namelist():
        for element in ElementTree.fromstring(archive.read("styles.xml")).iter():
            styles.learn(element)
    tables: dict[str, _Table] = {}
    visible = {}
    table = _Table(styles)
    with archive.open(CONTENT) as content:
        for _, element in ElementTree.iterparse(content):
            if element.tag == _ROW:
                table.add_row(element)
                element.clear()
            elif element.tag in _OTHER_PARTS:
                styles.learn(element)
                if element.tag == f"{_TABLE}table-column":
                    table.add_column(element)
                elif element.tag == f"{_TABLE}table":
                    name = element.get(f"{_TABLE}name", "")
                    visible[name] = element.get(f"{_TABLE}style-name") not in styles.hidden
                    tables[name], table = table, _Table(styles)
    return Book(visible, lambda name: tables[name].sheet())


class _Styles:
    """The styles that hide a sheet, and those that show a time as elapsed."""

    def __init__(self) -> None:
        self.hidden: set[str] = set()
        self._elapsed: set[str] = set()
        self._based_on: dict[str, str] = {}

    def learn(self, style: Element) -> None:
        name = style.get(f"{_STYLE}name", "")
        if style.get(f"{_NUMBER}truncate-on-overflow") == "false":
            self._elapsed.add(name)
        if style.tag == f"{_STYLE}style":
            parent = self._based_on.get(style.get(f"{_STYLE}parent-style-name", ""), "")
            self._based_on[name] = style.get(f"{_STYLE}data-style-name", parent)
            if any(part.get(f"{_TABLE}display") == "false" for part in style):
                self.hidden.add(name)

    def is_elapsed(self, name: str) -> bool:
        return self._based_on.get(name) in self._elapsed


class _Table:
    """One sheet's cells, gathered row by row. Empty rows and cells repeat at no cost."""

    def __init__(self, styles: _Styles) -> None:
        self._styles = styles
        self._column_styles: list[tuple[int, str]] = []  # with the column at which each ends
        self._row = 0
        self._rows: list[int] = []
        self._columns: list[int] = []
        self._values: list[object] = []
        self._merged: list[tuple[Place, Place]] = []
        self._hidden: list[int] = []
        self._failed: dict[str, list[Place]] = {}

    def add_column(self, column: Element) -> None:
        start = self._column_styles[-1][0] if self._column_styles else 0
        end = start + int(column.get(_REPEATED, 1))
        self._column_styles.append((end, column.get(_DEFAULT_STYLE, "")))

    def add_row(self, row: Element) -> None:
        lines = range(self._row, self._row + int(row.get(f"{_TABLE}number-rows-repeated", 1)))
        before = len(self._values)
        end = 0
        for cell in row:
            column, end = end, end + int(cell.get(_REPEATED, 1))
            is_unusual = not _UNUSUAL.isdisjoint(cell.attrib) or cell.get(_CALC_TYPE) == "error"
            if is_unusual or len(lines) > 1:
                self._add_range(cell, lines, range(column, end))
            elif (value := self._value(cell, column)) != "":
                self._rows.append(self._row)
                self._columns.append(column)
                self._values.append(value)
        check_shape(0, (len(self._values) - before) // max(len(lines), 1))
        if len(self._values) > before and row.get(f"{_TABLE}visibility", "visible") != "visible":
            self._hidden += lines
        self._row = lines.stop

    def _add_range(self, cell: Element, lines: range, columns: range) -> None:
        """Adds a cell that may repeat, be merged or have failed."""
        down, across = (int(cell.get(span, 1)) - 1 for span in _SPANS)
        if down or across:
            self._merged.append(((lines[0], columns[0]), (lines[0] + down, columns[0] + across)))
        failure = _failure(cell)
        value = "" if failure else self._value(cell, columns[0])
        if value == "" and not failure:
            return
        if len(lines) * len(columns) > _FEW_COPIES:
            check_shape(lines.stop, columns.stop, MOST_SHEET_CELLS)
            check_bytes(len(lines) * len(columns) * length_hint(value))
        places = list(product(lines, columns))
        self._rows += [line for line, _ in places]
        self._columns += [column for _, column in places]
        self._values += [value] * len(places)
        if failure:
            self._failed.setdefault(failure, []).extend(places)

    def _value(self, cell: Element, column: int) -> object:
        kind = cell.get(_TYPE)
        if kind in ("float", "currency"):
            number = cell.attrib[_VALUE]
            return int(number) if len(number) > 15 and number.isdigit() else float(number)
        if kind == "percentage":
            return Percent(cell.attrib[_VALUE])
        if kind == "boolean":
            return cell.attrib[f"{_OFFICE}boolean-value"].lower() == "true"
        if kind == "date":
            return datetime.fromisoformat(cell.attrib[f"{_OFFICE}date-value"])
        if kind == "time":
            span = _span(cell.attrib[f"{_OFFICE}time-value"])
            default = next((name for end, name in self._column_styles if column < end), "")
            elapsed = self._styles.is_elapsed(cell.get(f"{_TABLE}style-name", default))
            return span if elapsed or span.days else (datetime.min + span).time()
        paragraphs = (_text(part) for part in cell if part.tag == f"{_TEXT}p")
        return cell.get(f"{_OFFICE}string-value") or "\n".join(paragraphs)

    def sheet(self) -> Sheet:
        sheet = sheet_of(self._rows, self._columns, self._values)
        return replace(sheet, merged=self._merged, hidden_rows=self._hidden, failed=self._failed)


def _failure(cell: Element) -> str | None:
    if cell.get(_CALC_TYPE) == "error":
        return "error_cells"
    return "uncomputed_cells" if cell.get(_FORMULA) and not (cell.get(_TYPE) or len(cell)) else None


def _span(text: str) -> timedelta:
    """Reads a duration such as PT1800H30M00S. Pandas refuses that many hours."""
    parts = {_PARTS_OF_A_SPAN[unit]: float(n) for n, unit in re.findall(r"([\d.]+)([DHMS])", text)}
    return timedelta(**parts) * (-1 if text.startswith("-") else 1)


def _text(element: Element) -> str:
    parts = ((" " if part.tag in _BREAKS else _text(part)) + (part.tail or "") for part in element)
    return (element.text or "") + "".join(parts)
