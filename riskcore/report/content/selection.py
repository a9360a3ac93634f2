"""Few predictors: which were chosen, how steadily, and what their number costs."""

import numpy as np

from riskcore.report.blocks import Block, Cell, Listing, Text, percent
from riskcore.report.charts.chart import BLUE, GREY, Axis, Chart, Series, Style, rows_axis, upright
from riskcore.study.study import Study
from riskcore.study.training.predictor_selection import Selection
from riskcore.text import counted

_MOST_BARS = 24
_STEADY = 0.5  # of the folds


def conclusion(study: Study) -> list[Text]:
    """Says which few predictors were chosen, and at what cost."""
    if (found := study.selection) is None:
        return []
    names = ", ".join(map(study.labels, found.chosen))
    text = f"{len(found.chosen)} of {counted(found.candidates, 'predictor')} were chosen: {names}."
    within = [each for each in found.sizes if each.predictors <= len(found.chosen)]
    size = max(within, key=lambda each: each.predictors)
    if size.predictors < found.candidates and size.loss.estimable:
        text += f" Using all of them would change the AUC by {size.loss.text()}."
    if shaky := [name for name in found.chosen if found.shares[name] < _STEADY]:
        text += f" Most folds chose another in place of {', '.join(map(study.labels, shaky))}."
    if further := [name for name in study.scorer.predictors if name not in found.chosen]:
        names = ", ".join(map(study.labels, further))
        text += f" Your own or a published equation also needs {names}."
    return [Text(text)]


def _curve(found: Selection) -> Chart:
    sizes = [each for each in found.sizes if each.auc.estimable]
    auc, low, high = np.array([(s.auc.value, s.auc.low, s.auc.high) for s in sizes]).T
    places = np.arange(len(sizes))
    used = int(np.argmin([abs(each.predictors - len(found.chosen)) for each in sizes]))
    margin = 0.05 * (high.max() - low.min())
    ends = (float(low.min() - margin), float(high.max() + margin))
    title = "Performance against the number of predictors"
    caption = (
        "Held-out AUC of a smooth additive model, with 95% intervals. Each fold chose its own "
        "predictors. The upright line is the number in use, and the last point has them all."
    )
    labels = tuple(str(each.predictors) for each in sizes)
    x = Axis("Predictors", limits=(-0.5, len(sizes) - 0.5), labels=labels)
    line = Series("line", places, auc, style=Style(BLUE))
    points = Series("points", places, auc, "", Style(BLUE), low, high)
    return Chart(title, caption, x, Axis("AUC", limits=ends), (upright(used, ends), line, points))


def _frequencies(study: Study, found: Selection) -> Chart:
    names = list(found.shares)[:_MOST_BARS]
    series = []
    for title, colour, wanted in (("In the final model", BLUE, True), ("Not in it", GREY, False)):
        if rows := [row for row, name in enumerate(names) if (name in found.chosen) == wanted]:
            shares = [found.shares[names[row]] for row in rows]
            series.append(Series("bars", shares, rows, title, Style(colour), sideways=True))
    labels = [study.labels(name) + (" (forced)" if name in found.forced else "") for name in names]
    title = "How often each was chosen"
    caption = "The share of the cross-validation's folds that chose each predictor."
    x = Axis("Folds", percent=True, limits=(0, 1.02))
    height = max(340, 130 + 22 * len(names))
    return Chart(title, caption, x, rows_axis(labels), tuple(series), height=height)


def charts(study: Study) -> list[Block]:
    """Draws the AUC by the number of predictors, and how often each was chosen."""
    found = study.selection
    if found is None or not found.sizes[-1].auc.estimable:
        return []
    return [_curve(found), _frequencies(study, found)]


def tables(study: Study) -> list[Block]:
    """Lists the chosen predictors, and the AUC by their number."""
    if (found := study.selection) is None:
        return []
    sizes: list[list[Cell]] = [
        [each.predictors, each.auc.text(), each.loss.text()] for each in found.sizes
    ]
    chosen = [
        [study.labels(name), "forced in" if name in found.forced else percent(found.shares[name])]
        for name in found.chosen
    ]
    note = "For a smooth additive model, in the first repeat. The loss is paired."
    columns = ["Predictors", "AUC", "Lost against all"]
    return [
        Listing("The chosen predictors, in order", ["Predictor", "Folds that chose it"], chosen),
        Listing("By the number of predictors", columns, sizes, note),
    ]


def in_methods(study: Study) -> str:
    if (found := study.selection) is None:
        return ""
    names = ", ".join(map(study.labels, found.forced))
    forced = f", after forcing in {names}" if found.forced else ""
    return (
        f"At most {counted(study.settings.max_predictors or 0, 'predictor')} were chosen within every "
        f"fit, as those that best reproduced an additive model of all of them{forced}. "
    )
