"""Which of a ledger's outcomes count, and from when."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Floats, Ints
from riskcore.monitoring.entry_numbers import is_under, outcomes_of, records_of
from riskcore.monitoring.ledger import Ledger
from riskcore.monitoring.scope import Scope
from riskcore.monitoring.stretches import in_full_stretches
from riskcore.monitoring.timestamps import DAY, MICROSECOND, midnight, timestamp
from riskcore.monitoring.training_overlap import learnt_records
from riskcore.sources.units import DAYS_IN
from riskcore.stats.outcome import Outcome, outcome_of
from riskcore.study.study import Study
from riskcore.study.updating.staleness import FROM_THE_LEDGER

COMPETING = 2  # in an outcome's `event`, beside 1 for the event and 0 for none
_FOLLOWED = 0.5  # of the horizon. Follow-up that stops sooner is only in part an outcome that is in


def due(study: Study, seen: Floats) -> Floats:
    """When the calendar shows that each patient's horizon has passed: never, if its unit is unknown."""
    horizon = study.question.axis[0] or 0
    days = DAYS_IN.get(study.question.time_unit) if horizon else 1
    wait = np.inf if days is None else timedelta(days=min(horizon * days, 36_500)) / MICROSECOND
    return seen + wait


def _on_the_calendar(study: Study, seen: Floats, entered: Floats) -> Bools:
    """Whether the calendar tells how long a patient can have been followed.

    One who was “seen” on the day of the entry may be an old patient, from a file with no dates.
    """
    return (seen < midnight(entered)) & (study.question.time_unit in DAYS_IN)


def followed_until(study: Study, seen: Floats, entered: Floats, time: Floats) -> Floats:
    """When each patient's follow-up ended, or NaN where the calendar cannot tell."""
    days = time * DAYS_IN.get(study.question.time_unit, np.nan)
    return np.where(_on_the_calendar(study, seen, entered), seen + days * DAY, np.nan)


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

    They go by when they were seen and recorded, and share a `place` if those are the same. Going by
    when outcomes arrive would put deaths first.
    """

    patients: pd.DataFrame
    waiting: int  # who have an outcome, but whose horizon has not passed
    with_outcome: int  # of the family's reliable patients
    since: float  # all this holds from one moment until another
    until: float

    @property
    def to_recalibrate(self) -> pd.Series:
        """Which patients a recalibration may use."""
        patients = self.patients
        return patients["reliable"] & patients["full"] & ~patients["trained"]

    def to_retrain(self, study: Study) -> pd.Series:
        """Doubtful patients are among them, so that a new level can be learnt."""
        old = self.patients["trained"] & (study.provenance.file_name != FROM_THE_LEDGER)
        return self.patients["full_of_all"] & ~old


def numbered(*columns: Floats | Ints) -> Ints:
    """Numbers the runs of rows that are equal in all these columns."""
    changes = np.logical_or.reduce([np.diff(each, prepend=each[:1]) != 0 for each in columns])
    return np.cumsum(changes)


def count(ledger: Ledger, scope: Scope) -> CountedOutcomes:
    study, keys, size = scope.study, scope.question_keys, ledger.size()[0] + 1
    records, outcomes = records_of(ledger, keys), outcomes_of(ledger, keys)
    everyone = _patients(records, size, scope)
    latest = _latest(outcomes, size)[everyone["patient"]]
    # An outcome is dated by the first entry that settled the patient's status, if any did.
    # So longer follow-up of a survivor does not make them count anew after an override.
    settling = _first(outcomes, size, is_final(study, outcomes))[everyone["patient"]]
    has_outcome = latest >= 0
    rows = everyone[has_outcome].assign(
        event=outcomes["event"].to_numpy()[latest[has_outcome]],
        time=outcomes["time"].to_numpy()[latest[has_outcome]],
        at=outcomes["at"].to_numpy()[np.where(settling < 0, latest, settling)[has_outcome]],
    )
    counts_from = _counts_from(study, rows)
    passed = counts_from <= timestamp(ledger.clock())
    patients = rows.assign(counts_from=counts_from)[passed].reset_index(drop=True)
    counted = np.flatnonzero(has_outcome)[passed]
    share_in = np.full(len(everyone), np.nan)
    share_in[counted] = _share_in(study, patients)
    is_due = ~has_outcome | ~np.isnan(share_in)
    place, reliable = everyone["place"].to_numpy(), everyone["reliable"].to_numpy()
    full = _in_full(place, share_in, is_due & reliable)
    full_of_all = full if reliable[is_due].all() else _in_full(place, share_in, is_due)
    trained, recalibrated = (
        _latest(records, size, np.isin(records["rowid"], each))[patients["patient"]] >= 0
        for each in (learnt_records(ledger, scope) if len(patients) else ([], []))
    )
    of_family = rows["reliable"] & rows["own"]
    return CountedOutcomes(
        patients.assign(
            trained=trained,
            recalibrated=recalibrated,
            full=full[counted],
            full_of_all=full_of_all[counted],
        ),
        int(of_family[~passed].sum()),
        int(of_family.sum()),
        float(counts_from[passed].max(initial=0)),
        float(counts_from[~passed].min(initial=np.inf)),
    )


def _latest(entries: pd.DataFrame, size: int, among: Bools | pd.Series | None = None) -> Ints:
    """For each patient's number, the position of their latest entry `among` these, or −1."""
    rows = np.arange(len(entries)) if among is None else np.flatnonzero(among)
    found = np.full(size, -1)
    np.maximum.at(found, entries["patient"].to_numpy()[rows], rows)
    return found


def _first(entries: pd.DataFrame, size: int, among: pd.Series | None = None) -> Ints:
    """The same for their first entry."""
    from_the_end = _latest(entries[::-1], size, None if among is None else among[::-1])
    return np.where(from_the_end < 0, -1, len(entries) - 1 - from_the_end)


def _patients(records: pd.DataFrame, size: int, scope: Scope) -> pd.DataFrame:
    """Each patient's latest record, in order. One who was doubtful at first has `entered` with their correction."""
    latest = _latest(records, size)
    numbers = np.flatnonzero(latest >= 0)
    latest = latest[numbers]
    first = _first(records, size, records["reliable"])[numbers]
    first = np.where(first < 0, _first(records, size)[numbers], first)
    own = _latest(records, size, is_under(records["model"], scope.family_keys))[numbers]
    entered = records["at"].to_numpy()[first]
    # A date in the future is a slip, and must not keep a patient at the end for good.
    day = np.minimum(records["seen"].to_numpy()[latest], midnight(entered))
    by_place = _sorted(day, entered)
    place = numbered(day[by_place], entered[by_place])
    order = by_place[_sorted(place, records["order"].to_numpy()[latest[by_place]])]
    kept = records[["patient", "rowid", "model", "seen", "order", "reliable"]]
    risk = np.where(own < 0, np.nan, records["risk"].to_numpy()[own])
    return kept.take(latest[order]).assign(
        place=place, entered=entered[order], own=own[order] >= 0, risk=risk[order]
    )


def _sorted(first: Floats | Ints, second: Floats) -> Ints:
    """The order by two keys. Unlike `lexsort`, it takes one pass over rows that are in order, as most are."""
    return np.argsort(first + 1j * second, kind="stable")


def _share_in(study: Study, patients: pd.DataFrame) -> Floats:
    """How much of each patient's outcome is in."""
    if not (horizon := study.question.axis[0]):
        return np.ones(len(patients))
    usual = (study.description.follow_up or (None,))[0] or np.inf  # its lower quartile
    followed = patients["time"].to_numpy() / (_FOLLOWED * min(horizon, usual))
    return np.where(is_final(study, patients), 1.0, np.minimum(followed, 1.0))


def _in_full(place: Ints, share_in: Floats, is_due: Bools) -> Bools:
    """Who lies in a stretch in which most of those who are due have their outcome.

    Whoever comes after the last outcome is left out, so that a new patient changes nothing.
    """
    within = is_due & (place <= place[is_due & ~np.isnan(share_in)].max(initial=-1))
    full = np.zeros(len(place), dtype=bool)
    if within.any():
        full[within] = in_full_stretches(numbered(place[within]), np.fmax(share_in[within], 0))
    return full


def _counts_from(study: Study, rows: pd.DataFrame) -> Floats:
    seen, entered = rows["seen"].to_numpy(), rows["entered"].to_numpy()
    known = np.maximum(rows["at"].to_numpy(), entered)
    if not (horizon := study.question.axis[0]):
        return known
    # Deaths are known before survivals, so nobody counts until their horizon has passed. The
    # calendar shows that. Where it cannot, a patient seen no earlier who was followed that long does.
    undated = ~_on_the_calendar(study, seen, entered)
    day, days = pd.factorize(seen, sort=True)
    proof = np.full(len(days), np.inf)
    np.minimum.at(proof, day, np.where(undated & (rows["time"] >= horizon), known, np.inf))
    proof = np.minimum.accumulate(proof[::-1])[::-1]
    passed = np.minimum(np.where(undated, proof[day], np.inf), due(study, seen))
    return np.maximum(known, passed)
