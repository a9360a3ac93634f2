"""Parting the lines of a pasted table into cells, and finding the column of effects in its heading."""

import re
from dataclasses import dataclass
from typing import Literal

from riskcore.errors import InputError
from riskcore.models.published.pasting import NUMBER
from riskcore.sources.normalisation import tidy
from riskcore.text import quoted

Scale = Literal["coefficients", "ratios"]

MARKS = r"[*∗†‡§¶ᵃᵇᶜᵈ]+"  # of significance, or of a footnote
REFERENCE = r"(?i:ref(?:erence|erent)?\b\.?(?: (?:group|category|level))?|base\b)"
INTERVAL = rf"(?:95 ?% ?CI[:,]? ?)?{NUMBER}(?:[-–—]| [-–—] | to |, ){NUMBER}"
BRACKETS = r"[(\[](?:[^()\[\]A-Za-z]|(?i:ci|to|se|p|inf)\b|(?<=\d)[eE])*[)\]]"
P_VALUE = rf"(?:[pP] ?[<>=≤]|[<>≤]) ?{NUMBER}|(?i:n\.?s\.?)"
EFFECT = rf"({NUMBER})(?: ?{MARKS}|[a-d]\b)?(?: points?)?"
DASH = r"[-–—−.]+"
_VALUE = (
    rf"(?:{INTERVAL}|{P_VALUE}|\d+/\d+|{NUMBER}%|{EFFECT}|{BRACKETS}|\(?{REFERENCE}\)?|{DASH}|{MARKS})"
    rf"(?: ?{BRACKETS})?(?:{MARKS})?[,;]?"
)
_TOKEN = re.compile(rf"{_VALUE}(?= |$)")
_NEEDS_A_NUMBER = re.compile(r"(?i)([=<>≤≥+*/^×]|\b(per|vs\.?|versus|to|and)|(?-i:\bor))$")

_RATIO = r"\b(?:a?[OHR]R|(?i:(?:odds|haz(?:ard|\.)?|risk) ratios?|odds|hazard|ratio))\b"
_EXP = r"(?i:exp ?\((?:coef|b|β|beta|estimate)\))"
_LOG = rf"(?i:\b(?:log|ln))[ (-]*(?:{_RATIO})\)?"
_COEFFICIENT = r"(?i:\b(?:coef\w*|beta|β|b|estimate|points?)\b)"
_SPAN = (
    r"(?i:[(\[]?95 ?% ?(?:C\.? ?I\b\.?|conf\S* ?(?:interval|limits)?)(?: ?for \S+)?[)\]]?"
    r"|\b(?:lower|upper)(?: \.95)?|\b(?:2|97)\.5 ?%|\bCI\b|\bconf\.(?:low|high))"
)
_OTHER = (
    r"(?i:exp\(-coef\)|(?:robust )?\b(?:se\(coef\)|s\.?e\b\.?|(?:std\.?|standard) ?err\w*)|pr\(\S+\)"
    r"|\bp>\S+|\b[zpt](?:[ .-]?value)?\b|\bwald\b|\bdf\b|\bsig\b|\bstatistic\b|\bn\b|\bevents\b)"
)
_HEADS = re.compile(
    f"(?P<span>{_SPAN})|(?P<other>{_OTHER})|(?P<ratios>{_EXP}|{_RATIO})"
    f"|(?P<coefficients>{_LOG}|{_COEFFICIENT})"
)
_OF_TERMS = re.compile(
    r"(?i)(term|variable|predictor|characteristic|(risk )?factor|covariate|parameter|item)s?\b"
    r"|.*\b(uni|multi)vari"
)


def is_value(cell: str) -> bool:
    """Whether a cell holds numbers, or what stands in their place, and no words."""
    return bool(cell) and not _TOKEN.sub("", cell).strip()


@dataclass(frozen=True)
class Row:
    """A line's cells. Where only spaces part them, an empty one cannot be seen."""

    cells: tuple[str, ...]
    is_parted: bool
    indent: int
    has_bar: bool = False  # after the label alone, as Stata prints

    @classmethod
    def of(cls, line: str) -> "Row":
        line = re.sub(r">\|([zt])\|", r">\1", line)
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
    text = re.sub(rf"(?<=[^\d\s])[:,](?={NUMBER}( |$))", " ", tidy(line))
    label, *values = _words_and_values(text) or [""]
    while values:
        first = values[0]
        is_set_off = re.search(rf"{re.escape(label.split()[-1])}\s\s", line)
        numbers = sum(bool(re.match(NUMBER, each)) for each in values)
        is_part = numbers > 1 and first.isdigit() and not is_set_off
        is_limit = len(values) > 1 and re.fullmatch(rf"{INTERVAL}|{P_VALUE}|{BRACKETS}", first)
        is_needed = _NEEDS_A_NUMBER.search(label) and not re.search(rf"\w{MARKS}$|R ?=$", label)
        if not (is_part or is_limit or is_needed):
            break
        label = f"{label} {values.pop(0)}"
    return label.rstrip(":,"), *values


@dataclass(frozen=True)
class Heading:
    """The names of a table's columns, each with what it holds: a scale, `span`, `other` or nothing known."""

    names: tuple[str, ...]
    kinds: tuple[str, ...]
    is_parted: bool

    @classmethod
    def of(cls, row: Row) -> "Heading | None":
        """None if the line has a number that could be an effect, or no word of a heading."""
        text = " ".join(row.cells[row.has_bar :])
        bare = re.sub(r"(?i)\b(n ?= ?[\d,]+|(model|step) \d)|95 ?%", "", _HEADS.sub("", text))
        if re.search(r"(?<!\w)\d", bare) or not (_HEADS.search(text) or _OF_TERMS.match(text)):
            return None
        if row.is_parted:
            return cls(row.cells, tuple(map(_kind, row.cells)), True)
        found = list(_HEADS.finditer(re.sub(r"\((SE|%)\)", "", text)))
        return cls(tuple(x[0] for x in found), tuple(str(x.lastgroup) for x in found), False)

    def place_of(self, scale: Scale) -> int | None:
        """Finds the one column that is headed as the numbers were said to be. None if none has a scale."""
        if self.kinds.count(scale) == 1:
            return self.kinds.index(scale)
        if {"ratios", "coefficients"}.isdisjoint(self.kinds):
            return None
        raise InputError(
            f"The headings {quoted(each[:30] for each in self.names[:8] if each)} do not show one column "
            f"of {scale}. Choose what the numbers are, or paste only the terms and that column."
        )


def _kind(name: str) -> str:
    return str(found.lastgroup) if (found := _HEADS.search(name)) else ""
