"""Yes/no questions about a patient: the inputs of modules and the splits of trees."""

import math
import re
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal, cast, get_args

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Floats
from riskcore.errors import InputError
from riskcore.inputs.bounds import Bounded, answers
from riskcore.inputs.levels import Levels
from riskcore.inputs.times import Times, later_by
from riskcore.inputs.values import (
    as_levels,
    as_numbers,
    level_positions,
    level_text,
    require_columns,
)
from riskcore.sources.dates import Time, parse_date
from riskcore.text import number_text

Operator = Literal[
    ">=",
    ">",
    "<=",
    "<",
    "==",
    "!=",
    "missing",
    "recorded",
    ">= or missing",
    "> or missing",
    "<= or missing",
    "< or missing",
    "== or missing",
    "!= or missing",
]
_OR_MISSING = " or missing"

_COMPARE: dict[str, Any] = {
    ">=": np.greater_equal,
    ">": np.greater,
    "<=": np.less_equal,
    "<": np.less,
    "==": np.equal,
    "!=": np.not_equal,
}
SYMBOLS = {">=": "≥", ">": ">", "<=": "≤", "<": "<", "==": "=", "!=": "≠"}
SYMBOLS |= {"missing": "is missing", "recorded": "is recorded"}
_OPPOSITE = {">=": "<", ">": "<=", "<=": ">", "<": ">=", "==": "!=", "!=": "=="}
_OPPOSITE |= {"missing": "recorded", "recorded": "missing"}


@dataclass(frozen=True)
class Condition:
    """A yes/no question about one column. A missing value meets it only if the operator says so.

    >>> str(Condition("age", ">=", 65))
    'age ≥ 65'
    """

    column: str
    operator: Operator
    value: float | str | None = None

    def __post_init__(self) -> None:
        if self.operator not in get_args(Operator):
            raise InputError(
                f"The condition on “{self.column}” has the unknown operator “{self.operator}”. "
                f"Use one of: {', '.join(get_args(Operator))}."
            )
        value: float | str | None
        if self.operator in ("missing", "recorded"):
            value = None
        elif isinstance(self.value, Real | np.bool_) and math.isfinite(self.value):
            value = float(self.value)
        elif isinstance(self.value, str) and self.comparison in ("==", "!="):
            value = level_text(self.value)
        elif isinstance(self.value, str) and iso_date(self.value):
            value = self.value.strip()
        else:
            raise InputError(
                f"The condition on “{self.column}” needs a number to compare with, or a date as in 2024-01-31."
            )
        object.__setattr__(self, "value", value)

    @property
    def comparison(self) -> str:
        """The operator, without what it says of missing values."""
        return self.operator.removesuffix(_OR_MISSING)

    @property
    def or_missing(self) -> bool:
        """Whether a missing value meets the comparison."""
        return self.operator.endswith(_OR_MISSING)

    @property
    def orders_dates(self) -> bool:
        """Whether it asks for dates before or after one."""
        return isinstance(self.value, str) and self.comparison not in ("==", "!=")

    def __str__(self) -> str:
        if self.value is None:
            return f"{self.column} {SYMBOLS[self.operator]}"
        shown = number_text(self.value) if isinstance(self.value, float) else self.value
        return f"{self.column} {SYMBOLS[self.comparison]} {shown}{_OR_MISSING if self.or_missing else ''}"


def iso_date(text: str) -> Time | None:
    """Reads a day that has its year first, and so can be read in one way only. A clock makes it a time."""
    date = parse_date(text.strip()) if re.match(r"\s*\d{4}-", text) else None
    if date is None or date.day_first is None or date.day_first.days > 1:
        return None
    return replace(date.day_first, days=int(":" not in text))


def opposite(condition: Condition) -> Condition:
    """The condition that exactly the other patients meet.

    >>> str(opposite(Condition("age", "<", 50)))
    'age ≥ 50 or missing'
    """
    operator: Any = _OPPOSITE[condition.comparison]
    if condition.value is not None and not condition.or_missing:
        operator += _OR_MISSING
    return replace(condition, operator=operator)


def meets(frame: pd.DataFrame, condition: Condition) -> Bools:
    """Says which patients meet the condition. A level that is no number meets no comparison with one."""
    require_columns(frame.columns, [condition.column])
    column = frame[condition.column]
    if isinstance(condition.value, float):
        values = as_numbers(column, strict=False)
        met = _COMPARE[condition.comparison](values, condition.value)
        return np.where(np.isnan(values), condition.or_missing, met)
    if condition.value is None:
        return (as_levels(column)[0] < 0) == (condition.operator == "missing")
    positions = level_positions(column, [condition.value])
    met = (positions == 0) == (condition.comparison == "==")
    return np.where(positions < 0, condition.or_missing, met)


def settled(condition: Condition, values: Times | Bounded) -> Floats:
    """1 where a date or a number meets the comparison, 0 where not, and NaN where it does not say."""
    if isinstance(values, Bounded):
        cut = cast(float, condition.value)
        return answers(condition.comparison, values.each(lambda numbers: numbers - cut))
    time = _time_in(condition)  # a day stands for all its hours: "up to the 31st" has that evening
    return answers(condition.comparison, later_by(values, Times.of([time]), time.days > 0))


def _time_in(condition: Condition, is_of_dates: bool = True) -> Time:
    time = iso_date(str(condition.value))
    if time is None or not is_of_dates:
        raise InputError(
            f"The condition {condition} needs a column of dates, and a date as in 2024-01-31."
        )
    return time


def spelt_as_in(frame: pd.DataFrame, condition: Condition) -> Condition:
    """Spells a user's level as the column does, and refuses to compare text with a number."""
    column = frame[condition.column]
    if condition.orders_dates or (column.dtype.kind == "M" and condition.value is not None):
        _time_in(condition, column.dtype.kind == "M")
        return condition
    if isinstance(condition.value, str):
        level = Levels(as_levels(column)[1]).find(condition.value)
        return replace(condition, value=level or condition.value)
    if condition.value is not None:
        as_numbers(column)
    return condition
