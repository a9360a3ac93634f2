"""Formulas and conditions as expressions. It follows `preparation.evaluation`, which has accepted them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from riskcore.expressions.language import (
    Expression,
    Value,
    fixed,
    greatest,
    least,
    pick,
    place_of,
    total,
    where,
)
from riskcore.inputs.conditions import Condition, iso_date
from riskcore.inputs.levels import ANSWERS, Levels, same_word, says_yes
from riskcore.inputs.schema import Input
from riskcore.preparation.formula import FormulaNode, parse
from riskcore.preparation.formula_evaluation import NOISE, level_number
from riskcore.sources.normalisation import tidy
from riskcore.sources.units import DAYS_IN

UNREAD_PART = "unread_part"  # the scorer may read more of a text than a calculator does


@dataclass(frozen=True)
class Quantity:
    """A column, or a part of a formula. A date is days since 1970."""

    term: Expression
    input: Input
    node: FormulaNode | None = None

    @property
    def kind(self) -> str:
        return "category" if self.input.kind == "text" else self.input.kind

    @property
    def written(self) -> str | None:
        """The word, if it is a number or a text that stands in the formula."""
        return self.node.word if self.node and self.node.kind in ("text", "number") else None


_NUMBER = Input("", "number")
_DATE = Input("", "date")


def work_out(
    formula: str, column: Callable[[str], Quantity]
) -> tuple[Quantity, dict[str, Expression]]:
    """Gives a formula's value and, by their codes, whether there are things to say about it."""
    run = _Run(column)
    found = run.of(parse(formula))
    term = Expression("denoised", found.term) if found.kind == "number" else found.term
    marked = {
        code: greatest(when) * (term.known if code == "negative_span" else term.missing)
        for code, when in run.marked.items()
        if code != UNREAD_PART
    }
    if UNREAD_PART in run.marked:
        marked[UNREAD_PART] = greatest(run.marked[UNREAD_PART])
    return Quantity(term, found.input), marked


def meets(condition: Condition, column: Quantity) -> Expression:
    """1 if the column's value meets the condition, and else 0."""
    value, sign, term = condition.value, condition.comparison, column.term
    if value is None:
        return term.missing if condition.operator == "missing" else term.known
    if column.kind == "date":
        term = term if ":" in str(value) else Expression("floor", term)
        met = _ordered(sign, term, _day(str(value)))
    elif isinstance(value, float):
        met = _ordered(sign, _parsed(column), value)
    else:
        same = is_level(column, value)
        met = same if sign == "==" else 1 - same
    return met.otherwise(int(condition.or_missing))


def is_level(column: Quantity, level: str) -> Expression:
    """1 if the column's value is this level, and else 0."""
    if column.kind != "number":
        return Expression("same", column.term, level)
    try:
        return column.term.equals(float(level))
    except ValueError:
        return 0 * column.term


def _ordered(sign: str, one: Expression, other: Value) -> Expression:
    same = one.equals(other)
    orders = {"<": one < other, "<=": one <= other, ">": one > other, ">=": one >= other}
    return {"=": same, "==": same, "!=": 1 - same, **orders}[sign]


def _day(text: str) -> float:
    date = iso_date(text)
    assert date is not None
    return days_of(date)


def _parsed(value: Quantity) -> Expression:
    return value.term if value.kind == "number" else Expression("number", value.term)


def _number(value: Quantity) -> Expression:
    if value.kind == "number":
        return value.term
    levels, words = value.input.levels, sorted(ANSWERS)
    answers = (float(bool(says_yes(word))) for word in words)
    answer = pick([None, *answers], place_of(Expression("fold", value.term), words))
    numbers = (None if n is None else float(n) for n in map(level_number, levels))
    known = pick([None, *numbers], place_of(value.term, levels))
    return known.otherwise(Expression("number", value.term).otherwise(answer))


def _truth(value: Quantity) -> Expression:
    return 1 - _number(value).equals(0)


def _date(value: Quantity) -> Expression:
    return value.term if value.kind == "date" else fixed(_day(value.written or ""))


def _compared(sign: str, one: Quantity, other: Quantity) -> Expression:
    kinds = {one.kind, other.kind}
    if "date" in kinds:
        a, b = _date(one), _date(other)
        if any(each.written and ":" not in each.written for each in (one, other)):
            a, b = Expression("floor", a), Expression("floor", b)
    elif "category" in kinds and sign in ("=", "!="):
        same = _same(one, other)
        return same if sign == "=" else 1 - same
    else:
        a, b = _number(one), _number(other)
    gap = a - b
    return _ordered(sign, where(Expression("abs", gap) <= NOISE * Expression("abs", a), 0, gap), 0)


def _same(one: Quantity, other: Quantity) -> Expression:
    column, given = (other, one) if one.written is not None else (one, other)
    if (word := given.written) is None:
        if "number" in (one.kind, other.kind):
            equal = _parsed(one).equals(_parsed(other)).otherwise(0)
            return where(one.term.missing + other.term.missing, None, equal)
        return Expression("same", Expression("fold", one.term), Expression("fold", other.term))
    if column.kind == "number":
        return column.term.equals(float(level_number(word) or 0))
    input = column.input if column.input.name else _texts([])
    merged = {same_word(old): new for old, new in input.merge.items()}
    word = word if word in input.levels else merged.get(same_word(word), word)
    if level := Levels(input.levels, input.codes).find(word):
        return Expression("same", column.term, level)
    return place_of(Expression("fold", column.term), sorted({same_word(word), word.lower()})) > 0


@dataclass
class _Run:
    column: Callable[[str], Quantity]
    marked: dict[str, list[Expression]] = field(default_factory=dict)

    def of(self, node: FormulaNode) -> Quantity:
        if node.kind == "number":
            return Quantity(fixed(float(node.word)), _NUMBER, node)
        if node.kind == "text":
            text = tidy(node.word)
            return Quantity(fixed(text or None), _texts([text] if text else []), node)
        if node.kind == "name":
            return self.column(node.word)
        parts = [self.of(part) for part in node.parts]
        if node.kind != "call":
            return Quantity(self._operator(node, parts), _NUMBER)
        if node.word == "if":
            return _chosen(parts)
        if node.word in ("min", "max", "earliest"):
            return _extreme(node.word, parts)
        return Quantity(self._function(node.word, parts), _NUMBER)

    def _operator(self, node: FormulaNode, parts: list[Quantity]) -> Expression:
        if node.word == "not":
            return 1 - _truth(parts[0])
        if node.kind == "prefix":
            return _number(parts[0]) * (-1 if node.word == "-" else 1)
        if node.word == "comparison":
            return _compared(node.signs[0], *parts)
        if node.word in ("either", "both"):
            # One known part can settle the answer, whatever a missing one would have said.
            truths = list(map(_truth, parts))
            if node.word == "either":
                return where(greatest(each.otherwise(0) for each in truths), 1, greatest(truths))
            return where(least(each.otherwise(1) for each in truths), least(truths), 0)
        result, *rest = map(_number, parts)
        for sign, number in zip(node.signs, rest, strict=True):
            result = self._defined("sum" if sign == "+" else sign, result, number)
        return result

    def _mark(self, code: str, when: Expression) -> None:
        self.marked.setdefault(code, []).append(when)

    def _defined(self, operation: str, *given: Expression) -> Expression:
        result = Expression(operation, *given)
        if operation not in ("sum", "-", "*", "abs"):
            self._mark("undefined", least([result.missing, *(each.known for each in given)]))
        return result

    def _function(self, name: str, parts: list[Quantity]) -> Expression:
        if name == "missing":
            return parts[0].term.missing
        if name in ("days", "years"):
            start, end = map(_date, parts)
            self._mark("negative_span", (end < start).otherwise(0))
            return Expression("floor", (end - start) * 86_400 + 0.5) / 86_400 / DAYS_IN[name]
        if name == "part":
            whole, mark, place = parts
            piece = Expression("piece", whole.term, mark.written, int(place.written or 0))
            number = Expression("number", piece)
            self._mark("no_such_part", whole.term.known * piece.missing)
            self._mark(UNREAD_PART, piece.known * number.missing)
            return number
        first, *digits = map(_number, parts)
        if name != "round":
            return self._defined(name, first)
        whole_digits = (_sign(d) * Expression("floor", Expression("abs", d)) for d in digits)
        scale = Expression("^", 10, total(whole_digits))
        size = Expression("floor", Expression("abs", first) * scale + (0.5 + 5e-10))
        return _sign(first) * size / scale


def _sign(number: Expression) -> Expression:
    return where(number < 0, -1, 1)


def _texts(levels: Iterable[str]) -> Input:
    return Input("", "category", levels=tuple(dict.fromkeys(levels)))


def _extreme(name: str, parts: Sequence[Quantity]) -> Quantity:
    dated = any(part.kind == "date" for part in parts)
    terms = list(map(_date if dated else _number, parts))
    found = (greatest if name == "max" else least)(terms)
    if name == "earliest":
        found = terms[0]
        for term in terms[1:]:
            found = least([found, term]).otherwise(found.otherwise(term))
    return Quantity(found, _DATE if dated else _NUMBER)


def _chosen(parts: list[Quantity]) -> Quantity:
    choices = [*parts[1::2], parts[-1]] if len(parts) % 2 else parts[1::2]
    kinds = {choice.kind for choice in choices}
    if "date" in kinds:
        input, terms = _DATE, list(map(_date, choices))
    elif kinds == {"category"}:
        input = _texts(level for choice in choices for level in choice.input.levels)
        terms = [choice.term for choice in choices]
    else:
        input, terms = _NUMBER, [fixed(None) if c.written == "" else _number(c) for c in choices]
    found = terms[-1] if len(parts) % 2 else fixed(None)
    for condition, term in reversed(list(zip(parts[:-1:2], terms, strict=False))):
        found = where(_number(condition), term, found)
    return Quantity(found, input)


def days_of(date: datetime) -> float:
    """A date as a calculator holds it: in days since 1970."""
    return (date - datetime(1970, 1, 1)).total_seconds() / 86_400
