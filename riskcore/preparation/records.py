"""Summaries of each patient's results, as columns."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from riskcore.arrays import Bools, Floats, Ints
from riskcore.errors import InputError
from riskcore.inputs.doubts import implausible
from riskcore.inputs.levels import same_word
from riskcore.inputs.suggestions import _far_codes
from riskcore.notices import Notice
from riskcore.preparation.further import Records
from riskcore.preparation.grouping import Batch, grouped
from riskcore.preparation.windows import Inside, Numbers, Window
from riskcore.reading.cells import Column, Joined
from riskcore.reading.limits import check_shape
from riskcore.reading.options import ColumnOptions
from riskcore.reading.tables import Coded, FurtherTable
from riskcore.reading.words import is_missing, tidy
from riskcore.text import number_text, quoted

MOST_TESTS = 200
_MOST_NAMED = 8
_OF_WORDS = ("first", "last", "count")


@dataclass(frozen=True)
class Made:
    columns: list[Column]
    learnt: Joined
    has_any: Bools  # for each row of the main table
    notices: list[Notice]


class Items:
    """Numbers the different names, whatever their case and spaces."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self.names: list[str] = []

    def add(self, name: str) -> int:
        number = self.numbers.setdefault(same_word(name), len(self.names))
        self.names[number : number + 1] = [min(self.names[number : number + 1] + [name])]  # noqa: RUF005
        return number

    def find(self, name: str) -> int:
        return self.numbers.get(same_word(name), -1)


def labels_of(coded: Coded) -> list[str]:
    """Gives each different cell as people know it, and "" for a missing one."""
    texts = (tidy(text or "") for text in coded.distinct.texts.to_pylist())
    return ["" if is_missing(text) else coded.distinct.codes.get(text, text) for text in texts]


def column_of_numbers(name: str, values: Floats) -> Column:
    texts = pa.array(values, from_pandas=True).cast(pa.string())
    return Column(pa.chunked_array([texts]), name, computed=True)


def named(table: str, code: str, names: list[str], count: int = 0) -> list[Notice]:
    shown = quoted(names[:_MOST_NAMED]) + f" and {len(names) - _MOST_NAMED} more" * (
        len(names) > _MOST_NAMED
    )
    return [Notice(code, None, count, {"table": table, "names": shown})] if names else []


class _Results:
    """Turns records into numbers. A result in words is an odd item, whose value is the word's number."""

    def __init__(self, step: Records, table: FurtherTable) -> None:
        self._step = step
        self._numbers = {name: Numbers(table) for name in step.values}
        self._only = set(map(same_word, step.names))
        self._limits = {same_word(name): ends for name, ends in step.limits.items()}
        self.tests = Items()
        self.words: dict[str, int] = {}
        self.counts: Counter[str] = Counter()

    def batches(self, window: Window) -> Iterator[Batch]:
        step = self._step
        for inside in window.records([*filter(None, (step.name, step.unit)), *step.values]):
            for column in step.values or [""]:
                tests = self._tests(inside, column or step.table)
                values, worded = self._values(inside, column)
                used = (tests >= 0) & ~np.isnan(values)
                if self._limits:
                    ends = [self._limits.get(key, (-np.inf, np.inf)) for key in self.tests.numbers]
                    low, high = np.array([*ends, (0, 0)]).T
                    beyond = used & ~worded & ((values < low[tests]) | (values > high[tests]))
                    self.counts["results_beyond"] += int(beyond.sum())
                    used &= ~beyond
                batch = (inside.rows, 2 * tests + worded, inside.times, values)
                yield batch if used.all() else tuple(each[used] for each in batch)  # type: ignore[misc]

    def _tests(self, inside: Inside, default: str) -> Ints:
        step = self._step
        names, index = [default], np.zeros(len(inside.rows), dtype=np.int64)
        if step.name:
            names, index = labels_of(inside.columns[step.name]), inside.columns[step.name].index
        units = [""]
        cases = np.arange(len(names))
        if step.unit:
            units = labels_of(inside.columns[step.unit])
            index, cases = pd.factorize(index * len(units) + inside.columns[step.unit].index)

        def number(name: str, unit: str) -> int:
            full = f"{name} ({unit})" if unit else name
            taken = not self._only or self._only & {same_word(name), same_word(full)}
            return self.tests.add(full) if name and taken else -1

        found = [number(names[case // len(units)], units[case % len(units)]) for case in cases]
        return np.array(found, dtype=np.int64)[index]

    def _values(self, inside: Inside, column: str) -> tuple[Floats, Bools]:
        if not column:
            return np.zeros(len(inside.rows)), np.zeros(len(inside.rows), dtype=bool)
        coded = inside.columns[column]
        values, marks = self._numbers[column].of(replace(coded.distinct, name="", unit=""))
        worded = np.zeros(len(values), dtype=bool)
        for mark in marks:
            if mark.code == "unreadable" and mark.texts is not None:
                words = (tidy(text) for text in mark.texts.to_pylist())
                values[mark.rows] = [self.words.setdefault(w, len(self.words)) for w in words]
                worded[mark.rows] = True
            elif mark.code in ("marker", "limit", "unstated_unit"):
                uses = np.bincount(coded.index, minlength=len(values))
                self.counts[f"results_{mark.code}"] += int(uses[mark.rows].sum())
        return values[coded.index], worded[coded.index]


def summarise(
    step: Records, table: FurtherTable, window: Window, rows: int, learnt: Joined | None
) -> Made:
    """Makes the columns of the tests that were `learnt` or, in training, of the commonest."""
    results = _Results(step, table)
    found = grouped(results.batches(window), [*step.summaries, "count", "min", "max"])
    tests = results.tests
    order = np.argsort(found["item"], kind="stable")
    edges = np.searchsorted(found["item"], np.arange(2 * len(tests.names) + 1), sorter=order)

    def groups(name: str, worded: bool) -> Ints:
        item = 2 * tests.find(name) + worded
        return order[edges[item] : edges[item + 1]] if item >= 0 else order[:0]

    def records(name: str, worded: bool) -> int:
        return int(found["count"][groups(name, worded)].sum())

    patients = {name: len(groups(name, False)) + len(groups(name, True)) for name in tests.names}
    present = sorted((name for name in patients if patients[name]), key=lambda n: (-patients[n], n))
    notices = []
    if learnt is None:
        if absent := [n for n in step.limits if tests.find(n) < 0] + [
            n
            for n in step.names
            if not any(
                same_word(n) in (same_word(t), same_word(t.rpartition(" (")[0])) for t in present
            )
        ]:
            raise InputError(
                f"The table “{step.table}” has no result of {quoted(absent[:8])} inside the window."
            )
        chosen = tuple(sorted(present[:MOST_TESTS], key=str.casefold))
        learnt = Joined(
            (), chosen, tuple(n for n in chosen if records(n, True) > records(n, False))
        )
        notices += named(step.table, "tests_too_many", present[MOST_TESTS:], MOST_TESTS)
        notices += _doubts(step.table, found, {n: groups(n, False) for n in chosen})
    else:
        known = set(map(same_word, learnt.items))
        lacking = [name for name in learnt.items if not records(name, False) + records(name, True)]
        notices += named(step.table, "tests_absent", lacking)
        notices += named(step.table, "tests_new", [n for n in present if same_word(n) not in known])
    check_shape(rows, len(learnt.items) * len(step.summaries))
    words = np.array(list(results.words), dtype=object)
    columns = []
    for name in learnt.items:
        numbers, worded = groups(name, False), groups(name, True)
        for summary in step.summaries:
            heading = f"{step.prefix}{name}_{summary}"
            if name not in learnt.worded:
                columns.append(_of_numbers(heading, summary, found, numbers, window.unplaced))
            elif summary in _OF_WORDS:
                columns.append(
                    _of_words(heading, summary, found, numbers, worded, words, window.unplaced)
                )
    numeric = [name for name in learnt.items if name not in learnt.worded]
    stray = [name for name in numeric if records(name, True)]
    notices += named(step.table, "results_worded", stray, sum(records(n, True) for n in stray))
    notices += named(step.table, "tests_worded", list(learnt.worded))
    notices += [
        Notice(code, None, results.counts[code], {"table": step.table})
        for code in ("results_marker", "results_limit", "results_unstated_unit", "results_beyond")
        if results.counts[code]
    ]
    return Made(columns, learnt, np.bincount(found["row"], minlength=rows) > 0, notices)


def _of_numbers(
    heading: str, summary: str, found: dict[str, Any], at: Ints, unplaced: Bools
) -> Column:
    values = np.where(unplaced, np.nan, 0.0 if summary == "count" else np.nan)
    values[found["row"][at]] = found[summary][at]
    if summary == "mean":  # the last digits would depend on the order of the rows
        with np.errstate(all="ignore"):
            scale = 10.0 ** (11 - np.floor(np.log10(np.abs(values))))
            values = np.where(
                (scale >= 1) & (scale < 1e22), np.round(values * scale) / scale, values
            )
    return column_of_numbers(heading, values)


def _of_words(
    heading: str,
    summary: str,
    found: dict[str, Any],
    numbers: Ints,
    worded: Ints,
    words: Any,
    unplaced: Bools,
) -> Column:
    """Summarises a test such as a dipstick's, in which a number is one more word."""
    both = np.r_[numbers, worded]
    if summary == "count":
        counts = np.bincount(found["row"][both], found["count"][both], len(unplaced))
        return column_of_numbers(heading, np.where(unplaced, np.nan, counts))
    texts = np.array(
        [*map(number_text, found[summary][numbers]), *words[found[summary][worded].astype(int)]],
        dtype=object,
    )
    turn = np.argsort(
        -found["start"][both] if summary == "first" else found["end"][both], kind="stable"
    )
    cells = np.full(len(unplaced), None, dtype=object)
    cells[found["row"][both][turn]] = texts[turn]
    return Column(pa.chunked_array([pa.array(cells, pa.string())]), heading, computed=True)


def _doubts(table: str, found: dict[str, Any], tests: dict[str, Ints]) -> list[Notice]:
    """Looks for codes and typing errors in the records, since no summary could be mended alone."""
    coded: dict[int, list[str]] = {}
    far = []
    for name, at in tests.items():
        at = at[np.argsort(found["row"][at])][:20_000]
        ends = np.r_[found["min"][at], found["max"][at]]
        codes = [
            c
            for each in _far_codes(name, ends, ColumnOptions())
            if (c := int(str(each.notice.values["code"])))
        ]
        for code in codes:
            coded.setdefault(code, []).append(name)
        far += [name] * bool(implausible(ends[~np.isin(ends, codes)]).any())
    return [
        *(
            replace(notice, values=notice.values | {"code": str(code)})
            for code, names in coded.items()
            for notice in named(table, "results_far_code", names)
        ),
        *named(table, "results_implausible", far),
    ]
