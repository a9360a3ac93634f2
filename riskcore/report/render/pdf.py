"""Content as PDF, set by Typst."""

import json
import textwrap
from collections.abc import Sequence
from dataclasses import asdict, replace
from importlib.resources import files
from typing import Any

import typst

from riskcore.report.blocks import Block, Document, Heading, Items, Listing, Text, in_rows
from riskcore.report.charts import sizing
from riskcore.report.charts.chart import Chart
from riskcore.report.charts.static import to_image
from riskcore.report.charts.text_metrics import FONTS, advance
from riskcore.report.grid import SHADES, Grid
from riskcore.report.render import layout
from riskcore.report.render.layout import is_short, split_by_columns

_MANY_COLUMNS = 7
_SQUAT = 0.7  # of a chart's height, when that keeps a card on one page


def font_warning(text: str) -> str | None:
    """A warning, if the PDF's font lacks some of these characters."""
    lacking = {each for each in set(text) if each.isprintable() and advance(each) is None}
    if not lacking:
        return None
    codes = ", ".join(f"U+{ord(character):04X}" for character in sorted(lacking)[:3])
    return (
        f"Some text is in a script for which riskcore has no font (such as {codes}), so it may "
        "print as boxes in the PDF. The HTML, DOCX and XLSX reports show it properly."
    )


def to_pdf(document: Document) -> bytes:
    """Renders a document as A4 pages."""
    is_card = len(document.sections) == 1
    sections: list[dict[str, Any]] = []
    for section in document.sections:
        rows = [each for row in in_rows(section.blocks) for each in _rows(row, is_card)]
        sections.append({"title": section.title, "new_page": section.new_page, "rows": rows})
    if warning := font_warning(repr(document)):
        sections[0]["rows"].insert(0, [_block(Text(warning, "warning"))])
    content = {
        "name": document.title,
        "title": document.title,
        "subtitle": document.subtitle,
        "footer": layout.FOOTER,
        "padding": layout.PADDING,
        "after_numbers": layout.AFTER_NUMBERS,
        "longest_word": layout.LONGEST_WORD,
        "sections": sections,
    }
    template: Any = files("riskcore.report.render").joinpath("templates/document.typ").read_bytes()
    inputs = {"document": json.dumps(content)}
    return typst.compile(template, font_paths=[str(FONTS)], sys_inputs=inputs)


def _rows(row: Sequence[Block], is_card: bool) -> list[list[dict[str, Any]]]:
    """A row of blocks, or a row for each part of what does not fit a page."""
    match block := row[0]:
        case Listing():
            return [[_listing(part)] for part in split_by_columns(block)]
        case Chart():
            charts = [each for each in row if isinstance(each, Chart)]
            parts = [_chart(part, is_card) for each in charts for part in sizing.in_parts(each)]
            return [parts] if len(parts) == len(charts) else [[part] for part in parts]
    return [[_block(block)]]


def _block(block: Text | Heading | Items | Grid) -> dict[str, Any]:
    kind = {"kind": type(block).__name__}
    match block:
        case Text(text, tone):
            return kind | {"text": text, "items": [text], "tone": tone}
        case Heading(text):
            return kind | {"text": text}
        case Items(items, tone):
            return kind | {"items": items, "tone": tone}
        case Grid():
            return kind | asdict(block) | {"width": block.width, "shades": SHADES}


def _chart(chart: Chart, is_card: bool) -> dict[str, Any]:
    svg = to_image(chart, "svg").decode()
    squat = replace(chart, height=int(_SQUAT * chart.height))
    return {
        "kind": "Chart",
        "title": chart.title,
        "caption": chart.caption,
        "wide": chart.wide,
        "svg": svg,
        "squat": to_image(squat, "svg").decode() if is_card else svg,
    }


def _listing(listing: Listing) -> dict[str, Any]:
    return {
        "kind": "Listing",
        "title": listing.title,
        "note": listing.note,
        "columns": _headings(listing),
        "rows": listing.texts,
        "may_split": [not is_short([row]) for row in listing.rows],
        "numeric": listing.numeric,
        "is_short": is_short(listing.rows),
    }


def _headings(listing: Listing) -> Sequence[str]:
    """In a crowded table Typst would wrap the figures as soon as their headings, so those are wrapped first."""
    if len(listing.columns) <= _MANY_COLUMNS:
        return listing.columns
    return [
        textwrap.fill(name, max([10, *map(len, cells)]), break_long_words=False)
        for name, *cells in zip(listing.columns, *listing.texts, strict=True)
    ]
