"""Entering a file of outcomes, longer follow-up or corrections in the ledger."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from riskcore.arrays import Floats
from riskcore.cohort.question import is_competing, is_event
from riskcore.inputs.table import apply_schema
from riskcore.inputs.values import as_numbers
from riskcore.monitoring.counted_outcomes import (
    COMPETING,
    as_asked,
    followed_until,
    is_final,
    outcome_in,
)
from riskcore.monitoring.imports import (
    Batch,
    Imported,
    Unrecorded,
    as_recorded,
    asked,
    audited,
    identifiers,
    in_one_case,
    refuse,
    refuse_conflicts,
    require_answers,
    tomorrow,
)
from riskcore.monitoring.ledger import BRIEF, Ledger, latest_entries
from riskcore.monitoring.pauses import other_pauses_held, status_after, status_in
from riskcore.monitoring.scope import Scope
from riskcore.monitoring.timestamps import timestamp, timestamps
from riskcore.notices import Notice, added_up, of_counts
from riskcore.preparation.first_event import DOUBTS
from riskcore.study.external.new_cohort import check_time_unit, outcome_notices, with_outcomes

_TELLING_A_RATE = 30  # outcomes


def enter_outcomes(ledger: Ledger, scope: Scope, batch: Batch) -> Imported:
    """Enters outcomes, and passes over rows with none yet. Longer follow-up of a survivor is no conflict."""
    study, mapping, correct, answers = scope.study, batch.mapping, batch.correct, batch.answers
    question = study.question
    table = apply_schema(study.schema, batch.cells, mapping)
    identifiers(study, table, batch.identifier)  # their lack is the first thing to mend
    table = with_outcomes(study, table, mapping.time_unit)
    patients = identifiers(study, table, batch.identifier)
    patients = in_one_case(ledger, scope, patients, answers, may_be_new=False)
    ended = table.ended_early
    time = as_numbers(table.frame[question.time]) if question.time else np.zeros(len(patients))
    codes = is_event(table, question) + COMPETING * is_competing(table, question)
    entries = pd.DataFrame({"event": codes, "time": time}, index=patients)
    known = table.frame[question.outcome].notna().to_numpy() & ~ended
    untimed = patients[known & ~(time >= 0)]
    refuse(untimed, "The follow-up time is missing or negative", "Correct it.")
    entries, records = as_recorded(ledger, scope, entries[known], batch.moment)
    unknown = entries.index.difference(pd.Index(records["patient"]), sort=False)
    problem = "The identifier is unknown"
    if len(ledger.entries("records", ["patient"], moment=batch.moment, patient=unknown)):
        problem += " to the versions that predict this outcome"
    refuse(unknown, problem, "Record those patients first, or remove their rows.", error=Unrecorded)
    entered, keys = partial(ledger.entries, moment=batch.moment), scope.question_keys
    outcomes = latest_entries(entered("outcomes", patient=entries.index, model=keys))

    def awaited() -> Floats:
        risk = latest_entries(entered("records", BRIEF, model=keys))["risk"]
        settled = pd.Index(entered("outcomes", model=keys)["patient"]).difference(entries.index)
        return risk.drop(settled, errors="ignore").to_numpy(np.float64)

    if question.time and not mapping.time_unit:
        own = latest_entries(records)["risk"][entries.index].to_numpy(np.float64)
        check_time_unit(study, outcome_in(study, entries), own, awaited)
    old = outcomes[["event", "time"]].astype(float).reindex(entries.index)
    old["event"] = as_asked(study, old["event"])
    same = (old["event"] == entries["event"]) & (old["time"].fillna(0) == entries["time"])
    same |= (entries["event"] == 0) & (old["time"] > entries["time"]) & (not correct)
    extended = (old["event"] == 0) & (old["time"] < entries["time"])
    corrected = entries.index[old["event"].notna() & ~same & ~extended]
    refuse_conflicts(corrected, "the outcome", correct)
    new = entries[~same].sort_index()
    seen = latest_entries(records)["seen"].reindex(new.index)
    first = records.drop_duplicates("patient").set_index("patient")["at"].reindex(new.index)
    ends = followed_until(study, timestamps(seen), timestamps(first), new["time"].to_numpy(float))
    late = new.index[ends > timestamp(tomorrow())]
    doubts = asked(Notice("past_today", count=len(late), examples=tuple(late[:3])))
    if len(new) >= _TELLING_A_RATE:
        for found in study.if_sampled_again(outcome_in(study, new).rate(question.axis[0])):
            doubts += asked(replace(found, count=len(new)), "not_sampled")
    require_answers(doubts, answers)
    before = status = status_in(ledger, scope)
    if len(new):
        # To say that patients were lost takes their errors away, and is no better outcome.
        tells = is_final(study, new).any()
        with other_pauses_held(ledger, scope, correcting=not tells):
            new = new.assign(at=ledger.clock(), model=study.key)
            timed = new if question.time else new.assign(time=None)
            ledger.append("outcomes", timed.reset_index().assign(moment=batch.moment))
            ledger.audit.append(audited(len(new), len(corrected), "outcome"))
        status = status_after(ledger, scope, "outcomes" if tells else "correction", before)
    notices = of_counts({"no_outcome_yet": (~known & ~ended).sum(), "not_at_risk": ended.sum()})
    of_roles = (each for each in table.cells.notices if each.column in question.roles)
    notices += [each for each in of_roles if each.code not in DOUBTS]
    notices += outcome_notices(study, table)
    states = (before.state, status.state)
    return Imported(len(new), len(corrected), int(same.sum()), entries, added_up(notices), states)
