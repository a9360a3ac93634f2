"""Drawing a chart with Plotly, for the app."""

import math
from html import escape
from typing import Any

import numpy as np

from riskcore.report.charts.chart import GREY, Axis, Box, Chart, Series

CONFIG = {"displayModeBar": False, "showSendToCloud": False, "displaylogo": False}


def _plain(text: str) -> str:
    """Escapes text, in which Plotly would read tags, links and formulas between dollar signs."""
    return escape(text, quote=False).replace("$", "&#36;").replace("\n", "<br>")


def _tinted(colour: str, opacity: float) -> str:
    return f"rgba({', '.join(str(part) for part in bytes.fromhex(colour[1:]))}, {opacity})"


def to_plotly(chart: Chart, dark: bool = False) -> dict[str, Any]:
    """Gives a chart as the data and layout of a Plotly figure."""
    layout = {
        "height": chart.height,
        "margin": _margins(chart),
        "xaxis": _axis(chart.x),
        "yaxis": _axis(chart.y),
        "legend": {"orientation": "h", "x": 0, "y": 1.0, "yanchor": "bottom"},
        "annotations": [_box(box, dark) for box in chart.boxes],
        "barmode": "overlay",
        "dragmode": False,
    }
    hover = not chart.x.hidden
    traces = [trace for series in chart.series for trace in _traces(series, hover)]
    return {"data": traces or [{"type": "scatter", "x": [], "y": []}], "layout": layout}


def _margins(chart: Chart) -> dict[str, int]:
    """The pixels that the axes' text usually takes. Plotly adds to too few, but must then draw twice."""
    if chart.x.hidden:
        return dict.fromkeys("lrtb", 8)
    labels = (chart.y.ticks or {1: "100%"}).values()
    widest = max(len(_shortened(each)) for each in labels)
    return {"l": 56 + 6 * min(widest, 20), "r": 20, "t": 8, "b": 64 if chart.x.title else 8}


def _shortened(label: str) -> str:
    """Plotly wraps no label. Both ends are kept, since a level comes last."""
    return label if len(label) <= 40 else f"{label[:20]}…{label[-19:]}"


def _axis(axis: Axis) -> dict[str, Any]:
    drawn: dict[str, Any] = {
        "title": {"text": _plain(axis.title)},
        "visible": not axis.hidden,
        "type": "log" if axis.log else "linear",
        "automargin": True,
        "fixedrange": True,
        "zeroline": False,
        "showgrid": not axis.labels,
        "hoverformat": ".1%" if axis.percent else ".3~r",
    }
    if axis.percent:
        drawn["tickformat"] = ".1~%"
    if axis.limits:
        drawn["range"] = [math.log10(end) if axis.log else end for end in axis.limits]
    if axis.ticks:
        drawn["tickvals"] = list(axis.ticks)
        drawn["ticktext"] = [_plain(_shortened(text)) for text in axis.ticks.values()]
    return drawn


def _traces(series: Series, hover: bool) -> list[dict[str, Any]]:
    style = series.style
    x = np.asarray(series.x, dtype=float)
    y = np.asarray(series.y, dtype=float)
    trace: dict[str, Any] = {"type": "scatter", "x": x, "y": y}
    trace |= {"name": _plain(series.name), "showlegend": bool(series.name)}
    trace["hoverinfo"] = ("x+y+name" if series.name else "x+y") if hover else "skip"
    colour = {"color": style.colour}
    if series.kind == "bars":
        direction = "h" if series.sideways else "v"
        return [trace | {"type": "bar", "width": 0.7, "orientation": direction, "marker": colour}]
    if series.kind == "points":
        marker = {**colour, "symbol": style.marker, "size": series.size or 8}
        trace |= {"mode": "markers", "marker": marker}
        if series.low is not None and series.high is not None:
            centre = x if series.sideways else y
            above, below = np.asarray(series.high) - centre, centre - np.asarray(series.low)
            arms = {"array": above, "arrayminus": below, **colour, "width": 0, "thickness": 1.5}
            trace["error_x" if series.sideways else "error_y"] = arms
        return [trace]
    shape = "hv" if series.kind == "steps" else "linear"
    line = {**colour, "dash": style.dash, "width": series.size or 2, "shape": shape}
    trace |= {"mode": "lines", "line": line}
    if series.low is None or series.high is None:
        return [trace]
    band = {
        "type": "scatter",
        "x": np.r_[x, x[::-1]],
        "y": np.r_[series.low, np.asarray(series.high)[::-1]],
        "mode": "none",
        "fill": "toself",
        "fillcolor": _tinted(style.colour, 0.15),
        "hoverinfo": "skip",
        "showlegend": False,
    }
    return [band, trace]


def _box(box: Box, dark: bool) -> dict[str, Any]:
    text = _plain(box.text)
    return {
        "x": box.x,
        "y": box.y,
        "text": f"<b>{text}</b>" if box.marked else text,
        "showarrow": False,
        "font": {"size": 12, "color": "#FAFAFA" if dark else "#1F2430"},
        "bgcolor": "#0E1117" if dark else "#FFFFFF",
        "bordercolor": box.colour or _tinted(GREY, 0),
        "borderwidth": 3.5 if box.marked else 1.2,
        "borderpad": 5 if box.colour else 1,
    }
