"""A version's status, by a full replay of the ledger."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Floats, Ints
from riskcore.gate.clinic import MOST_CENSORING_WEIGHT, PAUSED_BELOW, clinic_gate, decision_loss
from riskcore.gate.replay import POINTS, Replay, Trace
from riskcore.gate.states import Change, pause_in
from riskcore.gate.watch import Intervention, Stream, outcomes_to_resume, watch
from riskcore.monitoring.counted_outcomes import (
    CountedOutcomes,
    count,
    is_final,
    numbered,
    outcome_in,
)
from riskcore.monitoring.entry_numbers import is_under
from riskcore.monitoring.gate_state import GateState
from riskcore.monitoring.ledger import Ledger
from riskcore.monitoring.scope import Scope
from riskcore.monitoring.timestamps import day_text, timestamp, timestamp_text
from riskcore.stats.outcome import TimeToEvent
from riskcore.stats.survival import ratio, running_weights
from riskcore.study.study import Study
from riskcore.validation import measures
from riskcore.validation.calibration import oe_ratio
from riskcore.validation.estimates import Estimate
from riskcore.validation.evaluation import averaged
from riskcore.validation.observed import Observed
from riskcore.validation.profile import Shift

RECENT = 200  # patients
_MOST_FOR_A_SHIFT = 2000
_IMPOSED = {
    "lost_entries": "paused_by_loss",
    "model_file": "paused_when_saved",
    "unjudged": "paused_unjudged",
}
# Patients in a row, of whom half show that a version was updated on that part of the ledger.
_RUN = 20
_RISK = np.dtype([("risk", "<f8")])


@dataclass(frozen=True)
class Drift:
    """How the model did on the patients since the gate last trusted it."""

    patients: int
    seen: tuple[str, str]  # the first and last dates
    error: float  # among those who pass the confidence cut
    cut_short: int  # whose follow-up stops before the horizon, with no event
    rate: float
    predicted: float
    oe_ratio: Estimate
    auc: Estimate
    shifts: tuple[Shift, ...]


@dataclass(frozen=True)
class OutcomeCounts:
    """What became of the outcomes that are entered."""

    with_outcome: int  # of the reliable patients who were recorded under the version's family
    borrowed: int  # counted, of those recorded under other fitted models
    learnt: int  # of the family's, who never count because the version learnt from them
    held_back: int  # until most outcomes around them are in
    to_recalibrate: tuple[int, int]  # the patients that an update could use, and their events
    to_retrain: tuple[int, int]
    met_until: float  # when the last outcome of other models' patients that it was judged on, or learnt, came
    last_seen: str  # a new patient who is dated before this can change the status


@dataclass(frozen=True)
class Status(GateState):
    """All that a replay of the ledger says of a version."""

    counted: int  # patients whose outcome the gate has seen
    waiting: int  # who have an outcome, but whose horizon has not passed
    events: int
    fell: str | None  # when the outcomes last took the answer probability below a pause's level
    to_resume: int | None  # outcomes, if the error were again what validation found
    fewest_to_resume: int | None  # if every answer were right
    drift: Drift | None
    replay: Replay | None  # its errors are of the `RECENT` patients before each point
    oe_steps: Ints
    oe_ratios: Floats  # from the start
    accounts: OutcomeCounts


def replay_ledger(ledger: Ledger, scope: Scope) -> Status:
    """Judges a version's own risks and choices on the recorded patients, under whichever version."""
    counted = count(ledger, scope)
    changes = ledger.changes(scope.version.family)
    study, patients = scope.study, counted.patients
    learnt = (patients["trained"] | patients["recalibrated"]).to_numpy()
    reliable, own, full, counts_from = (
        patients[name].to_numpy() for name in ("reliable", "own", "full", "counts_from")
    )
    updated_on = np.flatnonzero(reliable)[
        _updated_on(scope, learnt[reliable], patients["entered"].to_numpy()[reliable])
    ]
    before = np.arange(len(patients)) < updated_on.max(initial=0)
    judged = reliable & (own | ~(learnt | before))
    risk = _own_risks(ledger, scope, patients, judged)
    judged &= ~np.isnan(risk)
    counts = judged & full & ~learnt
    events = outcome_in(study, patients).status(study.question.axis[0])

    def sized(rows: pd.Series) -> tuple[int, int]:
        return int(rows.sum()), int(events[rows].sum())

    accounts = OutcomeCounts(
        with_outcome=counted.with_outcome,
        borrowed=int((counts & ~own).sum()),
        learnt=int((judged & learnt).sum()),
        held_back=int((judged & ~full & ~learnt).sum()),
        to_recalibrate=sized(counted.to_recalibrate),
        to_retrain=sized(counted.to_retrain(study)),
        met_until=np.r_[0, counts_from[updated_on], counts_from[counts & ~own]].max(),
        last_seen=day_text(patients["seen"].max()) if len(patients) else "",
    )
    patients = patients.assign(risk=risk)
    replay = partial(_replayed, ledger, scope, changes, counted, accounts)
    status = replay(patients[counts])
    if (pause := pause_in(changes)) and not status.paused:
        # A pause must not end because the outcomes that began it have ceased to count.
        earlier = judged & (counts_from <= timestamp(pause.at))
        if (earlier & ~counts).any() and (stricter := replay(patients[counts | earlier])).paused:
            return stricter
    return status


def _updated_on(scope: Scope, learnt: Bools, entered: Floats) -> Bools:
    """The recorded patients that a version was made from. It is not meant for those who came before them."""
    family = (each for each in scope.versions if each.family == scope.version.family)
    made = min((each.created for each in family), default=scope.version.created)
    used = learnt & (entered < timestamp(made))
    if not used.any():
        return used
    return used & (pd.Series(used, dtype=float).rolling(_RUN, 1).sum() >= _RUN / 2).to_numpy()


def _replayed(
    ledger: Ledger,
    scope: Scope,
    changes: list[Change],
    counted: CountedOutcomes,
    accounts: OutcomeCounts,
    patients: pd.DataFrame,
) -> Status:
    study = scope.study
    plan = study.gate.plan
    patients = _in_batches(patients, changes)
    counts_from = patients["counts_from"].to_numpy(float)
    stream = _stream(study, patients)
    interventions = _interventions(patients, changes)
    watched = watch(plan, stream, interventions)
    probability = watched.trace.probability
    above = np.flatnonzero(probability >= PAUSED_BELOW)
    paused = watched.state == "paused"
    pace = float(np.mean(stream.weight / stream.heaviest)) if stream.weight.any() else 1.0
    to_resume, fewest = (
        outcomes_to_resume(plan, watched, error, pace) if paused else None
        for error in (plan.cut.error, 0.0)
    )
    pause = pause_in(changes)
    why = _IMPOSED.get(pause.cause, watched.why) if paused and pause else watched.why
    why = why if study.has_met_patients else "awaiting_patients"
    replay = watched.trace.summary() if len(patients) else None
    if replay:
        capped = np.minimum(stream.weight, MOST_CENSORING_WEIGHT)
        replay = replace(replay, error=_recent_error(watched.trace, capped, replay.steps))
    drift = None
    in_doubt = watched.state in ("paused", "watch")
    if len(patients) and in_doubt and why not in ("overridden", *_IMPOSED.values()):
        trusted = np.flatnonzero(probability >= clinic_gate(plan.target).initial)
        start = max(min(trusted.max(initial=0), len(patients) - RECENT), 0)
        drift = _drift(ledger, scope, patients[stream.batch >= stream.batch[start]])
    steps = np.unique(np.linspace(min(20, len(patients)), len(patients), POINTS).astype(np.int64))
    steps = steps[steps > 0]
    ratios = np.cumsum(stream.event * stream.weight) / np.maximum(np.cumsum(stream.risk), 1e-9)
    return Status(
        state=watched.state,
        why=why,
        answer_probability=watched.trust,
        target=watched.target,
        counted=len(patients),
        waiting=counted.waiting,
        events=int(stream.event.sum()),
        fell=timestamp_text(counts_from[: above[-1] + 1].max()) if paused and len(above) else None,
        to_resume=to_resume,
        fewest_to_resume=fewest,
        drift=drift,
        replay=replay,
        oe_steps=steps,
        oe_ratios=ratios[steps - 1],
        accounts=accounts,
        holds=(counted.since, counted.until),
    )


def _in_batches(patients: pd.DataFrame, changes: list[Change]) -> pd.DataFrame:
    """Whatever comes to count after an override goes after it, so that it can pause the model again."""
    overrides = [timestamp(each.at) for each in changes if each.cause == "override"]
    patients = patients.assign(era=np.searchsorted(overrides, patients["counts_from"]))
    if overrides:
        patients = patients.sort_values("era", kind="stable")
    return patients.assign(batch=numbered(patients["era"].to_numpy(), patients["place"].to_numpy()))


def _stream(study: Study, patients: pd.DataFrame) -> Stream:
    batch = np.asarray(patients["batch"], np.int64)
    outcome = outcome_in(study, patients)
    horizon = study.question.axis[0]
    weight = heaviest = np.ones(len(patients))
    if horizon and isinstance(outcome, TimeToEvent):
        weight, heaviest = running_weights(outcome.ended, outcome.time, horizon, batch)
    risk = np.asarray(patients["risk"], np.float64)
    return Stream(batch, risk, outcome.status(horizon), weight, heaviest)


def _interventions(patients: pd.DataFrame, changes: list[Change]) -> list[Intervention]:
    """A hold stands after the last batch that then counted, so only later patients can lift it."""
    batch, era, counts_from = (patients[x].to_numpy() for x in ("batch", "era", "counts_from"))
    found = []
    overrides = 0
    for change in changes:
        if change.cause == "override":
            overrides += 1
            found.append(Intervention(int((era < overrides).sum()), None))
        elif change.kind == "held":
            last = batch[counts_from <= timestamp(change.at)].max(initial=-1)
            found.append(Intervention(int((batch <= last).sum()), change.trust, change.target))
    return found


def _recent_error(trace: Trace, weight: Floats, steps: Ints) -> Floats:
    """The error of the latest patients who pass the cut, whether or not the model was answering."""
    lost, seen = (np.r_[0, np.cumsum(x * trace.passed)] for x in (trace.loss, weight))
    starts = np.maximum(steps - RECENT, 0)
    return ratio(lost[steps] - lost[starts], seen[steps] - seen[starts])


def _own_risks(ledger: Ledger, scope: Scope, patients: pd.DataFrame, judged: Bools) -> Floats:
    """Scores again those who were recorded under another version, whose deciding model may be another."""
    risk = patients["risk"].to_numpy(copy=True)
    others = np.flatnonzero(judged & ~is_under(patients["model"], [scope.study.key]))
    if not len(others):
        return risk
    rowids, score = patients["rowid"].to_numpy()[others], partial(_scored_again, ledger, scope)
    if ledger.writable:
        recorded = (each for each in scope.versions if ledger.has_records(each.key))
        damaged = [str(each.number) for each in recorded if scope.stored(each) is None]
        name = f"risks of {scope.version.number} without {','.join(damaged)}"
        again = ledger.for_each("records", name, _RISK, score)["risk"][rowids - 1]
    else:  # nothing could be kept, and the study may be only a proposal
        again = score(rowids.tolist())["risk"].to_numpy()
    # Where a column or a level cannot be followed to this version, its family's risk stands, if any.
    risk[others] = np.where(np.isnan(again), risk[others], again)
    return risk


def _scored_again(ledger: Ledger, scope: Scope, rowids: Sequence[int]) -> pd.DataFrame:
    """The risk is NaN for a record that cannot be followed to this version, or need not be."""
    study, found = scope.study, pd.DataFrame({"risk": np.nan}, pd.Index(rowids))
    records = ledger.entries("records", rowid=rowids, model=scope.question_keys - {study.key})
    if len(records):
        inputs = scope.inputs(records, as_scored=True)
        needed = set(study.models[study.chosen].inputs)
        scores = scope.scores(inputs)
        followed = np.array([each.keys() >= needed for each in inputs])
        followed &= scores.reason != "check_input"
        found.loc[records.index[followed], "risk"] = scores.risks[study.chosen][followed, 0]
    return found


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
        seen=(day_text(patients["seen"].min()), day_text(patients["seen"].max())),
        error=float(weight @ loss / max(weight.sum(), 1e-12)),
        cut_short=int((~is_final(study, patients)).sum()),
        rate=observed.rate.value,
        predicted=float(risk.mean()),
        oe_ratio=averaged(oe_ratio, observed, [risk]).estimate(None),
        auc=averaged(measures.auc, observed, [risk]).estimate(None),
        shifts=study.description.profile.shifts(scope.scores(inputs).values)[:3],
    )
