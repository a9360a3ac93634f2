"""Uploading new patients for a trained study, with any further tables."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import streamlit as st

from riskcore.editing import typed
from riskcore.editing.files import sorted_out
from riskcore.errors import InputError
from riskcore.inputs.labels import Labels
from riskcore.inputs.schema import SAME_UNIT, FileMapping
from riskcore.inputs.table import Table, apply_schema, expected_columns
from riskcore.monitoring.imports import identifier_column
from riskcore.monitoring.version_in_use import VersionInUse
from riskcore.preparation.table_steps import Join
from riskcore.scoring.new_file import read_new
from riskcore.sources.cells import Cells
from riskcore.sources.normalisation import name_key
from riskcore.sources.options import ReadOptions
from riskcore.sources.units import DAYS_IN, in_unit
from riskcore.study.doubts.of_values import of_reading
from riskcore.study.external.new_cohort import RowChoice, own_score, own_weight, with_roles
from riskcore.study.settings import Settings
from riskcore.study.study import Study
from riskcore.text import counted, quoted
from riskcore.ui import state
from riskcore.ui.home import start
from riskcore.ui.new_data import matching
from riskcore.ui.widgets import actions, draw, fields
from riskcore.ui.widgets.doubts import Doubts, edit_for
from riskcore.ui.widgets.file_options import UploadOptions, layout_form


@dataclass(frozen=True)
class NewFile:
    id: str
    name: str
    cells: Cells
    mapping: FileMapping
    table: Table
    identifier: str | None  # the column that seems to name the patients


def upload(
    opened: VersionInUse, label: str, key: str, required: list[str], optional: list[str]
) -> NewFile | None:
    """Reads a file for the model. What the user matches is kept for the project's later files."""
    study = opened.study
    preparation = study.settings.preparation
    further = preparation.further if required else []
    if further:
        names = quoted(dict.fromkeys(step.table for step in further), " and ")
        label += f". Add the table {draw.literal(names)} too"
        files = start.uploader_of_several(label, key, adding=True)
    else:
        files = list(filter(None, [start.uploader(label, key)]))
    if not files:
        state.hold(f"cells:{key}", None)
        return None
    mapping = opened.info.mapping
    file_id = start.id_of(files)
    reading = UploadOptions(file_id)
    options = reading.options
    joined_by = (study.key, study.schema, preparation, mapping) if further else None
    asked = (file_id, options, expected_columns(study.schema, mapping), joined_by)
    try:
        read = partial(_read, study, files, further, options, mapping)
        cells, file_name = state.computed(f"cells:{key}", asked, read)
        table, misfit = _converted(study, cells, mapping)
    except InputError as error:
        actions.warn(error)
        layout_form(options, reading.apply, file_id)
        _match_keys(opened, files, options, key)
        matching.forget_button(opened.project, mapping, key)
        return None
    if misfit:
        draw.warning(misfit)
    lacking = [n for n in preparation.sources(required, table.inputs) if n not in table.sources]
    if tables := list(dict.fromkeys(filter(None, map(study.scorer.table_of, lacking)))):
        draw.warning(
            f"Add the table {quoted(tables)} above, or use a file that already has its columns."
        )
    if own := [name for name in lacking if not study.scorer.table_of(name)]:
        draw.warning(f"The file lacks {quoted(own)}. Say which of its columns to use, or add them.")
    placing = [*study.settings.recipe.placing, *(name for step in further for name in step.needs)]
    placing += study.scorer.bounding if required else []
    sources = preparation.sources([*required, *optional], table.inputs)
    known = (n for n in dict.fromkeys([*sources, *optional, *placing]) if n in study.schema.inputs)
    wanted = [name for name in known if study.scorer.table_of(name) not in tables]
    matching.match_columns(opened.project, table, wanted, key, bool(own))
    matching.match_levels(opened.project, table, wanted, mapping, key)
    matching.match_tests(opened.project, cells, further, mapping, key)
    matching.forget_button(opened.project, mapping, key)
    if study.question.time in optional and study.question.time in table.frame:
        mapping = replace(mapping, time_unit=_time_unit(study, table, file_id))
    step = preparation.follow_up
    dates = [study.question.date, *(step.needs if step else ())]
    ask_order_of_dates(study, table, dates, file_id, key)
    with st.expander("How the file was read"):
        layout_form(options, reading.apply, file_id, cells)
    identifier = None
    with suppress(InputError):
        identifier = identifier_column(study, table)
    if lacking or misfit:
        return None
    return NewFile(file_id, file_name, cells, mapping, table, identifier)


def _read(
    study: Study,
    files: list[start.File],
    further: list[Join],
    options: ReadOptions,
    mapping: FileMapping,
) -> tuple[Cells, str]:
    given = sorted_out([each.as_table for each in files], further)
    if spare := [name for name in given.tables if name not in (step.table for step in further)]:
        raise InputError(
            f"The model has no use for {quoted(spare)}. Remove it, or name its file "
            "after one of the model's tables."
        )
    tables = given.tables if further else None
    return read_new(study.scorer, given.data, tables, options, mapping), given.name


def ask_order_of_dates(
    study: Study, table: Table, names: list[str | None], file_id: str, key: str
) -> bool:
    """Says whether any of these columns waits for the answer."""
    reading = UploadOptions(file_id)
    dated = with_roles(study, table, names)
    doubts = of_reading(dated, Settings(reading.options), dated.inputs)
    asked = [each for each in doubts if each.found.code == "date_order"]
    Doubts(Labels({}), f"{key}:dates", lambda *chosen: reading.apply(edit_for(*chosen))).show(asked)
    return bool(asked)


def _match_keys(
    opened: VersionInUse, files: list[start.File], options: ReadOptions, key: str
) -> None:
    """Lets a key or an origin be matched, since no table can be joined without them."""
    study, mapping = opened.study, opened.info.mapping
    if further := study.settings.preparation.further:
        with suppress(InputError):
            main = sorted_out([each.as_table for each in files], further)
            cells = read_new(study.scorer, main.data, None, options, mapping)
            table = apply_schema(study.schema, cells, mapping)
            needed = list(dict.fromkeys(name for step in further for name in step.needs))
            matching.match_columns(opened.project, table, needed, key, urgent=True)


def selection(table: Table, file_id: str) -> RowChoice:
    """Offers to switch off each of training's conditions that leaves rows of this file out."""
    failed = {each: int(rows.sum()) for each, rows in table.outside.items() if rows.any()}
    if not failed:
        return RowChoice()
    draw.heading("Which rows to validate on")
    label = "Validate on the rows left out, and not on those kept"
    left_out = fields.tick(label, state.draft(f"left:{file_id}", False))
    off = []
    for condition, count in failed.items():
        label = f"Apply training's condition {condition}, which leaves out {counted(count, 'row')}"
        if not fields.tick(label, state.draft(f"keep:{file_id}:{condition}", True)):
            off.append(condition)
    return RowChoice(tuple(off), left_out)


def sampling(study: Study, table: Table, file_id: str, rows: RowChoice) -> RowChoice:
    """Asks how this file was sampled. It need not have been as training's was."""
    own = own_weight(study, table)
    label = "Were these patients sampled, as in a case-control study or a survey?"
    with st.expander(label, expanded=study.question.is_sampled), st.container(horizontal=True):
        prevalence = ""
        if not study.question.time:
            label, example = "Prevalence in their population (%)", "such as: 5, or 3 in 1000"
            bound = state.draft(f"prevalence:{file_id}", "")
            prevalence = fields.text(label, bound, placeholder=example, width=300)
        names, chosen = _other_columns(study, table, own), state.draft(f"weight:{file_id}", own)
        weight = fields.choice("Column of sampling weights", names, chosen, blank="None", width=300)
    return replace(rows, prevalence=typed.prevalence(prevalence), weight=weight or "")


def existing_score(study: Study, table: Table, file_id: str, rows: RowChoice) -> RowChoice:
    """Asks which column, if any, is an existing score to compare with."""
    own = own_score(study, table)
    if not (names := _other_columns(study, table, own)):
        return rows
    with st.expander("Compare with an existing score", expanded=bool(own)):
        bound = state.draft(f"score:{file_id}", own)
        score = fields.choice("Column of the existing score", names, bound, blank="None", width=300)
    return replace(rows, score=score or "")


def _other_columns(study: Study, table: Table, own: str | None) -> list[str]:
    """The file's columns that are no input, after the one that has this role already."""
    spare = (name for name in table.sources if name not in study.schema.inputs)
    return [*filter(None, [own]), *(n for n in spare if name_key(n) != name_key(own or ""))]


def _converted(study: Study, cells: Cells, mapping: FileMapping) -> tuple[Table, str]:
    """Where the mapped levels do not fit the file, gives the reason and a table without them."""
    try:
        return apply_schema(study.schema, cells, mapping), ""
    except InputError as error:
        return apply_schema(study.schema, cells, replace(mapping, levels={})), error.without_flags


def _time_unit(study: Study, table: Table, file_id: str) -> str:
    name = str(study.question.time)
    own = study.schema[name].unit
    stated = next((mark.column_unit for mark in table.marks if mark.input.name == name), "")
    units = {SAME_UNIT: f"Same as the model ({own})" if own else "Same as the model"}
    units |= {unit: unit for unit in DAYS_IN if unit != own and in_unit(1, unit, own)}
    bound = state.draft(f"unit:{file_id}", None)
    blank = f"Assumed: {stated or own or 'as in training'}"
    chosen = fields.choice("Unit of follow-up in this file", units, bound, blank=blank, width=340)
    return chosen or ""
