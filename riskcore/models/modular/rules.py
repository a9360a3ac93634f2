"""A truth table as the shortest rule that says the same."""

from collections.abc import Container
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.optimize import LinearConstraint, milp

from riskcore.arrays import Bools
from riskcore.cohort.conditions import Condition, describe

Clause = tuple[tuple[int, bool], ...]  # each part is an input, and whether it must be met

_EXACT_UP_TO = 200  # prime implicants; past that, the cover is greedy and may not be the shortest


@dataclass(frozen=True)
class Rule:
    """If `any_of`, some clause must hold in all its parts. If not, every clause in some part."""

    clauses: tuple[Clause, ...]
    any_of: bool

    @property
    def length(self) -> int:
        return sum(map(len, self.clauses))

    def in_words(self, conditions: tuple[Condition, ...], complete: Container[str] = ()) -> str:
        """The `complete` columns are never missing."""
        if not self.length:
            return "always" if bool(self.clauses) == self.any_of else "never"
        outer, inner = ("or", "and") if self.any_of else ("and", "or")
        phrases = []
        for clause in self.clauses:
            parts = [
                describe(conditions[i], met)
                if met or conditions[i].column in complete
                else _negated(conditions[i])
                for i, met in clause
            ]
            leads = ("both", "all of") if self.any_of else ("either", "any of")
            if len(parts) > 1:
                listed = f"{', '.join(parts[:-1])} {inner} {parts[-1]}"
                parts = [f"{leads[len(parts) > 2]} {listed}"]
            phrases += parts
        longest = max(map(len, self.clauses))
        return f"{'' if longest == 1 else ',' if longest == 2 else ';'} {outer} ".join(phrases)


def _negated(condition: Condition) -> str:
    """With "not", because a missing value meets neither a condition nor its opposite."""
    return describe(condition, False) if condition.operator == "missing" else f"not ({condition})"


def shortest_rule(output: Bools) -> Rule:
    """The two-level rule with the fewest mentions of conditions."""
    any_of = Rule(_cover(output), any_of=True)
    flipped = tuple(tuple((i, not met) for i, met in clause) for clause in _cover(~output))
    return min(any_of, Rule(flipped, any_of=False), key=lambda rule: rule.length)


def _cover(output: Bools) -> tuple[Clause, ...]:
    inputs, ones = len(output).bit_length() - 1, np.flatnonzero(output)
    if not len(ones):
        return ()
    primes = _prime_implicants(output, inputs)
    covers = np.array([ones & mask == value for mask, value in primes])
    cost = np.array([mask.bit_count() + 0.01 for mask, _ in primes])
    if len(primes) <= _EXACT_UP_TO and (covers.sum(axis=0) > 1).any():
        cover = LinearConstraint(covers.T.astype(float), lb=1)
        solved = milp(cost, constraints=cover, integrality=np.ones(len(cost), dtype=int))
        chosen = list(np.flatnonzero(np.asarray(solved.x) > 0.5))
    else:
        chosen, left = [], np.ones(len(ones), dtype=bool)
        while left.any():
            chosen.append((covers[:, left].sum(axis=1) / cost).argmax())
            left &= ~covers[chosen[-1]]
    return tuple(
        tuple((i, bool(value >> i & 1)) for i in range(inputs) if mask >> i & 1)
        for mask, value in (primes[index] for index in sorted(chosen))
    )


def _prime_implicants(output: Bools, inputs: int) -> list[tuple[int, int]]:
    """Each is the inputs that it fixes and their values, as bits. The shortest come first."""
    states, primes = np.arange(len(output)), []
    implied: set[tuple[int, int]] = set()
    for size in range(inputs + 1):
        for fixed in combinations([1 << i for i in range(inputs)], size):
            mask = sum(fixed)
            for value in np.setdiff1d(states & mask, states[~output] & mask).tolist():
                implied.add((mask, value))
                if not any((mask ^ bit, value & ~bit) in implied for bit in fixed):
                    primes.append((mask, value))
    return primes
