"""Reading the records inside a window as tests and their results."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcore.arrays import Bools, Floats, Ints
from riskcore.detection_limits import SIDES, beyond
from riskcore.inputs.levels import same_word
from riskcore.inputs.marks import units_in
from riskcore.preparation.grouping import Batch
from riskcore.preparation.joined_columns import labels_of
from riskcore.preparation.table_steps import Records
from riskcore.preparation.windows import Inside, Numbers, Window
from riskcore.sources.cells import Joined
from riskcore.sources.further_tables import FurtherTable
from riskcore.sources.normalisation import is_missing, tidy
from riskcore.sources.numbers import WRITTEN_SIDES
from riskcore.sources.units import unit_key

_UNWANTED = -1
_UNNAMED = -2
_OF_SIGNS = re.compile(
    r"(?i)comparator|operator(?!.?(id|name))|qualifier(?!.?(concept|source))|^sign$"
)
_OMOP_SIGNS = {"4171756": "<", "4171754": "≤", "4171755": "≥", "4172704": ">"}
_SIGNS = WRITTEN_SIDES | {concept: SIDES[sign] for concept, sign in _OMOP_SIGNS.items()}
COUNTED = dict.fromkeys(("marker", "no_value", "no_answer"), "results_marker")
COUNTED |= {"limit": "results_limit", "unstated_unit": "results_unstated_unit"}


def _as_spelt(test: str) -> str:
    """Folds case and spaces, except in a Read code, where 44h6. is not 44H6."""
    is_code = re.match(r"\d[\dA-Za-z.]{3}\.(\d\d)?( \(|$)", test)
    return test[:5] + same_word(test[5:]) if is_code else same_word(test).replace("μ", "u")


def folded(test: str) -> str:
    """Folds a test's name and unit, so that “Pulse (bpm)” is “pulse (/min)”."""
    name, _, unit = test.rpartition(" (")
    if name and unit.endswith(")"):
        return f"{_as_spelt(name)} ({unit_key(unit[:-1])})"
    return _as_spelt(test)


class Tests:
    """Numbers the different names, whatever their case and spaces, and however a unit is spelt."""

    def __init__(self, learnt: Sequence[str]) -> None:
        """Spellings that a model has `learnt` as two tests stay two, since its risks rest on that."""
        self._learnt = set(map(_as_spelt, learnt))
        self._usual = {folded(name): _as_spelt(name) for name in reversed(learnt)}
        self.numbers: dict[str, int] = {}
        self.spellings: list[set[str]] = []
        self._parts: dict[int, tuple[str, str]] = {}

    def key(self, name: str) -> str:
        if _as_spelt(name) in self._learnt:
            return _as_spelt(name)
        return self._usual.get(folded(name), folded(name))

    def add(self, name: str, parts: tuple[str, str]) -> int:
        """`parts` are the record's own name and unit."""
        number = self.numbers.setdefault(self.key(name), len(self.numbers))
        self.spellings += [set()] if number == len(self.spellings) else []
        self.spellings[number].add(name)
        self._parts.setdefault(number, parts)
        return number

    def unit(self, name: str) -> str:
        return self._parts[self.find(name)][1]

    def in_other_units(self, name: str, others: Iterable[str]) -> list[str]:
        """Picks out those of these tests that are `name` but for its unit."""
        own = {folded(name), folded(name.rpartition(" (")[0])}
        return [each for each in others if folded(self._parts[self.find(each)][0]) in own]

    def find(self, name: str) -> int:
        return self.numbers.get(self.key(name), -1)

    @property
    def names(self) -> list[str]:
        return list(map(min, self.spellings))


class Results:
    """Turns records into numbers. A result in words is an odd item, whose value is the word's number."""

    def __init__(self, step: Records, table: FurtherTable, learnt: Joined) -> None:
        self._step = step
        self._presumed = learnt.presumed
        signs = (name for name in table.headings(step.reads) if _OF_SIGNS.search(name))
        self._signs = next(signs, None) if len(step.values) == 1 else None
        self._numbers = {name: Numbers(table) for name in step.values}
        self._only = set(map(folded, step.names))
        self._renamed = {folded(old): new for old, new in table.renamed.items()}
        self.tests = Tests(learnt.items)
        self._limits: dict[str, tuple[float, float]] = {}
        for name, (low, high) in step.limits.items():
            lowest, highest = self._limits.get(self.tests.key(name), (low, high))
            self._limits[self.tests.key(name)] = max(low, lowest), min(high, highest)
        self.passed_over: Counter[str] = Counter()  # the records of each test that is not wanted
        self._seen: dict[tuple[str, str], tuple[str, int]] = {}  # by a record's name and unit
        self.words: dict[str, int] = {}
        self.counts: Counter[str] = Counter()
        self.units: dict[int, set[str]] = {}  # that each test's results have written beside them

    def batches(self, window: Window) -> Iterator[Batch]:
        step = self._step
        for inside in window.records(
            [*filter(None, (step.name, step.unit, self._signs)), *step.values]
        ):
            for column in step.values or [""]:
                tests = self._tests(inside, column or step.table)
                values, worded = self._values(inside, column, tests)
                self.counts["results_unnamed"] += int((tests == _UNNAMED).sum())
                used = (tests >= 0) & ~np.isnan(values)
                for name, code in self._presumed:
                    coded = used & ~worded & (tests == self.tests.find(name)) & (values == code)
                    self.counts["results_marker"] += int(coded.sum())
                    used &= ~coded
                if self._limits:
                    ends = [self._limits.get(key, (-np.inf, np.inf)) for key in self.tests.numbers]
                    low, high = np.array([*ends, (0, 0), (0, 0)]).T
                    beyond = used & ~worded & ((values < low[tests]) | (values > high[tests]))
                    self.counts["results_beyond"] += int(beyond.sum())
                    used &= ~beyond
                values = self._signed(inside, values, used & ~worded) if self._signs else values
                batch = (inside.rows, 2 * tests + worded, inside.times, values)
                yield batch if used.all() else tuple(each[used] for each in batch)  # type: ignore[misc]

    def _signed(self, inside: Inside, values: Floats, are_numbers: Bools) -> Floats:
        """Joins results to the sign that a column of its own has for them, as OMOP's operator does."""
        coded = inside.columns[str(self._signs)]
        sides = np.array([_SIGNS.get(text, 0) for text in labels_of(coded)])[coded.index]
        rows = np.flatnonzero(are_numbers & (sides != 0))
        self.counts["results_limit"] += len(rows)
        values[rows] = list(map(beyond, values[rows].tolist(), sides[rows].tolist()))
        return values

    def _tests(self, inside: Inside, default: str) -> Ints:
        step = self._step
        names, index = [default], np.zeros(len(inside.rows), dtype=np.int64)
        if step.name:
            names, index = labels_of(inside.columns[step.name]), inside.columns[step.name].index
        units = [""]
        cases = np.arange(len(names))
        if step.unit:
            units = ["" if is_missing(u) else u for u in labels_of(inside.columns[step.unit])]
            index, cases = pd.factorize(index * len(units) + inside.columns[step.unit].index)

        def number(name: str, unit: str, records: int) -> int:
            if (name, unit) not in self._seen:
                self._seen[name, unit] = self._test(name, unit)
            full, found = self._seen[name, unit]
            if records and found == _UNWANTED:
                self.passed_over[full] += records
            return found

        counts = np.bincount(index, minlength=len(cases)).tolist()
        found = [
            number(names[case // len(units)], units[case % len(units)], count)
            for case, count in zip(cases, counts, strict=True)
        ]
        return np.array(found, dtype=np.int64)[index]

    def _test(self, name: str, unit: str) -> tuple[str, int]:
        """A test's full name, and its number."""
        full = f"{name} ({unit})" if unit else name
        full = self._renamed.get(folded(full), full)
        spellings = {folded(each) for each in (name, full, full.rpartition(" (")[0])}
        taken = full and (not self._only or self._only & spellings)
        if not (name and taken):
            return full, _UNWANTED if name else _UNNAMED
        return full, self.tests.add(full, (name, unit))

    def _values(self, inside: Inside, column: str, tests: Ints) -> tuple[Floats, Bools]:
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
            elif mark.code in COUNTED:
                uses = np.bincount(coded.index, minlength=len(values))
                self.counts[COUNTED[mark.code]] += int(uses[mark.rows].sum())
            if mark.code == "unstated_unit":
                self._note_units(units_in(mark, len(values))[coded.index], tests)
        return values[coded.index], worded[coded.index]

    def _note_units(self, units: NDArray[np.object_], tests: Ints) -> None:
        written = pd.DataFrame({"test": tests, "unit": units}).dropna().drop_duplicates()
        for test, unit in written[written["test"] >= 0].itertuples(index=False):
            self.units.setdefault(test, set()).add(unit_key(unit))
