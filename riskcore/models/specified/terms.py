"""The terms of a regression, as they are typed. What stands between +, * and : is a formula."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import lru_cache
from itertools import combinations, pairwise
from typing import Any, Literal

from riskcore.errors import InputError
from riskcore.preparation.formula import (
    MOST_CHARACTERS,
    FormulaError,
    FormulaNode,
    as_name,
    misplaced,
    names_in,
    parse,
    parser,
    place_of,
)
from riskcore.sources.normalisation import match_names
from riskcore.text import quoted

MOST_TERMS = 60  # once every * is written out
MOST_IN_AN_INTERACTION = 3
USUAL_KNOTS = 4
KNOT_COUNTS = range(3, 8)

Shape = Literal["plain", "spline", "category"]

_OF_OTHER_PROGRAMS = {
    **dict.fromkeys(("factor", "as.factor", "c"), "Write category(x) to take a number as levels."),
    **dict.fromkeys(("rcs", "ns", "bs", "cr", "s"), "Write spline(x) for a smooth curve."),
    "poly": "Write x + x^2, or spline(x).",
    "i": "Brackets alone are enough, as in (age / 10).",
}
# Outside brackets, most of these would mean one thing in R and another in a formula.
_MISPLACED = {
    r"[-−]": "A minus cannot remove a term or the intercept. A difference goes in brackets, as "
    "in (systolic - diastolic), and a name with a hyphen in [square ones].",
    r"[=<>!≤≥≠]|(?i:and|or|not)(?![\w.])": "A condition goes in brackets, as in (grade = 3).",
    r"[,;]": "Put + between terms.",
    r"\)": "This ) closes nothing.",
}


@dataclass(frozen=True)
class Factor:
    """A column or a formula, and the shape in which it enters. Equal ones may be spaced differently."""

    text: str = field(compare=False)
    formula: str = field(compare=False)
    meaning: object
    shape: Shape = "plain"
    knots: tuple[float, ...] = ()  # if they were typed
    knot_count: int = 0


Product = tuple[Factor, ...]  # several factors are an interaction


@lru_cache(64)
def parse_terms(text: str) -> tuple[Product, ...]:
    """Lists the terms in the order typed, with every * written out.

    >>> terms = parse_terms("ln(urea) + age*sex + age:[heart rate]")
    >>> [":".join(factor.text for factor in term) for term in terms]
    ['ln(urea)', 'age', 'sex', 'age:sex', 'age:[heart rate]']
    """
    if not text:  # as in most settings, which then need no parser
        return ()
    terms: dict[frozenset[Factor], Product] = {}
    typed = set()
    for tree in _parts(_tree(text)):
        parts = list(map(_parts, _parts(tree)))
        interacts = sum(map(len, parts)) > 1
        crossed = [tuple(_factor(text, each, interacts) for each in part) for part in parts]
        factors = sum(crossed, ())
        at = tree.meta.start_pos
        if len(set(factors)) < len(factors):
            raise _refusal(text, at, "Nothing interacts with itself. For a square, write x^2.")
        if len(factors) > MOST_IN_AN_INTERACTION:
            raise _refusal(text, at, f"An interaction has at most {MOST_IN_AN_INTERACTION} parts.")
        if (whole := frozenset(map(frozenset, crossed))) in typed:
            raise _refusal(text, at, f"The term “{_span(text, tree)}” is there twice. Remove one.")
        typed.add(whole)
        for size in range(1, len(crossed) + 1):
            for chosen in combinations(crossed, size):
                terms.setdefault(frozenset(term := sum(chosen, ())), term)
        if len(terms) > MOST_TERMS:
            raise _refusal(text, at, f"There are more terms than the limit of {MOST_TERMS}.")
    return tuple(terms.values())


def split_terms(text: str) -> list[str]:
    """Gives the terms as they were typed, for a list to pick from.

    >>> split_terms("ln(crp + 1) + age * sex")
    ['ln(crp + 1)', 'age * sex']
    """
    return [_span(text, tree) for tree in _parts(_tree(text))]


def join_terms(texts: Iterable[str]) -> str:
    """Undoes `split_terms`. A column's name must have been through `as_name`."""
    return " + ".join(filter(None, map(str.strip, texts)))


def columns_in(text: str) -> tuple[str, ...]:
    """Lists the columns that the terms read."""
    factors = (factor for term in parse_terms(text) for factor in term)
    return tuple(dict.fromkeys(name for factor in factors for name in names_in(factor.formula)))


def with_names(
    text: str, new_name: Callable[[str], str], write: Callable[[str], str] = as_name
) -> str:
    """Renames columns, and leaves all else as it was typed."""
    for token, name in reversed(_names(text)):
        if (new := new_name(name)) != name:
            text = text[: token.start_pos] + write(new) + text[token.end_pos :]
    return text


def spelt_as(name: str, columns: Sequence[str]) -> str | None:
    """Finds the column that a name means, whatever its letter case."""
    matched = match_names(list(columns), [name])
    return columns[matched.index(name)] if name in matched else None


def check_columns(text: str, predictors: Sequence[str]) -> None:
    """Refuses terms that name a column which is no predictor."""
    for token, name in _names(text):
        if spelt_as(name, predictors) is None:
            similar = get_close_matches(name, predictors, 3, 0.5) or predictors[:8]
            raise _refusal(
                text,
                token.start_pos,
                f"There is no predictor “{name}”. Correct the name, or include the column if it is "
                f"left out; the predictors include {quoted(similar)}.",
            )


def _refusal(text: str, at: int, problem: str) -> InputError:
    return FormulaError(text, at, problem, "the terms")


@lru_cache(64)
def _tree(text: str) -> Any:
    from lark import UnexpectedInput  # slow to load

    if len(text) > MOST_CHARACTERS:
        raise InputError(f"The terms are longer than the limit of {MOST_CHARACTERS:,} characters.")
    try:
        return parser().parse(text, "terms")
    except UnexpectedInput as error:
        raise _refusal(text, *_mistake(text, place_of(error, text))) from None


def _mistake(text: str, at: int) -> tuple[int, str]:
    """Places and words what stopped the parser at this character."""
    read: list[Any] = list(parser().lex(text[:at]))
    opened = []
    for token in read:
        if token == "(":
            opened.append(token.start_pos)
        elif token == ")":
            opened.pop()
    found = text[at : at + 1]
    if found == "~":
        return at, "Give only what follows the ~. The outcome is chosen apart."
    if opened:
        inside = {
            "": (opened[-1], "This ( is never closed."),
            ":": (at, "An interaction cannot stand inside brackets."),
        }
        return inside.get(found, (at, misplaced(text, at)))
    if found in "+*×:":  # or the end of the text
        sign, place = (found, at) if found else (read[-1], read[-1].start_pos)
        hint = " For a power, write x^2." if text.endswith("**", 0, at + 1) else ""
        return place, f"Something is lacking beside this “{sign}”.{hint}"
    problems = (problem for sign, problem in _MISPLACED.items() if re.match(sign, text[at:]))
    return at, next(problems, misplaced(text, at))


def _parts(tree: Any) -> list[Any]:
    """What stands between a rule's signs."""
    return tree.children[::2]


def _rule(tree: Any) -> str:
    return getattr(tree, "data", "")  # a single token has none


def _start(tree: Any) -> int:
    return tree.meta.start_pos if _rule(tree) else tree.start_pos


def _span(text: str, tree: Any) -> str:
    return text[tree.meta.start_pos : tree.meta.end_pos] if _rule(tree) else str(tree)


def _functions(tree: Any) -> list[Any]:
    return [call.children[0] for call in tree.find_data("call")] if _rule(tree) else []


def _names(text: str) -> list[tuple[Any, str]]:
    """Each token that names a column, with that name."""
    if not text:
        return []
    tree = _tree(text)
    functions = {token.start_pos for token in _functions(tree)}
    tokens = tree.scan_values(lambda token: token.type in ("NAME", "BRACKETED"))
    return [(token, parse(str(token)).word) for token in tokens if token.start_pos not in functions]


def _factor(text: str, tree: Any, interacts: bool) -> Factor:
    typed = _span(text, tree)
    first, *rest = tree.children
    for sign, divisor in zip(rest[::2], rest[1::2], strict=True):
        if not _span(text, divisor)[0].isdigit():
            problem = "A quotient goes in brackets, as in (urea / creatinine)."
            raise _refusal(text, sign.start_pos, problem)
    shape = first.children[0].lower() if _rule(first) == "call" and not rest else ""
    if shape not in ("spline", "category"):
        node = _formula(text, tree)
        _check_sum(text, first, interacts)
        return Factor(typed, typed, _meaning(node))
    if len(first.children) == 1:
        raise _refusal(text, _start(first), f"A column is lacking. Write {shape}(x).")
    _, inner, *others = first.children
    formula, meaning = _span(text, inner), _meaning(_formula(text, inner))
    if shape == "spline":
        return Factor(typed, formula, meaning, "spline", *_knots(text, others))
    if others:
        problem = "Write category(x). Its reference level is chosen apart from the terms."
        raise _refusal(text, _start(others[0]), problem)
    return Factor(typed, formula, meaning, "category")


def _check_sum(text: str, tree: Any, interacts: bool) -> None:
    """In R, (a + b)*c and (a + b)^2 stand for several terms. Here they would be one."""
    is_raised = _rule(tree) == "power"
    group = tree.children[0] if is_raised else tree
    if _rule(group) != "group" or not (interacts or is_raised):
        return
    inside = group.children[0]
    if _signs(inside) & {"PLUS", "MINUS", "TIMES", "DIVIDE", "COMPARE"} == {"PLUS"}:
        parts = parse(_span(text, inside)).parts
        if sum(map(_has_name, parts)) > 1:
            raise _refusal(
                text,
                _start(group),
                "Brackets do not share out an interaction. Write each one, as in a*c + b*c. If the "
                "sum is meant, double its brackets: ((a + b)).",
            )


def _signs(tree: Any) -> set[str]:
    """The types of the tokens that are in no further brackets."""
    if _rule(tree) in ("group", "call"):
        return set()
    return set().union(*map(_signs, tree.children)) if _rule(tree) else {tree.type}


def _has_name(node: FormulaNode) -> bool:
    return any(part.kind == "name" for part in node.walk())


def _formula(text: str, tree: Any) -> FormulaNode:
    for token in _functions(tree):
        word = token.lower()
        if word in ("spline", "category"):
            problem = f"{word}(…) cannot be part of a formula. Put the formula inside it."
            raise _refusal(text, token.start_pos, problem)
        if word in _OF_OTHER_PROGRAMS:
            problem = f"There is no function “{token}”. {_OF_OTHER_PROGRAMS[word]}"
            raise _refusal(text, token.start_pos, problem)
    try:
        node = parse(_span(text, tree))
    except FormulaError as error:
        raise _refusal(text, _start(tree) + error.at, error.problem) from None
    if not _has_name(node):
        raise _refusal(
            text,
            _start(tree),
            f"“{_span(text, tree)}” names no column. The intercept needs no term, and arithmetic "
            "goes in brackets, as in (2 * dose).",
        )
    return node


def _meaning(node: FormulaNode) -> object:
    word = float(node.word) if node.kind == "number" else node.word
    return node.kind, word, node.signs, tuple(map(_meaning, node.parts))


def _knots(text: str, given: list[Any]) -> tuple[tuple[float, ...], int]:
    """The knots if they are typed, and how many there are to be."""
    if not given:
        return (), USUAL_KNOTS
    words = ["".join(_span(text, each).split()).replace("−", "-") for each in given]
    usage = (
        f"After the column, give a count of knots from {KNOT_COUNTS[0]} to {KNOT_COUNTS[-1]}, as in "
        "spline(x, 3), or that many rising knots, as in spline(x, 0, 1, 9)."
    )
    at = _start(given[0])
    if not all(re.fullmatch(r"-?(\d{1,15}\.?\d*|\.\d+)(e-?\d\d?)?", word) for word in words):
        raise _refusal(text, at, usage)
    numbers = tuple(map(float, words))
    if len(numbers) == 1 and numbers[0] in KNOT_COUNTS:
        return (), int(numbers[0])
    if len(numbers) not in KNOT_COUNTS or any(a >= b for a, b in pairwise(numbers)):
        raise _refusal(text, at, usage)
    return numbers, len(numbers)
