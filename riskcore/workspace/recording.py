"""Entering patients and outcomes in the ledger. An import applies wholly, or not at all."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from functools import partial

import numpy as np
import pandas as pd

from riskcore.cohort.question import is_event
from riskcore.errors import InputError
from riskcore.formats.writing import now
from riskcore.gate.safepredict import draw
from riskcore.gate.states import Cause
from riskcore.inputs.levels import Levels
from riskcore.inputs.schema import NO_MAPPING, FileMapping
from riskcore.inputs.table import Table, apply_schema, find_column
from riskcore.inputs.values import as_numbers
from riskcore.notices import Notice, added_up
from riskcore.preparation.steps import dates_of
from riskcore.reading.cells import Cells, cell_text
from riskcore.scoring.scorer import Scores
from riskcore.study.new_cohort import check_time_unit, outcome_notices, with_outcomes, with_roles
from riskcore.study.overlap import shared_rows
from riskcore.study.study import Study
from riskcore.text import counted
from riskcore.workspace.counting import is_final, outcome_in, shuffled
from riskcore.workspace.importing import (
    Imported,
    Unrecorded,
    as_recorded,
    identifiers,
    refuse,
    refuse_conflicts,
)
from riskcore.workspace.ledger import BRIEF, Ledger, open_ledger, standing
from riskcore.workspace.life import status_after, status_in
from riskcore.workspace.monitoring import keep_tally, tally_in, tally_of
from riskcore.workspace.project import Project
from riskcore.workspace.scope import Scope

_FEWEST_TO_COMPARE = 20  # patients; fewer are not worth reading the training file for


def record_patients(
    project: Project,
    study: Study,
    cells: Cells,
    mapping: FileMapping = NO_MAPPING,
    identifier: str | None = None,
    correct: bool = False,
    date: str | None = None,
    assumed: tuple[str, ...] = (),
    preview: bool = False,
) -> Imported:
    scope = Scope.of(project, study)
    with open_ledger(project, write=True, keep=not preview) as ledger:
        return enter_patients(ledger, scope, cells, mapping, identifier, correct, date, assumed)


def record_outcomes(
    project: Project,
    study: Study,
    cells: Cells,
    mapping: FileMapping = NO_MAPPING,
    identifier: str | None = None,
    correct: bool = False,
    preview: bool = False,
) -> Imported:
    scope = Scope.of(project, study)
    with open_ledger(project, write=True, keep=not preview) as ledger:
        return enter_outcomes(ledger, scope, cells, mapping, identifier, correct)


def enter_patients(
    ledger: Ledger,
    scope: Scope,
    cells: Cells,
    mapping: FileMapping,
    identifier: str | None,
    correct: bool,
    date: str | None = None,
    assumed: tuple[str, ...] = (),
) -> Imported:
    """Scores patients and enters them. Only here does the gate draw.

    The `assumed` predictors were not measured: their cells hold values that stand in for them.
    """
    study = scope.study
    before = status = status_in(ledger, scope)
    scores = study.scorer.score(cells, mapping, status.paused)
    entries = _scored(study, scores, date, assumed).set_axis(
        identifiers(study, scores.table, identifier)
    )
    entries, records = as_recorded(ledger, scope, entries)
    old = standing(records)
    known = entries.index.isin(old.index)
    old_inputs = pd.Series(scope.inputs(old), old.index, object).reindex(entries.index)
    old = old.reindex(entries.index)
    levels = {
        name: Levels(each.levels, each.codes)
        for name, each in study.schema.inputs.items()
        if each.levels
    }
    agree = np.array(list(map(partial(_agree, levels), old_inputs, entries["inputs"])), dtype=bool)
    redated = known & (entries["seen"] != "") & (entries["seen"] != old["seen"])
    refuse_conflicts(entries.index[known & ~agree], "the inputs", correct)
    refuse_conflicts(entries.index[redated], "the date", correct)
    other_risk = known & ~np.isclose(entries["risk"], old["risk"].astype(float), rtol=0, atol=1e-9)
    write = ~agree | redated | (other_risk & correct)
    new = entries.assign(
        at=ledger.clock(),
        model=study.key,
        seen=entries["seen"].where(entries["seen"] != "", old["seen"].fillna(now()[:10])),
        exact_id=old["exact_id"].fillna(1).astype(int),
    )[write]
    draws = np.array([draw(study.settings.seed, study.key, patient) for patient in new.index])
    checked = (new["reason"] == "") & (draws >= status.answer_probability)
    new.loc[checked, ["decision", "reason"]] = ["refer", "random_check"]
    corrected = entries.index[write & known]
    if len(new):
        tally = tally_in(ledger, scope)
        replaced = records[
            records["patient"].isin(corrected) & records["model"].isin(scope.family_keys)
        ]
        keep_tally(ledger, scope, tally + tally_of(new) - tally_of(standing(replaced)))
        ordered = new.assign(order=shuffled(new.index)).sort_values(["seen", "order"])
        ledger.append("records", ordered.reset_index())
        ledger.audit.append(_audited(len(new), len(corrected), "patient"))
        if not tally or len(ledger.entries("outcomes", ["patient"], patient=corrected)):
            gives_new_risks = (other_risk & ~agree & (entries["reason"] != "check_input")).any()
            cause: Cause = "new_risks" if gives_new_risks else "correction"
            status = status_after(ledger, scope, cause, before)
    notices = (
        scores.referrals + scores.notices + _doubts(ledger, scope, scores, entries.index[~known])
    )
    for code, rows in (
        ("random_checks", checked),
        ("seen_later", new["seen"].str[:10] > _tomorrow()),
    ):
        notices += [Notice(code, count=int(rows.sum()))] if rows.any() else []
    stands = pd.concat([old.loc[~write, new.columns], new]).loc[entries.index]
    states = (before.state, status.state)
    return Imported(len(new), len(corrected), int((~write).sum()), stands, notices, states)


def _doubts(ledger: Ledger, scope: Scope, scores: Scores, new: pd.Index) -> list[Notice]:
    """Notices patients who may not be new: known under another spelling, or trained on."""
    spellings = {each for patient in new for each in (patient.upper(), patient.lower())} - set(new)
    found = ledger.entries("records", ["patient"], patient=spellings, model=scope.question_keys)
    counts = {"other_case": found["patient"].nunique(), "recorded_training": 0}
    with suppress(InputError):  # a damaged training file must not stop the recording
        if len(new) >= _FEWEST_TO_COMPARE and (trained := scope.project.held_out(scope.version)):
            counts["recorded_training"] = shared_rows(scores.values, trained[0].frame)
    return [Notice(code, count=count) for code, count in counts.items() if count]


def _tomorrow() -> str:
    """Somewhere it is already the next day."""
    return (pd.Timestamp(now()) + pd.Timedelta(days=1)).strftime("%Y-%m-%d")


def _audited(added: int, corrected: int, what: str) -> str:
    return f"recorded {counted(added, what)}" + f" ({counted(corrected, 'correction')})" * bool(
        corrected
    )


def _scored(
    study: Study, scores: Scores, date: str | None, assumed: tuple[str, ...]
) -> pd.DataFrame:
    values = scores.values.astype(object).where(scores.values.notna(), None).to_dict("records")
    said = [Notice("assumed", count=len(assumed))] * bool(assumed)
    return pd.DataFrame(
        {
            "inputs": [
                json.dumps(each | dict.fromkeys(assumed), sort_keys=True) for each in values
            ],
            "assumed": [json.dumps({name: each[name] for name in assumed}) for each in values],
            "seen": _dates_seen(study, scores.table, date),
            "risk": scores.risks[study.chosen][:, 0],
            "decision": scores.decision,
            "reason": scores.reason,
            "notes": [
                json.dumps(list(map(asdict, (*scores.notes.get(row, ()), *said))))
                for row in range(len(values))
            ],
        }
    )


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


def date_column(study: Study, table: Table) -> str | None:
    """The column that dates the patients, if the file has the one that the study was dated by."""
    follow_up = study.settings.preparation.follow_up
    for name in filter(None, (study.question.date, follow_up.start if follow_up else None)):
        dated = with_roles(study, table, [name])
        if name in dated.frame and dated.inputs[name].kind != "number":
            return name
    return None


def _dates_seen(study: Study, table: Table, chosen: str | None) -> list[str]:
    """Gives "" for a patient whose date is not stated."""
    if (name := find_column(table, chosen) if chosen else date_column(study, table)) is None:
        return [""] * len(table.frame)
    dates = dates_of(with_roles(study, table, [name]), name)
    return dates.dt.strftime("%Y-%m-%d").fillna("").tolist()


def enter_outcomes(
    ledger: Ledger,
    scope: Scope,
    cells: Cells,
    mapping: FileMapping,
    identifier: str | None,
    correct: bool,
) -> Imported:
    """Enters outcomes, and passes over rows with none yet. Longer follow-up of a survivor is no conflict."""
    study = scope.study
    question = study.question
    table = apply_schema(study.schema, cells, mapping)
    patients = identifiers(study, table, identifier)
    table = with_outcomes(study, table, mapping.time_unit)
    time = as_numbers(table.frame[question.time]) if question.time else np.zeros(len(patients))
    entries = pd.DataFrame({"event": is_event(table, question) * 1, "time": time}, index=patients)
    known = table.frame[question.outcome].notna().to_numpy()
    refuse(
        patients[known & ~(time >= 0)], "The follow-up time is missing or negative", "Correct it."
    )
    entries, records = as_recorded(ledger, scope, entries[known])
    unknown = entries.index.difference(pd.Index(records["patient"]), sort=False)
    elsewhere = len(ledger.entries("records", ["patient"], patient=unknown))
    refuse(
        unknown,
        "The identifier is unknown"
        + " to the versions that predict this outcome" * bool(elsewhere),
        "Record those patients first, or remove their rows.",
        Unrecorded,
    )
    outcomes = standing(ledger.entries("outcomes", model=scope.question_keys))
    if question.time and not mapping.time_unit:
        risk = standing(ledger.entries("records", BRIEF, model=scope.question_keys))["risk"]
        awaited = risk.drop(outcomes.index.difference(entries.index), errors="ignore").to_numpy()
        check_time_unit(study, outcome_in(study, entries), risk[entries.index].to_numpy(), awaited)
    old = outcomes[["event", "time"]].astype(float).reindex(entries.index)
    same = (old["event"] == entries["event"]) & (old["time"].fillna(0) == entries["time"])
    same |= (entries["event"] == 0) & (old["time"] > entries["time"]) & (not correct)
    extended = (old["event"] == 0) & (old["time"] < entries["time"])
    corrected = entries.index[old["event"].notna() & ~same & ~extended]
    refuse_conflicts(corrected, "the outcome", correct)
    new = entries[~same].sort_index()
    before = status = status_in(ledger, scope)
    if len(new):
        new = new.assign(at=ledger.clock(), model=study.key)
        ledger.append("outcomes", (new if question.time else new.assign(time=None)).reset_index())
        ledger.audit.append(_audited(len(new), len(corrected), "outcome"))
        tells = len(corrected) or is_final(study, new).any()
        status = status_after(ledger, scope, "outcomes" if tells else "correction", before)
    notices = [] if known.all() else [Notice("no_outcome_yet", count=int((~known).sum()))]
    notices += [each for each in table.cells.notices if each.column in question.roles]
    notices += outcome_notices(study, table)
    others = ~standing(records)["model"].reindex(new.index).isin(scope.family_keys)
    notices += [Notice("of_other_models", count=int(others.sum()))] if others.any() else []
    states = (before.state, status.state)
    return Imported(len(new), len(corrected), int(same.sum()), entries, added_up(notices), states)
