"""Entering patients and outcomes in the ledger. An import applies wholly, or not at all."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np
import pandas as pd

from riskcore.cohort.question import is_event
from riskcore.cohort.unusable import IDENTIFIER, is_identifier_name
from riskcore.errors import InputError
from riskcore.formats.v2 import upgrade
from riskcore.formats.writing import now
from riskcore.gate.safepredict import draw
from riskcore.inputs.levels import Levels
from riskcore.inputs.schema import NO_MAPPING, FileMapping
from riskcore.inputs.table import Table, apply_schema, find_column
from riskcore.inputs.values import as_numbers
from riskcore.notices import Notice, added_up
from riskcore.preparation.steps import dates_of
from riskcore.reading.cells import Cells, cell_text
from riskcore.reading.files import cells_of
from riskcore.reading.words import name_key, tidy
from riskcore.study.new_cohort import check_time_unit, outcome_notices, with_outcomes, with_roles
from riskcore.study.study import Study
from riskcore.study.whatif import Value
from riskcore.text import counted, quoted
from riskcore.workspace.ledger import open_ledger
from riskcore.workspace.monitoring import inputs_for, outcome_in, status_in
from riskcore.workspace.project import Project

_BY_FORM = "Identifier on the form"
_NOTHING = "Nothing was imported."


@dataclass(frozen=True)
class Imported:
    added: int
    unchanged: int
    entries: pd.DataFrame  # the standing entry of each patient in the file
    notices: list[Notice]

    def __str__(self) -> str:
        return f"{self.added:,} added; {self.unchanged:,} were already in the ledger."


def identifier_column(study: Study, table: Table, chosen: str | None = None) -> str:
    if chosen:
        return find_column(table, chosen)
    trained = [name for name, why in study.description.left_out.items() if why == IDENTIFIER]
    named = [
        name
        for name in table.sources
        if is_identifier_name(name) and name not in study.schema.inputs
    ]
    for options in (filter(None, [study.question.patient]), trained, named):
        keys = set(map(name_key, options))
        if len(present := [name for name in table.sources if name_key(name) in keys]) == 1:
            return present[0]
    raise InputError(
        "Say which column identifies the patients (--patient). The ledger needs it to match outcomes."
    )


def _identifiers(study: Study, table: Table, chosen: str | None) -> pd.Index:
    """Reads the identifiers as they were written. Only a footer's row may lack one."""
    name = identifier_column(study, table, chosen)
    texts = table.texts(name)
    if blank := int((texts.isna() & ~table.cells.in_footer).sum()):
        raise InputError(
            f"“{name}” is empty in {counted(blank, 'row')}. Give every patient an identifier. {_NOTHING}"
        )
    return pd.Index(texts, name="patient")


def _as_recorded(entries: pd.DataFrame, records: pd.DataFrame) -> pd.DataFrame:
    """Finds the patients whom format 1 recorded under a shortened identifier, and refuses conflicts."""
    shortened = set(records.index[records["exact_id"] == 0])
    entries = entries[entries.index.notna()].rename(
        lambda given: (
            old
            if given not in records.index and (old := upgrade.identifier(given)) in shortened
            else given
        )
    )
    entries = entries[~entries.reset_index().duplicated().to_numpy()]
    _refuse(
        entries.index[entries.index.duplicated()],
        "The file has conflicting rows",
        "Keep one row each.",
    )
    return entries


def _refuse(patients: pd.Index, problem: str, remedy: str) -> None:
    if len(patients := patients.unique()):
        listed = quoted(patients[:20]) + " and more" * (len(patients) > 20)
        raise InputError(
            f"{problem}, for {counted(len(patients), 'patient')}: {listed}. {remedy} {_NOTHING}"
        )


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
    cells: Cells,
    mapping: FileMapping = NO_MAPPING,
    identifier: str | None = None,
    correct: bool = False,
) -> Imported:
    """Scores patients and enters them in the ledger. Only here does the gate draw."""
    with open_ledger(project, write=True) as ledger:
        status = status_in(study, ledger)
        scores = study.scorer.score(cells, mapping, status.state == "paused")
        values = scores.values.astype(object).where(scores.values.notna(), None).to_dict("records")
        entries = pd.DataFrame(
            {
                "inputs": [json.dumps(patient, sort_keys=True) for patient in values],
                "seen": _dates_seen(study, scores.table),
                "risk": scores.risks[study.chosen][:, 0],
                "decision": scores.decision,
                "reason": scores.reason,
                "notes": [
                    json.dumps(list(map(asdict, scores.notes.get(row, ()))))
                    for row in range(len(cells))
                ],
            },
            index=_identifiers(study, scores.table, identifier),
        )
        records = ledger.standing("records")
        entries = _as_recorded(entries, records)
        again = records[records.index.isin(entries.index)]
        before = pd.Series(inputs_for(project, study, again), again.index, object).reindex(
            entries.index
        )
        known = {
            name: Levels(each.levels, each.codes)
            for name, each in study.schema.inputs.items()
            if each.levels
        }
        same = np.array(list(map(partial(_agree, known), before, entries["inputs"])), dtype=bool)
        _refuse_conflicts(entries.index[before.notna().to_numpy() & ~same], correct)
        new = entries[~same].assign(at=now(), model=study.key)
        new["exact_id"] = records["exact_id"].reindex(new.index, fill_value=1)
        draws = np.array([draw(study.settings.seed, study.key, patient) for patient in new.index])
        checked = (new["reason"] == "") & (draws >= status.answer_probability)
        new.loc[checked, ["decision", "reason"]] = ["refer", "random_check"]
        ledger.append("records", new.reset_index())
        standing = ledger.standing("records").loc[entries.index]
    if len(new):
        project.record(f"recorded {counted(len(new), 'patient')}")
    return Imported(len(new), int(same.sum()), standing, scores.referrals + scores.notices)


def _agree(known: Mapping[str, Levels], old: object, inputs: str) -> bool:
    """Compares the inputs that both have. Another version may have other predictors, or other spellings."""
    if not isinstance(old, dict):
        return False
    new = json.loads(inputs)
    return all(
        old[name] == new[name]
        or (
            None not in (old[name], new[name])
            and name in known
            and known[name].find(cell_text(old[name])) == new[name]
        )
        for name in old.keys() & new.keys()
    )


def _dates_seen(study: Study, table: Table) -> list[str]:
    """Takes each patient's date from the study's date column if the file has it, and else today's."""
    today = now()[:10]
    follow_up = study.settings.preparation.follow_up
    for name in filter(None, (study.question.date, follow_up.start if follow_up else None)):
        dated = with_roles(study, table, [name])
        if name in dated.frame and dated.inputs[name].kind != "number":
            return dates_of(dated, name).dt.strftime("%Y-%m-%d").fillna(today).tolist()
    return [today] * len(table.frame)


def record_outcomes(
    project: Project,
    study: Study,
    cells: Cells,
    mapping: FileMapping = NO_MAPPING,
    identifier: str | None = None,
    correct: bool = False,
) -> Imported:
    """Enters outcomes, and passes over rows with none yet. Longer follow-up of a survivor is no conflict."""
    question = study.question
    table = apply_schema(study.schema, cells, mapping)
    patients = _identifiers(study, table, identifier)
    table = with_outcomes(study, table, mapping.time_unit)
    time = as_numbers(table.frame[question.time]) if question.time else np.zeros(len(patients))
    entries = pd.DataFrame({"event": is_event(table, question) * 1, "time": time}, index=patients)
    known = table.frame[question.outcome].notna().to_numpy()
    _refuse(
        patients[known & ~(time >= 0)], "The follow-up time is missing or negative", "Correct it."
    )
    with open_ledger(project, write=True) as ledger:
        records = ledger.standing("records")
        entries = _as_recorded(entries[known], records)
        unknown = entries.index.difference(records.index, sort=False)
        _refuse(
            unknown,
            "The identifier is unknown",
            "Record those patients first, or remove their rows.",
        )
        outcomes = ledger.standing("outcomes")
        if not mapping.time_unit:
            risk = records["risk"]
            awaited = risk.drop(outcomes.index.difference(entries.index)).to_numpy()
            check_time_unit(
                study, outcome_in(study, entries), risk[entries.index].to_numpy(), awaited
            )
        before = outcomes.reindex(entries.index)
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
    notices = [] if known.all() else [Notice("no_outcome_yet", count=int((~known).sum()))]
    notices += [each for each in table.cells.notices if each.column in question.roles]
    notices += outcome_notices(study, table)
    return Imported(len(new), int(same.sum()), entries, added_up(notices))


def _one_row(patient: str, values: Mapping[str, object]) -> Cells:
    if not tidy(patient):
        raise InputError("Give the patient's identifier.")
    return cells_of(pd.DataFrame([{_BY_FORM: patient, **values}]), converted=True)


def record_one_patient(
    project: Project, study: Study, patient: str, entered: Mapping[str, Value], correct: bool
) -> pd.Series:
    """Inputs that were not entered are recorded as the typical values that stood in for them."""
    cells = _one_row(patient, {**study.description.profile.reference(), **entered})
    return record_patients(project, study, cells, NO_MAPPING, _BY_FORM, correct).entries.iloc[0]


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
    return record_outcomes(project, study, _one_row(patient, values), NO_MAPPING, _BY_FORM, correct)
