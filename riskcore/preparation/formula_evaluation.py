"""Working a formula out for every row. What an operation does depends on the columns' inputs alone."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Floats
from riskcore.errors import InputError
from riskcore.inputs.conditions import iso_date
from riskcore.inputs.levels import Levels, same_word, says_yes
from riskcore.inputs.schema import Input
from riskcore.inputs.table import Table, find_column
from riskcore.inputs.values import level_text
from riskcore.notices import Notice
from riskcore.preparation.formula import WITHHELD_TEXT, FormulaError, FormulaNode, parse
from riskcore.sources.normalisation import tidy
from riskcore.sources.numbers import denoised, parse_number
from riskcore.sources.units import DAYS_IN

Kind = Literal["number", "category", "date"]

NOISE = 1e-13  # so that 81 / 1.8 ^ 2 is not under 25
_KIND_WORDS = {"number": "a number", "category": "text", "date": "a date"}
_ARITHMETIC: dict[str, Any] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
}
_OF_ONE = {"ln": np.log, "log10": np.log10, "exp": np.exp, "sqrt": np.sqrt, "abs": np.abs}
_OF_SEVERAL: dict[str, Any] = {"min": np.minimum, "max": np.maximum, "earliest": np.fmin}
_ORDERS = {"<": (-1,), "<=": (-1, 0), "=": (0,), "!=": (-1, 1), ">=": (0, 1), ">": (1,)}


@dataclass(frozen=True)
class _Value:
    """One value a row. A date is days since 1970, and missing is NaN, or None among texts."""

    kind: Kind
    data: Any
    node: FormulaNode
    input: Input | None = None  # if it is a column as it stands

    @property
    def missing(self) -> Bools:
        return pd.isna(self.data)


@dataclass(frozen=True)
class Result:
    """A formula's values, with the rows that raise a doubt."""

    kind: Kind
    values: pd.Series
    marked: dict[str, Bools]  # for each code, the rows
    notices: list[Notice]


def evaluate(formula: str, table: Table) -> Result:
    """Works a formula out for every row of a table."""
    run = _Evaluator(formula, table)
    with np.errstate(all="ignore"):
        value = run.of(parse(formula))
    values: pd.Series
    if value.kind == "number":
        values = pd.Series(denoised(value.data) + 0.0)
    elif value.kind == "date":
        values = pd.Series(np.round(value.data * 86_400).astype("datetime64[s]"))
    else:
        values = pd.Series(value.data, dtype="str").astype("category")
    # A branch of `if` that a row does not take does that row no harm.
    marked = {
        code: rows & (value.missing if code in ("undefined", "no_such_part") else ~value.missing)
        for code, rows in run.marked.items()
    }
    return Result(value.kind, values, marked, run.notices)


def days_since_1970(dates: pd.Series) -> Floats:
    """Dates as days and their fractions, with NaN for a missing one."""
    seconds = dates.to_numpy("datetime64[s]")
    return np.where(np.isnat(seconds), np.nan, seconds.astype(np.int64) / 86_400)


def _each(texts: Any, function: Callable[[str], float | None]) -> Floats:
    codes, distinct = pd.factorize(texts)
    return np.array([*map(function, distinct), None], dtype=float)[codes]


def _plain_number(text: str) -> float | None:
    number = parse_number(text)
    is_plain = number and not (number.unit or number.limit or (number.ambiguous and "," in text))
    return number.value(".") if number and is_plain else None


def level_number(text: str) -> float | None:
    """The number that a level stands for, with 1 for yes and 0 for no. None for any other word."""
    number = _plain_number(text)
    return says_yes(text) if number is None else number


@dataclass
class _Evaluator:
    formula: str
    table: Table
    marked: dict[str, Bools] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)

    def of(self, node: FormulaNode) -> _Value:
        rows = len(self.table.frame)
        if node.kind == "number":
            return self._defined(node, np.full(rows, float(node.word)), [])
        if node.kind == "text":
            return _Value("category", np.full(rows, tidy(node.word) or None, object), node)
        if node.kind == "name":
            return self._column(node)
        parts = [self.of(part) for part in node.parts]
        if node.kind == "call":
            return self._call(node, parts)
        if node.word == "not":
            return _Value("number", 1 - self._truth(parts[0]), node)
        if node.kind == "prefix":
            return _Value("number", self._number(parts[0]) * (-1 if node.word == "-" else 1), node)
        if node.word == "comparison":
            return _Value("number", self._compared(node.signs[0], *parts), node)
        if node.word in ("either", "both"):
            # One known part can settle the answer, whatever a missing one would have said.
            truths = np.array([self._truth(part) for part in parts])
            settles = float(node.word == "either")
            rest = truths.max(axis=0) if settles else truths.min(axis=0)
            return _Value("number", np.where((truths == settles).any(axis=0), settles, rest), node)
        total = parts[0]
        for sign, part in zip(node.signs, parts[1:], strict=True):
            numbers = [self._number(total), self._number(part)]
            total = self._defined(node, _ARITHMETIC[sign](*numbers), numbers)
        return total

    def _refusal(self, node: FormulaNode, problem: str) -> FormulaError:
        return FormulaError(self.formula, node.start, problem)

    def _said(self, value: _Value) -> str:
        return f"“{value.input.name if value.input else self.formula[value.node.start : value.node.end][:40]}”"

    def _mark(self, code: str, rows: Bools) -> None:
        self.marked[code] = self.marked.get(code, False) | rows

    def _defined(self, node: FormulaNode, result: Floats, given: Sequence[Floats]) -> _Value:
        """Makes what has no finite value missing, and counts it if all that went in was known."""
        known = ~np.isnan(given).any(axis=0) if given else np.ones(len(result), dtype=bool)
        self._mark("undefined", known & ~np.isfinite(result))
        return _Value("number", np.where(known & np.isfinite(result), result, np.nan), node)

    def _column(self, node: FormulaNode) -> _Value:
        try:
            name = find_column(self.table, node.word)
        except InputError as error:
            raise self._refusal(node, str(error)) from None
        input, values = self.table.inputs[name], self.table.frame[name]
        if input.kind == "number":
            return _Value("number", values.to_numpy(float), node, input)
        if input.kind == "date":
            return _Value("date", days_since_1970(values), node, input)
        texts = np.where(values.isna(), np.array(None), values.to_numpy(object))
        return _Value("category", texts, node, input)

    def _number(self, value: _Value) -> Floats:
        """Also takes a category whose levels are all numbers, or yes and no."""
        if value.kind == "number":
            return value.data
        levels = value.input.levels if value.input else ()
        if levels and None not in map(level_number, levels):
            return _each(value.data, level_number)
        remedy = "Compare it with a text, as in sex = 'F', or set its kind to number."
        if value.kind == "date":
            remedy = "Use days(from, to) or years(from, to)."
        problem = f"{self._said(value)} is {_KIND_WORDS[value.kind]}, not a number. {remedy}"
        raise self._refusal(value.node, problem)

    def _truth(self, value: _Value) -> Floats:
        numbers = self._number(value)
        return np.where(np.isnan(numbers), np.nan, numbers != 0)

    def _date(self, value: _Value) -> Floats:
        if value.kind == "date":
            return value.data
        if value.node.kind == "text" and (date := iso_date(value.node.word)):
            return np.full(len(value.data), days_since_1970(pd.Series([date]))[0])
        remedy = "Write a date as '2024-01-31'."
        if value.input:
            remedy = "Set its kind to date, and say whether the day or the month comes first."
        raise self._refusal(value.node, f"{self._said(value)} is not a date. {remedy}")

    def _compared(self, sign: str, one: _Value, other: _Value) -> Floats:
        kinds = {one.kind, other.kind}
        if "date" in kinds:
            a, b = self._date(one), self._date(other)
            if any(each.node.kind == "text" and ":" not in each.node.word for each in (one, other)):
                a, b = np.floor(a), np.floor(b)  # a day stands for all its hours
        elif "category" in kinds and sign in ("=", "!="):
            same = self._same(one, other)
            return np.where(one.missing | other.missing, np.nan, same == (sign == "="))
        else:
            a, b = self._number(one), self._number(other)
        order = np.where(np.abs(a - b) <= NOISE * np.abs(a), 0, np.sign(a - b))
        return np.where(np.isnan(order), np.nan, np.isin(order, _ORDERS[sign]))

    def _same(self, one: _Value, other: _Value) -> Bools:
        column, fixed = (other, one) if one.node.kind in ("text", "number") else (one, other)
        if fixed.node.kind not in ("text", "number"):
            sides = (pd.Series(one.data), pd.Series(other.data))
            a, b = (side.map(lambda value: same_word(level_text(value))) for side in sides)
            return (a == b).to_numpy()
        word = fixed.node.word
        if not word.strip():
            raise self._refusal(fixed.node, "To ask whether a value is blank, use missing(x).")
        if column.kind == "number":
            if (number := level_number(word)) is None:
                problem = f"{self._said(column)} holds numbers, not “{word}”."
                raise self._refusal(fixed.node, problem)
            return column.data == number
        input = column.input or Input("", "text")
        merged = {same_word(old): new for old, new in input.merge.items()}
        word = word if word in input.levels else merged.get(same_word(word), word)
        level = Levels(input.levels, input.codes).find(word)
        found = _each(
            column.data, lambda text: text == level if level else same_word(text) == same_word(word)
        )
        if column.input and not np.nansum(found) and word != WITHHELD_TEXT:
            notice = Notice("no_such_level", values={"source": input.name, "text": word})
            self.notices.append(notice)
        return found == 1

    def _alike(self, values: Sequence[_Value]) -> tuple[Kind, list[Any]]:
        """Brings the values among which a function chooses to one kind."""
        kinds = {value.kind for value in values}
        if "date" in kinds:
            return "date", list(map(self._date, values))
        if kinds == {"category"}:
            return "category", [value.data for value in values]
        return "number", [
            np.full(len(value.data), np.nan) if value.node.word == "" else self._number(value)
            for value in values
        ]

    def _call(self, node: FormulaNode, parts: list[_Value]) -> _Value:
        name = node.word
        if name == "missing":
            return _Value("number", parts[0].missing.astype(float), node)
        if name == "if":
            return self._if(node, parts)
        if name in ("days", "years"):
            return _Value("number", self._span(*parts) / DAYS_IN[name], node)
        if name == "part":
            return self._part(node, *parts)
        if name in _OF_SEVERAL:
            dates = any(part.kind == "date" for part in parts)
            data = [self._date(part) if dates else self._number(part) for part in parts]
            return _Value("date" if dates else "number", _OF_SEVERAL[name].reduce(data), node)
        numbers = list(map(self._number, parts))
        if name in _OF_ONE:
            return self._defined(node, _OF_ONE[name](*numbers), numbers)
        scale = 10.0 ** np.trunc(numbers[1]) if numbers[1:] else 1.0
        size = np.floor(np.round(np.abs(numbers[0]) * scale, 9) + 0.5)
        return self._defined(node, np.sign(numbers[0]) * size / scale, numbers)

    def _if(self, node: FormulaNode, parts: list[_Value]) -> _Value:
        conditions = list(map(self._truth, parts[:-1:2]))
        kind, results = self._alike([*parts[1::2], *(parts[-1:] if len(parts) % 2 else [])])
        blank: Any = None if kind == "category" else np.nan
        data = results[-1] if len(parts) % 2 else np.full(len(results[0]), blank)
        for condition, result in reversed(list(zip(conditions, results, strict=False))):
            data = np.where(condition == 1, result, np.where(condition == 0, data, blank))
        return _Value(kind, data, node)

    def _span(self, first: _Value, last: _Value) -> Floats:
        start, end = self._date(first), self._date(last)
        short = np.zeros(len(start), dtype=bool)
        for mark in self.table.marks:
            if mark.code == "short_year" and first.input and mark.input.name == first.input.name:
                short[mark.rows] = True
        # Someone born in '45 was born in 1945, although that year is otherwise read as 2045.
        if (earlier := short & (start > end + 366)).any():
            dates = pd.to_datetime(start[earlier], unit="D") - pd.DateOffset(years=100)
            start = start.copy()
            start[earlier] = days_since_1970(pd.Series(dates))
            self._mark("earlier_century", earlier)
        self._mark("negative_span", end < start)
        return np.round((end - start) * 86_400) / 86_400

    def _part(self, node: FormulaNode, whole: _Value, mark: _Value, place: _Value) -> _Value:
        if whole.kind != "category":
            problem = f"{self._said(whole)} is no text. Set its kind to text."
            raise self._refusal(whole.node, problem)
        has_mark = mark.node.kind == "text" and mark.node.word
        if not (has_mark and re.fullmatch(r"[1-9]\d?", place.node.word)):
            raise self._refusal(node, "Write part(x, '/', 1) for the number before the /.")
        index = int(place.node.word) - 1

        def piece(text: str) -> float | None:
            pieces = text.split(mark.node.word)
            number = parse_number(pieces[index].strip()) if len(pieces) > max(index, 1) else None
            return number.value(".") if number else None

        numbers = _each(whole.data, piece)
        self._mark("no_such_part", ~whole.missing & np.isnan(numbers))
        return _Value("number", numbers, node)
