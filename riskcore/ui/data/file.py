"""The step that shows how the file was read, and replaces it."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from riskcore.editing.edit import Edit, listed
from riskcore.editing.file_replacement import Replacement, carry_over
from riskcore.editing.files import sorted_out
from riskcore.errors import InputError
from riskcore.preparation.steps import Preparation
from riskcore.report.blocks import Items, Text
from riskcore.report.content import cohort
from riskcore.sources.options import ReadOptions
from riskcore.study.doubts.review import review_reading
from riskcore.study.training.prepared_table import prepared_frame
from riskcore.study.training.train import Upload
from riskcore.text import counted, quoted
from riskcore.ui import state
from riskcore.ui.data import tables
from riskcore.ui.data.patient_file import PatientFile
from riskcore.ui.home import start
from riskcore.ui.widgets import actions, downloads, draw
from riskcore.ui.widgets.file_options import UploadOptions, layout_form
from riskcore.workspace.project import Project, ProjectInfo

_TABLES_TOO = "If the further tables have changed too, add the new ones in the same box."


def step(dataset: PatientFile) -> None:
    """Draws the File step."""
    with st.container():
        replace_file(dataset.project, dataset.info, "Replace the file")
    layout_form(dataset.settings.reading, state.edit, "reading", dataset.read.cells)
    with st.container():
        tables.add(dataset)
    if dataset.settings.preparation != Preparation():
        prepared = partial(_prepared, dataset)
        downloads.table(dataset.project, "The prepared table", "prepared", prepared)
    notices = [each for each in dataset.read.notices if each not in dataset.read.suggestions]
    draw.show(cohort.reading_notes(notices), cohort.first_rows(dataset.read, 20))


def _prepared(dataset: PatientFile, typed: bool) -> pd.DataFrame:
    review_reading(dataset.read, dataset.settings).raise_if_unread()
    return prepared_frame(dataset.settings.recipe.apply(dataset.read), typed)[0]


def unreadable(project: Project, info: ProjectInfo, error: InputError) -> None:
    """Offers ways out of settings under which the file cannot be read. No edit leads to such."""
    actions.warn(error)
    layout_form(info.settings.reading, state.edit, "reading")
    try:
        stored = project.upload(str(info.data)).stored
        found = carry_over(info.settings, None, stored, ReadOptions())
    except InputError:
        return
    draw.say(f"The file can be read without {listed(found.lost)}. All else is kept.")
    edit = Edit(f"Dropped {listed(found.lost, 3)}", lambda _: found.settings, True)
    actions.edit_button("Drop those choices", edit, type="primary")


def replace_file(project: Project, info: ProjectInfo, label: str) -> None:
    """Takes a file at once if every setting fits it, and else asks first."""
    further = info.settings.preparation.further
    files = start.uploader_of_several(label, "replacement", start.FORMATS, bool(further))
    actions.answer("replacement")
    if not files:
        return
    file_id = start.id_of(files)
    reading = UploadOptions(file_id)

    def read() -> tuple[Replacement, Upload]:
        old = project.upload(info.data) if info.data else None
        with st.spinner("Reading the file"):
            new = sorted_out([each.as_table for each in files], further)
            new = replace(new, tables={**(old.tables if old else {}), **new.tables})
            before = old.stored if old else None
            return carry_over(info.settings, before, new.stored, reading.options), new

    basis = (file_id, reading.options, info.revision)
    try:
        found, upload = state.computed("replacement", basis, read)
    except InputError as error:
        actions.warn(error)
        layout_form(reading.options, reading.apply, file_id)
        return
    size = f"{counted(found.rows, 'row')} and {counted(found.columns, 'column')}"
    how = f", read with {listed(found.kept)}" if found.kept else ""

    def take() -> None:
        state.editor().replace_file(upload, found.settings)
        state.discard("replacement")
        rest = "Every setting was kept." if not found.lost else f"Dropped: {listed(found.lost)}."
        state.note("replacement", f"“{upload.name}” is in use: {size}{how}. {rest}")

    if found.is_seamless:
        actions.carry_out("replacement", take)
        state.discard("replacement")
        st.rerun()
    other_tables = found.settings.preparation.further != further
    added = quoted(found.new_predictors[:40])
    warnings = [
        found.new_values and f"The codes may differ: {listed(found.new_values)}.",
        found.lost and f"No longer applies: {listed(found.lost, 40)}.",
        added and f"New columns, which become predictors: {added}.",
        len(files) == 1 and other_tables and _TABLES_TOO,
        found.problem,
    ]
    waiting = Text(f"“{upload.name}” has {size}{how}. It is not in use yet.", "note")
    draw.show(waiting, Items([str(each) for each in warnings if each], "warning"))
    with st.container(horizontal=True):
        label = "Use this file, and keep the rest"
        actions.button(label, take, place="replacement", type="primary")
        actions.button("Do not use it", partial(state.discard, "replacement"), any_epoch=True)
    label = "Read the new file otherwise"
    draw.folded(label, layout_form, reading.options, reading.apply, file_id, found.layout)
