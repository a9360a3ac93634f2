"""Restricted cubic splines, as in Harrell's Regression Modeling Strategies."""

from collections.abc import Sequence

import numpy as np

from riskcore.arrays import Floats
from riskcore.detection_limits import limits_of
from riskcore.stats.percentiles import Percentiles

_OUTER_SHARE = {3: 0.1, 4: 0.05, 5: 0.05, 6: 0.05, 7: 0.025}  # the other knots lie evenly between


def knots_for(values: Floats, weight: Floats, count: int) -> tuple[float, ...]:
    """Rounded knots at Harrell's percentiles. Ties can leave fewer, and none if that is under three."""
    values = limits_of(values)[1]
    distinct, sizes = np.unique(values, return_counts=True)
    if len(distinct) < 3:
        return ()
    shares = np.linspace(_OUTER_SHARE[count], 1 - _OUTER_SHARE[count], count)
    knots = set(map(Percentiles(values, weight).at, shares))
    if len(knots) < 3:  # most patients share one value, so the other knots go among the rest
        commonest = float(distinct[sizes.argmax()])
        rest = Percentiles(values[values != commonest], weight[values != commonest])
        knots = {commonest, *map(rest.at, shares[:-1] if commonest == distinct[-1] else shares[1:])}
    return tuple(sorted(knots)) if len(knots) >= 3 else ()


def restricted_cubic(values: Floats, knots: Sequence[float]) -> Floats:
    """The values themselves, and a cubic piece for each knot but the last two, over the knots' squared span.

    >>> restricted_cubic(np.array([0.0, 3.0, 19.0]), [0, 1, 9]).round(4).tolist()
    [[0.0, 0.0], [3.0, 0.2222], [19.0, 5.2222]]
    """
    span = knots[-1] - knots[0]
    *first, before, _ = (np.array(knots) - knots[0]) / span
    starts = np.array(first)
    x = (values[:, None] - knots[0]) / span
    inside = np.minimum(x, 1)
    last_piece = (inside - before).clip(0) ** 3 * (1 - starts) / (1 - before)
    cubic = (inside - starts).clip(0) ** 3 - last_piece
    # Beyond the last knot the cubes cancel, so the straight line is written out.
    line = 3 * (1 - starts) * (before - starts) * (x - inside)
    return np.c_[values, span * (cubic + line)]
