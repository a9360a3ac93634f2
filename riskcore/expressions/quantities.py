"""A column or a part of a formula as an expression, with what a limit such as <10 leaves open."""

from collections.abc import Iterable
from dataclasses import dataclass

from riskcore.detection_limits import STEP
from riskcore.expressions.language import (
    Expression,
    Value,
    fixed,
    greatest,
    where,
)
from riskcore.inputs.conditions import Condition
from riskcore.inputs.schema import Input
from riskcore.preparation.formula import FormulaNode

_VAST = 1e150


NUMBER = Input("", "number")


@dataclass(frozen=True)
class Quantity:
    """A column, or a part of a formula. A date is days since 1970."""

    term: Expression
    input: Input
    node: FormulaNode | None = None
    # If a limit such as <10 can go into it: whether one did, and the least and most that it then is.
    vague: tuple[Expression, Value, Value] | None = None

    @property
    def kind(self) -> str:
        return "category" if self.input.kind == "text" else self.input.kind

    @property
    def written(self) -> str | None:
        """The word, if it is a number or a text that stands in the formula."""
        return self.node.word if self.node and self.node.kind in ("text", "number") else None


def as_read(value: Expression, side: Expression, input: Input) -> Quantity:
    """A column's value, which may lie on a `side` of a limit. It follows `Bounded.of`."""
    own = value + side * STEP * where(value, Expression("abs", value), 1)
    near = where(Expression("abs", side).equals(1), value, own)
    low, high = where(side < 0, where(value > 0, 0, -_VAST), near), where(side > 0, _VAST, near)
    return Quantity(where(side, own, value), input, vague=(side, low, high))


def made_from(term: Expression, parts: Iterable[Quantity]) -> Quantity:
    """Only the scorer works out how far a limit reaches through arithmetic. Here it may reach anywhere."""
    sides = [Expression("abs", each.vague[0]) for each in parts if each.vague]
    return Quantity(term, NUMBER, vague=(greatest(sides), -_VAST, _VAST) if sides else None)


def is_open(sign: str, one: Quantity, other: Quantity) -> Expression | None:
    """1 if a limit leaves a comparison of two numbers open. None if none can."""
    if not (one.vague or other.vague):
        return None

    def ends(number: Quantity) -> list[Expression]:
        term = number.term
        return (
            [where(number.vague[0], e, term) for e in number.vague[1:]]
            if number.vague
            else [term] * 2
        )

    (low, high), (other_low, other_high) = ends(one), ends(other)
    least_gap, most_gap = low - other_high, high - other_low
    if sign in ("<", ">="):
        spans = (least_gap < 0) * (most_gap >= 0)
    elif sign in (">", "<="):
        spans = (least_gap <= 0) * (most_gap > 0)
    else:
        spans = (least_gap <= 0) * (most_gap >= 0) * (least_gap < most_gap)
    return spans.otherwise(0)


def leaves_open(condition: Condition, column: Quantity) -> Expression | None:
    """`is_open` for a condition."""
    if not isinstance(condition.value, float) or column.kind != "number":
        return None
    return is_open(condition.comparison, column, Quantity(fixed(condition.value), NUMBER))
