"""Evidence on what a training column holds, from its distinct values."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from riskcore.arrays import Bools, Ints
from riskcore.inputs.conversion import CellReader
from riskcore.inputs.schema import Input
from riskcore.sources.cells import Column
from riskcore.sources.missing_values import says_no_value
from riskcore.sources.normalisation import key
from riskcore.sources.numbers import Written, parse_number
from riskcore.sources.units import is_unit

_CODE = re.compile(r"0\d+|-?\d{16,}")  # 007, or more digits than a number can hold
_ANSWERS = re.compile(r"\d{1,2}(, ?\d{1,2})*")
_FEW_WORDS = 5  # among many different numbers, they say why there is none
_FEW = 12  # distinct numbers; with no more, they may well be codes
_NINES = str.maketrans("012345678", "9" * 9)


def _shape(text: str) -> str:
    """Writes a bare number in nines, but for its first digit: a zero there shows that it has no thousands."""
    nines = text.translate(_NINES)
    if nines.strip("-9.,") or len(text) > 99:
        return text
    start = 1 + text.startswith("-")
    return text[:start] + nines[start:]


@dataclass(frozen=True)
class Distinct:
    """A column's values after the user's corrections, without the missing ones."""

    texts: list[str]
    counts: Ints

    @classmethod
    def of(cls, input: Input, column: Column) -> "Distinct":
        """Counts a column's values, once they are corrected as `input` says."""
        reader = CellReader(input, column)
        texts, index = column.distinct()
        counts: Counter[str] = Counter()
        for text, count in zip(texts, np.bincount(index).tolist(), strict=True):
            if corrected := reader.corrected(text)[0]:
                counts[corrected] += count
        return cls(list(counts), np.array(list(counts.values()), dtype=np.int64))

    def valued(self) -> "Distinct":
        """Leaves out words such as "Not done", which say nothing about the kind of the other cells."""
        kept = ~self.where(map(says_no_value, self.texts))
        return Distinct(list(compress(self.texts, kept)), self.counts[kept]) if kept.any() else self

    def where(self, marks: Iterable[object]) -> Bools:
        """Turns one answer for each value into a mask."""
        return np.fromiter(map(bool, marks), bool)

    @cached_property
    def written(self) -> list[Written | None]:
        """How each is written as a number, or None. The value in it is that of its `_shape`."""
        shapes = list(map(_shape, self.texts))
        found = {shape: parse_number(shape) for shape in set(shapes)}
        return [found[shape] for shape in shapes]

    @cached_property
    def unit(self) -> str:
        """The unit that most of the numbers are written with, if there is one."""
        units: Counter[str] = Counter()
        for number, count in zip(self.written, self.counts.tolist(), strict=True):
            if number:
                units[number.unit or (number.flag if is_unit(number.flag) else "")] += count
        unit = max(units, key=units.__getitem__, default="")
        alike = sum(count for other, count in units.items() if key(other) == key(unit))
        flags = {key(number.flag) for number in self.written if number and number.flag}
        return unit if 2 * alike > units.total() and not {"h", "l"} <= flags else ""

    @cached_property
    def is_number(self) -> Bools:
        """Which values are numbers. Several units at once, as in doses, make a column of categories."""
        units = {key(number.unit) for number in self.written if number and number.unit}
        main = self.where(n and n.unit and key(n.unit) == key(self.unit) for n in self.written)
        nearly_all = self.counts[main].sum() >= 0.9 * self.counts.sum()
        own = units if len(units) == 1 or nearly_all else set()
        coded = any(number and number.like_a_code and not number.flag for number in self.written)
        return self.where(
            number
            and (key(number.unit) in own and not coded if number.unit else not number.like_a_code)
            for number in self.written
        )

    @cached_property
    def lists_answers(self) -> bool:
        """Whether commas join several small codes, as in "1, 2" or "1,2,3"."""
        if not all(map(_ANSWERS.fullmatch, self.texts)):
            return False
        codes = sum("," not in text for text in self.texts)
        return codes < len(self.texts) and codes <= 2 * _FEW

    @cached_property
    def looks_numeric(self) -> bool:
        """Whether these are numbers with some stray words, rather than codes or categories."""
        probe = self.texts[:200]
        if len(probe) == 200 and not any(map(parse_number, probe)):
            return False
        numbers = self.counts[self.is_number].sum()
        total = self.counts[self.where(t.strip("-–—") for t in self.texts)].sum()
        strays = list(compress(self.texts, (~self.is_number).tolist()))
        has_marks = any(n and n.mark for n in self.written)
        coded = not has_marks and any(map(_CODE.fullmatch, self.texts))
        mixed = [text for text in strays if re.search(r"\d", text)]
        measured = self.is_number.sum() > _FEW and len(strays) <= _FEW_WORDS and not mixed
        if coded or not numbers or (numbers < 0.6 * total and not measured):
            return False
        limits = self.where(n and n.limit for n in self.written)
        if limits.sum() == self.is_number.sum():  # bands such as <12 and >=12
            return False
        if self.is_number.sum() <= min(_FEW, numbers / 2):
            are_grades = mixed or limits.any() or "none" in map(key, strays)
            return not are_grades and numbers >= 0.95 * total
        return sum(bool(re.fullmatch(r"[A-Za-z]\d[\d.]*|\d+[A-Za-z]", text)) for text in mixed) < 2

    @cached_property
    def marks(self) -> set[str]:
        """The decimal marks that the numbers prove."""
        known = compress(self.written, self.is_number.tolist())
        return {number.mark for number in known if number and number.mark}
