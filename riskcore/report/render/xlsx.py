"""Content as a workbook: a sheet for each section, then the full model."""

import io
import re
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import accumulate, groupby

from riskcore.report.blocks import Block, Document, Heading, Items, Listing, Text, Tone, in_rows
from riskcore.report.charts import sizing
from riskcore.report.charts.chart import Chart
from riskcore.report.charts.sizing import WIDE
from riskcore.report.charts.static import to_image
from riskcore.report.grid import SHADES, Grid, Label, Square
from riskcore.report.render.layout import fitted, grid_widths, needs, shared_out
from riskcore.report.render.xlsx_page import PADDING, SIZE, Book, Look, Placed, Sheet, side_by_side

_BOLD: Look = {"bold": True}
_RULED: Look = {"border": 1, "border_color": "#CDCDCD"}
_HEADER: Look = {**_RULED, "bold": True, "bg_color": "#F1F2F4", "valign": "bottom"}
# LibreOffice drops the indent of a second right-aligned column, which then runs into the next.
_COUNTS: Look = {"align": "center"}
_CENTRED: Look = {"align": "center", "valign": "vcenter", "border": 1, "border_color": "#FFFFFF"}
_TONES: dict[Tone, Look] = {
    "plain": {},
    "lead": _BOLD,
    "title": _BOLD,
    "small": {"font_color": "#565B66"},
    "note": {"bold": True, "bg_color": "#DEEDF5"},
    "warning": {"bg_color": "#FCF3DE"},
}
_LANDSCAPE = 740.0
_LONGEST_NAME = 31


def to_xlsx(document: Document, tables: Sequence[Listing]) -> bytes:
    """Renders a document as a workbook. Each of `tables` has a sheet to itself, with its names in row 1."""
    book = Book(file := io.BytesIO())
    taken = {table.title.lower() for table in tables}
    with book.file:
        sheets = groupby(document.sections, lambda section: section.sheet or id(section))
        for index, (first, *others) in enumerate(list(sections) for _, sections in sheets):
            sheet = Sheet(book, _sheet_name(first.sheet or first.title, taken))
            sheet.page.hide_gridlines(2)
            sheet.page.fit_to_pages(1, 0)
            if not index:
                _line(sheet, document.title, {"bold": True, "font_size": 14})
                _add(sheet, [Text(document.subtitle, "small")])
            for section in (first, *others):
                with sheet.together(with_next=True):
                    _line(sheet, section.title, {"bold": True, "font_size": 12})
                for row in in_rows(section.blocks):
                    _add(sheet, row)
            sheet.finish()
        for table in tables:
            _lookup(Sheet(book, table.title), table)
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


def _lookup(sheet: Sheet, table: Listing) -> None:
    """Gives each value one cell, for formulas to look up. A wide table prints across pages."""
    # A spreadsheet shows a number in at most 11 characters.
    shown = [
        [c if isinstance(c, str) else "0" * min(len(str(c)), 11) for c in r] for r in table.rows
    ]
    columns = needs(replace(table, rows=shown), SIZE, PADDING)
    room = min(sum(each.whole for each in columns), _LANDSCAPE)
    widths = shared_out(columns, room)
    header = [{**_HEADER, "align": "right" if is_so else "left"} for is_so in table.numeric]
    sheet.add_row(side_by_side(table.columns, widths, header))
    for row in table.rows:
        sheet.add_row(side_by_side(row, widths, [{}] * len(widths)))
    sheet.page.freeze_panes(1, 0)
    sheet.page.repeat_rows(0)
    if room > WIDE:
        sheet.page.set_landscape()
    if sum(widths) <= _LANDSCAPE + 1:
        sheet.page.fit_to_pages(1, 0)
    else:
        sheet.page.repeat_columns(0)
    sheet.finish()


def _line(sheet: Sheet, text: str, look: Look) -> None:
    if text:
        sheet.add_text([Placed(text, 0, WIDE, look)])


def _add(sheet: Sheet, row: Sequence[Block]) -> None:
    match block := row[0]:
        case Text(text, tone):
            _line(sheet, ("Warning: " if tone == "warning" else "") + text, _TONES[tone])
        case Heading(text):
            with sheet.together(with_next=True):
                _line(sheet, text, {"bold": True, "font_size": 10})
            return
        case Items(items, tone):
            for item in items:
                _line(sheet, ("Warning: " if tone == "warning" else "• ") + item, _TONES[tone])
        case Listing():
            _listing(sheet, block)
        case Grid():
            with sheet.together():
                _grid(sheet, block)
        case Chart():
            charts = [each for each in row if isinstance(each, Chart)]
            parts = [part for chart in charts for part in sizing.in_parts(chart)]
            for abreast in [parts] if len(parts) == len(charts) else [[part] for part in parts]:
                with sheet.together():
                    _charts(sheet, abreast)
    sheet.add_row(least=7)


def _listing(sheet: Sheet, whole: Listing) -> None:
    for part in fitted(whole, [SIZE], PADDING):
        listing = part.listing
        sides = [_COUNTS if is_so else {} for is_so in listing.numeric]
        header = side_by_side(listing.columns, part.widths, [{**_HEADER, **s} for s in sides])
        with sheet.together(with_next=True):
            _line(sheet, listing.title, _BOLD)
            sheet.add_text(header)
        with sheet.together() if part.is_short else nullcontext():
            for row in listing.rows:
                sheet.add_text(side_by_side(row, part.widths, [{**_RULED, **s} for s in sides]))
            _line(sheet, listing.note, _TONES["small"])


def _charts(sheet: Sheet, charts: Sequence[Chart]) -> None:
    height = max(sizing.height(sizing.with_wrapped_text(chart)) for chart in charts)
    widths = [WIDE / len(charts)] * len(charts)
    sheet.add_text(side_by_side([each.title for each in charts], widths, [_BOLD] * len(charts)))
    sheet.add_images(
        [(i * widths[0], to_image(each, "png"), each.title) for i, each in enumerate(charts)],
        height,
    )
    captions = [each.caption for each in charts]
    sheet.add_text(side_by_side(captions, widths, [_TONES["small"]] * len(charts)))


def _grid(sheet: Sheet, grid: Grid) -> None:
    _line(sheet, grid.title, _BOLD)
    for each in grid.checklists:
        _line(sheet, f"{each.title}. {each.lead}", _BOLD)
        for item in each.items:
            _line(
                sheet, "    " * item.depth + ("☐ " if not item.is_heading else "") + item.text, {}
            )
    edges = list(accumulate(grid_widths(grid, SIZE), initial=0.0))
    for line in grid.lines:
        sheet.add_row([_grid_cell(cell, edges) for cell in line])
    if grid.legend:
        sheet.add_row(least=4)
        looks = [_shaded(shade) for shade, _ in grid.legend]
        widths = [WIDE / len(looks)] * len(looks)
        sheet.add_row(side_by_side([words for _, words in grid.legend], widths, looks))
    _line(sheet, " ".join(grid.notes), _TONES["small"])


def _shaded(shade: int) -> Look:
    fill, ink = SHADES[shade]
    return {**_CENTRED, "bg_color": fill, "font_color": ink}


def _grid_cell(cell: Label | Square, edges: Sequence[float]) -> Placed:
    if isinstance(cell, Label):
        look: Look = {**_CENTRED, **_BOLD, "bg_color": "#E4E4E4"} if cell.text else {}
        return Placed(cell.text, edges[cell.x], edges[cell.x + cell.columns], look, cell.rows)
    look = _shaded(cell.shade) if cell.risk else _CENTRED
    if cell.is_thin:
        look = {**look, "pattern": 14, "fg_color": "#8A8F98", "italic": True}
    text = "\n".join([("▲" if cell.reaches_threshold else "") + (cell.risk or "–"), *cell.details])
    return Placed(text, edges[cell.x], edges[cell.x + 1], look)
