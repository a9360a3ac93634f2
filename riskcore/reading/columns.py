"""Giving each column its kind and its values."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from riskcore.arrays import Floats
from riskcore.errors import InputError
from riskcore.reading.cells import Distinct, plain_numbers
from riskcore.reading.dates import FIRST_YEAR_OF_TWO_DIGITS, WrittenDate, from_number, parse_date
from riskcore.reading.numbers import parse_number
from riskcore.reading.options import ColumnOptions, ReadOptions
from riskcore.reading.suggestions import (
    suggest_blank_as_no,
    suggest_date_order,
    suggest_dates,
    suggest_labelled_codes,
    suggest_missing_codes,
)
from riskcore.reading.table import Column, Kind, Note, Suggestion
from riskcore.reading.words import NO, YES, key

_GROUPED = r"^-?[1-9]\d{0,2}\.\d{3}$"


@dataclass
class Source:
    """One column on its way from text to values."""

    name: str
    cells: pa.ChunkedArray
    options: ColumnOptions
    markers: tuple[str, ...]
    exact: bool  # whether the file stores it as numbers, so that a point is a decimal point
    codes: dict[str, str]
    plain: Floats | None = None
    notes: list[Note] = field(default_factory=list)
    suggestions: list[Suggestion] = field(default_factory=list)
    unit: str = ""
    _distinct: Distinct | None = None

    def __post_init__(self) -> None:
        options = self.options
        labelled = self.codes and options.kind in (None, "category")
        if labelled and set(self.distinct.texts) <= {*self.codes, *options.merge.values()}:
            merge = {code: options.merge.get(text, text) for code, text in self.codes.items()}
            self.options = replace(options, kind="category", merge=merge)
            self._distinct = None
            self.notes = []
            return
        untouched = not options.merge and options.blank_as is None
        if (
            untouched
            and options.kind in (None, "number", "flag")
            and (read := plain_numbers(self.cells))
        ):
            self.plain, marked = read
            numbers = [n.with_point for n in map(parse_number, self.markers) if n]
            for number in set(numbers):
                marked += int((chosen := self.plain == number).sum())
                self.plain[chosen] = np.nan
            self.notes = [Note("markers were read as missing", self.name, marked)] if marked else []

    @property
    def distinct(self) -> Distinct:
        if self._distinct is None:
            self._distinct = Distinct.of(self.name, self.cells, self.options, self.markers)
            self.notes = list(self._distinct.notes)
        return self._distinct

    def proven_marks(self) -> set[str]:
        if self.plain is not None:
            head = self.cells[:500]
            proof = pc.and_not(
                pc.match_substring_regex(head, r"\d\.\d"), pc.match_substring_regex(head, _GROUPED)
            )
            return {"."} if self.exact or pc.any(proof).as_py() else set()
        numeric = self.options.kind in ("number", "flag") or (
            self.options.kind is None and self.distinct.looks_numeric
        )
        return self.distinct.marks if numeric and not self.distinct.lists_answers else set()


def type_columns(sources: list[Source], plan: ReadOptions) -> list[tuple[pd.Series, Column]]:
    """What one column leaves open, such as the decimal mark, the others may settle."""
    marks = {mark for source in sources for mark in source.proven_marks()}
    if plan.decimal:
        marks = {plan.decimal}
    typed = []
    for source in sources:
        values, kind = _type(source, plan, marks)
        missing = int(values.isna().sum())
        if missing == len(values):
            kind = "empty"
        options = source.options
        column = Column(
            source.name,
            kind,
            missing,
            options.label,
            options.unit or source.unit,
            source.codes if isinstance(values.dtype, pd.CategoricalDtype) else {},
        )
        typed.append((values, column))
    return typed


def _type(source: Source, plan: ReadOptions, marks: set[str]) -> tuple[pd.Series, Kind]:
    chosen = source.options.kind
    if source.plain is not None and not _may_group_thousands(source, plan, marks):
        return _as_number(source, source.plain)
    distinct = source.distinct
    if chosen in ("number", "flag") or (chosen is None and _is_numeric(distinct, plan, marks)):
        return _as_number(source, _numbers(source, plan, marks))
    if chosen in (None, "date") and (dates := _dates(source)) is not None:
        return dates
    known = distinct.counts.sum()
    if chosen == "text" or (chosen is None and len(distinct.texts) > max(20, known / 2)):
        return _as_text(distinct), "text"
    return _as_levels(source)


def _is_numeric(distinct: Distinct, plan: ReadOptions, marks: set[str]) -> bool:
    if not distinct.texts:
        return True
    if all(key(text) in YES | NO for text in distinct.texts):
        return bool(distinct.is_number.all())
    if distinct.lists_answers and not plan.decimal:
        listed = distinct.where("," in text for text in distinct.texts)
        parts = {part for text in distinct.texts for part in re.split(", ?", text)}
        rare = distinct.counts[listed].sum() < 0.3 * distinct.counts.sum()
        if "," not in marks and rare and parts <= set(distinct.texts):
            return False
    return distinct.looks_numeric


def _may_group_thousands(source: Source, plan: ReadOptions, marks: set[str]) -> bool:
    """Whether 1.234 in a column of plain numbers could be a thousand and more."""
    if source.exact or plan.decimal == "." or ("," not in marks and plan.separator != ";"):
        return False
    pointed = source.cells.filter(pc.match_substring_regex(source.cells, r"\d\.\d"))
    return len(pointed) > 0 and bool(pc.all(pc.match_substring_regex(pointed, _GROUPED)).as_py())


def _decimal_mark(source: Source, plan: ReadOptions, marks: set[str]) -> str | None:
    distinct = source.distinct
    open_ = distinct.is_number & distinct.where(n and n.ambiguous for n in distinct.written)
    own = {"."} if source.exact else distinct.marks
    if not open_.any() or (plan.decimal and not source.exact):
        return plan.decimal
    if len(own) == 1 or (not own and len(marks) == 1):
        return min(own or marks)
    example = distinct.texts[int(open_.argmax())]
    hundreds = any(re.fullmatch(r"\d{3}", text) for text in distinct.texts)
    if "." in example and not marks and not (plan.separator == ";" and hundreds):
        return "."
    raise InputError(
        f"In the column “{source.name}”, {example} could have a decimal mark or a thousands "
        "separator. Say whether the file's decimal mark is a point or a comma (--decimal)."
    )


def _numbers(source: Source, plan: ReadOptions, marks: set[str]) -> Floats:
    distinct = source.distinct
    name = source.name
    mark = _decimal_mark(source, plan, marks)
    written = distinct.written
    known = distinct.is_number
    values = np.array(
        [n.value(mark) if n and ok else np.nan for n, ok in zip(written, known, strict=True)]
    )
    if source.options.kind == "flag":
        values[distinct.where(key(text) in YES for text in distinct.texts)] = 1
        values[distinct.where(key(text) in NO for text in distinct.texts)] = 0
    stray = np.isnan(values)
    source.unit = distinct.unit
    wrong = distinct.counts[stray & distinct.where(t.strip("-–—") for t in distinct.texts)].sum()
    if wrong >= 5 and wrong > distinct.counts.sum() / 2:
        raise InputError(
            f"The column “{name}” must hold numbers, but mostly holds text, such as "
            f"“{distinct.texts[int(stray.argmax())][:40]}”. Correct it, or check that it is the right column."
        )
    comma = distinct.where(
        n and "," in t and (n.mark or mark) == ","
        for n, t in zip(written, distinct.texts, strict=True)
    )
    grouping = distinct.where(
        n and re.search(r"\d[. '’]\d" if (n.mark or mark) == "," else r"\d[, '’]\d", t)
        for n, t in zip(written, distinct.texts, strict=True)
    )
    for text, which in (
        ("a comma was read as the decimal mark", comma & known),
        ("thousands separators were removed", grouping & known),
        (
            "a value beyond a limit was read as that limit",
            distinct.where(n and n.limit for n in written) & known,
        ),
        (
            f"the unit “{distinct.unit}” was removed",
            distinct.where(n and n.unit for n in written) & known,
        ),
        ("text among the numbers was read as missing", stray),
    ):
        source.notes += distinct.note(text, name, which)
    return np.r_[values, np.nan][distinct.index]


def _as_number(source: Source, values: Floats) -> tuple[pd.Series, Kind]:
    known = values[~np.isnan(values)]
    labelled = suggest_labelled_codes(source.name, known, source.codes, source.options)
    source.suggestions += labelled or suggest_missing_codes(source.name, known, source.options)
    if not len(known):
        return pd.Series(values), "empty"
    source.suggestions += suggest_dates(source.name, known, source.options)
    low = known.min()
    high = known.max()
    if low == high == 1:
        source.suggestions += suggest_blank_as_no(
            source.name, "1", source.cells.null_count, source.options
        )
    two = low < high and ((known == low) | (known == high)).all()
    return pd.Series(values, copy=False), "binary" if two else "number"


def _dates(source: Source) -> tuple[pd.Series, Kind] | None:
    distinct = source.distinct
    name = source.name
    forced = source.options.kind == "date"
    if not forced and not any(map(parse_date, distinct.texts[:20])):
        return None
    dates = [parse_date(text) or (from_number(text) if forced else None) for text in distinct.texts]
    if not forced and distinct.counts[distinct.where(dates)].sum() < 0.6 * distinct.counts.sum():
        return None
    found: list[WrittenDate] = [date for date in dates if date]
    proofs = {
        date.month_first is None for date in found if not (date.day_first and date.month_first)
    }
    day_first = min(proofs) if len(proofs) == 1 else source.options.day_first
    open_ = distinct.where(
        d and d.day_first and d.month_first and d.day_first != d.month_first for d in dates
    )
    if day_first is None and open_.any():
        source.suggestions.append(
            suggest_date_order(distinct.note("", name, open_)[0], source.options)
        )
        return _as_text(distinct), "text"
    values = [
        d and ((d.day_first or d.month_first) if day_first else (d.month_first or d.day_first))
        for d in dates
    ]
    years = f"{FIRST_YEAR_OF_TWO_DIGITS} to {FIRST_YEAR_OF_TWO_DIGITS + 99}"
    for text, which in (
        (f"dates were read with the {'day' if day_first else 'month'} first", open_),
        (
            f"two-digit years were read as {years}",
            distinct.where(d and d.short_year for d in dates),
        ),
        ("text among the dates was read as missing", ~distinct.where(dates)),
    ):
        source.notes += distinct.note(text, name, which)
    return pd.Series(np.array([*values, None], dtype="datetime64[s]")[distinct.index]), "date"


def _as_text(distinct: Distinct) -> pd.Series:
    return pd.Series(pd.array([*distinct.texts, None], dtype="str").take(distinct.index))


def _as_levels(source: Source) -> tuple[pd.Series, Kind]:
    """Spellings of one level take the commonest one."""
    distinct = source.distinct
    keys = [
        re.sub(r"^(-?[1-9]\d*|0)\.0+$", r"\1", key(text)).replace(", ", ",")
        for text in distinct.texts
    ]
    if set(keys) <= YES | NO and set(keys) & YES and set(keys) & NO:
        keys = [str(word in YES) for word in keys]
    spelling: dict[str, str] = {}
    for position in np.argsort(-distinct.counts, kind="stable"):
        spelling.setdefault(keys[position], distinct.texts[position])
    levels = sorted(spelling.values())
    code = {level: index for index, level in enumerate(levels)}
    respelt = distinct.where(
        spelling[k] != text for k, text in zip(keys, distinct.texts, strict=True)
    )
    source.notes += distinct.note(
        "other spellings of a level were merged with it", source.name, respelt
    )
    if len(levels) == 1 and key(levels[0]) in YES | {"x", "checked"}:
        source.suggestions += suggest_blank_as_no(
            source.name, levels[0], source.cells.null_count, source.options
        )
    codes = np.array([*(code[spelling[k]] for k in keys), -1])[distinct.index]
    values = pd.Series(pd.Categorical.from_codes(codes, pd.Index(levels, dtype="str")))
    return values, "binary" if len(levels) == 2 else "category"
