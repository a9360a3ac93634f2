"""Choosing the conditions and their points.

The search works on a quadratic approximation of the loss, first with free coefficients and then with
whole points. The true loss decides between the cards that it proposes.
"""

from collections.abc import Iterator

import numpy as np

from riskcore.models.candidates import Candidates
from riskcore.models.points.model import MOST_POINTS
from riskcore.models.points.squares import LEAST_GAIN, Card, Squares, first_best, without
from riskcore.models.points.target import BlendedTarget

_ROUNDS = 4  # of approximating the loss afresh, in each of the two stages
_MOST_PASSES = 20
_LARGEST = np.arange(1, MOST_POINTS + 1.6, 0.5)  # what the strongest item is scaled to, to round


def find_card(candidates: Candidates, target: BlendedTarget, most: int, cost: float) -> Card:
    """The best card found of at most `most` items, each of which must add `cost` to the log-likelihood."""
    if not len(candidates):
        return {}
    flat = target.fit().score
    squares = Squares(candidates, target, flat)
    chosen: list[int] = []
    for _ in range(_ROUNDS):
        before, chosen = chosen, _choose(squares, chosen, most, cost)
        if set(chosen) == set(before):
            break
        squares = Squares(candidates, target, target.fit(*map(candidates.holds, chosen)).score)
    best: Card = {}
    least = target.likelihood.loss(flat)
    starts = list(_roundings(squares, chosen))
    for _ in range(_ROUNDS):
        before_round = best
        for card in _distinct([_improve(squares, start, most, cost) for start in starts]):
            fit = target.fit(candidates.weighted_sum(card))
            loss = target.likelihood.loss(fit.score) + cost * len(card)
            if fit.coefficients[0] > 0 and loss < least - LEAST_GAIN:
                best, least, score = card, loss, fit.score
        if best is before_round:
            break
        squares, starts = Squares(candidates, target, score), [best]
    return best


def _choose(squares: Squares, chosen: list[int], most: int, cost: float) -> list[int]:
    """Adds conditions one at a time, and after each swaps or drops any that no longer earn their place."""
    chosen = _swap(squares, chosen, cost)
    for _ in range(2 * most):
        if len(chosen) == most or (gains := squares.gains(chosen)).max() <= cost:
            break
        chosen = _swap(squares, [*chosen, first_best(gains)], cost)
    return chosen


def _swap(squares: Squares, chosen: list[int], cost: float) -> list[int]:
    for _ in range(_MOST_PASSES):
        before = chosen
        for index in before:
            others = [each for each in chosen if each != index]
            gains = squares.gains(others)
            if gains.max() <= cost:
                chosen = others
            elif gains.max() > gains[index] + LEAST_GAIN:
                chosen = [*others, first_best(gains)]
        if chosen is before:
            break
    return chosen


def _roundings(squares: Squares, chosen: list[int]) -> Iterator[Card]:
    coefficients = squares.coefficients(chosen)
    for largest in _LARGEST if chosen else ():
        scaled = coefficients * largest / np.abs(coefficients).max()
        points = scaled.round().clip(-MOST_POINTS, MOST_POINTS)
        yield {index: int(each) for index, each in zip(chosen, points, strict=True) if each}


def _improve(squares: Squares, card: Card, most: int, cost: float) -> Card:
    """Gives each place in turn, and one empty place, its best condition and points, or none."""
    for _ in range(_MOST_PASSES):
        before = card
        for place in [*before, None]:
            others = without(card, place)
            if len(others) == most:
                continue
            for trial in (others, others | squares.best_item(others)):
                gain = squares.worth(trial) - squares.worth(card) - cost * (len(trial) - len(card))
                if gain > LEAST_GAIN:
                    card = trial
        if card is before:
            break
    return card


def _distinct(cards: list[Card]) -> list[Card]:
    """The cards that have items, each once."""
    return list({frozenset(card.items()): card for card in cards if card}.values())
