"""Scoring a file of patients, and entering them or their corrections in the ledger."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from functools import partial

import numpy as np
import pandas as pd

from riskcore.arrays import Bools
from riskcore.errors import InputError
from riskcore.formats.writing import now
from riskcore.gate.safepredict import draw
from riskcore.inputs.levels import Levels
from riskcore.inputs.schema import FileMapping
from riskcore.inputs.table import Table, find_column
from riskcore.notices import Notice, of_counts
from riskcore.preparation.steps import dates_of
from riskcore.reading.cells import Cells, cell_text
from riskcore.reading.units import DAYS_IN
from riskcore.reading.words import name_key
from riskcore.scoring.scorer import Scores
from riskcore.study.new_cohort import own_weight, with_roles
from riskcore.study.overlap import shared_rows
from riskcore.study.study import Study
from riskcore.workspace.counting import shuffled
from riskcore.workspace.importing import (
    Imported,
    as_recorded,
    audited,
    identifiers,
    refuse_conflicts,
    tomorrow,
)
from riskcore.workspace.ledger import Ledger, standing
from riskcore.workspace.life import status_after, status_in
from riskcore.workspace.monitoring import keep_tally, tally_in, tally_of
from riskcore.workspace.scope import Scope

_FEWEST_TO_COMPARE = 20  # patients; fewer are not worth reading the training file for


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
    patients = identifiers(study, scores.table, identifier)
    ended = scores.table.ended_early
    patients = patients.where(~ended)
    scored = _scored(study, scores, date, assumed).set_axis(patients)
    entries, records = as_recorded(ledger, scope, scored)
    known = entries.index.isin(records["patient"])
    latest = standing(records)
    agree = _same_inputs(scope, latest, entries)
    old = latest.reindex(entries.index)
    redated = known & (entries["seen"] != "") & (entries["seen"] != old["seen"])
    refuse_conflicts(entries.index[known & ~agree], "the inputs", correct)
    refuse_conflicts(entries.index[redated], "the date", correct)
    other_risk = known & ~np.isclose(
        entries["risk"], old["risk"].astype(float), rtol=0, atol=1e-9, equal_nan=True
    )
    entries = entries.assign(
        model=study.key,
        seen=entries["seen"].where(entries["seen"] != "", old["seen"].fillna(now()[:10])),
        exact_id=old["exact_id"].fillna(1).astype(int),
    )
    fresh = entries[~agree | (other_risk & correct & ~redated)].copy()
    draws = np.array([draw(study.settings.seed, study.key, patient) for patient in fresh.index])
    checked = (fresh["reason"] == "") & (draws >= status.answer_probability)
    fresh.loc[checked, ["decision", "reason"]] = ["refer", "random_check"]
    # Another date does not change what a patient was told, nor by which version.
    moved = old.assign(seen=entries["seen"]).loc[redated & agree, entries.columns]
    new = pd.concat([fresh, moved.astype(entries.dtypes)])
    corrected = new.index[new.index.isin(records["patient"])]
    if len(new):
        # Dates and doubts can take errors out of the count, so no such file may end a pause.
        doubtful = (entries["reason"] == "check_input") & known & (old["reason"] != "check_input")
        new_risks = (other_risk & ~agree).any() and not (redated | doubtful).any()
        others = [(each, status_in(ledger, each)) for each in _other_families(scope, moved)]
        tally = tally_in(ledger, scope)
        replaced = records["patient"].isin(fresh.index) & records["model"].isin(scope.family_keys)
        keep_tally(ledger, scope, tally + tally_of(fresh) - tally_of(standing(records[replaced])))
        new = new.assign(at=ledger.clock())
        ordered = new.assign(order=shuffled(new.index)).sort_values(["seen", "order"])
        ledger.append("records", ordered.reset_index())
        ledger.audit.append(audited(len(new), len(corrected), "patient"))
        for other, was in others:
            status_after(ledger, other, "correction", was)
        if others or not tally or len(ledger.entries("outcomes", ["patient"], patient=corrected)):
            status = status_after(ledger, scope, "new_risks" if new_risks else "correction", before)
    counts = {
        "other_case": _in_another_case(ledger, scope, entries.index[~known]),
        **_learnt_from(scope, scores.values[patients.isin(fresh.index)]),
        "not_at_risk": ended.sum(),
        "random_checks": checked.sum(),
        "seen_later": (new["seen"].str[:10] > tomorrow()).sum(),
    }
    notices = scores.referrals + scores.notices + of_counts(counts)
    if weight := own_weight(study, scores.table):
        notices.append(Notice("ledger_ignores_weights", weight))
    unchanged = old.drop(new.index)
    stands = pd.concat([unchanged[[*entries.columns, "at"]], new]).loc[entries.index]
    states = (before.state, status.state)
    return Imported(len(new), len(corrected), len(unchanged), stands, notices, states)


def _other_families(scope: Scope, records: pd.DataFrame) -> list[Scope]:
    """One version of each other family that has any of these records."""
    keys = set(records["model"]) - scope.family_keys
    found = {each.family: each for each in scope.versions if each.key in keys}
    return list(map(scope.at, found.values()))


def _in_another_case(ledger: Ledger, scope: Scope, new: pd.Index) -> int:
    spellings = {each for patient in new for each in (patient.upper(), patient.lower())} - set(new)
    found = ledger.entries("records", ["patient"], patient=spellings, model=scope.question_keys)
    return found["patient"].nunique()


def _learnt_from(scope: Scope, values: pd.DataFrame) -> dict[str, int]:
    """Counts the patients whom the version was trained or recalibrated on."""
    with suppress(InputError):  # a damaged training file must not stop the recording
        if len(values) >= _FEWEST_TO_COMPARE:
            codes = ("recorded_training", "recorded_recalibration")
            cohorts = zip(codes, scope.project.learnt_from(scope.version), strict=True)
            # Patients who only approved a published model left its risks as they were.
            learnt = scope.study.is_trained or scope.study.recalibration
            return {
                code: shared_rows(values, each.frame) for code, each in cohorts if each and learnt
            }
    return {}


def _same_inputs(scope: Scope, old: pd.DataFrame, entries: pd.DataFrame) -> Bools:
    recorded = pd.Series(scope.inputs(old), old.index, object).reindex(entries.index)
    levels = {
        name: Levels(each.levels, each.codes)
        for name, each in scope.study.schema.inputs.items()
        if each.levels
    }
    return np.array(list(map(partial(_agree, levels), recorded, entries["inputs"])), dtype=bool)


def _scored(
    study: Study, scores: Scores, date: str | None, assumed: tuple[str, ...]
) -> pd.DataFrame:
    values = scores.values.astype(object).where(scores.values.notna(), None).to_dict("records")
    said = of_counts({"assumed": len(assumed)})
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
    for name in filter(None, (study.question.date, study.settings.recipe.origin)):
        dated = with_roles(study, table, [name])
        if name in dated.frame and dated.inputs[name].kind != "number":
            return name
    return None


def _dates_seen(study: Study, table: Table, chosen: str | None) -> list[str]:
    """Gives "" for a patient whose date is not stated."""
    if (name := find_column(table, chosen) if chosen else date_column(study, table)) is None:
        return [""] * len(table.frame)
    dates = dates_of(with_roles(study, table, [name]), name)
    # The horizon runs from the landmark.
    if table.start is not None and name_key(name) == name_key(study.settings.recipe.origin or ""):
        dates = dates + pd.to_timedelta(table.start * DAYS_IN.get(study.question.time_unit, 1), "D")
    return dates.dt.strftime("%Y-%m-%d").fillna("").tolist()
