"""Content as a workbook: a sheet for each section, then the full model. It is not laid out for print."""

import io
import math
import re
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from xlsxwriter import Workbook

from riskcore.report.blocks import Block, Cell, Document, Heading, Items, Listing, Text, Tone
from riskcore.report.charts import sizing
from riskcore.report.charts.chart import Chart
from riskcore.report.charts.static import to_image
from riskcore.report.grid import SHADES, Grid, Label, Square
from riskcore.report.render.layout import FOOTER

_Style = Mapping[str, Any]  # the properties of an XlsxWriter format
_BOLD: _Style = {"bold": True}
_RULED: _Style = {"border": 1, "border_color": "#CDCDCD"}
_HEADER: _Style = {**_RULED, "bold": True, "bg_color": "#F1F2F4", "valign": "bottom"}
_CENTRED: _Style = {"align": "center", "valign": "vcenter", "border": 1, "border_color": "#FFFFFF"}
_TONES: dict[Tone, _Style] = {
    "plain": {},
    "lead": _BOLD,
    "title": _BOLD,
    "small": {"font_color": "#565B66"},
    "note": {"bold": True, "bg_color": "#DEEDF5"},
    "warning": {"bg_color": "#FCF3DE"},
}
_LONGEST_NAME = 31
_TEXT_COLUMN = 70  # letters across the first column, which holds the paragraphs
_WIDEST_COLUMN = 40
_PIXELS_A_LETTER = 7
_FONT_SIZE = 11
_ROW_HEIGHT = 15  # points
_TALLEST_ROW = 409


def to_xlsx(document: Document, tables: Sequence[Listing]) -> bytes:
    """Renders a document as a workbook. Each of `tables` has a sheet to itself, with its names in row 1."""
    taken = {table.title.lower() for table in tables}
    with Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        sheets = groupby(document.sections, lambda section: section.sheet or id(section))
        for index, (first, *others) in enumerate(list(sections) for _, sections in sheets):
            name = _sheet_name(first.sheet or first.title, taken)
            writer = _SheetWriter(book, name, _TEXT_COLUMN)
            if not index:
                writer.line(document.title, {"bold": True, "font_size": 16})
                writer.add(Text(document.subtitle, "small"))
            for section in (first, *others):
                writer.line(section.title, {"bold": True, "font_size": 14})
                for block in section.blocks:
                    writer.add(block)
            writer.sheet.hide_gridlines(2)
            writer.sheet.autofit(_WIDEST_COLUMN * _PIXELS_A_LETTER)
            writer.sheet.set_column(0, 0, _TEXT_COLUMN)
        for table in tables:
            writer = _SheetWriter(book, table.title, _WIDEST_COLUMN)
            writer.table(table)
            writer.sheet.freeze_panes(1, 0)
            writer.sheet.autofit(_WIDEST_COLUMN * _PIXELS_A_LETTER)
    return file.getvalue()


def _sheet_name(title: str, taken: set[str]) -> str:
    """A name that Excel allows, and that no other sheet has."""
    whole = re.sub(r"[\[\]:*?/\\\x00-\x1f]", " ", title.replace("'", "’")).strip() or "Summary"
    name, number = whole[:_LONGEST_NAME], 1
    while name.lower() in taken:
        number += 1
        name = f"{whole[: _LONGEST_NAME - 4]} {number}"
    taken.add(name.lower())
    return name


class _SheetWriter:
    """Adds blocks down a worksheet."""

    def __init__(self, book: Workbook, name: str, first_column: int) -> None:
        self.sheet = book.add_worksheet(name)
        self.sheet.set_footer(f"&L{FOOTER}&R&P of &N")
        self.sheet.fit_to_pages(1, 0)
        self._book = book
        self._formats: dict[frozenset[tuple[str, Any]], Any] = {}
        self._first_column = first_column
        self._heights: dict[int, float] = {}
        self._row = 0

    def add(self, block: Block) -> None:
        match block:
            case Text(text, tone):
                self.line(f"Warning: {text}" if tone == "warning" else text, _TONES[tone])
            case Heading(text):
                self.line(text, {"bold": True, "font_size": 12})
            case Items(items, tone):
                for item in items:
                    self.line(("Warning: " if tone == "warning" else "• ") + item, _TONES[tone])
            case Listing():
                self.line(block.title, _BOLD)
                self.table(block)
                self.line(block.note, _TONES["small"])
            case Grid():
                self._grid(block)
            case Chart():
                self._chart(block)
        self._row += 1

    def line(self, text: str, style: _Style) -> None:
        if text:
            self._write(self._row, 0, text, style)
            self._row += 1

    def table(self, listing: Listing) -> None:
        # A right-aligned count would run into the text beside it.
        sides = [{"align": "center"} if is_numeric else {} for is_numeric in listing.numeric]
        for index, row in enumerate([listing.columns, *listing.rows]):
            style = _RULED if index else _HEADER
            for column, (value, side) in enumerate(zip(row, sides, strict=True)):
                self._write(self._row, column, value, {**style, **side})
            self._row += 1

    def _chart(self, chart: Chart) -> None:
        self.line(chart.title, _BOLD)
        image = {"image_data": io.BytesIO(to_image(chart, "png")), "description": chart.title}
        self.sheet.insert_image(self._row, 0, "chart.png", image)
        self._row += math.ceil(sizing.height(sizing.with_wrapped_text(chart)) / _ROW_HEIGHT)
        self.line(chart.caption, _TONES["small"])

    def _grid(self, grid: Grid) -> None:
        self.line(grid.title, _BOLD)
        for each in grid.checklists:
            self.line(f"{each.title}. {each.lead}", _BOLD)
            for item in each.items:
                text = item.text if item.is_heading else f"☐ {item.text}"
                self.line(text, {"indent": item.depth})
        # The squares stand clear of the wide first column.
        for cell in (cell for line in grid.lines for cell in line):
            row, column = self._row + cell.y, 1 + cell.x
            text, style = _grid_cell(cell)
            if isinstance(cell, Label) and cell.rows * cell.columns > 1:
                corner = (row + cell.rows - 1, column + cell.columns - 1)
                self.sheet.merge_range(row, column, *corner, "", self._format(style))
            self._write(row, column, text, style)
        self._row += len(grid.lines) + 1
        for column, (shade, words) in enumerate(grid.legend, 1):
            self._write(self._row, column, words, _shaded(shade))
        self._row += 1
        self.line(" ".join(grid.notes), _TONES["small"])

    def _write(self, row: int, column: int, value: Cell, style: _Style) -> None:
        """Writes by type, so that text such as "=1+1" or an address is never a formula or a link."""
        if value == "":
            self.sheet.write_blank(row, column, None, self._format(style))
        elif isinstance(value, str):
            self.sheet.write_string(row, column, value, self._format(style))
            self._make_room(row, column, value, style.get("font_size", _FONT_SIZE) / _FONT_SIZE)
        else:
            self.sheet.write_number(row, column, value, self._format(style))

    def _make_room(self, row: int, column: int, text: str, scale: float) -> None:
        """LibreOffice does not fit a row to its wrapped text, so its lines are counted generously."""
        letters = 0.85 * (_WIDEST_COLUMN if column else self._first_column) / scale
        lines = sum(1 + len(line) // letters for line in text.split("\n"))
        self._heights[row] = max(self._heights.get(row, 0), lines * scale * _ROW_HEIGHT)
        self.sheet.set_row(row, min(self._heights[row], _TALLEST_ROW))

    def _format(self, style: _Style) -> Any:
        if (key := frozenset(style.items())) not in self._formats:
            properties = {"text_wrap": True, "valign": "top", **style}
            self._formats[key] = self._book.add_format(properties)
        return self._formats[key]


def _shaded(shade: int) -> _Style:
    fill, ink = SHADES[shade]
    return {**_CENTRED, "bg_color": fill, "font_color": ink}


def _grid_cell(cell: Label | Square) -> tuple[str, _Style]:
    if isinstance(cell, Label):
        return cell.text, {**_CENTRED, **_BOLD, "bg_color": "#E4E4E4"} if cell.text else {}
    style = _shaded(cell.shade) if cell.risk else _CENTRED
    if cell.is_thin:
        style = {**style, "pattern": 14, "fg_color": "#8A8F98", "italic": True}
    risk = ("▲" if cell.reaches_threshold else "") + (cell.risk or "–")
    return "\n".join([risk, *cell.details]), style
