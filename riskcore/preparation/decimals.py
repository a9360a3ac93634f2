"""Arithmetic that gives what the same decimals give on paper."""

import numpy as np

from riskcore.arrays import Floats

NOISE = 1e-13  # so that 81 / 1.8 ^ 2 is not under 25
SUM_DIGITS = 12
SUM_NOISE = 1e-14


def cleaned(total: Floats, size: Floats) -> Floats:
    """Takes the rounding error out of a sum whose largest term has this size, so 1.4 − 1.1 is 0.3."""
    scale = 10.0 ** (SUM_DIGITS - 1 - np.floor(np.log10(size)))
    short = np.round(total * scale) / scale
    return np.where(np.abs(short - total) <= SUM_NOISE * size, short, total)


def difference(one: Floats, other: Floats) -> Floats:
    """One less the other, or 0 if only rounding parts them."""
    return np.where(np.abs(one - other) < NOISE * np.abs(one), 0, one - other)


def rounded(number: Floats, digits: Floats | float = 0) -> Floats:
    """Halves go away from zero."""
    scale = 10.0 ** np.trunc(digits)
    return np.sign(number) * np.floor(np.round(np.abs(number) * scale, 9) + 0.5) / scale
