"""Boolean formulas, and the list of those that are simple enough to say in one breath."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations, product

import numpy as np

from riskcore.arrays import Bools, Ints
from riskcore.inputs.conditions import Condition, describe
from riskcore.models.modular.modules import bits

SIMPLE_UP_TO = 4  # inputs


@dataclass(frozen=True)
class Literal:
    input: int
    met: bool
    length = 1

    def holds(self, answers: Bools) -> Bools:
        return answers[:, self.input] == self.met

    def in_words(self, conditions: tuple[Condition, ...]) -> str:
        """Words the literal. An unmet comparison says "(or missing)", as a gap meets none."""
        condition = conditions[self.input]
        plain = self.met or condition.operator == "missing"
        return describe(condition, self.met) + ("" if plain else " (or missing)")


@dataclass(frozen=True)
class Formula:
    """A rule that holds if at least `needed` of its parts do. Its parts' parts are literals."""

    needed: int
    parts: tuple["Literal | Formula", ...]

    @property
    def length(self) -> int:
        """How often a condition is mentioned."""
        return sum(part.length for part in self.parts)

    def holds(self, answers: Bools) -> Bools:
        return sum((p.holds(answers) for p in self.parts), np.zeros(len(answers))) >= self.needed

    def in_words(self, conditions: tuple[Condition, ...]) -> str:
        if not self.length:
            return "always" if self.holds(bits(0))[0] else "never"
        if 1 < self.needed < len(self.parts):
            return self._as_a_part(conditions)
        parts = sorted(self.parts, key=lambda part: part.length)
        phrases = [
            (part.in_words if isinstance(part, Literal) else part._as_a_part)(conditions)
            for part in parts
        ]
        pause = {1: "", 2: ","}.get(parts[-1].length, ";")
        return f"{pause} {'or' if self.needed == 1 else 'and'} ".join(phrases)

    def _as_a_part(self, conditions: tuple[Condition, ...]) -> str:
        *others, last = (part.in_words(conditions) for part in self.parts)
        if not others:
            return last
        if self.needed == 1:
            return f"{'either' if len(others) == 1 else 'any of'} {', '.join(others)} or {last}"
        lead = "both" if len(others) == 1 else "all of"
        lead = lead if self.needed == len(self.parts) else f"at least {self.needed} of"
        return f"{lead} {', '.join(others)} and {last}"


@cache
def simple_formulas(inputs: int) -> tuple[tuple[Formula, ...], Bools]:
    """Two-level formulas that mention no input twice, shortest first, and their truth tables."""
    found: dict[bytes, Formula] = {}
    answers = bits(inputs)
    for size in range(1, inputs + 1):
        for used, signs in product(
            combinations(range(inputs), size), product((True, False), repeat=size)
        ):
            for formula in _arrangements(
                [Literal(*pair) for pair in zip(used, signs, strict=True)]
            ):
                found.setdefault(formula.holds(answers).tobytes(), formula)
    return tuple(found.values()), np.array([np.frombuffer(table, dtype=bool) for table in found])


@cache
def simple_cuts(inputs: int) -> tuple[Bools, Ints]:
    """The truth tables of the simple formulas, without mirror images, and each one's length."""
    formulas, tables = simple_formulas(inputs)
    kept = ~tables[:, 0]
    return tables[kept], np.array([formula.length for formula in formulas])[kept]


def _arrangements(literals: list[Literal]) -> Iterator[Formula]:
    yield from (Formula(needed, tuple(literals)) for needed in range(1, len(literals) + 1))
    for groups in _partitions(literals):
        for needs in product(*(range(1, len(group) + 1) for group in groups)):
            parts = tuple(
                Formula(n, tuple(g)) if len(g) > 1 else g[0]
                for n, g in zip(needs, groups, strict=True)
            )
            yield from (Formula(needed, parts) for needed in (1, len(parts)))


def _partitions(items: list[Literal]) -> Iterator[list[list[Literal]]]:
    if not items:
        yield []
        return
    for rest in _partitions(items[1:]):
        yield [[items[0]], *rest]
        for index, group in enumerate(rest):
            yield [[items[0], *group], *rest[:index], *rest[index + 1 :]]
