"""Modules: named groups of conditions, and the state that each patient puts them in."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Floats, Ints
from riskcore.errors import Flag, InputError
from riskcore.inputs.conditions import Condition, meets, spelt_as_in

MOST_INPUTS = 10
MOST_MODULES = 12


@dataclass(frozen=True)
class Module:
    name: str
    conditions: tuple[Condition, ...]

    def state_of(self, frame: pd.DataFrame) -> Ints:
        """Numbers each patient's state: bit k is set if they meet condition k."""
        state = np.zeros(len(frame), dtype=np.int64)
        for bit, condition in enumerate(self.conditions):
            state += meets(frame, condition) * (1 << bit)
        return state

    def spelt_as_in(self, frame: pd.DataFrame) -> "Module":
        """Checks the conditions against the patients, and spells their levels as these do."""
        try:
            return Module(self.name, tuple(spelt_as_in(frame, c) for c in self.conditions))
        except InputError as error:
            raise InputError(f"In the module “{self.name}”: ", *error.args) from None

    def check_blind(self) -> None:
        """Refuses a condition that could only learn from gaps."""
        if asking := [each for each in self.conditions if each.value is None]:
            raise InputError(
                f"The module “{self.name}” asks whether {asking[0]}, but the models may not learn from which "
                "values are missing. Remove that condition, or let them",
                Flag("--learn-missingness"),
                ".",
            )


def check_modules(modules: Sequence[Module], predictors: Sequence[str]) -> None:
    """Refuses modules that cannot be fitted to these predictors."""
    home: dict[Condition, str] = {}
    for index, module in enumerate(modules):
        subject = f"The module “{module.name}”"
        if not module.name.strip():
            raise InputError(f"Module {index + 1} has no name. Give it one.")
        if any(other.name == module.name for other in modules[:index]):
            raise InputError(f"{subject} has the name of another module. Rename one of them.")
        if not module.conditions:
            raise InputError(f"{subject} is empty. Give it a condition, or remove it.")
        if len(module.conditions) > MOST_INPUTS:
            raise InputError(
                f"{subject} has {len(module.conditions)} conditions, and the limit is "
                f"{MOST_INPUTS}. Divide it in two."
            )
        for condition in module.conditions:
            if condition.column not in predictors:
                raise InputError(
                    f"{subject} uses “{condition.column}”, which is not among the predictors. "
                    "Correct the name, or remove that condition."
                )
            if condition in home:
                where = "twice" if home[condition] == module.name else f"like “{home[condition]}”"
                raise InputError(f"{subject} uses {condition}, {where}. Keep it in one place.")
            home[condition] = module.name


def bits(inputs: int) -> Bools:
    """One line for each state of so many inputs, one column an input."""
    return (np.arange(1 << inputs)[:, None] >> np.arange(inputs)) & 1 > 0


def joint_code(columns: Ints | Bools) -> Ints:
    """Numbers the distinct lines from 0, in the order that the last column decides first."""
    code = np.zeros(len(columns), dtype=np.int64)
    for column in columns.T[::-1]:
        if code.max(initial=0) >= 1 << 40:  # renumbering keeps any number of columns in 64 bits
            code = np.unique(code, return_inverse=True)[1]
        code = code * (int(column.max(initial=0)) + 1) + column
    return np.unique(code, return_inverse=True)[1]


@dataclass(frozen=True)
class StateCounts:
    """Patients counted by the joint state of all modules. Only states that occur are listed."""

    states: Ints  # cells × modules
    inputs: tuple[int, ...]  # of each module
    without: Floats
    events: Floats

    @classmethod
    def of(cls, states: Ints, inputs: Sequence[int], y: Floats, weight: Floats) -> "StateCounts":
        known = weight > 0
        states, y, weight = states[known], y[known], weight[known]
        code = joint_code(states)
        distinct = np.empty((code.max() + 1, len(inputs)), dtype=np.int64, order="F")
        distinct[code] = states
        without, events = (np.bincount(code, weight * x).astype(float) for x in (1 - y, y))
        return cls(distinct, tuple(inputs), without, events)

    @property
    def patients(self) -> Floats:
        return self.without + self.events

    def by_state(self, module: int, values: Floats) -> Floats:
        return np.bincount(self.states[:, module], values, 1 << self.inputs[module]).astype(float)
