"""The form that says what to take from a further table."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import streamlit as st

from riskcore.editing import preparation, typed
from riskcore.editing.edit import Edit
from riskcore.editing.table_guesses import Guess, is_dated
from riskcore.errors import InputError
from riskcore.preparation.code_systems import ICD
from riskcore.preparation.table_steps import SUMMARIES, Codes, Join, Records
from riskcore.sources.cells import Cells
from riskcore.sources.normalisation import tidy
from riskcore.sources.options import ReadOptions
from riskcore.sources.units import DAYS_IN
from riskcore.text import number_text
from riskcore.ui import state
from riskcore.ui.data.patient_file import PatientFile
from riskcore.ui.widgets import actions, draw, fields
from riskcore.ui.widgets.file_options import DATE_ORDERS

_USES = {
    "records": "Results over time",
    "codes": "Codes, such as diagnoses",
    "join": "One row a patient",
}
_MOST_OFFERED = 1000


def open_on(table: str, step: Join | str | None) -> None:
    """Opens the form on a step or, with "", for a new one. None closes it."""
    state.clear_all(f"use:{table}:")
    state.drafts()[f"use:{table}:editing"] = step


@dataclass(frozen=True)
class _Form:
    """Each field starts from the step that is being changed, or else from the guess."""

    dataset: PatientFile
    table: str
    start: Cells
    guess: Guess
    was: Join | None

    def _bound(
        self, part: str, default: Any, shown: Callable[[Any], Any] = lambda value: value
    ) -> Any:
        value = shown(getattr(self.was, part)) if hasattr(self.was, part) else default
        return state.draft(f"use:{self.table}:{part}", value)

    @property
    def columns(self) -> list[str]:
        return [column.name for column in self.start.columns]

    def column(self, label: str, part: str, blank: str | None = None, **style: Any) -> Any:
        bound = self._bound(part, getattr(self.guess, part))
        return fields.choice(label, self.columns, bound, blank=blank, width=210, **style)

    def text(self, label: str, part: str, shown: Callable[[Any], str] = str, **style: Any) -> str:
        bound = self._bound(part, "", lambda value: "" if value is None else shown(value))
        return fields.text(label, bound, **style).strip()

    def keys(self) -> Callable[[], dict[str, Any]]:
        key = self.column("Key in this table", "key", help="The column that says whose row it is.")
        own = [name for name, column in self.dataset.read.sources.items() if not column.computed]
        likely = self.was.needs[0] if self.was else self.guess.main_key
        bound = state.draft(f"use:{self.table}:main", likely)
        main = fields.choice("Key in the table of patients", own, bound, width=210)

        def read() -> dict[str, Any]:
            if not (key and main):
                raise InputError("Choose the key in each table.")
            return {"table": self.table, "key": key, "main_key": None if main == key else main}

        return read

    def window(self, required: bool) -> Callable[[], dict[str, Any]]:
        with st.container(horizontal=True):
            blank = None if required else "None: use them all"
            time = self.column("Time of each record", "time", blank)
            if time is None:
                return dict
            dated = is_dated(self.start.columns[self.columns.index(time)])
            starts = [n for n, input in self.dataset.read.inputs.items() if input.kind == "date"]
            origin = getattr(self.was, "origin", None)
            if dated:
                bound = self._bound("origin", self.guess.origin)
                origin = fields.choice("Measured from", starts, bound, width=210)
            ever = "Any earlier time"
            since = self.text("From", "since", number_text, placeholder=ever, width=150)
            until = self.text("Until", "until", number_text, placeholder="such as: 48", width=150)
            units = ["minutes", *DAYS_IN]
            bound = self._bound("time_unit", "hours" if dated else "")
            blank = None if dated else "As in the table"
            unit = fields.choice("Unit of the window", units, bound, blank=blank, width=170)
        draw.small(
            "“Until” is the moment of prediction. No later record is used. 47:30 is 47.5 hours."
        )
        if dated:
            self._date_order(time)

        def read() -> dict[str, Any]:
            if not until:
                raise InputError("Fill in “Until”: the moment at which the prediction is made.")
            if dated and not origin:
                raise InputError(
                    "Choose the date in the table of patients that times are measured from."
                )
            return {
                "time": time,
                "origin": origin,
                "since": typed.time(since) if since else None,
                "until": typed.time(until),
                "time_unit": unit or "",
            }

        return read

    def _date_order(self, time: str) -> None:
        def reorder(day_first: bool | None) -> Edit:
            change = partial(ReadOptions.with_column, name=time, day_first=day_first)
            return preparation.of_table(self.table, "Changed the order in dates", change)

        first = self.start.columns[self.columns.index(time)].texts.drop_null()[0].as_py().strip()
        if not first[:4].isdigit():
            options = self.dataset.settings.preparation.tables.get(self.table)
            now = options.column(time).day_first if options else None
            bound = state.setting(f"order:{self.table}", now, reorder)
            label = "Order in this table's dates"
            fields.choice(label, DATE_ORDERS, bound, blank="Automatic", width=240)

    def records(self) -> Callable[[], Join]:
        with st.container(horizontal=True):
            keys = self.keys()
            name = self.column("Name of the test", "name", "None: a column a test")
            bound = self._bound("values", self.guess.values)
            values = fields.choices("Result", self.columns, bound, width=260)
            unit = self.column("Unit of the result", "unit", "None")
        window = self.window(required=True)
        summaries = fields.choices("Summaries", SUMMARIES, self._bound("summaries", SUMMARIES))
        with st.expander("Only some tests, limits, or a prefix"):
            known = self.start.columns[self.columns.index(name)].distinct()[0] if name else values
            offered = sorted({*known[:_MOST_OFFERED], *getattr(self.was, "names", ())} - {""})
            bound = self._bound("names", ())
            names = fields.choices("Tests to take", offered, bound, placeholder="All")
            limits = self.text(
                "Limits of real values, one test a line",
                "limits",
                typed.limits_as_text,
                lines=True,
                placeholder="pH: 6.5 to 8",
                help="A result outside them is taken for a typing error, and not used.",
            )
            prefix = self.prefix()
        return lambda: Records(
            **keys(),
            **window(),
            prefix=prefix,
            name=name,
            value=values[0] if len(values) == 1 else tuple(values),
            unit=unit,
            summaries=tuple(each for each in SUMMARIES if each in summaries),
            names=tuple(names),
            limits=typed.limits(limits),
        )

    def prefix(self) -> str:
        label = "Prefix of the new columns' names"
        prefix = tidy(self.text(label, "prefix", placeholder="None", width=260))
        return prefix + (" " if prefix[-1:].isalnum() else "")

    def codes(self) -> Callable[[], Join]:
        with st.container(horizontal=True):
            keys = self.keys()
            code = self.column("Code", "code")
            systems = {name: name for name in self.columns} | {v: f"All are {v}" for v in ICD}
            system = fields.choice(
                "Coding system",
                systems,
                self._bound("system", None),
                blank="Automatic",
                width=210,
                help="The column that says whether a code is of ICD-9, ICD-10 or another system. "
                "One such as icd_version is found automatically.",
            )
        window = self.window(required=False)
        groups = self.text(
            "Columns to make, one a line",
            "groups",
            typed.groups_as_text,
            lines=True,
            placeholder="Heart failure: I50*, I11.0, 428*\nFall: ICD-9 E888*, W19*",
            help="A * stands for any ending. A code may have its system in front. Leave this empty "
            "for one column for each common code.",
        )
        with st.container(horizontal=True):
            label = "Characters of each code to keep"
            length = "" if groups else self.text(label, "characters", placeholder="All", width=260)
            separator = self.text(
                "Mark between names in a cell",
                "separator",
                placeholder="Automatic",
                width=260,
                help="Lists of codes are found automatically. Type a comma if a cell lists names, "
                "as in “aspirin, warfarin”.",
            )
            prefix = self.prefix()

        def read() -> Join:
            if not code:
                raise InputError("Choose the column of codes.")
            characters = typed.whole_number(length, 1, 50) if length else None
            common = {**keys(), **window(), "prefix": prefix}
            common |= {"system": system, "separator": separator or None}
            return Codes(**common, code=code, groups=typed.groups(groups), characters=characters)

        return read

    def join(self) -> Callable[[], Join]:
        with st.container(horizontal=True):
            keys = self.keys()
        return lambda: Join(**keys())


def form(
    dataset: PatientFile, table: str, start: Cells, guess: Guess, was: Join | None, may_close: bool
) -> None:
    own = {Records: "records", Codes: "codes", Join: "join"}[type(was)] if was else guess.use
    label = "This table holds"
    use = fields.one_of(label, _USES, f"use:{table}:kind", default=own, look="steps", wrap=True)
    with st.container():
        read = getattr(_Form(dataset, table, start, guess, was), use)()

    def save() -> None:
        step = read()
        is_another = may_close and not was
        if (
            is_another
            and isinstance(step, Records | Codes)
            and not step.prefix
            and step.until is not None
        ):
            step = replace(step, prefix=f"to {number_text(step.until)} ")
        state.edit(preparation.put_step(step, was))
        open_on(table, None)

    with st.container(horizontal=True):
        label = "Save the change" if was else "Take these columns"
        actions.button(label, save, f"take:{table}", "take", "Reading the table", type="primary")
        if may_close:
            actions.button("Cancel", lambda: open_on(table, None), f"close:{table}", any_epoch=True)
    with st.container():
        actions.answer("take")
