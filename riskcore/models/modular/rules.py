"""A truth table as the shortest rule that says the same."""

from itertools import combinations

import numpy as np

from riskcore.arrays import Bools
from riskcore.models.modular.formulas import (
    SIMPLE_UP_TO,
    Formula,
    Literal,
    directions,
    inputs_used,
    on_inputs,
    simple_formulas,
)
from riskcore.models.modular.modules import bits

Clause = tuple[tuple[int, bool], ...]  # each part is an input, and whether it must be met

_EXACT_UP_TO = 200  # prime implicants; past that, the cover is greedy and may not be the shortest


def shortest_rule(output: Bools) -> Formula:
    """The formula of at most two levels with the fewest mentions of conditions."""
    used = inputs_used(output)
    table = on_inputs(output, used)
    if 0 < len(used) <= SIMPLE_UP_TO:
        formulas, tables = simple_formulas(len(used))
        if (same := (tables == table).all(axis=1)).any():
            return _renumbered(formulas[int(same.argmax())], used)
    literals = tuple(Literal(i, bool(directions(output)[i] > 0)) for i in used)
    answers = bits(len(output).bit_length() - 1)
    for needed in range(1, len(used) + 1):
        if (Formula(needed, literals).holds(answers) == output).all():
            return Formula(needed, literals)
    ways_on = [Formula(len(c), tuple(Literal(i, met) for i, met in c)) for c in _cover(output)]
    musts = [Formula(1, tuple(Literal(i, not met) for i, met in c)) for c in _cover(~output)]
    rivals = Formula(1, tuple(ways_on)), Formula(len(musts), tuple(musts))
    return min(rivals, key=lambda formula: formula.length)


def _renumbered(formula: Formula, inputs: list[int]) -> Formula:
    def renumbered(part: Literal | Formula) -> Literal | Formula:
        if isinstance(part, Literal):
            return Literal(inputs[part.input], part.met)
        return _renumbered(part, inputs)

    return Formula(formula.needed, tuple(map(renumbered, formula.parts)))


def _cover(output: Bools) -> tuple[Clause, ...]:
    inputs = len(output).bit_length() - 1
    ones = np.flatnonzero(output)
    if not len(ones):
        return ()
    primes = _prime_implicants(output, inputs)
    covers = np.array([ones & mask == value for mask, value in primes])
    cost = np.array([mask.bit_count() + 0.01 for mask, _ in primes])
    if len(primes) <= _EXACT_UP_TO and (covers.sum(axis=0) > 1).any():
        from scipy.optimize import LinearConstraint, milp  # slow to load, and few rules need it

        cover = LinearConstraint(covers.T.astype(float), lb=1)
        solved = milp(cost, constraints=cover, integrality=np.ones(len(cost), dtype=int))
        chosen = list(np.flatnonzero(np.asarray(solved.x) > 0.5))
    else:
        chosen = []
        left = np.ones(len(ones), dtype=bool)
        while left.any():
            chosen.append((covers[:, left].sum(axis=1) / cost).argmax())
            left &= ~covers[chosen[-1]]
    return tuple(
        tuple((i, bool(value >> i & 1)) for i in range(inputs) if mask >> i & 1)
        for mask, value in (primes[index] for index in sorted(chosen))
    )


def _prime_implicants(output: Bools, inputs: int) -> list[tuple[int, int]]:
    """The prime implicants, shortest first, each as bits: the inputs it fixes, and their values."""
    states = np.arange(len(output))
    primes = []
    implied: set[tuple[int, int]] = set()
    for size in range(inputs + 1):
        for fixed in combinations([1 << i for i in range(inputs)], size):
            mask = sum(fixed)
            for value in np.setdiff1d(states & mask, states[~output] & mask).tolist():
                implied.add((mask, value))
                if not any((mask ^ bit, value & ~bit) in implied for bit in fixed):
                    primes.append((mask, value))
    return primes
