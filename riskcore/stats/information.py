"""An information matrix, and solving with it once a ridge penalty is added."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import get_lapack_funcs, lapack, solve_triangular

from riskcore.arrays import Floats
from riskcore.stats.design import Design
from riskcore.stats.likelihoods import Likelihood

_WIDE = 200  # terms, below which the whole matrix costs next to nothing
_LEAST_PENALTY = 1e-5  # that Woodbury's identity can divide by without losing many digits


def _routine(name: str, matrix: Floats) -> Any:
    """The routine of LAPACK's for the matrix's precision."""
    return get_lapack_funcs(name, [matrix])


@dataclass(frozen=True)
class Cholesky:
    """A factorised information matrix plus penalty, in the matrix's own precision."""

    lower: Floats

    @classmethod
    def of(cls, information: Floats, penalty: Floats) -> "Cholesky":
        """Factorises the information, with the penalty added to its diagonal."""
        own = np.abs(information.diagonal())
        # The relative terms outweigh rounding error, so collinear columns cannot break the factor.
        slack = 1e-12 * (own.max() + 1) + 1e-7 * own * (information.dtype == np.float32)
        for more in (1, 100, 10_000):  # it acts as a penalty, so no more is taken than is needed
            matrix = information.copy()
            matrix.flat[:: len(matrix) + 1] += penalty + more * slack
            lower, failed = _routine("potrf", matrix)(matrix.T, lower=1, overwrite_a=1)
            if not failed:
                return cls(lower)
        raise np.linalg.LinAlgError("The information matrix is not positive definite.")

    def leading(self, size: int) -> "Cholesky":
        """The factor of the first `size` terms alone."""
        return Cholesky(self.lower[:size, :size])

    def solve(self, vector: Floats) -> Floats:
        """The matrix's inverse times a vector."""
        solution = _routine("potrs", self.lower)(self.lower, vector, lower=1)[0]
        return np.asarray(solution, dtype=float)

    def inverse(self) -> Floats:
        """The matrix's inverse."""
        lower = _routine("potri", self.lower)(self.lower, lower=1)[0]
        return np.asarray(lower + np.tril(lower, -1).T, dtype=float)

    def inverse_diagonal(self) -> Floats:
        """The diagonal of the matrix's inverse."""
        inverse = _routine("trtri", self.lower)(self.lower, lower=1)[0]
        return np.asarray(np.einsum("ij,ij->j", inverse, inverse), dtype=float)

    def log_determinant(self) -> float:
        """The log of the matrix's determinant."""
        return float(2 * np.log(np.diag(self.lower), dtype=float).sum())


class Woodbury:
    """The same for a matrix RᵀR + P, whose R has few rows. Its inverse is P⁻¹ − UᵀU, with U as small as R."""

    def __init__(self, root: Floats, penalty: Floats) -> None:
        self._penalty = penalty
        scaled = root / np.sqrt(penalty)
        self._inner = Cholesky.of(scaled @ scaled.T, np.ones(len(root)))
        self._update = solve_triangular(
            self._inner.lower, root / penalty, lower=True, check_finite=False
        )

    def solve(self, vector: Floats) -> Floats:
        return (vector.T / self._penalty).T - self._update.T @ (self._update @ vector)

    def inverse(self) -> Floats:
        return np.diag(1 / self._penalty) - self._update.T @ self._update

    def inverse_diagonal(self) -> Floats:
        return 1 / self._penalty - np.einsum("ij,ij->j", self._update, self._update)

    def log_determinant(self) -> float:
        return self._inner.log_determinant() + float(np.log(self._penalty).sum())


Factor = Cholesky | Woodbury


@dataclass(frozen=True)
class Whole:
    """An information matrix."""

    matrix: Floats

    def times(self, vector: Floats) -> Floats:
        return np.asarray(self.matrix @ vector.astype(self.matrix.dtype), dtype=float)

    def factor(self, penalty: Floats) -> Factor:
        return Cholesky.of(self.matrix, penalty)


@dataclass(frozen=True)
class LowRank:
    """An information matrix RᵀR, where there are far fewer patients than terms."""

    root: Floats

    @cached_property
    def matrix(self) -> Floats:
        return self.root.T @ self.root

    def times(self, vector: Floats) -> Floats:
        return self.root.T @ (self.root @ vector)

    def factor(self, penalty: Floats) -> Factor:
        if penalty.min() < _LEAST_PENALTY:
            return Cholesky.of(self.matrix, penalty)
        return Woodbury(self.root, penalty)


Information = Whole | LowRank


def information_at(likelihood: Likelihood, design: Design, score: Floats) -> Information:
    """The second derivative of the loss by the coefficients, in the form that is quicker to solve with."""
    if design.width < max(2 * len(score), _WIDE):
        return Whole(likelihood.information(design, score))
    by_patient = likelihood.information(Design.of(np.eye(len(score))), score)
    lower, order, rank, _ = lapack.dpstrf(by_patient, lower=1)
    root = np.tril(lower)[np.argsort(order), : max(rank, 1)]
    return LowRank(design.total(root).T)
