"""Content as PDF, set by Typst."""

import json
import re
from dataclasses import asdict
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import matplotlib
import typst
from matplotlib.ft2font import FT2Font

from riskcore.charts.chart import Chart
from riskcore.charts.static import to_image
from riskcore.report.content import Block, Document, Heading, Items, Listing, Text, in_rows
from riskcore.report.grid import SHADES, Grid

_FONTS = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
_UNBROKEN = re.compile(r"[^\s\u200b]{18}(?=[^\s\u200b]{4})")


@cache
def _printable() -> frozenset[str]:
    return frozenset(map(chr, FT2Font(str(_FONTS / "DejaVuSans.ttf")).get_charmap()))


def font_warning(text: str) -> str | None:
    lacking = {character for character in set(text) - _printable() if character.isprintable()}
    if not lacking:
        return None
    codes = ", ".join(f"U+{ord(character):04X}" for character in sorted(lacking)[:3])
    return (
        f"Some text is in a script for which riskcore has no font (such as {codes}), so it may "
        "print as boxes in the PDF. "
        "The HTML and XLSX reports show it properly."
    )


def to_pdf(document: Document) -> bytes:
    sections = [
        {
            "title": s.title,
            "new_page": s.new_page,
            "rows": [[_block(block) for block in row] for row in in_rows(s.blocks)],
        }
        for s in document.sections
    ]
    if warning := font_warning(repr(document)):
        sections[0]["rows"] = [[_block(Text(warning, "warning"))], *sections[0]["rows"]]  # type: ignore[misc]
    content = {
        "title": document.title,
        "subtitle": document.subtitle,
        "footer": "riskcore: a research tool, not a medical device",
        "sections": sections,
    }
    template: Any = files("riskcore.report").joinpath("templates/document.typ").read_bytes()
    return typst.compile(
        template, font_paths=[str(_FONTS)], sys_inputs={"document": json.dumps(content)}
    )


def _breakable(text: str) -> str:
    """Lets a long name break, so that it stays inside its cell."""
    return _UNBROKEN.sub("\\g<0>\u200b", text)


def _block(block: Block) -> dict[str, Any]:
    kind = {"kind": type(block).__name__}
    match block:
        case Text(text, tone):
            return kind | {"text": text, "items": [text], "tone": tone}
        case Heading(text):
            return kind | {"text": text}
        case Items(items, tone):
            return kind | {"items": list(items), "tone": tone}
        case Chart():
            drawn = {
                "svg": to_image(block, "svg").decode(),
                "wide": block.wide,
                "tall": block.height > (1000 if block.wide else 1100),
            }
            return kind | drawn | {"title": block.title, "caption": block.caption}
        case Grid():
            lists = [
                asdict(each)
                | {
                    "title": _breakable(each.title),
                    "items": [asdict(i) | {"text": _breakable(i.text)} for i in each.items],
                }
                for each in block.checklists
            ]
            laid_out = {"width": block.width, "shades": SHADES, "checklists": lists}
            return kind | asdict(block) | laid_out
        case Listing():
            rows = [[_breakable(cell) for cell in row] for row in block.texts]
            cells = {
                "columns": [_breakable(name) for name in block.columns],
                "rows": rows,
                "numeric": block.numeric,
            }
            return (
                kind | cells | {"title": block.title, "note": block.note, "widths": _widths(block)}
            )


def _widths(listing: Listing) -> list[float]:
    """Each column's share of the page: enough for its cells, up to a point, and for its heading's longest word."""
    widths = []
    for name, *cells in zip(listing.columns, *listing.texts, strict=True):
        longest_word = min(max(map(len, name.split()), default=0), 21)
        widths.append(max(min(max(map(len, cells), default=0), 70), 1.2 * longest_word) + 3)
    return widths
