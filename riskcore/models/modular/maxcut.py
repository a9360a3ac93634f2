"""Dividing the nodes of a weighted graph in two, so that the most weight runs between the sides."""

from dataclasses import dataclass

import numpy as np

from riskcore.arrays import Bools, Floats
from riskcore.models.modular.modules import bits

EXACT_UP_TO = 16  # nodes that have an edge: any module of up to 4 inputs
_STARTS = 32


@dataclass(frozen=True)
class Partition:
    side: Bools  # False for the first node with an edge, and for nodes with none
    exact: bool


def max_cut(weights: Floats, seed: int) -> Partition:
    """Finds the heaviest cut, or in a large graph a heavy one.

    `weights` is symmetric with a zero diagonal, and may be negative.
    """
    side = np.zeros(len(weights), dtype=bool)
    linked = np.flatnonzero(weights.any(axis=1))
    exact = len(linked) <= EXACT_UP_TO
    if len(linked):
        graph = weights[np.ix_(linked, linked)]
        signs = _enumerate(graph) if exact else _search(graph, np.random.default_rng(seed))
        side[linked] = signs != signs[0]
    return Partition(side, exact)


def _energy(graph: Floats, signs: Floats) -> Floats:
    """sᵀ·graph·s for each line s of `signs`. The cut is a constant minus a quarter of this."""
    return ((signs @ graph) * signs).sum(axis=1)


def _enumerate(graph: Floats) -> Floats:
    """Finds the best cut by pairing every labelling of one half with every one of the other."""
    half = len(graph) // 2
    first, second = (1.0 - 2 * bits(size) for size in (half, len(graph) - half))
    first = first[::2]  # a labelling and its mirror image are one cut
    energy = 2 * first @ graph[:half, half:] @ second.T
    energy += _energy(graph[:half, :half], first)[:, None] + _energy(graph[half:, half:], second)
    i, j = divmod(int(energy.argmin()), len(second))
    return np.r_[first[i], second[j]]


def _search(graph: Floats, random: np.random.Generator) -> Floats:
    """Seeks a good cut: descends from the spectral cut and random ones, then from near the best."""
    signs = random.choice([-1.0, 1.0], (_STARTS, len(graph)))
    scale = np.sqrt(np.abs(graph).sum(axis=1))
    signs[0] = np.where(np.linalg.eigh(graph / np.outer(scale, scale))[1][:, 0] > 0, 1, -1)
    kicks = np.where(random.random(signs.shape) < 0.25, -1, 1)
    kicks[0] = 1
    return _descend(graph, _descend(graph, signs) * kicks)


def _descend(graph: Floats, signs: Floats) -> Floats:
    """Moves each start's most rewarding node until no move helps, and returns the best end."""
    pull = signs @ graph
    firsts = np.arange(0, signs.size, len(graph))
    least = 1e-12 * np.abs(graph).max()
    while True:
        gain = signs * pull
        node = gain.argmax(axis=1)
        at = firsts + node
        change = signs.take(at) * (gain.take(at) > least) * -2
        if not np.count_nonzero(change):
            return signs[gain.sum(axis=1).argmin()]
        signs.flat[at] += change
        pull += change[:, None] * graph.take(node, 0)
