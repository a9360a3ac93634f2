"""Formulas and conditions as expressions. It follows `formula_evaluation`, which has accepted them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from riskcore.expressions.language import (
    Expression,
    Value,
    fixed,
    floor,
    greatest,
    least,
    pick,
    place_of,
    total,
    where,
)
from riskcore.expressions.quantities import NUMBER, Quantity, is_open, made_from
from riskcore.expressions.times import days_between, days_of, years_between
from riskcore.inputs.conditions import Condition, iso_date
from riskcore.inputs.levels import ANSWERS, Levels, same_word, says_yes
from riskcore.inputs.schema import Input
from riskcore.preparation.decimals import NOISE, SUM_DIGITS, SUM_NOISE
from riskcore.preparation.formula import FormulaNode, parse
from riskcore.preparation.formula_evaluation import level_number
from riskcore.sources.normalisation import tidy

UNREAD_PART = "unread_part"  # the scorer may read more of a text than a calculator does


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
    return replace(found, term=term, node=None), marked


def meets(condition: Condition, column: Quantity) -> Expression:
    """1 if the column's value meets the condition, and else 0."""
    value, sign, term = condition.value, condition.comparison, column.term
    if value is None:
        return term.missing if condition.operator == "missing" else term.known
    if column.kind == "date":
        term = term if ":" in str(value) else floor(term)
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
    time = iso_date(text)
    assert time is not None
    return days_of(time)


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
        if not any(":" in (each.written or "") for each in (one, other)):
            by_day = a.equals(floor(a)) + b.equals(floor(b))
            a, b = where(by_day, floor(a), a), where(by_day, floor(b), b)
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
            return Quantity(fixed(float(node.word)), NUMBER, node)
        if node.kind == "text":
            text = tidy(node.word)
            return Quantity(fixed(text or None), _texts([text] if text else []), node)
        if node.kind == "name":
            return self.column(node.word)
        parts = [self.of(part) for part in node.parts]
        if node.word == "comparison":
            return Quantity(self._comparison(node.signs[0], *parts), NUMBER)
        if node.word == "if":
            found = _chosen(parts)
        elif node.word in ("min", "max", "earliest"):
            found = _extreme(node.word, parts)
        elif node.kind == "call":
            found = Quantity(self._function(node.word, parts), NUMBER)
        else:
            found = Quantity(self._operator(node, parts), NUMBER)
        if found.kind != "number" or node.word == "missing":
            return found
        return made_from(found.term, parts)

    def _comparison(self, sign: str, one: Quantity, other: Quantity) -> Expression:
        answer = _compared(sign, one, other)
        if {one.kind, other.kind} != {"number"} or (unsettled := is_open(sign, one, other)) is None:
            return answer
        self._mark("unsettled", unsettled)
        return where(unsettled, None, answer)

    def _operator(self, node: FormulaNode, parts: list[Quantity]) -> Expression:
        if node.word == "not":
            return 1 - _truth(parts[0])
        if node.kind == "prefix":
            return _number(parts[0]) * (-1 if node.word == "-" else 1)
        if node.word in ("either", "both"):
            # One known part can settle the answer, whatever a missing one would have said.
            truths = list(map(_truth, parts))
            if node.word == "either":
                return where(greatest(each.otherwise(0) for each in truths), 1, greatest(truths))
            return where(least(each.otherwise(1) for each in truths), least(truths), 0)
        result, *rest = numbers = list(map(_number, parts))
        for sign, number in zip(node.signs, rest, strict=True):
            result = self._defined("sum" if sign == "+" else sign, result, number)
        return _cleaned(result, numbers) if node.word == "sum" else result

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
            self._mark("negative_span", (days_between(start, end) < 0).otherwise(0))
            return (days_between if name == "days" else years_between)(start, end)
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
    return Quantity(found, _DATE if dated else NUMBER)


def _chosen(parts: list[Quantity]) -> Quantity:
    choices = [*parts[1::2], parts[-1]] if len(parts) % 2 else parts[1::2]
    kinds = {choice.kind for choice in choices}
    if "date" in kinds:
        input, terms = _DATE, list(map(_date, choices))
    elif kinds == {"category"}:
        input = _texts(level for choice in choices for level in choice.input.levels)
        terms = [choice.term for choice in choices]
    else:
        input, terms = NUMBER, [fixed(None) if c.written == "" else _number(c) for c in choices]
    found = terms[-1] if len(parts) % 2 else fixed(None)
    for condition, term in reversed(list(zip(parts[:-1:2], terms, strict=False))):
        found = where(_number(condition), term, found)
    return Quantity(found, input)


def _cleaned(total: Expression, terms: Sequence[Expression]) -> Expression:
    size = greatest(Expression("abs", term) for term in terms)
    scale = Expression("^", 10, (SUM_DIGITS - 1) - floor(Expression("log10", size)))
    short = floor(total * scale + 0.5) / scale
    return where(Expression("abs", short - total) <= SUM_NOISE * size, short, total).otherwise(
        total
    )
