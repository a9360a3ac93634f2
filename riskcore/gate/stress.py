"""A stress test: a sound stream, then a drift, then a sound stream again."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from riskcore.arrays import Bools, Floats, Ints
from riskcore.gate.clinic import PAUSED_BELOW, capped_weights, clinic_gate, decision_loss
from riskcore.gate.plan import GatePlan
from riskcore.gate.replay import Judge, Trace, run_stream
from riskcore.stats.design import Design
from riskcore.stats.likelihoods import Logistic
from riskcore.stats.solver import fit_ridge
from riskcore.validation.observed import Observed

SOUND = 1000
DRIFTED = 2500  # patients; the stream ends with as many sound ones as drifted
ODDS_RISE = 3.5
_RUNS = 15
_BLOCK = 250

# From each patient's risk and outcome, what they are during the drift.
Drift = Callable[[Floats, Bools, np.random.Generator], tuple[Floats, Bools]]


@dataclass(frozen=True)
class Variant:
    confidence_cut: bool
    safepredict: bool
    amnesic: bool = False


VARIANTS = {
    "Model alone": Variant(False, False),
    "Confidence cut": Variant(True, False),
    "SafePredict": Variant(False, True),
    "Both (in use)": Variant(True, True),
    "SafePredict, amnesic": Variant(False, True, True),
    "Both, amnesic": Variant(True, True, True),
}


@dataclass(frozen=True)
class Reaction:
    """How a variant met the drift, as medians over the runs. An infinite delay means never."""

    to_pause: float  # patients after the drift began
    to_resume: float  # patients after the drift ended; negative if retraining got there sooner
    answered: float  # during the drift, like the error
    error: float
    example: Trace


def more_events(risk: Floats, event: Bools, random: np.random.Generator) -> tuple[Floats, Bools]:
    """A drift in which the odds of the event rise, and the risks stay."""
    raised = expit(logit(risk.clip(1e-9, 1 - 1e-9)) + np.log(ODDS_RISE))
    return risk, event | (random.random(len(risk)) * (1 - risk) < raised - risk)


def scrambled(risk: Floats, event: Bools, random: np.random.Generator) -> tuple[Floats, Bools]:
    """A drift in which each patient gets another's risk."""
    return random.permutation(risk), event


def misread(wrong_risk: Floats) -> Drift:
    """A drift in which outcomes stay, but a changed input makes the model give these risks."""
    return lambda risk, event, random: (wrong_risk, event)


def stress_test(
    plan: GatePlan, observed: Observed, risk: Floats, drift: Drift, seed: int = 0
) -> dict[str, Reaction]:
    """Runs every variant through streams with a drift, and says how each reacted.

    Streams are drawn from the patients whose outcome is known, by their censoring and sampling weights.
    """
    weight = observed.share * capped_weights(observed)[0]
    step = np.arange(SOUND + 2 * DRIFTED)
    drifting = (step >= SOUND) & (step < SOUND + DRIFTED)
    traces: dict[str, list[Trace]] = {name: [] for name in VARIANTS}
    for run in range(_RUNS):
        random = np.random.default_rng([seed, run])
        rows = random.choice(len(risk), len(step), p=weight / weight.sum())
        new_risk, new_event = drift(risk, observed.status, random)
        stream = np.where(drifting, new_risk[rows], risk[rows])
        event = np.where(drifting, new_event[rows], observed.status[rows])
        for name, variant in VARIANTS.items():
            gate = clinic_gate(plan.target) if variant.safepredict else None
            fit = _refitting(plan, stream, event, variant.amnesic)
            trace = run_stream(step, fit, gate, _BLOCK, variant.confidence_cut, variant.amnesic)
            traces[name].append(trace)
    return {name: _reaction(runs, drifting) for name, runs in traces.items()}


def _refitting(plan: GatePlan, risk: Floats, event: Bools, refit: bool) -> Callable[[Ints], Judge]:
    """Stands in for retraining: refits the risks' level and spread, once the stream forgets."""
    design = Design.of(np.c_[logit(risk.clip(1e-6, 1 - 1e-6)), np.ones(len(risk))])

    def fit(past: Ints) -> Judge:
        change = np.zeros(2)
        if refit and len(past) and past[0]:
            seen = design.take(past)
            likelihood = Logistic(event[past].astype(float), np.ones(len(past)))
            found = fit_ridge(seen, likelihood, np.ones(2), offset=seen.dense[:, 0], tolerance=0.01)
            change = found.coefficients

        def judge(rows: Ints) -> tuple[Floats, Bools]:
            line = change + np.array([1, 0])
            now = expit(design.dense[rows] @ line) if change.any() else risk[rows]
            loss = decision_loss(now >= plan.threshold, event[rows], plan.threshold)
            return loss, plan.passes(now)

        return judge

    return fit


def _reaction(runs: list[Trace], drifting: Bools) -> Reaction:
    found = []
    for trace in runs:
        paused = SOUND + np.flatnonzero(trace.probability[SOUND:] < PAUSED_BELOW)
        pause = resume = np.inf
        if len(paused) and drifting[paused[0]]:
            pause = paused[0] - SOUND
            resume = paused[-1] + 1 - SOUND - DRIFTED if paused[-1] + 1 < len(drifting) else np.inf
        answered = trace.answered[drifting]
        lost = answered @ trace.loss[drifting]
        found.append((pause, resume, answered.mean(), lost / max(answered.sum(), 1e-12)))
    to_pause, to_resume, share, error = np.sort(np.array(found), axis=0)[len(found) // 2].tolist()
    typical = np.argsort([row[0] for row in found], kind="stable")[len(found) // 2]
    return Reaction(to_pause, to_resume, share, error, runs[typical])
