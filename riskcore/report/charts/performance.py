"""Charts of how well risks match outcomes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from riskcore.models.registry import MODELS, RECALIBRATED, title_of
from riskcore.report.charts.chart import (
    DIAGONAL,
    GREY,
    Axis,
    Chart,
    Series,
    Style,
    Values,
    model_style,
    rows_axis,
    upright,
)
from riskcore.validation.curves import FALSE_ALARM_GRID, Band
from riskcore.validation.estimates import Estimate
from riskcore.validation.performance import Curves, Performance


def _curves(performance: Performance) -> dict[str, Curves]:
    return {name: scored.curves for name, scored in performance.models.items() if scored.curves}


def _highest_risk(performance: Performance) -> float:
    ends = [c.calibration.predicted[-1] for c in _curves(performance).values() if c.calibration]
    return min(1.0, 1.1 * max([*ends, 1.5 * performance.rate]))


def _line(name: str, x: Values, y: Values, kind: Literal["line", "steps"] = "line") -> Series:
    return Series(kind, x, y, title_of(name), model_style(name))


def roc_chart(performance: Performance) -> Chart:
    """Each model's ROC curve."""
    lines = [
        _line(name, np.r_[0, FALSE_ALARM_GRID], np.r_[0, curves.roc])
        for name, curves in _curves(performance).items()
    ]
    caption = "The nearer the top left corner, the better the ranking. The diagonal is chance."
    x = Axis("False alarms (1 − specificity)", percent=True, limits=(0, 1))
    y = Axis("Events caught (sensitivity)", percent=True, limits=(0, 1.01))
    return Chart("ROC curve", caption, x, y, (DIAGONAL, *lines))


def _band_points(bands: Sequence[Band], name: str, style: Style) -> Series:
    """A band with no observed rate is not drawn."""
    figures = np.array([(b.predicted, b.observed, b.low, b.high) for b in bands])
    x, y, low, high = figures[~np.isnan(figures[:, 1])].T
    return Series("points", x, y, name, style, low, high)


def _calibration(title: str, caption: str, series: Sequence[Series], top: float) -> Chart:
    tallest = max([top, *(float(np.max(np.nan_to_num(each.y), initial=0)) for each in series)])
    x = Axis("Predicted risk", percent=True, limits=(0, top))
    y = Axis("Observed rate", percent=True, limits=(0, min(1.01, 1.1 * tallest)))
    return Chart(title, caption, x, y, (DIAGONAL, *series))


def calibration_chart(performance: Performance) -> Chart:
    """Observed against predicted risk: a curve, or points for a model with few risks."""
    series = []
    for name, curves in _curves(performance).items():
        style = model_style(name)
        curve = curves.calibration
        kind = MODELS.get(name.removesuffix(RECALIBRATED))
        if (kind and kind.few_risks) or curve is None:
            series.append(_band_points(curves.bands, title_of(name), style))
        else:
            line = _line(name, curve.predicted, curve.observed)
            series.append(replace(line, low=curve.low, high=curve.high))
    caption = "On the diagonal, predicted risks come true. Bands and bars are 95% intervals."
    return _calibration("Calibration", caption, series, _highest_risk(performance))


def leaf_calibration_chart(bands: Sequence[Band], model: str) -> Chart:
    """Observed against predicted risk in one group of the tree."""
    caption = "These patients, grouped by their held-out risk. On the diagonal, predicted risks come true."
    top = min(1.0, 1.3 * max(band.predicted for band in bands))
    points = _band_points(bands, "", model_style(model))
    return _calibration("Calibration in this group", caption, [points], top)


def distribution_chart(performance: Performance) -> Chart:
    """Each model's histogram of risks."""
    lines = [
        _line(name, np.linspace(0, 1, len(c.histogram) + 1), np.r_[c.histogram, 0], "steps")
        for name, c in _curves(performance).items()
    ]
    caption = "The share of patients in each two-point step of predicted risk."
    x = Axis("Predicted risk", percent=True, limits=(0, max(_highest_risk(performance), 0.1)))
    return Chart("Distribution of risks", caption, x, Axis("Patients", percent=True), tuple(lines))


def decision_chart(performance: Performance) -> Chart:
    """Each model's net benefit by threshold, beside flagging everybody and nobody."""
    curves = {name: each.decisions for name, each in _curves(performance).items()}
    rate, threshold = performance.rate, performance.threshold
    longest = max(curves.values(), key=lambda each: each.thresholds[-1])
    series = (
        *(_line(name, each.thresholds, each.net_benefit) for name, each in curves.items()),
        Series("line", longest.thresholds, longest.flag_all, "Flag all", Style(GREY), size=1.5),
        Series("line", (0, 1), (0, 0), "Flag none", Style(GREY, "dash"), size=1.5),
        upright(threshold, (-1, 1)),
    )
    caption = f"At a threshold, the highest line gives the best decisions. The upright line is at {100 * threshold:g}%."
    x = Axis("Threshold", percent=True, limits=(0, min(0.99, max(3 * rate, 2 * threshold))))
    y = Axis("Net benefit", limits=(-0.1 * rate, 1.05 * rate))
    return Chart("Decision curves", caption, x, y, series)


def forest_chart(
    title: str, caption: str, axis: Axis, rows: dict[str, dict[str, Estimate]], guide: float
) -> Chart:
    """A forest plot: one line for each of `rows`, with an estimate for each model."""
    models = list(next(iter(rows.values())))
    series = [upright(guide, (-1, len(rows)))]
    for index, name in enumerate(models):
        estimates = [row[name] for row in rows.values()]
        x, low, high = np.array([(each.value, each.low, each.high) for each in estimates]).T
        y = np.arange(len(rows)) + 0.72 / max(len(models), 3) * (index - (len(models) - 1) / 2)
        label, style = title_of(name), model_style(name)
        series.append(Series("points", x, y, label, style, low, high, sideways=True, size=7))
    height = 110 + 34 * len(rows)
    return Chart(title, caption, axis, rows_axis(list(rows)), tuple(series), height=height)
