"""Fields for how a file is read, be it the project's or one that is only passing through."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import streamlit as st

from riskcore.editing import columns, typed
from riskcore.editing.edit import Edit
from riskcore.inputs.idle_settings import idle_markers, refuse_lists
from riskcore.messages.notices import all_worded
from riskcore.report.blocks import Items
from riskcore.sources import typed_lists
from riskcore.sources.cells import Cells
from riskcore.sources.delimited import SEPARATORS
from riskcore.sources.options import ReadOptions
from riskcore.study.settings import Settings
from riskcore.ui import state
from riskcore.ui.state import Bound
from riskcore.ui.widgets import draw, fields

Apply = Callable[[Edit], None]

DATE_ORDERS = {True: "Day first", False: "Month first"}
_ENCODINGS = (
    "Such as utf-8, utf-16, cp1252 (Western), cp1250 (Central European), cp1251 "
    "(Cyrillic), cp1253 (Greek), cp1254 (Turkish), mac-roman, shift-jis or gbk."
)
_CHANGED = {"decimal": "decimal mark", "missing": "missing mark", "day_first": "order of dates"}


@dataclass(frozen=True)
class UploadOptions:
    """What the user says about a file that is not the project's. It lasts as long as the upload."""

    file_id: str

    @property
    def options(self) -> ReadOptions:
        return state.held(self.file_id, ReadOptions())

    def apply(self, edit: Edit) -> None:
        state.hold(self.file_id, edit.change(Settings(self.options)).reading)


def layout_form(
    options: ReadOptions, apply: Apply, key: str, cells: Cells | None = None, whole: bool = True
) -> None:
    """Draws the fields. `cells` are those that were read, which may not be the `whole` file."""
    found = cells.options if cells else ReadOptions()

    def bound(part: str, value: Any, read: Callable[[Any], object] = lambda x: x) -> Bound[Any]:
        def save(new: object) -> None:
            label = f"Changed the {_CHANGED.get(part, part.replace('_', ' '))}"
            apply(columns.of_reading(label, **{part: read(new)}))

        return Bound(f"{key}.{part}", value, save)

    def row_number(text: str) -> int | None:
        return typed.whole_number(text, 0, 10_000) if text.strip() else None

    def markers(text: str) -> tuple[str, ...]:
        listed = typed_lists.markers(text)
        refuse_lists(listed, cells.columns if cells else ())
        return listed

    def automatic(chosen: object, value: object) -> str:
        return "Automatic" if value is None or chosen is not None else f"Automatic: {value}"

    first, second, third = st.columns(3)
    with first:
        if cells and cells.sheets:
            blank = automatic(options.sheet, found.sheet)
            fields.choice("Sheet", cells.sheets, bound("sheet", options.sheet), blank=blank)
        else:
            encoding = bound("encoding", options.encoding or "", lambda text: text.strip() or None)
            blank = automatic(options.encoding, found.encoding)
            fields.text("Encoding", encoding, placeholder=blank, help=_ENCODINGS)
        row = "" if options.header_row is None else str(options.header_row)
        header = bound("header_row", row, row_number)
        blank = automatic(options.header_row, found.header_row)
        fields.text("Header row", header, placeholder=blank, help="0 if there is no header.")
    with second:
        decimal = bound("decimal", options.decimal)
        fields.choice("Decimal mark", {".": "point", ",": "comma"}, decimal, blank="Automatic")
        missing = bound("missing", typed_lists.as_text(options.missing), markers)
        example = "such as: 999; not done"
        fields.text("Values that mean missing in every column", missing, placeholder=example)
        idle = idle_markers(options.missing, cells.columns) if cells and whole else ()
        draw.show(Items(all_worded(idle), "warning"))
    with third:
        order = bound("day_first", options.day_first)
        fields.choice("Dates such as 01/02/2024", DATE_ORDERS, order, blank="Automatic")
        zone = bound("time_zone", options.time_zone, str.strip)
        fields.text(
            "Time zone of times that state none", zone, placeholder="such as: Europe/London"
        )
        if not (cells and cells.sheets):
            marks = fields.including(SEPARATORS, options.separator)
            names = {mark: SEPARATORS.get(mark, mark) for mark in marks}
            blank = automatic(options.separator, SEPARATORS.get(found.separator or ""))
            fields.choice("Separator", names, bound("separator", options.separator), blank=blank)
