"""Turning the search's signed points into the items of a card."""

from collections import Counter
from dataclasses import replace
from itertools import combinations
from math import gcd
from typing import Any

import numpy as np

from riskcore.arrays import Bools
from riskcore.inputs.conditions import Condition, opposite
from riskcore.models.candidates import Candidates
from riskcore.models.encoding import Encoding, Number
from riskcore.models.points.model import Item
from riskcore.models.points.squares import Card


def items_of(card: Card, candidates: Candidates, encoding: Encoding) -> tuple[Item, ...]:
    """The same order of patients in the fewest points, all positive, and in reading order."""
    while (plainer := _plainer(card, candidates)) is not None:
        card = plainer
    common = gcd(*card.values())
    items = []
    weight: Counter[str] = Counter()
    for index, points in card.items():
        condition = candidates.conditions[index]
        stated = condition if points > 0 else _reversed(condition, encoding)
        items.append(Item(stated, abs(points) // common))
        weight[condition.column] += abs(points)

    def place(item: Item) -> tuple[int, str, str, float, str]:
        condition = item.condition
        value = condition.value if isinstance(condition.value, float) else 0.0
        outward = -value if condition.comparison == "<" else value  # the milder cut-point first
        column = condition.column
        return -weight[column], column, condition.comparison, outward, str(condition)

    return tuple(sorted(items, key=place))


def _plainer(card: Card, candidates: Candidates) -> Card | None:
    """Restates two items of one column of which every patient meets at least one, if it can.

    Among three grades, 2 for "not II" and 5 for "not I" become 2 for "III" and 3 for "not I".
    """

    def scoring(index: int, points: int) -> Bools:
        return candidates.holds(index) == (points > 0)

    for light, heavy in combinations(sorted(card, key=lambda index: abs(card[index])), 2):
        if candidates.column[light] != candidates.column[heavy]:
            continue
        first, second = scoring(light, card[light]), scoring(heavy, card[heavy])
        if not (first | second).all():
            continue
        for index in np.flatnonzero(candidates.column == candidates.column[light]).tolist():
            for points in (card[light], -card[light]):
                if index not in card and (scoring(index, points) == (first & second)).all():
                    left = card[heavy] - abs(points) * (1 if card[heavy] > 0 else -1)
                    restated = card | {light: 0, heavy: left, index: points}
                    return {each: worth for each, worth in restated.items() if worth}
    return None


def _reversed(condition: Condition, encoding: Encoding) -> Condition:
    other = opposite(condition)
    predictor = encoding[condition.column]
    if isinstance(predictor, Number) and other.comparison == "!=":  # a flag: not 1 is 0
        operator: Any = other.operator.replace("!=", "==")
        return replace(other, operator=operator, value=float(not other.value))
    return other
