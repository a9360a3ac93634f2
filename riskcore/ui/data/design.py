"""The parts of the Outcome step that ask about competing events, and about sampling."""

from dataclasses import replace

import streamlit as st

from riskcore.cohort.design import prevention
from riskcore.editing.competing import (
    NO_SECOND_COLUMN,
    SecondColumn,
    from_second_column,
    has_second_column,
    set_competing,
    set_preventable,
)
from riskcore.editing.edit import Edit, of_question
from riskcore.editing.question import set_prevalence
from riskcore.errors import InputError
from riskcore.inputs.levels import yes_or_no
from riskcore.inputs.values import as_levels
from riskcore.preparation.first_event import holds_times
from riskcore.sources.normalisation import tidy
from riskcore.text import number_text
from riskcore.ui import state
from riskcore.ui.data.patient_file import PatientFile
from riskcore.ui.state import Bound
from riskcore.ui.widgets import actions, draw, fields

_ANSWERS = {True: "Yes", False: "No: nothing can, or the event includes death from any cause"}
_MOST_LEVELS = 200


def competing(dataset: PatientFile, levels: list[str]) -> None:
    question = dataset.settings.question
    if not (question.time and question.events) and not question.competing:
        return
    others = [level for level in levels if level not in question.events]
    assumed = prevention(question, [v for v in others if v not in question.unknown]) == "any_death"
    label = "The event is taken to be death from any cause. Is it not?"
    fold = draw.opened_fold(label) if assumed else st.container()
    if fold is None:
        return
    preventable = True if question.competing else question.preventable
    with fold:
        answer = fields.choice(
            "Can something prevent the event, such as death from another cause?",
            _ANSWERS,
            state.setting("preventable", preventable, set_preventable),
            look="radio",
            horizontal=True,
            help="A patient who dies of something else can no longer have the event. Counting them as "
            "lost to follow-up overstates every risk.",
        )
        if answer:
            _values(dataset, others)
        if answer and not has_second_column(dataset.settings):
            label = "The competing event is in another column, or is a date"
            draw.folded(label, _second_column, dataset)


def _values(dataset: PatientFile, others: list[str]) -> None:
    def rename(text: str) -> Edit:
        return of_question(f"Called the competing event “{tidy(text)}”", competing_name=tidy(text))

    question = dataset.settings.question
    first, second, third = st.columns(3, vertical_alignment="bottom")
    with first:
        label = "Value that means a competing event"
        levels = list(dict.fromkeys([*others, *question.competing]))
        bound = state.setting("competing", question.competing, set_competing)
        fields.choices(label, levels, bound, placeholder="Choose one or more")
    if question.competing:
        with second:
            name = state.setting("competing_name", question.competing_name, rename)
            example = "such as: death from another cause"
            fields.text("The competing event, in words", name, placeholder=example)
    else:
        with second:
            draw.small("So far no competing event is named.")
    if has_second_column(dataset.settings):
        with third:
            actions.edit_button("Stop using the other column", NO_SECOND_COLUMN)


def likely_events(levels: list[str]) -> list[str]:
    """The levels that read as yes. Beside a 2, a 1 may mean either."""
    return [level for level, yes in yes_or_no(levels).items() if yes and "2" not in levels]


def _second_column(dataset: PatientFile) -> None:
    table, settings = dataset.table, dataset.settings
    taken = (settings.question.outcome, settings.question.time)
    free = [name for name in table.inputs if name not in taken]
    values: list[str] = []
    origin = None
    with st.container(horizontal=True):
        label = "Column of the competing event"
        names = [name for name in free if table.inputs[name].kind != "text"]
        tip = "A column of values, or a time or a date that is blank for the other patients."
        column = timing = dataset.pick(label, names, "rival:column", width=260, help=tip)
        if column and not holds_times(table, column):
            levels = as_levels(table.frame[column])[1][:_MOST_LEVELS]
            likely = tuple(likely_events(levels))
            bound = state.draft(f"rival:values:{column}", likely)
            values = fields.choices("Value that means it happened", levels, bound, width=240)
            times = [n for n in dataset.of_kind("number", "date") if n in free and n != column]
            blank = "At the end of follow-up"
            timing = dataset.pick("When it happened", times, "rival:time", blank=blank, width=260)
        if timing in (dates := dataset.of_kind("date")):
            label = "Date at which follow-up starts"
            starts = [name for name in dates if name != timing]
            origin = dataset.pick(label, starts, "rival:origin", settings.recipe.origin, width=260)

    def take() -> None:
        if not column:
            raise InputError("Choose the column of the competing event.")
        # One row a patient is taken afterwards, from the first event in each row.
        every_row = replace(settings, preparation=replace(settings.preparation, visits=None))
        rows = dataset.file.prepared(every_row)
        second = SecondColumn(column, tuple(values), timing, origin)
        state.edit(from_second_column(rows, settings, second))

    actions.button("Use whichever came first", take)


def sampling(dataset: PatientFile, weight: Bound[str | None]) -> None:
    question = dataset.settings.question
    suspected = any(each.is_open for each in dataset.about("looks_sampled"))
    label = "Were the patients sampled, as in a case-control study or a survey?"
    with st.expander(label, expanded=bool(question.is_sampled or suspected)):
        first, second = st.columns(2)
        asks_prevalence = question.prevalence or not question.time
        if asks_prevalence:
            shown = f"{number_text(100 * question.prevalence, 8)}%" if question.prevalence else ""
            with first:
                fields.text(
                    "Prevalence in the population (%)",
                    state.setting("prevalence", shown, set_prevalence),
                    placeholder="such as: 5, or 3 in 1000",
                    help="For patients who were chosen by their outcome: how many of the patients that the "
                    "models will be used on have the event.",
                )
        with second if asks_prevalence else first:
            label = "Column of sampling weights"
            names = fields.including(dataset.of_kind("number"), question.weight)
            tip = "How many of the population each patient stands for: 1 ÷ their chance of being sampled."
            fields.choice(label, names, weight, dataset.labels, blank="None", help=tip)
