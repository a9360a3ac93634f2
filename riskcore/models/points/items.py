"""Turning the search's signed points into the items of a card."""

from collections import Counter
from dataclasses import replace
from typing import Any

from riskcore.inputs.conditions import Condition, opposite
from riskcore.models.encoding import Encoding, Number
from riskcore.models.points.model import Item


def items_of(signed: dict[Condition, int], encoding: Encoding) -> tuple[Item, ...]:
    """States each protective condition the other way round, and puts the items in reading order."""
    items = [
        Item(condition if points > 0 else _reversed(condition, encoding), abs(points))
        for condition, points in signed.items()
    ]
    weight: Counter[str] = Counter()
    for item in items:
        weight[item.condition.column] += item.points

    def place(item: Item) -> tuple[int, str, str, float, str]:
        condition = item.condition
        value = condition.value if isinstance(condition.value, float) else 0.0
        outward = -value if condition.comparison == "<" else value  # the milder cut-point first
        column = condition.column
        return -weight[column], column, condition.comparison, outward, str(condition)

    return tuple(sorted(items, key=place))


def _reversed(condition: Condition, encoding: Encoding) -> Condition:
    other = opposite(condition)
    predictor = encoding[condition.column]
    if isinstance(predictor, Number) and other.comparison == "!=":  # a flag: not 1 is 0
        operator: Any = other.operator.replace("!=", "==")
        return replace(other, operator=operator, value=float(not other.value))
    return other
