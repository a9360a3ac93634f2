"""Each column at a glance: its shape, its range and its share missing. For the screen alone."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from riskcore.inputs.table import Table
from riskcore.inputs.typos import implausible
from riskcore.inputs.values import as_levels
from riskcore.text import number_text

_BINS = 16
_MOST_LEVELS = 10
_MOST_NAMED = 4


@dataclass(frozen=True)
class Outline:
    bars: tuple[float, ...]  # the highest is 1
    levels: tuple[str, ...]  # of the bars; none for a histogram
    range: str
    missing: float


@dataclass(frozen=True)
class Outlines:
    """One table's outlines, each worked out when it is first shown."""

    known: dict[str, Outline] = field(default_factory=dict)

    def of(self, table: Table, name: str) -> Outline:
        """A column's outline. That of a column of the file is kept."""
        if name not in table.sources:  # worked out from others, and so not settled by reading
            return outline(table.frame[name])
        if name not in self.known:
            self.known[name] = outline(table.frame[name])
        return self.known[name]


def outline(column: pd.Series) -> Outline:
    """Sums a column up. A histogram leaves out implausible values, which would flatten it.

    >>> outline(pd.Series(["b", "a", "b", None]))
    Outline(bars=(0.5, 1.0), levels=('a', 'b'), range='a, b', missing=0.25)
    """
    known = column.dropna()
    missing = 1 - len(known) / len(column)
    if known.empty:
        return Outline((), (), "empty", missing)
    if known.dtype.kind == "M":
        counts = np.histogram(known.astype("int64"), _BINS)[0]
        ends = f"{known.min():%Y-%m-%d} to {known.max():%Y-%m-%d}".replace("-", "‑")
        return Outline(tuple((counts / counts.max()).tolist()), (), ends, missing)
    if known.dtype.kind == "f" and known.nunique() > _MOST_LEVELS:
        values = known.to_numpy()
        usual = values[~implausible(values)]
        steps = int(np.ptp(usual)) + 1 if not (usual % 1).any() else _BINS
        counts = np.histogram(usual, min(steps, _BINS))[0]
        ends = f"{number_text(values.min(), 6)} to {number_text(values.max(), 6)}"
        return Outline(tuple((counts / counts.max()).tolist()), (), ends, missing)
    positions, levels = as_levels(known)
    counts = np.bincount(positions[positions >= 0], minlength=len(levels))
    if len(levels) > max(_MOST_LEVELS, len(known) / 2):  # identifiers or free text
        return Outline((), (), f"{len(levels):,} values", missing)
    shown = np.sort(np.argsort(-counts, kind="stable")[:_MOST_LEVELS])
    names = tuple(levels[index][:24] for index in shown)
    if len(levels) <= _MOST_NAMED:
        words = ", ".join(names)
    elif known.dtype.kind == "f":
        words = f"{names[0]} to {names[-1]}"
    else:
        words = f"{len(levels):,} values"
    return Outline(tuple((counts[shown] / counts.max()).tolist()), names, words, missing)
