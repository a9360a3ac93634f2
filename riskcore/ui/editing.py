"""Widgets that edit a project's stored settings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from riskcore.cohort.conditions import SYMBOLS, Condition
from riskcore.cohort.values import as_levels
from riskcore.errors import InputError
from riskcore.reading.table import Table
from riskcore.study.settings import Settings
from riskcore.ui import state
from riskcore.workspace.project import Project


@dataclass(frozen=True)
class Editor:
    project: Project
    settings: Settings

    def change(self, part: str | None, **values: Any) -> None:
        """`part` names a member of the settings, or is None for the settings themselves."""

        def changed(old: Settings) -> Settings:
            return replace(
                old, **({part: replace(getattr(old, part), **values)} if part else values)
            )

        self.project.change_settings(changed)

    def field(
        self,
        part: str | None,
        name: str,
        shown: Callable[[Any], Any] = lambda x: x,
        stored: Callable[[Any], Any] = lambda x: x,
    ) -> dict[str, Any]:
        """Arguments that tie a widget to one setting."""
        value = getattr(getattr(self.settings, part) if part else self.settings, name)
        return state.bound(
            f"{part}.{name}", shown(value), lambda new: self.change(part, **{name: stored(new)})
        )

    def column(self, label: str, name: str, options: Sequence[str], help_text: str) -> None:
        """An optional column of the question."""
        chosen = getattr(self.settings.question, name)
        choices = list(dict.fromkeys([*options, *filter(None, [chosen])]))
        st.selectbox(
            label, choices, None, help=help_text, placeholder="None", **self.field("question", name)
        )


def condition_form(table: Table, columns: Sequence[str], key: str) -> Callable[[], Condition]:
    """Three widgets in a row. The result builds the condition, or says what is lacking."""
    first, second, third = st.columns([3, 2, 2])
    name = first.selectbox(
        "Column", columns, None, key=f"{key}-column", placeholder="Choose a column"
    )
    numeric = name is None or table.frame[name].dtype.kind == "f"
    flag = name is not None and table.column(name).kind == "binary"
    operators = (
        [">=", "<", ">", "<=", "==", "!=", "missing"]
        if numeric and not flag
        else ["==", "!=", "missing"]
    )
    operator: Any = second.selectbox(
        "Test", operators, format_func=SYMBOLS.__getitem__, key=f"{key}-test-{name}"
    )
    value: float | str | None
    if name is None or (numeric and not flag):
        value = third.number_input(
            "Value", value=None, format="%g", disabled=operator == "missing", key=f"{key}-number"
        )
    else:
        level = third.selectbox(
            "Value",
            as_levels(table.frame[name])[1][:1000],
            None,
            disabled=operator == "missing",
            key=f"{key}-level-{name}",
        )
        value = float(level) if numeric and level is not None else level

    def build() -> Condition:
        if name is None or (value is None and operator != "missing"):
            raise InputError("Choose a column, a test and a value.")
        return Condition(name, operator, value)

    return build
