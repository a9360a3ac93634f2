"""Whether the deciding model's risks come true, in plain words."""

from dataclasses import replace

import numpy as np

from riskcore.report.blocks import in_people
from riskcore.report.charts.chart import Chart
from riskcore.report.charts.performance import leaf_calibration_chart
from riskcore.study.study import Study
from riskcore.validation.performance import Scored
from riskcore.validation.transportability import clearly_off

_CLOSE = 1.15  # a ratio within this of 1
_KNOWN = 1.5  # an interval within this of 1


def _scored(study: Study) -> Scored | None:
    present = study.present_performance
    return present.models[study.chosen] if present and not present.problem else None


def answer(scored: Scored) -> str:
    """Judges by the overall level of the risks, and by their spread."""
    level, spread = scored.oe_ratio, scored.calibration_slope
    if side := clearly_off(level):
        return f"No: they are too {'low' if side > 0 else 'high'} on average."
    if side := clearly_off(spread):
        return f"Only on average: they are too {'close to it' if side > 0 else 'extreme'}."
    if not (level.estimable and spread.estimable):
        return "It cannot be told from these patients."

    def within(factor: float, *ratios: float) -> bool:
        return all(1 / factor < each < factor for each in ratios)

    if not within(_KNOWN, level.low, level.high, spread.low, spread.high):
        return "They may, but these patients are too few to be sure."
    return "Yes, closely." if within(_CLOSE, level.value, spread.value) else "Roughly."


def in_words(study: Study) -> str:
    """The answer, with the lowest and the highest band of risk as examples."""
    if (scored := _scored(study)) is None or scored.curves is None:
        return ""
    bands = [band for band in scored.curves.bands if not np.isnan(band.observed)]
    examples = []
    for band in (bands[0], bands[-1]) if len(bands) > 1 else ():
        given, had = in_people(band.predicted, band.observed or band.predicted)
        examples.append(
            f"Where it said {given}, {had.split(' in ')[0] if band.observed else 'none'} had the event."
        )
    return " ".join([answer(scored), *examples])


def chart(study: Study) -> Chart | None:
    """Each band of risk, with the share who had the event."""
    if (scored := _scored(study)) is None or scored.curves is None:
        return None
    drawn = leaf_calibration_chart(scored.curves.bands, study.chosen)
    caption = "Each dot is a group of patients. On the dotted line, the risks come true exactly."
    x, y = replace(drawn.x, title="Risk given"), replace(drawn.y, title="Had the event")
    return replace(drawn, title="Do the risks come true?", caption=caption, x=x, y=y, height=250)
