"""Content as a workbook: a sheet for each section, then the full model."""

import io
from collections.abc import Sequence
from itertools import product

import xlsxwriter

from riskcore.charts.chart import Chart
from riskcore.charts.static import to_image
from riskcore.report.content import Block, Document, Heading, Items, Listing, Text
from riskcore.report.grid import SHADES, Grid, Label

_LONGEST_CELL = 32_000
_ROW_PIXELS = 20


def to_xlsx(document: Document, tables: Sequence[Listing]) -> bytes:
    """Renders a document as a workbook. Each of `tables` has a sheet to itself, with its names in row 1."""
    # Without these options, text such as "=1+1" or an address would become a formula or a link.
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(file := io.BytesIO(), options) as book:
        front: list[Block] = [Heading(document.title), Text(document.subtitle)]
        for index, section in enumerate(document.sections):
            sheet = _Sheet(book, section.title.replace("'", "’")[:31] or "Summary")
            for block in [*(front if not index else []), *section.blocks]:
                sheet.add(block)
        for table in tables:
            _Sheet(book, table.title).add_cells(table)
    return file.getvalue()


class _Sheet:
    def __init__(self, book: xlsxwriter.Workbook, name: str) -> None:
        self._sheet = book.add_worksheet(name)
        self._book = book
        self._row = 0
        self._bold = book.add_format({"bold": True})
        self._header = book.add_format({"bold": True, "bottom": 1, "text_wrap": True})
        self._sheet.set_column(0, 0, 30)
        self._sheet.set_column(1, 30, 22)

    def _line(self, text: str, bold: bool = False) -> None:
        for start in range(0, len(text), _LONGEST_CELL):
            self._sheet.write_string(
                self._row, 0, text[start : start + _LONGEST_CELL], self._bold if bold else None
            )
            self._row += 1

    def add_cells(self, listing: Listing) -> None:
        for index, cells in enumerate([listing.columns, *listing.rows]):
            for column, cell in enumerate(cells):
                if cell != "":
                    write = (
                        self._sheet.write_string
                        if isinstance(cell, str)
                        else self._sheet.write_number
                    )
                    write(self._row, column, cell, None if index else self._header)
            self._row += 1

    def _grid(self, grid: Grid) -> None:
        for each in grid.checklists:
            self._line(f"{each.title}. {each.lead}", bold=True)
            for item in each.items:
                self._line("    " * item.depth + "☐ " * (not item.is_heading) + item.text)
        self._line(grid.title, bold=True)
        for cell in (cell for line in grid.lines for cell in line):
            top = self._row + cell.y
            if isinstance(cell, Label):
                for down, along in product(range(cell.rows), range(cell.columns)):
                    self._sheet.write_string(top + down, cell.x + along, cell.text, self._bold)
                continue
            fill, ink = SHADES[cell.shade] if cell.risk else ("#FFFFFF", "#000000")
            look = {"bg_color": fill, "font_color": ink, "border": 1, "text_wrap": True}
            stripes = {"pattern": 14, "fg_color": "#8A8F98"} if cell.is_thin else {}
            text = "\n".join(["▲" * cell.reaches_threshold + (cell.risk or "–"), *cell.details])
            self._sheet.write_string(top, cell.x, text, self._book.add_format(look | stripes))
        self._row += len(grid.lines)
        self._line(" ".join(grid.notes))

    def add(self, block: Block) -> None:
        match block:
            case Text(text, tone):
                self._line(f"Warning: {text}" if tone == "warning" else text, bold=tone == "lead")
            case Heading(text):
                self._line(text, bold=True)
            case Items(items, tone):
                for item in items:
                    self._line(f"Warning: {item}" if tone == "warning" else item)
            case Listing():
                self._line(block.title, bold=True)
                self.add_cells(block)
                self._line(block.note)
            case Grid():
                self._grid(block)
            case Chart():
                self._line(block.title, bold=True)
                image = {
                    "image_data": io.BytesIO(to_image(block, "png")),
                    "description": block.title,
                }
                self._sheet.insert_image(self._row, 0, "chart.png", image)
                self._row += int(block.height * 96 / 120 / _ROW_PIXELS) + 1
                self._line(block.caption)
        self._row += 1
