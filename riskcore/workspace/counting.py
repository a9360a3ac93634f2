"""Which of a ledger's outcomes count, and from when."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Floats
from riskcore.gate.safepredict import draw
from riskcore.reading.units import DAYS_IN
from riskcore.stats.outcome import Outcome, outcome_of
from riskcore.study.study import Study
from riskcore.workspace.ledger import BRIEF, Ledger, standing
from riskcore.workspace.scope import Scope

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)
# Patients go by when they were seen and recorded. Going by when outcomes arrive would put deaths first.
PLACE = ["day", "entered"]
COMPETING = 2  # in an outcome's `event`, beside 1 for the event and 0 for none


def moment(text: str) -> float:
    """Counts microseconds, which a float holds exactly. Infinity then stands for “not yet”."""
    return (datetime.fromisoformat(text).replace(tzinfo=UTC) - _EPOCH) / _TICK


def moment_text(ticks: float) -> str:
    return (_EPOCH + int(ticks) * _TICK).isoformat(timespec="microseconds")


def moments(texts: pd.Series) -> Floats:
    codes, distinct = pd.factorize(texts)
    return np.array([moment(text) for text in distinct], dtype=float)[codes]


def shuffled(patients: Iterable[str]) -> list[float]:
    """An order that says nothing about the patients, even if their identifiers were sorted by outcome."""
    return [draw(patient) for patient in patients]


def due(study: Study, seen: pd.Series) -> Floats:
    """When the calendar shows that each patient's horizon has passed: never, if its unit is unknown."""
    horizon = study.question.axis[0] or 0
    days = DAYS_IN.get(study.question.time_unit) if horizon else 1
    wait = np.inf if days is None else timedelta(days=min(horizon * days, 36_500)) / _TICK
    return moments(seen) + wait


def _on_the_calendar(study: Study, rows: pd.DataFrame) -> Bools:
    """Whether the calendar tells how long a patient can have been followed.

    One who was “seen” on the day of the entry may be an old patient, from a file with no dates.
    """
    dated = moments(rows["seen"]) < moments(rows["entered"].astype(str).str[:10])
    return dated & (study.question.time_unit in DAYS_IN)


def followed_until(study: Study, rows: pd.DataFrame) -> Floats:
    """When each patient's follow-up ended, or NaN where the calendar cannot tell."""
    days = rows["time"].to_numpy(float) * DAYS_IN.get(study.question.time_unit, np.nan)
    ends = moments(rows["seen"]) + days * (timedelta(days=1) / _TICK)
    return np.where(_on_the_calendar(study, rows), ends, np.nan)


def as_asked(study: Study, codes: pd.Series) -> pd.Series:
    """To a version that names no competing event, one that a sister version entered is censoring."""
    return codes if study.question.competing else codes.mask(codes == COMPETING, 0)


def is_final(study: Study, outcomes: pd.DataFrame) -> pd.Series:
    """Whether an outcome settles the patient's status at the horizon."""
    horizon = study.question.axis[0]
    return (as_asked(study, outcomes["event"]) > 0) | (
        outcomes["time"].astype(float) >= horizon if horizon else True
    )


def outcome_in(study: Study, entries: pd.DataFrame) -> Outcome:
    codes = as_asked(study, entries["event"]).to_numpy(float)
    time = entries["time"].to_numpy(float) if study.question.time else None
    return outcome_of(codes == 1, time, codes == COMPETING)


@dataclass(frozen=True)
class Counted:
    patients: pd.DataFrame  # with their record and outcome, in the order of `PLACE`
    waiting: int  # who have an outcome, but whose horizon has not passed
    since: float  # all this holds from one moment until another
    until: float


def count(
    ledger: Ledger, scope: Scope, models: Iterable[str], with_doubtful: bool = False
) -> Counted:
    """Finds the patients, of those recorded under `models`, whose outcome counts.

    Those with doubtful inputs are left out, because their risks say nothing about the model.
    """
    study = scope.study
    entries = ledger.entries("records", BRIEF, model=models)
    reliable = (entries["reason"] != "check_input") | with_doubtful
    records = standing(entries.assign(reliable=reliable))
    first = entries[reliable].drop_duplicates("patient").set_index("patient")["at"]
    records = (
        records[records["reliable"].astype(bool)].drop(columns="at").join(first.rename("entered"))
    )
    rows = _outcomes(study, ledger.entries("outcomes", model=scope.question_keys))
    rows = rows.join(records, how="inner").rename_axis("patient").reset_index()
    counts_from = _counts_from(study, rows)
    passed = counts_from <= moment(ledger.clock())
    patients = rows.assign(
        counts_from=counts_from,
        # A date in the future is a slip, and must not keep a patient at the end for good.
        day=np.minimum(moments(rows["seen"]), moments(rows["entered"].astype(str).str[:10])),
        order=shuffled(rows["patient"]),
    )[passed]
    return Counted(
        patients.sort_values([*PLACE, "order"], ignore_index=True),
        int((~passed).sum()),
        float(counts_from[passed].max(initial=0)),
        float(counts_from[~passed].min(initial=np.inf)),
    )


def _outcomes(study: Study, entries: pd.DataFrame) -> pd.DataFrame:
    """Each patient's standing outcome, dated by the first entry that settled their status, if any did.

    So longer follow-up of a survivor does not make them count anew after an override.
    """
    final = is_final(study, entries).astype(int)
    settling = standing(entries[final.groupby(entries["patient"]).cumsum() == final])
    return standing(entries)[["event", "time"]].astype(float).join(settling["at"])


def _counts_from(study: Study, rows: pd.DataFrame) -> Floats:
    known = np.maximum(moments(rows["at"]), moments(rows["entered"]))
    if not (horizon := study.question.axis[0]):
        return known
    # Deaths are known before survivals, so nobody counts until their horizon has passed. The
    # calendar shows that. Where it cannot, a patient seen no earlier who was followed that long does.
    undated = ~_on_the_calendar(study, rows)
    days, day = np.unique(moments(rows["seen"]), return_inverse=True)
    proof = np.full(len(days), np.inf)
    np.minimum.at(proof, day, np.where(undated & (rows["time"] >= horizon), known, np.inf))
    proof = np.minimum.accumulate(proof[::-1])[::-1]
    passed = np.minimum(np.where(undated, proof[day], np.inf), due(study, rows["seen"]))
    return np.maximum(known, passed)
