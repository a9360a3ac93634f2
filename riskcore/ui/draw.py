"""Showing content. Users' text never passes through Markdown unescaped."""

import re
import secrets
from collections.abc import Callable, Sequence
from itertools import groupby

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from riskcore.charts.chart import Chart
from riskcore.charts.interactive import CONFIG, to_plotly
from riskcore.report.content import Block, Heading, Text, Tone, in_rows
from riskcore.report.html import blocks_html
from riskcore.ui.deployment import Deployment
from riskcore.ui.server import download_tag
from riskcore.workspace.project import Project

_MIME = {
    "csv": "text/csv",
    "html": "text/html",
    "json": "application/json",
    "pdf": "application/pdf",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "zip": "application/zip",
}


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
            places = (
                st.columns(2, gap="medium")
                if side_by_side and not charts[0].wide
                else [st.container()]
            )
            for chart, place in zip(charts, places, strict=False):
                with place.container(gap="xxsmall"):
                    _chart(chart, key)


def _chart(chart: Chart, key: str) -> None:
    st.html(blocks_html([Text(chart.title, "title")]))
    figure = to_plotly(chart, dark=st.context.theme.type == "dark")
    st.plotly_chart(
        figure,
        config=CONFIG,
        alt=literal(chart.title),
        key=f"chart:{key}:{chart.title}:{chart.x.title}",
    )
    st.html(blocks_html([Text(chart.caption, "small")]))


def say(text: str, tone: Tone = "plain", width: int | None = None) -> None:
    st.html(blocks_html([Text(text, tone)]), width=width or "stretch")


def heading(text: str) -> None:
    show(Heading(text))


def opened_fold(label: str) -> DeltaGenerator | None:
    """Draws a fold, and returns it only while it is open, so that a closed one costs nothing."""
    fold = st.expander(label, key=f"fold:{label}", on_change="rerun")
    return fold if fold.open else None


def folded_blocks(label: str, blocks: Callable[[], Sequence[Block]]) -> None:
    if fold := opened_fold(label):
        with fold:
            show(*blocks(), key=label)


def download(
    project: Project, label: str, name: str, build: Callable[[], bytes], primary: bool = False
) -> None:
    """Draws a button that builds a file when it is clicked, and enters that in the audit trail."""
    stem, suffix = name.rsplit(".", 1)
    tag = f"-{download_tag(st.context.cookies)}" if Deployment.current().sign_in else ""

    def content() -> bytes:
        project.record(f"downloaded {name}")
        return build()

    # Streamlit's addresses hash only samples of a large file, so the name must differ each time.
    file_name = f"{stem}-{secrets.token_hex(3)}{tag}.{suffix}"
    st.download_button(
        label,
        content,
        file_name,
        _MIME.get(suffix, "application/octet-stream"),
        key=f"download:{name}",
        on_click="ignore",
        icon=":material/download:",
        type="primary" if primary else "secondary",
    )
