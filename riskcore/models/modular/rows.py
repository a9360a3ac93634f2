"""The risk table: one row for each combination of the modules' outputs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any

import numpy as np
from scipy.special import logit

from riskcore.arrays import Bools, Floats, Ints
from riskcore.models.modular.modules import bits, joint_code
from riskcore.models.modular.refinement import MOST_MODULES
from riskcore.models.modular.risks import shrunken_risks
from riskcore.models.modular.teacher import Teacher
from riskcore.models.sample import Sample
from riskcore.stats.links import never_falling, shifted
from riskcore.stats.proportions import wilson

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
        tables = (self.events, self.risk, self.low, self.high)
        if {self.patients.shape, self.known.shape} != {shape[:1]} or any(
            table.shape != shape for table in tables
        ):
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
        log_odds = logit((self.risk[:, 0] * self.patients + 0.5) / (self.patients + 1))
        weight = a * b / (a + b + 1e-9)
        return (
            float(weight @ (log_odds[on] - log_odds[off]) / weight.sum())
            if weight.any()
            else np.nan
        )

    def find(self, outputs: Bools) -> Ints:
        """Each patient's row, or −1 if it is not listed."""
        return _find(self.outputs, outputs)


def _find(listed: Bools, outputs: Bools) -> Ints:
    code = joint_code(np.vstack([listed, outputs]))
    position = np.full(code.max() + 1, -1)
    position[code[: len(listed)]] = np.arange(len(listed))
    return position[code[len(listed) :]]


def fit_rows(
    outputs: Bools,
    samples: Sequence[Sample],
    shrink: bool,
    teachers: Iterable[Teacher] = (),
    searched: bool = False,
) -> Rows:
    """Without `shrink`, a row's risk is its event rate. `teachers` has one a horizon, or none.

    `searched` says that these outcomes also helped to choose conditions.
    """
    if outputs.shape[1] <= MOST_MODULES:
        listed = bits(outputs.shape[1])
        row = outputs @ (1 << np.arange(outputs.shape[1]))
    else:
        _, first, row = np.unique(joint_code(outputs), return_index=True, return_inverse=True)
        listed = outputs[first]
    count = samples[0].count
    # A module that is the same for every patient changes no risk.
    twin = _find(listed, np.where((outputs == outputs[0]).all(axis=0), outputs[0], listed))
    columns = []
    for sample, teacher in zip(samples, chain(teachers, repeat(None)), strict=False):
        rate, known = sample.outcome.risk_by_group(sample.horizon, row, len(listed), count)
        rate = shifted(rate, -sample.tilt)
        known *= sample.independence
        if shrink:
            expected = teacher.of_rows(row, listed) if teacher else None
            risk, low, high = shrunken_risks(listed, rate, known, expected, searched)
            risk = risk[twin]
            estimate = (risk, np.minimum(low, low[twin]), np.maximum(high, high[twin]))
        else:
            estimate = (np.where(known > 0, rate, sample.rate), *wilson(rate, known))
        columns.append([shifted(each, sample.tilt) for each in estimate])
    estimates = np.array(columns).transpose(1, 2, 0)
    horizons = [sample.horizon for sample in samples]
    risk, low, high = (never_falling(estimate, horizons) for estimate in estimates)
    overall = np.array([shifted(np.array(each.rate), each.tilt) for each in samples])
    counts = counts_by_row(row, len(listed), samples)
    return Rows(listed, **counts, risk=risk, low=low, high=high, cohort_risk=overall)


def counts_by_row(row: Ints, rows: int, samples: Sequence[Sample]) -> dict[str, Any]:
    """The counts of `Rows`. A patient in the row −1, which is not listed, is in none."""

    def total(values: Floats | Bools | int) -> Floats:
        return np.bincount(row + 1, samples[0].count * values, rows + 1)[1:].astype(float)

    events = np.column_stack([total(sample.y) for sample in samples])
    return {"patients": total(1), "known": total(samples[0].weight > 0), "events": events}
