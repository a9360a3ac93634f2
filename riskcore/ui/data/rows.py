"""The step that picks the rows, and works out follow-up from dates."""

import streamlit as st

from riskcore.editing import question
from riskcore.errors import InputError
from riskcore.preparation.steps import FOLLOW_UP, FollowUp
from riskcore.report.content.cohort import flow_table
from riskcore.text import quoted
from riskcore.ui import state
from riskcore.ui.data import visits
from riskcore.ui.data.patient_file import PatientFile
from riskcore.ui.widgets import actions, conditions, draw


def step(dataset: PatientFile) -> None:
    """Draws the Rows step."""
    repeats = bool(dataset.about(*visits.REPEATING, "ends_in_window"))
    if repeats or dataset.settings.preparation.visits:
        draw.title("One row a patient")
        with st.container():
            visits.form(dataset)
    _keep(dataset)
    if dataset.of_kind("date") or dataset.settings.preparation.follow_up:
        _follow_up(dataset)
    if not (repeats or dataset.settings.preparation.visits):
        draw.folded("Several rows a patient, or a landmark", visits.form, dataset)
    if dataset.description:
        draw.show(flow_table(dataset.description.flow, dataset.labels))


def _keep(dataset: PatientFile) -> None:
    def keep() -> None:
        state.edit(question.keep_only(build()))
        conditions.clear("keep")

    draw.title("Keep only some rows")
    columns = dataset.of_kind("number", "category", "text", "date")
    build = conditions.condition_form(dataset.table, columns, dataset.labels, "keep")
    with st.container(horizontal=True):
        actions.button("Keep only these rows", keep, place="keep")
        for condition in dict.fromkeys(dataset.settings.preparation.keep):
            label = f"Stop keeping only {draw.literal(str(dataset.labels.condition(condition)))}"
            edit, name = question.stop_keeping(condition), f"unkeep:{condition!r}"
            actions.edit_button(label, edit, name, "keep", icon=":material/close:")
    with st.container():
        actions.answer("keep")


def _follow_up(dataset: PatientFile) -> None:
    draw.title("Follow-up time from dates")
    if made := dataset.settings.preparation.follow_up:
        draw.say(f"“{FOLLOW_UP}” is worked out from {quoted(made.needs)}.")
        if dataset.settings.question.time and not dataset.settings.question.horizons:
            draw.note("Now give a horizon, such as 365 days, in the Outcome step.")
        actions.edit_button("Remove the follow-up time", question.no_follow_up())
        return
    dates = dataset.of_kind("date")
    first, second, third = st.columns(3)
    with first:
        start = dataset.pick("Start date", dates, "dates:start")
    with second:
        end = dataset.pick("End date, or date of the event", dates, "dates:end")
    with third:
        tip = (
            "Give this if the end date is blank for patients without the event. The outcome "
            "is then whether there is an end date."
        )
        last = dataset.pick("Date of last contact", dates, "dates:last", blank="None", help=tip)

    def work_out() -> None:
        if not (start and end):
            raise InputError("Choose a start date and an end date.")
        state.edit(question.follow_up_from(dataset.table, FollowUp(start, end, last)))

    actions.button("Work out the follow-up time", work_out)
