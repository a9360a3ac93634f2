"""The step that points out doubtful values, and corrects, labels or drops any value."""

from collections import Counter
from functools import partial

import streamlit as st

from riskcore.editing import columns
from riskcore.editing.edit import Edit
from riskcore.editing.levels import (
    has_levels,
    label_value,
    labelled_codes,
    unlabel_values,
    value_labels,
)
from riskcore.inputs.corrections import MISSING
from riskcore.inputs.idle_settings import IDLE
from riskcore.inputs.typos import Typo
from riskcore.messages.notices import all_worded
from riskcore.report.blocks import Items
from riskcore.sources import typed_lists
from riskcore.study.doubts.doubt import Doubt
from riskcore.study.doubts.of_values import of_reading
from riskcore.text import counted
from riskcore.ui import state
from riskcore.ui.data.patient_file import PatientFile
from riskcore.ui.widgets import actions, draw, fields
from riskcore.ui.widgets.doubts import Doubts
from riskcore.ui.widgets.file_options import DATE_ORDERS

_WHY = {
    "far": "lies far from the others",
    "unreadable": "cannot be read, and counts as missing",
    "misspelt": "is rare, and spelt nearly as a common value",
}
_MOST_TYPOS = 8
_MOST_LEVELS = 30
_MOST_CHOICES_LISTED = 30


def _doubts(dataset: PatientFile) -> list[Doubt]:
    unused = dataset.unused.intersection(dataset.settings.question.exclude)
    found = of_reading(dataset.read, dataset.settings, dataset.read.inputs.keys() - unused)
    reviewed = {each.name: each for each in dataset.doubts}  # the review may settle one otherwise
    return [reviewed.get(each.name, each) for each in found]


def unanswered(dataset: PatientFile) -> list[Doubt]:
    """The doubts about values that the user has not answered."""
    return [each for each in _doubts(dataset) if not each.given]


def step(dataset: PatientFile) -> None:
    """Draws the Values step."""
    doubts = unanswered(dataset)
    typos = dataset.typos
    with st.container():
        if not (doubts or typos):
            draw.say("No value looks wrong. A wrong value that is plausible cannot be noticed.")
        codes = Counter(each.found.values.get("code") for each in doubts)
        shared = [str(code) for code, uses in codes.items() if uses > 1 and code not in (None, "0")]
        for code in shared:
            label = f"Read {code} as missing in every column"
            edit = columns.of_reading(label, missing=(*dataset.settings.reading.missing, code))
            actions.edit_button(draw.literal(label), edit, f"question:{label}")
    Doubts(dataset.labels, "question").show(doubts)
    with st.container():
        for typo in typos[:_MOST_TYPOS]:
            _typo(dataset, typo)
        if typos[_MOST_TYPOS:]:
            draw.small(f"{len(typos) - _MOST_TYPOS:,} more follow as you settle these.")
    with st.container():
        _choices_made(dataset)
    with st.container(border=True):
        label = "Label, correct or drop the values of a column"
        names = list(dataset.read.inputs)
        name = dataset.pick(label, names, "values:column", placeholder="Choose a column", width=400)
        if name:
            _column(dataset, name)


def _typo(dataset: PatientFile, typo: Typo) -> None:
    name = typo.column
    key = f"doubt:{name}:{typo.text}"
    where = f"row {typo.line:,}" + (f" and {typo.count - 1:,} more" if typo.count > 1 else "")
    unreadable = typo.why == "unreadable"

    def correct(text: str | None) -> None:
        state.edit(columns.correct(dataset.read, name, [typo.text], text))
        state.clear(key)

    with st.container(horizontal=True, vertical_alignment="center"):
        draw.warning(f"{dataset.labels(name)}: “{typo.text[:40]}” in {where} {_WHY[typo.why]}.")
        label, bound = f"Right value for {typo.text[:40]} in {name}", state.draft(key, "")
        right = fields.text(
            label, bound, placeholder="Right value", label_visibility="collapsed", width=120
        )
        actions.button("Correct", partial(correct, right), f"{key}:correct", key)
        if not unreadable:
            actions.button("Make missing", partial(correct, None), f"{key}:missing", key)
        label = "Leave missing" if unreadable else "It is real"
        actions.edit_button(label, columns.confirm(name, typo.text), f"{key}:confirm", key)
    with st.container():
        actions.answer(key)


def _choices_made(dataset: PatientFile) -> None:
    made = []
    for name, options in dataset.settings.reading.columns.items():
        made += [(name, cell, "left as it is") for cell in options.confirmed]
        for cell, new in options.corrections.items():
            made.append((name, cell, "made missing" if new == MISSING else f"corrected to {new}"))
    if made:
        draw.small(
            f"{counted(len(made), 'value')} settled. This holds for this file, never for new patients."
        )
    for name, cell, said in made[-_MOST_CHOICES_LISTED:]:
        with st.container(horizontal=True, vertical_alignment="center"):
            draw.say(f"{dataset.labels(name)}: “{cell[:40]}” was {said}.", width="content")
            back = columns.take_back(name, cell)
            actions.edit_button("Take back", back, f"back:{name}:{cell}:{said}", type="tertiary")


def _column(dataset: PatientFile, name: str) -> None:
    def reorder(first: bool | None) -> Edit:
        return columns.of_column(f"Changed the order of dates in “{name}”", name, day_first=first)

    options = dataset.settings.reading.column(name)
    kind = dataset.read.inputs[name].kind
    first, second, third = st.columns(3)
    with first:
        edit = partial(columns.set_missing, dataset.read, name)
        bound = state.setting(f"missing:{name}", typed_lists.as_text(options.missing), edit)
        example, tip = "such as: 999; not done", "In new files too."
        fields.text("Values that mean missing", bound, placeholder=example, help=tip)
    with second:
        edit = partial(columns.set_blank, dataset.read, name)
        bound = state.setting(f"blank:{name}", options.blank_as or "", edit)
        fields.text("Read blank cells as", bound, placeholder="Missing")
    if kind in ("date", "text"):
        with third:
            order = state.setting(f"order:{name}", options.day_first, reorder)
            fields.choice("Order in dates", DATE_ORDERS, order, blank="Automatic")
    idle = (n for n in dataset.read.cells.notices if n.column == name and n.code in IDLE)
    with st.container():
        draw.show(Items(all_worded(map(dataset.labels.notice, idle)), "warning"))
    _any_value(dataset, name)
    if has_levels(dataset.read, name):
        _value_labels(dataset, name)


def _any_value(dataset: PatientFile, name: str) -> None:
    def correct(text: str | None) -> None:
        cells = columns.cells_holding(dataset.read, name, wrong)
        state.edit(columns.correct(dataset.read, name, cells, text))
        state.clear("wrong", "right")

    with st.container(horizontal=True, vertical_alignment="bottom"):
        wrong = fields.text("A wrong value", state.draft("wrong", ""), width=170)
        right = fields.text("What it should be", state.draft("right", ""), width=170)
        actions.button("Correct it", partial(correct, right), place="any value")
        actions.button("Make it missing", partial(correct, None), place="any value")
    with st.container():
        actions.answer("any value")


def _value_labels(dataset: PatientFile, name: str) -> None:
    labels = value_labels(dataset.read, dataset.settings.reading, name)
    codes = list(labels)
    draw.small(
        "Give a code a label, such as Male for 1, to see that everywhere. The column is then a "
        "category. Two values with one label are merged."
    )
    if len(codes) > _MOST_LEVELS:
        codes = fields.choices("Values to label", codes[:1000], state.draft(f"levels:{name}", ()))
    with st.container(horizontal=True):
        for code in codes:
            label = partial(label_value, dataset.read, name, code)
            bound = state.setting(f"level:{name}:{code}", labels[code], label)
            with st.container(width=230):
                fields.text(f"Label of {code[:60]}", bound, placeholder=code[:60])
    if labelled_codes(dataset.settings.reading.column(name).merge):
        actions.edit_button("Remove these labels", unlabel_values(dataset.read, name))
