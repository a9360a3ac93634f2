"""A fitted modular stratifier, and how it predicts."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Floats, Ints
from riskcore.cohort.encoding import Encoding
from riskcore.models.modular.modules import MOST_INPUTS, Module
from riskcore.models.modular.rows import Rows
from riskcore.reading.table import counted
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


@dataclass(frozen=True)
class ModularModel:
    encoding: Encoding  # of the columns whose levels the conditions name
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

    def states(self, frame: pd.DataFrame) -> Ints:
        """One line a patient, one column a module."""
        return module_states(frame, self.modules, self.encoding)

    def row_of(self, frame: pd.DataFrame) -> Ints:
        return self.rows.find(outputs_of(self.states(frame), [f.output for f in self.functions]))

    def unsupported(self, frame: pd.DataFrame) -> Bools:
        """For each patient and module, whether the output is a guess from the nearest states."""
        return outputs_of(self.states(frame), [~f.supported for f in self.functions])

    def predict(self, frame: pd.DataFrame) -> Floats:
        return np.vstack([self.rows.risk, self.rows.cohort_risk])[self.row_of(frame)]


def module_states(frame: pd.DataFrame, modules: tuple[Module, ...], encoding: Encoding) -> Ints:
    states = np.empty((len(frame), len(modules)), dtype=np.int64, order="F")
    for index, module in enumerate(modules):
        states[:, index] = module.state_of(frame, encoding)
    return states


def outputs_of(states: Ints, tables: list[Bools]) -> Bools:
    outputs = np.empty(states.shape, dtype=bool)
    for index, table in enumerate(tables):
        outputs[:, index] = table[states[:, index]]
    return outputs


def unsupported_note(module: str, patients: int) -> str:
    return (
        f"In the module “{module}”, training gave no evidence on the combination of conditions in "
        f"{counted(patients, 'patient')}, so it follows the other combinations."
    )
