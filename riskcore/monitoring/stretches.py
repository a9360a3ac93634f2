"""The stretches of a ledger in which most of the due outcomes are in.

Deaths are entered before survivals, so elsewhere the outcomes that are in overstate the risk.
"""

import numpy as np

from riskcore.arrays import Bools, Floats, Ints

ENOUGH = 0.8  # of the due outcomes
# Outcomes by which a stretch must exceed or miss that share, for each edge that it makes.
_EDGE = 4.0


def in_full_stretches(batch: Ints, share_in: Floats) -> Bools:
    """Takes each patient's batch, numbered in order, and how much of their outcome is in.

    Of all ways to mark batches, it finds the one with the most outcomes beyond the needed share, less a
    price for each edge. The price keeps a chance run of entered outcomes from being picked out.
    """
    surplus = np.bincount(batch, share_in - ENOUGH).round(9)
    if (surplus >= 0).all():
        return np.ones(len(batch), dtype=bool)
    inside = outside = 0.0
    switches = []
    for gain in surplus.tolist():
        switches.append((inside - _EDGE >= outside, outside - _EDGE > inside))
        inside, outside = max(inside, outside - _EDGE) + gain, max(outside, inside - _EDGE)
    state = inside >= outside - 1e-9
    marked = []
    for switched in reversed(switches):
        marked.append(state)
        state ^= switched[state]
    return np.array(marked[::-1])[batch]
