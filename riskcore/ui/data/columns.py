"""The table of columns, which is edited in place."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from riskcore.cohort.excluded_columns import held_back
from riskcore.cohort.question import find_columns
from riskcore.editing import columns
from riskcore.editing.edit import NeedsConfirming
from riskcore.editing.question import exclude
from riskcore.editing.references import ROLE_NAMES
from riskcore.errors import InputError
from riskcore.messages.notices import LEFT_OUT
from riskcore.preparation.non_predictors import replaced
from riskcore.report.blocks import Items, Text, percent
from riskcore.sources.normalisation import key, tidy
from riskcore.text import counted, quoted
from riskcore.ui import state
from riskcore.ui.data import codes, values
from riskcore.ui.data.outcome import give_role
from riskcore.ui.data.patient_file import PatientFile
from riskcore.ui.state import Bound
from riskcore.ui.widgets import actions, assets, draw, fields
from riskcore.workspace.editor import Conflict

_A_PAGE = 80
_KINDS = {"number": "Number", "category": "Category", "date": "Date", "text": "Text"}
_MARK = {"identifier": "Identifier"}
_ROLES = {"predictor": "Predictor", "excluded": "Excluded"} | {
    role: words.capitalize() for role, words in ROLE_NAMES.items()
}
_FRAME = '<div class="rc"><table class="columns" aria-label="Columns"></table></div>'

Cell = tuple[str, str]  # a column by its name in the file, which renaming leaves alone, and a part


@dataclass
class _Refused:
    value: str
    error: InputError
    revision: int | None
    stored: str | None = None  # the cell's setting, when the refusal was first shown

    @property
    def reason(self) -> str:
        return self.error.without_flags

    @property
    def can_overrule(self) -> bool:
        return isinstance(self.error, NeedsConfirming)

    @property
    def may_fit_now(self) -> bool:
        return self.revision != state.revision()


def show(dataset: PatientFile) -> None:
    """Draws the table of columns."""
    predictors = list(dataset.roles.values()).count("predictor")
    draw.target("columns")
    draw.heading("Columns")
    draw.small(
        f"{predictors:,} of the columns are predictors. Exclude any that would not be known when "
        "the prediction is made."
    )
    with st.container():
        codes.offer(dataset)
    with st.container(horizontal=True):
        names = _in_view(dataset)
    # The browser sends each edit until it has been answered, so none is lost to a redraw.
    answered = state.held("columns:answered", list[str]())
    field = fields.register("Columns", Bound("columns", None, partial(_take, dataset)), keep=True)
    rows = _rows(dataset, names)
    refusals = _still_refused(rows)
    field.refusal = next((refused.error for refused in refusals.values()), None)
    state.take_answer("columns")
    html = assets.render("columns.html", rows=rows, roles=_ROLES, refusals=refusals)
    assets.mount("columns", field.key, {"html": html, "answered": answered[-50:]}, "edits", _FRAME)
    draw.small(
        "Roles: a patient identifier keeps a patient's rows together. A site or a date adds a test on "
        "other sites or later patients. An existing score is compared with the new models."
    )
    draw.folded("Paste a list of columns to exclude", _paste, dataset)


def _refusals() -> dict[Cell, _Refused]:
    return state.held("columns:refused", dict[Cell, _Refused]())


def _still_refused(rows: list[dict[str, Any]]) -> dict[Cell, _Refused]:
    """A refused edit stays in its cell until that cell's setting changes, or its row leaves the page."""
    shown = {row["source"]: row for row in rows}
    refusals = _refusals()
    for (source, part), refused in list(refusals.items()):
        stored = shown.get(source, {}).get(part)
        if refused.stored is None:
            refused.stored = stored
        if stored in (None, refused.value) or stored != refused.stored:
            del refusals[source, part]
    return refusals


def _in_view(dataset: PatientFile) -> list[str]:
    names = list(dataset.table.inputs)
    if len(names) <= _A_PAGE // 2:
        return names
    sought = key(fields.text("Find a column", state.draft("columns:find", ""), width=300))
    names = [name for name in names if sought in key(f"{name} {dataset.labels(name)}")]
    start = None
    if len(names) > _A_PAGE:
        firsts = range(_A_PAGE, len(names), _A_PAGE)
        pages = {first: f"{first + 1} to {min(first + _A_PAGE, len(names))}" for first in firsts}
        blank = f"1 to {_A_PAGE} of {len(names):,}"
        bound = state.draft("columns:start", None)
        start = fields.choice("Columns shown", pages, bound, blank=blank, width=200)
    return names[start or 0 :][:_A_PAGE]


def _source(dataset: PatientFile, name: str) -> str:
    return dataset.table.sources[name].name if name in dataset.table.sources else name


def _rows(dataset: PatientFile, names: list[str]) -> list[dict[str, Any]]:
    settings = dataset.settings
    doubts = defaultdict(list)
    for typo in dataset.typos:
        doubts[typo.column].append(typo.text[:20])
    for asked in values.unanswered(dataset):
        doubts[str(asked.found.column)].append(str(asked.found.values.get("code", "these")))
    reasons = held_back(dataset.table, settings.question, settings.preparation)
    if dataset.cohort:
        reasons |= {n: why for n, why in dataset.cohort.left_out.items() if dataset.is_doubted(n)}
    excluded = (name for name in reasons if dataset.roles[name] == "excluded")
    notes = {name: f"It {LEFT_OUT[reasons[name]]}." for name in excluded}
    marked = (name for name in notes if dataset.table.identifiers_in(name))
    notes |= dict.fromkeys(marked, "No model may use an identifier.")
    for name, formula in replaced(settings.preparation).items():
        if dataset.roles.get(name) == "excluded":
            notes[name] = f"“{formula}” is used in its place."
    notes |= state.held("columns:told", dict[str, str]())
    rows = []
    for name in names:
        input = dataset.table.inputs[name]
        chosen = dataset.settings.reading.column(name)
        outline = dataset.outline(name)
        kind: str | None = "number" if chosen.kind == "flag" else chosen.kind
        if chosen.labelled and kind != input.kind:
            kind = None  # the labels decide
        kind = "identifier" if chosen.identifier else kind
        rows.append(
            {
                "source": _source(dataset, name),
                "name": name,
                "made": name not in dataset.table.sources,
                "outline": outline,
                "missing": percent(outline.missing) if outline.missing else "",
                "doubts": ", ".join(doubts[name][:3]) + ("…" if len(doubts[name]) > 3 else ""),
                "kind": kind or "",
                "kinds": {"": "Automatic" if kind else f"{_KINDS[input.kind]} (auto)"}
                | _KINDS
                | _MARK,
                "role": dataset.roles[name],
                "notes": {"role": notes[name]} if name in notes else {},
                "label": chosen.label,
                "file_label": "" if chosen.label else input.label,
                "unit": chosen.unit,
                "file_unit": "" if chosen.unit else input.unit,
            }
        )
    return rows


def _take(drawn: PatientFile, sent: Mapping[str, Any]) -> None:
    """Saves the edits that are new, and raises any refusal, so that it holds up training."""
    answered = state.held("columns:answered", list[str]())
    for edit in (each for each in sent.get("edits") or () if each["id"] not in answered):
        answered.append(edit["id"])
        state.hold("columns:told", {})
        cell = (edit["column"], edit["part"])
        earlier = _refusals().pop(cell, None)
        if edit["button"] == "back":
            continue
        overruled = earlier.error if earlier and edit["button"] == "anyway" else None
        if error := actions.attempt(partial(_save, drawn, cell, edit["value"]), overruled):
            _refusals()[cell] = _Refused(edit["value"], error, state.revision())
    for refused in _refusals().values():
        raise refused.error


def _save(drawn: PatientFile, cell: Cell, value: str) -> None:
    info = drawn.project.info()
    if info.revision != state.editor().seen:
        raise Conflict
    dataset = drawn if info.revision == drawn.info.revision else PatientFile.of(drawn.project, info)
    source, part = cell
    name = next((each for each in dataset.table.inputs if _source(dataset, each) == source), None)
    if name is None:
        raise InputError("That column is no longer in the file.")
    if part == "name":
        state.edit(columns.rename(dataset.table, name, value))
    elif part == "role":
        if told := give_role(dataset, value, name):
            state.hold("columns:told", {name: f"⚠ {told}"})
    elif part == "kind":
        state.edit(columns.set_kind(name, value or None))
    else:
        label = f"Set the {part} of “{name}” to “{tidy(value)}”"
        state.edit(columns.of_column(label, name, **{part: tidy(value)}))


def _paste(dataset: PatientFile) -> None:
    def paste() -> None:
        found, unknown = find_columns(dataset.table, pasted)
        state.edit(exclude(found))
        state.drafts()["pasted"] = ", ".join(unknown)
        done = Text(f"{counted(len(found), 'column')} excluded.", "note")
        warnings = [f"These names match no column: {quoted(unknown)}."] if unknown else []
        state.tell("paste", done, Items(warnings, "warning"))

    how = "Separated by commas, spaces or new lines"
    pasted = fields.text("Column names", state.draft("pasted", ""), lines=True, placeholder=how)
    actions.button("Exclude these", paste, "paste")
