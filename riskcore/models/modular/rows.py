"""The risk table: one row for each combination of the modules' outputs."""

from dataclasses import dataclass

import numpy as np

from riskcore.arrays import Bools, Floats, Ints
from riskcore.models.modular.modules import joint_code

THIN_BELOW = 20  # patients


@dataclass(frozen=True)
class Rows:
    """The risk table: all 2^M rows in binary order or, past 12 modules, those with patients."""

    outputs: Bools  # rows × modules
    patients: Floats
    known: Floats  # patients whose outcome at the first horizon is known
    events: Floats  # seen by each horizon; rows × horizons, like those below
    risk: Floats
    low: Floats
    high: Floats
    cohort_risk: Floats  # at each horizon

    def __post_init__(self) -> None:
        shape = (len(self.outputs), len(self.cohort_risk))
        by_row = {self.patients.shape, self.known.shape}
        by_horizon = {table.shape for table in (self.events, self.risk, self.low, self.high)}
        if by_row != {shape[:1]} or by_horizon != {shape}:
            raise ValueError("the risk table's columns differ in length")
        if not ((self.risk >= 0) & (self.risk <= 1)).all():
            raise ValueError("a risk is not between 0 and 1")

    @property
    def majority(self) -> Bools:
        """Whether most of each row had the event by the first horizon.

        A tie goes to the event. With censoring or no patients, the risk decides.
        """
        counted = (self.patients > 0) & (self.known == self.patients)
        return np.where(counted, 2 * self.events[:, 0] >= self.patients, self.risk[:, 0] >= 0.5)

    @property
    def notes(self) -> list[str]:
        return [
            "no patients" if not n else "few patients" if n < THIN_BELOW else ""
            for n in self.patients
        ]

    def effect_of(self, module: int) -> float:
        """The mean log odds ratio between rows that differ in this module alone. NaN if none do."""
        on = np.flatnonzero(self.outputs[:, module])
        off = self.find(self.outputs[on] & (np.arange(self.outputs.shape[1]) != module))
        a, b = self.patients[on], np.where(off < 0, 0, self.patients[off])
        # Half a patient each way keeps a published row's rate of 0 or 1 finite.
        risk = (self.risk[:, 0] * self.patients + 0.5) / (self.patients + 1)
        log_odds = np.log(risk / (1 - risk))
        weight = a * b / (a + b + 1e-9)
        if not weight.any():
            return np.nan
        return float(weight @ (log_odds[on] - log_odds[off]) / weight.sum())

    def find(self, outputs: Bools) -> Ints:
        """Each patient's row, or −1 if it is not listed."""
        return find_rows(self.outputs, outputs)


def find_rows(listed: Bools, outputs: Bools) -> Ints:
    code = joint_code(np.vstack([listed, outputs]))
    position = np.full(code.max() + 1, -1)
    position[code[: len(listed)]] = np.arange(len(listed))
    return position[code[len(listed) :]]
