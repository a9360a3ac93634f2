"""Content as PDF, set by Typst."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from importlib.resources import files
from typing import Any

import typst

from riskcore.report.blocks import Block, Document, Heading, Items, Listing, Text, in_rows
from riskcore.report.charts import sizing
from riskcore.report.charts.chart import Chart
from riskcore.report.charts.lettering import FONTS, advances, pieces
from riskcore.report.charts.static import to_image
from riskcore.report.grid import SHADES, Grid, Label
from riskcore.report.render.layout import AFTER_NUMBERS, FOOTER, PADDING, Fitted, fitted

_SQUAT = 0.7  # of a chart's height, when that keeps a card on one page


def font_warning(text: str) -> str | None:
    lacking = {character for character in set(text) - advances().keys() if character.isprintable()}
    if not lacking:
        return None
    codes = ", ".join(f"U+{ord(character):04X}" for character in sorted(lacking)[:3])
    return (
        f"Some text is in a script for which riskcore has no font (such as {codes}), so it may "
        "print as boxes in the PDF. "
        "The HTML, DOCX and XLSX reports show it properly."
    )


def to_pdf(document: Document) -> bytes:
    is_card = len(document.sections) == 1
    sections: list[dict[str, Any]] = [
        {
            "title": _breakable(s.title, size=13),
            "new_page": s.new_page,
            "rows": [each for row in in_rows(s.blocks) for each in _rows(row, is_card)],
        }
        for s in document.sections
    ]
    if warning := font_warning(repr(document)):
        sections[0]["rows"].insert(0, [_block(Text(warning, "warning"))])
    content = {
        "name": document.title,
        "title": _breakable(document.title, size=16),
        "subtitle": _breakable(document.subtitle),
        "footer": FOOTER,
        "padding": PADDING,
        "after_numbers": AFTER_NUMBERS,
        "sections": sections,
    }
    template: Any = files("riskcore.report.render").joinpath("templates/document.typ").read_bytes()
    return typst.compile(
        template, font_paths=[str(FONTS)], sys_inputs={"document": json.dumps(content)}
    )


def _breakable(text: str, room: float = 400, size: float = 8.5, bold: bool = True) -> str:
    """Lets a word break if it is wider than `room`. Typst would let it run over."""
    return re.sub(r"\S+", lambda word: "\u200b".join(pieces(word[0], room, size, bold)), text)


def _rows(row: Sequence[Block], is_card: bool) -> list[list[dict[str, Any]]]:
    """A row of blocks, or a row for each part of what does not fit a page."""
    match block := row[0]:
        case Listing():
            return [[_listing(part)] for part in fitted(block)]
        case Chart():
            charts = [each for each in row if isinstance(each, Chart)]
            parts = [_chart(part, is_card) for each in charts for part in sizing.in_parts(each)]
            return [parts] if len(parts) == len(charts) else [[part] for part in parts]
    return [[_block(block)]]


def _block(block: Text | Heading | Items | Grid) -> dict[str, Any]:
    kind = {"kind": type(block).__name__}
    match block:
        case Text(text, tone):
            text = _breakable(text)
            return kind | {"text": text, "items": [text], "tone": tone}
        case Heading(text):
            return kind | {"text": _breakable(text)}
        case Items(items, tone):
            return kind | {"items": [_breakable(item) for item in items], "tone": tone}
        case Grid():
            return kind | asdict(_breakable_grid(block)) | {"width": block.width, "shades": SHADES}


def _breakable_grid(grid: Grid) -> Grid:
    lists = [
        replace(
            each,
            title=_breakable(each.title, 120),
            items=[replace(item, text=_breakable(item.text, 120)) for item in each.items],
        )
        for each in grid.checklists
    ]
    lines = [
        [replace(c, text=_breakable(c.text, 70, 8)) if isinstance(c, Label) else c for c in line]
        for line in grid.lines
    ]
    return replace(grid, title=_breakable(grid.title, 240), checklists=lists, lines=lines)


def _chart(chart: Chart, is_card: bool) -> dict[str, Any]:
    svg = to_image(chart, "svg").decode()
    squat = replace(chart, height=int(_SQUAT * chart.height))
    return {
        "kind": "Chart",
        "title": _breakable(chart.title, sizing.width(chart)),
        "caption": _breakable(chart.caption, sizing.width(chart)),
        "wide": chart.wide,
        "svg": svg,
        "squat": to_image(squat, "svg").decode() if is_card else svg,
    }


def _listing(part: Fitted) -> dict[str, Any]:
    listing = part.listing

    rooms = [
        width - 2 * PADDING - AFTER_NUMBERS * is_numeric
        for width, is_numeric in zip(part.widths, listing.numeric, strict=True)
    ]

    def cells(texts: Sequence[str], bold: bool) -> list[str]:
        return [
            _breakable(text, room, part.size, bold or text == "On")
            for text, room in zip(texts, rooms, strict=True)
        ]

    return {
        "kind": "Listing",
        "title": _breakable(listing.title),
        "note": _breakable(listing.note),
        "columns": cells(listing.columns, True),
        "rows": [cells(row, False) for row in listing.texts],
        "may_split": [part.may_split(row) for row in range(len(listing.rows))],
        "numeric": listing.numeric,
        "widths": part.widths,
        "size": part.size,
        "is_short": part.is_short,
    }
