"""Reading a column of a data frame as numbers or as levels, however it is typed."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from riskcore.arrays import Floats, Ints
from riskcore.errors import InputError
from riskcore.reading.words import NO, YES, key

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?")  # 007 is a code, not a number


def number_text(value: float, digits: int = 12) -> str:
    return np.format_float_positional(value + 0.0, precision=digits, fractional=False, trim="-")


def level_text(value: object) -> str:
    """A level as it is shown and stored, so that 2, 2.0 and " 2" are one level."""
    text = str(value).strip()
    if _PLAIN_NUMBER.fullmatch(text) and "." in text:
        return text.rstrip("0").rstrip(".")
    return text


def as_numbers(column: pd.Series) -> Floats:
    """Missing values become NaN."""
    if not pd.api.types.is_numeric_dtype(column):
        column = column.astype(object)
        numbers = pd.to_numeric(column, errors="coerce")
        if (text := numbers.isna() & column.notna()).any():
            raise InputError(
                f"The column “{column.name}” must hold numbers, but holds text in {text.sum():,} "
                "of its cells. Correct those cells, or leave them empty."
            )
        column = numbers
    values = column.to_numpy(dtype=float, na_value=np.nan)
    if np.isinf(values).any():
        raise InputError(
            f"The column “{column.name}” holds an infinite value. Correct it, or leave it empty."
        )
    return values


def as_levels(column: pd.Series) -> tuple[Ints, list[str]]:
    """Each cell's position among the sorted levels, or −1 if it is missing."""
    codes, values = pd.factorize(column.array)
    texts = [level_text(value) for value in values.tolist()]
    levels = sorted(set(texts) - {""}, key=_natural_order)
    position = {level: index for index, level in enumerate(levels)}
    return np.array([*(position.get(text, -1) for text in texts), -1])[codes], levels


def match_levels(column: pd.Series, known: Sequence[str]) -> Ints:
    """Each cell's position in `known`; len(known) for any other level, and −1 if it is missing.

    A level with no exact match is matched despite letter case or another spelling of yes and no.
    """
    position = {key(level): index for index, level in enumerate(known)}
    if set(position) <= YES | NO:
        for spellings in (YES, NO):
            found = [position[word] for word in spellings if word in position]
            if len(found) == 1:
                position |= dict.fromkeys(spellings, found[0])
    exact = {level: index for index, level in enumerate(known)}
    codes, levels = as_levels(column)
    matches = [exact.get(text, position.get(key(text), len(known))) for text in levels]
    return np.array([*matches, -1])[codes]


def _natural_order(text: str) -> tuple[bool, float, str]:
    is_number = _PLAIN_NUMBER.fullmatch(text) is not None
    return not is_number, float(text) if is_number else 0.0, text
