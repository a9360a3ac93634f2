"""The form that takes one row a patient."""

from typing import Any

import streamlit as st

from riskcore.cohort.repeated_rows import visit_time
from riskcore.editing import preparation, typed
from riskcore.editing.table_guesses import differs_within
from riskcore.errors import InputError
from riskcore.messages.notices import all_worded
from riskcore.preparation.visits import Visits
from riskcore.report.blocks import Items
from riskcore.report.content.preparation import visits_in_words
from riskcore.ui import state
from riskcore.ui.data.patient_file import PatientFile
from riskcore.ui.widgets import actions, draw, fields
from riskcore.ui.widgets.doubts import Doubts

_WAYS = {"first": "First row", "landmark": "A landmark", "last": "Last row"}
_EXPLAINED = {
    "first": "Predicts from what was known at each patient's first visit.",
    "landmark": "Predicts from a later moment. Each column takes its last known value.",
    "last": "Predicts from each patient's last visit. That flatters the models, since nobody knows "
    "at a visit that it is the last.",
}
_AT_RISK = {
    True: " Only patients who are still at risk then are kept, and follow-up starts again there.",
    False: " With no follow-up time, patients who had the event before it may stay in.",
}
_WHOSE = {
    "patient": "The patient's: their first event in any row, and their whole follow-up",
    "row": "That row's own, as when each row is an admission",
}
_OF_VISITS = ("last_visit", "from_first_visit", "landmark_past_visits", "window_past_landmark")
REPEATING = ("repeated_visits", "visits_until_event", "repeated_endpoints", "repeated_patients")


def form(dataset: PatientFile) -> None:
    settings = dataset.settings
    if settings.preparation.visits:
        with st.container(horizontal=True, vertical_alignment="center"):
            draw.note(visits_in_words(settings))
            actions.edit_button("Use every row again", preparation.set_visits(None))
        Doubts(dataset.labels, "visits").show(dataset.about(*_OF_VISITS))
        untimed = (each.found for each in dataset.about("landmark_untimed"))
        draw.show(Items(all_worded(untimed), "warning"))
        return
    question = settings.question
    repeating = next((each.found for each in dataset.about(*REPEATING)), None)
    times = [name for name in dataset.of_kind("number", "date") if name not in question.roles]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        way = fields.one_of("Take", _WAYS, "visits:way", look="steps")
        known = repeating.column if repeating else None
        patient = question.patient
        if not patient:
            names = list(dataset.read.inputs)
            patient = dataset.pick("Patient identifier", names, "visits:who", known, width=220)
        patients = dataset.table.frame.get(patient)
        guess = None if patients is None else visit_time(dataset.table, times, patients)
        label, blank = "Time of the visit", "None: the file's order"
        tip = "A date, or a number in the follow-up's unit and counted from the same start."
        time = dataset.pick(label, times, "visits:time", guess, blank=blank, width=240, help=tip)
        dates = dataset.of_kind("date")
        origin = at = None
        if time in dates and way != "first":
            label, blank = "Follow-up starts at", settings.recipe.origin or "The first visit"
            starts = [name for name in dates if name != time]
            origin = dataset.pick(label, starts, "visits:origin", blank=blank, width=220)
        explained = _EXPLAINED[way]
        if way == "landmark":
            unit = question.time_unit or ("days" if time in dates else "")
            label = f"Landmark ({unit})" if unit else "Landmark"
            bound = state.draft("visits:at", "")
            at = fields.text(label, bound, placeholder="such as: 365", width=160)
            explained += _AT_RISK[bool(question.time)]
    draw.small(explained)
    whose: Any = None
    ending = [n for n in (question.outcome, question.time) if n and n in dataset.table.frame]
    if way != "landmark" and patient and differs_within(dataset.table, patient, ending):
        label = "A patient's rows differ in their outcome or follow-up. Which is meant?"
        whose = fields.choice(label, _WHOSE, state.draft("visits:whose", None), look="radio") or ""

    def take() -> None:
        if not patient and (time or way != "landmark"):
            raise InputError("Choose the column that identifies the patients.")
        if whose == "":
            raise InputError("Say which outcome is meant.")
        moment: Any = typed.number(at or "") if way == "landmark" else way
        visits = Visits(time=time, at=moment, origin=origin, outcome=whose)
        state.edit(preparation.set_visits(visits, patient))

    actions.button("Take one row a patient", take, type="primary" if repeating else "secondary")
