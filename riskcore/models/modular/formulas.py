"""Boolean formulas, and the list of those that are simple enough to say in one breath."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations, product

import numpy as np

from riskcore.arrays import Bools, Ints
from riskcore.models.modular.modules import bits

SIMPLE_UP_TO = 4  # inputs


@dataclass(frozen=True)
class Literal:
    input: int
    met: bool
    length = 1

    def holds(self, answers: Bools) -> Bools:
        return answers[:, self.input] == self.met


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
        met = np.zeros(len(answers))
        for part in self.parts:
            met += part.holds(answers)
        return met >= self.needed


@cache
def simple_formulas(inputs: int) -> tuple[tuple[Formula, ...], Bools]:
    """Two-level formulas that mention no input twice, shortest first, and their truth tables."""
    found: dict[bytes, Formula] = {}
    answers = bits(inputs)
    for size in range(1, inputs + 1):
        for used in combinations(range(inputs), size):
            plain = _arrangements([Literal(each, True) for each in used])
            tables = np.array([formula.holds(answers) for formula in plain])
            for signs in product((True, False), repeat=size):
                literals = list(map(Literal, used, signs))
                turned = sum(1 << each.input for each in literals if not each.met)
                signed = tables.take(np.arange(len(answers)) ^ turned, axis=1)
                for formula, table in zip(_arrangements(literals), signed, strict=True):
                    found.setdefault(table.tobytes(), formula)
    return tuple(found.values()), np.array([np.frombuffer(table, dtype=bool) for table in found])


@dataclass(frozen=True)
class Cuts:
    """Truth tables, of which none is the mirror image of another."""

    tables: Bools  # cuts × states
    directions: Ints  # cuts × inputs


@cache
def simple_cuts(inputs: int) -> Cuts:
    """The simple formulas or, for more inputs than those have, every "at least k of" some of them."""
    if inputs <= SIMPLE_UP_TO:
        tables = simple_formulas(inputs)[1]
        tables = tables[~tables[:, 0]]
    else:
        answers = bits(inputs).astype(np.int64)
        met = answers[1:] @ answers.T
        tables = np.vstack([(met >= k)[met[:, -1] >= k] for k in range(1, inputs + 1)])
    return Cuts(tables, directions(tables))


def directions(tables: Bools) -> Ints:
    """For each input, 1 if meeting it turns more states on than off, −1 if fewer, and else 0."""
    signs = 2.0 * bits(tables.shape[-1].bit_length() - 1) - 1
    return np.sign(tables @ signs).astype(np.int64)


def inputs_used(table: Bools) -> list[int]:
    """The inputs that can change the output."""
    states = np.arange(len(table))
    inputs = range(len(table).bit_length() - 1)
    return [bit for bit in inputs if (table != table[states ^ 1 << bit]).any()]


def on_inputs(table: Bools, inputs: list[int]) -> Bools:
    """The truth table of these inputs in this order, with any others unmet."""
    return table[bits(len(inputs)) @ (1 << np.array(inputs, dtype=np.int64))]


def _arrangements(literals: list[Literal]) -> Iterator[Formula]:
    yield from (Formula(needed, tuple(literals)) for needed in range(1, len(literals) + 1))
    for groups in _partitions(literals):
        for needs in product(*(range(1, len(group) + 1) for group in groups)):
            sized = zip(needs, groups, strict=True)
            parts = tuple(Formula(n, tuple(group)) if group[1:] else group[0] for n, group in sized)
            yield from (Formula(needed, parts) for needed in (1, len(parts)))


def _partitions(items: list[Literal]) -> Iterator[list[list[Literal]]]:
    if not items:
        yield []
        return
    for rest in _partitions(items[1:]):
        yield [[items[0]], *rest]
        for index, group in enumerate(rest):
            yield [[items[0], *group], *rest[:index], *rest[index + 1 :]]
