"""A design matrix whose rarely non-zero columns are kept sparse."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse

from riskcore.arrays import Bools, Floats, Ints

_BLOCK_ROWS = 8192  # keeps the weighted copy in `gram` small, however many patients there are


@lru_cache(maxsize=8)  # making one takes longer than a small regression's step
def _no_columns(rows: int) -> sparse.csr_array:
    return sparse.csr_array((rows, 0))


@dataclass(frozen=True)
class Design:
    """A design matrix: the sparse columns of `rare`, then those of `dense`.

    Both may be in single precision. Scores and totals are always given in double.
    """

    rare: sparse.csr_array
    dense: Floats
    in_double: bool = field(default=False, kw_only=True)  # whether to sum so, whatever is stored

    @classmethod
    def of(cls, dense: Floats) -> "Design":
        """A matrix with dense columns alone."""
        return cls(_no_columns(len(dense)), dense)

    @property
    def width(self) -> int:
        """The number of columns."""
        return int(self.rare.shape[1] + self.dense.shape[1])

    @property
    def precision(self) -> np.dtype[Any]:
        """That of its sums."""
        return np.dtype(float) if self.in_double else self.dense.dtype

    def take(self, rows: Ints | Bools) -> "Design":
        """Keeps some rows."""
        dense = self.dense[rows]
        return Design(self.rare[rows], dense) if self.rare.shape[1] else Design.of(dense)

    def times(self, coefficients: Floats) -> Floats:
        """X·coefficients."""
        split = self.rare.shape[1]
        coefficients = self._like(coefficients)
        product = self.dense @ coefficients[split:]
        if split:
            product += self.rare @ coefficients[:split]
        return np.asarray(product, dtype=float)

    def total(self, values: Floats) -> Floats:
        """Xᵀ·values."""
        values = self._like(values)
        parts = [self.rare.T @ values] if self.rare.shape[1] else []
        return np.concatenate([*parts, self.dense.T @ values], dtype=float)

    def totals_by(self, group: Ints, groups: int, values: Floats) -> Floats:
        """Xᵀ·values within each group, one line a group."""
        entries = (self._like(values), group, np.arange(len(group) + 1))
        member = sparse.csc_array(entries, (groups, len(group)))
        parts = [(member @ self.rare).toarray()] if self.rare.shape[1] else []
        return np.hstack([*parts, np.asarray(member @ self.dense)])

    def gram(self, weight: Floats) -> Floats:
        """Xᵀ·diag(weight)·X, for weights that are not negative."""
        split = self.rare.shape[1]
        gram = np.zeros((self.width, self.width), self.precision)
        root = self._like(np.sqrt(weight))[:, None]
        for start in range(0, len(weight), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            block = self.dense[rows] * root[rows]
            gram[split:, split:] += block.T @ block
        if split:
            weighted = self.rare.astype(self.precision)
            weighted.data *= np.repeat(weight, np.diff(weighted.indptr))
            gram[:split, :split] = (weighted.T @ self.rare).toarray().T  # as it lies in memory
            gram[:split, split:] = weighted.T @ self.dense
            gram[split:, :split] = gram[:split, split:].T
        return gram

    def _like(self, values: Floats) -> Floats:
        """In the design's precision, or NumPy would copy the design into theirs."""
        return values.astype(self.precision, copy=False)
