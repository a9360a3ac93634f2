"""Harrell's C, in n·log n time."""

import numpy as np

from riskcore.arrays import Bools, Floats, Ints


def concordant_pairs(
    event: Bools, time: Floats, risk: Floats, weight: Floats | None = None
) -> tuple[Floats, Floats]:
    """Counts, for each patient, the concordant pairs that they are in, and the comparable ones.

    A pair counts by the other patient's weight, and a tie in risk counts a half. Two events at one
    time cannot be compared, but an event comes before a censoring at its time.
    """
    weight = np.ones(len(risk)) if weight is None else weight
    rank = np.unique(risk, return_inverse=True)[1]
    moment = 2 * np.unique(time, return_inverse=True)[1] + ~event
    lower, later = _among_later(moment, rank, weight, moment, rank)
    inverse = rank.max() - rank
    higher, earlier = _among_later(-moment[event], inverse[event], weight[event], -moment, inverse)
    return event * lower + higher, event * later + earlier


def _among_later(
    moments: Ints, ranks: Ints, weights: Floats, moment: Ints, rank: Ints
) -> tuple[Floats, Floats]:
    """For each `moment`, the weight of the later `moments` that have a lower rank, and of all later ones."""
    order = np.argsort(-moments)
    values, weights = ranks[order], weights[order]
    stop = np.searchsorted(-moments[order], -moment)
    later = np.r_[0, np.cumsum(weights)][stop]
    # A wavelet matrix: each bit of the rank narrows every patient's range of equal ranks at once.
    start = np.zeros_like(stop)
    lower = np.zeros(len(stop))
    for bit in reversed(range(int(rank.max()).bit_length())):
        clear = (values >> bit) & 1 == 0
        is_set = (rank >> bit) & 1 == 1
        before, total = (np.r_[0, np.cumsum(x)] for x in (clear, clear * weights))
        lower += is_set * (total[stop] - total[start])
        start = np.where(is_set, before[-1] + start - before[start], before[start])
        stop = np.where(is_set, before[-1] + stop - before[stop], before[stop])
        values, weights = (np.r_[x[clear], x[~clear]] for x in (values, weights))
    total = np.r_[0, np.cumsum(weights)]
    return lower + (total[stop] - total[start]) / 2, later
