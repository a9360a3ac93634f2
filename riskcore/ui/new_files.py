"""Uploading new patients for a trained study, and matching their names and levels to the model's."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

import streamlit as st

from riskcore.editing.files import sorted_out
from riskcore.errors import InputError
from riskcore.inputs.levels import same_word
from riskcore.inputs.marks import check_values
from riskcore.inputs.schema import NO_MAPPING, SAME_UNIT, FileMapping, tests_in
from riskcore.inputs.table import Table, apply_schema, expected_columns
from riskcore.preparation.further import Join
from riskcore.reading.cells import Cells, Column
from riskcore.reading.options import ReadOptions
from riskcore.reading.units import DAYS_IN, in_unit
from riskcore.reading.words import is_missing, tidy
from riskcore.study.new_cohort import Selection, with_roles
from riskcore.study.new_file import read_new
from riskcore.study.study import Study
from riskcore.text import counted, number_text, quoted
from riskcore.ui import actions, draw, fields, opening, state
from riskcore.ui.reading import Loose, layout_form, open_questions, questions
from riskcore.ui.state import Bound
from riskcore.workspace.importing import identifier_column
from riskcore.workspace.project import Project
from riskcore.workspace.standing import Standing

_MOST_MATCHES = 60
_MISSING = "\0missing"
_FEW_VALUES = 8
_TO_MATCH = ("unknown_level", "rare_level", "new_grade", "other_letter", "unreadable", "mapped")


@dataclass(frozen=True)
class NewFile:
    id: str
    name: str
    cells: Cells
    mapping: FileMapping
    table: Table
    identifier: str | None  # the column that seems to name the patients


def upload(
    opened: Standing, label: str, key: str, required: list[str], optional: list[str]
) -> NewFile | None:
    """Reads a file for the model. What the user matches is kept for the project's later files."""
    study = opened.study
    preparation = study.settings.preparation
    further = preparation.further if required else []
    if further:
        names = quoted(dict.fromkeys(step.table for step in further), " and ")
        files = opening.uploader_of_several(
            f"{label}. Add the table {draw.literal(names)} too", key, adding=True
        )
    else:
        files = list(filter(None, [opening.uploader(label, key)]))
    if not files:
        state.hold(f"cells:{key}", None)
        return None
    mapping = opened.info.mapping
    file_id = opening.id_of(files)
    loose = Loose(file_id)
    options = loose.options
    asked = (
        file_id,
        options,
        expected_columns(study.schema, mapping),
        bool(further) and (study.key, study.schema, preparation, mapping),
    )
    try:
        if (cached := state.held(f"cells:{key}", cast(Any, None))) is None or cached[0] != asked:
            given = sorted_out([each.as_table for each in files], further)
            if spare := [
                name for name in given.tables if name not in (step.table for step in further)
            ]:
                raise InputError(
                    f"The model has no use for {quoted(spare)}. Remove it, or name its file "
                    "after one of the model's tables."
                )
            cells = read_new(study, given.data, given.tables if further else None, options, mapping)
            state.hold(f"cells:{key}", cached := (asked, cells, given.name))
        table, misfit = _converted(study, cached[1], mapping)
    except InputError as error:
        actions.warn(error)
        layout_form(options, loose.apply, file_id)
        _match_keys(opened, files, options, key)
        _forget_button(opened.project, mapping, key)
        return None
    _, cells, file_name = cached
    if misfit:
        draw.say(misfit, "warning")
    lacking = [
        name for name in preparation.sources(required, table.inputs) if name not in table.sources
    ]
    if tables := list(dict.fromkeys(filter(None, map(study.scorer.table_of, lacking)))):
        draw.say(
            f"Add the table {quoted(tables)} above, or use a file that already has its columns.",
            "warning",
        )
    if own := [name for name in lacking if not study.scorer.table_of(name)]:
        draw.say(
            f"The file lacks {quoted(own)}. Say which of its columns to use, or add them.",
            "warning",
        )
    placing = [*study.settings.recipe.placing, *(name for step in further for name in step.needs)]
    wanted = [
        name
        for name in dict.fromkeys(
            [*preparation.sources([*required, *optional], table.inputs), *optional, *placing]
        )
        if name in study.schema.inputs and study.scorer.table_of(name) not in tables
    ]
    _match_columns(opened.project, table, wanted, key, bool(own))
    _match_levels(opened.project, table, wanted, mapping, key)
    _match_tests(opened.project, cells, further, mapping, key)
    _forget_button(opened.project, mapping, key)
    if study.question.time in optional and study.question.time in table.frame:
        mapping = replace(mapping, time_unit=_time_unit(study, table, file_id))
    step = preparation.follow_up
    dated = with_roles(study, table, [study.question.date, *(step.needs if step else ())])
    questions(open_questions(dated), options, loose.apply, key)
    with st.expander("How the file was read"):
        layout_form(options, loose.apply, file_id, cells)
    identifier = None
    with suppress(InputError):
        identifier = identifier_column(study, table)
    return (
        None
        if lacking or misfit
        else NewFile(file_id, file_name, cells, mapping, table, identifier)
    )


def _match_keys(
    opened: Standing, files: list[opening.File], options: ReadOptions, key: str
) -> None:
    """Lets a key or an origin be matched, since no table can be joined without them."""
    study, mapping = opened.study, opened.info.mapping
    if further := study.settings.preparation.further:
        with suppress(InputError):
            main = sorted_out([each.as_table for each in files], further)
            table = apply_schema(
                study.schema, read_new(study, main.data, None, options, mapping), mapping
            )
            needed = list(dict.fromkeys(name for step in further for name in step.needs))
            _match_columns(opened.project, table, needed, key, urgent=True)


def selection(table: Table, file_id: str) -> Selection:
    """Offers to switch off each of training's conditions that leaves rows of this file out."""
    failed = {each: int(rows.sum()) for each, rows in table.outside.items() if rows.any()}
    if not failed:
        return Selection()
    draw.heading("Which rows to validate on")
    left_out = fields.tick(
        "Validate on the rows left out, and not on those kept",
        state.draft(f"left:{file_id}", False),
    )
    off = [
        condition
        for condition, count in failed.items()
        if not fields.tick(
            f"Apply training's condition {condition}, which leaves out {counted(count, 'row')}",
            state.draft(f"keep:{file_id}:{condition}", True),
        )
    ]
    return Selection(tuple(off), left_out)


def _converted(study: Study, cells: Cells, mapping: FileMapping) -> tuple[Table, str]:
    """Where the mapped levels do not fit the file, gives the reason and a table without them."""
    try:
        return apply_schema(study.schema, cells, mapping), ""
    except InputError as error:
        return apply_schema(
            study.schema, cells, replace(mapping, levels={})
        ), actions.in_page_words(error)


def _change(project: Project, change: Callable[[FileMapping], FileMapping]) -> None:
    """Starts from what is stored now, so that two tabs do not undo each other's choices."""
    project.remember(change(project.info().mapping))


def _match_columns(
    project: Project, table: Table, wanted: list[str], key: str, urgent: bool
) -> None:
    spare = [column.name for name, column in table.sources.items() if name not in table.inputs]
    mapped = {
        name: table.sources[name].name
        for name in wanted
        if name in table.sources
        and any(n.column == name and n.code == "mapped_column" for n in table.cells.notices)
    }
    names = [name for name in wanted if name in mapped or (spare and name not in table.sources)]

    def match(name: str, old: str | None) -> None:
        _change(project, lambda stored: stored.with_column(old, name))

    if names:
        with st.expander("Match columns", urgent or bool(mapped)), st.container(horizontal=True):
            for name in names[:_MOST_MATCHES]:
                choices = [*spare, *filter(None, [mapped.get(name)])]
                tied = Bound(f"{key}:map:{name}", mapped.get(name), partial(match, name))
                fields.choice(name, choices, tied, blank="Not in the file", width=220)


def _values_to_match(table: Table, name: str, asked: bool) -> list[str]:
    """Lists a column's doubtful values or, if it has few, all of them: its 1 may not be the model's."""
    column = table.sources[name]
    input = table.inputs[name]
    marks = [mark for mark in table.marks if mark.input.name == name]
    doubtful = [
        text
        for mark in marks + check_values(input, table.frame[name], column)
        if mark.code in _TO_MATCH and mark.texts is not None
        for text in mark.texts.unique()[:_MOST_MATCHES].to_pylist()
    ]
    if (doubtful or asked) and (input.levels or input.grades):
        texts = column.distinct()[0]
        if len(texts) <= _FEW_VALUES or not doubtful:
            doubtful = [column.codes.get(text, text) for text in texts]
    return sorted(
        {same_word(text): tidy(text) for text in doubtful if text and not is_missing(text)}.values()
    )


def _match_levels(
    project: Project, table: Table, wanted: list[str], mapping: FileMapping, key: str
) -> None:
    """Offers the model's levels for each value that is unknown, mapped, or in a column that the user picks."""
    inputs = {name: table.inputs[name] for name in wanted if name in table.inputs}
    picked = state.draft(f"{key}:recode", None)
    found = [
        (name, text)
        for name in inputs
        for text in _values_to_match(
            table, name, name == picked.value or bool(mapping.levels_of(table.sources[name]))
        )
    ]

    def match(column: Column, old: str, new: str | None) -> None:
        level = new and new.removesuffix(_MISSING)
        _change(project, lambda stored: stored.with_level(column, old, level))

    with st.expander("Match values", expanded=bool(found)), st.container(horizontal=True):
        for name, old in found[:_MOST_MATCHES]:
            column = table.sources[name]
            chosen = {same_word(k): v or _MISSING for k, v in mapping.levels_of(column).items()}
            mapped = chosen.get(same_word(old))
            levels = inputs[name].levels or map(number_text, inputs[name].grades)
            fields.choice(
                f"“{old[:40]}” in {name}",
                list(dict.fromkeys([*levels, _MISSING, *filter(None, [mapped])])),
                Bound(f"{key}:level:{column.name}:{old}", mapped, partial(match, column, old)),
                lambda level: "(missing)" if level == _MISSING else level,
                blank="Leave as it is",
                width=220,
            )
        fields.choice(
            "A column that is coded otherwise",
            [name for name, input in inputs.items() if input.levels or input.grades],
            picked,
            blank="None",
            width=260,
        )


def _match_tests(
    project: Project, cells: Cells, steps: list[Join], mapping: FileMapping, key: str
) -> None:
    """Offers a table's unknown tests for each of the model's that it lacks."""

    def listed(code: str, table: str) -> list[str]:
        found = (
            n.values["all"] for n in cells.notices if n.code == code and n.values["table"] == table
        )
        return [name for names in found if isinstance(names, tuple) for name in names]

    def match(table: str, was: str | None, test: str, old: str | None) -> None:
        def change(stored: FileMapping) -> FileMapping:
            stored = stored.with_level(tests_in(table), was, None) if was else stored
            return stored.with_level(tests_in(table), old, test) if old else stored

        _change(project, change)

    for table in dict.fromkeys(step.table for step in steps):
        mapped = {new: old for old, new in mapping.tests_of(table).items()}
        spare, absent = listed("tests_new", table), listed("tests_absent", table)
        if mapped or (spare and absent):
            with (
                st.expander(draw.literal(f"Match the tests in {table}"), True),
                st.container(horizontal=True),
            ):
                for test in sorted({*mapped, *absent})[:_MOST_MATCHES]:
                    was = mapped.get(test)
                    tied = Bound(
                        f"{key}:test:{table}:{test}", was, partial(match, table, was, test)
                    )
                    fields.choice(
                        test,
                        [*spare, *filter(None, [was])],
                        tied,
                        blank="Not in the table",
                        width=220,
                    )


def _forget_button(project: Project, mapping: FileMapping, key: str) -> None:
    if mapping.columns or any(mapping.levels.values()):
        with st.container(horizontal=True, vertical_alignment="center"):
            forget = partial(project.remember, NO_MAPPING)
            actions.button("Forget the mapping", forget, f"{key}:forget")
            draw.say(
                "This project remembers what you match, and applies it to later files too.", "small"
            )


def _time_unit(study: Study, table: Table, file_id: str) -> str:
    name = str(study.question.time)
    own = study.schema[name].unit
    stated = next((mark.column_unit for mark in table.marks if mark.input.name == name), "")
    others = [unit for unit in DAYS_IN if unit != own and in_unit(1, unit, own)]
    chosen = fields.choice(
        "Unit of follow-up in this file",
        [SAME_UNIT, *others],
        state.draft(f"unit:{file_id}", None),
        lambda unit: f"Same as the model{f' ({own})' * bool(own)}" if unit == SAME_UNIT else unit,
        blank=f"Assumed: {stated or own or 'as in training'}",
        width=340,
    )
    return chosen or ""
