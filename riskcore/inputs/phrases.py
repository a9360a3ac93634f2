"""Conditions as a clinician reads them: by label, with levels and ranges in words."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from riskcore.inputs.conditions import SYMBOLS, Condition
from riskcore.inputs.levels import says_yes
from riskcore.inputs.values import as_levels, as_numbers, holds_numbers
from riskcore.text import number_text

_MOST_LEVELS_LISTED = 3
_NUMBER = r"\d+(?:[.,]\d+)?"
_BOUNDS = {
    "<=": "at most",
    "≤": "at most",
    ">=": "at least",
    "≥": "at least",
    "<": "under",
    ">": "over",
}


@dataclass(frozen=True)
class Domain:
    """The values that a column had in training."""

    values: tuple[float | str, ...] | None  # None unless all of them are known
    has_gaps: bool

    @classmethod
    def of(cls, column: pd.Series) -> "Domain":
        """Finds a column's levels, and whether it has gaps."""
        if not holds_numbers(column):
            codes, levels = as_levels(column)
            return cls(tuple(levels), bool((codes < 0).any()))
        numbers = as_numbers(column)
        gaps = np.isnan(numbers)
        is_flag = (gaps | (numbers == 0) | (numbers == 1)).all()
        return cls((0.0, 1.0) if is_flag else None, bool(gaps.any()))


Domains = Callable[[str], Domain]  # by a column's name


def level_in_words(level: float | str) -> str:
    """Spells out a level that is a range.

    >>> [level_in_words(level) for level in ("<=20", "20-50", "[70-80)", "> 5 cm", "2019-03", "A-1")]
    ['at most 20', '20 to 50', '70 to under 80', 'over 5 cm', '2019-03', 'A-1']
    """
    if not isinstance(level, str):
        return number_text(level)
    if found := re.fullmatch(r"(<=|>=|[<>≤≥]) ?(-?\d.*)", level):
        return f"{_BOUNDS[found[1]]} {found[2]}"
    found = re.fullmatch(rf"\[({_NUMBER})[-–]({_NUMBER})(\))|({_NUMBER}) ?[-–] ?({_NUMBER})", level)
    if found:
        low, high = found[1] or found[4], found[2] or found[5]
        if float(low.replace(",", ".")) < float(high.replace(",", ".")):
            return f"{low} to {'under ' if found[3] else ''}{high}"
    return level


@dataclass(frozen=True)
class Phrasing:
    """Words conditions, from each column's label and the values that it had."""

    label: Callable[[str], str]
    domain: Domains

    def words(self, condition: Condition) -> str:
        """Words who meets a condition."""
        gaps = condition.or_missing and self.domain(condition.column).has_gaps
        return f"{self.label(condition.column)} {self._test(condition)}{' (or missing)' if gaps else ''}"

    def denial(self, condition: Condition) -> str:
        """Words who does not meet a condition, and leaves the condition the way round it was given."""
        gaps = self.domain(condition.column).has_gaps and condition.value is not None
        plain = f"not ({self.label(condition.column)} {self._test(condition)})"
        return plain + (" (or missing)" if gaps and not condition.or_missing else "")

    def between(self, low: Condition, high: Condition) -> str:
        """Words a lower and an upper bound on one column."""
        start = ("over " if low.comparison == ">" else "") + level_in_words(low.value or 0.0)
        end = ("under " if high.comparison == "<" else "") + level_in_words(high.value or 0.0)
        gaps = low.or_missing and high.or_missing and self.domain(low.column).has_gaps
        return f"{self.label(low.column)} is {start} to {end}{' (or missing)' if gaps else ''}"

    def _test(self, condition: Condition) -> str:
        value = condition.value
        if value is None:
            return SYMBOLS[condition.operator]
        if condition.comparison not in ("==", "!="):
            return f"{SYMBOLS[condition.comparison]} {level_in_words(value)}"
        levels = [value]
        if condition.comparison == "!=":
            known = self.domain(condition.column).values or ()
            levels = [level for level in known if level != value]
            if value not in known or not 0 < len(levels) <= _MOST_LEVELS_LISTED:
                return f"is not {level_in_words(value)}"
        *others, last = map(level_in_words, levels)
        if others:
            return f"is {', '.join(others)} or {last}"
        return f"{'is' if isinstance(value, str) and says_yes(last) is None else '='} {last}"
