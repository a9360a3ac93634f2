"""The step that says what to predict."""

from collections.abc import Sequence

import streamlit as st

from riskcore.cohort.question import MOST_OUTCOME_VALUES
from riskcore.editing.edit import Edit, of_question
from riskcore.editing.question import (
    no_column_as,
    roles_in,
    set_events,
    set_horizons,
    set_role,
    set_threshold,
    set_time_unit,
)
from riskcore.inputs.values import as_levels
from riskcore.messages.notices import all_worded
from riskcore.preparation.first_event import DOUBTS
from riskcore.report.blocks import Items, Text
from riskcore.report.content.cautions import is_a_warning
from riskcore.report.content.cohort import read_back
from riskcore.sources.normalisation import tidy
from riskcore.sources.units import DAYS_IN
from riskcore.text import number_text, quoted
from riskcore.ui import state
from riskcore.ui.data import design, visits
from riskcore.ui.data.patient_file import PatientFile
from riskcore.ui.state import Bound
from riskcore.ui.widgets import actions, draw, fields
from riskcore.ui.widgets.doubts import Doubts

_OF_THE_OUTCOME = (
    "outcome_value",
    "blank_outcomes",
    "few_blank_outcomes",
    "lacks_time",
    "class_left_out",
    "looks_sampled",
    "prevalence_of_kept",
    "weights_below_one",
    "heavy_weight",
    "repeated_visits",
    "repeated_endpoints",
    "uneven_copies",
    "earlier_outcome",
)


def questions(dataset: PatientFile) -> int:
    """How many things the step has to settle."""
    asked = sum(each.is_open for each in dataset.about(*_OF_THE_OUTCOME))
    return asked or int(bool(dataset.settings.question.outcome and dataset.problem))


def give_role(dataset: PatientFile, role: str, name: str | None) -> str:
    """Saves a role. Gives a word on any column that this made a predictor, since it may be a leak."""
    if name:
        state.edit(set_role(dataset.table, name, role, dataset.is_doubted(name)))
    else:
        state.edit(no_column_as(role))
    settings = dataset.project.info().settings
    before, roles = (roles_in(dataset.table, each) for each in (dataset.settings, settings))
    predictors = (other for other, now in roles.items() if now == "predictor")
    freed = [other for other in predictors if other != name and before[other] != "predictor"]
    told = f"{quoted(freed)} is now a predictor. Exclude it if it is known only afterwards."
    return " ".join(([told] if freed else []) + _dropped(dataset))


def _dropped(dataset: PatientFile) -> list[str]:
    """Says what an edit has just taken with it."""
    before, after = dataset.settings.question, dataset.project.info().settings.question
    said = []
    if before.prevalence and not after.prevalence:
        said.append(
            "The prevalence was that of the earlier event, so it was removed. Give it again."
        )
    if before.event_name and not after.event_name:
        said.append("The event's name was that of the earlier value, so it was removed.")
    if before.competing and not after.competing:
        said.append("The competing event was removed with it.")
    return said


def _name_event(text: str) -> Edit:
    return of_question(f"Called the event “{tidy(text)}”", event_name=tidy(text))


def _events(dataset: PatientFile) -> Bound[Sequence[str]]:
    def save(events: Sequence[str]) -> None:
        state.edit(set_events(events))
        state.tell("events", Items(_dropped(dataset), "warning"))

    return Bound("events", dataset.settings.question.events, save)


def _role(dataset: PatientFile, role: str) -> Bound[str | None]:
    def save(name: str | None) -> None:
        if told := give_role(dataset, role, name):
            state.tell(role, Text(told, "warning"))

    return Bound(role, getattr(dataset.settings.question, role) or None, save)


def step(dataset: PatientFile) -> None:
    """Draws the Outcome step."""
    question = dataset.settings.question
    table = dataset.table
    levels: list[str] = []
    if question.outcome in table.frame:
        distinct = table.frame[question.outcome].drop_duplicates()
        levels = as_levels(distinct.iloc[: 2 * MOST_OUTCOME_VALUES])[1]
    further = dataset.settings.preparation.further
    if not further and (sheets := [name for name, file in dataset.tables.items() if not file]):
        draw.note(
            f"Nothing is taken from the other sheets, {quoted(sheets[:8])}. To use them, see Tables."
        )
    first, second, third = st.columns(3)
    with first:
        bound, hint = _role(dataset, "outcome"), "What should be predicted?"
        fields.choice("Outcome column", list(table.inputs), bound, dataset.labels, placeholder=hint)
    if not question.outcome:
        return
    with second:
        offered = list(dict.fromkeys([*levels, *question.events]))
        label = "Value that means the event"
        fields.choices(label, offered, _events(dataset), placeholder="Choose one or more")
    with third:
        name = state.setting("event_name", question.event_name, _name_event)
        tip = "Optional. It is used in sentences."
        fields.text("The event, in words", name, placeholder="such as: death", help=tip)
    _time_and_threshold(dataset)
    doubts = Doubts(dataset.labels, "outcome")
    own = dataset.about(*_OF_THE_OUTCOME)
    doubts.ask(own)
    with st.container():
        design.competing(dataset, levels)
    design.sampling(dataset, _role(dataset, "weight"))
    # While a question is open, the counts and the risk could be wrong.
    if not any(each.is_open for each in own):
        if dataset.cohort and dataset.description:
            # The top of the page has the plain counts.
            if question.time or question.is_sampled or dataset.description.flow[1:-1]:
                draw.show(*read_back(dataset.description, dataset.cohort.question))
            found = (*dataset.description.findings, *dataset.description.reading)
            # The warnings among them are in the Checks step.
            notes = (each for each in found if each.code in DOUBTS and not is_a_warning(each))
            draw.show(Items(all_worded(notes)))
        elif dataset.problem:
            actions.warn(dataset.problem)
    doubts.tell(own)
    if dataset.settings.preparation.visits:
        with st.container():
            visits.form(dataset)


def _time_and_threshold(dataset: PatientFile) -> None:
    question = dataset.settings.question
    first, second, third = st.columns(3)
    with first:
        fields.choice(
            "Follow-up time",
            fields.including(dataset.of_kind("number"), question.time),
            _role(dataset, "time"),
            dataset.labels,
            blank="None: a yes/no outcome",
            help="The time to the event, or to the last contact. With it, patients who were followed "
            "for a short time count properly. To work it out from dates, see Rows.",
        )
    if question.time:
        horizons = ", ".join(map(number_text, question.horizons))
        with second, st.container(horizontal=True):
            fields.text(
                "Horizons",
                state.setting("horizons", horizons, set_horizons),
                placeholder="such as: 365, 90",
                help="The times by which risk is predicted. The first is primary: it fixes the "
                "modules, the threshold and the gate.",
            )
            units = fields.including(DAYS_IN, question.time_unit)
            unit = state.setting("time_unit", question.time_unit, set_time_unit)
            fields.choice("Unit of time", units, unit, blank="Not stated")
    with third:
        automatic = "Automatic"
        if dataset.cohort:
            automatic += f": {100 * dataset.cohort.threshold:g}, near the event rate"
        shown = number_text(100 * question.threshold, 8) if question.threshold else ""
        threshold = state.setting("threshold", shown, set_threshold)
        tip = "The risk at which you would act. At 10%, you accept up to 9 false alarms to catch one event."
        fields.text("Decision threshold (%)", threshold, placeholder=automatic, help=tip)
