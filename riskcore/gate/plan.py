"""A gate's plan: the threshold, the band of close calls and the target. Scoring needs no more."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from riskcore.arrays import Bools, Floats
from riskcore.errors import InputError
from riskcore.stats.links import expit, logit

_WAY_TO_THE_SIMPLE_RULE = 0.75


def confidence(risk: Floats, threshold: float) -> Floats:
    return np.abs(logit(np.clip(risk, 1e-9, 1 - 1e-9)) - logit(threshold))


@dataclass(frozen=True)
class Cut:
    """A confidence cut, and what it gave on held-out patients."""

    confidence: float
    answered: float
    answered_of_flagged: float
    error: float  # among those answered, like the simple rule's
    simple_rule_error: float


@dataclass(frozen=True)
class GatePlan:
    """When a model answers, and the held-out errors that this rests on."""

    threshold: float
    error: float  # over all patients, like the two below
    flag_nobody_error: float
    flag_everybody_error: float
    approved: bool
    cuts: tuple[Cut, ...]  # the default, then ever wider ones
    chosen_target: float | None = None
    patients_to_approve: int | None = None  # if it leads the simple rules, but not clearly
    failed_later: bool = False  # on the later patients it did not beat them, and so is not approved

    def __post_init__(self) -> None:
        if self.chosen_target is not None and not 0 < self.chosen_target < 1:
            raise InputError("The gate's target error must lie between 0 and 1.")
        if not self.cuts or not 0 < self.threshold < 1:
            raise ValueError("a gate is malformed")

    @property
    def suggested_target(self) -> float:
        """An error three quarters of the way from the model's to the simple rule's."""
        cut = self.cuts[0]
        target = cut.error + _WAY_TO_THE_SIMPLE_RULE * max(cut.simple_rule_error - cut.error, 0)
        return min(max(target, 1e-6), 0.99)

    @property
    def target(self) -> float:
        """The error that answers are held to."""
        return self.chosen_target or self.suggested_target

    @property
    def cut(self) -> Cut:
        """The narrowest band of close calls that meets the target or, failing that, comes closest."""
        meeting = (cut for cut in self.cuts if cut.error <= self.target)
        return next(meeting, min(self.cuts, key=lambda cut: cut.error))

    @property
    def close_calls(self) -> tuple[float, float]:
        """The risks between which a patient is referred."""
        low, high = expit(logit(self.threshold) + np.array([-1, 1]) * self.cut.confidence)
        return float(low), float(high)

    def aiming_at(self, target: float | None) -> "GatePlan":
        """Sets the target. None takes the suggested one."""
        return replace(self, chosen_target=target)

    def passes(self, risk: Floats) -> Bools:
        """Which risks are far enough from the threshold to be answered."""
        return confidence(risk, self.threshold) >= self.cut.confidence

    def decide(
        self, risk: Floats, paused: bool = False, doubtful: Bools | bool = False
    ) -> tuple[NDArray[np.str_], NDArray[np.str_]]:
        """Gives each patient's decision, and the reason for a referral. Nothing is drawn."""
        stopped = "not_approved" if not self.approved else "model_paused" if paused else ""
        reason = np.where(self.passes(risk), stopped, stopped or "close_call")
        reason = np.where(doubtful | np.isnan(risk), "check_input", reason)
        answer = np.where(risk >= self.threshold, "flag", "no_flag")
        return np.where(reason != "", "refer", answer), reason
