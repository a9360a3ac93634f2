"""A fitted modular stratifier, and how it predicts."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Floats, Ints
from riskcore.inputs.conditions import Condition, meets
from riskcore.models.modular.modules import MOST_INPUTS, Module
from riskcore.models.modular.rows import Rows
from riskcore.models.protocol import Model
from riskcore.notices import Notice
from riskcore.stats.outcome import Horizon

Solver = Literal["exact cut", "seeded search", "likelihood"]


@dataclass(frozen=True)
class ModuleFunction:
    """A truth table. Each array has one entry for each state of the module's conditions."""

    module: Module
    output: Bools
    patients: Floats
    supported: Bools  # whether the data gave any evidence for the state's side
    solver: Solver

    def __post_init__(self) -> None:
        inputs = len(self.module.conditions)
        arrays = (self.output, self.patients, self.supported)
        if inputs > MOST_INPUTS or any(array.shape != (1 << inputs,) for array in arrays):
            raise ValueError("a truth table does not fit its module")

    def is_on(self, met: Collection[Condition]) -> bool:
        """The output for one patient, who meets these conditions."""
        conditions = self.module.conditions
        return bool(self.output[sum(1 << bit for bit, c in enumerate(conditions) if c in met)])


@dataclass(frozen=True)
class ModularModel(Model):
    horizons: tuple[Horizon, ...]
    functions: tuple[ModuleFunction, ...]
    rows: Rows

    def __post_init__(self) -> None:
        if self.rows.outputs.shape[1:] != (len(self.functions),):
            raise ValueError("the risk table does not fit the modules")
        if self.rows.cohort_risk.shape != (len(self.horizons),):
            raise ValueError("the risk table does not fit the horizons")

    @property
    def modules(self) -> tuple[Module, ...]:
        return tuple(function.module for function in self.functions)

    @property
    def inputs(self) -> set[str]:
        return {condition.column for condition in self.conditions}

    @property
    def conditions(self) -> set[Condition]:
        return {condition for module in self.modules for condition in module.conditions}

    def states(self, frame: pd.DataFrame) -> Ints:
        """Each patient's state in each module: one line a patient, one column a module."""
        return module_states(frame, self.modules)

    def row_of(self, frame: pd.DataFrame) -> Ints:
        """Each patient's row, or −1 if the table has none for them."""
        return self.rows.find(outputs_of(self.states(frame), [f.output for f in self.functions]))

    def met_by(self, patient: pd.DataFrame) -> frozenset[Condition]:
        """The modules' conditions that one row of converted values meets."""
        return frozenset(each for each in self.conditions if meets(patient, each)[0])

    def row_with(self, met: Collection[Condition]) -> int:
        """The row of one patient, who meets these conditions, or −1 if it is not listed."""
        outputs = np.array([[function.is_on(met) for function in self.functions]], dtype=bool)
        return int(self.rows.find(outputs)[0])

    def remarks(self, frame: pd.DataFrame) -> list[Notice]:
        """Counts the patients in states that training gave no evidence on."""
        guessed = outputs_of(self.states(frame), [~f.supported for f in self.functions])
        return [
            Notice("unsupported_state", count=int(count), values={"module": module.name})
            for module, count in zip(self.modules, guessed.sum(axis=0), strict=True)
            if count
        ]

    def predict(self, frame: pd.DataFrame) -> Floats:
        return np.vstack([self.rows.risk, self.rows.cohort_risk])[self.row_of(frame)]


def module_states(frame: pd.DataFrame, modules: tuple[Module, ...]) -> Ints:
    states = np.empty((len(frame), len(modules)), dtype=np.int64, order="F")
    for index, module in enumerate(modules):
        states[:, index] = module.state_of(frame)
    return states


def outputs_of(states: Ints, tables: list[Bools]) -> Bools:
    outputs = np.empty(states.shape, dtype=bool)
    for index, table in enumerate(tables):
        outputs[:, index] = table[states[:, index]]
    return outputs
