"""Numbers as people write them: decimal commas, thousands, detection limits, units and laboratory flags."""

import math
import re
import unicodedata
from dataclasses import dataclass

import numpy as np

from riskcore.arrays import Floats
from riskcore.detection_limits import SIDES, beyond

_FORM = re.compile(
    r"(?P<limit>[<>≤≥]=?|=[<>]|[⩽⩾≦≧])? ?(?P<currency>[$€£])? ?(?P<sign>[-+−–])?"
    r"(?P<digits>[.,]?\d(?:[\d.,]|[ '’](?=\d{3}(?!\d)))*)(?P<power>[eE][-+]?\d{1,3})?"
    r"(?:(?P<gap> ?)(?P<unit>(?:[^\W\d]|[%°$€£]|/(?!\d))\S{0,11}?))??"
    r"(?P<flag>(?:(?: |(?<=\d))(?i:hh?|ll?|hi|high|low?)| ?[(\[](?i:hh?|ll?|a|high|low)[)\]])?(?: ?[*!↑↓]+)?)"
)
WRITTEN_SIDES = SIDES | dict.fromkeys(("<=", "=<", "≤=", "⩽", "≦"), SIDES["≤"])
WRITTEN_SIDES |= dict.fromkeys((">=", "=>", "≥=", "⩾", "≧"), SIDES["≥"])
SHORT = 8  # characters; a number that is written in no more is free of noise
_SHAPES = {
    mark: re.compile(rf"(\d*|[1-9]\d{{0,2}}([{other} '’]\d{{3}})+)([{mark}]\d*)?")
    for mark, other in (".,", ",.")
}


@dataclass(frozen=True)
class Written:
    """A number's value if the decimal mark is a point, and if it is a comma. NaN if it cannot be."""

    with_point: float
    with_comma: float
    limit: int  # its side among the `SIDES`, as in <0.6; or else 0
    unit: str
    flag: str  # that a laboratory found it high or low; H and L may also be hours and litres
    like_a_code: bool  # whether one letter touches a whole number, as in the stage 3a

    @property
    def mark(self) -> str | None:
        """The decimal mark that this number proves."""
        return "," if math.isnan(self.with_point) else "." if math.isnan(self.with_comma) else None

    @property
    def ambiguous(self) -> bool:
        """Whether its value depends on which the decimal mark is, as that of 1,234 does."""
        return self.mark is None and self.with_point != self.with_comma

    def value(self, mark: str | None) -> float:
        """Its value with this decimal mark, unless it proves the other."""
        return self.with_comma if (self.mark or mark) == "," else self.with_point

    def sided(self, value: float) -> float:
        """Its value, in any unit, on its own side if it is a limit."""
        return beyond(value, self.limit) if self.limit else value


def parse_number(text: str) -> Written | None:
    """Reads one number with whatever is written around it.

    >>> parse_number("1.234,5").value(None), parse_number("1,234").ambiguous, parse_number("1, 2")
    (1234.5, True, None)
    """
    form = _FORM.fullmatch(text if text.isascii() else unicodedata.normalize("NFKC", text))
    if form is None or (not form["gap"] and re.search(r"\d", form["unit"] or "")):
        return None
    values = []
    for mark, shape in _SHAPES.items():
        value = math.nan
        # 1.234e5 has no thousands.
        grouped = form["power"] and re.search(rf"[^\d{mark}]", form["digits"])
        if shape.fullmatch(form["digits"]) and not grouped:
            digits = re.sub(rf"[^\d{mark}]", "", form["digits"]).replace(",", ".")
            value = float(digits + (form["power"] or ""))
        values.append(-value if form["sign"] not in (None, "+") else value)
    if not any(map(math.isfinite, values)):
        return None
    unit = form["unit"] or form["currency"] or ""
    like_a_code = re.fullmatch(r"\d+[^\W\d]", text) is not None
    flag = form["flag"].strip()
    return Written(
        values[0], values[1], WRITTEN_SIDES.get(form["limit"], 0), unit, flag, like_a_code
    )


def denoised(values: Floats) -> Floats:
    """Takes each number for the one of 6 digits that it stands for, if only binary storage parts them.

    That covers the rounding of arithmetic, and a 4-byte float written out to 8 digits or more.

    >>> denoised(np.array([1.2999999523162842, 1.29999995, 0.1 + 0.2, 1.2999999])).tolist()
    [1.3, 1.3, 0.3, 1.2999999]
    """
    with np.errstate(all="ignore"):
        scale = 10.0 ** (5 - np.floor(np.log10(np.abs(values))))
        short = np.round(values * scale) / scale
        stored = short.astype(np.float32).astype(float)
        same = np.minimum(np.abs(values - short), np.abs(values - stored)) <= 1e-12 * np.abs(values)
        for finer in np.logspace(2, 6, 5):
            same |= np.round(stored * scale * finer) / (scale * finer) == values
    return np.where(same & (scale >= 1) & (scale < 1e16), short, values)


def denoised_one(value: float) -> float:
    """`denoised` for one number."""
    return value if len(repr(value)) <= SHORT else float(denoised(np.array([value]))[0])
