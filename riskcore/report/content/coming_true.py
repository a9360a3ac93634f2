"""Whether the deciding model's risks come true, in plain words."""

from dataclasses import replace

from riskcore.report.blocks import in_people
from riskcore.report.charts.chart import Chart
from riskcore.report.charts.performance import leaf_calibration_chart
from riskcore.study.study import Study
from riskcore.validation.performance import Scored
from riskcore.validation.transportability import clearly_off

_CLOSE_LEVEL = 1.08  # O/E within this factor of 1
_CLOSE_SPREAD = 1.15  # and the slope within this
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
    if not within(_CLOSE_LEVEL, level.value):
        return f"Roughly: they are a little too {'low' if level.value > 1 else 'high'}."
    return "Yes." if within(_CLOSE_SPREAD, spread.value) else "Roughly."


def in_words(study: Study) -> str:
    """The answer, with the events that were expected and those that came."""
    if (scored := _scored(study)) is None or not scored.oe_ratio.estimable:
        return ""
    present = study.present_performance
    assert present is not None
    rate = scored.rate or present.rate
    expected, seen = in_people(rate / scored.oe_ratio.value, rate)
    return f"{answer(scored)} It expected the event in {expected} patients, and {seen} had it."


def chart(study: Study) -> Chart | None:
    """Each band of risk, with the share who had the event."""
    if (scored := _scored(study)) is None or scored.curves is None:
        return None
    drawn = leaf_calibration_chart(scored.curves.bands, study.chosen)
    caption = "Each dot is a group of patients. On the dotted line, the risks come true exactly."
    x, y = replace(drawn.x, title="Risk given"), replace(drawn.y, title="Had the event")
    return replace(drawn, title="Do the risks come true?", caption=caption, x=x, y=y, height=250)
