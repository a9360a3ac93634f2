"""Questions about a column that only the user can answer."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from riskcore.arrays import Floats
from riskcore.inputs.levels import same_word, says_yes
from riskcore.inputs.schema import Input
from riskcore.inputs.table import Suggestion
from riskcore.notices import Notice
from riskcore.reading.absence import says_no_value
from riskcore.reading.cells import Column
from riskcore.reading.numbers import parse_number
from riskcore.reading.options import ColumnOptions
from riskcore.reading.words import key
from riskcore.stats.percentiles import FEWEST_PATIENTS

_UNKNOWN = re.compile(
    r"unknown|missing|refused|know|not (done|measured|recorded|applicable)|n/a", re.IGNORECASE
)
_LOW_CODES = (-1, -7, -8, -9, -77, -88, -99, -999, -9999)
_HIGH_CODES = (9, 88, 99, 777, 888, 998, 999, 8888, 9998, 9999, 99999)


def suggest(
    input: Input, values: pd.Series, column: Column, options: ColumnOptions
) -> list[Suggestion]:
    """Lists the questions that a training column's values raise."""
    name = input.name
    blanks = column.texts.null_count
    if len(input.levels) == 1 and (says_yes(input.levels[0]) or key(input.levels[0]) == "x"):
        return _blank_as_no(name, input.levels[0], blanks, options)
    if input.kind == "category":
        other_codes = _other_codes(input, column) if input.merge else []
        return other_codes + _levels_of_no_value(input, values, options)
    if input.kind != "number" or not len(known := values.dropna().to_numpy()):
        return []
    found = _labelled_codes(name, known, column.codes, options) or _far_codes(name, known, options)
    found = [each for each in found if each.notice.values["code"] not in options.confirmed]
    ones = _blank_as_no(name, "1", blanks, options) if (known == 1).all() else []
    return [*found, *_saved_dates(name, known, options), *ones]


def _levels_of_no_value(
    input: Input, values: pd.Series, options: ColumnOptions
) -> list[Suggestion]:
    """Levels such as "Not done". They may say something about a patient, so they are only asked about."""
    return [
        _missing_code(Notice("no_value_level", input.name, count, {"code": level}), options)
        for level in input.levels
        if says_no_value(level)
        and level not in (*options.confirmed, *options.merge.values(), options.blank_as)
        and (count := int((values == level).sum())) >= FEWEST_PATIENTS  # a notice is stored
    ]


def _other_codes(input: Input, column: Column) -> list[Suggestion]:
    """Labels that seem made for another coding: one of their codes is absent, and another has none."""
    written = {same_word(text) for text in column.distinct()[0]}
    absent = [
        code
        for code, label in input.merge.items()
        if code.isdigit() and not written & {same_word(code), same_word(label)}
    ]
    bare = [
        level for level in input.levels if level.isdigit() and level not in input.merge.values()
    ]
    if not (absent and bare):
        return []
    notice = Notice("other_codes", input.name, values={"labelled": absent[0], "bare": bare[0]})
    return [Suggestion(notice, {})]


def far_codes(known: Floats) -> list[int]:
    """Codes such as −9 and 999 that lie far from the other values, and a zero that does."""
    if len(known) < 10:
        return []
    low = known.min()
    high = known.max()
    suspects = []
    if low in _LOW_CODES or high in _HIGH_CODES:
        real = known[~np.isin(known, _LOW_CODES + _HIGH_CODES[1:])]
        real = real[real != 9] if high == 9 else real
        if len(real):
            counts = real.min() >= 0 and (real.max() > 1 or low != -1)
            suspects += [code for code in _LOW_CODES if counts or code < 3 * min(real.min(), -1)]
            suspects += [code for code in _HIGH_CODES if code > 1.5 * real.max() + 2]
    if low == 0 and high > 1:
        positive = known[known > 0]
        steps = np.diff(np.unique(positive[:5000]))
        if len(steps) >= 10 and positive.min() > max(
            5 * np.median(steps), 0.1 * np.median(positive[:5000])
        ):
            suspects.append(0)
    return [code for code in suspects if code in known]


def _far_codes(name: str, known: Floats, options: ColumnOptions) -> list[Suggestion]:
    return [
        _missing_code(
            Notice("far_code", name, int((known == code).sum()), {"code": str(code)}), options
        )
        for code in far_codes(known)
    ]


def _blank_as_no(name: str, yes: str, blanks: int, options: ColumnOptions) -> list[Suggestion]:
    if not blanks or options.blank_as is not None:
        return []
    no = {"1": "0", "Y": "N", "y": "n"}.get(yes, "No")
    notice = Notice("blank_or_no", name, blanks, {"yes": yes})
    return [Suggestion(notice, {"Read blanks as no": replace(options, blank_as=no)})]


def suggest_date_order(notice: Notice, options: ColumnOptions) -> Suggestion:
    answers = {"Day first": True, "Month first": False}
    return Suggestion(
        notice, {said: replace(options, day_first=first) for said, first in answers.items()}
    )


def _labelled_codes(
    name: str, known: Floats, codes: dict[str, str], options: ColumnOptions
) -> list[Suggestion]:
    """Numbers among measurements whose labels may mean "unknown", but say something else too."""
    return [
        _missing_code(Notice("labelled_code", name, count, {"code": code, "label": label}), options)
        for code, label in codes.items()
        if _UNKNOWN.search(label)
        and (number := parse_number(code))
        and (count := int((known == number.with_point).sum()))
    ]


def _missing_code(notice: Notice, options: ColumnOptions) -> Suggestion:
    code = str(notice.values["code"])
    return Suggestion(
        notice, {f"Read {code} as missing": replace(options, missing=(*options.missing, code))}
    )


def _saved_dates(name: str, known: Floats, options: ColumnOptions) -> list[Suggestion]:
    """Asks about numbers that could be a spreadsheet's days from 1968 to 2050, or dates such as 20240131."""
    low = known.min()
    high = known.max()
    fits = (low >= 25_000 and high <= 55_000) or (low >= 19_000_101 and high <= 21_001_231)
    if options.kind or not fits or low == high:
        return []

    answers = {
        "Read as dates": replace(options, kind="date"),
        "They are numbers": replace(options, kind="number"),
    }
    return [Suggestion(Notice("numbers_or_dates", name, len(known)), answers)]
