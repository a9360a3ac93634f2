"""Every condition worth trying on a cohort, with totals over all of them at once."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy import sparse

from riskcore.arrays import Bools, Floats, Ints
from riskcore.inputs.conditions import Condition
from riskcore.models.encoding import Category, Encoder, Encoding


class Candidates:
    """The conditions to try. Each is a set of one predictor's slots, so slot totals serve all."""

    def __init__(
        self,
        encoding: Encoding,
        positions: Floats,
        weight: Floats,
        fewest: float,
        with_gaps: bool = False,
    ):
        """Keeps the conditions that at least `fewest` patients meet, and as many do not.

        `with_gaps` adds "this level or missing", for a model that cannot join two conditions itself.
        """
        self._starts = encoding.starts
        self._slots = int(encoding.starts[-1])
        self._slot = np.ascontiguousarray(positions, dtype=np.int64) + encoding.starts[:-1]
        patients = self._by_slot(np.zeros(len(weight), dtype=np.int64), 1, weight)[:, 0]
        self.conditions: list[Condition] = []
        columns = []
        members = []
        for index, predictor in enumerate(encoding.predictors):
            counts = patients[encoding.span(index)]
            total = counts.sum()
            for condition, slots in _conditions(predictor, with_gaps):
                if fewest <= counts[slots].sum() <= total - fewest:
                    self.conditions.append(condition)
                    columns.append(index)
                    members.append(slots + encoding.starts[index])
        self.column = np.array(columns, dtype=np.int64)  # each condition's predictor
        slots = np.concatenate([np.zeros(0, dtype=np.int64), *members])
        entries = (np.ones(len(slots)), slots, np.cumsum([0, *map(len, members)]))
        self._member = sparse.csr_array(entries, shape=(len(members), self._slots))

    def __len__(self) -> int:
        return len(self.conditions)

    def holds(self, index: int) -> Bools:
        return self._inside(index)[self._slot[:, self.column[index]]]

    def holds_at(self, index: int, positions: Floats) -> Bools:
        """Whether other patients, given by their `positions`, meet the condition at `index`."""
        column = self.column[index]
        return self._inside(index)[positions[:, column].astype(np.int64) + self._starts[column]]

    def weighted_sum(self, weights: dict[int, int]) -> Ints:
        """Each patient's sum of the `weights` of the conditions that they meet."""
        return np.sum([weight * self.holds(index) for index, weight in weights.items()], axis=0)

    def _inside(self, index: int) -> Bools:
        start, end = self._member.indptr[index : index + 2]
        inside = np.zeros(self._slots, dtype=bool)
        inside[self._member.indices[start:end]] = True
        return inside

    def totals(self, values: Floats, rows: Ints) -> Floats:
        """Sums each column of `values` under each condition. It has a line for each of `rows`."""
        return np.asarray(self._member @ (self._occupied_by(self._slot[rows]) @ values))

    def sums(self, values: Floats) -> Floats:
        """`values`, one a patient, summed under each condition. It is quick when called again and again."""
        return np.asarray(self._member @ (self._occupied @ values))

    @cached_property
    def _occupied(self) -> sparse.csc_array:
        return self._occupied_by(self._slot)

    def _occupied_by(self, slot: Ints) -> sparse.csc_array:
        pointers = np.arange(len(slot) + 1) * slot.shape[1]
        entries = (np.ones(slot.size), slot.ravel(), pointers)
        return sparse.csc_array(entries, shape=(self._slots, len(slot)))

    def totals_by(self, cell: Ints, cells: int, values: Floats) -> Floats:
        """`values` summed under each condition, within each cell."""
        return self._member @ self._by_slot(cell, cells, values)

    def _by_slot(self, cell: Ints, cells: int, values: Floats) -> Floats:
        index = (self._slot * cells + cell[:, None]).ravel()
        totals = np.bincount(index, np.repeat(values, self._slot.shape[1]), self._slots * cells)
        return totals.astype(float, copy=False).reshape(self._slots, cells)


def _conditions(predictor: Encoder, with_gaps: bool) -> Iterator[tuple[Condition, Ints]]:
    """Yields each condition on a predictor, with the slots that meet it.

    Unless a missing value has its own effect, the typical value must fall on the side "not met".
    """
    name = predictor.name
    if isinstance(predictor, Category):
        yield from _of_levels(predictor, with_gaps)
    elif predictor.is_flag:
        for value in (1, 0):
            if value != predictor.typical or predictor.has_missing:
                yield Condition(name, "==", value), np.array([value])
    else:
        for slot, knot in enumerate(predictor.knots[1:], start=1):
            if knot > predictor.typical or predictor.has_missing:
                yield Condition(name, ">=", knot), np.arange(slot, predictor.slots - 1)
            if knot <= predictor.typical or predictor.has_missing:
                yield Condition(name, "<", knot), np.arange(slot)
    if predictor.has_missing:
        yield Condition(name, "missing"), np.array([predictor.slots - 1])


def _of_levels(predictor: Category, with_gaps: bool) -> Iterator[tuple[Condition, Ints]]:
    name, missing = predictor.name, predictor.slots - 1
    for slot, level in enumerate(predictor.levels):
        if level != predictor.typical or predictor.has_missing:
            yield Condition(name, "==", level), np.array([slot])
        elif len(predictor.levels) > 2:
            yield Condition(name, "!=", level), np.delete(np.arange(missing), slot)
        if with_gaps and predictor.has_missing and len(predictor.levels) > 2:
            yield Condition(name, "== or missing", level), np.array([slot, missing])
