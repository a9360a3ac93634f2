"""Finding modules: the conditions whose risk table comes closest to a smooth model's risks.

A search over thousands of conditions finds strata in pure noise when it is judged on the outcomes.
Judged on the additive learner's risks, it inherits that model's shrinkage. The outcomes themselves
count for more as events become plentiful, so that interactions can still be found.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from riskcore.arrays import Bools, Floats, Ints
from riskcore.cohort.candidates import Candidates
from riskcore.cohort.encoding import Encoding
from riskcore.models.additive import fit_additive
from riskcore.models.modular.modules import Module
from riskcore.models.sample import Sample
from riskcore.stats.survival import ratio

INPUTS = 4  # at most, in a found module
K = dict(rows=12000, half=1500, least=0.3, kicks=6, noise=1.0)
_FEWEST_A_SIDE = 10


@dataclass(frozen=True)
class _Found:
    conditions: tuple[int, ...]  # positions among the candidates
    on: Bools  # each patient's output


def discover(
    frame: pd.DataFrame,
    sample: Sample,
    given: tuple[Module, ...],
    given_row: Ints,
    room: int,
    learn_missing: bool,
    seed: int,
) -> tuple[Module, ...]:
    """Up to `room` modules to go with those `given`, the most telling first."""
    random = np.random.default_rng(seed)
    encoding = Encoding.fit(frame, sample.count, learn_missing)
    positions = encoding.locate(frame)
    teacher = fit_additive(encoding, positions, sample)
    smooth = expit(teacher.design.times(teacher.coefficients))
    rows = np.sort(random.permutation(len(frame))[: K["rows"]])
    part = sample.take(rows)
    rarer = part.evidence.sum() * min(sample.rate, 1 - sample.rate)
    trust = rarer / (rarer + K["half"])
    weight = (1 - trust) * part.count * sample.independence + trust * part.evidence
    events = (weight - trust * part.evidence) * smooth[rows] + trust * part.evidence * part.y
    candidates = Candidates(encoding, positions[rows], part.count, _FEWEST_A_SIDE)
    taken = {condition for module in given for condition in module.conditions}
    allowed = np.array([condition not in taken for condition in candidates.conditions], dtype=bool)
    if not allowed.any():
        return ()
    penalty = K["least"] + K["noise"] * trust**2 * np.log(len(candidates))
    search = _Search(candidates, allowed, given_row[rows], weight, events, penalty)
    found = search.run(room, random)
    found.sort(key=lambda module: search.score([other for other in found if other is not module]))
    names, modules = {module.name for module in given}, []
    for module in found:
        order = sorted(module.conditions, key=lambda c: -search.agreement(c, module))
        conditions = tuple(candidates.conditions[c] for c in order)
        name = _unused_name([condition.column for condition in conditions], names)
        names.add(name)
        modules.append(Module(name, conditions))
    return tuple(modules)


def _unused_name(columns: list[str], names: set[str]) -> str:
    options = [*columns, *(f"{columns[0]} {number}" for number in range(2, len(names) + 3))]
    return next(name for name in (f"{option} group" for option in options) if name not in names)


def _log_likelihood(events: Floats, patients: Floats) -> Floats:
    """Of groups that are each given their own event rate."""
    events, without = np.maximum(events, 1e-9), np.maximum(patients - events, 1e-9)
    rate = events / (events + without)
    return events * np.log(rate) + without * np.log(1 - rate + 1e-300)


class _Search:
    """Adds, swaps and removes conditions while the table's penalised likelihood rises."""

    def __init__(
        self,
        candidates: Candidates,
        allowed: Bools,
        given_row: Ints,
        weight: Floats,
        events: Floats,
        penalty: float,
    ) -> None:
        self._candidates, self._allowed, self._given_row = candidates, allowed, given_row
        self._weight, self._events, self._penalty = weight, events, penalty

    def run(self, room: int, random: np.random.Generator) -> list[_Found]:
        best = self._polish(self._fill([], room), room)
        for kick in range(K["kicks"] if best else 0):
            # Rebuilding a whole module escapes what moves of one condition cannot.
            dropped = best[kick % len(best)]
            allowed = self._allowed.copy()
            column = self._candidates.column[random.choice(dropped.conditions)]
            self._allowed = allowed & (self._candidates.column != column)
            rebuilt = self._fill([module for module in best if module is not dropped], room)
            self._allowed = allowed
            best = max(best, self._polish(rebuilt, room), key=self.score)
        return best

    def score(self, modules: list[_Found]) -> float:
        row = self._row(modules)
        fit = _log_likelihood(self._total(row, self._events), self._total(row, self._weight)).sum()
        return float(fit - self._penalty * sum(len(module.conditions) for module in modules))

    def agreement(self, condition: int, module: _Found) -> float:
        holds = self._candidates.holds(condition)
        return float(abs(np.cov(holds, module.on)[0, 1]) / (holds.std() + 1e-12))

    def _fill(self, modules: list[_Found], room: int) -> list[_Found]:
        """Takes the best single addition, again and again."""
        while True:
            options = [
                self._extend(modules, index, module.conditions)
                for index, module in enumerate(modules)
                if len(module.conditions) < INPUTS
            ]
            if len(modules) < room:
                options.append(self._extend(modules, len(modules), ()))
            best = max(options, key=self.score, default=modules)
            if self.score(best) <= self.score(modules) + 1e-6:
                return modules
            modules = best

    def _polish(self, modules: list[_Found], room: int) -> list[_Found]:
        """Tries the best replacement for each condition, a new cut-point or none included."""
        for _ in range(4):
            before = self.score(modules)
            for index in range(len(modules)):
                for condition in modules[index].conditions:
                    kept = tuple(c for c in modules[index].conditions if c != condition)
                    modules = max(modules, self._extend(modules, index, kept), key=self.score)
            modules = self._fill([module for module in modules if module.conditions], room)
            if self.score(modules) < before + 0.1 * self._penalty:
                break
        return modules

    def _extend(self, modules: list[_Found], index: int, kept: tuple[int, ...]) -> list[_Found]:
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
        fit, sides = _best_sides(*tables)
        fit[0] += self._penalty
        choice = int(fit.round(8).argmax())
        if choice:
            state += self._candidates.holds(options[choice - 1]) * shape[0]
            kept = (*kept, int(options[choice - 1]))
        return [*others[:index], _Found(kept, sides[choice][state]), *others[index:]]

    def _row(self, modules: list[_Found]) -> Ints:
        row = self._given_row
        for module in modules:
            row = 2 * row + module.on
        return row

    @staticmethod
    def _total(row: Ints, values: Floats) -> Floats:
        return np.bincount(row, values).astype(float)


def _best_sides(patients: Floats, events: Floats) -> tuple[Floats, Bools]:
    """For each option × state × context, the best cut of the states in order of their effect."""
    all_patients, all_events = patients[0].sum(axis=0), events[0].sum(axis=0)
    rate = ratio(all_events, all_patients)
    excess = events.sum(axis=2) - patients @ rate
    effect = excess / (patients @ (rate * (1 - rate)) + 1e-6)
    order = np.argsort(effect, axis=1, kind="stable")
    option = np.arange(len(order))[:, None]
    low_patients, low_events = (x[option, order[:, :-1]].cumsum(axis=1) for x in (patients, events))
    fit = _log_likelihood(low_events, low_patients).sum(axis=2)
    fit += _log_likelihood(all_events - low_events, all_patients - low_patients).sum(axis=2)
    return fit.max(axis=1), np.argsort(order, axis=1) > fit.argmax(axis=1)[:, None]
