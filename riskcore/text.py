"""Numbers, counts and names as they are written in a sentence."""

from collections.abc import Iterable

import numpy as np


def number_text(value: float, digits: int = 12) -> str:
    return np.format_float_positional(value + 0.0, precision=digits, fractional=False, trim="-")


def counted(count: float, thing: str) -> str:
    """Writes a count with its noun.

    >>> counted(1200, "cell"), counted(1, "cell")
    ('1,200 cells', '1 cell')
    """
    return f"{count:,.0f} {thing}{'' if count == 1 else 's'}"


def quoted(texts: Iterable[str], joiner: str = ", ") -> str:
    return joiner.join(f"“{text}”" for text in texts)
