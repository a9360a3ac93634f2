"""Charts of how risks and decisions move between refits."""

from riskcore.report.charts.chart import DIAGONAL, Axis, Chart, Series, Style, model_style, upright
from riskcore.validation.instability import Stability

_ORIGINAL = "Risk from the fitted model"


def instability_chart(model: str, found: Stability) -> Chart:
    """The spread of the refitted risks against the fitted ones."""
    lowest, low, median, high, highest = found.percentiles.T
    style = Style(model_style(model).colour)
    top = min(1.0, 1.1 * float(max(highest.max(), found.risks.max())))
    caption = (
        "Patients are grouped by their risk. Points are the median of their refitted risks, bars hold half "
        "of those, and the band 95%. A stable model stays on the diagonal."
    )
    x = Axis(_ORIGINAL, percent=True, limits=(0, top))
    y = Axis("Risk from the refits", percent=True, limits=(0, top))
    band = Series("line", found.risks, median, style=style, low=lowest, high=highest, size=0.5)
    points = Series("points", found.risks, median, style=style, low=low, high=high, size=5)
    return Chart("Instability plot", caption, x, y, (DIAGONAL, band, points), height=290)


def crossings_chart(model: str, found: Stability, threshold: float) -> Chart:
    """The share of refits that change a decision, by risk."""
    style = Style(model_style(model).colour)
    caption = f"The share of refits that put a patient on the other side of {100 * threshold:g}%, the upright line."
    top = max(0.6, 1.1 * found.crossings.max())
    x = Axis(_ORIGINAL, percent=True, limits=(0, min(1.0, 1.1 * max(*found.risks, threshold))))
    y = Axis("Refits that disagree", percent=True, limits=(-0.01, top))
    line = Series("line", found.risks, found.crossings, style=style, size=1)
    points = Series("points", found.risks, found.crossings, style=style, size=6)
    series = (upright(threshold, (0, 1)), line, points)
    return Chart("Decisions that change", caption, x, y, series, height=290)
