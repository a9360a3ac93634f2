"""Drawing a chart with Matplotlib, for reports and downloads. No browser is needed."""

import io
import threading
import warnings
from typing import Any, Literal

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from riskcore.report.charts import sizing
from riskcore.report.charts.chart import Axis, Box, Chart, Series

_SETTINGS: Any = {
    "font.size": sizing.TYPE,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "sans-serif"],
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "riskcore",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
}
_BOX_TEXT: Any = {"ha": "center", "va": "center", "fontsize": sizing.SMALL_TYPE, "in_layout": False}
_DASHES = {"solid": "-", "dash": "--", "dot": ":", "dashdot": "-."}
_MARKERS = {"circle": "o", "circle-open": "o", "square": "s", "diamond": "D"}
_DRAWING = threading.Lock()  # Matplotlib's settings are shared by all threads


def to_image(chart: Chart, kind: Literal["svg", "png"]) -> bytes:
    """Draws a chart at its printed size."""
    chart = sizing.with_wrapped_text(chart)
    inches = (sizing.width(chart) / 72, sizing.height(chart) / 72)
    with _DRAWING, matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a warning about a missing glyph would quote users' text
        figure = Figure(figsize=inches, layout="constrained")
        axes = figure.add_subplot()
        for series in chart.series:
            _draw(axes, series)
        for box in chart.boxes:
            _draw_box(axes, box)
        _arrange(axes, "x", chart.x)
        _arrange(axes, "y", chart.y)
        if chart.x.hidden:
            axes.set_axis_off()
        if any(series.name for series in chart.series):
            figure.legend(
                frameon=False,
                fontsize=sizing.SMALL_TYPE,
                ncols=sizing.legend_columns(chart),
                loc="outside upper center",
                borderaxespad=0.2,
                borderpad=0.2,
                handletextpad=0.4,
                columnspacing=1,
            )
        metadata = {"Date": None} if kind == "svg" else None
        figure.savefig(image := io.BytesIO(), format=kind, dpi=300, metadata=metadata)
        return image.getvalue()


def _draw_box(axes: Axes, box: Box) -> None:
    weight, thickness = ("bold", 2.2) if box.marked else ("normal", 0.8)
    outline = {"edgecolor": box.colour or "none", "linewidth": thickness}
    frame = {"boxstyle": "round,pad=0.4", "facecolor": "white", **outline}
    axes.text(box.x, box.y, box.text, weight=weight, bbox=frame, **_BOX_TEXT)


def _arrange(axes: Axes, along: Literal["x", "y"], axis: Axis) -> None:
    drawn = getattr(axes, f"{along}axis")
    axes.set(**{f"{along}label": axis.title, f"{along}scale": "log" if axis.log else "linear"})
    drawn.set_minor_locator(NullLocator())
    if axis.ticks:
        drawn.set_ticks(list(axis.ticks), list(axis.ticks.values()))
    elif axis.percent:
        drawn.set_major_formatter(FuncFormatter(lambda value, _: f"{round(100 * value, 2):zg}%"))
    if along == "x" and sizing.is_slanted(axis):
        axes.tick_params("x", rotation=60)
    if axis.limits:
        axes.set(**{f"{along}lim": axis.limits})
    if not axis.labels:
        drawn.grid(color="#E6E8EB", linewidth=0.6)


def _draw(axes: Axes, series: Series) -> None:
    style = series.style
    x = np.asarray(series.x, dtype=float)
    y = np.asarray(series.y, dtype=float)
    # A leading space keeps a name that starts with an underscore in the legend.
    label = f" {series.name}" if series.name else None
    shared: dict[str, Any] = {"color": style.colour, "label": label}
    positions, lengths = (y, x) if series.sideways else (x, y)
    low, high = series.low, series.high
    if series.kind == "bars":
        (axes.barh if series.sideways else axes.bar)(positions, lengths, 0.7, **shared)
    elif series.kind == "points":
        if low is not None and high is not None:
            lines = axes.hlines if series.sideways else axes.vlines
            lines(positions, low, high, color=style.colour, linewidth=1)
        fill = "none" if style.marker == "circle-open" else style.colour
        size = (series.size or 8) / 2
        axes.plot(x, y, _MARKERS[style.marker], markersize=size, markerfacecolor=fill, **shared)
    else:
        steps = "steps-post" if series.kind == "steps" else "default"
        width = (series.size or 2) * 0.65
        axes.plot(x, y, linestyle=_DASHES[style.dash], linewidth=width, drawstyle=steps, **shared)
        if low is not None and high is not None:
            axes.fill_between(x, low, high, color=style.colour, alpha=0.15, linewidth=0)
