"""A model's status, worked out from the ledger alone, so that it is the same after a restart."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from riskcore.cohort.cohort import Cohort
from riskcore.errors import InputError
from riskcore.formats.writing import now
from riskcore.gate.watch import Status, assess
from riskcore.inputs.schema import SAME_UNIT
from riskcore.inputs.translation import Translation
from riskcore.preparation.steps import Preparation
from riskcore.reading.files import cells_of
from riskcore.reading.options import ColumnOptions, ReadOptions
from riskcore.reading.units import DAYS_IN
from riskcore.stats.outcome import Outcome, outcome_of
from riskcore.study.new_cohort import new_cohort
from riskcore.study.settings import Settings
from riskcore.study.staleness import FROM_THE_LEDGER
from riskcore.study.study import Study
from riskcore.study.training import Upload
from riskcore.text import counted, quoted
from riskcore.validation.observed import Observed
from riskcore.validation.profile import Shift
from riskcore.workspace.ledger import Ledger, open_ledger
from riskcore.workspace.project import Project

SHIFT_WINDOW = 200  # patients
_FEWEST_FOR_A_SHIFT = 50


@dataclass(frozen=True)
class Monitoring:
    """The status of one model version, and the counts of the patients recorded under it."""

    status: Status
    recorded: int
    counted: int  # whose outcome the gate has seen
    doubtful: int  # who were referred for their inputs, and so never count
    waiting: int  # who have an outcome, but whose horizon has not passed
    events: int
    decisions: dict[str, int]
    shifts: tuple[Shift, ...]  # in the latest patients
    shift_over_time: dict[int, float]  # after so many patients, the largest index


def _settled(study: Study, records: pd.DataFrame, outcomes: pd.DataFrame) -> pd.DataFrame:
    """Lists the patients whose outcome counts, in the order in which it came to count."""
    joined = records.assign(order=range(len(records))).merge(
        outcomes, left_index=True, right_index=True, suffixes=("", "_known")
    )
    known, seen = (
        pd.to_datetime(joined[name], utc=True, format="ISO8601") for name in ("at_known", "seen")
    )
    horizon = study.question.axis[0]
    unit = study.question.time_unit
    if horizon and len(joined):
        # Deaths are known before survivals, so nobody counts until their horizon has passed. The
        # calendar shows that, and so does a patient seen no earlier who was followed that long.
        proofs = known.where(joined["time"] >= horizon).groupby(seen).min().bfill()[::-1].cummin()
        passed = seen.map(proofs).astype(known.dtype)
        if unit in DAYS_IN:
            due = seen + pd.Timedelta(days=min(horizon * DAYS_IN[unit], 36_500))
            passed = passed.where(passed < due, due)
        known = known.where(known > passed, passed)
    joined = joined.assign(counts_from=known)
    return joined[known <= pd.Timestamp(now())].sort_values(["counts_from", "seen", "order"])


def _reliable(records: pd.DataFrame) -> pd.DataFrame:
    """Leaves out the patients with doubtful inputs, whose risks say nothing about the model."""
    return records[records["reason"] != "check_input"]


def outcome_in(study: Study, entries: pd.DataFrame) -> Outcome:
    return outcome_of(
        entries["event"].to_numpy(bool),
        entries["time"].to_numpy(float) if study.question.time else None,
    )


def _observed(study: Study, settled: pd.DataFrame) -> Observed:
    return Observed(outcome_in(study, settled), study.question.axis[0])


def _status(study: Study, settled: pd.DataFrame) -> Status:
    return assess(study.gate.plan, _observed(study, settled), settled["risk"].to_numpy(float))


def _own_records(study: Study, ledger: Ledger) -> pd.DataFrame:
    records = ledger.standing("records")
    return records[records["model"] == study.key]


def status_in(study: Study, ledger: Ledger) -> Status:
    return _status(
        study, _settled(study, _reliable(_own_records(study, ledger)), ledger.standing("outcomes"))
    )


def is_paused(project: Project, study: Study) -> bool:
    with open_ledger(project) as ledger:
        return ledger.size()[1] > 0 and status_in(study, ledger).state == "paused"


def monitor(project: Project, study: Study) -> Monitoring:
    with open_ledger(project) as ledger:
        records = _own_records(study, ledger)
        outcomes = ledger.standing("outcomes")
    settled = _settled(study, _reliable(records), outcomes)
    profile = study.description.profile
    ends = np.unique(
        np.linspace(0, len(records), min(len(records) // SHIFT_WINDOW, 20) + 2).astype(int)
    )
    windows = {
        int(end): profile.shifts(_inputs(records.iloc[max(end - SHIFT_WINDOW, 0) : end]))
        for end in ends
        if end >= _FEWEST_FOR_A_SHIFT
    }
    doubtful = records["reason"] == "check_input"
    return Monitoring(
        status=_status(study, settled),
        recorded=len(records),
        counted=len(settled),
        doubtful=int(doubtful.sum()),
        waiting=int(records.index[~doubtful].isin(outcomes.index).sum()) - len(settled),
        events=_observed(study, settled).events,
        decisions={
            name: int((records["decision"] == name).sum()) for name in ("flag", "no_flag", "refer")
        },
        shifts=windows.get(len(records), ()),
        shift_over_time={end: shifts[0].index for end, shifts in windows.items()},
    )


def _inputs(records: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame([json.loads(text) for text in records["inputs"]])


def inputs_for(project: Project, study: Study, records: pd.DataFrame) -> list[dict[str, Any]]:
    """Gives what was recorded, under any version, in this version's names and labels."""
    others = set(records["model"]) - {study.key}
    translations = {}
    for version in project.versions() if others else ():
        if version.key in others:
            with suppress(InputError):  # a damaged version's patients stay as recorded
                translations[version.key] = Translation(project.study(version).schema, study.schema)
    return [
        translations[key].values(json.loads(text)) if key in translations else json.loads(text)
        for key, text in zip(records["model"], records["inputs"], strict=True)
    ]


def _require_recorded(patients: list[dict[str, Any]], names: list[str]) -> None:
    needed = set(names)
    if not (lacking := [at for at, each in enumerate(patients) if not each.keys() >= needed]):
        return
    absent = [name for name in names if name not in patients[lacking[-1]]]
    usable = len(patients) - lacking[-1] - 1
    remedy = f"Use the latest {usable:,}." if usable else "Record patients with this version first."
    raise InputError(
        f"{counted(len(lacking), 'patient')} came into the ledger under a version that lacked, or "
        f"merged values of, {quoted(absent[:8])}. {remedy}"
    )


def recent_patients(
    project: Project, study: Study, count: int, with_doubtful: bool = False
) -> pd.DataFrame:
    """The latest patients whose outcome counts, under any version, in the training file's columns."""
    with open_ledger(project) as ledger:
        records = ledger.standing("records")
        settled = _settled(
            study, records if with_doubtful else _reliable(records), ledger.standing("outcomes")
        )
    if settled.empty:
        raise InputError("No recorded patient has an outcome that counts yet. Add outcomes first.")
    settled = settled.sort_values(["seen", "order"]).tail(count)
    question = study.question
    names = study.description.profile.encoding.names
    patients = inputs_for(project, study, settled)
    _require_recorded(patients, names)
    frame = pd.DataFrame(patients, columns=names)
    frame[question.outcome] = np.where(
        settled["event"], question.events[0], study.description.other_values[0]
    )
    return frame.assign(**{question.time: settled["time"].to_numpy()}) if question.time else frame


def recent_cohort(project: Project, study: Study, count: int) -> Cohort:
    return new_cohort(
        study,
        study.scorer.score(cells_of(recent_patients(project, study, count), converted=True)),
        SAME_UNIT,
    )


def retraining(project: Project, study: Study, count: int) -> tuple[Upload, Settings]:
    """The file and settings for training anew on recent patients alone."""
    frame = recent_patients(
        project, study, count, with_doubtful=True
    )  # a new level is to be learnt
    asked = study.settings.question
    question = replace(
        asked,
        events=asked.events[:1],
        exclude=(),
        patient=None,
        site=None,
        date=None,
        score=None,
        include=tuple(name for name in asked.include if name in frame),
        subgroups=tuple(name for name in asked.subgroups if name in frame),
    )
    inputs = [study.schema[name] for name in frame.columns]
    # The new model must read later files as this one does.
    decimal = "," if any(input.decimal == "," for input in inputs) else "."
    columns = {
        each.name: ColumnOptions(
            each.kind,
            each.label,
            each.unit,
            each.missing,
            each.blank_as,
            None,
            each.merge,
            each.codes,
        )
        for each in inputs
    }
    settings = replace(
        study.settings,
        reading=ReadOptions("utf-8", ";", decimal, 1, columns=columns, rename=study.schema.aliases),
        preparation=Preparation(),
        question=question,
        gate_target=None,
    )
    upload = Upload(
        FROM_THE_LEDGER,
        frame.to_csv(index=False, sep=";", decimal=decimal, na_rep="NA").encode(),
        study.provenance.simulated,
    )
    settings.cohort(settings.table(upload.data))  # refuses too few events at once
    return upload, settings
