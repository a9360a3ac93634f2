"""Running a gate over a stream of patients, with or without retraining."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from riskcore.arrays import Bools, Floats, Ints
from riskcore.gate.clinic import (
    PAUSED_BELOW,
    capped_weights,
    clinic_gate,
    decision_loss,
    trust_along,
)
from riskcore.gate.plan import GatePlan
from riskcore.gate.safepredict import SafePredict
from riskcore.stats.survival import ratio
from riskcore.validation.observed import Observed

Judge = Callable[[Ints], tuple[Floats, Bools]]  # for some steps: the loss, and who passes the cut
POINTS = 100


@dataclass(frozen=True)
class Trace:
    """What a gate did over a stream, with one entry a step."""

    probability: Floats  # SafePredict's, before the step's loss
    passed: Bools  # the confidence cut
    loss: Floats

    @property
    def answered(self) -> Floats:
        """The chance that each step was answered."""
        return self.probability * self.passed

    def summary(self) -> "Replay":
        """Thins the steps to a curve that can be stored."""
        steps = len(self.loss)
        # At least 20 patients to a point, so that a stored curve shows no one patient's outcome.
        ends = np.linspace(0, steps, max(min(POINTS, steps // 20), 1) + 1).astype(np.int64)
        by_step = (self.answered, self.answered * self.loss, self.probability)
        answered, lost, weight = (np.r_[0, np.cumsum(x)][ends] for x in by_step)
        paused = np.r_[False, self.probability < PAUSED_BELOW]
        return Replay(
            steps=ends[1:],
            probability=ratio(np.diff(weight), np.diff(ends).astype(float)),
            answered=ratio(answered[1:], ends[1:].astype(float)),
            error=ratio(lost[1:], answered[1:]),
            close_calls=float(1 - self.passed.mean()),
            pauses=int((paused[1:] & ~paused[:-1]).sum()),
        )


@dataclass(frozen=True)
class Replay:
    """A trace at up to 100 points, which shows no one patient."""

    steps: Ints
    probability: Floats  # the mean since the point before
    answered: Floats  # from the start, like the error
    error: Floats
    close_calls: float
    pauses: int


def follow(gate: SafePredict, loss: Floats, passed: Bools) -> Floats:
    """Updates the gate on the steps that pass, and gives its answer probability before each."""
    probability = []
    for lost, seen in zip(loss.tolist(), passed.tolist(), strict=True):
        probability.append(gate.answer_probability)
        if seen:
            gate.update(lost)
    return np.array(probability)


def replay(plan: GatePlan, observed: Observed, risk: Floats) -> Trace:
    """The clinic's gate over patients in the order given."""
    weight, cap = capped_weights(observed)
    loss = weight * decision_loss(risk >= plan.threshold, observed.status, plan.threshold)
    passed = plan.passes(risk)
    along = trust_along(clinic_gate(plan.target / cap), loss[passed] / cap)
    return Trace(along[np.cumsum(passed) - passed], passed, loss)


def run_stream(
    steps: Ints,
    fit: Callable[[Ints], Judge],
    gate: SafePredict | None,
    block: int,
    confidence_cut: bool = False,
    amnesic: bool = False,
) -> Trace:
    """Runs a stream through the gate, refitting before every block on all earlier steps from 0.

    An `amnesic` stream forgets all but the last block after a block that was mostly refused.
    """
    parts = []
    oldest = 0
    for rows in np.array_split(steps, range(block, len(steps), block)):
        loss, passed = fit(np.arange(oldest, rows[0]))(rows)
        passed = passed | (not confidence_cut)
        probability = np.ones(len(rows)) if gate is None else follow(gate, loss, passed)
        if amnesic and probability.mean() < PAUSED_BELOW:
            oldest = int(rows[0])
        parts.append((probability, passed, loss))
    return Trace(*map(np.concatenate, zip(*parts, strict=True)))
