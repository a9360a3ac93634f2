"""A last pass over a card, which also heeds how well its totals rank the patients.

The likelihood alone will spend an item on a few patients with an extreme risk, and leave thousands
tied on one total. Totals are whole numbers, so the AUC of every change can be counted exactly.
"""

import numpy as np
from scipy import sparse

from riskcore.arrays import Floats, Ints
from riskcore.models.candidates import Candidates
from riskcore.models.points.model import MOST_POINTS
from riskcore.models.points.squares import LEAST_GAIN, STEPS, Card, Squares, first_best, without
from riskcore.models.points.target import BlendedTarget

_AUC_COUNTS = 4.0  # times the log-likelihood, where that is divided by patients × rate × (1 − rate)
_RIVALS = 12  # for each place, by the likelihood
_MOST_PASSES = 4


def rerank(candidates: Candidates, target: BlendedTarget, card: Card, cost: float) -> Card:
    """Gives each place in turn the condition and points that do best on likelihood and AUC together.

    A newcomer, like any item, must add `cost` to the log-likelihood.
    """
    if len(card) < 2:
        return card
    squares = Squares(candidates, target, target.fit(candidates.weighted_sum(card)).score)
    worths = (squares.worth_with(without(card, place)).max(axis=1) for place in card)
    rivals = [np.argsort(-worth.round(6), kind="stable") for worth in worths]
    pool = np.unique([*card, *np.array(rivals)[:, :_RIVALS].ravel()])
    held = np.column_stack([candidates.holds(index) for index in pool]).astype(float)
    y, weight = target.likelihood.y, target.likelihood.weight
    classes = np.c_[y, 1 - y] * weight[:, None]
    for _ in range(_MOST_PASSES):
        before = card
        for place in before:
            others = without(card, place)
            worth = squares.worth_with(others)[pool]
            ranked = _pairs_in_order(candidates.weighted_sum(others), held, classes)
            merit = worth + _AUC_COUNTS * ranked / weight.sum()
            now = merit[np.searchsorted(pool, place), list(STEPS).index(card[place])]
            merit[worth <= squares.worth(others) + cost] = -np.inf
            if merit.max() > now + LEAST_GAIN:
                line, column = divmod(first_best(merit), len(STEPS))
                card = others | {int(pool[line]): int(STEPS[column])}
        if card is before:
            break
    return card


def _pairs_in_order(total: Ints, held: Floats, classes: Floats) -> Floats:
    """The pairs of an event and a non-event that one more item would put in order, a tie being half.

    It has a line for each column of `held`, and a column for each of `STEPS`.
    """
    place = total - total.min() + MOST_POINTS  # leaves room for any step, so that none rolls over
    places = int(place.max()) + MOST_POINTS + 1
    sides = []
    for weight in classes.T:
        member = sparse.csc_array((weight, place, np.arange(len(place) + 1)), (places, len(place)))
        met = np.asarray(member @ held)
        unmet = np.bincount(place, weight, places)[:, None] - met
        sides.append(np.array([unmet + np.roll(met, step, axis=0) for step in STEPS]))
    events, others = sides
    return (events * (others.cumsum(axis=1) - others / 2)).sum(axis=1).T
