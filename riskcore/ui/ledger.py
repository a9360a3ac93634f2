"""Fields for entering patients and outcomes in the ledger."""

from typing import Literal

import streamlit as st

from riskcore.editing import typed
from riskcore.report.content import Items, Text
from riskcore.report.wording import all_worded
from riskcore.ui import actions, draw, fields, new_files, state
from riskcore.workspace.recording import record_one_outcome, record_outcomes, record_patients
from riskcore.workspace.standing import Standing

CORRECTION = "This corrects an earlier entry"


def import_form(opened: Standing, what: Literal["patients", "outcomes"]) -> None:
    study = opened.study
    question = opened.study.question
    if what == "patients":
        label = "A file of patients, with an identifier and the predictors"
        file = new_files.upload(opened, label, what, study.scorer.predictors, [])
    else:
        columns = [name for name in (question.outcome, question.time) if name]
        label = f"A file of outcomes, with the identifier and {draw.literal(' and '.join(columns))}"
        file = new_files.upload(opened, label, what, [], columns)
    if file:
        chosen = state.draft(f"identifier:{file.id}", file.identifier)
        identifier = fields.choice(
            "Patient identifier", list(file.table.sources), chosen, width=340
        )
        correct = fields.tick(
            "The file corrects earlier entries", state.draft(f"correct:{file.id}", False)
        )

        def record() -> None:
            result = (record_patients if what == "patients" else record_outcomes)(
                opened.project, study, file.cells, file.mapping, identifier, correct
            )
            state.discard(what)
            state.tell(
                what,
                Text(f"{what.capitalize()}: {result}", "note"),
                Items(all_worded(result.notices), "warning"),
            )

        actions.button(
            f"Record these {what}", record, place=what, type="primary", disabled=identifier is None
        )
    actions.answer(what)


def outcome_form(opened: Standing) -> None:
    study = opened.study
    question = study.question
    first, second, third = st.columns(3)
    with first:
        patient = fields.text("Patient identifier", state.draft("outcome:who", ""))
    with second:
        value = fields.choice(
            study.labels(question.outcome),
            study.schema[question.outcome].levels,
            state.draft("outcome:value", None),
        )
    with third:
        time = question.time and fields.text(
            study.label(question.time), state.draft("outcome:time", "")
        )
    correct = fields.tick(CORRECTION, state.draft("outcome:correct", False))

    def record() -> None:
        follow_up = None if time is None else typed.number(time)
        result = record_one_outcome(opened.project, study, patient, value, follow_up, correct)
        state.clear(*(f"outcome:{part}" for part in ("who", "value", "time", "correct")))
        state.tell("outcome", Text(f"Outcome of “{patient}”: {result}", "note"))

    actions.button("Add the outcome", record, "outcome")
