"""The risk table: one row for each combination of the modules' outputs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, betaln, expit

from riskcore.arrays import Bools, Floats, Ints
from riskcore.models.modular.modules import bits, joint_code
from riskcore.models.modular.refinement import MOST_MODULES
from riskcore.models.sample import Sample
from riskcore.models.shrinkage import FREE
from riskcore.stats.design import Design
from riskcore.stats.likelihoods import Logistic
from riskcore.stats.links import never_falling
from riskcore.stats.proportions import wilson
from riskcore.stats.solver import fit_ridge

THIN_BELOW = 20  # patients
# What the logistic model of the outputs is worth, in patients, and how likely that is beforehand.
_PRIOR_PATIENTS = {20.0: 0.9, 5.0: 0.07, 1.0: 0.03}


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

    def find(self, outputs: Bools) -> Ints:
        """Each patient's row, or −1 if it is not listed."""
        return _find(self.outputs, outputs)


def _find(listed: Bools, outputs: Bools) -> Ints:
    code = joint_code(np.vstack([listed, outputs]))
    position = np.full(code.max() + 1, -1)
    position[code[: len(listed)]] = np.arange(len(listed))
    return position[code[len(listed) :]]


def fit_rows(outputs: Bools, samples: Sequence[Sample], shrink: bool) -> Rows:
    if outputs.shape[1] <= MOST_MODULES:
        listed = bits(outputs.shape[1])
        row = outputs @ (1 << np.arange(outputs.shape[1]))
    else:
        _, first, row = np.unique(joint_code(outputs), return_index=True, return_inverse=True)
        listed = outputs[first]
    count = samples[0].count
    columns = []
    for sample in samples:
        rate, known = sample.outcome.risk_by_group(sample.horizon, row, len(listed), count)
        known *= sample.independence
        if shrink:
            estimate = _shrunken(listed, rate, known)
        else:
            estimate = (np.where(known > 0, rate, sample.rate), *wilson(rate, known))
        columns.append([np.bincount(row, count * sample.y, len(listed)), *estimate])
    events, *estimates = np.array(columns).transpose(1, 2, 0)
    horizons = [sample.horizon for sample in samples]
    risk, low, high = (never_falling(estimate, horizons) for estimate in estimates)
    patients = np.bincount(row, count, len(listed)).astype(float)
    known = np.bincount(row, count * (samples[0].weight > 0), len(listed)).astype(float)
    return Rows(
        listed, patients, known, events, risk, low, high, np.array([s.rate for s in samples])
    )


def _shrunken(listed: Bools, rate: Floats, known: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean and 95% interval of a beta posterior, centred on a logistic model of the outputs."""
    design = Design.of(np.c_[listed, np.ones(len(listed))])
    penalty = np.r_[np.full(listed.shape[1], 0.5), 1 / FREE]
    expected = expit(fit_ridge(design, Logistic(rate, known), penalty).score).clip(1e-6, 1 - 1e-6)
    events = rate * known
    without = (1 - rate) * known

    def plausibility(worth: float) -> float:
        a = worth * expected
        b = worth * (1 - expected)
        fit = betaln(a + events, b + without) - betaln(a, b)
        return float(fit.sum() + np.log(_PRIOR_PATIENTS[worth]))

    worth = max(_PRIOR_PATIENTS, key=plausibility)
    a = worth * expected + events
    b = worth * (1 - expected) + without
    risk = a / (a + b)
    # Half a patient each way keeps the interval honest in a row whose expected risk is near 0 or 1.
    low, high = (betaincinv(a + 0.5, b + 0.5, tail) for tail in (0.025, 0.975))
    return risk, np.minimum(low, risk), np.maximum(high, risk)
