"""Which of a ledger's outcomes count, and from when. Nothing here depends on the order of a file's rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd

from riskcore.arrays import Floats
from riskcore.gate.safepredict import draw
from riskcore.reading.units import DAYS_IN
from riskcore.stats.outcome import Outcome, outcome_of
from riskcore.stats.survival import weights_as_known
from riskcore.study.study import Study
from riskcore.workspace.ledger import BRIEF, Ledger, standing
from riskcore.workspace.scope import Scope

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)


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


def is_final(study: Study, outcomes: pd.DataFrame) -> pd.Series:
    """Whether an outcome settles the patient's status at the horizon."""
    horizon = study.question.axis[0]
    return (outcomes["event"] == 1) | (
        outcomes["time"].astype(float) >= horizon if horizon else True
    )


def outcome_in(study: Study, entries: pd.DataFrame) -> Outcome:
    return outcome_of(
        entries["event"].to_numpy(bool),
        entries["time"].to_numpy(float) if study.question.time else None,
    )


@dataclass(frozen=True)
class Counted:
    patients: pd.DataFrame  # with their record, outcome and weight, in the order of `counts_from`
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
    rows = _arrivals(study, ledger.entries("outcomes", model=scope.question_keys))
    rows = rows[rows["patient"].isin(records.index)].join(records, on="patient")
    rows = rows.assign(counts_from=_counts_from(study, rows))
    clock = moment(ledger.clock())
    until = rows["counts_from"].where(rows["counts_from"] > clock, np.inf).to_numpy(float)
    with_outcome = rows["patient"].nunique()
    rows = _weighted(study, rows[rows["counts_from"] <= clock])
    patients = rows.drop_duplicates("patient", keep="last")
    patients = patients.assign(order=shuffled(patients["patient"]))
    return Counted(
        patients.sort_values(["counts_from", "seen", "order"], ignore_index=True),
        with_outcome - len(patients),
        float(rows["counts_from"].to_numpy(float).max(initial=0)),
        float(until.min(initial=np.inf)),
    )


def _arrivals(study: Study, outcomes: pd.DataFrame) -> pd.DataFrame:
    """Keeps a patient's entries up to the first that settled their status, and corrects the last of those.

    So longer follow-up of a survivor does not move them to the end of the queue, to count anew.
    """
    final = is_final(study, outcomes).astype(int)
    rows = outcomes[final.groupby(outcomes["patient"]).cumsum() == final]
    latest = standing(outcomes).reindex(rows["patient"])
    is_last = ~rows["patient"].duplicated(keep="last").to_numpy()
    return rows[["patient", "at"]].assign(
        **{
            name: np.where(is_last, latest[name].to_numpy(float), rows[name].to_numpy(float))
            for name in ("event", "time")
        }
    )


def _counts_from(study: Study, rows: pd.DataFrame) -> Floats:
    known = np.maximum(moments(rows["at"]), moments(rows["entered"]))
    if not (horizon := study.question.axis[0]):
        return known
    # Deaths are known before survivals, so nobody counts until their horizon has passed. The
    # calendar shows that, and so does a patient seen no earlier who was followed that long.
    days, day = np.unique(moments(rows["seen"]), return_inverse=True)
    proof = np.full(len(days), np.inf)
    np.minimum.at(proof, day, np.where(rows["time"] >= horizon, known, np.inf))
    proof = np.minimum.accumulate(proof[::-1])[::-1]
    return np.maximum(known, np.minimum(proof[day], due(study, rows["seen"])))


def _weighted(study: Study, rows: pd.DataFrame) -> pd.DataFrame:
    if not (horizon := study.question.axis[0]):
        return rows.assign(weight=1.0, heaviest=1.0)
    arrives = np.unique(rows["counts_from"].to_numpy(float), return_inverse=True)[1]
    leaves = pd.Series(arrives).groupby(rows["patient"].to_numpy()).shift(-1, fill_value=len(rows))
    weight, heaviest = weights_as_known(
        rows["event"].to_numpy(bool),
        rows["time"].to_numpy(float),
        horizon,
        arrives,
        leaves.to_numpy(np.int64),
    )
    return rows.assign(weight=weight, heaviest=heaviest)
