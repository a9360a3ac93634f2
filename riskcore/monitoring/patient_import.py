"""Scoring a file of patients, and entering them or their corrections in the ledger."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from riskcore.arrays import Bools
from riskcore.errors import InputError
from riskcore.formats.v3.ledger import FIRST_MOMENT
from riskcore.formats.writing import now
from riskcore.gate.safepredict import draw
from riskcore.inputs.levels import Levels
from riskcore.inputs.table import Table, find_column
from riskcore.monitoring.entry_numbers import shuffled
from riskcore.monitoring.imports import (
    Batch,
    Imported,
    as_recorded,
    asked,
    audited,
    identifiers,
    in_one_case,
    refuse_conflicts,
    require_answers,
    tomorrow,
)
from riskcore.monitoring.ledger import Ledger, latest_entries
from riskcore.monitoring.pauses import other_pauses_held, status_after, status_in
from riskcore.monitoring.scope import BY_LABEL, Scope
from riskcore.monitoring.summary import keep_tally, tally_in, tally_of
from riskcore.monitoring.training_overlap import learnt_records
from riskcore.notices import Notice, of_counts
from riskcore.preparation.steps import ORDER_OF_DATES, times_of
from riskcore.scoring.scorer import Scores
from riskcore.sources.cells import cell_text
from riskcore.sources.normalisation import name_key
from riskcore.sources.units import DAYS_IN
from riskcore.study.doubts.doubt import Doubt
from riskcore.study.external.new_cohort import own_weight, with_roles
from riskcore.study.study import Study

_FEWEST_TO_COMPARE = 20  # patients; fewer are looked at only once they have an outcome
POSSIBLE_YEARS = (1900, 2260)
_OF_ORDER = ("ambiguous_date", "other_date_order")
_LONG_AGO = "1970-01-02"  # which takes in the first days of the calendars that programs count from


def enter_patients(ledger: Ledger, scope: Scope, batch: Batch) -> Imported:
    """Scores patients and enters them. Only here does the gate draw."""
    study, correct, answers = scope.study, batch.correct, batch.answers
    before = status = status_in(ledger, scope)
    scores = study.scorer.score(batch.cells, batch.mapping, status.paused, batch.assumed)
    patients = identifiers(study, scores.table, batch.identifier)
    ended = scores.table.ended_early
    patients = in_one_case(ledger, scope, patients.where(~ended), answers, may_be_new=True)
    dated_by = date_column(study, scores.table, batch.date)
    scored = _scored(study, scores, dated_by, batch.assumed or ()).set_axis(patients)
    entries, records = as_recorded(ledger, scope, scored, batch.moment)
    known = entries.index.isin(records["patient"])
    latest = latest_entries(records)
    agree = _same_inputs(scope, latest, entries)
    old = latest.reindex(entries.index)
    redated = known & (entries["seen"] != "") & (entries["seen"] != old["seen"])
    refuse_conflicts(entries.index[known & ~agree], "the inputs", correct)
    refuse_conflicts(entries.index[redated], "the date", correct)
    doubts = _of_dates(entries["seen"][~known | redated], dated_by)
    if weight := own_weight(study, scores.table):
        ignored = Notice("ledger_ignores_weights", weight, int((~known).sum()))
        doubts += asked(ignored, "not_sampled")
    require_answers(doubts, answers)
    old_risk = old["risk"].astype(float)
    other_risk = known & ~np.isclose(entries["risk"], old_risk, rtol=0, atol=1e-9, equal_nan=True)
    entries = entries.assign(
        model=study.key,
        seen=entries["seen"].where(entries["seen"] != "", old["seen"].fillna(now()[:10])),
        exact_id=old["exact_id"].fillna(1).astype(int),
    )
    # The inputs of a patient who was referred with their whole file may have been right all along.
    cleared = (old["reason"] == "check_input") & (entries["reason"] != "check_input")
    fresh = entries[~agree | ((other_risk | cleared) & correct & ~redated)].copy()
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
        with other_pauses_held(ledger, scope, correcting=bool(len(corrected))):
            tally = tally_in(ledger, scope)
            own = records["model"].isin(scope.family_keys)
            replaced = latest_entries(records[own & records["patient"].isin(fresh.index)])
            if batch.moment == FIRST_MOMENT:
                keep_tally(ledger, scope, tally + tally_of(fresh) - tally_of(replaced))
            new = new.assign(at=ledger.clock())
            ordered = new.assign(order=shuffled(new.index)).sort_values(["seen", "order"])
            ledger.append("records", ordered.reset_index().assign(moment=batch.moment))
            ledger.audit.append(audited(len(new), len(corrected), "patient"))
        # A patient from before the last outcome makes one more outcome due in that stretch.
        reaches_back = (new["seen"] < before.accounts.last_seen).any()
        if reaches_back or len(corrected) or not tally:
            new_risks &= not (reaches_back and len(corrected) < len(new))
            status = status_after(ledger, scope, "new_risks" if new_risks else "correction", before)
    counts = _learnt_from(ledger, scope, len(new))
    counts |= {"not_at_risk": ended.sum(), "random_checks": checked.sum()}
    notices = scores.referrals + scores.notices + of_counts(counts)
    unchanged = old.drop(new.index)
    stands = pd.concat([unchanged[[*entries.columns, "at"]], new]).loc[entries.index]
    states = (before.state, status.state)
    return Imported(len(new), len(corrected), len(unchanged), stands, notices, states)


def _of_dates(seen: pd.Series, column: str | None) -> list[Doubt]:
    """A date orders the outcomes, and a horizon runs from it."""
    dated = seen[seen != ""]
    undated = seen[seen == ""] if column else dated[:0]
    later, long_ago = dated[dated > tomorrow()], dated[dated < _LONG_AGO]
    return [
        *asked(Notice("undated", count=len(undated), examples=tuple(undated.index[:3])), "today"),
        *asked(Notice("seen_later", count=len(later), examples=tuple(later[:1]))),
        *asked(Notice("seen_long_ago", count=len(long_ago), examples=tuple(long_ago[:1]))),
    ]


def _learnt_from(ledger: Ledger, scope: Scope, added: int) -> dict[str, int]:
    """Counts the records just added that are of patients whom the version was trained or recalibrated on."""
    if added < _FEWEST_TO_COMPARE:
        return {}
    before = ledger.size()[0] - added
    found = (sum(rowid > before for rowid in each) for each in learnt_records(ledger, scope))
    return dict(zip(("recorded_training", "recorded_recalibration"), found, strict=True))


def _same_inputs(scope: Scope, old: pd.DataFrame, entries: pd.DataFrame) -> Bools:
    recorded = pd.Series(scope.inputs(old), old.index, object).reindex(entries.index)
    inputs = scope.study.schema.inputs
    levels = {name: Levels(each.levels, each.codes) for name, each in inputs.items() if each.levels}
    return np.array(list(map(partial(_agree, levels), recorded, entries["inputs"])), dtype=bool)


def _scored(
    study: Study, scores: Scores, date: str | None, assumed: tuple[str, ...]
) -> pd.DataFrame:
    values = scores.values.astype(object).where(scores.values.notna(), None).to_dict("records")
    said = of_counts({"assumed": len(assumed)})
    entered: list[dict[Any, Any]] = [each | dict.fromkeys(assumed) for each in values]
    for name in sorted(set(scores.values.columns) - set(assumed)):
        for row in np.flatnonzero(_by_label(study, scores.table, name)).tolist():
            entered[row].setdefault(BY_LABEL, []).append(name)
    inputs = [json.dumps(each, sort_keys=True) for each in entered]
    notes = ((*scores.notes.get(row, ()), *said) for row in range(len(values)))
    return pd.DataFrame(
        {
            "inputs": inputs,
            "assumed": [json.dumps({name: each[name] for name in assumed}) for each in values],
            "seen": _dates_seen(study, scores.table, date),
            "risk": scores.risks[study.chosen][:, 0],
            "decision": scores.decision,
            "reason": scores.reason,
            "notes": [json.dumps(list(map(asdict, each))) for each in notes],
        }
    )


def _by_label(study: Study, table: Table, name: str) -> Bools:
    """Who was given one of the user's labels and not its code. They keep it if it goes to another code."""
    values = table.frame[name]
    labelled = values.isin(list(study.schema[name].merge.values())).to_numpy()
    return labelled & ~table.marked(name, "merged", "blank")


def _agree(known: Mapping[str, Levels], old: object, inputs: str) -> bool:
    """Compares the inputs that both have. Another version may have other predictors, or other spellings."""
    if not isinstance(old, dict):
        return False
    new = json.loads(inputs)
    differing = (name for name in old.keys() & new.keys() if not _is_same(old[name], new[name]))
    return all(
        None not in (old[name], new[name])
        and name in known
        and known[name].find(cell_text(old[name])) == new[name]
        for name in differing
    )


def _is_same(old: object, new: object) -> bool:
    """A number's last digits are no other input: they hold the rounding of a formula, or a limit's side."""
    if isinstance(old, float) and isinstance(new, float):
        return math.isclose(old, new, rel_tol=1e-8)
    return old == new


def date_column(study: Study, table: Table, chosen: str | None = None) -> str | None:
    """The column that dates the patients: that `chosen`, or else the one that the study was dated by."""
    if chosen:
        return find_column(table, chosen)
    for name in filter(None, (study.question.date, study.settings.recipe.origin)):
        dated = with_roles(study, table, [name])
        if name in dated.frame and dated.inputs[name].kind != "number":
            return name
    return None


def _dates_seen(study: Study, table: Table, name: str | None) -> list[str]:
    """Gives "" for a patient whose date is not stated, or can be no patient's."""
    if name is None:
        return [""] * len(table.frame)
    table = with_roles(study, table, [name])
    times = times_of(table, name)
    if any(each.input.name == name and each.code in _OF_ORDER for each in table.marks):
        raise InputError(f"“{name}” has dates that can be read in two ways. {ORDER_OF_DATES}")
    dates = times.series()
    dates = dates.where(dates.dt.year.between(*POSSIBLE_YEARS) & (times.days <= 1))
    # The horizon runs from the landmark.
    if table.start is not None and name_key(name) == name_key(study.settings.recipe.origin or ""):
        dates = dates + pd.to_timedelta(table.start * DAYS_IN.get(study.question.time_unit, 1), "D")
    return dates.dt.strftime("%Y-%m-%d").fillna("").tolist()
