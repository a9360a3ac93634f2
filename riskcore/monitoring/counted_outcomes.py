"""Which of a ledger's outcomes count, and from when."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Floats
from riskcore.gate.safepredict import draw
from riskcore.monitoring.ledger import BRIEF, Ledger, latest_entries
from riskcore.monitoring.scope import Scope
from riskcore.monitoring.stretches import in_full_stretches
from riskcore.monitoring.timestamps import MICROSECOND, timestamp, timestamps
from riskcore.monitoring.training_overlap import learnt_patients
from riskcore.scoring.scorer import OUTDATED
from riskcore.sources.units import DAYS_IN
from riskcore.stats.outcome import Outcome, outcome_of
from riskcore.study.study import Study
from riskcore.study.updating.staleness import FROM_THE_LEDGER

# Patients go by when they were seen and recorded. Going by when outcomes arrive would put deaths first.
PLACE = ["day", "entered"]
COMPETING = 2  # in an outcome's `event`, beside 1 for the event and 0 for none
_FOLLOWED = 0.5  # of the horizon. Follow-up that stops sooner is only in part an outcome that is in


def shuffled(patients: Iterable[str]) -> list[float]:
    """An order that says nothing about the patients, even if their identifiers were sorted by outcome."""
    return [draw(patient) for patient in patients]


def due(study: Study, seen: pd.Series) -> Floats:
    """When the calendar shows that each patient's horizon has passed: never, if its unit is unknown."""
    horizon = study.question.axis[0] or 0
    days = DAYS_IN.get(study.question.time_unit) if horizon else 1
    wait = np.inf if days is None else timedelta(days=min(horizon * days, 36_500)) / MICROSECOND
    return timestamps(seen) + wait


def _on_the_calendar(study: Study, rows: pd.DataFrame) -> Bools:
    """Whether the calendar tells how long a patient can have been followed.

    One who was “seen” on the day of the entry may be an old patient, from a file with no dates.
    """
    dated = timestamps(rows["seen"]) < timestamps(rows["entered"].astype(str).str[:10])
    return dated & (study.question.time_unit in DAYS_IN)


def followed_until(study: Study, rows: pd.DataFrame) -> Floats:
    """When each patient's follow-up ended, or NaN where the calendar cannot tell."""
    days = rows["time"].to_numpy(float) * DAYS_IN.get(study.question.time_unit, np.nan)
    ends = timestamps(rows["seen"]) + days * (timedelta(days=1) / MICROSECOND)
    return np.where(_on_the_calendar(study, rows), ends, np.nan)


def as_asked(study: Study, codes: pd.Series) -> pd.Series:
    """To a version that names no competing event, one that a sister version entered is censoring."""
    return codes if study.question.competing else codes.mask(codes == COMPETING, 0)


def is_final(study: Study, outcomes: pd.DataFrame) -> pd.Series:
    """Whether an outcome settles the patient's status at the horizon."""
    horizon = study.question.axis[0]
    followed = outcomes["time"].astype(float) >= horizon if horizon else True
    return (as_asked(study, outcomes["event"]) > 0) | followed


def outcome_in(study: Study, entries: pd.DataFrame) -> Outcome:
    codes = as_asked(study, entries["event"]).to_numpy(float)
    time = entries["time"].to_numpy(float) if study.question.time else None
    return outcome_of(codes == 1, time, codes == COMPETING)


@dataclass(frozen=True)
class CountedOutcomes:
    """The patients whose outcome is entered and whose horizon has passed, under any version of one question.

    Their columns say who is `reliable`, so not referred for their inputs; `own`, so recorded under
    the version's family; `trained` or `recalibrated` on; and in a `full` stretch of the reliable
    patients, or `full_of_all`. `risk` is what that family gave them, if anything.
    """

    patients: pd.DataFrame  # in the order of `PLACE`
    waiting: int  # who have an outcome, but whose horizon has not passed
    with_outcome: int  # of the family's reliable patients
    since: float  # all this holds from one moment until another
    until: float

    @property
    def to_recalibrate(self) -> pd.DataFrame:
        patients = self.patients
        return patients[patients["reliable"] & patients["full"] & ~patients["trained"]]

    def to_retrain(self, study: Study) -> pd.DataFrame:
        """Doubtful patients are among them, so that a new level can be learnt."""
        old = self.patients["trained"] & (study.provenance.file_name != FROM_THE_LEDGER)
        return self.patients[self.patients["full_of_all"] & ~old]


def is_outdated(notes: pd.Series) -> pd.Series:
    """Who was referred only for a visit after the landmark. They are the survivors, and their risks are right."""
    return notes.astype(str).str.startswith(f'[{{"code": "{OUTDATED}"')


def count(ledger: Ledger, scope: Scope) -> CountedOutcomes:
    study = scope.study
    records = _records(ledger, scope)
    rows = _outcomes(study, ledger.entries("outcomes", model=scope.question_keys))
    rows = rows.join(records, how="inner").rename_axis("patient").reset_index()
    counts_from = _counts_from(study, rows)
    passed = counts_from <= timestamp(ledger.clock())
    patients = rows.assign(counts_from=counts_from, order=shuffled(rows["patient"]))[passed]
    nobody = patients["patient"]
    trained, recalibrated = learnt_patients(ledger, scope) if len(patients) else (nobody, nobody)
    waiting = rows[~passed]
    due = records.drop(waiting["patient"])
    full = _in_full(study, patients, due[due["reliable"]])
    patients = patients.assign(
        trained=patients["patient"].isin(trained),
        recalibrated=patients["patient"].isin(recalibrated),
        full=full,
        full_of_all=full if due["reliable"].all() else _in_full(study, patients, due),
    )
    return CountedOutcomes(
        patients.sort_values([*PLACE, "order"], ignore_index=True),
        int((waiting["reliable"] & waiting["own"]).sum()),
        int((rows["reliable"] & rows["own"]).sum()),
        float(counts_from[passed].max(initial=0)),
        float(counts_from[~passed].min(initial=np.inf)),
    )


def _records(ledger: Ledger, scope: Scope) -> pd.DataFrame:
    """Each patient's latest record. One who was doubtful at first has `entered` with their correction."""
    entries = ledger.entries("records", BRIEF, model=scope.question_keys)
    referred = entries.index[entries["reason"] == "check_input"]
    notes = ledger.entries("records", ["notes"], rowid=referred.tolist())["notes"]
    entries = entries.assign(reliable=~entries.index.isin(notes.index[~is_outdated(notes)]))
    own = latest_entries(entries[entries["model"].isin(scope.family_keys)])
    reliable_first = entries.sort_values("reliable", ascending=False, kind="stable")
    first = reliable_first.drop_duplicates("patient")
    records = latest_entries(entries).drop(columns=["at", "risk"])
    records = records.join(first.set_index("patient")["at"].rename("entered"))
    # A date in the future is a slip, and must not keep a patient at the end for good.
    entered_on = timestamps(records["entered"].astype(str).str[:10])
    day = np.minimum(timestamps(records["seen"]), entered_on)
    risk = own["risk"].astype(float).reindex(records.index)
    return records.assign(risk=risk, own=records.index.isin(own.index), day=day)


def _in_full(study: Study, patients: pd.DataFrame, due: pd.DataFrame) -> Bools:
    """Which of these patients lie in a stretch in which most of those `due` have their outcome.

    Whoever comes after the last outcome is left out, so that a new patient changes nothing.
    """
    share = np.ones(len(patients))
    if horizon := study.question.axis[0]:
        usual = (study.description.follow_up or (None,))[0] or np.inf  # its lower quartile
        followed = patients["time"].to_numpy(float) / (_FOLLOWED * min(horizon, usual))
        share = np.where(is_final(study, patients), 1.0, np.minimum(followed, 1.0))
    share_in = pd.Series(share, patients["patient"]).reindex(due.index)
    batch = due.groupby(PLACE).ngroup()
    within = batch <= batch[share_in.notna()].max()
    if not within.any():
        return np.zeros(len(patients), dtype=bool)
    known = np.asarray(share_in[within].fillna(0), np.float64)
    full = in_full_stretches(np.asarray(batch[within], np.int64), known)
    return due.index[within][full].get_indexer(pd.Index(patients["patient"])) >= 0


def _outcomes(study: Study, entries: pd.DataFrame) -> pd.DataFrame:
    """Each patient's latest outcome, dated by the first entry that settled their status, if any did.

    So longer follow-up of a survivor does not make them count anew after an override.
    """
    final = is_final(study, entries).astype(int)
    settling = latest_entries(entries[final.groupby(entries["patient"]).cumsum() == final])
    return latest_entries(entries)[["event", "time"]].astype(float).join(settling["at"])


def _counts_from(study: Study, rows: pd.DataFrame) -> Floats:
    known = np.maximum(timestamps(rows["at"]), timestamps(rows["entered"]))
    if not (horizon := study.question.axis[0]):
        return known
    # Deaths are known before survivals, so nobody counts until their horizon has passed. The
    # calendar shows that. Where it cannot, a patient seen no earlier who was followed that long does.
    undated = ~_on_the_calendar(study, rows)
    days, day = np.unique(timestamps(rows["seen"]), return_inverse=True)
    proof = np.full(len(days), np.inf)
    np.minimum.at(proof, day, np.where(undated & (rows["time"] >= horizon), known, np.inf))
    proof = np.minimum.accumulate(proof[::-1])[::-1]
    passed = np.minimum(np.where(undated, proof[day], np.inf), due(study, rows["seen"]))
    return np.maximum(known, passed)
