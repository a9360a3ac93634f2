"""How a cohort's predictors are spread, and how other patients differ from that."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from riskcore.arrays import Floats
from riskcore.inputs.values import as_numbers
from riskcore.models.encoding import Category, Encoder, Encoding, Number
from riskcore.sources.side_by_side import by_column
from riskcore.stats.percentiles import Percentiles
from riskcore.stats.sampling import effective_size
from riskcore.text import number_text

NOTABLE_SHIFT = 0.25  # of the population stability index, by the usual rule of thumb


@dataclass(frozen=True)
class Shift:
    """How far one predictor's spread has moved from the profile's."""

    column: str
    before: str
    now: str
    missing_before: float
    missing_now: float
    index: float  # the population stability index, less what chance alone would give


@dataclass(frozen=True)
class Profile:
    """The spread of each predictor in a cohort."""

    encoding: Encoding
    shares: Floats  # of the patients in each slot

    def __post_init__(self) -> None:
        self.encoding.check_slots(self.shares)

    @classmethod
    def of(cls, frame: pd.DataFrame, learn_missing: bool, weight: Floats) -> "Profile":
        """With sampling weights, it is the population that new patients are compared with."""
        encoding = Encoding.fit(frame, np.ones(len(frame)), learn_missing, weight)
        return cls(encoding, _all_shares(encoding, frame, weight))

    def only(self, names: Collection[str]) -> "Profile":
        """Keeps these predictors."""
        kept = [at for at, name in enumerate(self.encoding.names) if name in names]
        encoding = Encoding(tuple(self.encoding.predictors[at] for at in kept))
        shares = [self.shares[self.encoding.span(at)] for at in kept]
        return Profile(encoding, np.concatenate(shares))

    def reference(self) -> dict[str, float | str | None]:
        """The patient with every median, and every commonest level."""
        return {predictor.name: predictor.typical for predictor in self.encoding.predictors}

    def describes(self, frame: pd.DataFrame, weight: Floats) -> bool:
        """Whether these patients are spread exactly as the profile's were."""
        shares = _all_shares(self.encoding, frame, weight)
        return bool(np.allclose(shares, self.shares, rtol=0, atol=1e-9))

    def shifts(self, frame: pd.DataFrame, weight: Floats | None = None) -> tuple[Shift, ...]:
        """How far each predictor has shifted in these patients, the largest shift first."""
        if not self.shares.any():  # a published model that has met no patients
            return ()
        found = []
        patients = len(frame) if weight is None else effective_size(weight)
        shares = _all_shares(self.encoding, frame, weight)
        for index, predictor in enumerate(self.encoding.predictors):
            before, now = (each[self.encoding.span(index)] for each in (self.shares, shares))
            # Slots are pooled into about five bins, and one for missing values.
            is_number = isinstance(predictor, Number)
            order = np.arange(len(before) - 1) if is_number else np.argsort(-before[:-1])
            start = np.cumsum(before[order]) - before[order] / 2
            fifths = np.floor(5 * start / max(before[:-1].sum(), 1e-9)).clip(0, 4)
            bins = np.r_[fifths.astype(int), 5]
            a, b = (np.bincount(bins, np.r_[x[order], x[-1]], 6) + 0.005 for x in (before, now))
            stability = max(float((b - a) @ np.log(b / a)) - 5 / patients, 0.0)
            typical_before = _typical(predictor, before, None, None)
            typical_now = _typical(predictor, now, frame[predictor.name], weight)
            missing = float(before[-1]), float(now[-1])
            found.append(Shift(predictor.name, typical_before, typical_now, *missing, stability))
        return tuple(sorted(found, key=lambda shift: -shift.index))


def _all_shares(encoding: Encoding, frame: pd.DataFrame, weight: Floats | None) -> Floats:
    predictors = dict(zip(encoding.names, encoding.predictors, strict=True))

    def shares(name: str, column: pd.Series) -> Floats:
        predictor = predictors[name]
        slot = predictor.locate(column).round().astype(np.int64)
        slot[pd.isna(column.array)] = predictor.slots - 1
        totals = np.bincount(slot, weight, predictor.slots)
        return totals / totals.sum()

    return np.concatenate(by_column(shares, frame, encoding.names))


def _typical(
    predictor: Encoder, shares: Floats, column: pd.Series | None, weight: Floats | None
) -> str:
    recorded = shares[:-1].sum()
    if not recorded or predictor.typical is None:
        return "not recorded" if not recorded else "rare levels"
    if isinstance(predictor, Category):
        return f"{shares[int(predictor.typical_position)] / recorded:.0%} {predictor.typical}"
    if predictor.is_flag:
        return f"{shares[1] / recorded:.0%} yes"
    median = predictor.typical
    if column is not None:
        values = as_numbers(column)
        known = ~np.isnan(values)
        if weight is None or not np.ptp(weight):
            median = float(np.median(values[known]))
        else:
            median = Percentiles(values[known], np.asarray(weight)[known]).median()
    return f"median {number_text(median, 3)}"
