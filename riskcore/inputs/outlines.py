"""Each column at a glance: its shape, its range and its share missing. For the screen alone."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from riskcore.arrays import Ints
from riskcore.inputs.table import Table
from riskcore.inputs.typos import implausible
from riskcore.inputs.values import as_levels, without_sides
from riskcore.text import number_text

_BINS = 16
_MOST_LEVELS = 10
_MOST_NAMED = 4
_LONGEST = 24


@dataclass(frozen=True)
class Outline:
    bars: tuple[float, ...]  # the highest is 1
    levels: tuple[str, ...]  # of the bars; none for a histogram
    range: str
    missing: float
    typical: str = ""  # the median, the commonest value or an example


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
    Outline(bars=(0.5, 1.0), levels=('a', 'b'), range='a, b', missing=0.25, typical='most often b (67%)')
    """
    known = column.dropna()
    missing = 1 - len(known) / len(column)
    if known.empty:
        return Outline((), (), "empty", missing)
    if known.dtype.kind == "M":
        counts = np.histogram(known.astype("int64"), _BINS)[0]
        ends = f"{known.min():%Y-%m-%d} to {known.max():%Y-%m-%d}".replace("-", "‑")
        return Outline(_heights(counts), (), ends, missing)
    is_number = known.dtype.kind == "f"
    if is_number and known.nunique() > _MOST_LEVELS:
        values = known.to_numpy()
        usual = values[~implausible(values)]
        if (usual % 1).any():
            counts = np.histogram(usual, _BINS)[0]
        else:  # each bar takes as many whole numbers as the next, or they would look like a comb
            counts = np.bincount(
                ((usual - usual.min()) // (np.ptp(usual) // _BINS + 1)).astype(int)
            )
        low, middle, high = map(
            _rounded, (values.min(), without_sides(known).median(), values.max())
        )
        return Outline(_heights(counts), (), f"{low} to {high}", missing, f"median {middle}")
    positions, levels = as_levels(known)
    counts = np.bincount(positions[positions >= 0], minlength=len(levels))
    if len(levels) > max(_MOST_LEVELS, len(known) / 2):  # identifiers or free text
        return Outline((), (), f"{len(levels):,} values", missing, f"such as {_short(levels[0])}")
    texts = [_rounded(float(level)) if is_number else _short(level) for level in levels]
    shown = np.sort(np.argsort(-counts, kind="stable")[:_MOST_LEVELS])
    names = tuple(texts[index] for index in shown)
    if len(levels) <= _MOST_NAMED and len(", ".join(names)) <= 2 * _LONGEST:
        words = ", ".join(names)
    else:
        words = f"{names[0]} to {names[-1]}" if is_number else f"{len(levels):,} values"
    share = counts.max() / counts.sum()
    most = "over 99%" if 0.99 < share < 1 else f"{share:.0%}"
    typical = f"most often {texts[counts.argmax()]} ({most})"
    return Outline(_heights(counts[shown]), names, words, missing, typical)


def _heights(counts: Ints) -> tuple[float, ...]:
    return tuple((counts / counts.max()).tolist())


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST - 1]}…"


def _rounded(value: float) -> str:
    """Keeps three digits, and all of those before the point.

    >>> _rounded(1.00976562), _rounded(14.75195), _rounded(2019.4)
    ('1.01', '14.8', '2019')
    """
    return number_text(value, max(3, len(f"{abs(value):.0f}")))
