"""Matching a new file's names, values and tests to the model's. The project remembers each match."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from riskcore.inputs.levels import same_word
from riskcore.inputs.marks import check_values
from riskcore.inputs.schema import NO_MAPPING, FileMapping, tests_in
from riskcore.inputs.table import Table
from riskcore.preparation.table_steps import Join
from riskcore.sources.cells import Cells, Column
from riskcore.sources.normalisation import is_missing, tidy
from riskcore.text import number_text
from riskcore.ui import state
from riskcore.ui.state import Bound
from riskcore.ui.widgets import actions, draw, fields
from riskcore.workspace.project import Project

_MOST_MATCHES = 60
_MISSING = "\0missing"
_FEW_VALUES = 8
_TO_MATCH = (
    *("unknown_level", "rare_level", "unnamed_level", "new_grade"),
    *("other_letter", "code_or_label", "unreadable", "mapped"),
)


def _change(project: Project, change: Callable[[FileMapping], FileMapping]) -> None:
    """Starts from what is stored now, so that two tabs do not undo each other's choices."""
    project.remember(change(project.mapping()))


def match_columns(
    project: Project, table: Table, wanted: list[str], key: str, urgent: bool
) -> None:
    spare = [column.name for name, column in table.sources.items() if name not in table.inputs]
    renamed = {each.column for each in table.cells.notices if each.code == "mapped_column"}
    mapped = {n: table.sources[n].name for n in wanted if n in table.sources and n in renamed}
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
    distinct = {same_word(text): tidy(text) for text in doubtful if text and not is_missing(text)}
    return sorted(distinct.values())


def match_levels(
    project: Project, table: Table, wanted: list[str], mapping: FileMapping, key: str
) -> None:
    """Offers the model's levels for each value that is unknown, mapped, or in a column that the user picks."""
    inputs = {name: table.inputs[name] for name in wanted if name in table.inputs}
    picked = state.draft(f"{key}:recode", None)
    found = []
    for name in inputs:
        asked = name == picked.value or bool(mapping.levels_of(table.sources[name]))
        found += [(name, text) for text in _values_to_match(table, name, asked)]

    def match(column: Column, old: str, new: str | None) -> None:
        level = new and new.removesuffix(_MISSING)
        _change(project, lambda stored: stored.with_level(column, old, level))

    with st.expander("Match values", expanded=bool(found)), st.container(horizontal=True):
        for name, old in found[:_MOST_MATCHES]:
            column = table.sources[name]
            chosen = {same_word(k): v or _MISSING for k, v in mapping.levels_of(column).items()}
            mapped = chosen.get(same_word(old))
            levels = inputs[name].levels or map(number_text, inputs[name].grades)
            offered = fields.including([*levels, _MISSING], mapped)
            words = {level: "(missing)" if level == _MISSING else level for level in offered}
            tied = Bound(f"{key}:level:{column.name}:{old}", mapped, partial(match, column, old))
            fields.choice(f"“{old[:40]}” in {name}", words, tied, blank="Leave as it is", width=220)
        coded = [name for name, input in inputs.items() if input.levels or input.grades]
        fields.choice("A column that is coded otherwise", coded, picked, blank="None", width=260)


def match_tests(
    project: Project, cells: Cells, steps: list[Join], mapping: FileMapping, key: str
) -> None:
    """Offers a table's unknown tests for each of the model's that it lacks."""

    def listed(code: str, table: str) -> list[str]:
        notices = (n for n in cells.notices if n.code == code and n.values["table"] == table)
        found = (each.values["all"] for each in notices)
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
            title = draw.literal(f"Match the tests in {table}")
            with st.expander(title, True), st.container(horizontal=True):
                for test in sorted({*mapped, *absent})[:_MOST_MATCHES]:
                    was = mapped.get(test)
                    save = partial(match, table, was, test)
                    tied = Bound(f"{key}:test:{table}:{test}", was, save)
                    choices = [*spare, was] if was else spare
                    fields.choice(test, choices, tied, blank="Not in the table", width=220)


def forget_button(project: Project, mapping: FileMapping, key: str) -> None:
    if mapping.columns or any(mapping.levels.values()):
        with st.container(horizontal=True, vertical_alignment="center"):
            forget = partial(project.remember, NO_MAPPING)
            actions.button("Forget the mapping", forget, f"{key}:forget")
            draw.small("This project remembers what you match, and applies it to later files too.")
