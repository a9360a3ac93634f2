"""Widgets for how a file is read."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st

from riskcore.errors import InputError
from riskcore.inputs.table import Table
from riskcore.inputs.values import as_levels
from riskcore.reading.cells import Cells
from riskcore.reading.delimited import SEPARATORS
from riskcore.reading.options import ReadOptions
from riskcore.reading.words import tidy
from riskcore.report.wording import worded
from riskcore.ui import draw, state

Save = Callable[[ReadOptions], object]

_ENCODINGS = [
    "utf-8",
    "utf-16",
    "cp1252",
    "cp1250",
    "cp1251",
    "cp1253",
    "cp1254",
    "mac-roman",
    "shift-jis",
    "gbk",
]
_KINDS = {"number": "Number", "category": "Category", "date": "Date", "text": "Text, as written"}
_MOST_QUESTIONS_IN_VIEW = 3


def layout_form(options: ReadOptions, save: Save, key: str, cells: Cells | None = None) -> None:
    found = cells.options if cells else ReadOptions()

    def field(
        name: str, value: object, stored: Callable[[Any], Any] = lambda x: x
    ) -> dict[str, Any]:
        return state.bound(
            f"{key}.{name}", value, lambda new: save(replace(options, **{name: stored(new)}))
        )

    def automatic(value: object) -> str:
        return "Automatic" if value is None else f"Automatic: {value}"

    first, second, third = st.columns(3)
    if cells and cells.sheets:
        first.selectbox(
            "Sheet",
            cells.sheets,
            None,
            placeholder=automatic(found.sheet),
            **field("sheet", options.sheet),
        )
    else:
        encodings = list(dict.fromkeys([*_ENCODINGS, *filter(None, [options.encoding])]))
        first.selectbox(
            "Encoding",
            encodings,
            None,
            accept_new_options=True,
            placeholder=automatic(found.encoding),
            **field("encoding", options.encoding),
        )
        separators = list(dict.fromkeys([*SEPARATORS, *filter(None, [options.separator])]))
        second.selectbox(
            "Separator",
            separators,
            None,
            lambda mark: SEPARATORS.get(mark, mark),
            placeholder=automatic(SEPARATORS.get(found.separator or "")),
            **field("separator", options.separator),
        )
    third.selectbox(
        "Decimal mark",
        [".", ","],
        None,
        {".": "point", ",": "comma"}.__getitem__,
        placeholder="Automatic",
        **field("decimal", options.decimal),
    )
    first.number_input(
        "Header row",
        0,
        10_000,
        None,
        placeholder=automatic(found.header_row),
        help="0 if there is no header.",
        **field("header_row", options.header_row),
    )
    second.multiselect(
        "More markers of a missing value",
        options.missing,
        accept_new_options=True,
        placeholder="Type one, such as 999",
        **field("missing", list(options.missing), tuple),
    )


def column_form(table: Table, options: ReadOptions, save: Save) -> None:
    name = st.selectbox(
        "Column to change", list(table.frame.columns), None, placeholder="Choose a column"
    )
    if name is None:
        return
    chosen = options.column(name)
    column = table.inputs[name]

    def field(
        part: str, value: object, stored: Callable[[Any], Any] = lambda x: x
    ) -> dict[str, Any]:
        return state.bound(
            f"{name}.{part}",
            value,
            lambda new: save(options.with_column(name, **{part: stored(new)})),
        )

    first, second, third = st.columns(3)
    kind = "number" if chosen.kind == "flag" else chosen.kind
    first.selectbox(
        "Kind",
        list(_KINDS),
        None,
        _KINDS.__getitem__,
        placeholder=f"Automatic: {table.kinds[name]}",
        **field("kind", kind),
    )
    second.text_input(
        "Label", placeholder=column.label or name, **field("label", chosen.label, tidy)
    )
    third.text_input("Unit", placeholder=column.unit, **field("unit", chosen.unit, tidy))
    first.multiselect(
        "Values that mean missing",
        chosen.missing,
        accept_new_options=True,
        placeholder="Type one",
        **field("missing", list(chosen.missing), tuple),
    )
    second.text_input(
        "Read blank cells as",
        placeholder="Missing",
        **field("blank_as", chosen.blank_as or "", lambda text: tidy(text) or None),
    )
    if column.kind in ("date", "text"):
        orders = {True: "Day first", False: "Month first"}
        third.selectbox(
            "Order in dates",
            list(orders),
            None,
            orders.__getitem__,
            placeholder="Automatic",
            **field("day_first", chosen.day_first),
        )
    if (
        len(levels := as_levels(table.frame[name].iloc[:100_000])[1]) <= 1000
        and column.kind != "date"
    ):
        _merge_form(name, levels, options, save)


def _merge_form(name: str, levels: list[str], options: ReadOptions, save: Save) -> None:
    merged = options.column(name).merge
    first, second, third = st.columns(3, vertical_alignment="bottom")
    chosen = first.multiselect("Levels to merge", levels, key=f"merge-{name}-{len(merged)}")
    new = tidy(second.text_input("Name of the merged level", key=f"merged-{name}-{len(merged)}"))

    def merge() -> None:
        if not chosen or not new:
            raise InputError("Choose the levels to merge, and give the merged level a name.")
        earlier = {old: new if level in chosen else level for old, level in merged.items()}
        save(options.with_column(name, merge=earlier | dict.fromkeys(chosen, new)))

    third.button("Merge", on_click=state.guarded(merge))
    if merged:
        draw.say(
            "Merged so far: " + "; ".join(f"{old} → {level}" for old, level in merged.items()),
            "small",
        )
        st.button(
            "Undo the merges", on_click=state.guarded(save, options.with_column(name, merge={}))
        )


def questions(table: Table, options: ReadOptions, save: Save, ignored: list[str]) -> None:
    """Asks the table's questions about every column but the `ignored` ones."""
    asked = [each for each in table.suggestions if each.notice.column not in ignored]

    def ask(start: int, stop: int) -> None:
        for index, suggestion in enumerate(asked[start:stop], start):
            text, buttons = st.columns([3, 1], vertical_alignment="center")
            with text:
                draw.say(worded(suggestion.notice), "warning")
            for answer, chosen in suggestion.answers.items():
                changed = replace(
                    options, columns=options.columns | {str(suggestion.notice.column): chosen}
                )
                buttons.button(
                    draw.literal(answer),
                    key=f"answer-{index}-{answer}",
                    on_click=state.guarded(save, changed),
                    width="stretch",
                )

    codes = Counter(
        c.missing[-1]
        for each in asked
        for c in each.answers.values()
        if c.missing and c.missing != options.column(str(each.notice.column)).missing
    )
    for code in (code for code, columns in codes.items() if columns > 1 and code != "0"):
        everywhere = replace(options, missing=(*options.missing, code))
        st.button(
            f"Read {draw.literal(code)} as missing in every column",
            on_click=state.guarded(save, everywhere),
        )
    ask(0, _MOST_QUESTIONS_IN_VIEW)
    if len(asked) > _MOST_QUESTIONS_IN_VIEW and (
        fold := draw.opened_fold("More questions about the values")
    ):
        with fold:
            ask(_MOST_QUESTIONS_IN_VIEW, len(asked))
