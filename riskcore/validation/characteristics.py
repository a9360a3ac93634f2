"""The patients' characteristics, by outcome."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from riskcore.arrays import Bools
from riskcore.cohort.cohort import Cohort
from riskcore.inputs.values import as_levels, as_numbers
from riskcore.stats.percentiles import FEWEST_PATIENTS

_MOST_LEVELS = 8
Quartiles = tuple[float, float, float]


@dataclass(frozen=True)
class Characteristic:
    """One predictor's summary. Pairs are for patients without the event, then those with it."""

    column: str
    missing: tuple[int, int]
    levels: dict[str, tuple[int, int]]  # empty for a measurement
    quartiles: tuple[Quartiles | None, Quartiles | None]  # None where too few were measured
    means: tuple[float | None, float | None]


def describe_patients(cohort: Cohort) -> tuple[Characteristic, ...]:
    return tuple(_describe(cohort.frame[name], cohort.outcome.event) for name in cohort.predictors)


def _describe(column: pd.Series, event: Bools) -> Characteristic:
    def pair(rows: Bools) -> tuple[int, int]:
        return int((rows & ~event).sum()), int((rows & event).sum())

    name = str(column.name)
    absent = column.isna().to_numpy()
    if column.dtype.kind == "f" and column.nunique() > 2:
        sides = [as_numbers(column)[~absent & side] for side in (~event, event)]
        without, with_event = (
            _rounded(*np.quantile(x, [0.25, 0.5, 0.75])) if len(x) >= 2 * FEWEST_PATIENTS else None
            for x in sides
        )
        mean_without, mean_with = (
            float(f"{x.mean():.4g}") if len(x) >= 2 * FEWEST_PATIENTS else None for x in sides
        )
        return Characteristic(
            name, pair(absent), {}, (without, with_event), (mean_without, mean_with)
        )
    codes, levels = as_levels(column)
    sizes = np.bincount(codes[codes >= 0], minlength=len(levels))
    kept = sorted(
        i for i in np.argsort(-sizes, kind="stable")[:_MOST_LEVELS] if sizes[i] >= FEWEST_PATIENTS
    )
    counts = {levels[index]: pair(codes == index) for index in kept}
    if (others := (codes >= 0) & ~np.isin(codes, kept)).any():
        counts["(all others)"] = pair(others)
    return Characteristic(name, pair(absent), counts, (None, None), (None, None))


def _rounded(low: float, median: float, high: float) -> Quartiles:
    return float(f"{low:.4g}"), float(f"{median:.4g}"), float(f"{high:.4g}")
