"""Charts of a regression's odds or hazard ratios."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from riskcore.models.specified.inference import Curve, Ratio
from riskcore.report.charts.chart import GREY, Axis, Chart, Series, Style, rows_axis, upright

_NARROWEST = (0.66, 1.52)
_WIDEST = (0.01, 100.0)  # as far as a log axis has ticks


def _limits(ratios: Sequence[float]) -> tuple[float, float]:
    low, high = min(_NARROWEST[0], *ratios), max(_NARROWEST[1], *ratios)
    return max(low, _WIDEST[0]) / 1.08, min(high, _WIDEST[1]) * 1.08


def ratios_chart(
    measure: str,
    caption: str,
    labels: Sequence[str],
    ratios: Mapping[str, Sequence[Ratio | None]],
    style: Style,
) -> Chart:
    """A forest plot. The first of `ratios` takes `style`, and a second is grey. None is a reference level."""
    ends = [end for each in ratios.values() for r in each if r for end in (r.low, r.high) if end]
    low, high = limits = _limits([1.0, *ends])
    series = [upright(1, (-1, len(labels)))]
    styles = (replace(style, marker="square"), Style(GREY, marker="circle-open"))
    for index, (name, each) in enumerate(ratios.items()):
        shown = [
            (row, r.value, r.low, r.high)
            for row, r in enumerate(each)
            if r and r.value and low < r.value < high
        ]
        if shown:
            y, x, *interval = np.array(shown, dtype=float).T
            left, right = np.clip(interval, low, high)
            y = y + 0.28 * (index - (len(ratios) - 1) / 2)
            points = Series("points", x, y, name, styles[index], left, right, sideways=True)
            series.append(replace(points, size=8 - 2 * index))
    if references := [row for row, r in enumerate(next(iter(ratios.values()))) if r is None]:
        diamond = Style(GREY, marker="diamond")
        series.append(Series("points", np.ones(len(references)), references, "Reference", diamond))
    if any(not low <= end <= high for end in ends):
        caption += " What lies beyond the axis is cut off, and is in the table."
    across, down = Axis(f"{measure} (log scale)", log=True, limits=limits), rows_axis(labels)
    height = 120 + 34 * len(labels)
    return Chart(f"{measure}s", caption, across, down, tuple(series), height=height, wide=True)


def spline_chart(measure: str, label: str, caption: str, curve: Curve, style: Style) -> Chart:
    """The ratio along a spline term, with its band."""
    ends = (curve.values[0], curve.values[-1])
    y = Axis(f"{measure} (log scale)", log=True, limits=_limits([*curve.low, *curve.high]))
    guide, solid = Series("line", ends, (1, 1), size=1), replace(style, dash="solid")
    line = Series("line", curve.values, curve.ratio, "", solid, curve.low, curve.high)
    return Chart(f"{measure} by {label}", caption, Axis(label, limits=ends), y, (guide, line))
