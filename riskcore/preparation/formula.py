"""The language of formulas: parsing one, and writing its names and texts. Nothing is run as code."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from riskcore.errors import InputError
from riskcore.sources.normalisation import name_key

if TYPE_CHECKING:
    from lark import Lark, UnexpectedInput

MOST_CHARACTERS = 4000
MOST_DEPTH = 40
WITHHELD_TEXT = "(withheld)"  # stands for an identifier, in whatever is shared
_MANY = MOST_CHARACTERS

# For each function: the fewest and most arguments, and an example.
FUNCTIONS = {
    "ln": (1, 1, "ln(x)"),
    "log10": (1, 1, "log10(x)"),
    "exp": (1, 1, "exp(x)"),
    "sqrt": (1, 1, "sqrt(x)"),
    "abs": (1, 1, "abs(x)"),
    "round": (1, 2, "round(x, 1)"),
    "min": (2, _MANY, "min(x, y)"),
    "max": (2, _MANY, "max(x, y)"),
    "earliest": (1, _MANY, "earliest(x, y)"),
    "if": (2, _MANY, "if(x > 1, 'high', 'low')"),
    "missing": (1, 1, "missing(x)"),
    "days": (2, 2, "days(from, to)"),
    "years": (2, 2, "years(from, to)"),
    "part": (3, 3, "part(x, '/', 1)"),
}
_BARE = r"[^\W\d][\w.]*"
_WORDS = ("and", "or", "not")
_NUMBER = r"([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"
_TEXT = r"""'([^']|'')*'|"[^"]*"|‘[^’]*’|“[^”]*”"""
_BRACKETED = r"\[([^\]]|\]\])+\]"
# A regression's terms start at `terms`. There +, * and : join terms, unless they are in brackets.
_GRAMMAR = rf"""
terms: (term (PLUS term)*)?
term: interaction (TIMES interaction)*
interaction: factor (COLON factor)*
factor: power (DIVIDE power)*

?either: both (OR both)*
?both: denial (AND denial)*
?denial: NOT denial | comparison
?comparison: sum (COMPARE sum)*
?sum: product ((PLUS | MINUS) product)*
?product: signed ((TIMES | DIVIDE) signed)*
?signed: (PLUS | MINUS) signed | power
?power: atom (POWER signed)?
?atom: NUMBER | TEXT | NAME | BRACKETED | call | group
call: NAME "(" (either ("," either)*)? ")"
group: "(" either ")"
OR.2: /or(?![\w.])/i
AND.2: /and(?![\w.])/i
NOT.2: /not(?![\w.])/i
COMPARE: /<=|>=|!=|<>|==|[=<>≤≥≠]/
PLUS: "+"
MINUS: /[-−]/
TIMES: /[*×]/
DIVIDE: /[\/÷]/
COLON: ":"
POWER: "^"
NUMBER: /{_NUMBER}/
TEXT: /{_TEXT}/
NAME: /{_BARE}/
BRACKETED: /{_BRACKETED}/
%ignore /\s+/
"""
_SPELLINGS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">=", "−": "-", "×": "*", "÷": "/"}


@dataclass(frozen=True)
class FormulaNode:
    """A `number`, `text`, `name`, `call`, `prefix`, or `chain` of parts with `signs` between them."""

    kind: str
    word: str
    start: int
    end: int
    parts: tuple["FormulaNode", ...] = ()
    signs: tuple[str, ...] = ()

    def walk(self) -> Iterator["FormulaNode"]:
        """Gives this node and all below it, from left to right."""
        yield self
        for part in self.parts:
            yield from part.walk()


class FormulaError(InputError):
    """A mistake in a formula, which the message points at."""

    def __init__(self, formula: str, at: int, problem: str, whole: str = "the formula") -> None:
        self.at, self.problem = at, problem
        before = ("…" if at > 30 else "") + formula[max(at - 30, 0) : at]
        after = formula[at : at + 30] + ("…" if len(formula) > at + 30 else "")
        super().__init__(f"{problem} See character {at + 1} of {whole}: {before}▶{after}")

    def __reduce__(self) -> tuple[Any, ...]:
        return InputError, self.args


@cache
def parser() -> "Lark":
    """The parser of formulas, which start at `either`, and of a regression's `terms`."""
    from lark import Lark  # slow to load, and most models have no formula

    starts = ["either", "terms"]
    return Lark(_GRAMMAR, start=starts, parser="lalr", lexer="basic", propagate_positions=True)


@lru_cache(512)
def parse(formula: str) -> FormulaNode:
    """Gives a formula's tree, or an error that points at the mistake."""
    from lark import UnexpectedInput

    if not formula.strip():
        raise InputError("The formula is empty. Type one, such as weight / height ^ 2.")
    if len(formula) > MOST_CHARACTERS:
        raise InputError(
            f"The formula is longer than the limit of {MOST_CHARACTERS:,} characters. "
            "Split it over several columns."
        )
    try:
        return _node(formula, parser().parse(formula, "either"), 0)
    except UnexpectedInput as error:
        at = place_of(error, formula)
        raise FormulaError(formula, at, misplaced(formula, at)) from None


def place_of(error: "UnexpectedInput", text: str) -> int:
    """The position of the character at which the parser stopped."""
    token = getattr(error, "token", None)
    return len(text) if token is not None and token.type == "$END" else error.pos_in_stream or 0


def misplaced(formula: str, at: int) -> str:
    """Says what is wrong with the character at which the parser stopped."""
    found = formula[at : at + 1]
    if not found:
        return "The formula ends too early: a value or a closing bracket is lacking."
    if found in "'\"‘“[":
        closed = re.match(r"""'.*'|".*"|‘.*’|“.*”|\[.+\]""", formula[at:])
        return "An operator is lacking here." if closed else f"This {found} is never closed."
    if found == ",":
        return "A comma only parts a function's values. Write decimals with a point."
    if found.isalnum():
        return "This does not follow from what is before it. A name with spaces goes in [brackets]."
    return f"“{found}” cannot stand here. A name with such a sign goes in [brackets]."


def _node(formula: str, tree: Any, depth: int) -> FormulaNode:
    if isinstance(tree, str):
        return _leaf(tree)
    start, end = tree.meta.start_pos, tree.meta.end_pos
    if depth >= MOST_DEPTH:
        problem = f"The formula is nested deeper than the limit of {MOST_DEPTH}. Split it."
        raise FormulaError(formula, start, problem)
    first, *rest = tree.children
    if tree.data == "group":
        return _node(formula, first, depth + 1)
    if tree.data in ("call", "denial", "signed"):
        parts = tuple(_node(formula, each, depth + 1) for each in rest)
        kind = "call" if tree.data == "call" else "prefix"
        node = FormulaNode(kind, _sign(first), start, end, parts)
        return _checked_call(formula, node) if tree.data == "call" else node
    if tree.data == "comparison" and len(rest) > 2:
        problem = "Compare two things at a time, as in 1 < x and x < 5."
        raise FormulaError(formula, rest[2].start_pos, problem)
    parts = tuple(_node(formula, each, depth + 1) for each in tree.children[::2])
    if tree.data in ("either", "both") and (bare := [p for p in parts if p.kind == "number"]):
        problem = "A bare number is no condition. Repeat the column, as in grade = 2 or grade = 3."
        raise FormulaError(formula, bare[0].start, problem)
    return FormulaNode("chain", str(tree.data), start, end, parts, tuple(map(_sign, rest[::2])))


def _sign(token: str) -> str:
    return _SPELLINGS.get(token, token.lower())


def _leaf(token: Any) -> FormulaNode:
    text = str(token)
    kind, word = {
        "NUMBER": ("number", text),
        "NAME": ("name", text),
        "BRACKETED": ("name", text[1:-1].replace("]]", "]").strip()),
        "TEXT": ("text", text[1:-1].replace("''", "'") if text[0] == "'" else text[1:-1]),
    }[token.type]
    return FormulaNode(kind, word, token.start_pos, token.end_pos)


def _checked_call(formula: str, node: FormulaNode) -> FormulaNode:
    problem = ""
    if node.word == "log":
        problem = "Which logarithm is meant? Write ln for the natural one, or log10 for base 10."
    elif node.word not in FUNCTIONS:
        known = get_close_matches(node.word, FUNCTIONS, 1) or FUNCTIONS
        problem = f"There is no function “{node.word}”. Try: {', '.join(known)}."
    elif not FUNCTIONS[node.word][0] <= len(node.parts) <= FUNCTIONS[node.word][1]:
        problem = f"“{node.word}” has the wrong number of values. Write {FUNCTIONS[node.word][2]}."
    elif _has_decimal_comma(node):
        problem = "A comma seems to stand inside a number. Write decimals with a point."
    if problem:
        raise FormulaError(formula, node.start, problem)
    return node


def _has_decimal_comma(node: FormulaNode) -> bool:
    """Whether 1,5 was read as two values where two fixed numbers would be pointless."""
    parts = node.parts
    if node.word == "if":
        return any(condition.kind == "number" for condition in parts[2:-1:2])
    pairs = pairwise(parts)
    touching = any(a.kind == b.kind == "number" and a.end + 1 == b.start for a, b in pairs)
    varies = any(part.kind != "number" for part in parts)
    return node.word in ("min", "max") and touching and varies


def names_in(formula: str) -> tuple[str, ...]:
    """Lists the columns that a formula reads.

    >>> names_in("weight / ([height cm] / 100) ^ 2")
    ('weight', 'height cm')
    """
    return tuple(dict.fromkeys(node.word for node in parse(formula).walk() if node.kind == "name"))


def _starts(formula: str) -> list[FormulaNode]:
    calls = (node for node in parse(formula).walk() if node.kind == "call")
    return [call.parts[0] for call in calls if call.word in ("days", "years")]


def measured_from(formula: str) -> list[str]:
    """Gives the column that each span of time starts at, or "" where that is no plain column."""
    return [node.word if node.kind == "name" else "" for node in _starts(formula)]


def starts_in(formula: str) -> set[str]:
    """Lists the columns that a formula uses only to measure a span of time from."""
    nodes, starts = parse(formula).walk(), set(_starts(formula))
    elsewhere = {node.word for node in nodes if node.kind == "name" and node not in starts}
    return set(names_in(formula)) - elsewhere


def texts_split_in(formula: str) -> list[str]:
    """Lists the columns that a formula splits with `part`."""
    calls = (node for node in parse(formula).walk() if node.kind == "call" and node.word == "part")
    return [call.parts[0].word for call in calls if call.parts[0].kind == "name"]


def as_name(name: str) -> str:
    """Writes a column's name as a formula needs it.

    >>> as_name("alk.phos"), as_name("size [mm]"), as_name("OR")
    ('alk.phos', '[size [mm]]]', '[OR]')
    """
    bare = re.fullmatch(_BARE, name) and name.lower() not in _WORDS
    return name if bare else f"[{name.replace(']', ']]')}]"


def as_text(text: str) -> str:
    """Writes a text as a formula needs it, in quotation marks."""
    return "'" + text.replace("'", "''") + "'"


def with_names(formula: str, new_name: Callable[[str], str]) -> str:
    """Renames columns, and leaves all else as it was typed."""
    for node in reversed([node for node in parse(formula).walk() if node.kind == "name"]):
        if (new := new_name(node.word)) != node.word:
            formula = formula[: node.start] + as_name(new) + formula[node.end :]
    return formula


def outside_quotes(formula: str, change: Callable[[str], str]) -> str:
    """Changes all but a formula's texts and its names in brackets."""
    parts = f"(?P<kept>{_TEXT}|{_BRACKETED})|[^'\"‘“\\[]+"
    return re.sub(parts, lambda part: part["kept"] or change(part[0]), formula)


def named(typed: str, name: str) -> tuple[str, str]:
    """Gives a new column's name and formula, where the formula may start with the name and =.

    >>> named("bmi = weight / height^2", ""), named("sex = 'F'", "female")
    (('bmi', 'weight / height^2'), ('female', "sex = 'F'"))
    """
    start = re.match(rf"\s*(?:({_BARE}(?: {_BARE})*)|\[([^\]]+)\])\s*(:?=(?!=)|<-(?= ))", typed)
    if start is None:
        return name, typed
    left, rest = start[1] or start[2], typed[start.end() :].strip()
    if name_key(left) == name_key(name) and names_in(rest):
        return name, rest
    try:
        whole = parse(typed)
        right = whole.parts[-1]
        is_worked_out = right.kind != "name" and any(n.kind == "name" for n in right.walk())
        if whole.word != "comparison" or whole.parts[0].kind != "name" or not is_worked_out:
            return name, typed
    except InputError:
        parse(rest)
    if name:
        raise InputError(
            f"The column is called “{name}”, but its formula starts with “{start[0].strip()}”. Leave "
            "that out. To ask whether the two sides are equal, write == instead."
        )
    return left, rest


def has_zero(formula: str) -> bool:
    """Whether the number 0 stands in a formula."""
    return any(each.kind == "number" and not float(each.word) for each in parse(formula).walk())


def with_constants(
    formula: str, is_meant: Callable[[str], bool], rewritten: Callable[[FormulaNode], str | None]
) -> str:
    """Rewrites each text or number that one of the columns which are meant must equal, or must not."""
    comparisons = (node.parts for node in parse(formula).walk() if node.signs in (("=",), ("!=",)))
    constants = []
    for parts in comparisons:
        if any(each.kind == "name" and is_meant(each.word) for each in parts):
            constants += [part for part in parts if part.kind in ("text", "number")]
    for node in sorted(constants, key=lambda node: -node.start):
        if (new := rewritten(node)) is not None:
            formula = formula[: node.start] + new + formula[node.end :]
    return formula


def with_constants_withheld(formula: str, is_secret: Callable[[str], bool]) -> str:
    """Replaces each text or number that a secret column is compared with, by one that it never holds."""
    withheld = {"text": as_text(WITHHELD_TEXT), "number": "0.5"}
    return with_constants(formula, is_secret, lambda node: withheld[node.kind])
