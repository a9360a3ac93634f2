"""Numbers, counts and names as they are written in a sentence."""

from collections.abc import Iterable

import numpy as np

from riskcore.detection_limits import limit_of


def number_text(value: float, digits: int = 12) -> str:
    """Writes a number with no exponent and no trailing zeros, and a result beyond a limit as <10."""
    sign, value = limit_of(value + 0.0)
    return sign + np.format_float_positional(value, precision=digits, fractional=False, trim="-")


def counted(count: float, thing: str) -> str:
    """Writes a count with its noun.

    >>> counted(1200, "cell"), counted(1, "cell")
    ('1,200 cells', '1 cell')
    """
    return f"{count:,.0f} {thing}{'' if count == 1 else 's'}"


def span_text(time: float, unit: str) -> str:
    """Writes a time with its unit, if it has one.

    >>> span_text(1, "years"), span_text(36.5, "")
    ('1 year', '36.5')
    """
    return f"{number_text(time)} {unit.removesuffix('s') if time == 1 else unit}".strip()


def quoted(texts: Iterable[str], joiner: str = ", ") -> str:
    """Lists texts, each in quotation marks."""
    return joiner.join(f"“{text}”" for text in texts)
