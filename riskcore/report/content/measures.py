"""The measures of performance, and the table that shows them."""

import math
from collections.abc import Iterable, Sequence

from riskcore.models.registry import title_of
from riskcore.report.blocks import WITHHELD, Block, Listing, Text, with_interval
from riskcore.study.study import Study
from riskcore.validation.curves import Band
from riskcore.validation.estimates import Estimate
from riskcore.validation.performance import Performance

# Each measure's name, and its digits.
MEASURES = {
    "auc": ("AUC", 3),
    "concordance": ("Harrell's C", 3),
    "brier": ("Brier score", 3),
    "scaled_brier": ("Scaled Brier", 3),
    "oe_ratio": ("O/E", 2),
    "calibration_intercept": ("Calibration intercept", 2),
    "calibration_slope": ("Calibration slope", 2),
    "net_benefit": ("Net benefit", 3),
}
_MEANINGS = {
    "auc": "Chance that a patient with the event is ranked above one without. 0.5 is a coin; 1 is perfect.",
    "concordance": "Like the AUC, but for who has the event first, up to the horizon.",
    "brier": "Mean squared error of the risks. Lower is better.",
    "scaled_brier": "Share of that error removed, against giving everyone the mean risk.",
    "oe_ratio": "Events observed ÷ events expected. 1 is ideal.",
    "calibration_intercept": "0 is ideal. Above 0, the risks are too low.",
    "calibration_slope": "1 is ideal. Below 1, the risks are too extreme.",
    "net_benefit": "Events caught per patient, less the false alarms as the threshold weighs them.",
}
_MOST_SIDE_BY_SIDE = 4  # models; past that, a table sheds its explanations or is turned
HEADLINE = ("auc", "brier", "oe_ratio", "calibration_slope", "net_benefit")


def titles(keys: Iterable[str]) -> list[str]:
    return [title_of(key) for key in keys]


def measures_table(
    performance: Performance,
    title: str,
    note: str,
    names: Sequence[str] = tuple(MEASURES),
    explain: bool = False,
) -> Block:
    """Lists each model's measures, or says why there are none."""
    if performance.problem:
        return Text(f"{title}: not estimable, because {performance.problem}.", "warning")
    crowded = len(performance.models) > _MOST_SIDE_BY_SIDE
    explain &= not crowded
    rows = []
    for measure in names:
        label, digits = MEASURES[measure]
        if measure == "net_benefit":
            label = f"{label} at {100 * performance.threshold:g}%"
        if measure != "concordance" or performance.horizon:
            texts = [getattr(each, measure).text(digits) for each in performance.models.values()]
            rows.append([label, *texts, _MEANINGS[measure]] if explain else [label, *texts])
    if "net_benefit" in names:
        benefit = Estimate(performance.flag_all).text()
        note += f" Flagging everybody has a net benefit of {benefit}, and flagging nobody 0."
    for key, scored in performance.models.items():
        if scored.lacking:
            note += (
                f" {title_of(key)} leaves out the patients to whom it gives no risk, so its figures are "
                "not comparable with the others."
            )
    if performance.weighted:
        note += " Measures are weighted to the population; counts are not."
    columns = ["Measure", *titles(performance.models), *(["What it means"] if explain else [])]
    if crowded and len(rows) < len(performance.models):
        columns, *rows = map(list, zip(["Model", *columns[1:]], *rows, strict=True))
    return Listing(title, columns, rows, note.strip())


def at_primary(study: Study) -> str:
    question = study.question
    return f" At {question.span(question.axis[0])}." if len(question.horizons) > 1 else ""


def observed_text(study: Study, band: Band) -> str:
    """A band's observed rate with its interval, unless hidden counts withhold it."""
    withheld = study.rounding and math.isnan(band.observed)
    return WITHHELD if withheld else with_interval(band.observed, band.low, band.high)
