"""The gate of a model in use, run over the outcomes of the patients that it has been used on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from riskcore.arrays import Bools, Floats, Ints
from riskcore.gate.clinic import MOST_CENSORING_WEIGHT, PAUSED_BELOW, clinic_gate, decision_loss
from riskcore.gate.plan import GatePlan
from riskcore.gate.replay import Trace
from riskcore.gate.states import State

_CUSUM_LIMIT = 5.0  # log-likelihood ratio
_WATCH_BELOW = 0.75  # answer probability
_MOST_TO_RESUME = 100_000  # outcomes
_ON_TRIAL = 100  # outcomes


@dataclass(frozen=True)
class Stream:
    """Patients whose outcome counts, in order. Those of one batch have no order."""

    batch: Ints  # never falls
    risk: Floats
    event: Bools  # by the horizon
    weight: Floats  # for censoring, and 0 where the status at the horizon is unknown
    heaviest: Floats  # the most that a weight could be at the time


@dataclass(frozen=True)
class Intervention:
    """An override or a held pause, which resets the gate between two outcomes."""

    position: int  # so many outcomes came before it
    trust: float | None  # the most that the gate goes on from. None starts it afresh
    target: float = 1.0  # under which the pause began


@dataclass(frozen=True)
class Watched:
    state: State
    why: str
    trust: float  # the answer probability now
    target: float  # that outcomes are now held to
    trace: Trace


def target_in_a_pause(plan: GatePlan, began_under: float) -> float:
    """A target that was raised beyond the suggested one during a pause applies only once that has ended."""
    return min(plan.target, max(began_under, plan.suggested_target))


def watch(plan: GatePlan, stream: Stream, interventions: Sequence[Intervention] = ()) -> Watched:
    """Runs the gate. Each patient of a batch moves it by the batch's mean loss."""
    weight = np.minimum(stream.weight, MOST_CENSORING_WEIGHT)
    loss = decision_loss(stream.risk >= plan.threshold, stream.event, plan.threshold)
    passed = plan.passes(stream.risk)
    share = (weight / np.minimum(stream.heaviest, MOST_CENSORING_WEIGHT)).tolist()
    lost = loss.tolist()
    seen = (passed & (weight > 0)).tolist()
    evidence = [
        (weight * (stream.event * np.log(odds) - np.log1p(stream.risk * (odds - 1)))).tolist()
        for odds in (2.0, 0.5)
    ]
    starts = np.flatnonzero(np.diff(stream.batch, prepend=-1)).tolist()
    edges = sorted({0, len(loss), *starts, *(each.position for each in interventions)})
    waiting = list(interventions)
    gate = clinic_gate(plan.target)
    cusums = [0.0, 0.0]
    overridden = False
    probability: list[float] = []
    for start, end in pairwise([*edges, len(loss)]):
        while waiting and waiting[0].position <= start:
            if (done := waiting.pop(0)).trust is None:
                gate, cusums, overridden = clinic_gate(plan.target), [0.0, 0.0], True
            else:
                trust = min(done.trust, gate.answer_probability)
                gate = clinic_gate(target_in_a_pause(plan, done.target), trust)
        # Weights scale the excess over the target, so a patient who was lost early moves nothing.
        target = gate.target_error
        excess = [share[row] * (lost[row] - target) for row in range(start, end) if seen[row]]
        mean = min(max(target + math.fsum(excess) / max(len(excess), 1), 0.0), 1.0)
        for row in range(start, end):
            probability.append(gate.answer_probability)
            if seen[row]:
                gate.update(mean)
        if target != plan.target and gate.answer_probability >= PAUSED_BELOW:
            gate = clinic_gate(plan.target, gate.answer_probability)
        # An override is remarked on until the outcomes since have been under the target.
        overridden &= gate.steps < _ON_TRIAL or gate.answer_probability < gate.initial
        # Risk-adjusted CUSUMs for doubled and halved odds, capped so that they can come down again.
        cusums = [
            min(max(total + math.fsum(steps[start:end]), 0.0), 2 * _CUSUM_LIMIT)
            for total, steps in zip(cusums, evidence, strict=True)
        ]
    trust = gate.answer_probability
    trace = Trace(np.array(probability), passed, weight * loss)
    warnings = {
        "overridden": overridden,
        "more_events": cusums[0] > _CUSUM_LIMIT,
        "fewer_events": cusums[1] > _CUSUM_LIMIT,
        "nearly_paused": trust < _WATCH_BELOW,
    }
    state: State = "answering"
    why = "sound" if len(loss) else "no_outcomes_yet"
    if not plan.approved:
        state = why = "not_approved"
    elif trust < PAUSED_BELOW:
        state = why = "paused"
    elif raised := [code for code, found in warnings.items() if found]:
        state, why = "watch", raised[0]
    return Watched(state, why, trust, gate.target_error, trace)


def outcomes_to_resume(plan: GatePlan, watched: Watched, error: float, pace: float) -> int | None:
    """How many patients end a pause if their answers have this mean error. None if no number does.

    `pace` is how far a patient moves the gate, against one in a stream with no censoring.
    """
    gate = clinic_gate(watched.target, watched.trust)
    while error < watched.target and gate.steps < _MOST_TO_RESUME:
        if gate.answer_probability >= PAUSED_BELOW:
            return math.ceil(gate.steps / max(plan.cut.answered * pace, 1e-9))
        gate.update(error)
    return None
