"""Questions about a column that only the user can answer."""

import re
from dataclasses import replace

import numpy as np

from riskcore.arrays import Floats
from riskcore.reading.numbers import parse_number
from riskcore.reading.options import ColumnOptions
from riskcore.reading.table import Note, Suggestion

_UNKNOWN = re.compile(
    r"unknown|missing|refused|know|not (done|measured|recorded|applicable)|n/a", re.IGNORECASE
)
_LOW_CODES = (-1, -7, -8, -9, -77, -88, -99, -999, -9999)
_HIGH_CODES = (9, 88, 99, 777, 888, 998, 999, 8888, 9998, 9999, 99999)


def suggest_missing_codes(name: str, known: Floats, options: ColumnOptions) -> list[Suggestion]:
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
    return [
        _missing_code(name, str(code), "lies far from the other values", count, options)
        for code in suspects
        if (count := int((known == code).sum()))
    ]


def suggest_blank_as_no(
    name: str, yes: str, blanks: int, options: ColumnOptions
) -> list[Suggestion]:
    if not blanks or options.blank_as is not None:
        return []
    no = {"1": "0", "Y": "N", "y": "n"}.get(yes, "No")
    text = f"cells hold “{yes}” or nothing, so a blank may mean “no”; it is read as missing until you say so"
    return [
        Suggestion(Note(text, name, blanks), {"Read blanks as no": replace(options, blank_as=no)})
    ]


def suggest_date_order(cells: Note, options: ColumnOptions) -> Suggestion:
    text = "the day or the month could come first; the dates are kept as text until you say which"
    answers = {"Day first": True, "Month first": False}
    return Suggestion(
        replace(cells, text=text),
        {said: replace(options, day_first=first) for said, first in answers.items()},
    )


def suggest_labelled_codes(
    name: str, known: Floats, codes: dict[str, str], options: ColumnOptions
) -> list[Suggestion]:
    """Numbers among measurements that the file itself labels as unknown."""
    return [
        _missing_code(name, code, f"is labelled “{label}”", count, options)
        for code, label in codes.items()
        if _UNKNOWN.search(label)
        and (number := parse_number(code))
        and (count := int((known == number.with_point).sum()))
    ]


def _missing_code(name: str, code: str, why: str, count: int, options: ColumnOptions) -> Suggestion:
    text = f"{code} {why} and may mean “missing”; it is read as a number until you say so"
    return Suggestion(
        Note(text, name, count),
        {f"Read {code} as missing": replace(options, missing=(*options.missing, code))},
    )


def suggest_dates(name: str, known: Floats, options: ColumnOptions) -> list[Suggestion]:
    """A spreadsheet's day numbers from 1968 to 2050, or dates such as 20240131."""
    low = known.min()
    high = known.max()
    fits = (low >= 25_000 and high <= 55_000) or (low >= 19_000_101 and high <= 21_001_231)
    if options.kind or not fits or low == high:
        return []
    text = (
        "these could be dates that were saved as numbers; they are read as numbers until you say so"
    )
    answers = {
        "Read as dates": replace(options, kind="date"),
        "They are numbers": replace(options, kind="number"),
    }
    return [Suggestion(Note(text, name, len(known)), answers)]
