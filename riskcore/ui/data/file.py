"""The step that shows how the file was read, and replaces it."""

from dataclasses import replace
from functools import partial
from typing import Any, cast

import pandas as pd
import streamlit as st

from riskcore.editing.edit import Edit, listed
from riskcore.editing.file_replacement import Replacement, carry_over
from riskcore.editing.files import sorted_out
from riskcore.errors import InputError
from riskcore.preparation.steps import Preparation
from riskcore.report.blocks import Items, Text
from riskcore.report.content import cohort as sections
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
from riskcore.ui.widgets.file_options import Loose, layout_form
from riskcore.workspace.project import Project, ProjectInfo

_TABLES_TOO = "If the further tables have changed too, add the new ones in the same box."


def step(sheet: PatientFile) -> None:
    with st.container():
        replace_file(sheet.project, sheet.info, "Replace the file")
    layout_form(sheet.settings.reading, state.edit, "reading", sheet.read.cells)
    with st.container():
        tables.add(sheet)
    if sheet.settings.preparation != Preparation():
        downloads.table(sheet.project, "The prepared table", "prepared", partial(_prepared, sheet))
    draw.show(
        sections.reading_notes([n for n in sheet.read.notices if n not in sheet.read.suggestions]),
        sections.first_rows(sheet.read, 20),
    )


def _prepared(sheet: PatientFile, typed: bool) -> pd.DataFrame:
    review_reading(sheet.read, sheet.settings).raise_if_unread()
    return prepared_frame(sheet.settings.recipe.apply(sheet.read), typed)[0]


def unreadable(project: Project, info: ProjectInfo, error: InputError) -> None:
    """Offers ways out of settings under which the file cannot be read. No edit leads to such."""
    actions.warn(error)
    layout_form(info.settings.reading, state.edit, "reading")
    try:
        found = carry_over(
            info.settings, None, project.upload(str(info.data)).stored, ReadOptions()
        )
    except InputError:
        return
    draw.say(f"The file can be read without {listed(found.lost)}. All else is kept.")
    edit = Edit(f"Dropped {listed(found.lost, 3)}", lambda _: found.settings, True)
    actions.button("Drop those choices", partial(state.edit, edit), type="primary")


def replace_file(project: Project, info: ProjectInfo, label: str) -> None:
    """Takes a file at once if every setting fits it, and else asks first."""
    files = start.uploader_of_several(
        label, "replacement", start.FORMATS, bool(info.settings.preparation.further)
    )
    actions.answer("replacement")
    if not files:
        return
    file_id = start.id_of(files)
    loose = Loose(file_id)
    asked = (file_id, loose.options, info.revision)
    try:
        if (cached := state.held("replacement", cast(Any, None))) is None or cached[0] != asked:
            old = project.upload(info.data) if info.data else None
            with st.spinner("Reading the file"):
                new = sorted_out(
                    [each.as_table for each in files], info.settings.preparation.further
                )
                new = replace(new, tables={**(old.tables if old else {}), **new.tables})
                before = old.stored if old else None
                cached = (asked, carry_over(info.settings, before, new.stored, loose.options), new)
            state.hold("replacement", cached)
    except InputError as error:
        actions.warn(error)
        layout_form(loose.options, loose.apply, file_id)
        return
    found: Replacement = cached[1]
    upload: Upload = cached[2]
    size = f"{counted(found.rows, 'row')} and {counted(found.columns, 'column')}"
    read = f", read with {listed(found.kept)}" if found.kept else ""

    def take() -> None:
        state.editor().replace_file(upload, found.settings)
        state.discard("replacement")
        rest = "Every setting was kept." if not found.lost else f"Dropped: {listed(found.lost)}."
        state.tell("replacement", Text(f"“{upload.name}” is in use: {size}{read}. {rest}", "note"))

    if found.is_seamless:
        actions.carry_out("replacement", take)
        state.discard("replacement")
        st.rerun()
    draw.show(
        Text(f"“{upload.name}” has {size}{read}. It is not in use yet.", "note"),
        Items(
            [
                *(
                    [f"The codes may differ: {listed(found.new_values)}."]
                    if found.new_values
                    else []
                ),
                *([f"No longer applies: {listed(found.lost, 40)}."] if found.lost else []),
                *(
                    [f"New columns, which become predictors: {quoted(found.new_predictors[:40])}."]
                    if found.new_predictors
                    else []
                ),
                *(
                    [_TABLES_TOO]
                    if len(files) == 1
                    and found.settings.preparation.further != info.settings.preparation.further
                    else []
                ),
                *([found.problem] if found.problem else []),
            ],
            "warning",
        ),
    )
    with st.container(horizontal=True):
        actions.button(
            "Use this file, and keep the rest", take, place="replacement", type="primary"
        )
        actions.button("Do not use it", partial(state.discard, "replacement"), any_epoch=True)
    if fold := draw.opened_fold("Read the new file otherwise"):
        with fold:
            layout_form(loose.options, loose.apply, file_id, found.layout)
