"""A local search for the modules whose risk table fits best.

The outputs of the given and the found modules put each patient in a row. With a weight n of
patients and e of events in a row, and M found modules with K conditions in all, it maximises

    score = fit − penalty·K − row_penalty·2^M,      fit = Σ rows e·log(e/n) + (n − e)·log(1 − e/n)

Every move is made of one step, `_extend`: keep some of a module's conditions, add at most one
unused condition, take the best simple formula of them, and drop any that it ignores. A move stands
only if the score rises.

- Add: extend a module of under 4 conditions or, if there is `room`, an empty one.
- Swap or remove: extend a module without one of its conditions.
- Merge: replace two modules of at most 4 conditions in all, by extending all but the last of those.
- Rebuild: drop a module, bar the predictor of one of its conditions, and add while that helps. Then
  lift the bar and try the other moves.

Trying every formula on every condition would be slow, so `_extend` makes a shortlist. A *context*
is a row of the other modules, with event rate p. For each further condition, the module's states
are put in order of

    effect = Σ contexts (e − n·p) / Σ contexts n·p·(1 − p)

where n and e are the state's own. The *bound* is the best fit of any cut of that order into low and
high. "No further condition" is tried first, then up to 29 conditions by falling bound, until
bound − penalty is below the best fit − penalty·(formula's length) so far. With one context no
formula can beat the bound. With several, one occasionally can.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from riskcore.arrays import Bools, Floats, Ints
from riskcore.models.candidates import Candidates
from riskcore.models.modular.formulas import SIMPLE_UP_TO, simple_cuts
from riskcore.models.modular.likelihood import cut_likelihoods, log_likelihood, split_likelihood
from riskcore.stats.survival import ratio

_SHORTLIST = 30  # conditions, for which every simple formula is tried


@dataclass(frozen=True)
class Found:
    conditions: tuple[int, ...]  # positions among the candidates
    on: Bools  # each patient's output


def size(modules: list[Found]) -> int:
    return sum(len(module.conditions) for module in modules)


class Search:
    """Adds, swaps and removes conditions while the risk table's penalised likelihood rises."""

    def __init__(
        self,
        candidates: Candidates,
        allowed: Bools,
        given_row: Ints,
        weight: Floats,
        events: Floats,
        penalty: float,
        row_penalty: float,
    ) -> None:
        self._candidates = candidates
        self._allowed = allowed
        self._given_row = given_row
        self._weight = weight
        self._events = events
        self._penalty = penalty
        self._row_penalty = row_penalty

    def run(self, start: list[Found], room: int, rebuilds: int, seed: int) -> list[Found]:
        random = np.random.default_rng(seed)
        best = self._polish(start or self._fill([], room), room)
        for kick in range(rebuilds if best else 0):
            # Rebuilding a whole module escapes what moves of one condition cannot.
            dropped = best[kick % len(best)]
            allowed = self._allowed.copy()
            column = self._candidates.column[random.choice(dropped.conditions)]
            self._allowed = allowed & (self._candidates.column != column)
            rebuilt = self._fill([module for module in best if module is not dropped], room)
            self._allowed = allowed
            best = max(best, self._polish(rebuilt, room), key=self.score)
        return best

    def score(self, modules: list[Found]) -> float:
        return (
            self.fit(modules)
            - self._penalty * size(modules)
            - self._row_penalty * 2 ** len(modules)
        )

    def fit(self, modules: list[Found]) -> float:
        row = self._row(modules)
        fit = log_likelihood(self._total(row, self._events), self._total(row, self._weight)).sum()
        return float(fit)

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
                for condition in modules[index].conditions:
                    kept = tuple(c for c in modules[index].conditions if c != condition)
                    modules = max(modules, self._extend(modules, index, kept), key=self.score)
            modules = self._fill(self._merge([m for m in modules if m.conditions]), room)
            if self.score(modules) < before + 0.1 * self._penalty:
                break
        return modules

    def _merge(self, modules: list[Found]) -> list[Found]:
        """Makes one module of two, if that is better."""
        options = [modules]
        for first, second in combinations(modules, 2):
            if len(both := first.conditions + second.conditions) <= SIMPLE_UP_TO:
                others = [
                    module for module in modules if module is not first and module is not second
                ]
                options.append(self._extend(others, len(others), both[:-1]))
        return [module for module in max(options, key=self.score) if module.conditions]

    def _extend(self, modules: list[Found], index: int, kept: tuple[int, ...]) -> list[Found]:
        """The modules, with the one at `index` made of `kept` and the best further condition."""
        others = [*modules[:index], *modules[index + 1 :]]
        context = np.unique(self._row(others), return_inverse=True)[1]
        state = np.zeros(len(context), dtype=np.int64)
        for bit, condition in enumerate(kept):
            state += self._candidates.holds(condition) * (1 << bit)
        shape = (1 << len(kept), int(context.max()) + 1)
        cell = state * shape[1] + context
        allowed = self._allowed.copy()
        allowed[[*kept, *(c for module in others for c in module.conditions)]] = False
        options = np.flatnonzero(allowed)
        tables = []
        for values in (self._weight, self._events):
            whole = np.bincount(cell, values, shape[0] * shape[1]).reshape(shape)
            met = self._candidates.totals_by(cell, whole.size, values)[options].reshape(-1, *shape)
            met = np.concatenate([np.zeros((1, *shape)), met])  # first comes "no further condition"
            tables.append(np.concatenate([whole - met, met], axis=1))
        bound = _best_threshold(*tables)
        bound[0] = np.inf
        shortlist = np.argsort(-bound.round(8), kind="stable")[:_SHORTLIST]
        cuts, lengths = simple_cuts(len(kept) + 1)
        best = -np.inf
        choice = 0
        cut = 0
        for option in shortlist:
            if bound[option] - self._penalty < best:
                break  # a simple formula seldom beats the free cut of the same states
            fits = cut_likelihoods(cuts, *(table[option] for table in tables))
            fits = (fits - self._penalty * lengths).round(8)
            if fits.max() > best:
                best = fits.max()
                choice = option
                cut = int(fits.argmax())
        if choice:
            state += self._candidates.holds(options[choice - 1]) * shape[0]
            kept = (*kept, int(options[choice - 1]))
        states = np.arange(2 * shape[0])
        kept = tuple(
            c for bit, c in enumerate(kept) if (cuts[cut] != cuts[cut][states ^ 1 << bit]).any()
        )
        return [*others[:index], Found(kept, cuts[cut][state]), *others[index:]]

    def _row(self, modules: list[Found]) -> Ints:
        row = self._given_row
        for module in modules:
            row = 2 * row + module.on
        return row

    @staticmethod
    def _total(row: Ints, values: Floats) -> Floats:
        return np.bincount(row, values).astype(float)


def _best_threshold(patients: Floats, events: Floats) -> Floats:
    """Each option's bound: the best cut of its states in order of their effect.

    Both arrays are options × states × contexts.
    """
    all_patients = patients[0].sum(axis=0)
    all_events = events[0].sum(axis=0)
    rate = ratio(all_events, all_patients)
    excess = events.sum(axis=2) - patients @ rate
    effect = excess / (patients @ (rate * (1 - rate)) + 1e-6)
    order = np.argsort(effect, axis=1, kind="stable")
    option = np.arange(len(order))[:, None]
    low_patients, low_events = (x[option, order[:, :-1]].cumsum(axis=1) for x in (patients, events))
    return split_likelihood(low_events, low_patients, all_events, all_patients).max(axis=1)
