"""Content as HTML. Jinja escapes every string."""

import base64
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader

from riskcore.report.blocks import Block, Document, in_rows, is_narrow
from riskcore.report.charts.chart import Chart
from riskcore.report.grid import SHADES
from riskcore.report.render.layout import split_by_columns


def _svg_address(chart: Chart) -> str:
    # Matplotlib is slow to import, and pages do without it.
    from riskcore.report.charts.static import to_image

    return "data:image/svg+xml;base64," + base64.b64encode(to_image(chart, "svg")).decode()


_JINJA = Environment(
    loader=PackageLoader("riskcore.report.render"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_JINJA.globals |= {
    "in_rows": in_rows,
    "is_narrow": is_narrow,
    "shades": SHADES,
    "svg_address": _svg_address,
    "kind": lambda block: type(block).__name__,
}


@cache
def stylesheet() -> str:
    """The CSS that the blocks' HTML needs."""
    return files("riskcore.report.render").joinpath("templates/blocks.css").read_text("utf-8")


def blocks_html(blocks: Sequence[Block]) -> str:
    """Renders blocks as a part of a page."""
    return _JINJA.get_template("blocks.html").render(blocks=blocks, level=2)


def to_html(document: Document) -> bytes:
    """Renders a document as one file, with no script and no request to anywhere."""
    from riskcore.report.charts.sizing import in_parts  # which loads Matplotlib

    helpers = {"split": split_by_columns, "in_parts": in_parts}
    template = _JINJA.get_template("document.html")
    return template.render(document=document, stylesheet=stylesheet(), **helpers).encode()
