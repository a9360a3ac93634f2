"""Matching a further table's keys to the rows of the main table."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Ints
from riskcore.errors import InputError
from riskcore.inputs.values import level_text
from riskcore.notices import Notice
from riskcore.sources.cells import Column
from riskcore.sources.further_tables import Coded
from riskcore.sources.normalisation import is_missing, tidy

_NONE = -1
_ENOUGH_TO_TELL = 20  # patients; so many without any match mean the wrong file or column


class Memo(dict[str | None, Any]):
    """Works each different cell out once, however many parts of a file hold it."""

    def __init__(self, work_out: Callable[[str], object]) -> None:
        self._work_out = work_out

    def __missing__(self, text: str | None) -> object:
        self[text] = found = self._work_out(tidy(text or ""))
        return found

    def of(self, column: Column, dtype: type = float) -> Any:
        texts = column.texts.to_numpy().tolist()
        return np.array(list(map(self.__getitem__, texts)), dtype=dtype)


def _loosely(key: str) -> str:
    return key.casefold().lstrip("0") if key.strip("0") else "0"


class Keys:
    def __init__(self, table: str, column: Column, expected: bool) -> None:
        """`expected` says that most patients should be in the table, which is not so with codes."""
        self._expected = expected
        self._table = table
        self._name = column.name
        texts, index = column.distinct()
        spelt = pd.Series([None if is_missing(text) else level_text(text) for text in texts])
        numbers, keys = pd.factorize(spelt)
        self._of_row = numbers[index]
        self._known = {key: number for number, key in enumerate(keys.tolist())}
        self._spellings: dict[int, set[str]] = {}
        self._memo = Memo(self._find)
        self._sizes = np.bincount(self._of_row[self._of_row >= 0], minlength=len(keys))
        self._rows = np.argsort(self._of_row, kind="stable")[int(self.blank.sum()) :]
        self._unmatched = 0

    def __len__(self) -> int:
        return len(self._of_row)

    @property
    def blank(self) -> Bools:
        return self._of_row < 0

    @cached_property
    def _alike(self) -> dict[str, int]:
        """A spreadsheet drops the zeros of 007 from one table and not from the other."""
        uses = Counter(map(_loosely, self._known))
        return {_loosely(k): n for k, n in self._known.items() if uses[_loosely(k)] == 1}

    def _find(self, text: str) -> int:
        if is_missing(text):
            return _NONE
        key = level_text(text)
        number = self._known[key] if key in self._known else self._alike.get(_loosely(key), _NONE)
        if number != _NONE:
            self._spellings.setdefault(number, set()).add(key)
        return number

    def pairs(self, keys: Coded) -> tuple[Ints | slice, Ints]:
        """Gives each record that matches, and its row. A key that several rows have goes to each."""
        known = self._memo.of(keys.distinct, np.int64)
        if len(self._rows) == len(self._sizes) and (known >= 0).all():
            return slice(None), self._rows[known][keys.index]
        numbers = known[keys.index]
        records = np.flatnonzero(numbers >= 0)
        self._unmatched += len(numbers) - len(records)
        numbers = numbers[records]
        if len(self._rows) == len(self._sizes):
            return records, self._rows[numbers]
        sizes = self._sizes[numbers]
        within = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        starts = np.cumsum(self._sizes) - self._sizes
        return np.repeat(records, sizes), self._rows[np.repeat(starts[numbers], sizes) + within]

    def notices(self, has_any: Bools, training: bool) -> list[Notice]:
        """Reports on the keys, once all are read. `has_any` marks the rows that got something."""
        if both := next((sorted(each) for each in self._spellings.values() if len(each) > 1), None):
            raise InputError(
                f"The table “{self._table}” has both “{both[0]}” and “{both[1]}” as keys, which may "
                "be one patient or two. Write each key as the main table does."
            )
        if not self._spellings and (training or len(self._known) >= _ENOUGH_TO_TELL):
            raise InputError(
                f"No key in the table “{self._table}” matches “{self._name}” in the main table. "
                "Check that both files are of the same patients, and that these are the key columns."
            )
        lacking = "mostly_no_records" if self._expected and has_any.mean() < 0.5 else "no_records"
        counts = {
            "keys_unmatched": self._unmatched,
            "keys_respelt": sum(min(each) not in self._known for each in self._spellings.values()),
            "keys_repeated": int(self._sizes[self._sizes > 1].sum()),
            "keys_blank": int(self.blank.sum()),
            lacking: int((~has_any).sum()),
        }
        values: dict[str, Any] = {"table": self._table, "key": self._name}
        return [Notice(code, None, count, values) for code, count in counts.items() if count]
