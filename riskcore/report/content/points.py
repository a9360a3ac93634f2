"""The fitted points score at a glance: how far its risks reach, as a sentence and a picture."""

import numpy as np

from riskcore.models.points.kind import POINTS
from riskcore.report.blocks import Text, percent
from riskcore.report.charts.chart import Axis, Chart, Series, model_style
from riskcore.report.content.threshold import threshold_in_words
from riskcore.study.study import Study
from riskcore.text import counted


def at_a_glance(study: Study) -> tuple[Text, Chart]:
    """Covers the totals from the lowest to the highest that a training patient had."""
    model = study.model(POINTS)
    had = np.flatnonzero(model.patients)
    totals = np.arange(had[0], had[-1] + 1)
    risk = study.scorer.recalibrated(POINTS.key, model.risk)[totals, 0]
    text = (
        f"With {counted(len(model.items), 'item')}, the risk of {study.question.describe(study.question.axis[0])} "
        f"runs from {percent(risk[0])} at {counted(totals[0], 'point')} to {percent(risk[-1])} at {totals[-1]}."
    )
    bars = Series("bars", totals, risk, style=model_style(POINTS.key))
    threshold = Series("line", totals[[0, -1]], [study.gate.plan.threshold] * 2, size=1)
    caption = f"The dotted line is the threshold of {threshold_in_words(study)}."
    x, y = Axis("Total points"), Axis("Risk", percent=True)
    return Text(text, "lead"), Chart("Risk by total", caption, x, y, (bars, threshold), height=170)
