"""The step that lists the further tables, and what is taken from each."""

from dataclasses import replace
from functools import partial

import streamlit as st

from riskcore.editing.edit import Edit
from riskcore.editing.files import named_tables
from riskcore.editing.preparation import of_table, put_step, with_table_name, without_table
from riskcore.errors import InputError
from riskcore.messages.notices import all_worded
from riskcore.report.blocks import Items, Text
from riskcore.report.content.preparation import first_records, step_in_words
from riskcore.sources.normalisation import name_key, tidy
from riskcore.sources.options import ReadOptions
from riskcore.study.doubts.doubt import Doubt
from riskcore.study.doubts.of_tables import of_tables
from riskcore.study.settings import Settings
from riskcore.text import quoted
from riskcore.ui import state
from riskcore.ui.data import table_forms
from riskcore.ui.data.patient_file import PatientFile
from riskcore.ui.home.start import FORMATS, uploader_of_several
from riskcore.ui.widgets import actions, draw, fields
from riskcore.ui.widgets.doubts import Doubts
from riskcore.ui.widgets.file_options import layout_form


def add(dataset: PatientFile) -> None:
    """Takes further files. One with a table's name replaces that table."""
    label = "Add further tables, such as results or diagnoses"
    files = uploader_of_several(label, "further", FORMATS)
    actions.answer("further")
    if files:
        tables = named_tables([file.as_table for file in files])

        def take() -> None:
            label = f"Added {quoted(tables)}"
            state.editor().change_tables(label, lambda old: old | tables)
            state.drafts().update({"step": "Tables", "table": next(iter(tables))})

        if isinstance(refusal := actions.carry_out("further", take), InputError):
            state.tell("further", Text(f"{refusal.without_flags} Nothing was changed.", "warning"))
        state.discard("further")
        st.rerun()


def questions(dataset: PatientFile) -> list[Doubt]:
    """The open questions about further tables."""
    return [each for each in of_tables(dataset.read, dataset.settings) if each.is_open]


def unused(dataset: PatientFile) -> list[str]:
    """The uploaded tables that nothing is taken from. A workbook's other sheets may be anything."""
    used = {step.table for step in dataset.settings.preparation.further}
    return [name for name, file_name in dataset.tables.items() if file_name and name not in used]


def step(dataset: PatientFile) -> None:
    """Draws the Tables step."""
    names = list(dataset.tables)
    name = names[0]
    if len(names) > 1:
        name = fields.one_of("Table", names, "table", look="steps", wrap=True)
    with st.container():
        _table(dataset, name)
    add(dataset)


def _table(dataset: PatientFile, name: str) -> None:
    preparation = dataset.settings.preparation
    file_name = dataset.tables[name]
    source = f"the file “{file_name}”" if file_name else "a sheet of the workbook"
    draw.title(f"“{name}” is {source}.")
    options = preparation.tables.get(name, ReadOptions())

    def apply(edit: Edit) -> None:
        state.edit(of_table(name, edit.label, lambda old: edit.change(Settings(old)).reading))

    try:
        start, guess = dataset.file.further_table(dataset.settings, name)
    except InputError as error:
        actions.warn(error)
        layout_form(options, apply, f"table:{name}")
        _buttons(dataset, name)
        return
    draw.show(first_records(start))
    joined = zip(preparation.further, dataset.read.cells.joined, strict=True)
    uses = [(use, made) for use, made in joined if use.table == name]
    editing = state.draft(f"use:{name}:editing", None).value
    if editing and editing not in preparation.further:
        table_forms.open_on(name, editing := None)
        draw.warning(
            "What you were changing was changed or removed meanwhile, so the form was closed."
        )
    with st.container():
        for index, (use, made) in enumerate(uses):
            draw.note(step_in_words(use, made))
            with st.container(horizontal=True):
                change = partial(table_forms.open_on, name, use)
                actions.button("Change", change, f"use:{name}:{index}")
                actions.edit_button("Remove", put_step(None, use), f"unuse:{name}:{index}")
        _notes(dataset, name)
    with st.container():
        if editing is not None or not uses:
            table_forms.form(dataset, name, start, guess, editing or None, bool(uses))
        else:
            actions.button("Take more from this table", partial(table_forms.open_on, name, ""))
    if fold := draw.opened_fold("How this table is read and named, or remove it"):
        with fold:
            layout_form(options, apply, f"table:{name}", replace(start, sheets=()), whole=False)
            _buttons(dataset, name)


def _notes(dataset: PatientFile, name: str) -> None:
    raised = (*of_tables(dataset.read, dataset.settings), *dataset.doubts)
    found = {each.name: each for each in raised}
    doubts = [each for each in found.values() if each.found.values.get("table") == name]
    Doubts(dataset.labels, "table").show(doubts)
    doubted = {each.found.code for each in doubts}
    notices = (each for each in dataset.read.cells.notices if each.values.get("table") == name)
    draw.show(Items(all_worded(each for each in notices if each.code not in doubted)))


def _buttons(dataset: PatientFile, name: str) -> None:
    editor = state.editor()

    def remove() -> None:
        editor.change_tables(
            f"Removed the table “{name}”",
            lambda old: {key: file for key, file in old.items() if key != name},
            partial(without_table, name=name),
            state.tab().confirming,
        )

    def rename(text: str) -> None:
        new = tidy(text)
        if not new or "=" in new or name_key(new) in map(name_key, dataset.tables.keys() - {name}):
            raise InputError("Give the table a name that no other has, and with no = in it.")
        editor.change_tables(
            f"Renamed the table “{name}” to “{new}”",
            lambda old: {new if key == name else key: file for key, file in old.items()},
            partial(with_table_name, name=name, new=new),
            state.tab().confirming,
        )
        state.drafts()["table"] = new

    with st.container(horizontal=True, vertical_alignment="bottom"):
        if dataset.tables[name] and list(dataset.tables.values()).count(dataset.tables[name]) == 1:
            bound = state.Bound(f"table name:{name}", name, rename)
            tip = "Settings and commands know it by this."
            fields.text("Name of the table", bound, width=220, help=tip)
        swap = partial(editor.make_main, name)
        actions.button("Make this the table of patients", lambda: swap(state.tab().confirming))
        if dataset.tables[name]:
            actions.button("Remove this table", remove)
