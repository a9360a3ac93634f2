"""Conflict weights: how often two states of a module disagree while everything else is equal."""

import numpy as np
from scipy import sparse

from riskcore.arrays import Floats
from riskcore.models.modular.modules import StateCounts, joint_code

_DENSE_UP_TO = 1_000_000  # states × contexts
_TRACE = 1e-9  # of the heaviest edge, for all edges together


def pair_weights(cells: StateCounts, module: int) -> tuple[Floats, Floats]:
    """Counts, for each two states, the pairs in one context whose outcomes differ, and agree."""
    context = joint_code(np.delete(cells.states, module, axis=1))
    where = (cells.states[:, module], context)
    shape = (1 << cells.inputs[module], int(context.max()) + 1)
    if shape[0] * shape[1] <= _DENSE_UP_TO:
        t0, t1 = np.zeros((2, *shape))
        t0[where] = cells.without
        t1[where] = cells.events
        crossed = t0 @ t1.T
        agreeing = t0 @ t0.T + t1 @ t1.T
    else:
        s0, s1 = (sparse.csr_array((x, where), shape) for x in (cells.without, cells.events))
        crossed = (s0 @ s1.T).toarray()
        agreeing = (s0 @ s0.T + s1 @ s1.T).toarray()
    conflicts = crossed + crossed.T
    np.fill_diagonal(conflicts, 0)
    np.fill_diagonal(agreeing, 0)
    return conflicts, agreeing


def with_ties_broken(conflicts: Floats, cells: StateCounts, module: int) -> Floats:
    """Adds a trace of weight, so that of equal cuts the one that best parts the event rates wins."""
    rate = cells.events.sum() / cells.patients.sum()
    excess = cells.by_state(module, cells.events - rate * cells.patients) * conflicts.any(axis=1)
    if not excess.any():
        return conflicts
    share = excess / np.abs(excess).sum()
    trace = np.diag(share**2) - np.outer(share, share)
    return conflicts + _TRACE * conflicts.max() * trace
