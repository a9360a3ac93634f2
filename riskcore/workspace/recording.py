"""Entering patients and outcomes in the ledger. An import applies wholly, or not at all."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from riskcore.arrays import Bools
from riskcore.cohort.preparation import dates_of
from riskcore.cohort.question import find_column, is_event
from riskcore.cohort.unusable import IDENTIFIER, is_identifier_name
from riskcore.cohort.values import as_numbers, level_text
from riskcore.errors import InputError
from riskcore.gate.safepredict import draw
from riskcore.reading.files import table_of
from riskcore.reading.table import Table, counted
from riskcore.reading.words import is_missing, tidy
from riskcore.study.external import with_outcomes
from riskcore.study.study import Study
from riskcore.study.whatif import Value
from riskcore.workspace.ledger import open_ledger
from riskcore.workspace.monitoring import status_in
from riskcore.workspace.project import Project
from riskcore.workspace.storage import now

_BY_FORM = "Identifier on the form"
_NOTHING = "Nothing was imported."


@dataclass(frozen=True)
class Imported:
    added: int
    unchanged: int
    entries: pd.DataFrame  # the standing entry of each patient in the file
    notes: list[str]

    def __str__(self) -> str:
        return f"{self.added:,} added; {self.unchanged:,} were already in the ledger."


def identifier_column(study: Study, table: Table, chosen: str | None = None) -> str:
    if chosen:
        return find_column(table, chosen)
    trained = [name for name, why in study.cohort.left_out.items() if why == IDENTIFIER]
    named = [
        name
        for name in table.frame.columns
        if is_identifier_name(name) and name not in study.cohort.columns
    ]
    for options in ([study.question.patient], trained, named):
        if len(present := [name for name in options if name in table.frame]) == 1:
            return str(present[0])
    raise InputError(
        "Say which column identifies the patients (--patient). The ledger needs it to match outcomes."
    )


def _identifiers(study: Study, table: Table, chosen: str | None) -> pd.Index:
    """As they were written, so that 007 is not 7."""
    name = identifier_column(study, table, chosen)
    cells = table.cells.iloc[:, list(table.frame.columns).index(name)].fillna("")
    texts = [level_text(tidy(cell)) for cell in cells]
    if blank := sum(map(is_missing, texts)):
        raise InputError(
            f"“{name}” is empty in {counted(blank, 'row')}. Give every patient an identifier. {_NOTHING}"
        )
    return pd.Index(texts, name="patient")


def _refuse(patients: pd.Index, problem: str, remedy: str) -> None:
    if len(patients := patients.unique()):
        listed = ", ".join(f"“{patient}”" for patient in patients[:20]) + (
            " and more" if len(patients) > 20 else ""
        )
        raise InputError(
            f"{problem}, for {counted(len(patients), 'patient')}: {listed}. {remedy} {_NOTHING}"
        )


def _distinct(entries: pd.DataFrame) -> pd.DataFrame:
    entries = entries[~entries.reset_index().duplicated().to_numpy()]
    _refuse(
        entries.index[entries.index.duplicated()],
        "The file has conflicting rows",
        "Keep one row each.",
    )
    return entries


def _refuse_conflicts(patients: pd.Index, correct: bool) -> None:
    if not correct:
        _refuse(
            patients,
            "The file conflicts with the ledger",
            "If it is right, load it as a correction (--correct).",
        )


def record_patients(
    project: Project,
    study: Study,
    table: Table,
    identifier: str | None = None,
    correct: bool = False,
) -> Imported:
    """From a table that was read with the study's `reading`. Only here does the gate draw."""
    predictors = study.predictors_of(table)
    values = predictors.astype(object).where(predictors.notna(), None).to_dict("records")
    entries = pd.DataFrame(
        {
            "inputs": [json.dumps(patient, sort_keys=True) for patient in values],
            "seen": _dates_seen(study, table),
            "risk": study.risk(study.chosen, predictors)[:, 0],
        },
        index=_identifiers(study, table, identifier),
    )
    entries = _distinct(entries)
    with open_ledger(project, write=True) as ledger:
        before = ledger.standing("records")["inputs"].reindex(entries.index)
        same: Bools = np.array(
            [_agree(old, new) for old, new in zip(before, entries["inputs"], strict=True)],
            dtype=bool,
        )
        _refuse_conflicts(entries.index[before.notna().to_numpy() & ~same], correct)
        new = entries[~same]
        status = status_in(study, ledger)
        decision, reason = study.gate.plan.decide(new["risk"].to_numpy(), status.state == "paused")
        draws = np.array([draw(study.settings.seed, study.key, patient) for patient in new.index])
        checked = (reason == "") & (draws >= status.answer_probability)
        decision = np.where(checked, "refer", decision)
        reason = np.where(checked, "random_check", reason)
        ledger.append(
            "records",
            new.assign(at=now(), model=study.key, decision=decision, reason=reason).reset_index(),
        )
        standing = ledger.standing("records").loc[entries.index]
    if len(new):
        project.record(f"recorded {counted(len(new), 'patient')}")
    return Imported(
        len(new), int(same.sum()), standing, study.remarks().add(table, predictors).sentences()
    )


def _agree(recorded: object, inputs: str) -> bool:
    """On the inputs that both have, since another version may use other predictors."""
    if not isinstance(recorded, str):
        return False
    old = json.loads(recorded)
    new = json.loads(inputs)
    return all(old[name] == new[name] for name in old.keys() & new.keys())


def _dates_seen(study: Study, table: Table) -> list[str]:
    """From the study's date column if the file has it, and else today."""
    today = now()[:10]
    follow_up = study.settings.preparation.follow_up
    for name in (study.question.date, follow_up and follow_up.start):
        if isinstance(name, str) and name in table.frame and table.frame[name].dtype.kind != "f":
            return dates_of(table, name).dt.strftime("%Y-%m-%d").fillna(today).tolist()
    return [today] * len(table.frame)


def record_outcomes(
    project: Project,
    study: Study,
    table: Table,
    identifier: str | None = None,
    correct: bool = False,
) -> Imported:
    """Rows with no outcome yet are passed over. Longer follow-up of a survivor is no conflict."""
    patients = _identifiers(study, table, identifier)
    question = study.question
    table = with_outcomes(study, table)
    time = as_numbers(table.frame[question.time]) if question.time else np.zeros(len(patients))
    entries = pd.DataFrame(
        {"event": is_event(table, question.outcome, question.events) * 1, "time": time},
        index=patients,
    )
    known = table.frame[question.outcome].notna().to_numpy()
    _refuse(
        patients[known & ~(time >= 0)], "The follow-up time is missing or negative", "Correct it."
    )
    entries = _distinct(entries[known])
    with open_ledger(project, write=True) as ledger:
        unknown = entries.index.difference(ledger.standing("records").index, sort=False)
        _refuse(
            unknown,
            "The identifier is unknown",
            "Record those patients first, or remove their rows.",
        )
        before = ledger.standing("outcomes").reindex(entries.index)
        same = (before["event"] == entries["event"]) & (before["time"].fillna(0) == entries["time"])
        extended = (before["event"] == 0) & (before["time"].astype(float) < entries["time"])
        same |= (
            (entries["event"] == 0)
            & (before["time"].astype(float) > entries["time"])
            & (not correct)
        )
        _refuse_conflicts(entries.index[before["event"].notna() & ~same & ~extended], correct)
        new = entries[~same]
        ledger.append(
            "outcomes",
            new.assign(at=now(), time=new["time"] if question.time else None).reset_index(),
        )
    if len(new):
        project.record(f"recorded {counted(len(new), 'outcome')}")
    notes = (
        [f"{counted((~known).sum(), 'row')} with no outcome yet: passed over."]
        if not known.all()
        else []
    )
    return Imported(len(new), int(same.sum()), entries, notes)


def _one_row(study: Study, patient: str, values: Mapping[str, object]) -> Table:
    if not tidy(patient):
        raise InputError("Give the patient's identifier.")
    return table_of(pd.DataFrame([{_BY_FORM: patient, **values}]), study.reading)


def record_one_patient(
    project: Project, study: Study, patient: str, entered: Mapping[str, Value], correct: bool
) -> pd.Series:
    """Inputs that were not entered are recorded as the typical values that stood in for them."""
    table = _one_row(study, patient, {**study.cohort.profile.reference(), **entered})
    return record_patients(project, study, table, _BY_FORM, correct).entries.iloc[0]


def record_one_outcome(
    project: Project,
    study: Study,
    patient: str,
    value: str | None,
    time: float | None,
    correct: bool,
) -> Imported:
    if value is None:
        raise InputError("Choose the outcome.")
    values = {study.question.outcome: value} | (
        {study.question.time: time} if study.question.time else {}
    )
    return record_outcomes(project, study, _one_row(study, patient, values), _BY_FORM, correct)
