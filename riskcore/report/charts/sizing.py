"""A chart at the size at which it is printed, in points.

Nothing scales a chart down afterwards. Its text is wrapped, it grows to hold that text, and it is
cut into parts if it is then taller than a page.
"""

import math
from dataclasses import replace
from itertools import pairwise

from riskcore.report.charts.chart import Axis, Box, Chart
from riskcore.report.charts.text_metrics import lines_of, width_of, xml_safe

WIDE = 498.0  # A4 less margins of 17 mm
NARROW = 244.0  # two to a row
TALLEST = 620.0  # leaves room on the page for a heading, a title and a caption
TYPE = 7.5
SMALL_TYPE = 7.2  # of boxes and legends
LEGEND_KEY = 4 * SMALL_TYPE  # a key, and the space around it
_LINE = 1.25 * TYPE
_POINTS_A_PIXEL = 0.6
_AXIS = 36.0  # the numbers along an axis, and a title of one line
_LEAST_PLOT = 60.0


def width(chart: Chart) -> float:
    """The whole width of the page, or half of it."""
    return WIDE if chart.wide else NARROW


def height(chart: Chart) -> float:
    """The height that was asked for, or more if the text needs it."""
    return max(min(chart.height * _POINTS_A_PIXEL, TALLEST), _frame(chart) + _plot(chart))


def legend_columns(chart: Chart) -> int:
    widest = max(_widest(series.name, SMALL_TYPE) for series in chart.series)
    return max(1, int((width(chart) - 8) // (widest + LEGEND_KEY)))


def with_wrapped_text(chart: Chart) -> Chart:
    """Breaks every label into lines that fit."""
    across = width(chart)
    rows = tuple(_wrap(label, 0.42 * across, TYPE) for label in chart.y.labels)
    beside = max((_widest(label, TYPE) for label in rows), default=0) + _AXIS
    columns = tuple(_wrap(label, 80, TYPE) for label in chart.x.labels)
    x = replace(chart.x, title=_wrap(chart.x.title, across - beside - 10, TYPE), labels=columns)
    name_room, box_room = across - LEGEND_KEY - 10, across / _span(chart.x) - 14
    series = [replace(each, name=_wrap(each.name, name_room, SMALL_TYPE)) for each in chart.series]
    boxes = [replace(b, text=_wrap(b.text, box_room, SMALL_TYPE, b.marked)) for b in chart.boxes]
    y = replace(chart.y, labels=rows)
    chart = replace(chart, x=x, y=y, series=tuple(series), boxes=tuple(boxes))
    upright = _wrap(chart.y.title, height(chart) - _frame(chart) + 20, TYPE)
    return replace(chart, y=replace(chart.y, title=upright))


def in_parts(chart: Chart) -> list[Chart]:
    """The chart, or runs of its rows that each fit a page. The last has the caption."""
    drawn = with_wrapped_text(chart)
    if height(drawn) <= TALLEST or not chart.y.limits or not (chart.boxes or chart.y.labels):
        return [chart]
    rows = math.ceil(max(chart.y.limits) - 0.6) + 1
    fitting = int((TALLEST - _frame(drawn)) / _plot(drawn) * _span(chart.y)) - 1
    step = math.ceil(rows / math.ceil(rows / max(1, fitting)))
    parts = []
    for first in range(0, rows, step):
        last = min(first + step, rows) - 1
        boxes = tuple(box for box in chart.boxes if first <= box.y < last + 1)
        top = min((box.y for box in boxes), default=first)
        bottom = max((box.y for box in boxes), default=last)
        title = chart.title + (" (continued)" if first else "")
        caption = chart.caption if last == rows - 1 else ""
        y = replace(chart.y, limits=(bottom + 0.55, top - 0.55))
        tall = chart.height * (last + 1 - first) // rows
        parts.append(replace(chart, title=title, caption=caption, y=y, boxes=boxes, height=tall))
    return parts


def _wrap(text: str, room: float, size: float, bold: bool = False) -> str:
    return "\n".join(line.rstrip() for line in lines_of(xml_safe(text), room, size, bold))


def _widest(text: str, size: float) -> float:
    return max(width_of(line, size) for line in text.split("\n"))


def _tall(text: str) -> float:
    return _LINE * (text.count("\n") + 1)


def _span(axis: Axis) -> float:
    return abs(axis.limits[1] - axis.limits[0]) if axis.limits else 1.0


def is_slanted(axis: Axis) -> bool:
    return sum(map(len, axis.labels)) > 30


def _frame(chart: Chart) -> float:
    """The height of what is above and below the plot."""
    names = [_tall(series.name) + 3 for series in chart.series if series.name]
    legend = max(names) * math.ceil(len(names) / legend_columns(chart)) + 6 if names else 0
    if chart.x.hidden:
        return legend + 6
    slanted = max(_widest(each, TYPE) for each in chart.x.labels) if is_slanted(chart.x) else 0
    return legend + slanted + _AXIS + _tall(chart.x.title) - _LINE


def _plot(chart: Chart) -> float:
    """The least height of the plot at which no two labels or boxes touch."""
    if chart.boxes:
        return _row_of_boxes(chart.boxes) * _span(chart.y)
    if chart.y.labels:
        return (max(map(_tall, chart.y.labels)) + 1) * _span(chart.y)
    return _LEAST_PLOT


def _row_of_boxes(boxes: tuple[Box, ...]) -> float:
    outline = 10.0
    stacked = pairwise(sorted(boxes, key=lambda box: (box.x, box.y)))
    between = (
        ((_tall(a.text) + _tall(b.text)) / 2 + outline) / (b.y - a.y)
        for a, b in stacked
        if a.x == b.x and a.y < b.y
    )
    # A box in the first or last row has half a row between its middle and the edge.
    ends = (min(box.y for box in boxes), max(box.y for box in boxes))
    at_edges = (_tall(box.text) + outline for box in boxes if min(abs(box.y - y) for y in ends) < 1)
    return max([*between, *at_edges])
