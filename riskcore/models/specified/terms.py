"""The terms of a regression, as they are typed. What stands between +, * and : is a formula."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import lru_cache
from itertools import combinations, pairwise
from typing import Literal

from riskcore.errors import InputError
from riskcore.preparation import formula as language
from riskcore.preparation.formula import FormulaError, Node, as_name, names_in, parse
from riskcore.sources.spellings import match_names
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


@dataclass(frozen=True)
class _Token:
    text: str
    start: int
    end: int
    depth: int  # of round brackets; a bracket itself counts as outside


_Tokens = Sequence[_Token]


@lru_cache(64)
def parse_terms(text: str) -> tuple[Product, ...]:
    """Lists the terms in the order typed, with every * written out.

    >>> [term_text(term) for term in parse_terms("ln(urea) + age*sex + age:[heart rate]")]
    ['ln(urea)', 'age', 'sex', 'age:sex', 'age:[heart rate]']
    """
    terms: dict[frozenset[Factor], Product] = {}
    typed = set()
    for tokens in _typed(text):
        crossed = [
            tuple(
                _factor(text, each, part != tokens or each != part)
                for each in _split(text, part, ":")
            )
            for part in _split(text, tokens, "*")
        ]
        factors = sum(crossed, ())
        at = tokens[0].start
        if len(set(factors)) < len(factors):
            raise _refusal(text, at, "Nothing interacts with itself. For a square, write x^2.")
        if len(factors) > MOST_IN_AN_INTERACTION:
            raise _refusal(text, at, f"An interaction has at most {MOST_IN_AN_INTERACTION} parts.")
        if (whole := frozenset(map(frozenset, crossed))) in typed:
            raise _refusal(
                text, at, f"The term “{_span(text, tokens)}” is there twice. Remove one."
            )
        typed.add(whole)
        for size in range(1, len(crossed) + 1):
            for chosen in combinations(crossed, size):
                terms.setdefault(frozenset(term := sum(chosen, ())), term)
        if len(terms) > MOST_TERMS:
            raise _refusal(text, at, f"There are more terms than the limit of {MOST_TERMS}.")
    return tuple(terms.values())


def term_text(term: Product) -> str:
    return ":".join(factor.text for factor in term)


def split_terms(text: str) -> list[str]:
    """Gives the terms as they were typed, for a list to pick from.

    >>> split_terms("ln(crp + 1) + age * sex")
    ['ln(crp + 1)', 'age * sex']
    """
    return [_span(text, tokens) for tokens in _typed(text)]


def join_terms(texts: Iterable[str]) -> str:
    """Undoes `split_terms`. A column's name must have been through `as_name`."""
    return " + ".join(filter(None, map(str.strip, texts)))


def columns_in(text: str) -> tuple[str, ...]:
    factors = (factor for term in parse_terms(text) for factor in term)
    return tuple(dict.fromkeys(name for factor in factors for name in names_in(factor.formula)))


def with_names(
    text: str, new_name: Callable[[str], str], write: Callable[[str], str] = as_name
) -> str:
    """Renames columns, and leaves all else as it was typed."""
    for token, name in reversed(list(_names(text))):
        if (new := new_name(name)) != name:
            text = text[: token.start] + write(new) + text[token.end :]
    return text


def spelt_as(name: str, columns: Sequence[str]) -> str | None:
    """Finds the column that a name means, whatever its letter case."""
    matched = match_names(list(columns), [name])
    return columns[matched.index(name)] if name in matched else None


def check_columns(text: str, predictors: Sequence[str]) -> None:
    for token, name in _names(text):
        if spelt_as(name, predictors) is None:
            similar = get_close_matches(name, predictors, 3, 0.5) or predictors[:8]
            raise _refusal(
                text,
                token.start,
                f"There is no predictor “{name}”. Correct the name, or include the column if it is "
                f"left out; the predictors include {quoted(similar)}.",
            )


def _refusal(text: str, at: int, problem: str) -> InputError:
    return FormulaError(text, at, problem, "the terms")


def _span(text: str, tokens: _Tokens) -> str:
    return text[tokens[0].start : tokens[-1].end]


def _tokens(text: str) -> list[_Token]:
    if len(text) > language.MOST_CHARACTERS:
        raise InputError(
            f"The terms are longer than the limit of {language.MOST_CHARACTERS:,} characters."
        )
    tokens = []
    opened: list[int] = []
    for found in language.TOKEN.finditer(text):
        word, at = found[0], found.start()
        if word in "'\"‘“[":
            raise _refusal(text, at, f"This {word} is never closed.")
        if word == "~":
            raise _refusal(text, at, "Give only what follows the ~. The outcome is chosen apart.")
        if word == ")":
            if not opened:
                raise _refusal(text, at, "This ) closes nothing.")
            opened.pop()
        tokens.append(_Token("*" if word == "×" else word, at, found.end(), len(opened)))
        if word == "(":
            opened.append(at)
    if opened:
        raise _refusal(text, opened[-1], "This ( is never closed.")
    return tokens


def _names(text: str) -> Iterator[tuple[_Token, str]]:
    for token, after in pairwise([*_tokens(text), _Token("", 0, 0, 0)]):
        is_word = re.match(r"\[|[^\W\d]", token.text) and after.text != "("
        if is_word and token.text.lower() not in ("and", "or", "not"):
            yield token, parse(token.text).word


def _typed(text: str) -> list[_Tokens]:
    tokens = _tokens(text)
    return _split(text, tokens, "+") if tokens else []


def _split(text: str, tokens: _Tokens, sign: str, depth: int = 0) -> list[_Tokens]:
    cuts = [i for i, token in enumerate(tokens) if token.text == sign and token.depth == depth]
    parts = [tokens[before + 1 : after] for before, after in pairwise([-1, *cuts, len(tokens)])]
    for index, part in enumerate(parts):
        if not part:
            at = tokens[cuts[min(index, len(cuts) - 1)]].start
            hint = (
                " For a power, write x^2."
                if text[at : at + 2] == "**" or text[at - 1 : at + 1] == "**"
                else ""
            )
            raise _refusal(text, at, f"Something is lacking beside this “{sign}”.{hint}")
    return parts


def _factor(text: str, tokens: _Tokens, interacts: bool) -> Factor:
    typed = _span(text, tokens)
    _check_signs(text, tokens)
    word = tokens[0].text.lower()
    outside = [token.text for token in tokens[1:] if not token.depth]
    if word not in ("spline", "category") or outside != ["(", ")"]:
        node = _formula(text, tokens)
        _check_sum(text, tokens, interacts)
        return Factor(typed, typed, _meaning(node))
    if len(tokens) == 3:
        raise _refusal(text, tokens[0].start, f"A column is lacking. Write {word}(x).")
    first, *rest = _split(text, tokens[2:-1], ",", 1)
    formula, meaning = _span(text, first), _meaning(_formula(text, first))
    if word == "spline":
        return Factor(typed, formula, meaning, "spline", *_knots(text, rest))
    if rest:
        problem = "Write category(x). Its reference level is chosen apart from the terms."
        raise _refusal(text, rest[0][0].start, problem)
    return Factor(typed, formula, meaning, "category")


def _check_signs(text: str, tokens: _Tokens) -> None:
    """Refuses what, outside brackets, would mean one thing in R and another in a formula."""
    for index, token in enumerate(tokens):
        before = tokens[index - 1].text if index else ""
        after = tokens[index + 1].text if index + 1 < len(tokens) else ""
        problem = ""
        if token.depth:
            if token.text == ":":
                problem = "An interaction cannot stand inside brackets."
        elif token.text in "-−" and before != "^":
            problem = (
                "A minus cannot remove a term or the intercept. A difference goes in brackets, as "
                "in (systolic - diastolic), and a name with a hyphen in [square ones]."
            )
        elif token.text in "/÷" and not after[:1].isdigit():
            problem = "A quotient goes in brackets, as in (urea / creatinine)."
        elif token.text in "=<>!≤≥≠" or token.text.lower() in ("and", "or", "not"):
            problem = "A condition goes in brackets, as in (grade = 3)."
        elif token.text in ",;":
            problem = "Put + between terms."
        if problem:
            raise _refusal(text, token.start, problem)


def _check_sum(text: str, tokens: _Tokens, interacts: bool) -> None:
    """In R, (a + b)*c and (a + b)^2 stand for several terms. Here they would be one."""
    if tokens[0].text != "(":
        return
    end = next(i for i, token in enumerate(tokens) if i and not token.depth)
    inside = tokens[1:end]
    signs = {token.text for token in inside if token.depth == 1} & set("+-−*/÷=<>≤≥≠")
    if signs == {"+"} and (interacts or [t.text for t in tokens[end + 1 : end + 2]] == ["^"]):
        parts = parse(_span(text, inside)).parts
        if sum(any(node.kind == "name" for node in part.walk()) for part in parts) > 1:
            raise _refusal(
                text,
                tokens[0].start,
                "Brackets do not share out an interaction. Write each one, as in a*c + b*c. If the "
                "sum is meant, double its brackets: ((a + b)).",
            )


def _formula(text: str, tokens: _Tokens) -> Node:
    for token, after in pairwise(tokens):
        word = token.text.lower()
        if after.text == "(" and word in ("spline", "category"):
            problem = f"{word}(…) cannot be part of a formula. Put the formula inside it."
            raise _refusal(text, token.start, problem)
        if after.text == "(" and word in _OF_OTHER_PROGRAMS:
            problem = f"There is no function “{token.text}”. {_OF_OTHER_PROGRAMS[word]}"
            raise _refusal(text, token.start, problem)
    try:
        node = parse(_span(text, tokens))
    except FormulaError as error:
        raise _refusal(text, tokens[0].start + error.at, error.problem) from None
    if not any(part.kind == "name" for part in node.walk()):
        raise _refusal(
            text,
            tokens[0].start,
            f"“{_span(text, tokens)}” names no column. The intercept needs no term, and arithmetic "
            "goes in brackets, as in (2 * dose).",
        )
    return node


def _meaning(node: Node) -> object:
    word = float(node.word) if node.kind == "number" else node.word
    return node.kind, word, node.signs, tuple(map(_meaning, node.parts))


def _knots(text: str, given: list[_Tokens]) -> tuple[tuple[float, ...], int]:
    """The knots if they are typed, and how many there are to be."""
    if not given:
        return (), USUAL_KNOTS
    words = ["".join(token.text for token in each).replace("−", "-") for each in given]
    usage = (
        f"After the column, give a count of knots from {KNOT_COUNTS[0]} to {KNOT_COUNTS[-1]}, as in "
        "spline(x, 3), or that many rising knots, as in spline(x, 0, 1, 9)."
    )
    at = given[0][0].start
    if not all(re.fullmatch(r"-?(\d{1,15}\.?\d*|\.\d+)(e-?\d\d?)?", word) for word in words):
        raise _refusal(text, at, usage)
    numbers = tuple(map(float, words))
    if len(numbers) == 1 and numbers[0] in KNOT_COUNTS:
        return (), int(numbers[0])
    if len(numbers) not in KNOT_COUNTS or any(a >= b for a, b in pairwise(numbers)):
        raise _refusal(text, at, usage)
    return numbers, len(numbers)
