"""Working a formula out for every row. What an operation does depends on the columns' inputs alone."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, Literal

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Floats
from riskcore.errors import InputError
from riskcore.inputs.bounds import Bounded, answers, through
from riskcore.inputs.conditions import iso_date
from riskcore.inputs.levels import Levels, same_word, says_yes
from riskcore.inputs.schema import Input
from riskcore.inputs.table import Table, find_column
from riskcore.inputs.times import (
    Times,
    century_earlier,
    days_between,
    extreme,
    later_by,
    years_between,
)
from riskcore.inputs.values import level_text
from riskcore.notices import Notice
from riskcore.preparation.decimals import cleaned, difference, rounded
from riskcore.preparation.formula import WITHHELD_TEXT, FormulaError, FormulaNode, parse
from riskcore.sources.dates import DAY
from riskcore.sources.normalisation import tidy
from riskcore.sources.numbers import denoised, parse_number

Kind = Literal["number", "category", "date"]

_LEAVING_NO_VALUE = ("undefined", "no_such_part", "unsettled")
_NONE: dict[str, Any] = {
    "category": None,
    "date": None,
    "number": Bounded.exactly(np.array([np.nan])),
}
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
_SPANS = {"days": days_between, "years": years_between}


@dataclass(frozen=True)
class _Value:
    """One value a row: `Bounded` numbers, `Times`, or texts with None for a missing one."""

    kind: Kind
    data: Any
    node: FormulaNode
    input: Input | None = None  # if it is a column as it stands

    @property
    def missing(self) -> Bools:
        return pd.isna(self.data) if self.kind == "category" else self.data.missing


@dataclass(frozen=True)
class Result:
    """A formula's values, with the rows that raise a doubt."""

    kind: Kind
    column: pd.Series | Times | Bounded
    marked: dict[str, Bools]  # for each code, the rows
    notices: list[Notice]
    unsettled: dict[str, Bools]  # for each column, where it was too vague to give a value

    @property
    def values(self) -> pd.Series:
        """The values alone."""
        if isinstance(self.column, Bounded):
            return pd.Series(self.column.value)
        return self.column.series() if isinstance(self.column, Times) else self.column


def evaluate(formula: str, table: Table) -> Result:
    """Works a formula out for every row of a table."""
    run = _Evaluator(formula, table)
    with np.errstate(all="ignore"):
        value = run.of(parse(formula))
    column = value.data
    if value.kind == "number":
        column = column.each(lambda numbers: denoised(numbers) + 0.0)
    elif value.kind == "category":
        column = pd.Series(column, dtype="str").astype("category")
    # A branch of `if` that a row does not take does that row no harm.
    marked = {
        code: rows & (value.missing if code in _LEAVING_NO_VALUE else ~value.missing)
        for code, rows in run.marked.items()
    }
    unsettled = {name: rows & value.missing for name, rows in run.unsettled.items()}
    return Result(value.kind, column, marked, run.notices, unsettled)


def _exact(numbers: Floats, node: FormulaNode) -> _Value:
    return _Value("number", Bounded.exactly(numbers), node)


def _where(rows: Bools, one: Any, other: Any) -> Any:
    """Takes values of any one kind from the first in these rows, and from the second in the rest."""
    if isinstance(one, Times):
        return one.where(rows, other)
    if not isinstance(one, Bounded):
        return np.where(rows, one, other)
    if one.is_exact and other.is_exact:
        return Bounded.exactly(np.where(rows, one.value, other.value))
    pairs = zip(vars(one).values(), vars(other).values(), strict=True)
    return Bounded(*(np.where(rows, *pair) for pair in pairs))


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
    unsettled: dict[str, Bools] = field(default_factory=dict)

    def of(self, node: FormulaNode) -> _Value:
        rows = len(self.table.frame)
        if node.kind == "number":
            return self._defined(node, lambda: np.full(rows, float(node.word)), [])
        if node.kind == "text":
            return _Value("category", np.full(rows, tidy(node.word) or None, object), node)
        if node.kind == "name":
            return self._column(node)
        parts = [self.of(part) for part in node.parts]
        if node.kind == "call":
            return self._call(node, parts)
        if node.word == "not":
            return _exact(1 - self._truth(parts[0]), node)
        if node.kind == "prefix":
            change = np.negative if node.word == "-" else np.positive
            return _Value("number", through(change, [self._number(parts[0])]), node)
        if node.word == "comparison":
            return _exact(self._compared(node, *parts), node)
        if node.word in ("either", "both"):
            # One known part can settle the answer, whatever a missing one would have said.
            truths = np.array([self._truth(part) for part in parts])
            settles = float(node.word == "either")
            rest = truths.max(axis=0) if settles else truths.min(axis=0)
            return _exact(np.where((truths == settles).any(axis=0), settles, rest), node)
        return self._arithmetic(node, list(map(self._number, parts)))

    def _arithmetic(self, node: FormulaNode, numbers: list[Bounded]) -> _Value:
        total = numbers[0]
        for sign, number in zip(node.signs, numbers[1:], strict=True):
            total = self._defined(node, _ARITHMETIC[sign], [total, number]).data
        if node.word == "sum":
            size = np.abs([number.value for number in numbers]).max(axis=0)
            total = total.each(lambda sums: cleaned(sums, size))
        return _Value("number", total, node)

    def _refusal(self, node: FormulaNode, problem: str) -> FormulaError:
        return FormulaError(self.formula, node.start, problem)

    def _said(self, value: _Value) -> str:
        return f"“{value.input.name if value.input else self.formula[value.node.start : value.node.end][:40]}”"

    def _mark(self, code: str, rows: Bools) -> None:
        self.marked[code] = self.marked.get(code, False) | rows

    def _defined(
        self, node: FormulaNode, function: Callable[..., Floats], given: Sequence[Bounded]
    ) -> _Value:
        """Makes what has no finite value missing, and counts it if all that went in was known."""
        result = through(function, given)
        known = ~np.any([each.missing for each in given], axis=0)
        finite = np.isfinite(result.value)
        self._mark("undefined", known & ~finite)
        return _Value("number", result.each(lambda x: np.where(known & finite, x, np.nan)), node)

    def _column(self, node: FormulaNode) -> _Value:
        try:
            name = find_column(self.table, node.word)
        except InputError as error:
            raise self._refusal(node, str(error)) from None
        input, values = self.table.inputs[name], self.table.frame[name]
        if name in self.table.made_from:
            self._mark(
                "unsettled", self.table.marked(input.name, "unsettled") & values.isna().to_numpy()
            )
        if input.kind == "number":
            return _Value("number", self.table.bounded(name), node, input)
        if input.kind == "date":
            return _Value("date", self.table.times[name], node, input)
        texts = np.where(values.isna(), np.array(None), values.to_numpy(object))
        return _Value("category", texts, node, input)

    def _number(self, value: _Value) -> Bounded:
        """Also takes a category whose levels are all numbers, or yes and no."""
        if value.kind == "number":
            return value.data
        levels = value.input.levels if value.input else ()
        if levels and None not in map(level_number, levels):
            return Bounded.exactly(_each(value.data, level_number))
        remedy = "Compare it with a text, as in sex = 'F', or set its kind to number."
        if value.kind == "date":
            remedy = "Use days(from, to) or years(from, to)."
        problem = f"{self._said(value)} is {_KIND_WORDS[value.kind]}, not a number. {remedy}"
        raise self._refusal(value.node, problem)

    def _truth(self, value: _Value) -> Floats:
        return self._answers(value.node, "!=", self._number(value))

    def _answers(self, node: FormulaNode, sign: str, gap: Bounded) -> Floats:
        """Compares a gap with zero, and finds the columns that leave the answer open."""
        found = answers(sign, gap)
        if (rows := np.isnan(found) & ~gap.missing).any():
            self._mark("unsettled", rows)
            for part in (self._column(each) for each in node.walk() if each.kind == "name"):
                if part.input and part.kind == "number":
                    name = part.input.name
                    self.unsettled[name] = self.unsettled.get(name, False) | (
                        rows & part.data.vague
                    )
        return found

    def _date(self, value: _Value) -> Times:
        if value.kind == "date":
            return value.data
        if value.node.kind == "text" and (time := iso_date(value.node.word)):
            return Times.of([time]).take(np.zeros(len(value.data), dtype=np.int64))
        remedy = "Write a date as '2024-01-31'."
        if value.input:
            remedy = "Set its kind to date, and say whether the day or the month comes first."
        raise self._refusal(value.node, f"{self._said(value)} is not a date. {remedy}")

    def _compared(self, node: FormulaNode, one: _Value, other: _Value) -> Floats:
        kinds, sign = {one.kind, other.kind}, node.signs[0]
        if "date" in kinds:
            first, second = self._date(one), self._date(other)
            # A day stands for all its hours, unless the formula itself names an hour.
            has_clock = any(":" in e.node.word for e in (one, other) if e.node.kind == "text")
            gap = later_by(first, second, (first.days + second.days > 0) & (not has_clock))
        elif "category" in kinds and sign in ("=", "!="):
            same = self._same(one, other)
            return np.where(one.missing | other.missing, np.nan, same == (sign == "="))
        else:
            gap = through(difference, [self._number(one), self._number(other)])
        return self._answers(node, sign, gap)

    def _same(self, one: _Value, other: _Value) -> Bools:
        column, fixed = (other, one) if one.node.kind in ("text", "number") else (one, other)
        if fixed.node.kind not in ("text", "number"):
            sides = (
                pd.Series(e.data.value if e.kind == "number" else e.data) for e in (one, other)
            )
            a, b = (side.map(lambda value: same_word(level_text(value))) for side in sides)
            return (a == b).to_numpy()
        word = fixed.node.word
        if not word.strip():
            raise self._refusal(fixed.node, "To ask whether a value is blank, use missing(x).")
        if column.kind == "number":
            if (number := level_number(word)) is None:
                problem = f"{self._said(column)} holds numbers, not “{word}”."
                raise self._refusal(fixed.node, problem)
            return column.data.value == number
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
            _NONE["number"] if value.node.word == "" else self._number(value) for value in values
        ]

    def _call(self, node: FormulaNode, parts: list[_Value]) -> _Value:
        name = node.word
        if name == "missing":
            return _exact(parts[0].missing.astype(float), node)
        if name == "if":
            return self._if(node, parts)
        if name in _SPANS:
            return self._span(node, *parts)
        if name == "part":
            return self._part(node, *parts)
        if name in _OF_SEVERAL and any(part.kind == "date" for part in parts):
            times = list(map(self._date, parts))
            return _Value("date", extreme(times, name == "max", name != "earliest"), node)
        numbers = list(map(self._number, parts))
        if name in _OF_SEVERAL:
            found = reduce(lambda *pair: through(_OF_SEVERAL[name], pair), numbers)
            return _Value("number", found, node)
        return self._defined(node, _OF_ONE.get(name, rounded), numbers)

    def _if(self, node: FormulaNode, parts: list[_Value]) -> _Value:
        conditions = list(map(self._truth, parts[:-1:2]))
        kind, results = self._alike([*parts[1::2], *(parts[-1:] if len(parts) % 2 else [])])
        data = results[-1] if len(parts) % 2 else _NONE[kind]
        for condition, result in reversed(list(zip(conditions, results, strict=False))):
            data = _where(~np.isnan(condition), _where(condition == 1, result, data), _NONE[kind])
        return _Value(kind, data, node)

    def _span(self, node: FormulaNode, first: _Value, last: _Value) -> _Value:
        start, end = self._date(first), self._date(last)
        # Someone born in '45 was born in 1945, although that year is otherwise read as 2045.
        short = self.table.marked(first.input.name, "short_year") if first.input else False
        earlier = short & (start.clock > end.clock + 366 * DAY)
        if earlier.any():
            start = century_earlier(start, earlier)
            self._mark("earlier_century", earlier)
        span = _SPANS[node.word](start, end)
        self._mark("negative_span", span.high < 0)
        return _Value("number", span, node)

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
            return number.sided(number.value(".")) if number else None

        numbers = _each(whole.data, piece)
        self._mark("no_such_part", ~whole.missing & np.isnan(numbers))
        return _Value("number", Bounded.of(numbers), node)
