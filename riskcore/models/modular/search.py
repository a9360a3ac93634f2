"""A local search for the modules whose risk table fits best.

The outputs of the given and the found modules put each patient in a row. With a weight n of
patients and e of events in a row, and M found modules, it maximises

    score = fit − costs − row cost·2^M,      fit = Σ rows e·log(e/n) + (n − e)·log(1 − e/n)

where each condition has a cost, and a predictor costs again for each further module that uses it.

Every move is made of one step, `_extend`: keep some of a module's conditions, add at most one
unused condition, take the best simple formula of them, and drop any that it ignores. A move stands
only if the score rises.

- Add: extend a module of under 4 conditions or, if there is `room`, an empty one.
- Swap or remove: extend a module without one of its conditions.
- Merge: replace two modules of at most 4 conditions in all, by extending all but the last of those.
- Rebuild: drop a module, bar the predictor of one of its conditions, and add while that helps. Then
  lift the bar, swap in the new module and, if that comes near the best table, try all the moves.

Trying every formula on every condition would be slow, so `_extend` screens them. A *context* is a row
of the other modules, with event rate p. A set of patients has

    excess = Σ (e − n·p)      variance = Σ n·p·(1 − p)

and switching the module on for it gains about ½·excess² / (variance·(1 − variance / total variance)).
Each further condition is rated by the best cut of the module's states in order of excess / variance.
The best few get every simple formula by the same rough gain, and their best few the true fit.
"""

from dataclasses import dataclass, field
from functools import cache
from itertools import combinations

import numpy as np
from scipy import sparse

from riskcore.arrays import Bools, Floats, Ints
from riskcore.models.candidates import Candidates
from riskcore.models.modular.formulas import SIMPLE_UP_TO, on_inputs, simple_cuts
from riskcore.models.modular.likelihood import cut_likelihoods, log_likelihood
from riskcore.stats.survival import ratio

_NEAR = 0.015  # of the best table's gain: a rebuilt one that is further behind is not polished
_CONDITIONS_TRIED = 8
_FORMULAS_TRIED = 6  # for each of them


@dataclass(frozen=True)
class Found:
    conditions: tuple[int, ...]  # positions among the candidates
    table: tuple[bool, ...]  # the output in each state
    on: Bools = field(compare=False)  # each patient's output


@dataclass(frozen=True)
class Costs:
    """What makes a table harder to read or likelier to be luck, in units of log-likelihood."""

    conditions: Floats  # of each candidate; infinite for one that is not allowed
    shared_column: float
    row: float


@dataclass(frozen=True)
class _Contexts:
    """What the other modules leave for one more to explain."""

    context: Ints  # each patient's
    contexts: int
    spread: Floats  # each patient's excess and variance
    costs: Floats  # of each candidate, beside those modules


def size(modules: list[Found]) -> int:
    return sum(len(module.conditions) for module in modules)


class Search:
    """Adds, swaps and removes conditions while the risk table's penalised likelihood rises."""

    def __init__(
        self, candidates: Candidates, given_row: Ints, weight: Floats, events: Floats, costs: Costs
    ) -> None:
        self._candidates = candidates
        self._given_row = given_row
        self._weight = weight
        self._events = events
        self._costs = costs
        self._barred = -1  # a predictor
        self._extended: dict[object, Found] = {}
        self._contexts: dict[frozenset[Found], _Contexts] = {}
        self._holds = cache(candidates.holds)
        self._everyone = np.ones(len(weight), dtype=bool)
        self._by_cell: dict[int, sparse.csc_array] = {}
        self._scores: dict[frozenset[Found], float] = {}

    def run(self, start: list[Found], room: int, rebuilds: int, seed: int) -> list[Found]:
        random = np.random.default_rng(seed)
        best = self._polish(start or self._fill([], room), room)
        for kick in range(rebuilds if best else 0):
            # Rebuilding a whole module escapes what moves of one condition cannot.
            dropped = best[kick % len(best)]
            self._barred = int(self._candidates.column[random.choice(dropped.conditions)])
            rebuilt = self._fill([module for module in best if module is not dropped], room)
            self._barred = -1
            for index in range(len(best) - 1, len(rebuilt)):
                rebuilt = self._swap(rebuilt, index)
            rebuilt = [module for module in rebuilt if module.conditions]
            lost = self.score(best) - self.score(rebuilt)
            if lost < _NEAR * (self.score(best) - self.score([])) and set(rebuilt) != set(best):
                best = max(best, self._polish(rebuilt, room), key=self.score)
        return best

    def score(self, modules: list[Found]) -> float:
        if (key := frozenset(modules)) not in self._scores:
            columns = [{self._candidates.column.item(c) for c in m.conditions} for m in modules]
            shared = sum(map(len, columns)) - len(set().union(*columns))
            self._scores[key] = (
                self.fit(modules)
                - sum(self._costs.conditions[c] for module in modules for c in module.conditions)
                - self._costs.shared_column * shared
                - self._costs.row * 2 ** len(modules)
            )
        return self._scores[key]

    def fit(self, modules: list[Found]) -> float:
        return float(log_likelihood(*self._totals(self._row(modules))).sum())

    def risk(self, modules: list[Found]) -> Floats:
        """The event rate of each patient's row."""
        row = self._row(modules)
        return ratio(*self._totals(row))[row]

    def effect(self, module: Found, modules: list[Found]) -> float:
        """The events with the module on, less those that the other modules' rows lead one to expect."""
        others = [other for other in modules if other is not module]
        return float(self._beside(others).spread[:, 0] @ module.on)

    def agreement(self, condition: int, module: Found) -> float:
        holds = self._candidates.holds(condition)
        return float(abs(np.cov(holds, module.on)[0, 1]) / (holds.std() + 1e-12))

    def _fill(self, modules: list[Found], room: int) -> list[Found]:
        """Takes the best single addition, again and again, while the score rises."""
        while True:
            options = [
                self._extend(modules, index, module.conditions)
                for index, module in enumerate(modules)
                if len(module.conditions) < SIMPLE_UP_TO
            ]
            if len(modules) < room:
                options.append(self._extend(modules, len(modules), ()))
            best = max(options, key=self.score, default=modules)
            if self.score(best) <= self.score(modules) + 1e-6:
                return modules
            modules = best

    def _polish(self, modules: list[Found], room: int) -> list[Found]:
        """Swaps or removes each condition in turn, then merges and adds, for up to 4 rounds."""
        for _ in range(4):
            before = self.score(modules)
            for index in range(len(modules)):
                modules = self._swap(modules, index)
            modules = self._fill(self._merge([m for m in modules if m.conditions]), room)
            if self.score(modules) < before + 0.1 * self._costs.conditions.min():
                break
        return modules

    def _swap(self, modules: list[Found], index: int) -> list[Found]:
        for condition in modules[index].conditions:
            kept = tuple(c for c in modules[index].conditions if c != condition)
            modules = max(modules, self._extend(modules, index, kept), key=self.score)
        return modules

    def _merge(self, modules: list[Found]) -> list[Found]:
        """Makes one module of two, if that is better."""
        options = [modules]
        for first, second in combinations(modules, 2):
            if len(both := first.conditions + second.conditions) <= SIMPLE_UP_TO:
                others = [each for each in modules if each is not first and each is not second]
                options.append(self._extend(others, len(others), both[:-1]))
        return [module for module in max(options, key=self.score) if module.conditions]

    def _extend(self, modules: list[Found], index: int, kept: tuple[int, ...]) -> list[Found]:
        """The modules, with the one at `index` made of `kept` and the best further condition."""
        others = [*modules[:index], *modules[index + 1 :]]
        if (key := (frozenset(others), frozenset(kept), self._barred)) not in self._extended:
            self._extended[key] = self._best_module(others, kept)
        return [*others[:index], self._extended[key], *others[index:]]

    def _beside(self, others: list[Found]) -> _Contexts:
        if (key := frozenset(others)) not in self._contexts:
            row = self._row(others)
            events, weight = self._totals(row)
            rate = ratio(events, weight)[row]
            used = [c for module in others for c in module.conditions]
            column = self._candidates.column
            shared = np.bincount(column[used], minlength=column[-1] + 1)[column] > 0
            costs = self._costs.conditions + self._costs.shared_column * shared
            costs[used] = np.inf
            number = np.cumsum(np.bincount(row) > 0)
            expected = self._weight * rate
            spread = np.column_stack([self._events - expected, expected * (1 - rate)])
            self._contexts[key] = _Contexts(number[row] - 1, int(number[-1]), spread, costs)
        return self._contexts[key]

    def _best_module(self, others: list[Found], kept: tuple[int, ...]) -> Found:
        beside = self._beside(others)
        states = 1 << len(kept)
        state = np.zeros(len(self._weight), dtype=np.int64)
        for bit, condition in enumerate(kept):
            state |= self._holds(condition).view(np.uint8) << bit
        # Each is conditions × states, in which the further condition is the highest bit.
        excess, variance = spread = np.empty((2, len(self._candidates), 2 * states))
        met = self._candidates.totals_by(state, states, beside.spread).transpose(2, 0, 1)
        whole = np.array([np.bincount(state, each, states) for each in beside.spread.T])
        spread[..., states:] = met
        np.subtract(whole[:, None], met, out=spread[..., :states])
        total = whole[1].sum()
        further = np.where(self._candidates.column == self._barred, np.inf, beside.costs)
        further[list(kept)] = np.inf
        promise = _best_threshold(excess, variance, total) - further
        options = _least(-promise, _CONDITIONS_TRIED)
        tables, uses = _formulas(len(kept) + 1)
        of_further = np.where(uses[:, -1], further[options, None], 0)
        costs = uses[:, :-1] @ beside.costs[list(kept)] + of_further
        on_excess, on_variance = spread[:, options] @ tables.T
        tried = _least(costs - _gain(on_excess, on_variance, total), _FORMULAS_TRIED)
        fits = cut_likelihoods(tables[tried], *self._counts(beside, state, states, options))
        fits -= costs[np.arange(len(options))[:, None], tried]
        place, rank = divmod(int(fits.round(8).argmax()), fits.shape[1])
        if np.isinf(fits[place, rank]):  # no condition is left
            return Found((), (False,), np.zeros(len(state), dtype=bool))
        table = tables[tried[place, rank]] > 0
        kept = (*kept, int(options[place]))
        inputs = sorted(uses[tried[place, rank]].nonzero()[0].tolist(), key=kept.__getitem__)
        conditions = tuple(kept[bit] for bit in inputs)
        on = table.take(state + self._holds(kept[-1]) * states)
        return Found(conditions, tuple(on_inputs(table, inputs).tolist()), on)

    def _counts(self, beside: _Contexts, state: Ints, states: int, options: Ints) -> Floats:
        """The weight and the events, with each further condition: 2 × options × states × contexts."""
        cells = states * beside.contexts
        if cells not in self._by_cell:  # making a matrix takes longer than filling and using it
            values = np.column_stack([self._weight, self._events]).ravel()
            entries = (values, np.zeros(len(values), dtype=int), np.arange(0, len(values) + 1, 2))
            self._by_cell[cells] = sparse.csc_array(entries, (2 * cells, len(state)))
        matrix = self._by_cell[cells]
        matrix.indices[::2] = cell = state * beside.contexts + beside.context
        matrix.indices[1::2] = cell + cells
        holds = np.array([*map(self._holds, options.tolist()), self._everyone])
        totals = (matrix @ holds.T.astype(float, order="C")).reshape(2, cells, -1).swapaxes(1, 2)
        met, whole = totals[:, :-1], totals[:, -1:]
        both = np.concatenate([whole - met, met], axis=-1)
        return both.reshape(2, len(options), 2 * states, beside.contexts)

    def _row(self, modules: list[Found]) -> Ints:
        row = self._given_row << len(modules)
        for bit, module in enumerate(reversed(modules)):
            row |= module.on.view(np.uint8) << bit
        return row

    def _totals(self, row: Ints) -> list[Floats]:
        """Each row's events, and its weight."""
        return [np.bincount(row, each).astype(float) for each in (self._events, self._weight)]


@cache
def _formulas(inputs: int) -> tuple[Floats, Bools]:
    """The simple formulas' truth tables, and which inputs each uses."""
    cuts = simple_cuts(inputs)
    return cuts.tables.astype(float), cuts.directions != 0


@cache
def _running(states: int) -> Floats:
    """Sums the first state, the first two, and so on. `cumsum` takes longer."""
    return np.tri(states - 1, states)


def _least(values: Floats, count: int) -> Ints:
    """Where the least values of each line are. Of those that differ by rounding error alone, the first wins."""
    return values.round(8).argsort(kind="stable")[..., :count]


def _gain(excess: Floats, variance: Floats, total: float) -> Floats:
    return excess**2 / (variance * np.maximum(total - variance, 0) * (2 / (total + 1e-9)) + 1e-3)


def _best_threshold(excess: Floats, variance: Floats, total: float) -> Floats:
    """Each condition's best rough gain from a cut of the states in order. Both are conditions × states."""
    states = excess.shape[1]
    order = (excess / (variance + 1e-6)).argsort().T + np.arange(0, excess.size, states)
    running = _running(states)
    return _gain(running @ excess.take(order), running @ variance.take(order), total).max(axis=0)
