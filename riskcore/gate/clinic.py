"""The gate as a clinic needs it: its loss, its approval, its confidence cut and its constants."""

from dataclasses import replace

import numpy as np

from riskcore.arrays import Bools, Floats
from riskcore.gate.plan import Cut, GatePlan, confidence
from riskcore.gate.safepredict import SafePredict
from riskcore.gate.states import LEAST_TRUST
from riskcore.validation.estimates import Statistic
from riskcore.validation.observed import Observed

PAUSED_BELOW = 0.5  # answer probability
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
    weight = np.minimum(observed.censoring, MOST_CENSORING_WEIGHT)
    return weight, float(weight.max(initial=1.0))


def clinic_gate(target: float, trust: float = 0.95) -> SafePredict:
    """Makes the clinic's gate. With a constant rate and no warm-up, it notices a drift soon."""
    return SafePredict(
        target, alpha=LEAST_TRUST, beta=1 - LEAST_TRUST, learning_rate=0.5, initial=trust
    )


def trust_along(gate: SafePredict, losses: Floats) -> Floats:
    """A clinic gate's answer probability now, and after each of these losses. The gate is left as it is.

    An update takes the odds x of answering to (p·x + q) / (r·x + 1). Two such maps make a third, so
    the losses are joined in pairs, and the pairs in pairs, and no step waits for the one before.
    """
    assert gate.learning_rate
    gain = np.exp(gate.learning_rate * (gate.target_error - losses)) / (1 - gate.alpha)
    floor = np.full(len(losses), gate.alpha / (1 - gate.alpha))
    trust = gate.answer_probability
    odds = _odds_along(trust / (1 - trust), gate.beta * gain, floor, (1 - gate.beta) * gain)
    return np.r_[trust, odds[1:] / (1 + odds[1:])]


def _odds_along(start: float, p: Floats, q: Floats, r: Floats) -> Floats:
    odds = np.full(len(p) + 1, start)
    if len(p) > 1:
        (p1, q1, r1), (p2, q2, r2) = ((p[at], q[at], r[at]) for at in (np.s_[:-1:2], np.s_[1::2]))
        scale = r2 * q1 + 1
        joined = (p2 * p1 + q2 * r1, p2 * q1 + q2, r2 * p1 + r1)
        odds[::2] = _odds_along(start, *(each / scale for each in joined))
    odds[1::2] = (p[::2] * odds[:-1:2] + q[::2]) / (r[::2] * odds[:-1:2] + 1)
    return odds


def plan_gate(observed: Observed, risk: Floats, threshold: float) -> GatePlan:
    """Plans a gate from held-out risks: its errors, its approval and its bands of close calls."""
    weight, _ = capped_weights(observed)
    flagged = risk >= threshold
    model = weight * decision_loss(flagged, observed.status, threshold)
    nobody = weight * decision_loss(np.zeros_like(flagged), observed.status, threshold)
    everybody = weight * decision_loss(np.ones_like(flagged), observed.status, threshold)
    simple = min(nobody, everybody, key=observed.average)
    lead = observed.average(simple - model)
    gain = observed.as_sampled(Statistic(lead, simple - model - lead))
    error, patients = gain.error(observed.groups)
    approved = not observed.problem and gain.value > _APPROVAL_ERRORS * error
    # The standard error falls with the root of the number of patients.
    short = not approved and not observed.problem and gain.value > 1e-12
    needed = int(patients * (_APPROVAL_ERRORS * error / gain.value) ** 2) + 1 if short else None
    sure = confidence(risk, threshold)
    share = observed.share
    widest, *wider = _cuts_answering(sure, share, [_ANSWERED_OF_ALL, *_WIDER_BANDS])
    if flagged.any():
        (for_flagged,) = _cuts_answering(sure[flagged], share[flagged], [_ANSWERED_OF_FLAGGED])
        widest = min(widest, for_flagged)

    def among(rows: Bools, values: Floats | Bools) -> float:
        inside = share * rows
        return float(inside @ values / inside.sum())

    cuts = []
    for cut in sorted({widest, *(max(widest, each) for each in wider)}):
        passed = sure >= cut
        of_flagged = among(flagged, passed) if flagged.any() else 1.0
        errors = (among(passed, loss) for loss in (model, simple))
        cuts.append(Cut(cut, observed.average(passed), of_flagged, *errors))
    of_model, of_nobody, of_everybody = map(observed.average, (model, nobody, everybody))
    plan = GatePlan(threshold, of_model, of_nobody, of_everybody, bool(approved), tuple(cuts))
    return replace(plan, patients_to_approve=needed)


def _cuts_answering(sure: Floats, weight: Floats, shares: list[float]) -> list[float]:
    """The widest cut that answers at least each share, placed between two patients."""
    order = np.argsort(sure)
    ranked, below = sure[order], np.cumsum(weight[order])
    firsts = ranked[np.searchsorted(below, below[-1] * (1 - np.array(shares)) + 1e-9, side="right")]
    places = np.searchsorted(ranked, firsts)
    return np.where(places > 0, (firsts + ranked[places - 1]) / 2, 0.0).tolist()
