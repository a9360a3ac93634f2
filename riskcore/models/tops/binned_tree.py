"""One round of boosting: a small tree on binned columns, grown a whole level at a time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from riskcore.arrays import Floats, Ints

Bins = NDArray[np.uint8]

_DEPTH = 6
_RIDGE = 1.0
_FEWEST_A_SIDE = 10  # sampled rows
_LONGEST_STEP = 10.0  # in log odds; Newton's would overshoot in a leaf rich in a rare outcome
_NO_CUT = 255


class BinnedTree(NamedTuple):
    """Each array has an entry for each node."""

    feature: Ints
    cut: Bins  # the highest bin that goes left
    left: Ints  # the right child comes next; a leaf has itself
    value: Floats


class _Histograms:
    """Totals by node and bin, over a sample in which the rows that are fitted worst are likeliest.

    The columns' bins are numbered end to end.
    """

    def __init__(
        self,
        bins: Bins,
        residual: Floats,
        curvature: Floats,
        drawn: float,
        random: np.random.Generator,
    ) -> None:
        need = np.sqrt(residual**2 + curvature**2)
        chance = np.minimum(need * (drawn / need.sum()), 1)
        self._rows = rows = np.flatnonzero(random.random(len(need)) < chance)
        self._values = np.column_stack(
            [x[rows] / chance[rows] for x in (residual, curvature, chance)]
        )
        sizes = bins.max(axis=1).astype(np.int32) + 1
        self._starts = np.cumsum(sizes, dtype=np.int32) - sizes
        self._column = np.repeat(np.arange(len(bins)), sizes)
        self._bins = np.ascontiguousarray(bins.take(rows, axis=1).T) + self._starts
        self._ones = np.ones(self._bins.size)
        self._pointers = np.arange(len(rows) + 1, dtype=np.int32) * len(bins)

    def best_splits(self, at: Ints, first: int, end: int) -> tuple[Ints, Ints, Ints]:
        """Of the nodes from `first` to before `end`, those that gain by a split, with its column and cut."""
        width = len(self._column)
        cells = self._bins + (at[self._rows] * width).astype(np.int32)[:, None]
        entries = (self._ones, cells.ravel(), self._pointers)
        totals = sparse.csc_array(entries, (end * width, len(cells))) @ self._values
        running = totals.T.reshape(3, end, width)[:, first:].cumsum(axis=2)
        # Every column's bins add up to the whole node, so one running total serves them all.
        whole = running[:, :, np.count_nonzero(self._column == 0) - 1, None]
        low = running - whole * self._column
        high = whole - low
        gain = _worth(low) + _worth(high) - _worth(whole)
        gain *= np.minimum(low[2], high[2]) >= _FEWEST_A_SIDE
        nodes = np.flatnonzero(gain.max(axis=1) > 0)
        best = gain.argmax(axis=1)[nodes]
        return first + nodes, self._column[best], best - self._starts[self._column[best]]


def _worth(totals: Floats) -> Floats:
    return totals[0] ** 2 / (totals[1] + _RIDGE)


def grow_tree(
    bins: Bins,
    columns: Ints,
    residual: Floats,
    curvature: Floats,
    drawn: float,
    random: np.random.Generator,
) -> tuple[BinnedTree, Ints]:
    """Gives a tree that splits on `columns`, and each row's leaf. `bins` has one line a predictor.

    About `drawn` rows choose the splits. The leaves' values come from all rows.
    """
    bins = bins[columns]
    histograms = _Histograms(bins, residual, curvature, drawn, random)
    left = np.arange(2 << _DEPTH)
    column = np.zeros_like(left)
    cut = np.full(len(left), _NO_CUT, dtype=np.uint8)
    row = np.arange(len(residual))
    at = np.zeros_like(row)
    first, end = 0, 1
    for _ in range(_DEPTH):
        nodes, best_columns, best_cuts = histograms.best_splits(at, first, end)
        if not len(nodes):
            break
        column[nodes], cut[nodes] = best_columns, best_cuts
        left[nodes] = end + 2 * np.arange(len(nodes))
        first, end = end, end + 2 * len(nodes)
        tested = bins.take((column * len(row)).take(at) + row)
        at = left.take(at) + (tested > cut.take(at))
    step = np.bincount(at, residual, end) / (np.bincount(at, curvature, end) + _RIDGE)
    value = step.clip(-_LONGEST_STEP, _LONGEST_STEP)
    return BinnedTree(columns[column[:end]], cut[:end], left[:end], value), at
