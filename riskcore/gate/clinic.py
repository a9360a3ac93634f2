"""The gate as a clinic needs it: its loss, its approval, its confidence cut and its constants."""

import numpy as np

from riskcore.arrays import Bools, Floats
from riskcore.gate.plan import Cut, GatePlan, confidence
from riskcore.gate.safepredict import SafePredict
from riskcore.validation.estimates import Statistic
from riskcore.validation.observed import Observed

PAUSED_BELOW = 0.5  # answer probability
LEAST_TRUST = 1e-4
_APPROVAL_ERRORS = 1.645
_ANSWERED_OF_ALL = 0.9
_ANSWERED_OF_FLAGGED = 0.8
MOST_CENSORING_WEIGHT = 3.0
_WIDER_BANDS = np.arange(0.88, 0.19, -0.02)  # shares answered


def decision_loss(flagged: Bools, event: Bools, threshold: float) -> Floats:
    """Each decision's cost. The threshold prices a miss and a false alarm, the dearer at 1."""
    cost = np.where(event, (1 - threshold) * ~flagged, threshold * flagged)
    return cost / max(threshold, 1 - threshold)


def capped_weights(observed: Observed) -> tuple[Floats, float]:
    """Censoring weights, and the most that one can be. SafePredict's losses are divided by that."""
    weight = np.minimum(observed.weight, MOST_CENSORING_WEIGHT)
    return weight, float(weight.max(initial=1.0))


def clinic_gate(target: float, trust: float = 0.95) -> SafePredict:
    """Makes the clinic's gate. With a constant rate and no warm-up, it notices a drift soon."""
    return SafePredict(
        target, alpha=LEAST_TRUST, beta=1 - LEAST_TRUST, learning_rate=0.5, initial=trust
    )


def plan_gate(observed: Observed, risk: Floats, threshold: float) -> GatePlan:
    """Plans a gate from held-out risks: its errors, its approval and its bands of close calls."""
    weight, _ = capped_weights(observed)
    flagged = risk >= threshold
    rules = (flagged, np.zeros_like(flagged), np.ones_like(flagged))
    model, nobody, everybody = (
        weight * decision_loss(rule, observed.status, threshold) for rule in rules
    )
    simple = min(nobody, everybody, key=np.mean)
    gain = Statistic(float(np.mean(simple - model)), simple - model - np.mean(simple - model))
    error, patients = gain.error(observed.groups)
    approved = not observed.problem and gain.value > _APPROVAL_ERRORS * error
    # The standard error falls with the root of the number of patients.
    short = not approved and not observed.problem and gain.value > 1e-12
    needed = int(patients * (_APPROVAL_ERRORS * error / gain.value) ** 2) + 1 if short else None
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
    return GatePlan(
        threshold,
        float(model.mean()),
        float(nobody.mean()),
        float(everybody.mean()),
        bool(approved),
        tuple(cuts),
        patients_to_approve=needed,
    )


def _cut_answering(sure: Floats, share: float) -> float:
    """The widest cut that answers at least this share, placed between two patients."""
    first = np.partition(sure, rank := int(len(sure) * (1 - share) + 1e-9))[rank]
    return float((first + sure[sure < first].max()) / 2) if (sure < first).any() else 0.0
