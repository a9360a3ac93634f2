"""Which patients train and which test."""

from dataclasses import dataclass

import numpy as np

from riskcore.arrays import Bools, Floats, Ints
from riskcore.stats.splitting import assign_folds
from riskcore.validation.observed import Observed

_EARLIER_SHARE = 0.7


@dataclass(frozen=True)
class Division:
    """The rows that train and the rows that test."""

    train: Bools
    test: Bools

    @classmethod
    def holding_out(cls, test: Bools, groups: Ints | None) -> "Division":
        """Tests on the `test` rows, and trains on the rows of all other patients."""
        return cls(~test if groups is None else ~np.isin(groups, groups[test]), test)


def default_repeats(patients: int) -> int:
    """How often to repeat cross-validation: more in a small cohort, where luck counts for more."""
    return 5 if patients < 500 else 3 if patients < 1500 else 1


def cross_validation(observed: Observed, folds: int, seed: int) -> list[Division]:
    """Divides the patients into folds with equal shares of events."""
    y = observed.status.astype(float)
    fold = assign_folds(y, observed.weight, observed.groups, folds, seed)
    return [Division(fold != index, fold == index) for index in np.unique(fold)]


def earlier_and_later(moment: Floats, groups: Ints | None) -> Division | None:
    """Divides the rows by date, so that about the first 70% train. None with under two dates.

    Rows of one date stay together, and undated rows are not used.
    """
    dated = ~np.isnan(moment)
    values, counts = np.unique(moment[dated], return_counts=True)
    if len(values) < 2:
        return None
    last = np.abs(np.cumsum(counts)[:-1] / counts.sum() - _EARLIER_SHARE).argmin()
    split = Division.holding_out(moment > values[last], groups)
    return Division(split.train & dated, split.test)
