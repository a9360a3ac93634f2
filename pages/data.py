"""The file, the question, and the checks before training."""

from dataclasses import replace

import streamlit as st

from riskcore.errors import InputError
from riskcore.reading.options import ReadOptions
from riskcore.report.cautions import SIMULATED, competing_events
from riskcore.report.content import Items
from riskcore.report.sections import cohort as sections
from riskcore.report.wording import all_worded, worded
from riskcore.text import counted
from riskcore.ui import draw, navigation, opening, question, reading, state
from riskcore.ui.editing import Editor

project = state.project()
info = project.info() if project else None
if project is None or info is None or info.data is None:
    draw.say(
        "Start with a table that has one row for each patient, and a column that says what happened.",
        "lead",
    )
    opening.upload_patients(project)
    draw.heading("Or try an example")
    opening.examples()
    st.stop()

settings = info.settings
digest = info.data
editor = Editor(project, settings)


def save_reading(options: ReadOptions) -> None:
    editor.change(None, reading=options)


try:
    table = project.table(digest, settings)
except InputError as error:
    draw.say(str(error), "warning")
    reading.layout_form(settings.reading, save_reading, "reading")
    st.button(
        "Undo every choice about reading", on_click=state.guarded(save_reading, ReadOptions())
    )
    st.stop()

draw.say(
    f"{info.file_name}: {counted(len(table.frame), 'row')} and {counted(len(table.inputs), 'column')}.",
    "lead",
)
if info.simulated:
    draw.say(SIMULATED, "small")
draw.show(sections.first_rows(table, 5))
reading.questions(table, settings.reading, save_reading, list(settings.question.exclude))
repairs = [note for note in table.notices if not note.is_question]
with st.container(key="about-the-file"):
    draw.folded_blocks(
        "Column kinds, missing values and more rows",
        lambda: [sections.columns_table(table), sections.first_rows(table, 50)],
    )
    if repairs:
        draw.folded_blocks(
            f"{counted(len(repairs), 'note')} on how the file was read",
            lambda: [sections.reading_notes(repairs)],
        )
    if fold := draw.opened_fold("Change how the file is read, or upload another"):
        with fold:
            reading.layout_form(settings.reading, save_reading, "reading", table.cells)
            reading.column_form(table, settings.reading, save_reading)
            opening.upload_patients(project, "Replace the file")
    if fold := draw.opened_fold("Work out follow-up from dates, or keep only some rows"):
        with fold:
            question.preparation_form(editor, table)

table = replace(settings.preparation, keep=()).apply(table)
draw.heading("1. What to predict")
question.outcome_form(editor, table)
if not settings.question.outcome:
    st.stop()
answer = st.container()
draw.heading("2. From what")
question.predictors_form(editor, table)
if fold := draw.opened_fold("Patient, site, date, existing score and subgroups"):
    with fold:
        question.roles_form(editor, table)

with answer:
    try:
        cohort = project.cohort(digest, settings)
        described = project.description(digest, settings)
    except InputError as error:
        draw.say(str(error), "warning")
        st.stop()
    draw.show(
        *sections.read_back(described, cohort.question),
        Items(all_worded(competing_events(cohort.question, described.other_values)), "warning"),
    )
    question.threshold_form(editor, cohort.threshold)

draw.heading("3. Checks")
draw.say(
    worded(described.sample_size.notice),
    "plain" if described.sample_size.grade == "enough" else "warning",
)
question.findings(editor, described.findings)
draw.folded_blocks(
    "Patient flow, characteristics and missing values",
    lambda: [
        sections.flow_table(described.flow),
        sections.characteristics_table(described, lambda name: cohort.table.inputs[name].title),
        *sections.missing_data(
            described, lambda name: cohort.table.inputs[name].title, settings.learn_missing
        ),
    ],
)
navigation.next_step("Next: train the models", "train")
