"""The gate of a model in use, run over the outcomes of the patients that it has been used on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from riskcore.arrays import Bools, Floats, Ints
from riskcore.gate.clinic import (
    MOST_CENSORING_WEIGHT,
    PAUSED_BELOW,
    clinic_gate,
    decision_loss,
    trust_along,
)
from riskcore.gate.plan import GatePlan
from riskcore.gate.replay import Trace
from riskcore.gate.safepredict import SafePredict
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
    share = weight / np.minimum(stream.heaviest, MOST_CENSORING_WEIGHT)
    seen = passed & (weight > 0)
    starts = np.flatnonzero(np.diff(stream.batch, prepend=-1))
    edges = np.unique([0, len(loss), *starts.tolist(), *(each.position for each in interventions)])
    waiting = list(interventions)
    gate = clinic_gate(plan.target)
    overridden = False
    probability = np.empty(len(loss))
    start = afresh = 0
    while True:  # over the stretches in which the gate keeps its target, and last an empty one
        while waiting and waiting[0].position <= start:
            if (done := waiting.pop(0)).trust is None:
                gate, afresh, overridden = clinic_gate(plan.target), start, True
            else:
                trust = min(done.trust, gate.answer_probability)
                gate = clinic_gate(target_in_a_pause(plan, done.target), trust)
        end = waiting[0].position if waiting else len(loss)
        rows, target = slice(start, end), gate.target_error
        inner = edges[(edges >= start) & (edges <= end)] - start
        steps, along = _run(gate, loss[rows], share[rows], seen[rows], inner)
        probability[rows] = along[:-1]
        ends = inner[1:] if end > start else inner  # of the batches
        last = end - start
        if target != plan.target and len(resumed := ends[along[ends] >= PAUSED_BELOW]):
            last, target = int(resumed[0]), plan.target
            ends = ends[ends < last]
        # An override is remarked on until the outcomes since have been under the target.
        overridden &= not ((steps[ends] >= _ON_TRIAL) & (along[ends] >= gate.initial)).any()
        gate = clinic_gate(target, float(along[last]))
        if start == len(loss):
            break
        start += last
    cusums = [_cusum(stream, weight, odds, edges[edges >= afresh]) for odds in (2.0, 0.5)]
    trust = gate.answer_probability
    trace = Trace(probability, passed, weight * loss)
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


def _run(
    gate: SafePredict, loss: Floats, share: Floats, seen: Bools, edges: Ints
) -> tuple[Ints, Floats]:
    """The gate's steps and its answer probability, before each patient and after the last."""
    steps, target = np.r_[0, np.cumsum(seen)], gate.target_error
    # Weights scale the excess over the target, so a patient who was lost early moves nothing.
    excess = np.add.reduceat(seen * share * (loss - target), edges[:-1])
    sizes = np.diff(steps[edges])
    means = np.clip(target + excess / np.maximum(sizes, 1), 0, 1)
    return steps, trust_along(gate, np.repeat(means, sizes))[steps]


def _cusum(stream: Stream, weight: Floats, odds: float, edges: Ints) -> float:
    """The risk-adjusted CUSUM for this change in the odds, capped so that it can come down again."""
    evidence = weight * (stream.event * np.log(odds) - np.log1p(stream.risk * (odds - 1)))
    total = 0.0
    for of_batch in np.add.reduceat(evidence, edges[:-1]).tolist():
        total = min(max(total + of_batch, 0.0), 2 * _CUSUM_LIMIT)
    return total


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
