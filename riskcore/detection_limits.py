"""Results beyond a limit, such as <10. As NaN stands for a missing number, a float stands for these.

It lies a billionth or two beside the limit, on the side that the sign says. So it is less than 10 in
every model, table and ledger that it reaches, and it can be told from a measured value there.
"""

import numpy as np

from riskcore.arrays import Floats, Ints

SIDES = {"<": -2, "≤": -1, "≥": 1, ">": 2}
STEP = 2.0**-30  # no decimal has this many digits, so no typed number is taken for a limit
_SIGNS = {side: sign for sign, side in SIDES.items()}
_DIGITS = 7  # of a limit
_NEAR = 3 * STEP
_LEAST_POWER = -20
_SCALES = 10.0 ** (_DIGITS - 1 - np.arange(_LEAST_POWER, 309))  # for each power of ten


def beyond(limit: float, side: int) -> float:
    """The number that stands for a result on one of the `SIDES` of a limit.

    >>> beyond(10, SIDES["<"]) < 10, limit_of(beyond(10, SIDES["<"])), limit_of(9.999999998)
    (True, ('<', 10.0), ('', 9.999999998))
    """
    limit = float(f"{limit:.{_DIGITS}g}")
    return limit + side * STEP * (abs(limit) or 1)


def limit_of(value: float) -> tuple[str, float]:
    """A result's sign and its limit. A measured value has no sign, and is given as it is."""
    limit = 0.0 if abs(value) < _NEAR else float(f"{value:.{_DIGITS}g}")
    side = (value - limit) / (STEP * (abs(limit) or 1))
    if 0.5 < abs(side) < 2.5 and beyond(limit, round(side)) == value:
        return _SIGNS[round(side)], limit
    return "", value


def limits_of(values: Floats) -> tuple[Ints, Floats]:
    """`limit_of` for many values, with each one's side, which is 0 for a measured value."""
    with np.errstate(all="ignore"):
        size = np.abs(values)
        scaled = size * _SCALES.take((np.log10(size) - _LEAST_POWER).astype(np.int64), mode="clip")
        off = np.abs(np.rint(scaled) / scaled - 1)
    beside_zero = (size < _NEAR) & (size != 0)
    rows = np.flatnonzero(((off > STEP / 2) & (off < _NEAR)) | beside_zero)
    sides = np.zeros(len(values), dtype=np.int64)
    if not len(rows):
        return sides, values
    distinct, index = np.unique(values[rows], return_inverse=True)
    found = list(map(limit_of, distinct.tolist()))
    limits = values.copy()
    sides[rows] = np.array([SIDES.get(sign, 0) for sign, _ in found])[index]
    limits[rows] = np.array([limit for _, limit in found])[index]
    return sides, limits
