"""Harrell's C, in n·log n time."""

import numpy as np

from riskcore.arrays import Bools, Floats, Ints


def concordant_pairs(event: Bools, time: Floats, risk: Floats) -> tuple[Floats, Floats]:
    """Counts, for each patient, the concordant pairs that they are in, and the comparable ones.

    A tie in risk counts a half. Two events at one time cannot be compared, but an event comes
    before a censoring at its time.
    """
    rank = np.unique(risk, return_inverse=True)[1]
    moment = 2 * np.unique(time, return_inverse=True)[1] + ~event
    lower, later = _among_later(moment, rank, moment, rank)
    top = rank.max()
    higher, earlier = _among_later(-moment[event], top - rank[event], -moment, top - rank)
    return event * lower + higher, (event * later + earlier).astype(float)


def _among_later(moments: Ints, ranks: Ints, moment: Ints, rank: Ints) -> tuple[Floats, Ints]:
    """For each `moment`, how many later `moments` have a lower rank, and how many there are."""
    order = np.argsort(-moments)
    values = ranks[order]
    later = np.searchsorted(-moments[order], -moment)
    # A wavelet matrix: each bit of the rank narrows every patient's range of equal ranks at once.
    start = np.zeros_like(later)
    stop = later
    lower = np.zeros(len(later))
    for bit in reversed(range(int(rank.max()).bit_length())):
        clear = (values >> bit) & 1 == 0
        is_set = (rank >> bit) & 1 == 1
        before = np.r_[0, np.cumsum(clear)]
        lower += is_set * (before[stop] - before[start])
        start, stop = (
            np.where(is_set, before[-1] + x - before[x], before[x]) for x in (start, stop)
        )
        values = np.r_[values[clear], values[~clear]]
    return lower + (stop - start) / 2, later
