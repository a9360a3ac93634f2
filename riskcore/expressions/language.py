"""The small language into which a scorer is translated once, for both kinds of calculator.

An expression's value is a number, a text, or missing. An operation on a missing value is missing, and so is
one with no finite result. Yes and no are 1 and 0. `engine.js` and `spreadsheet_formulas.py` each know every operation.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias, cast

Scalar: TypeAlias = float | str | None
Constant: TypeAlias = Scalar | tuple[Scalar, ...]
Value: TypeAlias = "Expression | Constant"

_MOST_PARTS = 8  # of one operation, so that it fits a spreadsheet's formula


class Expression:
    def __init__(self, operation: str, *parts: Value) -> None:
        self.operation = operation
        self.parts = parts

    def __add__(self, other: Value) -> "Expression":
        return Expression("sum", self, other)

    def __sub__(self, other: Value) -> "Expression":
        return Expression("-", self, other)

    def __rsub__(self, other: Value) -> "Expression":
        return Expression("-", other, self)

    def __mul__(self, other: Value) -> "Expression":
        return Expression("*", self, other)

    def __truediv__(self, other: Value) -> "Expression":
        return Expression("/", self, other)

    def __rtruediv__(self, other: Value) -> "Expression":
        return Expression("/", other, self)

    def __lt__(self, other: Value) -> "Expression":
        return Expression("<", self, other)

    def __le__(self, other: Value) -> "Expression":
        return Expression("<=", self, other)

    def __gt__(self, other: Value) -> "Expression":
        return Expression("<", other, self)

    def __ge__(self, other: Value) -> "Expression":
        return Expression("<=", other, self)

    __radd__ = __add__
    __rmul__ = __mul__

    def __bool__(self) -> bool:
        raise TypeError("an expression has no value until a calculator works it out")

    def equals(self, number: Value) -> "Expression":
        """1 if it equals the number, and else 0."""
        return Expression("=", self, number)

    @property
    def missing(self) -> "Expression":
        return Expression("missing", self)

    @property
    def known(self) -> "Expression":
        return 1 - self.missing

    def otherwise(self, stand_in: Value) -> "Expression":
        """Its value or, where that is missing, the stand-in."""
        return Expression("otherwise", self, stand_in)

    def clip(self, low: float, high: float) -> "Expression":
        """Its value, kept between two limits."""
        return Expression("min", Expression("max", self, low), high)


def fixed(value: Value) -> Expression:
    """A constant as an expression. An expression is left as it is."""
    return value if isinstance(value, Expression) else Expression("fixed", value)


def slot(name: str, value: Value) -> Expression:
    """A value that the page may set by hand, such as to see what one input changes."""
    return Expression("slot", value, name)


def where(condition: Expression, then: Value, otherwise: Value) -> Expression:
    """Only the branch that is taken can make the result missing."""
    return Expression("if", condition, then, otherwise)


def _of_all(operation: str, values: Iterable[Value], of_none: Scalar) -> Expression:
    parts = list(values) or [of_none]
    while len(parts) > 1:
        groups = (parts[at : at + _MOST_PARTS] for at in range(0, len(parts), _MOST_PARTS))
        parts = [Expression(operation, *group) if group[1:] else group[0] for group in groups]
    return fixed(parts[0])


def floor(number: Expression) -> Expression:
    """The whole number at or below it."""
    return Expression("floor", number)


def total(values: Iterable[Value]) -> Expression:
    """The sum, which is 0 for no values."""
    return _of_all("sum", values, 0)


def greatest(values: Iterable[Value]) -> Expression:
    """Of answers, whether any is yes."""
    return _of_all("max", values, 0)


def least(values: Iterable[Value]) -> Expression:
    """Of answers, whether all are yes."""
    return _of_all("min", values, 1)


def joined(texts: Iterable[Value]) -> Expression:
    """A number among the texts must be whole."""
    return _of_all("join", (text for text in texts if text != ""), "")


def place_of(text: Expression, texts: Sequence[str]) -> Expression:
    """Counts from 1, and gives 0 for any other text. No text may be listed twice."""
    return Expression("find", text, tuple(texts)) if texts else 0 * Expression("same", text, text)


def place_of_number(number: Expression, numbers: Sequence[float]) -> Expression:
    """Counts from 1, and gives 0 for any other number, or none."""
    return Expression("match", number, tuple(numbers)) if numbers else fixed(0)


def pick(values: Iterable[Scalar], place: Expression) -> Expression:
    """Counts from 0, so the first value is for a text or a number that has no place."""
    return Expression("pick", tuple(values), place)


@dataclass(frozen=True)
class Instruction:
    operation: str
    parts: tuple[int, ...] = ()  # earlier steps
    value: Constant = None  # of a "fixed" step


class Steps:
    """Expressions in an order in which they can be worked out. Equal ones become one step."""

    def __init__(self) -> None:
        self.steps: list[Instruction] = []
        self._numbers: dict[Instruction, int] = {}
        self._done: dict[Expression, int] = {}

    def add(self, value: Value) -> int:
        """Gives the number of an expression's step. A long formula is too deep for recursion."""
        if not isinstance(value, Expression):
            return self._number(Instruction("fixed", value=value))
        done, waiting = self._done, [value]
        while waiting:
            term = waiting[-1]
            if undone := [p for p in term.parts if isinstance(p, Expression) and p not in done]:
                waiting += reversed(undone)
                continue
            parts = [done[p] if isinstance(p, Expression) else self.add(p) for p in term.parts]
            step = Instruction(term.operation, tuple(parts))
            done[waiting.pop()] = parts[0] if term.operation == "fixed" else self._number(step)
        return done[value]

    def table(self, number: int) -> tuple[Scalar, ...]:
        """The values of a step that is a table."""
        return cast(tuple[Scalar, ...], self.steps[number].value)

    def _number(self, step: Instruction) -> int:
        if step not in self._numbers:
            self._numbers[step] = len(self.steps)
            self.steps.append(step)
        return self._numbers[step]
