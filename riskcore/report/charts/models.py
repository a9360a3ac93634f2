"""Charts of what the models have learnt, and of one patient."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from riskcore.arrays import Floats
from riskcore.models.registry import MODELS
from riskcore.report.charts.chart import (
    BLUE,
    GREY,
    VERMILION,
    Axis,
    Chart,
    Series,
    Style,
    model_style,
    nth_style,
    rows_axis,
    upright,
)
from riskcore.study.evidence.effects import Effect
from riskcore.study.evidence.summaries import RowCurve
from riskcore.study.form_inputs import Value
from riskcore.study.study import Study
from riskcore.text import number_text

_MOST_LEVELS = 12
EFFECTS_IN_BRIEF = 4
EFFECTS_IN_DETAIL = 6
STRONGEST = "The strongest effects are drawn; they are associations, not causes."


def effect_charts(effects: Sequence[Effect], study: Study, model: str, measure: str) -> list[Chart]:
    """A chart of ratios for each effect, all on one scale so that a weak one looks weak."""
    estimates = np.concatenate([[0.7, 1.4], *(effect.odds_ratios for effect in effects)])
    ends = np.concatenate([estimates, *(end for each in effects for end in each.interval or [])])
    # One very wide interval runs off its chart, so that it does not flatten the others.
    ratios = ends.clip(estimates.min() / 3, estimates.max() * 3)
    axis = Axis(measure, log=True, limits=(float(ratios.min() / 1.15), float(ratios.max() * 1.15)))
    when = " Before recalibration." if model in study.recalibration else ""
    drawn = (_effect_chart(each, study.label(each.predictor.name), axis, model) for each in effects)
    return [replace(chart, caption=chart.caption + when) for chart in drawn]


def _effect_chart(effect: Effect, label: str, ratio: Axis, model: str) -> Chart:
    low, high = effect.interval or (None, None)
    style = model_style(model)
    title = f"Effect of {label}"
    caption = f"Against {value_text(effect.reference)}{', with 95% intervals' if effect.interval else ''}."
    if effect.when_missing is not None:
        caption += f" Not measured: {effect.when_missing:.2f}."
    if effect.recorded < 0.5:
        bound = next(each for each in (5, 10, 25, 50) if 100 * effect.recorded < each)
        caption += f" Under {bound}% of the cohort have a value."
    if len(effect.values) > 2 and isinstance(effect.reference, float):
        x = np.array(effect.values, dtype=float)
        guide = Series("line", x[[0, -1]], (1, 1), size=1)
        line = Series("line", x, effect.odds_ratios, style=style, low=low, high=high)
        return Chart(title, caption, Axis(label), ratio, (guide, line), height=250)
    shown = np.sort(np.argsort(-np.abs(np.log(effect.odds_ratios)), kind="stable")[:_MOST_LEVELS])
    if len(shown) < len(effect.values):
        caption += f" The {len(shown)} strongest of {len(effect.values)} levels."
    if low is not None and high is not None:
        low, high = low[shown], high[shown]
    rows = np.arange(len(shown))
    points = Series("points", effect.odds_ratios[shown], rows, "", style, low, high, sideways=True)
    levels = rows_axis([value_text(effect.values[i]) for i in shown])
    return Chart(title, caption, ratio, levels, (upright(1, (-1, len(shown))), points), height=250)


def value_text(value: Value) -> str:
    """Writes a predictor's value for a label."""
    if value is None:
        return "not measured"
    return value if isinstance(value, str) else number_text(value)


def _time_axis(study: Study) -> Axis:
    unit, end = study.question.time_unit, 1.03 * max(study.question.horizons)
    return Axis(f"Time ({unit})" if unit else "Time", limits=(0, end))


def curves_name(study: Study) -> str:
    """Names the estimator of the study's observed risks over time."""
    return "Aalen–Johansen curves" if study.description.competition else "Kaplan–Meier curves"


def row_curves_chart(study: Study, curves: Mapping[str, RowCurve]) -> Chart:
    """The observed risk over time in each row of the risk table."""
    times = study.summaries.curve_times(study.question.horizons)
    lines = [
        Series("steps", times[: len(c.risk)], c.risk, name, nth_style(i))
        for i, (name, c) in enumerate(curves.items())
    ]
    caption = "The observed share who have had the event, among the training patients of each row."
    caption += " It is weighted to the population." if study.question.is_sampled else ""
    y = Axis("Had the event", percent=True)
    return Chart(curves_name(study), caption, _time_axis(study), y, tuple(lines), wide=True)


def in_hundred(risk: float, competing: float) -> tuple[int, int, int]:
    """How many of 100 have the event, the competing event, and neither.

    >>> in_hundred(0.125, 0.336), in_hundred(0.506, 0.494), in_hundred(0.996, 0.004)
    ((12, 34, 54), (51, 49, 0), (100, 0, 0))
    """
    events = round(100 * risk)
    others = min(round(100 * competing), 100 - events)
    return events, others, 100 - events - others


def icon_array(risk: float, caption: str, competing: float | None = None) -> Chart:
    """A risk as 100 dots."""
    row, column = np.divmod(np.arange(100), 20)
    counts = in_hundred(risk, competing or 0.0)
    group = np.repeat(np.arange(3), counts)
    names = ["With the event", "", "Without"]
    if competing is not None:
        names = ["The event", "The competing event", "Neither"]
    styles = (Style(VERMILION), Style(GREY), Style(GREY, marker="circle-open"))
    series = tuple(
        Series("points", column[group == index], row[group == index], name, style, size=13)
        for index, (name, style) in enumerate(zip(names, styles, strict=True))
        if name
    )
    x = Axis(limits=(-0.7, 19.7), hidden=True)
    y = Axis(limits=(4.7, -0.7), hidden=True)
    return Chart("100 patients like this", caption, x, y, series, height=170)


def horizons_chart(study: Study, risks: Mapping[str, Floats]) -> Chart:
    """One patient's risk at each horizon, by model, beside the cohort's."""
    order = np.argsort(study.question.horizons)
    times = np.array(study.question.horizons)[order]
    series = []
    for name, risk in risks.items():
        style = model_style(name)
        series.append(Series("line", np.r_[0, times], np.r_[0, risk[order]], style=style))
        series.append(Series("points", times, risk[order], MODELS[name].title, style))
    if rates := study.description.rates:
        series.append(Series("line", np.r_[0, times], np.r_[0, np.array(rates)[order]], "Cohort"))
    caption = "Risks are predicted at the marked horizons. The lines only join them."
    x, y = _time_axis(study), Axis("Risk", percent=True)
    return Chart("Risk over time", caption, x, y, tuple(series), height=280)


def contributions_chart(parts: Mapping[str, float], reference: float, risk: float) -> Chart:
    """What each predictor adds to one patient's risk, or takes from it."""
    points = 100 * np.array(list(parts.values()))
    rows = np.arange(len(parts))
    sides = ((points > 0, "Raises risk", VERMILION), (points <= 0, "Lowers risk", BLUE))
    series = tuple(
        Series("bars", points[side], rows[side], name, Style(colour), sideways=True)
        for side, name, colour in sides
        if side.any()
    )
    caption = (
        f"They lead from a typical patient's risk ({reference:.1%}) to this one's ({risk:.1%})."
    )
    x, y = Axis("Percentage points"), rows_axis(list(parts))
    return Chart("What moves the risk", caption, x, y, series, height=120 + 26 * len(parts))


def sweep_chart(
    label: str, values: Sequence[Value], risks: Mapping[str, Floats], threshold: float
) -> Chart:
    """One patient's risk at each value of one predictor."""
    title = f"Risk against {label}"
    risk_axis = Axis("Risk", percent=True)
    caption = (
        "All else is held as entered, and the dotted line is the threshold. This is association, "
        "not the effect of a treatment."
    )
    if len(values) > 2 and isinstance(values[0], float):
        x = np.array(values, dtype=float)
        lines = [
            Series("line", x, risk, MODELS[name].title, model_style(name))
            for name, risk in risks.items()
        ]
        guide = Series("line", x[[0, -1]], (threshold, threshold), size=1)
        return Chart(title, caption, Axis(label), risk_axis, (guide, *lines), wide=True)
    first = next(iter(risks.values()))
    farthest = np.argsort(-np.abs(first - np.median(first)), kind="stable")
    shown = np.sort(farthest[: 2 * _MOST_LEVELS])
    points = [
        Series("points", risk[shown], np.arange(len(shown)), MODELS[name].title, model_style(name))
        for name, risk in risks.items()
    ]
    series = (upright(threshold, (-1, len(shown))), *points)
    levels = rows_axis([value_text(values[index]) for index in shown])
    return Chart(title, caption, risk_axis, levels, series, height=130 + 28 * len(shown), wide=True)
