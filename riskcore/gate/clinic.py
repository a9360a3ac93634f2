"""The gate as a clinic needs it: its loss, its approval, its confidence cut and its constants."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from riskcore.arrays import Bools, Floats
from riskcore.errors import InputError
from riskcore.gate.safepredict import SafePredict
from riskcore.validation.estimates import Statistic
from riskcore.validation.observed import Observed

PAUSED_BELOW = 0.5  # answer probability
_APPROVAL_ERRORS = 1.645
_ANSWERED_OF_ALL = 0.9
_ANSWERED_OF_FLAGGED = 0.8
_WAY_TO_THE_SIMPLE_RULE = 0.75
_MOST_CENSORING_WEIGHT = 3.0
_WIDER_BANDS = np.arange(0.88, 0.19, -0.02)  # shares answered

REASONS = {
    "close_call": "the risk is too close to the threshold to call",
    "not_approved": "the model did not clearly beat flagging everybody or nobody, so it gives no decisions",
    "model_paused": "recent outcomes show too many errors, so the model is paused",
    "random_check": "the gate picked this patient at random for a clinician's check",
}


def decision_loss(flagged: Bools, event: Bools, threshold: float) -> Floats:
    """A missed event and a false alarm cost what the threshold implies, the dearer of them 1."""
    cost = np.where(event, (1 - threshold) * ~flagged, threshold * flagged)
    return cost / max(threshold, 1 - threshold)


def confidence(risk: Floats, threshold: float) -> Floats:
    return np.abs(logit(np.clip(risk, 1e-9, 1 - 1e-9)) - logit(threshold))


def capped_weights(observed: Observed) -> tuple[Floats, float]:
    """Censoring weights, and the most that one can be. SafePredict's losses are divided by that."""
    weight = np.minimum(observed.weight, _MOST_CENSORING_WEIGHT)
    return weight, float(weight.max(initial=1.0))


def clinic_gate(target: float) -> SafePredict:
    """A constant learning rate and no warm-up, so that the gate notices a drift soon."""
    return SafePredict(target, alpha=1e-4, beta=1 - 1e-4, learning_rate=0.5, initial=0.95)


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
    threshold: float
    error: float  # over all patients, like the two below
    flag_nobody_error: float
    flag_everybody_error: float
    approved: bool
    cuts: tuple[Cut, ...]  # the default, then ever wider ones
    chosen_target: float | None = None

    def __post_init__(self) -> None:
        if self.chosen_target is not None and not 0 < self.chosen_target < 1:
            raise InputError("The gate's target error must lie between 0 and 1.")
        if not self.cuts or not 0 < self.threshold < 1:
            raise ValueError("a gate is malformed")

    @property
    def suggested_target(self) -> float:
        cut = self.cuts[0]
        target = cut.error + _WAY_TO_THE_SIMPLE_RULE * max(cut.simple_rule_error - cut.error, 0)
        return min(max(target, 1e-6), 0.99)

    @property
    def target(self) -> float:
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
        return replace(self, chosen_target=target)

    def passes(self, risk: Floats) -> Bools:
        return confidence(risk, self.threshold) >= self.cut.confidence

    def decide(
        self, risk: Floats, paused: bool = False
    ) -> tuple[NDArray[np.str_], NDArray[np.str_]]:
        """Each patient's decision, and the reason for a referral. Nothing is drawn."""
        stopped = "not_approved" if not self.approved else "model_paused" if paused else ""
        reason = (
            np.full(len(risk), stopped)
            if stopped
            else np.where(self.passes(risk), "", "close_call")
        )
        return np.where(
            reason != "", "refer", np.where(risk >= self.threshold, "flag", "no_flag")
        ), reason


def plan_gate(observed: Observed, risk: Floats, threshold: float) -> GatePlan:
    """From held-out risks."""
    weight, _ = capped_weights(observed)
    flagged = risk >= threshold
    rules = (flagged, np.zeros_like(flagged), np.ones_like(flagged))
    model, nobody, everybody = (
        weight * decision_loss(rule, observed.status, threshold) for rule in rules
    )
    simple = min(nobody, everybody, key=np.mean)
    gain = Statistic(float(np.mean(simple - model)), simple - model - np.mean(simple - model))
    approved = (
        not observed.problem and gain.value > _APPROVAL_ERRORS * gain.error(observed.groups)[0]
    )
    sure = confidence(risk, threshold)
    widest = _cut_answering(sure, _ANSWERED_OF_ALL)
    if flagged.any():
        widest = min(widest, _cut_answering(sure[flagged], _ANSWERED_OF_FLAGGED))
    cuts = []
    for cut in sorted(
        {widest, *(max(widest, _cut_answering(sure, share)) for share in _WIDER_BANDS)}
    ):
        passed = sure >= cut
        of_flagged = float(passed[flagged].mean()) if flagged.any() else 1.0
        errors = (float(loss[passed].mean()) for loss in (model, simple))
        cuts.append(Cut(cut, float(passed.mean()), of_flagged, *errors))
    means = (float(loss.mean()) for loss in (model, nobody, everybody))
    return GatePlan(threshold, next(means), next(means), next(means), bool(approved), tuple(cuts))


def _cut_answering(sure: Floats, share: float) -> float:
    """The widest cut that answers at least this share, placed between two patients."""
    first = np.partition(sure, rank := int(len(sure) * (1 - share) + 1e-9))[rank]
    return float((first + sure[sure < first].max()) / 2) if (sure < first).any() else 0.0
