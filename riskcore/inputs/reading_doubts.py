"""Doubts about how a training column is read. Codes and blanks get their cautious reading at once."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from riskcore.arrays import Floats
from riskcore.inputs.levels import same_word, says_yes
from riskcore.inputs.schema import Input
from riskcore.inputs.values import without_gaps
from riskcore.notices import Notice
from riskcore.sources.cells import Column
from riskcore.sources.missing_values import HIGH_CODES, LOW_CODES, says_no_value
from riskcore.sources.normalisation import key
from riskcore.sources.numbers import parse_number
from riskcore.sources.options import ColumnOptions
from riskcore.stats.percentiles import FEWEST_PATIENTS

_UNKNOWN = re.compile(
    r"unknown|missing|refused|know|not (done|measured|recorded|applicable)|n/a", re.IGNORECASE
)
_OFTEN_ZERO = re.compile(r"dos[aei]|pack|cigar|duration", re.IGNORECASE)
_PLAINLY_CODES = (999, 9999, 99999)
_NEVER = 99_991_231


def suggest(
    input: Input, values: pd.Series, column: Column, options: ColumnOptions
) -> list[Notice]:
    """Lists the doubts that a training column's values raise, and that the user has not answered."""
    name = input.name
    blanks = column.texts.null_count
    if len(input.levels) == 1 and (says_yes(input.levels[0]) or key(input.levels[0]) == "x"):
        return _blank_as_no(name, input.levels[0], blanks, options)
    if input.kind == "category":
        other_codes = _other_codes(input, column) if input.merge else []
        return other_codes + _levels_of_no_value(input, values, options)
    if input.kind != "number" or not len(known := without_gaps(values.to_numpy())):
        return []
    codes = _labelled_codes(name, known, column.codes) or _far_codes(input, known)
    found = [c.answered("missing") for c in codes if c.values["code"] not in options.confirmed]
    ones = _blank_as_no(name, "1", blanks, options) if (known == 1).all() else []
    return [*found, *_saved_dates(name, known, options), *ones]


def cautious(input: Input, doubts: list[Notice]) -> Input:
    """Reads a column as its doubts were settled."""
    for each in doubts:
        if each.answer == "missing":
            input = replace(input, presumed=(*input.presumed, str(each.values["code"])))
        elif each.answer == "blank_is_no":
            no = str(each.values["no"])
            levels = tuple(sorted({*input.levels, no})) if input.levels else ()
            input = replace(input, blank_as=no, levels=levels)
    return input


def _levels_of_no_value(input: Input, values: pd.Series, options: ColumnOptions) -> list[Notice]:
    """Levels such as "Not done", which are gaps by another name."""
    return [
        Notice("no_value_level", input.name, count, {"code": level})
        for level in input.levels
        if says_no_value(level)
        and level not in (*options.confirmed, *options.merge.values(), options.blank_as)
        and (count := int((values == level).sum())) >= FEWEST_PATIENTS  # a notice is stored
    ]


def _other_codes(input: Input, column: Column) -> list[Notice]:
    """Labels that seem made for another coding: one of their codes is absent, and another has none."""
    written = {same_word(text) for text in column.distinct()[0]}
    absent = [
        code
        for code, label in input.merge.items()
        if code.isdigit() and not written & {same_word(code), same_word(label)}
    ]
    labels = input.merge.values()
    bare = [level for level in input.levels if level.isdigit() and level not in labels]
    if not (absent and bare):
        return []
    return [Notice("other_codes", input.name, values={"labelled": absent[0], "bare": bare[0]})]


def far_codes(known: Floats) -> list[float]:
    """Codes such as −9 and 999 that lie far from the other values.

    >>> far_codes(np.r_[np.arange(20.0, 90), 999, -9])
    [-9, 999]
    """
    if len(known) < 10 or not (known.min() in LOW_CODES or known.max() in HIGH_CODES):
        return []
    high = known.max()
    real = known[~np.isin(known, LOW_CODES + HIGH_CODES) | ((known == 9) & (high != 9))]
    if not len(real):
        return []
    counts = real.min() >= 0 and (real.max() > 1 or known.min() != -1)
    suspects = [code for code in LOW_CODES if counts or code < 3 * min(real.min(), -1)]
    suspects += [code for code in HIGH_CODES if code > 1.5 * real.max() + 2]
    # Real values may come close to 999, but then they do not pile up on it.
    if high in _PLAINLY_CODES and high > real.max() and (known == high).sum() >= FEWEST_PATIENTS:
        suspects += [int(high)] if high not in suspects else []
    return [code for code in suspects if code in known]


def zero_stands_apart(input: Input, known: Floats) -> bool:
    """So it does below a measurement such as a weight, whose values thin out before zero.

    A dose or a score is often zero, and its other values start close by.
    """
    positive = known[known > 0]
    if 2 * len(positive) <= len(known) or _OFTEN_ZERO.search(f"{input.name} {input.label}"):
        return False
    low, middle = np.quantile(positive[:5000], [0.05, 0.5])
    return bool(known.min() >= 0 and len(np.unique(positive[:5000])) > 10 and low > 0.3 * middle)


def _is_zero_a_code(input: Input, known: Floats) -> bool:
    if known.min() != 0 or not zero_stands_apart(input, known):
        return False
    positive = known[known > 0]
    step = np.median(np.diff(np.unique(positive[:5000])))
    return bool(positive.min() > max(5 * step, 0.1 * np.median(positive[:5000])))


def _far_codes(input: Input, known: Floats) -> list[Notice]:
    codes = far_codes(known)
    if _is_zero_a_code(input, known[~np.isin(known, codes)] if codes else known):
        codes.append(0)
    counts = {str(code): int((known == code).sum()) for code in codes}
    return [Notice("far_code", input.name, count, {"code": code}) for code, count in counts.items()]


def _blank_as_no(name: str, yes: str, blanks: int, options: ColumnOptions) -> list[Notice]:
    if not blanks or options.blank_as is not None or "" in options.confirmed:
        return []
    no = {"1": "0", "Y": "N", "y": "n"}.get(yes, "No")
    return [Notice("blank_or_no", name, blanks, {"yes": yes, "no": no}).answered("blank_is_no")]


def _labelled_codes(name: str, known: Floats, codes: dict[str, str]) -> list[Notice]:
    """Numbers among measurements whose labels may mean "unknown", but say something else too."""
    return [
        Notice("labelled_code", name, count, {"code": code, "label": label})
        for code, label in codes.items()
        if _UNKNOWN.search(label)
        and (number := parse_number(code))
        and (count := int((known == number.with_point).sum()))
    ]


def _saved_dates(name: str, known: Floats, options: ColumnOptions) -> list[Notice]:
    """Numbers that could be a spreadsheet's days from 1968 to 2050, or dates such as 20240131."""
    if options.kind or (low := known.min()) < 25_000:
        return []
    high = known[known != _NEVER].max(initial=low)
    fits = high <= 55_000 or (low >= 19_000_101 and high <= 21_001_231)
    if not fits or low == high:
        return []
    return [Notice("numbers_or_dates", name, len(known))]
