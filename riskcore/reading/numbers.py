"""Numbers as people write them: decimal commas, thousands, detection limits and units."""

import math
import re
import unicodedata
from dataclasses import dataclass

_FORM = re.compile(
    r"(?P<limit>[<>≤≥]=?)? ?(?P<currency>[$€£])? ?(?P<sign>[-+−–])?"
    r"(?P<digits>[.,]?\d(?:[\d.,]|[ '’](?=\d{3}(?!\d)))*)(?P<power>[eE][-+]?\d{1,3})?"
    r"(?P<gap> ?)(?P<unit>(?:[^\W\d]|[%°$€£]|/(?!\d))\S{0,11})?"
)
_SHAPES = {
    mark: re.compile(rf"(\d*|[1-9]\d{{0,2}}([{other} '’]\d{{3}})+)([{mark}]\d*)?")
    for mark, other in (".,", ",.")
}


@dataclass(frozen=True)
class Written:
    """A number's value if the decimal mark is a point, and if it is a comma. NaN if it cannot be."""

    with_point: float
    with_comma: float
    limit: bool  # as in <0.6
    unit: str
    joined: bool  # whether the unit touches the digits, as in 70kg or the stage 3a

    @property
    def mark(self) -> str | None:
        """The decimal mark that this number proves."""
        return "," if math.isnan(self.with_point) else "." if math.isnan(self.with_comma) else None

    @property
    def ambiguous(self) -> bool:
        return self.mark is None and self.with_point != self.with_comma

    def value(self, mark: str | None) -> float:
        return self.with_comma if (self.mark or mark) == "," else self.with_point


def parse_number(text: str) -> Written | None:
    """
    >>> parse_number("1.234,5").value(None), parse_number("1,234").ambiguous, parse_number("1, 2")
    (1234.5, True, None)
    """
    form = _FORM.fullmatch(text if text.isascii() else unicodedata.normalize("NFKC", text))
    if form is None or (not form["gap"] and re.search(r"\d", form["unit"] or "")):
        return None
    values = []
    for mark, shape in _SHAPES.items():
        value = math.nan
        if shape.fullmatch(form["digits"]):
            digits = re.sub(rf"[^\d{mark}]", "", form["digits"]).replace(",", ".")
            value = float(digits + (form["power"] or ""))
        values.append(-value if form["sign"] not in (None, "+") else value)
    if not any(map(math.isfinite, values)):
        return None
    unit = form["unit"] or form["currency"] or ""
    joined = unit[:1].isalpha() and not form["gap"]
    return Written(values[0], values[1], bool(form["limit"]), unit, joined)
