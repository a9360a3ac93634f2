"""The step that works out new columns."""

from functools import partial

import streamlit as st

from riskcore.editing import preparation
from riskcore.errors import InputError
from riskcore.report.content.preparation import preview
from riskcore.ui import state
from riskcore.ui.data import ready_forms
from riskcore.ui.data.patient_file import PatientFile
from riskcore.ui.data.ready_forms import Plan
from riskcore.ui.widgets import actions, draw, fields

_CHANGING = "formula:changing"


def step(dataset: PatientFile) -> None:
    """Draws the Formulas step."""
    with st.container():
        _made(dataset)
    changing = state.drafts().get(_CHANGING)
    if changing not in [each.name for each in dataset.settings.preparation.derive]:
        changing = None
    if changing:
        draw.title(f"Change “{changing}”")
        form = ready_forms.FORMS["By formula"]
    else:
        forms = ready_forms.FORMS
        form = forms[fields.one_of("Add a column", list(forms), "form", look="steps", wrap=True)]
    with st.container():
        plan = form(dataset)

    def save() -> None:
        made = plan()
        preview(dataset.table, made.steps, changing or "")
        state.edit(preparation.change_formula(changing, made.steps[0]) if changing else made.edit)
        _empty()
        if not changing:
            state.note("formula", made.said)

    with st.container(horizontal=True):
        label = "Save the formula" if changing else "Add this column"
        actions.button(label, save, "formula:save", "formula", type="primary")
        if changing:
            actions.button("Leave it as it is", _empty, any_epoch=True)
    with st.container():
        actions.answer("formula")
    with st.container():
        _preview(dataset, plan, changing or "")


def _preview(dataset: PatientFile, plan: Plan, changing: str) -> None:
    try:
        draw.show(*preview(dataset.table, plan().steps, changing))
    except ready_forms.Unfinished:
        draw.small("A preview appears here as you fill this in.")
    except InputError as error:
        if "formula" not in state.tab().answers:
            actions.warn(error)


def _empty() -> None:
    state.clear_all("formula:")


def _made(dataset: PatientFile) -> None:
    for made in dataset.settings.preparation.derive:
        typed = {"changing": made.name, "name": made.name, "text": made.formula, "unit": made.unit}
        drafts = {f"formula:{part}": value for part, value in typed.items()}
        with st.container(horizontal=True, vertical_alignment="center"):
            draw.say(f"{made.name} = {made.formula}")
            actions.button("Change", partial(state.drafts().update, drafts), f"change:{made.name}")
            remove = preparation.remove_formula(made.name)
            actions.edit_button("Remove", remove, f"remove:{made.name}")
