"""Levels that are bands of a number, such as <65, 65-74 and ≥75, as comparisons."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

from riskcore.errors import InputError
from riskcore.models.published.table_terms import UNIT, amount, check_unit, term_of
from riskcore.text import number_text

_END = r"[-−]?\d+(?:[.,·]\d+)?"
_UNIT = rf"(?: ?(?!to\b|or\b|and\b)(?P<unit>{UNIT}))?"
_FORMS = (
    rf"(?P<from>>=|[>≥])? ?(?P<low>{_END}) ?(?:[-–—]|to|and) ?(?P<to><=|[<≤])? ?(?P<high>{_END}){_UNIT}",
    rf"(?P<from>>=|[>≥]) ?(?P<low>{_END}){_UNIT}",
    rf"(?P<to><=|[<≤]) ?(?P<high>{_END}){_UNIT}",
    rf"(?P<low>{_END}){_UNIT}(?:\+| (?:or|and) (?:more|over|above|older|higher))(?: {UNIT})?",
    rf"(?P<high>{_END}){_UNIT} (?:or|and) (?:less|fewer|under|below|younger|lower)",
    rf"(?P<low>(?P<high>{_END}))",
)
_REMEDY = (
    "Write each as a condition, as in: (age >= 65 and age < 75). If your files hold the bands as "
    "text, put each in quotes, as in: band = '65-74'"
)


@dataclass(frozen=True)
class _Band:
    text: str
    low: str  # as printed, and empty at an open end
    high: str
    above: str  # the sign before each end, if one is printed
    below: str
    unit: str

    @classmethod
    def of(cls, text: str) -> "_Band | None":
        bare = re.sub(r"^[^\d()']+ \((.+)\)$", r"\1", text)  # as in: Obese (≥30)
        bare = re.sub(r"(?i)^(under|below|(less|younger) than) ", "<", bare)
        bare = re.sub(r"(?i)^(over|above|(more|older) than) ", ">", bare)
        found = next(filter(None, (re.fullmatch(form, bare) for form in _FORMS)), None)
        if found is None:
            return None
        parts = found.groupdict("")
        return cls(text, *(parts.get(x, "") for x in ("low", "high", "from", "to", "unit")))

    @property
    def ends(self) -> tuple[float, float]:
        low = float(amount(self.low)) if self.low else -math.inf
        return low, float(amount(self.high)) if self.high else math.inf

    @property
    def is_range(self) -> bool:
        return bool(self.low and self.high) and self.low != self.high

    @property
    def is_in_words(self) -> bool:
        """Whether it is open at one end but starts with no sign, like 75+ and "under 65"."""
        return not (self.low and self.high) and self.text[0] not in "<>≤≥"


def conditions_of(name: str, levels: Sequence[str], references: Sequence[str]) -> list[str]:
    """Gives a condition for each level, or none at all if the levels are no set of bands.

    A value outside all the bands and their reference gets no number.

    >>> conditions_of("age", ["65-74", "≥75"], ["<65"])
    ['(age >= 65 and age < 75)', '(age >= 75)']
    """
    read = {text: _Band.of(text) for text in (*levels, *references)}
    bands = [each for each in read.values() if each]
    are_all = len(bands) == len(read)
    are_limits = references and len(bands) > 2 and any(x.above or x.below for x in bands)
    are_open = len(bands) > 1 and any(x.is_in_words for x in bands)
    if not (levels and (any(x.is_range for x in bands) or (are_all and (are_limits or are_open)))):
        return []
    if not are_all:
        odd = next(text for text, band in read.items() if band is None)
        raise InputError(f"“{name[:40]}” has bands of a number, and also “{odd[:30]}”. {_REMEDY}")
    bands.sort(key=lambda band: band.ends)
    column = term_of(name)
    limits: dict[str, list[str]] = {band.text: [] for band in bands}
    for band in bands:
        check_unit(name, band.unit)
    for lower, upper in pairwise(bands):
        cut, is_in_upper = _cut(lower, upper)
        limits[lower.text].append(f"{column} {'<' if is_in_upper else '<='} {cut}")
        limits[upper.text].append(f"{column} {'>=' if is_in_upper else '>'} {cut}")
    first, last = bands[0], bands[-1]
    least = first.low and f"{column} {'>' if first.above == '>' else '>='} {amount(first.low)}"
    most = last.high and f"{column} {'<' if last.below == '<' else '<='} {amount(last.high)}"
    if not references:
        if most and not last.below:
            raise InputError(f"No band says what lies above “{last.text}”. {_REMEDY}")
        limits[first.text][:0] = filter(None, [least])
        limits[last.text] += filter(None, [most])
    conditions = [" and ".join(limits[text]) for text in levels]
    within = " and ".join(filter(None, (least, most))) if references else ""
    return [f"if({within}, {each})" if within else f"({each})" for each in conditions]


def _cut(lower: _Band, upper: _Band) -> tuple[str, bool]:
    """Where two bands meet, and whether that value is in the upper one. They must leave no doubt."""
    if lower.high and upper.low and lower.ends[0] <= lower.ends[1]:
        high, low = Decimal(amount(lower.high)), Decimal(amount(upper.low))
        decimals = max(len(re.sub(r"^\W?\d+\W?", "", x)) for x in (lower.high, upper.low))
        left_out = (lower.below == "<") + (upper.above == ">")
        if high == low and left_out == 1:
            return number_text(float(low)), lower.below == "<"
        if low - high == Decimal(10) ** -decimals and not left_out:
            return number_text(float(high if lower.below else low)), not lower.below
    raise InputError(
        f"The bands “{lower.text}” and “{upper.text}” overlap, or leave a gap. {_REMEDY}"
    )
