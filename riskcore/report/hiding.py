"""Hiding small counts, along with the counts that would give them away."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from riskcore.report.content import Cell

HIDDEN = "hidden"


@dataclass(frozen=True)
class Hiding:
    below: int = 0  # a count from 1 up to, but short of, this is hidden

    def __bool__(self) -> bool:
        return self.below > 1

    def is_small(self, count: float) -> bool:
        return 0 < count < self.below

    def rows(self, counts: ArrayLike) -> list[bool]:
        """Which lines of a table to hide, given that the total of each column is known.

        More lines go until those hidden add up to no small count, and are not just one.
        """
        table = np.asarray(counts, dtype=float)
        table = table.reshape(len(table), -1) if table.size else np.zeros((0, 1))
        hidden = np.array(((table > 0) & (table < self.below)).any(axis=1))
        while hidden.any():
            total = table[hidden].sum(axis=0)
            exposed = (total > 0) & ((total < self.below) | ((table[hidden] > 0).sum(axis=0) == 1))
            cover = ~hidden & (table[:, exposed] > 0).any(axis=1)
            if not cover.any():
                break
            hidden[np.where(cover, table.sum(axis=1), np.inf).argmin()] = True
        return hidden.tolist()

    def groups(self, patients: ArrayLike, events: ArrayLike) -> list[bool]:
        """Says which groups to hide. Few patients without the event are as telling as few with it."""
        everyone = np.asarray(patients, dtype=float)
        if not len(everyone):
            return []
        with_event = np.asarray(events, dtype=float).reshape(len(everyone), -1)
        return self.rows(np.c_[with_event, everyone[:, None] - with_event])

    @property
    def note(self) -> str:
        return (
            f"Counts under {self.below} are hidden, and so are the cells that would give them away."
        )


NOTHING_HIDDEN = Hiding()


def unless(hidden: bool, *cells: Cell) -> Sequence[Cell]:
    return [HIDDEN] * len(cells) if hidden else cells
