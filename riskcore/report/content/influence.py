"""What drives the deciding model's risk."""

import numpy as np

from riskcore.models.encoding import Category
from riskcore.report.charts.chart import Axis, Chart, Series, Style, model_style, rows_axis, upright
from riskcore.report.charts.models import value_text
from riskcore.report.content.form import brief
from riskcore.study.evidence.influence import dependence, influences
from riskcore.study.study import Study, once_a_study

MOST_SHOWN = 8
MEANING = (
    "how far a patient's risk moves, on average, when the value is swapped for another patient's"
)
_MOST_NAMED = 3
_MOST_LEVELS = 12
_ONE_WAY = 0.7  # of all the rise and fall


def is_chance(study: Study) -> bool:
    """Whether the model ranks no better than chance. What moves its risks then says nothing of patients."""
    present = study.present_performance
    return present is not None and not present.models[study.chosen].auc.low > 0.5


def in_words(study: Study) -> str:
    """Names the most influential predictors, if any is known."""
    if is_chance(study):
        return ""
    found = influences(study)
    if not (names := [study.labels(name) for name in list(found)[:_MOST_NAMED]]):
        return ""
    listed = " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
    return f"The risk depends {'most ' if len(found) > len(names) else ''}on {listed}."


def chart(study: Study) -> Chart:
    """The most influential predictors, as bars. It is empty where `in_words` is."""
    found = dict(list(influences(study).items())[:MOST_SHOWN])
    style = Style(model_style(study.chosen).colour)
    points = 100 * np.array(list(found.values()))
    bars = Series("bars", points, np.arange(len(found)), style=style, sideways=True)
    caption = f"For {study.deciding.in_a_sentence}: {MEANING}. These are associations, not causes."
    x, y = Axis("Percentage points"), rows_axis([study.labels(name) for name in found])
    return Chart("What drives the risk", caption, x, y, (bars,), height=90 + 22 * len(found))


@once_a_study
def directions(study: Study) -> dict[str, str]:
    """The `direction` of each of the most influential predictors."""
    return {name: direction(study, name) for name in list(influences(study))[:MOST_SHOWN]}


def direction(study: Study, name: str) -> str:
    """Says in a few words which values go with a higher risk."""
    found = dependence(study, name, finely=False)
    if np.isnan(found.risks).any() or np.ptp(found.risks) < 1e-9:
        return ""
    if isinstance(found.predictor, Category) or found.predictor.is_flag:
        tied = np.flatnonzero(np.isclose(found.risks, found.risks.max()))
        named = " or ".join(value_text(found.values[at]) for at in tied[:2])
        return f"riskiest: {named}{', and others' if tied[2:].size else ''}"
    steps = np.diff(found.risks)
    way = steps.sum() / np.abs(steps).sum()
    if abs(way) < _ONE_WAY:
        if min(found.risks[[0, -1]]) - found.risks.min() > np.ptp(found.risks) / 2:
            return "riskier at both ends"
        ends = {0: "when lowest", len(steps): "when highest"}
        top = int(found.risks.argmax())
        return f"riskiest {ends.get(top, f'near {brief(found.values[top])}')}"
    return f"{'higher' if way > 0 else 'lower'} is riskier"


def effect_chart(study: Study, name: str) -> Chart:
    """The risk at each value of one predictor."""
    found, label = dependence(study, name), study.label(name)
    threshold, style = study.gate.plan.threshold, model_style(study.chosen)
    title = f"Risk by {label}"
    caption = (
        "The average risk if every patient had this value. The dotted line is the threshold. "
        "This is an association, not the effect of a treatment."
    )
    top = 1.1 * float(np.nanmax([*found.risks, threshold]))
    risk = Axis("Average risk", percent=True, limits=(0, min(top, 1.0)))
    if len(found.values) > 2 and not isinstance(found.predictor, Category):
        x = np.array(found.values, dtype=float)
        guide = Series("line", x[[0, -1]], (threshold, threshold), size=1)
        line = Series("line", x, found.risks, style=Style(style.colour))
        return Chart(title, caption, Axis(label), risk, (guide, line), height=220)
    farthest = np.argsort(-np.abs(found.risks - np.nanmedian(found.risks)), kind="stable")
    shown = sorted(farthest[:_MOST_LEVELS], key=lambda at: -found.risks[at])
    if len(shown) < len(found.values):
        caption += f" These are the {len(shown)} most unusual of {len(found.values)} levels."
    rows = np.arange(len(shown))
    bars = Series("bars", found.risks[shown], rows, style=style, sideways=True)
    levels = rows_axis([value_text(found.values[at]) for at in shown])
    series = (bars, upright(threshold, (-1, len(shown))))
    return Chart(title, caption, risk, levels, series, height=80 + 22 * len(shown))
