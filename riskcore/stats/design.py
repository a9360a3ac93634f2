"""A design matrix whose rarely non-zero columns are kept sparse."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from riskcore.arrays import Bools, Floats, Ints

_BLOCK_ROWS = 8192  # keeps the weighted copy in `gram` small, however many patients there are


@dataclass(frozen=True)
class Design:
    """A design matrix: the sparse columns of `rare`, then those of `dense`."""

    rare: sparse.csr_array
    dense: Floats

    @classmethod
    def of(cls, dense: Floats) -> "Design":
        """A matrix with dense columns alone."""
        return cls(sparse.csr_array((len(dense), 0)), dense)

    @property
    def width(self) -> int:
        """The number of columns."""
        return int(self.rare.shape[1] + self.dense.shape[1])

    def take(self, rows: Ints | Bools) -> "Design":
        """Keeps some rows."""
        return Design(self.rare[rows], self.dense[rows])

    def extend(self, columns: Floats) -> "Design":
        """Adds dense columns at the end."""
        return Design(self.rare, np.hstack([self.dense, columns]))

    def times(self, coefficients: Floats) -> Floats:
        """X·coefficients."""
        split = self.rare.shape[1]
        product = self.dense @ coefficients[split:]
        return product + self.rare @ coefficients[:split] if split else product

    def total(self, values: Floats) -> Floats:
        """Xᵀ·values."""
        product = self.dense.T @ values
        return np.concatenate([self.rare.T @ values, product]) if self.rare.shape[1] else product

    def totals_by(self, group: Ints, groups: int, values: Floats) -> Floats:
        """Xᵀ·values within each group, one line a group."""
        member = sparse.csc_array((values, group, np.arange(len(group) + 1)), (groups, len(group)))
        product = np.asarray(member @ self.dense)
        if not self.rare.shape[1]:
            return product
        return np.hstack([(member @ self.rare).toarray(), product])

    def gram(self, weight: Floats) -> Floats:
        """Xᵀ·diag(weight)·X, for weights that are not negative."""
        split = self.rare.shape[1]
        gram = np.zeros((self.width, self.width))
        root = np.sqrt(weight)[:, None]
        for start in range(0, len(weight), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            block = self.dense[rows] * root[rows]
            gram[split:, split:] += block.T @ block
        if split:
            weighted = self.rare.copy()
            weighted.data *= np.repeat(weight, np.diff(weighted.indptr))
            gram[:split, :split] = (weighted.T @ self.rare).toarray()
            gram[:split, split:] = weighted.T @ self.dense
            gram[split:, :split] = gram[:split, split:].T
        return gram
