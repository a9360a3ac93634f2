"""Widgets that edit a project's stored settings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from riskcore.errors import InputError
from riskcore.inputs.conditions import SYMBOLS, Condition
from riskcore.inputs.table import Table
from riskcore.inputs.values import as_levels
from riskcore.models.registry import MODELS
from riskcore.study.settings import Settings
from riskcore.ui import state
from riskcore.workspace.project import Project


def _part(settings: Settings, part: str | None) -> Any:
    return settings if part is None else settings.options.get(part) or getattr(settings, part)


@dataclass(frozen=True)
class Editor:
    project: Project
    settings: Settings

    def change(self, part: str | None, **values: Any) -> None:
        """Saves values in `part`: a member of the settings, a model's key, or None for the settings themselves."""

        def changed(old: Settings) -> Settings:
            new = replace(_part(old, part), **values)
            if part in MODELS:
                return old.with_options(MODELS[part], new)
            return replace(old, **{part: new}) if part else new

        self.project.change_settings(changed)

    def field(
        self,
        part: str | None,
        name: str,
        shown: Callable[[Any], Any] = lambda x: x,
        stored: Callable[[Any], Any] = lambda x: x,
    ) -> dict[str, Any]:
        """Arguments that tie a widget to one setting."""
        value = getattr(_part(self.settings, part), name)
        return state.bound(
            f"{part}.{name}", shown(value), lambda new: self.change(part, **{name: stored(new)})
        )

    def column(self, label: str, name: str, options: Sequence[str], help_text: str) -> None:
        """Draws the choice of an optional column of the question."""
        chosen = getattr(self.settings.question, name)
        choices = list(dict.fromkeys([*options, *filter(None, [chosen])]))
        st.selectbox(
            label, choices, None, help=help_text, placeholder="None", **self.field("question", name)
        )


def condition_form(table: Table, columns: Sequence[str], key: str) -> Callable[[], Condition]:
    """Draws three widgets in a row. The result builds their condition, or says what is lacking."""
    first, second, third = st.columns([3, 2, 2])
    name = first.selectbox(
        "Column", columns, None, key=f"{key}-column", placeholder="Choose a column"
    )
    numeric = name is None or table.frame[name].dtype.kind == "f"
    flag = name is not None and table.kinds[name] == "binary"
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
