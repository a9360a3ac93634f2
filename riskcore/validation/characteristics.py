"""The patients' characteristics, by outcome."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from riskcore.arrays import Bools, Floats
from riskcore.cohort.cohort import Cohort
from riskcore.inputs.values import as_numbers, count_distinct, rows_by_level
from riskcore.sources.side_by_side import by_column
from riskcore.stats.outcome import Outcome, TimeToEvent
from riskcore.stats.percentiles import FEWEST_PATIENTS

_MOST_LEVELS = 8
Quartiles = tuple[float, float, float]
FollowUp = tuple[float | None, float | None, float | None]  # its quartiles, where they are reached


@dataclass(frozen=True)
class Characteristic:
    """One predictor's summary. Pairs are for patients without the event, then those with it."""

    column: str
    missing: tuple[int, int]
    levels: dict[str, tuple[int, int]]  # empty for a measurement
    quartiles: tuple[Quartiles | None, Quartiles | None]  # None where too few were measured
    means: tuple[float | None, float | None]
    overall: Quartiles | None = None  # of all patients; format 1 has none
    # Rounded counts need not add up, so a copy for printing has each level's own total.
    totals: Annotated[dict[str | None, int] | None, Field(exclude=True)] = None

    @property
    def counts(self) -> dict[str | None, tuple[int, int]]:
        """Of each level and, under None, of the missing values."""
        return dict([*self.levels.items(), (None, self.missing)])

    def total(self, level: str | None) -> int:
        """The patients at a level or, for None, with a missing value."""
        return self.totals[level] if self.totals else sum(self.counts[level])

    @property
    def is_measurement(self) -> bool:
        """Whether it is summarised by quartiles rather than by levels."""
        return not self.levels


def describe_patients(
    cohort: Cohort, like: Sequence[Characteristic] = ()
) -> tuple[Characteristic, ...]:
    """A predictor that is in `like` is summarised in the same way, so that the two can be compared."""
    kinds = {each.column: each.is_measurement for each in like}
    event = cohort.outcome.event

    def described(name: str, values: pd.Series) -> Characteristic:
        return _describe(values, event, kinds.get(name))

    return tuple(by_column(described, cohort.frame, cohort.predictors))


def follow_up_of(outcome: Outcome) -> FollowUp | None:
    """By the reverse Kaplan–Meier method, in which an event of any kind hides a patient's follow-up."""
    if not isinstance(outcome, TimeToEvent):
        return None
    life = outcome.unweighted.life
    followed = np.cumprod(1 - life.censoring_hazard)
    reached = (life.times[followed <= share + 1e-9] for share in (0.75, 0.5, 0.25))
    low, median, high = (float(f"{times[0]:.3g}") if len(times) else None for times in reached)
    return low, median, high


def _describe(column: pd.Series, event: Bools, as_measurement: bool | None) -> Characteristic:
    def pair(rows: Bools) -> tuple[int, int]:
        events = int(np.count_nonzero(rows & event))
        return int(np.count_nonzero(rows)) - events, events

    name = str(column.name)
    absent = pd.isna(column.array)
    as_measurement = count_distinct(column, 2) > 2 if as_measurement is None else as_measurement
    if column.dtype.kind == "f" and as_measurement:
        values = as_numbers(column)
        without, with_event = (values[~absent & side] for side in (~event, event))
        quartiles = _quartiles(without), _quartiles(with_event)
        means = _mean(without), _mean(with_event)
        overall = _quartiles(np.r_[without, with_event])
        return Characteristic(name, pair(absent), {}, quartiles, means, overall)
    parts = rows_by_level(column, _MOST_LEVELS, FEWEST_PATIENTS)
    counts = {level: pair(rows) for level, rows in parts.items()}
    return Characteristic(name, pair(absent), counts, (None, None), (None, None))


def _quartiles(values: Floats) -> Quartiles | None:
    if len(values) < 2 * FEWEST_PATIENTS:
        return None
    # Sorting first is quicker, and adding zero takes the sign off −0.
    found = np.quantile(np.sort(values), [0.25, 0.5, 0.75]) + 0.0
    low, median, high = (float(f"{x:.4g}") for x in found)
    return low, median, high


def _mean(values: Floats) -> float | None:
    return float(f"{values.mean():.4g}") if len(values) >= 2 * FEWEST_PATIENTS else None
