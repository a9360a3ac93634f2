"""Showing content. Users' text never passes through Markdown unescaped."""

import re
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from html import escape
from itertools import groupby
from typing import Literal, ParamSpec

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from riskcore.report.blocks import Block, Heading, Text, Tone, in_rows
from riskcore.report.charts.chart import Chart
from riskcore.report.charts.interactive import CONFIG, to_plotly
from riskcore.report.render.html import blocks_html
from riskcore.ui.widgets import assets

P = ParamSpec("P")
Width = int | Literal["content"] | None


def literal(text: str) -> str:
    """Escapes text for a widget's label. The joiners stop links, emoji and arrows."""
    joined = re.sub(r"[:@<>]|www|-(?=[->])|^(?:[-+]|\d+[.)])(?= )", "\\g<0>\u2060", text)
    return re.sub(r"[\\`*\[\]<>#|$~&]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", joined)


def show(*blocks: Block, key: str = "", side_by_side: bool = True) -> None:
    """Draws blocks. `key` tells apart two charts that could be alike."""
    rows = in_rows(blocks) if side_by_side else [[block] for block in blocks]
    for are_charts, run in groupby(rows, lambda row: isinstance(row[0], Chart)):
        if not are_charts:
            st.html(blocks_html([row[0] for row in run]))
            continue
        for row in run:
            charts = [block for block in row if isinstance(block, Chart)]
            in_pairs = side_by_side and not charts[0].wide
            places = st.columns(2, gap="medium") if in_pairs else [st.container()]
            for each, place in zip(charts, places, strict=False):
                with place.container(gap="xxsmall"):
                    chart(each, key)


def chart(chart: Chart, key: str = "", titled: bool = True) -> None:
    """Draws one chart. It needs no title where the page has just given it one."""
    if titled:
        st.html(blocks_html([Text(chart.title, "title")]))
    figure = to_plotly(chart, dark=st.context.theme.type == "dark")
    name = f"{key}:{chart.title}:{chart.x.title}"
    # Boxes keep their size, so on a narrow screen a diagram scrolls, or gives way to its outline.
    kind = "outlined" if chart.outline else "diagram"
    with st.container(key=f"{kind}:{name}") if chart.boxes else nullcontext():
        st.plotly_chart(figure, config=CONFIG, alt=literal(chart.title), key=f"chart:{name}")
    outline = assets.render("outline.html", boxes=chart.outline) if chart.outline else ""
    st.html(outline + blocks_html([Text(chart.caption, "small")]))


def quickly(*blocks: Block) -> None:
    """Draws blocks that change with every input. Plotly is slow, so simple charts are plain HTML."""
    for needs_plotly, run in groupby(blocks, lambda b: isinstance(b, Chart) and not _is_simple(b)):
        if needs_plotly:
            show(*run, side_by_side=False)
        else:
            parts = (_picture(b) if isinstance(b, Chart) else blocks_html([b]) for b in run)
            st.html(f'<div class="rc-stack">{"".join(parts)}</div>')


def _is_simple(chart: Chart) -> bool:
    """Whether it is an array of icons, or bars that run sideways."""
    return all(
        series.kind == "points" if chart.x.hidden else series.kind == "bars" and series.sideways
        for series in chart.series
    )


def _picture(chart: Chart) -> str:
    found = sorted(
        (int(row), float(value), series.style.colour)
        for series in chart.series
        for value, row in zip(series.x, series.y, strict=True)
        if series.kind == "bars"
    )
    ends = [0.0, *(value for _, value, _ in found)]
    scale = 100 / (max(ends) - min(ends) or 1)
    bars = [
        (chart.y.labels[row], f"{x:+z.1f}", colour, (min(x, 0) - min(ends)) * scale, abs(x) * scale)
        for row, x, colour in found
    ]
    return assets.render("picture.html", chart=chart, bars=bars)


def say(text: str, tone: Tone = "plain", width: Width = None) -> None:
    """Draws one paragraph."""
    st.html(blocks_html([Text(text, tone)]), width=width or "stretch")


def title(text: str) -> None:
    """Draws the title of a part of a page."""
    say(text, "title")


def lead(text: str) -> None:
    """Draws the paragraph that a page leads with."""
    say(text, "lead")


def note(text: str, width: Width = None) -> None:
    """Draws a paragraph that stands out."""
    say(text, "note", width)


def small(text: str, width: Width = None) -> None:
    """Draws small print."""
    say(text, "small", width)


def warning(text: str, width: Width = None) -> None:
    """Draws a warning."""
    say(text, "warning", width)


def target(name: str) -> None:
    """Marks the place that a `jump` scrolls to."""
    st.html(f'<div id="at-{name}" style="scroll-margin-top: 4rem"></div>')


def jump(label: str, name: str) -> None:
    """A button that scrolls to a `target` on the same page."""
    st.html(f'<a class="rc-jump" href="#at-{name}">{escape(label)}</a>')


def heading(text: str) -> None:
    """Draws a heading."""
    show(Heading(text))


def opened_fold(label: str) -> DeltaGenerator | None:
    """Draws a fold, and returns it only while it is open, so that a closed one costs nothing."""
    fold = st.expander(label, key=f"fold:{label}", on_change="rerun")
    return fold if fold.open else None


def folded(label: str, content: Callable[P, object], *args: P.args, **options: P.kwargs) -> None:
    """Draws a fold, and its `content` only while it is open."""
    if fold := opened_fold(label):
        with fold:
            content(*args, **options)


def folded_blocks(label: str, blocks: Callable[[], Sequence[Block]]) -> None:
    """Draws a fold, whose blocks are made only while it is open."""
    folded(label, lambda: show(*blocks(), key=label))
