"""Yes/no questions about a patient: the inputs of modules and the splits of trees."""

import math
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from riskcore.arrays import Bools
from riskcore.errors import InputError
from riskcore.inputs.levels import Levels
from riskcore.inputs.values import (
    as_levels,
    as_numbers,
    level_positions,
    level_text,
    require_columns,
)
from riskcore.text import number_text

Operator = Literal[">=", ">", "<=", "<", "==", "!=", "missing"]

MISSING_RULE = "A missing value meets a condition only where the condition says “missing”."

_COMPARE: dict[str, Any] = {
    ">=": np.greater_equal,
    ">": np.greater,
    "<=": np.less_equal,
    "<": np.less,
    "==": np.equal,
    "!=": np.not_equal,
}
SYMBOLS = {">=": "≥", ">": ">", "<=": "≤", "<": "<", "==": "=", "!=": "≠", "missing": "is missing"}
_OPPOSITE = {">=": "<", ">": "<=", "<=": ">", "<": ">=", "==": "!=", "!=": "=="}


@dataclass(frozen=True)
class Condition:
    """A yes/no question about one column. A missing value meets only the operator "missing".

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
        if self.operator == "missing":
            value = None
        elif isinstance(self.value, Real | np.bool_) and math.isfinite(self.value):
            value = float(self.value)
        elif isinstance(self.value, str) and self.operator in ("==", "!="):
            value = level_text(self.value)
        else:
            raise InputError(f"The condition on “{self.column}” needs a number to compare with.")
        object.__setattr__(self, "value", value)

    def __str__(self) -> str:
        return describe(self)


def describe(condition: Condition, met: bool = True, or_missing: bool = False) -> str:
    """Words who meets a condition, or who does not. `or_missing` spells out the missing rule."""
    column = condition.column
    operator = condition.operator
    value = condition.value
    if operator == "missing":
        return f"{column} is {'missing' if met else 'recorded'}"
    symbol = SYMBOLS[operator if met else _OPPOSITE[operator]]
    shown = number_text(value) if isinstance(value, float) else value
    return f"{column} {symbol} {shown}{' or missing' if or_missing and not met else ''}"


def meets(frame: pd.DataFrame, condition: Condition) -> Bools:
    """Says which patients meet the condition. A level that is no number meets no comparison with one."""
    require_columns(frame.columns, [condition.column])
    column = frame[condition.column]
    if isinstance(condition.value, float):
        values = as_numbers(column, strict=False)
        return _COMPARE[condition.operator](values, condition.value) & ~np.isnan(values)
    if condition.value is None:
        return as_levels(column)[0] < 0
    positions = level_positions(column, [condition.value])
    return positions > 0 if condition.operator == "!=" else np.equal(positions, 0)


def spelt_as_in(frame: pd.DataFrame, condition: Condition) -> Condition:
    """Spells a user's level as the column does, and refuses to compare text with a number."""
    column = frame[condition.column]
    if isinstance(condition.value, str):
        level = Levels(as_levels(column)[1]).find(condition.value)
        return replace(condition, value=level or condition.value)
    if condition.value is not None:
        as_numbers(column)
    return condition
