"""Widgets for entering patients and outcomes in the ledger."""

from contextlib import suppress
from typing import Literal

import streamlit as st

from riskcore.errors import InputError
from riskcore.report.content import Items, Text
from riskcore.report.wording import all_worded
from riskcore.ui import draw, new_files, state
from riskcore.ui.navigation import Opened
from riskcore.workspace.recording import (
    identifier_column,
    record_one_outcome,
    record_outcomes,
    record_patients,
)

CORRECTION = "This corrects an earlier entry"


def import_form(opened: Opened, what: Literal["patients", "outcomes"]) -> None:
    study = opened.study
    question = opened.study.question
    if what == "patients":
        file = new_files.upload(
            opened,
            "A file of patients, with an identifier and the predictors",
            what,
            study.scorer.predictors,
            [],
        )
    else:
        columns = [name for name in (question.outcome, question.time) if name]
        label = f"A file of outcomes, with the identifier and {draw.literal(' and '.join(columns))}"
        file = new_files.upload(opened, label, what, [], columns)
    if file is None:
        return
    names = list(file.table.sources)
    guess = None
    with suppress(InputError):
        guess = names.index(identifier_column(study, file.table))
    identifier = st.selectbox(
        "Patient identifier", names, guess, key=f"identifier-{what}", width=340
    )
    correct = st.checkbox("The file corrects earlier entries", key=f"correct-{what}")
    if st.button(f"Record these {what}", type="primary", disabled=identifier is None):
        try:
            result = (record_patients if what == "patients" else record_outcomes)(
                opened.project, study, file.cells, file.mapping, identifier, correct
            )
        except InputError as error:
            draw.say(str(error), "warning")
            return
        state.tell(
            Text(f"{what.capitalize()}: {result}", "note"),
            Items(all_worded(result.notices), "warning"),
        )
        state.discard(what)
        st.rerun()


def outcome_form(opened: Opened) -> None:
    question = opened.study.question
    with st.form("outcome", border=False):
        first, second, third = st.columns(3)
        patient = first.text_input("Patient identifier")
        value = second.selectbox(
            draw.literal(question.outcome), opened.study.schema[question.outcome].levels, None
        )
        time = (
            third.number_input(draw.literal(question.time), 0.0, None, None, format="%g")
            if question.time
            else None
        )
        correct = st.checkbox(CORRECTION)
        if not st.form_submit_button("Add the outcome"):
            return
    try:
        state.tell(
            Text(
                "Outcomes: "
                f"{record_one_outcome(opened.project, opened.study, patient, value, time, correct)}",
                "note",
            )
        )
    except InputError as error:
        draw.say(str(error), "warning")
        return
    st.rerun()
