"""Finding modules: the conditions whose risk table comes closest to a smooth model's risks.

A search over thousands of conditions finds strata in pure noise when it is judged on the outcomes.
Judged on the additive learner's risks, it inherits that model's shrinkage. A second search on the
outcomes can find interactions that the additive learner cannot. It wins if it is clearly better
than the first, whether the first's rows take their own rates or that learner's risks.
"""

import math
from dataclasses import replace

import numpy as np

from riskcore.arrays import Bools, Floats, Ints
from riskcore.inputs.conditions import Condition, opposite
from riskcore.models.candidates import Candidates
from riskcore.models.encoding import Category, Encoder, Encoding, Number
from riskcore.models.modular.formulas import directions, on_inputs
from riskcore.models.modular.likelihood import log_likelihood
from riskcore.models.modular.modules import Module
from riskcore.models.modular.naming import name_after
from riskcore.models.modular.screening import worth_searching
from riskcore.models.modular.search import Costs, Found, Search, size
from riskcore.models.modular.teacher import HALF_TRUST_AT, Teacher
from riskcore.models.sample import Sample
from riskcore.stats.links import LEAST_RISK

_MOST_ROWS = 12_000
_LEAST_GAIN = 0.15  # in log-likelihood, for which a condition is worth reading
_REBUILDS = 4
_FEWEST_A_SIDE = 10
# Between near-equal fits the more readable wins. These are shares of what the smooth model explains.
_COST_OF_A_CONDITION = 0.002
_COST_OF_AN_ODD_CUT = 0.003
_COST_OF_A_SHARED_COLUMN = 0.005
_COST_OF_IS_MISSING = 0.01


def discover(
    teacher: Teacher, given: tuple[Module, ...], given_row: Ints, room: int, seed: int
) -> dict[Module, Bools]:
    """Up to `room` modules to go with those `given`, the most telling first, with their truth tables."""
    sample = teacher.sample
    rows = sample.subsample(_MOST_ROWS, seed)
    part = sample.take(rows)
    given_row = given_row[rows]
    trust = part.maturity(HALF_TRUST_AT)
    risk = teacher.risk[rows]
    weight = (1 - trust) * part.presence + trust * part.evidence
    events = (weight - trust * part.evidence) * risk + trust * part.evidence * part.y
    columns = worth_searching(teacher, rows, given_row)
    encoding = Encoding(tuple(teacher.encoding.predictors[index] for index in columns))
    positions = teacher.positions[np.ix_(rows, columns)]
    candidates = Candidates(encoding, positions, part.count, _FEWEST_A_SIDE)
    if not len(candidates):
        return {}
    # About what the best of so many conditions gains by chance, with those that were screened out.
    luck = np.log(len(candidates) * len(teacher.encoding.predictors) / len(columns))
    flat = log_likelihood(np.array(weight @ risk), np.array(weight.sum()))
    explained = float(log_likelihood(weight * risk, weight).sum() - flat)
    reading = _reading_costs(candidates, encoding, given, max(explained, 0.0))
    if np.isinf(reading.conditions).all():
        return {}

    def search_of(weight: Floats, events: Floats, penalty: float, row_cost: float) -> Search:
        costs = replace(reading, conditions=reading.conditions + penalty, row=row_cost)
        return Search(candidates, given_row, weight, events, costs)

    search = search_of(weight, events, _LEAST_GAIN + trust**2 * luck, trust**2)
    found = search.run([], room, _REBUILDS, seed)
    direct = search_of(part.evidence, part.evidence * part.y, luck, 1)
    rival = max((direct.run(start, room, 0, seed) for start in ([], found)), key=direct.score)
    margin = luck * max(size(rival) - size(found) / 2, 1)
    smooth = _fit(search.risk(found), part)
    if direct.fit(rival) > direct.fit(found) + margin or direct.score(rival) > smooth:
        search = direct
        found = rival
    found = [module for module in found if module.on.any() and not module.on.all()]
    found = sorted(found, key=lambda module: search.score([m for m in found if m is not module]))
    if search is not direct:
        found = _borne_out(found, search, part)
    names = {module.name for module in given}
    taken = {condition for module in given for condition in module.conditions}
    searched = {candidates.conditions[c] for module in found for c in module.conditions}
    modules = {}
    for module in found:
        table = np.array(module.table) ^ (search.effect(module, found) < 0)
        order = np.argsort([-search.agreement(c, module) for c in module.conditions], kind="stable")
        ordered = [candidates.conditions[module.conditions[bit]] for bit in order]
        table = on_inputs(table, order.tolist())
        conditions, table = _as_risk_factors(ordered, table, encoding, taken | searched)
        name = name_after((condition.column for condition in conditions), names)
        names.add(name)
        taken |= set(conditions)
        modules[Module(name, conditions)] = table
    return modules


def _borne_out(found: list[Found], search: Search, sample: Sample) -> list[Found]:
    """Drops each module whose rows' smooth risks fit the outcomes no better than those without it.

    Such a module describes the smoothing, as when the additive learner makes a ramp of a step.
    """
    for module in found[::-1]:
        others = [other for other in found if other is not module]
        if _fit(search.risk(others), sample) >= _fit(search.risk(found), sample):
            found = others
    return found


def _fit(risk: Floats, sample: Sample) -> float:
    return float(sample.evidence @ np.log(np.where(sample.y, risk, 1 - risk).clip(LEAST_RISK)))


def _as_risk_factors(
    conditions: list[Condition], table: Bools, encoding: Encoding, taken: set[Condition]
) -> tuple[tuple[Condition, ...], Bools]:
    """Turns conditions round, so that meeting any one of them can only switch the module on."""
    for bit in np.flatnonzero(directions(table) < 0):
        turned = _turned(conditions[bit], encoding[conditions[bit].column])
        if turned not in taken:
            conditions[bit] = turned
            table = table[np.arange(len(table)) ^ 1 << bit]
    return tuple(conditions), table


def _turned(condition: Condition, predictor: Encoder) -> Condition:
    if isinstance(predictor, Number) and predictor.is_flag and condition.value is not None:
        return Condition(condition.column, "== or missing", 1 - float(condition.value))
    return opposite(condition)


def _reading_costs(
    candidates: Candidates, encoding: Encoding, given: tuple[Module, ...], explained: float
) -> Costs:
    taken = {condition for module in given for condition in module.conditions}
    in_use = {condition.column for condition in taken}
    shares = [
        _COST_OF_A_CONDITION
        + _COST_OF_AN_ODD_CUT * _oddness(condition, encoding.predictors[column])
        + _COST_OF_IS_MISSING * (condition.value is None)
        + _COST_OF_A_SHARED_COLUMN * (condition.column in in_use)
        for condition, column in zip(candidates.conditions, candidates.column, strict=True)
    ]
    barred = [condition in taken for condition in candidates.conditions]
    costs = np.where(barred, np.inf, explained * np.array(shares))
    return Costs(costs, explained * _COST_OF_A_SHARED_COLUMN, row=0.0)


def _oddness(condition: Condition, predictor: Encoder) -> float:
    """How far a cut-point is from a round one. For ages it is 0 at 70, 0.3 at 65, and 1 at 68."""
    if isinstance(predictor, Category) or not isinstance(condition.value, float):
        return 0.0
    if len(predictor.knots) <= 5:
        return 0.0
    step = 10 ** math.floor(math.log10(predictor.knots[-2] - predictor.knots[1]))
    for parts, oddness in ((1, 0.0), (2, 0.3), (10, 1.0)):
        multiple = condition.value * parts / step
        if abs(multiple - round(multiple)) < 1e-6:
            return oddness
    return 1.5
