"""The forms for a new column. Each draws its fields, and gives a function that reads them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from riskcore.editing import forms, preparation, typed
from riskcore.editing.edit import Edit
from riskcore.editing.levels import has_levels
from riskcore.errors import InputError
from riskcore.inputs.values import as_levels
from riskcore.preparation.formula import as_name, named
from riskcore.preparation.steps import Derive
from riskcore.sources.normalisation import tidy
from riskcore.text import quoted
from riskcore.ui import state
from riskcore.ui.data.design import likely_events
from riskcore.ui.data.patient_file import PatientFile
from riskcore.ui.widgets import draw, fields

_MOST_LEVELS = 40
_MOST_EVENTS = 6
_HELP = (
    "Use numbers, 'text', names (in [brackets] if they have spaces or signs), + - * / ^, = != < <= > >=, "
    "and, or, not, and ln, log10, exp, sqrt, abs, round, min, max, earliest, if(test, then, else), "
    "missing, days(from, to), years(from, to) and part(text, '/', 1)."
)


class Unfinished(InputError):
    """A field is still empty."""


@dataclass(frozen=True)
class Planned:
    steps: Sequence[Derive]
    edit: Edit
    said: str = ""  # once it is done


Plan = Callable[[], Planned]


def _added(steps: Sequence[Derive], replaced: str | None = None) -> Planned:
    said = f"Added {quoted(step.name for step in steps)}."
    if replaced:
        said += f" “{replaced}” is excluded until you remove that."
    return Planned(steps, preparation.add_formulas(steps, [replaced] if replaced else []), said)


def _need(value: Any, what: str) -> Any:
    if not value:
        raise Unfinished(f"{what}.")
    return value


def _text(label: str, part: str, placeholder: str = "", **style: Any) -> str:
    bound = state.draft(f"formula:{part}", "")
    style.setdefault("width", 220)
    return fields.text(label, bound, placeholder=placeholder, **style)


def _name(
    dataset: PatientFile, default: str, part: str = "name", label: str = "Name of the new column"
) -> str:
    if default.casefold() in map(str.casefold, dataset.table.inputs):
        default += " (worked out)"
    return tidy(_text(label, part, default)) or default


def _column(
    dataset: PatientFile, label: str, part: str, names: list[str], blank: str | None = None
) -> str | None:
    return dataset.pick(label, names, f"formula:{part}", blank=blank, width=260)


def _instead(dataset: PatientFile, column: str | None) -> str | None:
    """Two columns that say the same make a model harder to read."""
    if dataset.roles.get(column or "") != "predictor":
        return None
    instead = fields.tick("Use it in place of the old column", state.draft("formula:instead", True))
    return column if instead else None


def formula(dataset: PatientFile) -> Plan:
    with st.container(horizontal=True):
        name = tidy(_text("Name of the new column", "name", "such as: bmi"))
        example = "such as: weight / ([height cm] / 100) ^ 2"
        text = _text("Formula", "text", example, width="stretch", live="500ms")
        unit = _text("Unit", "unit", "Optional", width=120)
    draw.small(_HELP)

    def append(column: str | None) -> None:
        so_far = state.drafts().get("formula:text", "")
        state.drafts()["formula:text"] = f"{so_far} {as_name(str(column))}".strip()

    names = list(dataset.table.inputs)
    bound = state.Bound("formula:insert", None, append, is_draft=True)
    fields.choice("Put a column's name at the end", names, bound, dataset.labels, width=300)

    def plan() -> Planned:
        own, worked = named(_need(text.strip(), "Type a formula"), name)
        return _added([Derive(own or "New column", worked, tidy(unit))])

    return plan


def _age(dataset: PatientFile) -> Plan:
    if len(dates := dataset.of_kind("date")) < 2:
        draw.note(
            "This needs two columns of dates. If one was not read as dates, see Values, or set its kind below."
        )
    with st.container(horizontal=True):
        born = _column(dataset, "Date of birth", "born", dates)
        on = _column(dataset, "Date of the prediction, such as admission", "on", dates)
        name = _name(dataset, "Age")
    both = "Choose both dates"
    return lambda: _added([forms.age(name, _need(born, both), _need(on, both))])


def _groups(dataset: PatientFile) -> Plan:
    with st.container(horizontal=True):
        column = _column(dataset, "Number to group", "number", dataset.of_kind("number"))
        cuts = _text("Cut-points", "cuts", "such as: 65, 75", live="500ms")
        name = _name(dataset, f"{column or 'Number'} group")
    old = _instead(dataset, column)

    def plan() -> Planned:
        number = _need(column, "Choose a column")
        points = typed.numbers(_need(cuts, "Type the cut-points"))
        return _added([forms.groups(name, number, points)], old)

    return plan


def _recode(dataset: PatientFile) -> Plan:
    table = dataset.table
    with st.container(horizontal=True):
        coded = [name for name in table.inputs if has_levels(table, name)]
        column = _column(dataset, "Column to recode", "coded", coded)
        name = _name(dataset, f"{column or 'Column'} recoded")
        others = tidy(_text("Values left empty become", "others", "What they were"))
    levels = as_levels(table.frame[column])[1] if column else []
    if len(levels) > _MOST_LEVELS:
        bound = state.draft(f"formula:levels:{column}", ())
        levels = fields.choices("Values to recode", levels[:1000], bound)
    with st.container(horizontal=True):
        new = {
            level: tidy(_text(f"{level[:60]} becomes", f"new:{column}:{level}", width=190))
            for level in levels
        }
    old = _instead(dataset, column)

    def plan() -> Planned:
        _need(column and any(new.values()), "Choose a column, and give a value a new one")
        is_number = column in dataset.of_kind("number")
        return _added([forms.recoded(name, str(column), new, others, is_number)], old)

    return plan


def _split(dataset: PatientFile) -> Plan:
    with st.container(horizontal=True):
        column = _column(dataset, "Column to split", "whole", dataset.of_kind("category", "text"))
        mark = _text("Sign between the numbers", "mark", "/", width=180).strip() or "/"
        stem = column or "Column"
        names = [
            _name(dataset, f"{stem} 1", "part1", "Name of the first number"),
            _name(dataset, f"{stem} 2", "part2", "Name of the second number"),
        ]
    old = column if dataset.roles.get(column or "") == "predictor" else None
    return lambda: _added(forms.split(names, _need(column, "Choose a column"), mark), old)


def _event(dataset: PatientFile, place: int) -> forms.Event | None:
    table = dataset.table
    with st.container(horizontal=True):
        column = _column(dataset, f"Event {place}", f"event{place}", list(table.inputs), "None")
        if column is None:
            return None
        if not has_levels(table, column):
            draw.small("It happened if this is filled in, and this says when.")
            return forms.Event(column)
        levels = as_levels(table.frame[column])[1][:1000]
        likely = next(iter(likely_events(levels)), None)
        bound = state.draft(f"formula:value{place}:{column}", likely)
        value = fields.choice(f"Value that means event {place}", levels, bound, width=220)
        times = dataset.of_kind("number", "date")
        time = _column(dataset, f"When event {place} happened", f"time{place}", times, "Not known")
    return forms.Event(column, value or "", time)


def _composite(dataset: PatientFile) -> Plan:
    draw.small("The outcome is whether any of these happened, and its time is that of the first.")
    events: list[forms.Event] = []
    for place in range(1, _MOST_EVENTS + 1):
        if event := _event(dataset, place):
            events.append(event)
        elif place >= 2:
            break
    dates = dataset.of_kind("date")
    with st.container(horizontal=True):
        label, times = "End of follow-up, if none happened", dataset.of_kind("number", "date")
        end = _column(dataset, label, "end", times, "None: a yes/no outcome")
        start = _column(dataset, "Start of follow-up", "start", dates) if end in dates else None
        name = _name(dataset, "Any event")

    def plan() -> Planned:
        enough = len(events) >= 2 and all(each.value != "" for each in events)
        _need(enough, "Choose two events, and their values")
        _need(start or end not in dates, "Choose the start of follow-up")
        steps = forms.composite(name, events, end, start)
        said = f"“{name}” is now the outcome, and its parts are no predictors."
        if end:
            said += " Check its horizon in the Outcome step."
        edit = preparation.add_outcome(steps, dataset.table.inputs[end].unit if end else "")
        return Planned(steps, edit, said)

    return plan


FORMS: dict[str, Callable[[PatientFile], Plan]] = {
    "By formula": formula,
    "Age from dates": _age,
    "Group a number": _groups,
    "Recode levels": _recode,
    "Split 120/80": _split,
    "Composite outcome": _composite,
}
