"""A Cox fit's score residuals, and the test of proportional hazards."""

from collections.abc import Callable, Sequence
from copy import copy

import numpy as np

from riskcore.arrays import Bools, Floats
from riskcore.stats.design import Design
from riskcore.stats.likelihoods import Cox


class CoxScores(Cox):
    """Cox's likelihood, with each row's part in its score."""

    def __init__(self, event: Bools, time: Floats, weight: Floats) -> None:
        super().__init__(event, time, weight)
        self._emphasis = np.ones(self._steps)

    def emphasised(self, by_time: Floats) -> "CoxScores":
        """Multiplies what each of `times` adds to `information` and `by_row`, by a factor of 0 or more."""
        other = copy(self)
        other._emphasis = np.r_[0, by_time]
        other._mean_weight = self._mean_weight * other._emphasis[self._tie]
        return other

    def risk_before(self) -> Floats:
        """One minus the Kaplan–Meier estimate, just before each of `times`."""
        at_risk = np.cumsum(self._by_step(self.weight)[::-1])[::-1][1:]
        failing = self._by_step(self.weight * self.event)[1:]
        return (1 - np.r_[1, np.cumprod(1 - failing / at_risk)[:-1]]).clip(0)

    def by_row(self, terms: Floats, score: Floats) -> Floats:
        """Each row's weighted part in the derivative of the log likelihood, with Efron's rule for ties."""
        hazard, exposed = self._exposure(score)
        jump = self._mean_weight / exposed
        tied = np.bincount(self._tie)[self._tie]
        observed = self.weight * self.event * self._emphasis[self._step]
        rows = terms * (observed - self._expected(hazard, exposed))[:, None]
        for index, x in enumerate(terms.T):
            at_risk = np.cumsum(self._by_step(hazard * x)[::-1])[::-1][self._tie]
            failing = self._by_step(hazard * self.event * x)[self._tie]
            mean = (at_risk - self._gone * failing) / exposed
            spared = self._by_tie(jump * mean * self._gone)[self._step] * self.event
            rows[:, index] += hazard * (np.cumsum(self._by_tie(jump * mean))[self._step] - spared)
            rows[:, index] -= observed * self._by_tie(mean / tied)[self._step]
        return rows


def drift_statistics(
    cox: CoxScores,
    terms: Floats,
    score: Floats,
    tested: Sequence[Sequence[int]],
    spread: Callable[[Floats], Floats] | None = None,
) -> Floats:
    """For each set of columns, the chi-square for their coefficients changing with time, or NaN if there is none.

    It is the score test of Grambsch and Therneau on the Kaplan–Meier scale of time, as in R's cox.zph.
    `spread` gives the variance of a sum of rows, if they are not equally weighted, unrelated patients.
    """
    clock = cox.risk_before()
    clock = clock / clock[-1]
    design = Design.of(terms)
    timed = cox.emphasised(clock)
    weighings = (cox, timed, cox.emphasised(clock**2))
    plain, mixed, square = (each.information(design, score) for each in weighings)
    absorbed = np.linalg.lstsq(plain, mixed, rcond=1e-14)[0]  # by the coefficients themselves
    rows = timed.by_row(terms, score) - cox.by_row(terms, score) @ absorbed
    variance = spread(rows) if spread else square - mixed @ absorbed
    total = rows.sum(axis=0)
    statistics = np.full(len(tested), np.nan)
    for index, columns in enumerate(map(list, tested)):
        part = variance[np.ix_(columns, columns)]
        if columns and np.linalg.eigvalsh(part)[0] > 1e-12 * plain.diagonal().max():
            statistics[index] = total[columns] @ np.linalg.solve(part, total[columns])
    return statistics
