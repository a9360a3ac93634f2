"""The parts of the Outcome step that ask about competing events, and about sampling."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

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
from riskcore.editing.edit import of_question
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
    fold = (
        draw.opened_fold("The event is taken to be death from any cause. Is it not?")
        if assumed
        else st.container()
    )
    if fold is None:
        return
    with fold:
        answer = fields.choice(
            "Can something prevent the event, such as death from another cause?",
            _ANSWERS,
            state.setting(
                "preventable",
                True if question.competing else question.preventable,
                set_preventable,
            ),
            look="radio",
            horizontal=True,
            help="A patient who dies of something else can no longer have the event. Counting them as "
            "lost to follow-up overstates every risk.",
        )
        if answer:
            _values(dataset, others)
        if answer and not has_second_column(dataset.settings):
            draw.folded(
                "The competing event is in another column, or is a date", _second_column, dataset
            )


def _values(dataset: PatientFile, others: list[str]) -> None:
    question = dataset.settings.question
    first, second, third = st.columns(3, vertical_alignment="bottom")
    with first:
        fields.choices(
            "Value that means a competing event",
            list(dict.fromkeys([*others, *question.competing])),
            state.setting("competing", question.competing, set_competing),
            placeholder="Choose one or more",
        )
    if question.competing:
        with second:
            fields.text(
                "The competing event, in words",
                state.setting(
                    "competing_name",
                    question.competing_name,
                    lambda text: of_question(
                        f"Called the competing event “{tidy(text)}”", competing_name=tidy(text)
                    ),
                ),
                placeholder="such as: death from another cause",
            )
    if has_second_column(dataset.settings):
        with third:
            actions.button("Stop using the other column", partial(state.edit, NO_SECOND_COLUMN))


def _second_column(dataset: PatientFile) -> None:
    table, settings = dataset.table, dataset.settings
    free = [
        name
        for name in table.inputs
        if name not in (settings.question.outcome, settings.question.time)
    ]
    values: list[str] = []
    origin = None
    with st.container(horizontal=True):
        column = timing = fields.choice(
            "Column of the competing event",
            [name for name in free if table.inputs[name].kind != "text"],
            state.draft("rival:column", None),
            dataset.labels,
            width=260,
            help="A column of values, or a time or a date that is blank for the other patients.",
        )
        if column and not holds_times(table, column):
            levels = as_levels(table.frame[column])[1][:_MOST_LEVELS]
            likely = tuple(
                level for level, yes in yes_or_no(levels).items() if yes and "2" not in levels
            )
            bound: Bound[Sequence[str]] = state.draft(f"rival:values:{column}", likely)
            values = fields.choices("Value that means it happened", levels, bound, width=240)
            timing = fields.choice(
                "When it happened",
                [
                    name
                    for name in dataset.of_kind("number", "date")
                    if name in free and name != column
                ],
                state.draft("rival:time", None),
                dataset.labels,
                blank="At the end of follow-up",
                width=260,
            )
        if timing in (dates := dataset.of_kind("date")):
            origin = fields.choice(
                "Date at which follow-up starts",
                [name for name in dates if name != timing],
                state.draft("rival:origin", settings.recipe.origin),
                dataset.labels,
                width=260,
            )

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
        if question.prevalence or not question.time:
            with first:
                fields.text(
                    "Prevalence in the population (%)",
                    state.setting(
                        "prevalence",
                        f"{number_text(100 * question.prevalence, 8)}%"
                        if question.prevalence
                        else "",
                        set_prevalence,
                    ),
                    placeholder="such as: 5, or 3 in 1000",
                    help="For patients who were chosen by their outcome: how many of the patients that the "
                    "models will be used on have the event.",
                )
        with second if question.prevalence or not question.time else first:
            fields.choice(
                "Column of sampling weights",
                list(dict.fromkeys([*dataset.of_kind("number"), *filter(None, [question.weight])])),
                weight,
                dataset.labels,
                blank="None",
                help="How many of the population each patient stands for: 1 ÷ their chance of being sampled.",
            )
