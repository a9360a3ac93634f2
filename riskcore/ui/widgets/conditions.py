"""The three fields that make a condition."""

from collections.abc import Callable, Sequence

import streamlit as st

from riskcore.editing import typed
from riskcore.errors import InputError
from riskcore.inputs.conditions import SYMBOLS, Condition, Operator, iso_date
from riskcore.inputs.table import Table
from riskcore.inputs.values import as_levels
from riskcore.ui import state
from riskcore.ui.widgets import fields

_MOST_LEVELS = 1000


def condition_form(
    table: Table, columns: Sequence[str], label: Callable[[str], str], key: str
) -> Callable[[], Condition]:
    """Draws the fields in a row. The result builds their condition, or says what is lacking."""
    first, second, third = st.columns([3, 2, 2])
    with first:
        bound = state.draft(f"{key}:column", None)
        name = fields.choice("Column", columns, bound, label, placeholder="Choose a column")
    numeric = name is None or table.frame[name].dtype.kind == "f"
    dated = name is not None and table.inputs[name].kind == "date"
    measured = dated or (numeric and (name is None or table.kinds[name] != "binary"))
    operators: list[Operator] = ["==", "!=", "missing"]
    operators = [">=", "<", ">", "<=", *operators] if measured else operators
    with second:
        test = fields.one_of("Test", operators, f"{key}:test", SYMBOLS.__getitem__)
    with third:
        unused = test == "missing"
        text: str | None
        if name is None or measured:
            typing = state.draft(f"{key}:value", "")
            example = "2024-01-31" if dated else ""
            text = fields.text("Value", typing, disabled=unused, placeholder=example)
        else:
            levels = as_levels(table.frame[name])[1][:_MOST_LEVELS]
            bound = state.draft(f"{key}:level", None)
            text = fields.choice("Value", levels, bound, disabled=unused)

    def build() -> Condition:
        if name is None or not (text or unused):
            raise InputError("Choose a column, a test and a value.")
        if dated and not (unused or iso_date(text or "")):
            raise InputError("Write the date with the year first, as in 2024-01-31.")
        value = None if unused or not text else typed.number(text) if numeric else text
        return Condition(name, test, value)

    return build


def clear(key: str) -> None:
    state.clear(*(f"{key}:{part}" for part in ("column", "test", "value", "level")))
