"""A model's status, from the outcomes of the patients that it has been used on."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from riskcore.arrays import Floats
from riskcore.gate.clinic import PAUSED_BELOW, clinic_gate
from riskcore.gate.plan import GatePlan
from riskcore.gate.replay import Trace, replay
from riskcore.notices import Notice
from riskcore.validation.observed import Observed

State = Literal["answering", "watch", "paused", "not_approved"]

_CUSUM_LIMIT = 5.0  # log-likelihood ratio
_WATCH_BELOW = 0.75  # answer probability


@dataclass(frozen=True)
class Status:
    state: State
    why: Notice
    answer_probability: float
    trace: Trace | None  # None until an outcome counts
    oe_ratio: Floats  # from the start, after each outcome


def assess(plan: GatePlan, observed: Observed, risk: Floats) -> Status:
    """Gives a model's status, from patients in the order in which their outcomes became known."""
    trace, gate = replay(plan, observed, risk) if len(risk) else (None, clinic_gate(plan.target))
    probability = gate.answer_probability
    events = observed.status * observed.weight
    state: State = "watch"
    why: str
    if not plan.approved:
        state = why = "not_approved"
    elif probability < PAUSED_BELOW:
        state = why = "paused"
    elif _cusum(observed, risk, 2.0) > _CUSUM_LIMIT:
        why = "more_events"
    elif _cusum(observed, risk, 0.5) > _CUSUM_LIMIT:
        why = "fewer_events"
    elif probability < _WATCH_BELOW:
        why = "nearly_paused"
    else:
        state = "answering"
        why = "sound" if len(risk) else "no_outcomes_yet"
    return Status(
        state,
        Notice(why),
        probability,
        trace,
        np.cumsum(events) / np.maximum(np.cumsum(risk), 1e-9),
    )


def _cusum(observed: Observed, risk: Floats, odds_ratio: float) -> float:
    """The risk-adjusted CUSUM for a change in the odds. It is capped, so that it can come down again."""
    evidence = observed.weight * (
        observed.status * np.log(odds_ratio) - np.log1p(risk * (odds_ratio - 1))
    )
    total = 0.0
    for step in evidence.tolist():
        total = min(max(total + step, 0.0), 2 * _CUSUM_LIMIT)
    return total
