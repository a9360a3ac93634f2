"""A version's status, by a full replay of the ledger."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from riskcore.arrays import Floats, Ints
from riskcore.gate.clinic import PAUSED_BELOW, clinic_gate, decision_loss
from riskcore.gate.replay import POINTS, Replay
from riskcore.gate.states import State
from riskcore.gate.watch import Intervention, Stream, outcomes_to_resume, watch
from riskcore.validation import measures
from riskcore.validation.calibration import oe_ratio
from riskcore.validation.estimates import Estimate
from riskcore.validation.evaluation import averaged
from riskcore.validation.observed import Observed
from riskcore.validation.profile import Shift
from riskcore.workspace.counting import count, moment, moment_text, outcome_in
from riskcore.workspace.ledger import Ledger
from riskcore.workspace.scope import Scope

_FEWEST_TO_EXPLAIN = 200  # patients
_MOST_FOR_A_SHIFT = 2000


@dataclass(frozen=True)
class Drift:
    """How the model did on the patients since the gate last trusted it."""

    patients: int
    seen: tuple[str, str]  # the first and last dates
    error: float  # among those who pass the confidence cut
    rate: float
    predicted: float
    oe_ratio: Estimate
    auc: Estimate
    shifts: tuple[Shift, ...]


@dataclass(frozen=True)
class Status:
    state: State
    why: str  # a notice's code
    answer_probability: float
    target: float  # which in a pause may be stricter than the version's own
    counted: int  # patients whose outcome the gate has seen
    waiting: int  # who have an outcome, but whose horizon has not passed
    events: int
    fell: str | None  # when the outcomes last took the answer probability below a pause's level
    to_resume: int | None  # outcomes, if the error were again what validation found
    fewest_to_resume: int | None  # if every answer were right
    drift: Drift | None
    replay: Replay | None
    oe_steps: Ints
    oe_ratios: Floats  # from the start
    holds: tuple[float, float]  # between these moments, unless something is entered

    @property
    def paused(self) -> bool:
        return self.state == "paused"


def judge(ledger: Ledger, scope: Scope) -> Status:
    """Judges a version's own risks and choices on all the patients of its family."""
    study = scope.study
    plan = study.gate.plan
    counted = count(ledger, scope, scope.family_keys)
    patients = counted.patients.assign(risk=_own_risks(ledger, scope, counted.patients))
    counts_from = patients["counts_from"].to_numpy(float)
    stream = Stream(
        np.asarray(patients.groupby(["counts_from", "seen"]).ngroup(), np.int64),
        patients["risk"].to_numpy(float),
        outcome_in(study, patients).status(study.question.axis[0]),
        patients["weight"].to_numpy(float),
        patients["heaviest"].to_numpy(float),
    )
    interventions = [
        Intervention(
            int(np.searchsorted(counts_from, moment(change.at), side="right")),
            change.trust if change.kind == "held" else None,
            change.target,
        )
        for change in ledger.changes(scope.version.family)
        if change.kind == "held" or change.cause == "override"
    ]
    watched = watch(plan, stream, interventions)
    probability = watched.trace.probability
    above = np.flatnonzero(probability >= PAUSED_BELOW)
    paused = watched.state == "paused"
    pace = float(np.mean(stream.weight / stream.heaviest)) if stream.weight.any() else 1.0
    to_resume, fewest = (
        outcomes_to_resume(plan, watched, error, pace) if paused else None
        for error in (plan.cut.error, 0.0)
    )
    drift = None
    if len(patients) and watched.state in ("paused", "watch") and watched.why != "overridden":
        trusted = np.flatnonzero(probability >= clinic_gate(plan.target).initial)
        start = max(min(trusted.max(initial=0), len(patients) - _FEWEST_TO_EXPLAIN), 0)
        drift = _drift(ledger, scope, patients[stream.batch >= stream.batch[start]])
    steps = np.unique(np.linspace(min(20, len(patients)), len(patients), POINTS).astype(np.int64))
    steps = steps[steps > 0]
    ratios = np.cumsum(stream.event * stream.weight) / np.maximum(np.cumsum(stream.risk), 1e-9)
    return Status(
        state=watched.state,
        why=watched.why,
        answer_probability=watched.trust,
        target=watched.target,
        counted=len(patients),
        waiting=counted.waiting,
        events=int(stream.event.sum()),
        fell=moment_text(counts_from[above[-1]]) if paused and len(above) else None,
        to_resume=to_resume,
        fewest_to_resume=fewest,
        drift=drift,
        replay=watched.trace.summary() if len(patients) else None,
        oe_steps=steps,
        oe_ratios=ratios[steps - 1],
        holds=(counted.since, counted.until),
    )


def _own_risks(ledger: Ledger, scope: Scope, patients: pd.DataFrame) -> Floats:
    """Scores again those who were recorded under another version, whose deciding model may be another."""
    risk = patients.set_index("rowid")["risk"].astype(float)
    others = patients["rowid"][patients["model"] != scope.study.key]
    if len(others):
        records = ledger.entries("records", rowid=others.tolist())
        scores = scope.scores(scope.inputs(records, as_scored=True))
        risk.loc[records.index] = scores.risks[scope.study.chosen][:, 0]
    return np.asarray(risk, np.float64)


def _drift(ledger: Ledger, scope: Scope, patients: pd.DataFrame) -> Drift:
    study = scope.study
    plan = study.gate.plan
    observed = Observed(outcome_in(study, patients), study.question.axis[0])
    risk = patients["risk"].to_numpy(float)
    weight = observed.weight * plan.passes(risk)
    loss = decision_loss(risk >= plan.threshold, observed.status, plan.threshold)
    sample = patients.nsmallest(_MOST_FOR_A_SHIFT, "order")["rowid"].tolist()
    inputs = scope.inputs(ledger.entries("records", rowid=sample))
    return Drift(
        patients=len(patients),
        seen=(patients["seen"].min(), patients["seen"].max()),
        error=float(weight @ loss / max(weight.sum(), 1e-12)),
        rate=observed.rate.value,
        predicted=float(risk.mean()),
        oe_ratio=averaged(oe_ratio, observed, [risk]).estimate(None),
        auc=averaged(measures.auc, observed, [risk]).estimate(None),
        shifts=study.description.profile.shifts(scope.scores(inputs).values)[:3],
    )
