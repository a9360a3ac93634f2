"""One column's cells, looked at through their distinct values."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskcore.arrays import Bools, Floats, Ints
from riskcore.reading.numbers import Written, parse_number
from riskcore.reading.options import ColumnOptions
from riskcore.reading.table import Note
from riskcore.reading.words import is_missing, key, tidy

_CODE = re.compile(r"0\d+|\d{16,}")  # 007, or more digits than a number can hold
_ANSWERS = re.compile(r"\d{1,2}(, ?\d{1,2})+")
_FEW = 12  # distinct numbers; with no more, they may well be codes
_COMMON_MARKERS = pa.array(["NA", "N/A", "NaN", ".", "?", "NULL", " "], pa.large_string())


def plain_numbers(cells: pa.ChunkedArray) -> tuple[Floats, int] | None:
    """The values and the count of missing markers, if a direct cast reads every cell rightly."""
    marked = 0
    try:
        cells[:200].filter(pc.invert(pc.is_in(cells[:200], _COMMON_MARKERS))).cast(pa.float64())
        try:
            numbers = cells.cast(pa.float64())
        except pa.ArrowInvalid:
            unmarked = pc.if_else(pc.is_in(cells, _COMMON_MARKERS), None, cells)
            numbers = unmarked.cast(pa.float64())
            marked = unmarked.null_count - cells.null_count
    except pa.ArrowInvalid:
        return None
    values = np.concatenate([part.to_numpy(zero_copy_only=False) for part in numbers.chunks])
    low = np.fmin.reduce(values)
    high = np.fmax.reduce(values)
    if max(-low, high) >= 1e15:
        return None
    if (
        high >= 1
        and pc.any(pc.and_(pc.starts_with(cells, "0"), pc.greater_equal(numbers, 1))).as_py()
    ):
        return None  # such as 007
    return values, marked + int(np.isnan(values).sum()) - numbers.null_count


@dataclass(frozen=True)
class Distinct:
    """`texts` are tidy and never missing. A missing cell has the index −1."""

    texts: list[str]
    counts: Ints
    index: Ints
    notes: list[Note]

    @classmethod
    def of(
        cls, name: str, cells: pa.ChunkedArray, options: ColumnOptions, markers: Iterable[str]
    ) -> "Distinct":
        encoded = cells.fill_null("").dictionary_encode().combine_chunks()
        raw_index = np.asarray(encoded.indices)
        raw_counts = np.bincount(raw_index, minlength=len(encoded.dictionary))
        marked = {*map(_same, markers)}
        merge = {_same(a): b for a, b in options.merge.items()}
        position: dict[str, int] = {}
        positions = []
        changed: dict[str, list[int]] = {"missing": [], "blank": [], "merged": []}
        texts = [tidy(text) for text in encoded.dictionary.to_pylist()]
        for raw, text in enumerate(texts):
            if not text and options.blank_as is not None:
                text = options.blank_as
                changed["blank"].append(raw)
            elif merge and merge.get(_same(text), text) != text:
                text = merge[_same(text)]
                changed["merged"].append(raw)
            elif is_missing(text) or (marked and _same(text) in marked):
                changed["missing"] += [raw] if text else []
                positions.append(-1)
                continue
            positions.append(position.setdefault(text, len(position)))
        said = {
            "missing": "markers were read as missing",
            "blank": f"blank cells were read as “{options.blank_as}”",
            "merged": "values were replaced by their label, or merged into another level",
        }
        notes = [
            Note(
                said[what],
                name,
                int(raw_counts[raws].sum()),
                tuple(texts[r] for r in raws[:3] if texts[r]),
            )
            for what, raws in changed.items()
            if raws
        ]
        index = np.array(positions, dtype=np.int64)[raw_index]
        return cls(
            list(position), np.bincount(index + 1, minlength=len(position) + 1)[1:], index, notes
        )

    def note(self, text: str, name: str, which: Bools) -> list[Note]:
        """A note about the values that `which` marks, if there are any."""
        examples = tuple(self.texts[i] for i in np.flatnonzero(which)[:3])
        return [Note(text, name, int(self.counts[which].sum()), examples)] if examples else []

    def where(self, marks: Iterable[object]) -> Bools:
        return np.array([bool(mark) for mark in marks], dtype=bool)

    @cached_property
    def written(self) -> list[Written | None]:
        return [parse_number(text) for text in self.texts]

    @cached_property
    def unit(self) -> str:
        """The one unit that numbers are written with, unless it looks like part of a code."""
        numbers = [number for number in self.written if number]
        units = {number.unit.casefold(): number.unit for number in numbers if number.unit}
        if len(units) != 1 or any(n.joined and len(n.unit) == 1 for n in numbers):
            return ""
        return units.popitem()[1]

    @cached_property
    def is_number(self) -> Bools:
        return self.where(n and (not n.unit or self.unit) for n in self.written)

    @cached_property
    def lists_answers(self) -> bool:
        """Whether commas join several small codes, as in "1, 2" or "1,2,3"."""
        listed = self.where(map(_ANSWERS.fullmatch, self.texts))
        codes = self.where(re.fullmatch(r"\d{1,2}", text) for text in self.texts)
        return bool(listed.any() and (listed | codes).all() and codes.sum() <= 2 * _FEW)

    @cached_property
    def looks_numeric(self) -> bool:
        """Whether these are numbers with some stray words, rather than codes or categories."""
        probe = self.texts[:200]
        if len(probe) == 200 and not any(map(parse_number, probe)):
            return False
        numbers = self.counts[self.is_number].sum()
        total = self.counts[self.where(t.strip("-–—") for t in self.texts)].sum()
        strays = [text for text, known in zip(self.texts, self.is_number, strict=True) if not known]
        coded = any(map(_CODE.fullmatch, self.texts)) and not any(
            n and n.mark for n in self.written
        )
        if coded or not numbers or numbers < 0.6 * total:
            return False
        mixed = [text for text in strays if re.search(r"\d", text)]
        limits = self.where(n and n.limit for n in self.written)
        if limits.sum() == self.is_number.sum():  # bands such as <12 and >=12
            return False
        if self.is_number.sum() <= min(_FEW, numbers / 2):
            return (
                not (mixed or limits.any())
                and "none" not in map(key, strays)
                and numbers >= 0.95 * total
            )
        return sum(bool(re.fullmatch(r"[A-Za-z]\d[\d.]*|\d+[A-Za-z]", text)) for text in mixed) < 2

    @cached_property
    def marks(self) -> set[str]:
        """The decimal marks that the numbers prove."""
        known = (n for n, is_number in zip(self.written, self.is_number, strict=True) if is_number)
        return {number.mark for number in known if number and number.mark}


def _same(text: str) -> str:
    """Equal for 999 and 999.0, as for "Unknown" and "unknown"."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", key(text))
