"""Parting the lines of a pasted table into cells, and telling what a cell's form shows."""

import re
from dataclasses import dataclass
from typing import Literal

from riskcore.models.published.pasting import NUMBER, number
from riskcore.sources.normalisation import tidy

Scale = Literal["coefficients", "ratios"]

MARKS = r"[*∗†‡§¶ᵃᵇᶜᵈᵉᶠᵍ]+"  # of significance, or of a footnote
RAISED = "[¹²³⁴-⁹]"
REFERENCE = r"(?i:ref(?:erence|erent)?\b\.?(?: (?:group|category|level))?|base\b)"
_TO = r"(?:[-–—]| [-–—] | to |, )"
INTERVAL = rf"(?:95 ?% ?CI[:,]? ?)?{NUMBER}{_TO}{NUMBER}"
BRACKETS = r"[(\[](?:[^()\[\]A-Za-z]|(?i:ci|to|se|p|inf)\b|(?<=\d)[eE])*[)\]]"
_MARK = rf"(?: ?{MARKS}|[a-h](?:,[a-h])*\b|(?<!\b10){RAISED})"
P_VALUE = rf"(?:[pP] ?[<>=≤]|[<>≤]) ?{NUMBER}|(?i:n\.?s\.?)"
EFFECT = rf"({NUMBER}){_MARK}?(?: points?)?"
DASH = r"[-–—−.…]+"
BLANK = rf"{DASH}|N/?A|n/a"
_VALUE = (
    rf"(?:{INTERVAL}|{P_VALUE}|\d+/\d+|{NUMBER}%|{EFFECT}|{BRACKETS}|[(\[]?{REFERENCE}[)\]]?|{BLANK}|{MARKS})"
    rf"(?: ?{BRACKETS})?{_MARK}?[,;]?"
)
_WITH_INTERVAL = re.compile(
    rf"(?<![\d.,·])({NUMBER}){_MARK}?[,;]?(?: ?[(\[] ?| )(?:95 ?% ?CI[:,]? ?)?"
    rf"({NUMBER})(?: ?[-–—;] ?| to |, |(?<=\.\d),|(?<=\.\d\d),)({NUMBER})"
)
_TOKEN = re.compile(rf"{_VALUE}(?= |$)")
_NEEDS_A_NUMBER = re.compile(r"(?i)([=<>≤≥+*/^×]|\b(per|vs\.?|versus|to|and)|(?-i:\bor))$")


def is_value(cell: str) -> bool:
    """Whether a cell holds numbers, or what stands in their place, and no words."""
    return bool(cell) and not _TOKEN.sub("", cell).strip()


def with_intervals(text: str) -> list[float]:
    """Finds the numbers that are followed by an interval around them.

    >>> with_intervals("age 65-74 1.5 (1.1–2.0) 0.01 0.9 0.8, 1.1")
    [1.5, 0.9]
    """
    found = []
    for each in _WITH_INTERVAL.finditer(text):
        value, low, high = map(number, each.groups())
        if low <= value <= high and re.search(r"[.,·]\d", each[0]):
            found.append(value)
    return found


def is_beside(cell: str) -> bool:
    """Whether a cell goes with a number, and takes no column of numbers itself."""
    return bool(re.fullmatch(rf"(?:{INTERVAL}|{BRACKETS}|{MARKS}|\.){_MARK}?[,;]?", cell))


def could_be_p(cell: str) -> bool:
    """Whether a cell has the form of a p-value."""
    bare = re.fullmatch(EFFECT, cell)
    return 0 <= number(bare[1]) <= 1 if bare else bool(re.match(P_VALUE, cell))


@dataclass(frozen=True)
class Row:
    """A line's cells. Where only spaces part them, an empty one cannot be seen."""

    cells: tuple[str, ...]
    is_parted: bool
    indent: int
    has_bar: bool = False  # after the label alone, as Stata prints

    @classmethod
    def of(cls, line: str) -> "Row":
        line = re.sub(r">\|([ztZ])\|", r">\1", line)
        inner = line.strip().strip("|") if line.lstrip().startswith("|") else line
        indent = len(inner) - len(inner.lstrip())
        if "\t" not in line and line.count("|") == 1:
            label, rest = map(tidy, line.split("|"))
            return cls((label, *_words_and_values(rest)), False, 0, True)
        for between in (r"\t", r"\|", r";(?![^(\[]*[)\]])"):
            if len(cells := re.split(between, inner)) > 1:
                return cls(tuple(map(tidy, cells)), True, indent)
        return cls(_spaced(line), False, indent)


def _words_and_values(text: str) -> list[str]:
    """Parts the values at the end of a text from each other, and from any words before them."""
    starts = [0, *(space.end() for space in re.finditer(" ", text))]
    at = next((at for at in starts if is_value(text[at:])), len(text))
    return [*filter(None, [text[:at].strip()]), *(each[0] for each in _TOKEN.finditer(text, at))]


def _spaced(line: str) -> tuple[str, ...]:
    """A label keeps the numbers that belong to it, as in: urea > 7, age per 10, stage 2."""
    text = re.sub(rf"(?<=[^\d\s])[:,](?={NUMBER}( |$))(?! \d+ [\d.]+ \()", " ", tidy(line))
    label, *values = _words_and_values(text) or [""]
    while values:
        first = values[0]
        is_set_off = re.search(rf"{re.escape(label.split()[-1])}\s\s", line)
        numbers = sum(bool(re.match(NUMBER, each)) for each in values)
        is_effect = re.match(rf"[(\[]{REFERENCE}", "".join(values[1:2]))
        is_part = numbers > 1 and first.isdigit() and not (is_set_off or is_effect)
        is_limit = len(values) > 1 and re.fullmatch(rf"{INTERVAL}|{P_VALUE}|{BRACKETS}", first)
        is_needed = _NEEDS_A_NUMBER.search(label) and not re.search(rf"\w{MARKS}$|R ?=$", label)
        if not (is_part or is_limit or is_needed):
            break
        label = f"{label} {values.pop(0)}"
    return label.rstrip(":,"), *values
