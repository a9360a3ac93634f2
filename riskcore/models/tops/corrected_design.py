"""A tree's design: the root's terms, and then a block of columns for each split.

A split's block is each patient's values of the corrections, times a number that is the same throughout
a leaf. So the blocks are never made, and a product costs as much after seven splits as after one.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskcore.arrays import Bools, Floats, Ints
from riskcore.stats.design import Design


@dataclass(frozen=True)
class CorrectedDesign(Design):
    """`rare` and `dense` are the root's terms."""

    values: Floats  # patients × corrections
    leaf: Ints  # each patient's
    sides: Floats  # leaves × splits: the multiple of the values in each block

    @classmethod
    def of_root(cls, root: Design, values: Floats) -> "CorrectedDesign":
        leaf = np.zeros(len(values), dtype=np.int64)
        return cls(root.rare, root.dense, values, leaf, np.zeros((1, 0)))

    def split(self, inside: Bools, met: Bools, share: float) -> "CorrectedDesign":
        """Adds a block that moves the two sides of the leaf `inside` apart, and leaves their mean alone."""
        parent = self.leaf[inside.argmax()]
        sides = np.pad(np.vstack([self.sides, self.sides[parent]]), [(0, 0), (0, 1)])
        sides[[parent, -1], -1] = -share, 1 - share
        leaf = np.where(inside & met, len(self.sides), self.leaf)
        return CorrectedDesign(self.rare, self.dense, self.values, leaf, sides)

    @property
    def width(self) -> int:
        return self._root.width + int(self.sides.shape[1] * self.values.shape[1])

    def take(self, rows: Ints | Bools) -> "CorrectedDesign":
        root = self._root.take(rows)
        return CorrectedDesign(
            root.rare, root.dense, self.values[rows], self.leaf[rows], self.sides
        )

    def times(self, coefficients: Floats) -> Floats:
        own, blocks = np.split(coefficients, [self._root.width])
        product = self._root.times(own)
        for rows, values, sides in self._leaves:
            within = np.tensordot(sides, blocks.reshape(len(sides), -1, *blocks.shape[1:]), 1)
            product[rows] += values @ self._like(within)
        return product

    def total(self, values: Floats) -> Floats:
        totals = np.zeros((self.width, *values.shape[1:]))
        totals[: self._root.width] = self._root.total(values)
        for rows, own, sides in self._leaves:
            totals[self._root.width :] += _by_split(sides, own.T @ self._like(values[rows]))
        return totals

    def totals_by(self, group: Ints, groups: int, values: Floats) -> Floats:
        return self.total((group[:, None] == np.arange(groups)) * values[:, None]).T

    def gram(self, weight: Floats) -> Floats:
        width = self._root.width
        gram = np.zeros((self.width, self.width), self.dense.dtype)
        gram[:width, :width] = self._root.gram(weight)
        for (rows, values, sides), root in zip(self._leaves, self._roots, strict=True):
            weighted = values * self._like(weight[rows, None])
            gram[width:, :width] += _by_split(sides, root.total(weighted).T)
            gram[width:, width:] += np.kron(np.outer(sides, sides), values.T @ weighted)
        gram[:width, width:] = gram[width:, :width].T
        return gram

    @cached_property
    def _root(self) -> Design:
        return Design(self.rare, self.dense)

    @cached_property
    def _leaves(self) -> list[tuple[Ints, Floats, Floats]]:
        """The rows, values and sides of each leaf that has patients and corrections."""
        found = ((np.flatnonzero(self.leaf == at), sides) for at, sides in enumerate(self.sides))
        return [(rows, self.values[rows], sides) for rows, sides in found if rows.size * sides.size]

    @cached_property
    def _roots(self) -> list[Design]:
        return [self._root.take(rows) for rows, _, _ in self._leaves]


def _by_split(sides: Floats, lines: Floats) -> Floats:
    """The lines once for each split, times its side."""
    return np.multiply.outer(sides, lines).reshape(-1, *lines.shape[1:])
