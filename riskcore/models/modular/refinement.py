"""Module functions by likelihood: fit the risk table, move each state to its better side, repeat."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from math import prod

import numpy as np
from scipy import sparse
from scipy.special import betaln, expit, logit

from riskcore.arrays import Bools, Floats, Ints
from riskcore.models.modular.conflicts import pair_weights
from riskcore.models.modular.formulas import directions, simple_cuts
from riskcore.models.modular.likelihood import cut_likelihoods, log_likelihood
from riskcore.models.modular.maxcut import max_cut
from riskcore.models.modular.modules import StateCounts, bits
from riskcore.models.shrinkage import FREE
from riskcore.stats.design import Design
from riskcore.stats.likelihoods import Logistic
from riskcore.stats.solver import fit_ridge
from riskcore.stats.survival import ratio

_RANDOM_STARTS = 20
_SIMPLIFIED_STARTS = 6
_MOST_SWEEPS = 20
_NEARLY_DETERMINED = 0.35  # share of the outcome's entropy that the risk table explains
_COST_OF_A_STATE = 1.0  # in log-likelihood, of leaving one state free to go against the trend
_COST_OF_A_MENTION = 0.05  # of a condition in a formula
_COST_OF_A_NEGATION = 1.0  # of reading a condition the other way round from the rest of its module

Labels = list[Bools]  # for each module, the output in each state; or one such line for each start


def refine(
    cells: StateCounts, expected: Callable[[], Floats], only_flags: bool, seed: int
) -> Labels:
    """Finds each module's truth table. None is constant, and each keeps its conditions' meaning.

    Free functions chase noise in thin states. So they must clearly beat simple formulas that were
    fitted to each cell's `expected` risk under a smooth model, as must formulas fitted to the
    outcomes. Among flags that nearly determine the outcome, noise is slight and any gain will do.
    """
    random = np.random.default_rng(seed)
    smooth = _with_risk(cells, _regression_risk(cells) if only_flags else expected())
    trends = _alternate(smooth, _threshold_starts(smooth, random))
    trend = _best(smooth, trends)
    starts = zip(trend, _cut_starts(cells, seed), _random_starts(cells, random), strict=True)
    free = _best(cells, _alternate(cells, [np.vstack(lines) for lines in starts]))
    seen = [cells.by_state(m, cells.patients) > 0 for m in range(len(free))]
    if only_flags and is_nearly_determined(cells, free):
        rivals = [_completed(cells, labels, seen) for labels in (trend, free)]
        costs = [0.0, 1e-9]
    else:
        smooth = _with_risk(cells, expected())
        any_of = [np.arange(1 << inputs) > 0 for inputs in cells.inputs]
        simple = _simplified(smooth, _stacked(trends, any_of))
        rivals = [simple, _simplified(cells, _stacked(simple, free)), _completed(cells, free, seen)]
        states = sum(max(each.sum() - 2, 0) for each in seen)
        changes = sum(cells.inputs) - len(cells.inputs)
        costs = [0.0, _COST_OF_A_STATE * changes, _COST_OF_A_STATE * max(states, changes)]
    best = (_evidence(cells, _stacked(*rivals)) - costs).round(10).argmax()
    return [_oriented(side) for side in rivals[best]]


def _with_risk(cells: StateCounts, risk: Floats) -> StateCounts:
    return replace(cells, without=cells.patients * (1 - risk), events=cells.patients * risk)


def _stacked(*starts: Labels) -> Labels:
    return [np.vstack(sides) for sides in zip(*starts, strict=True)]


def _completed(cells: StateCounts, labels: Labels, seen: list[Bools]) -> Labels:
    """Places the unseen states. A function that is the same for every patient gives way to a formula."""
    labels = list(labels)
    for module, side in enumerate(labels):
        if 0 < side[seen[module]].sum() < seen[module].sum():
            labels[module] = place_unseen(side, seen[module])
        else:
            labels[module] = _best_formula(cells, labels, module)
    return labels


def _simplified(cells: StateCounts, starts: Labels) -> Labels:
    """Gives each module in turn its best simple formula, from each of the best starts."""
    scores = _evidence(cells, starts).round(6)
    ends = []
    for start in np.unique(-scores, return_index=True)[1][:_SIMPLIFIED_STARTS]:
        labels = [side[start] for side in starts]
        for _ in range(_MOST_SWEEPS):
            before = list(labels)
            for module in range(len(labels)):
                labels[module] = _best_formula(cells, labels, module)
            if all(map(np.array_equal, before, labels)):
                break
        ends.append(labels)
    costs = np.sum([[_reading_cost(directions(side)) for side in each] for each in ends], axis=1)
    return ends[(_evidence(cells, _stacked(*ends)) - costs).round(8).argmax()]


def _reading_cost(signs: Ints) -> Floats:
    raising, lowering = ((signs == sign).sum(axis=-1) for sign in (1, -1))
    negated = np.minimum(raising, lowering)
    return _COST_OF_A_MENTION * (raising + lowering) + _COST_OF_A_NEGATION * negated


def _best_formula(cells: StateCounts, labels: Labels, module: int) -> Bools:
    others = _rows(cells, [side[None] for side in labels])[:, 0] & ~(1 << module)
    context = np.unique(others, return_inverse=True)[1]
    shape = (1 << cells.inputs[module], context.max() + 1)
    cell = cells.states[:, module] * shape[1] + context
    counts = [
        np.bincount(cell, x, shape[0] * shape[1]).astype(float).reshape(shape)
        for x in (cells.patients, cells.events)
    ]
    cuts = simple_cuts(cells.inputs[module])
    seen = counts[0].any(axis=1)
    tables = cuts.tables[:, seen]
    fits = cut_likelihoods(tables, *(x[seen] for x in counts)) - _reading_cost(cuts.directions)
    if (varies := tables.any(axis=1) & ~tables.all(axis=1)).any():
        fits[~varies] = -np.inf
    return cuts.tables[fits.round(8).argmax()]


def _rows(cells: StateCounts, labels: Labels) -> Ints:
    """Each cell's row: one line a cell, one column a start."""
    by_module = zip(labels, cells.states.T, strict=True)
    return reduce(
        np.add, ((side.T << m).take(state, 0) for m, (side, state) in enumerate(by_module))
    )


class _Tables:
    """The risk tables of many starts, end to end: by start, then by outcome, then by row.

    An *entry* is the patients of one cell who share an outcome.
    """

    def __init__(self, cells: StateCounts, labels: Labels) -> None:
        counts = np.array([cells.without, cells.events])
        outcome, cell = np.nonzero(counts)
        self.states = cells.states.T[:, cell]
        self.shape = (len(labels[0]), 2, 1 << len(labels))
        blocks = (2 * np.arange(len(labels[0])) + outcome[:, None]) << len(labels)
        self.place = _rows(cells, labels).take(cell, 0) + blocks  # entries × starts
        self.patients = counts[outcome, cell]

    def counts(self) -> Floats:
        patients = self.patients.repeat(self.place.shape[1])
        counts = np.bincount(self.place.ravel(), patients, prod(self.shape))
        return counts.astype(float, copy=False).reshape(self.shape)


def _alternate(cells: StateCounts, labels: Labels) -> Labels:
    """Fits the risk table and moves states to their likelier side, until every start settles."""
    sides = [side.T.copy() for side in labels]
    tables = _Tables(cells, labels)
    pointers = np.arange(len(tables.patients) + 1)
    members = [
        sparse.csc_array((tables.patients, state, pointers), (len(side), len(state)))
        for side, state in zip(sides, tables.states, strict=True)
    ]
    rows = np.arange(tables.shape[-1])
    active = np.arange(len(labels[0]))
    for _ in range(_MOST_SWEEPS):
        moved = np.zeros(len(active), dtype=bool)
        for module, side in enumerate(sides):
            counts = tables.counts() + 0.5
            fit = np.log(counts / (counts[:, :1] + counts[:, 1:]))
            gain = fit.take(rows ^ 1 << module, 2) - fit
            flip = members[module] @ gain.take(tables.place) > 1e-9
            side[:, active] ^= flip
            tables.place ^= (flip << module).take(tables.states[module], 0)
            moved |= flip.any(axis=0)
        if not moved.any():
            break
        active = active[moved]
        tables.place = tables.place.compress(moved, 1)
    return [side.T for side in sides]


def _evidence(cells: StateCounts, labels: Labels) -> Floats:
    """Each start's log marginal likelihood, with Jeffreys' prior on every row's risk."""
    without, events = _Tables(cells, labels).counts().swapaxes(0, 1)
    by_row = betaln(events + 0.5, without + 0.5) - betaln(0.5, 0.5)
    return by_row.sum(axis=1)


def _best(cells: StateCounts, labels: Labels) -> Labels:
    start = _evidence(cells, labels).round(8).argmax()
    return [side[start] for side in labels]


def is_nearly_determined(cells: StateCounts, labels: Labels) -> bool:
    without, events = _Tables(cells, [side[None] for side in labels]).counts()[0]
    flat = log_likelihood(events.sum(keepdims=True), (without + events).sum(keepdims=True))
    return bool(1 - log_likelihood(events, without + events).sum() / flat[0] >= _NEARLY_DETERMINED)


def _regression_risk(cells: StateCounts) -> Floats:
    columns = [bits(k)[cells.states[:, m]] for m, k in enumerate(cells.inputs)]
    design = Design.of(np.column_stack([*columns, np.ones(len(cells.states))]))
    patients = cells.patients
    penalty = np.r_[np.full(design.width - 1, 2.0), 1 / FREE]
    start = np.r_[np.zeros(design.width - 1), logit(cells.events.sum() / patients.sum())]
    likelihood = Logistic(cells.events / patients, patients)
    return expit(fit_ridge(design, likelihood, penalty, start, tolerance=1e-3).score)


def _state_rates(cells: StateCounts, module: int) -> Floats:
    return ratio(cells.by_state(module, cells.events), cells.by_state(module, cells.patients))


def _threshold_starts(cells: StateCounts, random: np.random.Generator) -> Labels:
    """Starts that put on side 1 the states above the cohort's event rate, or a random state's."""
    starts = []
    for module in range(len(cells.inputs)):
        rates = _state_rates(cells, module)
        seen = rates[rates > 0]
        cuts = np.r_[cells.events.sum() / cells.patients.sum(), random.choice(seen, 11)]
        starts.append(rates > np.minimum(cuts, seen.max() - 1e-12)[:, None])
    return starts


def _cut_starts(cells: StateCounts, seed: int) -> Labels:
    """Three starts: the published cut, that cut net of agreeing pairs, and a cut by event rate."""
    starts = []
    rate = cells.events.sum() / cells.patients.sum()
    for module in range(len(cells.inputs)):
        conflicts, agreeing = pair_weights(cells, module)
        net = conflicts - agreeing * conflicts.sum() / max(agreeing.sum(), conflicts.sum(), 1e-12)
        cuts = [max_cut(weights, seed).side for weights in (conflicts, net)]
        starts.append(np.array([*cuts, _state_rates(cells, module) > rate]))
    return starts


def _random_starts(cells: StateCounts, random: np.random.Generator) -> Labels:
    return [random.random((_RANDOM_STARTS, 1 << inputs)) < 0.5 for inputs in cells.inputs]


def _oriented(side: Bools) -> Bools:
    """Calls that side "on" which meeting the conditions leads to, whatever it does to the risk."""
    signs = directions(side)
    leaning = next((lean for lean in (signs.sum(), *signs) if lean), 1 - 2 * side[0])
    return side if leaning > 0 else ~side


def place_unseen(side: Bools, seen: Bools) -> Bools:
    """Gives each unseen state the side of most of its nearest states, or else of their trend."""
    if seen.all():
        return side
    inputs = bits(len(side).bit_length() - 1) - 0.5
    votes = np.where(side[seen], 1.0, -1.0)
    closeness = inputs @ inputs[seen].T
    nearest = (closeness == closeness.max(axis=1, keepdims=True)) @ votes
    terms = np.c_[inputs, np.ones(len(side))]
    gram = terms[seen].T @ terms[seen] + 0.01 * np.eye(terms.shape[1])
    trend = terms @ np.linalg.solve(gram, terms[seen].T @ votes)
    return np.where(seen, side, np.where(nearest == 0, trend > 1e-9, nearest > 0))
