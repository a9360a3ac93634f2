"""The loss as a weighted sum of squares, in which every candidate can be tried at once."""

from functools import cache, partial

import numpy as np

from riskcore.arrays import Floats
from riskcore.models.candidates import Candidates
from riskcore.models.points.model import MOST_POINTS
from riskcore.models.points.target import BlendedTarget

Card = dict[int, int]  # each chosen candidate's points, which are negative if it protects
_Key = frozenset[tuple[int, int]]  # a card's items

STEPS = np.array([sign * size for size in range(1, MOST_POINTS + 1) for sign in (1, -1)])
LEAST_GAIN = 1e-6  # in log-likelihood; it keeps rounding error from deciding anything
_FEW = 0.15  # up to this share of the patients, it is quicker to pick them out than to sum over all


class Squares:
    """The loss as a quadratic around one score, with the intercept taken out."""

    def __init__(self, candidates: Candidates, target: BlendedTarget, score: Floats) -> None:
        weight = target.likelihood.curvature(score)
        pull = weight * score + target.likelihood.residual(score)
        size = candidates.sums(weight)
        total = weight.sum()
        self.pull = candidates.sums(pull) - size * pull.sum() / total
        self.variance = size * (1 - size / total)
        self._covariance = cache(partial(_covariance, candidates, weight, size))
        # Searches from different starts keep meeting the same cards.
        self._worths: dict[_Key, float] = {}
        self._best_items: dict[_Key, Card] = {}

    def covariances(self, chosen: list[int]) -> Floats:
        """One line for each of `chosen`, one column a candidate."""
        return np.array([*map(self._covariance, chosen)]).reshape(len(chosen), len(self.pull))

    def coefficients(self, chosen: list[int]) -> Floats:
        return self._inverse(chosen) @ self.pull[chosen]

    def gains(self, chosen: list[int]) -> Floats:
        """What each candidate would add to the log-likelihood, with all coefficients refitted."""
        shared = self.covariances(chosen)
        through = self._inverse(chosen) @ shared
        left = self.variance - (shared * through).sum(axis=0)
        new = left > 1e-6 * self.variance + 1e-12
        return new * (self.pull - self.pull[chosen] @ through) ** 2 / np.where(new, 2 * left, 1)

    def worth(self, card: Card) -> float:
        """The card's log-likelihood above the intercept's, at its best slope."""
        if (key := frozenset(card.items())) not in self._worths:
            pull, variance, _ = self._moments(card)
            self._worths[key] = max(pull, 0) ** 2 / (2 * variance + 1e-9)
        return self._worths[key]

    def best_item(self, card: Card) -> Card:
        """The one item that adds most to the card's worth."""
        if (key := frozenset(card.items())) not in self._best_items:
            index, column = divmod(first_best(self.worth_with(card)), len(STEPS))
            self._best_items[key] = {index: int(STEPS[column])}
        return self._best_items[key]

    def worth_with(self, card: Card) -> Floats:
        """`worth` with one more item: one line a candidate, one column for each of `STEPS`."""
        pull, variance, shared = self._moments(card)
        pulls = pull + np.outer(self.pull, STEPS)
        variances = variance + 2 * np.outer(shared, STEPS) + np.outer(self.variance, STEPS**2)
        worth = pulls.clip(0) ** 2 / (2 * variances.clip(0) + 1e-9)
        worth[self.gains(list(card)) == 0] = 0  # those that only repeat the card's own items
        return worth

    def _moments(self, card: Card) -> tuple[float, float, Floats]:
        chosen, points = list(card), np.array(list(card.values()), dtype=float)
        shared = points @ self.covariances(chosen)
        return float(points @ self.pull[chosen]), float(points @ shared[chosen]), shared

    def _inverse(self, chosen: list[int]) -> Floats:
        matrix = self.covariances(chosen)[:, chosen] + 1e-9 * np.eye(len(chosen))
        return np.linalg.inv(matrix).astype(float, copy=False)


def _covariance(candidates: Candidates, weight: Floats, size: Floats, index: int) -> Floats:
    held = candidates.holds(index)
    if held.mean() < _FEW:
        both = candidates.totals(weight[held], np.flatnonzero(held))
    elif held.mean() > 1 - _FEW:
        both = size - candidates.totals(weight[~held], np.flatnonzero(~held))
    else:
        both = candidates.sums(weight * held)
    return both - size * size[index] / weight.sum()


def first_best(values: Floats) -> int:
    """The first of the largest, so that equals are told apart by their order and never by rounding."""
    return int(np.argmax(values.ravel() >= values.max() - LEAST_GAIN / 2))


def without(card: Card, place: int | None) -> Card:
    return {index: points for index, points in card.items() if index != place}
