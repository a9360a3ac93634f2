"""The step that says what to predict."""

from collections.abc import Sequence

import streamlit as st

from riskcore.cohort.question import MOST_OUTCOME_VALUES
from riskcore.editing import question as edits
from riskcore.editing.edit import of_question
from riskcore.inputs.values import as_levels
from riskcore.messages.notices import all_worded
from riskcore.preparation.first_event import DOUBTS
from riskcore.report.blocks import Items, Text
from riskcore.report.content.cautions import competing_events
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


def questions(sheet: PatientFile) -> int:
    """How many things the step has to settle."""
    asked = sum(each.is_open for each in sheet.about(*_OF_THE_OUTCOME))
    return asked or int(bool(sheet.settings.question.outcome and sheet.problem))


def give_role(sheet: PatientFile, role: str, name: str | None) -> str:
    """Saves a role. Gives a word on any column that this made a predictor, since it may be a leak."""
    state.edit(
        edits.set_role(sheet.table, name, role, sheet.is_doubted(name))
        if name
        else edits.no_column_as(role)
    )
    settings = sheet.project.info().settings
    before, roles = (edits.roles_in(sheet.table, each) for each in (sheet.settings, settings))
    freed = [
        other
        for other, now in roles.items()
        if other != name and now == "predictor" != before[other]
    ]
    told = f"{quoted(freed)} is now a predictor. Exclude it if it is known only afterwards."
    return " ".join(([told] if freed else []) + _dropped(sheet))


def _dropped(sheet: PatientFile) -> list[str]:
    """Says what an edit has just taken with it."""
    before, after = sheet.settings.question, sheet.project.info().settings.question
    changes = {
        "The prevalence was that of the earlier event, so it was removed. Give it again.": before.prevalence
        and not after.prevalence,
        "The event's name was that of the earlier value, so it was removed.": before.event_name
        and not after.event_name,
        "The competing event was removed with it.": before.competing and not after.competing,
    }
    return [text for text, happened in changes.items() if happened]


def _events(sheet: PatientFile) -> Bound[Sequence[str]]:
    def save(events: Sequence[str]) -> None:
        state.edit(edits.set_events(events))
        state.tell("events", Items(_dropped(sheet), "warning"))

    return Bound("events", sheet.settings.question.events, save)


def _role(sheet: PatientFile, role: str) -> Bound[str | None]:
    def save(name: str | None) -> None:
        if told := give_role(sheet, role, name):
            state.tell(role, Text(told, "warning"))

    return Bound(role, getattr(sheet.settings.question, role) or None, save)


def step(sheet: PatientFile) -> None:
    question = sheet.settings.question
    table = sheet.table
    levels = (
        as_levels(table.frame[question.outcome].drop_duplicates().iloc[: 2 * MOST_OUTCOME_VALUES])[
            1
        ]
        if question.outcome in table.frame
        else []
    )
    if not sheet.settings.preparation.further and (
        sheets := [n for n, file in sheet.tables.items() if not file]
    ):
        draw.say(
            f"Nothing is taken from the other sheets, {quoted(sheets[:8])}. To use them, see Tables.",
            "note",
        )
    first, second, third = st.columns(3)
    with first:
        fields.choice(
            "Outcome column",
            list(table.inputs),
            _role(sheet, "outcome"),
            sheet.labels,
            placeholder="What should be predicted?",
        )
    if not question.outcome:
        return
    with second:
        fields.choices(
            "Value that means the event",
            list(dict.fromkeys([*levels, *question.events])),
            _events(sheet),
            placeholder="Choose one or more",
        )
    with third:
        fields.text(
            "The event, in words",
            state.setting(
                "event_name",
                question.event_name,
                lambda text: of_question(f"Called the event “{tidy(text)}”", event_name=tidy(text)),
            ),
            placeholder="such as: death",
            help="Optional. It is used in sentences.",
        )
    _time_and_threshold(sheet)
    doubts = Doubts(sheet.labels, "outcome")
    own = sheet.about(*_OF_THE_OUTCOME)
    doubts.ask(own)
    with st.container():
        design.competing(sheet, levels)
    design.sampling(sheet, _role(sheet, "weight"))
    # While a question is open, the counts and the risk could be wrong.
    if not any(each.is_open for each in own):
        if sheet.cohort and sheet.description:
            draw.show(*read_back(sheet.description, sheet.cohort.question))
            found = (*sheet.description.findings, *sheet.description.reading)
            limits = [each for each in found if each.code in DOUBTS]
            limits += competing_events(question, ()) if question.preventable else []
            draw.show(Items(all_worded(limits), "warning"))
        elif sheet.problem:
            actions.warn(sheet.problem)
    doubts.tell(own)
    if sheet.settings.preparation.visits:
        with st.container():
            visits.form(sheet)


def _time_and_threshold(sheet: PatientFile) -> None:
    question = sheet.settings.question
    first, second, third = st.columns(3)
    with first:
        fields.choice(
            "Follow-up time",
            list(dict.fromkeys([*sheet.of_kind("number"), *filter(None, [question.time])])),
            _role(sheet, "time"),
            sheet.labels,
            blank="None: a yes/no outcome",
            help="The time to the event, or to the last contact. With it, patients who were followed "
            "for a short time count properly. To work it out from dates, see Rows.",
        )
    if question.time:
        with second, st.container(horizontal=True):
            fields.text(
                "Horizons",
                state.setting(
                    "horizons", ", ".join(map(number_text, question.horizons)), edits.set_horizons
                ),
                placeholder="such as: 365, 90",
                help="The times by which risk is predicted. The first is primary: it fixes the "
                "modules, the threshold and the gate.",
            )
            fields.choice(
                "Unit of time",
                list(dict.fromkeys([*DAYS_IN, *filter(None, [question.time_unit])])),
                state.setting(
                    "time_unit",
                    question.time_unit,
                    edits.set_time_unit,
                ),
                blank="Not stated",
            )
    with third:
        automatic = sheet.cohort and f": {100 * sheet.cohort.threshold:g}, near the event rate"
        fields.text(
            "Decision threshold (%)",
            state.setting(
                "threshold",
                number_text(100 * question.threshold, 8) if question.threshold else "",
                edits.set_threshold,
            ),
            placeholder=f"Automatic{automatic or ''}",
            help="The risk at which you would act. At 10%, you accept up to 9 false alarms to catch one event.",
        )
