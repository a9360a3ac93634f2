"""Newton's method for a likelihood with a ridge penalty."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from riskcore.arrays import Floats
from riskcore.stats.design import Design
from riskcore.stats.likelihoods import Likelihood


@dataclass(frozen=True)
class Cholesky:
    """A factorised information matrix plus penalty."""

    lower: Floats

    @classmethod
    def of(cls, information: Floats, penalty: Floats) -> "Cholesky":
        """Factorises the information, with the penalty added to its diagonal."""
        # The relative term outweighs rounding error, so collinear columns cannot break the factor.
        matrix = information.copy()
        diagonal = np.diag_indices_from(matrix)
        matrix[diagonal] += penalty + 1e-12 * (np.abs(matrix[diagonal]).max() + 1)
        lower, failed = lapack.dpotrf(matrix.T, lower=1, overwrite_a=1)
        if failed:
            raise np.linalg.LinAlgError("The information matrix is not positive definite.")
        return cls(lower)

    def solve(self, vector: Floats) -> Floats:
        """The matrix's inverse times a vector."""
        solution: Floats = lapack.dpotrs(self.lower, vector, lower=1)[0]
        return solution

    def inverse_diagonal(self) -> Floats:
        """The diagonal of the matrix's inverse."""
        inverse = lapack.dtrtri(self.lower, lower=1)[0]
        diagonal: Floats = np.einsum("ij,ij->j", inverse, inverse)
        return diagonal

    def log_determinant(self) -> float:
        """The log of the matrix's determinant."""
        return float(2 * np.log(np.diag(self.lower)).sum())


@dataclass(frozen=True)
class Fit:
    """A ridge regression at its optimum."""

    coefficients: Floats
    score: Floats  # each patient's linear predictor, offset included
    penalty: Floats
    information: Floats  # of the loss alone, as of the last step


def fit_ridge(
    design: Design,
    likelihood: Likelihood,
    penalty: Floats,
    start: Floats | None = None,
    offset: Floats | float = 0.0,
    steps: int = 50,
    tolerance: float = 1e-8,
) -> Fit:
    """Minimises loss + ½·Σ penalty·coefficient², until a step gains less than `tolerance`."""

    def objective(coefficients: Floats, score: Floats) -> float:
        return likelihood.loss(score) + float(penalty @ coefficients**2) / 2

    coefficients = np.zeros(design.width) if start is None else start
    score = design.times(coefficients) + offset
    value = objective(coefficients, score)
    for _ in range(steps):
        information = likelihood.information(design, score)
        gradient = design.total(likelihood.residual(score)) - penalty * coefficients
        step = Cholesky.of(information, penalty).solve(gradient)
        shift = design.times(step)
        gain = 0.0
        for length in 0.5 ** np.arange(30):
            trial = objective(coefficients + length * step, score + length * shift)
            if trial <= value + 1e-12 * abs(value):
                coefficients = coefficients + length * step
                score = score + length * shift
                gain = value - trial
                value = trial
                break
        if gain < tolerance:
            break
    return Fit(coefficients, score, penalty, information)
