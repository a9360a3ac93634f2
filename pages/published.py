"""Enter a model from a paper: to use on its own, or to compare with a training run."""

from functools import partial

import streamlit as st

from riskcore.editing import published
from riskcore.formats.definition import definition_to_json
from riskcore.models.published.explanation import equation
from riskcore.models.published.kind import PUBLISHED
from riskcore.study.settings import Settings
from riskcore.ui import navigation
from riskcore.ui.published.form import PublishedForm, starting_point
from riskcore.ui.published.uses import compare, remove, use_alone
from riskcore.ui.widgets import actions, banner, downloads, draw

project, info = navigation.opened() or (None, None)
settings = info.settings if info else Settings()
stored = settings.of(PUBLISHED).definition
has_data = bool(info and info.data)
if project and info and has_data:
    banner.of_settings(project, info)
begun_from = starting_point(stored)
form = PublishedForm(published.texts_of(begun_from, settings.question))

draw.lead(
    "Check a model from a paper on your own patients. Copy its equation or its table here. It "
    "needs no training data."
)
if project and stored:
    with st.container(horizontal=True, vertical_alignment="center"):
        if stored == begun_from:
            said = f"This project has “{stored.name}”, and the form starts from it."
            draw.note(said, width="content")
        else:
            said = f"This project now has “{stored.name}”, which the form does not show."
            draw.warning(said, width="content")
            actions.button("Drop my typing, and show it", form.forget)
        saved = definition_to_json(stored, settings.question)
        downloads.button(project, "Save its definition", "published-model.json", saved.encode)
        if has_data:
            actions.button("Leave it out of training", partial(remove, form))
draw.folded("Start from a saved definition", form.load)

draw.heading("1. The model")
with st.container():
    bare = form.model()
with st.container():
    if bare:
        draw.show(*equation(bare))
        draw.folded("Units and allowed values of its inputs", form.inputs, bare)
        draw.heading("2. A worked example from the paper")
        form.example(bare)

draw.heading(f"{3 if bare else 2}. Use it")
with st.container():
    if has_data and project and info:
        draw.say(f"Beside your own models, on the patients in {info.file_name}:")
        add = partial(compare, form, project, info, begun_from)
        actions.button("Compare it in the next training", add, type="primary")
draw.say("On its own, in a new project. Say how your files record what it predicts:")
with st.container():
    form.question(bare)
look = "secondary" if has_data else "primary"
actions.button("Use it on its own", partial(use_alone, form), any_epoch=True, type=look)
