"""Cells of a training file that are probably typing errors."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Floats, Ints
from riskcore.inputs.levels import same_word
from riskcore.inputs.table import Table
from riskcore.inputs.times import EPOCHS
from riskcore.inputs.values import without_gaps
from riskcore.notices import Notice
from riskcore.sources.dates import DAY
from riskcore.sources.normalisation import tidy
from riskcore.sources.options import ReadOptions
from riskcore.sources.side_by_side import by_column
from riskcore.stats.percentiles import FEWEST_PATIENTS

Why = Literal["far", "unreadable", "misspelt"]

_FEWEST_TO_JUDGE = 20
_MOST_LEVELS = 50
_GRADED = re.compile(r"\d|\b[IVX]+[a-c]?$|\b\w$")
_CORE = (0.05, 0.95)
_LEAST_RATIO = 2.0  # between neighbouring values, for the step to count as a gap
_OVER_A_YEAR = 400  # days
_GAP_IN_DAYS = (5 * 365, 30 * 365)  # the least and the most that a gap between dates needs


@dataclass(frozen=True)
class Typo:
    """A value that is probably mistyped, with how often and where it occurs."""

    column: str
    text: str  # as the file has it
    count: int
    line: int  # of the first such cell
    why: Why  # only an unreadable one is read as missing
    is_remote: bool = False  # far from the other numbers in plain units, not only as a ratio


def implausible(values: Floats) -> Bools:
    """Finds the values that a wide gap parts from all the others.

    Gaps are measured as ratios, so a laboratory value's long tail is no gap.

    >>> potassium = np.r_[np.linspace(3, 6, 50), 37, 0.4, 7.1]
    >>> potassium[implausible(potassium)].tolist()
    [37.0, 0.4]
    """
    known = without_gaps(values)
    if len(known) < _FEWEST_TO_JUDGE:
        return np.zeros(len(values), dtype=bool)
    if np.mean(known < 0) > 0.01:  # such as a change, or a base excess
        low, high = _ends(known, 2.0, 0.0)
        return (values < low) | (values > high)
    logs = np.log(np.where(values > 0, values, np.nan))
    positive = without_gaps(logs)
    if len(positive) < _FEWEST_TO_JUDGE:
        return values < 0
    low, high = _ends(positive, 0.75, np.log(_LEAST_RATIO) + 1e-9)
    return (values < 0) | (logs < low) | (logs > high)


def implausible_days(days: Floats) -> Bools:
    """Finds the dates, as days since 1970, that years part from all the others, however many have each.

    A date on which a program's calendar starts counts too, if far more have it than any other.

    >>> implausible_days(np.r_[np.arange(18_000.0, 18_100), 0, 22_000])[-3:].tolist()
    [False, True, True]
    """
    distinct, counts = np.unique(days[~np.isnan(days)], return_counts=True)
    if len(distinct) < 3:
        return np.zeros(len(days), dtype=bool)
    is_epoch = np.isin(distinct * DAY, EPOCHS)
    piled = is_epoch & (counts >= 5 * counts[~is_epoch].max(initial=1))
    # Among few dates, too, one at either end stays out of the middle.
    ends = max(round(_CORE[0] * len(distinct)), 1)
    middle = distinct[ends:-ends]
    gap = np.clip(2 * np.ptp(middle), *_GAP_IN_DAYS)
    era = np.r_[0, np.cumsum(np.diff(distinct) > gap)]
    apart = (era < era[ends]) | (era > era[-ends - 1])
    is_telling = len(distinct) >= _FEWEST_TO_JUDGE or is_epoch | (counts >= FEWEST_PATIENTS)
    return np.isin(days, distinct[piled | (apart & is_telling) | _piles_apart(distinct, counts)])


def _piles_apart(days: Floats, counts: Ints) -> Bools:
    """A year's gap is enough for dates at either end that many rows have, such as 2049-12-31."""
    is_pile = counts >= max(FEWEST_PATIENTS, 5 * np.median(counts))
    era = np.r_[0, np.cumsum(np.diff(days) > _OVER_A_YEAR)]
    return (era < era[~is_pile][0]) | (era > era[~is_pile][-1])


def far_dates(table: Table, name: str) -> Ints:
    """The rows of a column that have an implausible date. A year of two digits has rules of its own."""
    days = table.times[name].clock // DAY
    if (short := table.marked(name, "short_year")).any():
        days[short & (days > np.nanmedian(days))] = np.nan
    return np.flatnonzero(implausible_days(days))


def _ends(values: Floats, spans: float, least: float) -> tuple[float, float]:
    """Walks outward from the middle nine tenths, as far as the first gap on each side."""
    values = np.sort(values)
    low, high = values[[round(share * (len(values) - 1)) for share in _CORE]]
    gap = max(spans * (high - low), least) or np.inf

    def end(tail: Floats) -> float:
        wide = np.flatnonzero(np.abs(np.diff(tail)) > gap)
        return float(tail[wide[0] if len(wide) else -1])

    return end(values[values <= low][::-1]), end(values[values >= high])


def in_two_units(values: Floats) -> tuple[float, float] | None:
    """The medians of two heaps that have one shape, if one is many times the other and nothing lies between.

    >>> creatinine = np.linspace(0.5, 2.5, 41)
    >>> in_two_units(np.r_[creatinine, 88 * creatinine])
    (1.5, 132.0)
    """
    known = np.sort(values[values > 0][:5000])
    least = max(_FEWEST_TO_JUDGE, len(known) // 20)
    if len(known) < 2 * least:
        return None
    core = known[least - 1 : len(known) - least + 1]
    steps = core[1:] / core[:-1]
    if steps.max() <= _LEAST_RATIO:
        return None
    heaps = np.split(known, [least + int(steps.argmax())])
    narrow, wide = sorted(np.log(heap).std() for heap in heaps)
    low, high = (float(np.median(heap)) for heap in heaps)
    are_measured = all(len(np.unique(heap)) >= 8 for heap in heaps)
    return (low, high) if are_measured and wide < 2 * narrow and high > 8 * low else None


def misspelt(values: pd.Series) -> Bools:
    """Finds the rare levels that are nearly a common one. A grade or a code may well be."""
    counts = values.value_counts().to_dict()
    words = [str(level) for level in counts if not _GRADED.search(str(level))]
    common = [word for word in words[:_MOST_LEVELS] if counts[word] >= _FEWEST_TO_JUDGE]
    rare = [word for word in words[-_MOST_LEVELS:] if counts[word] <= 2 and len(word) > 3]
    nearly = [word for word in rare if get_close_matches(word, common, 1, 0.82)]
    return values.isin(nearly).to_numpy() if nearly else np.zeros(len(values), dtype=bool)


def _doubtful_rows(table: Table, name: str, values: pd.Series) -> Iterator[tuple[Why, Ints]]:
    if table.inputs[name].kind == "category":
        yield "misspelt", np.flatnonzero(misspelt(values))
    if table.inputs[name].kind == "number":
        yield "far", np.flatnonzero(implausible(values.to_numpy()))
    if name in table.times:
        yield "far", far_dates(table, name)
    for mark in table.marks:
        if mark.input.name == name and mark.code in ("unreadable", "unreadable_date"):
            yield "unreadable", mark.rows


def remote_rows(values: Floats, rows: Ints) -> Bools:
    """Which of these rows lie beyond all other values by over half of the middle's span."""
    if not len(rows):
        return rows < 0
    others = np.delete(values, rows)
    least, low, high, most = np.nanquantile(others, [0, *_CORE, 1])
    return np.maximum(least - values[rows], values[rows] - most) > (high - low) / 2


def find_typos(table: Table, options: ReadOptions, names: Iterable[str]) -> list[Typo]:
    """Lists what the user has neither corrected nor confirmed."""
    typos = []
    read = [name for name in names if name in table.sources and not table.sources[name].computed]
    doubtful = by_column(
        lambda name, values: list(_doubtful_rows(table, name, values)), table.frame, read
    )
    for name, found in zip(read, doubtful, strict=True):
        confirmed = set(map(same_word, options.column(name).confirmed))
        for why, rows in (each for each in found if len(each[1])):
            texts = [tidy(text or "") for text in table.sources[name].texts.take(rows).to_pylist()]
            lines = dict(zip(texts[::-1], table.cells.lines[rows[::-1]].tolist(), strict=True))
            is_number = why == "far" and name not in table.times
            remote = remote_rows(table.frame[name].to_numpy(), rows) if is_number else rows < 0
            far_off = {text for text, is_remote in zip(texts, remote, strict=True) if is_remote}
            typos += [
                Typo(name, text, count, lines[text], why, text in far_off)
                for text, count in Counter(texts).items()
                if text and same_word(text) not in confirmed
            ]
    return typos


def far_by_column(typos: Iterable[Typo]) -> dict[str, list[Typo]]:
    """The implausible values of each column. Rare levels are pooled, and do little harm."""
    found: dict[str, list[Typo]] = {}
    for typo in typos:
        if typo.why == "far":
            found.setdefault(typo.column, []).append(typo)
    return found


def far_notice(typos: list[Typo], code: str = "implausible") -> Notice:
    """One notice for a column's implausible values."""
    examples = tuple(typo.text for typo in typos[:3])
    return Notice(code, typos[0].column, sum(typo.count for typo in typos), examples=examples)
