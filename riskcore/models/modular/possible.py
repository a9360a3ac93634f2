"""Which answers can go together. Nobody's ejection fraction is below 30 and yet not below 35."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from riskcore.arrays import Bools
from riskcore.inputs.conditions import Condition, meets
from riskcore.inputs.phrases import Domain, Domains
from riskcore.models.modular.checklist import Line
from riskcore.models.modular.model import ModularModel, ModuleFunction
from riskcore.models.modular.modules import bits

Answers = frozenset[Condition]  # the conditions that are met

_MOST_COMBINATIONS = 2000  # past this, a shared column is taken as if each module had its own


def ways_to_answer(conditions: Iterable[Condition], domains: Domains) -> dict[str, list[Answers]]:
    """For each column, the sets of its conditions that one value can meet."""
    by_column: dict[str, list[Condition]] = {}
    for condition in conditions:
        by_column.setdefault(condition.column, []).append(condition)
    ways = {}
    for column, asked in by_column.items():
        values = _telling_values(asked, domains(column))
        frame = pd.DataFrame({column: pd.Series(values, dtype=object)})
        met = np.column_stack([meets(frame, condition) for condition in asked])
        found = (frozenset(c for c, yes in zip(asked, line, strict=True) if yes) for line in met)
        ways[column] = list(dict.fromkeys(found))
    return ways


def _telling_values(conditions: list[Condition], domain: Domain) -> list[float | str | None]:
    """A value for each way of answering. It is missing only if some were in training."""
    values: list[float | str | None] = [None] if domain.has_gaps else []
    if domain.values:
        return [*domain.values, *values]
    cuts = np.unique([0.0, *(c.value for c in conditions if isinstance(c.value, float))])
    beside = np.r_[np.nextafter(cuts, -np.inf), cuts, np.nextafter(cuts, np.inf)]
    levels = [c.value for c in conditions if isinstance(c.value, str)]
    return [*beside.tolist(), *levels, *values]


def possible_states(function: ModuleFunction, domains: Domains) -> Bools:
    conditions = function.module.conditions
    possible = np.ones(len(function.output), dtype=bool)
    for column, ways in ways_to_answer(conditions, domains).items():
        possible &= np.any([_states_with(conditions, column, way) for way in ways], axis=0)
    return possible | (function.patients > 0)


def _states_with(conditions: Sequence[Condition], column: str, way: Answers) -> Bools:
    on_column = [bit for bit, condition in enumerate(conditions) if condition.column == column]
    wanted = [conditions[bit] in way for bit in on_column]
    return np.asarray((bits(len(conditions))[:, on_column] == wanted).all(axis=1))


def possible_rows(model: ModularModel, domains: Domains) -> Bools:
    """Whether some values of the columns lead to each row. Only shared columns tie modules together."""
    modules = model.modules
    # For each combination of the shared columns' answers, the states that each module can be in.
    open_states = [possible_states(function, domains)[None] for function in model.functions]
    ways = ways_to_answer((c for module in modules for c in module.conditions), domains)
    for column, answers in ways.items():
        users = sum(any(c.column == column for c in module.conditions) for module in modules)
        if users > 1 and len(open_states[0]) * len(answers) <= _MOST_COMBINATIONS:
            for index, module in enumerate(modules):
                fitting = [_states_with(module.conditions, column, way) for way in answers]
                open_states[index] = np.vstack([open_states[index] & each for each in fitting])
    reached = np.ones((1, len(model.rows.outputs)), dtype=bool)
    for index, (function, states) in enumerate(zip(model.functions, open_states, strict=True)):
        can_be_off, can_be_on = states @ ~function.output, states @ function.output
        on = model.rows.outputs[:, index]
        reached = reached & np.where(on, can_be_on[:, None], can_be_off[:, None])
    return reached.any(axis=0) | (model.rows.patients > 0)


def fewest_ticks(lines: Sequence[Line], ways: dict[str, list[Answers]]) -> Answers:
    """The possible answers that tick the fewest lines of a checklist."""

    def ticks(way: Answers) -> int:
        return sum(line.holds(way) for line in lines)

    return frozenset().union(*(min(answers, key=ticks) for answers in ways.values()))


def with_tick(met: Answers, line: Line, ticked: bool, ways: dict[str, list[Answers]]) -> Answers:
    """Ticks or clears a line, and changes as few other answers about its column as must follow."""
    column = line.conditions[0].column
    now = frozenset(condition for condition in met if condition.column == column)
    fitting = (way for way in ways[column] if line.holds(way) == ticked)
    return (met - now) | min(fitting, key=lambda way: len(way ^ now), default=now)
