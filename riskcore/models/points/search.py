"""Choosing the conditions and their points.

Around any score the loss is nearly a weighted sum of squares, in which every candidate can be tried
in every place at once. The search works there, first with free coefficients and then with whole
points, and the true loss decides between the cards that it proposes.
"""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np

from riskcore.arrays import Floats, Ints
from riskcore.models.candidates import Candidates
from riskcore.models.points.model import MOST_POINTS
from riskcore.models.points.target import Target

Card = dict[int, int]  # each chosen candidate's points, which are negative if it protects

_ROUNDS = 4  # of approximating the loss afresh, in each of the two stages
_MOST_PASSES = 20
_LEAST_GAIN = 1e-6  # in log-likelihood; it keeps rounding error from deciding anything
_POINTS = np.array([sign * size for size in range(1, MOST_POINTS + 1) for sign in (1, -1)])
_LARGEST = np.arange(1, MOST_POINTS + 1.6, 0.5)  # what the strongest item is scaled to, to round


class _Squares:
    """The loss as a quadratic around one score, with the intercept taken out."""

    def __init__(self, candidates: Candidates, target: Target, score: Floats) -> None:
        weight = target.likelihood.curvature(score)
        pull = weight * score + target.likelihood.residual(score)
        size = candidates.sums(weight)
        total = weight.sum()
        self.pull = candidates.sums(pull) - size * pull.sum() / total
        self.variance = size * (1 - size / total)
        self._covariance = cache(partial(_covariance, candidates, weight, size))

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
        pull, variance, _ = self._moments(card)
        return max(pull, 0) ** 2 / (2 * variance + 1e-9)

    def worth_with(self, card: Card) -> Floats:
        """`worth` with one more item: one line a candidate, one column for each of `_POINTS`."""
        pull, variance, shared = self._moments(card)
        pulls = pull + np.outer(self.pull, _POINTS)
        variances = variance + 2 * np.outer(shared, _POINTS) + np.outer(self.variance, _POINTS**2)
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
    return candidates.sums(weight * candidates.holds(index)) - size * size[index] / weight.sum()


def find_card(candidates: Candidates, target: Target, most: int, cost: float) -> Card:
    """The best card found of at most `most` items, each of which must add `cost` to the log-likelihood."""
    if not len(candidates):
        return {}
    flat = target.fit().score
    squares = _Squares(candidates, target, flat)
    chosen: list[int] = []
    for _ in range(_ROUNDS):
        before, chosen = chosen, _choose(squares, chosen, most, cost)
        if set(chosen) == set(before):
            break
        squares = _Squares(candidates, target, target.fit(*map(candidates.holds, chosen)).score)
    best: Card = {}
    least = target.likelihood.loss(flat)
    starts = list(_roundings(squares, chosen))
    for _ in range(_ROUNDS):
        before_round = best
        for card in _distinct([_improve(squares, start, most, cost) for start in starts]):
            fit = target.fit(_total(candidates, card))
            loss = target.likelihood.loss(fit.score) + cost * len(card)
            if fit.coefficients[0] > 0 and loss < least - _LEAST_GAIN:
                best, least, score = card, loss, fit.score
        if best is before_round:
            break
        squares, starts = _Squares(candidates, target, score), [best]
    return best


def _first_best(values: Floats) -> int:
    """The first of the largest, so that equals are told apart by their order and never by rounding."""
    return int(np.argmax(values.ravel() >= values.max() - _LEAST_GAIN / 2))


def _choose(squares: _Squares, chosen: list[int], most: int, cost: float) -> list[int]:
    """Adds conditions one at a time, and after each swaps or drops any that no longer earn their place."""
    chosen = _swap(squares, chosen, cost)
    for _ in range(2 * most):
        if len(chosen) == most or (gains := squares.gains(chosen)).max() <= cost:
            break
        chosen = _swap(squares, [*chosen, _first_best(gains)], cost)
    return chosen


def _swap(squares: _Squares, chosen: list[int], cost: float) -> list[int]:
    for _ in range(_MOST_PASSES):
        before = chosen
        for index in before:
            others = [each for each in chosen if each != index]
            gains = squares.gains(others)
            if gains.max() <= cost:
                chosen = others
            elif gains.max() > gains[index] + _LEAST_GAIN:
                chosen = [*others, _first_best(gains)]
        if chosen is before:
            break
    return chosen


def _roundings(squares: _Squares, chosen: list[int]) -> Iterator[Card]:
    coefficients = squares.coefficients(chosen)
    for largest in _LARGEST if chosen else ():
        scaled = coefficients * largest / np.abs(coefficients).max()
        points = scaled.round().clip(-MOST_POINTS, MOST_POINTS)
        yield {index: int(each) for index, each in zip(chosen, points, strict=True) if each}


def _improve(squares: _Squares, card: Card, most: int, cost: float) -> Card:
    """Gives each place in turn, and one empty place, its best condition and points, or none."""
    for _ in range(_MOST_PASSES):
        before = card
        for place in [*before, None]:
            others = {index: points for index, points in card.items() if index != place}
            if len(others) == most:
                continue
            worth = squares.worth_with(others)
            index, column = divmod(_first_best(worth), len(_POINTS))
            for trial in (others, others | {index: int(_POINTS[column])}):
                gain = squares.worth(trial) - squares.worth(card) - cost * (len(trial) - len(card))
                if gain > _LEAST_GAIN:
                    card = trial
        if card is before:
            break
    return card


def _distinct(cards: list[Card]) -> list[Card]:
    """The cards that have items, each once and in its lowest terms."""
    found: list[Card] = []
    for card in filter(None, cards):
        common = int(np.gcd.reduce(list(card.values())))
        lowest = {index: points // abs(common) for index, points in card.items()}
        if lowest not in found:
            found.append(lowest)
    return found


def _total(candidates: Candidates, card: Card) -> Ints:
    return np.sum([points * candidates.holds(index) for index, points in card.items()], axis=0)
