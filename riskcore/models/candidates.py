"""Every condition worth trying on a cohort, with totals over all of them at once."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

from riskcore.arrays import Bools, Floats, Ints
from riskcore.inputs.conditions import Condition
from riskcore.models.encoding import Category, Encoder, Encoding

# A condition's operator and value, and the slots that meet it.
_Question = tuple[Any, Any, range | list[int]]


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
        self._encoding = encoding
        self._slots = int(encoding.starts[-1])
        self._slot: NDArray[Any] = np.ascontiguousarray(positions, dtype=np.int32)
        self._slot += encoding.starts[:-1]
        self._by_cell: dict[int, tuple[Ints, sparse.csc_array]] = {}
        asked = [list(_questions(each, with_gaps)) for each in encoding.predictors]
        questions = [question for own in asked for question in own]
        column = np.repeat(np.arange(len(asked)), list(map(len, asked)))
        sizes = [len(slots) for *_, slots in questions]
        slots = np.fromiter((slot for *_, slots in questions for slot in slots), np.int64)
        slots += np.repeat(encoding.starts[column], sizes)
        entries = (np.ones(len(slots)), slots, np.cumsum([0, *sizes]))
        member = sparse.csr_array(entries, shape=(len(questions), self._slots))
        met = member @ (self._occupied @ weight)
        kept = np.flatnonzero((met >= fewest - 1e-9) & (met <= weight.sum() - fewest + 1e-9))
        self._member = member[kept]
        self._questions = [questions[index] for index in kept.tolist()]
        self.column = column[kept]  # each condition's predictor

    def __len__(self) -> int:
        return len(self._questions)

    def __getitem__(self, index: int) -> Condition:
        operator, value, _ = self._questions[index]
        return Condition(self._encoding.names[self.column[index]], operator, value)

    @cached_property
    def conditions(self) -> list[Condition]:
        return [self[index] for index in range(len(self))]

    def holds(self, index: int) -> Bools:
        return self._inside(index)[self._slot[:, self.column[index]]]

    def holds_at(self, index: int, positions: Floats) -> Bools:
        """Whether other patients, given by their `positions`, meet the condition at `index`."""
        column = self.column[index]
        slot = positions[:, column].astype(np.int64) + self._encoding.starts[column]
        return self._inside(index)[slot]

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
        return np.asarray(
            self._member @ (_occupied(self._slot[rows], self._slots, values.dtype) @ values)
        )

    def sums(self, values: Floats) -> Floats:
        """`values`, one a patient, summed under each condition. It is quick when called again and again."""
        return np.asarray(self._member @ (self._occupied @ values))

    @cached_property
    def _occupied(self) -> sparse.csc_array:
        return _occupied(self._slot, self._slots)

    def totals_by(self, cell: Ints, cells: int, values: Floats) -> Floats:
        """Each column of `values` summed under each condition, within each cell: conditions × cells × columns."""
        if cells not in self._by_cell:  # making a matrix takes longer than filling and using it
            first = self._slot * cells
            self._by_cell[cells] = first, _occupied(first.copy(), self._slots * cells)
        first, occupied = self._by_cell[cells]
        np.add(first, cell.astype(np.int32)[:, None], out=occupied.indices.reshape(first.shape))
        by_slot = (occupied @ values).reshape(self._slots, -1)
        return np.asarray(self._member @ by_slot).reshape(len(self), cells, -1)


def _occupied(slot: Ints, slots: int, dtype: DTypeLike = float) -> sparse.csc_array:
    """Slots × patients, with 1 where a patient stands."""
    pointers = np.arange(0, slot.size + 1, slot.shape[1], dtype=slot.dtype)
    return sparse.csc_array((np.ones(slot.size, dtype), slot.ravel(), pointers), (slots, len(slot)))


def _questions(predictor: Encoder, with_gaps: bool) -> Iterator[_Question]:
    """Yields each condition on a predictor.

    Unless a missing value has its own effect, the typical value must fall on the side "not met".
    """
    missing = predictor.slots - 1
    if isinstance(predictor, Category):
        yield from _of_levels(predictor, with_gaps)
    elif predictor.is_flag:
        for value in (1, 0):
            if value != predictor.typical or predictor.has_missing:
                yield "==", value, [value]
    else:
        for slot, knot in enumerate(predictor.knots[1:], start=1):
            if knot > predictor.typical or predictor.has_missing:
                yield ">=", knot, range(slot, missing)
            if knot <= predictor.typical or predictor.has_missing:
                yield "<", knot, range(slot)
    if predictor.has_missing:
        yield "missing", None, [missing]


def _of_levels(predictor: Category, with_gaps: bool) -> Iterator[_Question]:
    missing = predictor.slots - 1
    for slot, level in enumerate(predictor.levels):
        if level != predictor.typical or predictor.has_missing:
            yield "==", level, [slot]
        elif len(predictor.levels) > 2:
            yield "!=", level, [other for other in range(missing) if other != slot]
        if with_gaps and predictor.has_missing and len(predictor.levels) > 2:
            yield "== or missing", level, [slot, missing]
