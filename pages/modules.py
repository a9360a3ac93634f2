"""Edit the risk table's modules, and train again."""

import streamlit as st

from riskcore.errors import InputError
from riskcore.models.modular.fitting import MODULAR
from riskcore.report.cautions import EDITED
from riskcore.report.content import Items
from riskcore.report.sections import modular as sections
from riskcore.ui import draw, navigation, state, training
from riskcore.ui.editing import Editor
from riskcore.ui.modules import ModuleEditor

project = navigation.need_data("This page lets you build the risk table's modules yourself.")
info = project.info()
try:
    cohort = project.cohort(str(info.data), info.settings)
except InputError as error:
    navigation.missing(str(error), "Go to Data", "data")
current = project.current()
study = project.study(current) if current else None

draw.say(
    "You choose which conditions belong together. Training learns how each module combines them, "
    "and each row's risk.",
    "lead",
)
draw.show(Items([EDITED] * info.settings.edited_after_results, "warning"))
found = study.model(MODULAR).modules if study else ()
usable = tuple(
    module for module in found if all(c.column in cohort.predictors for c in module.conditions)
)
ModuleEditor(Editor(project, info.settings), cohort, usable).show()
if fold := draw.opened_fold("Save or load the modules, with the other settings"):
    with fold:
        training.settings_file(project)

run = training.run_status(project)
if not (run and run.active):
    st.button(
        "Train with these modules",
        type="primary",
        disabled=not info.settings.of(MODULAR).modules,
        on_click=state.guarded(training.train, project),
    )
if current and study and (previous := project.previous_table(current)):
    draw.show(*sections.comparison(previous, study))
    if fold := draw.opened_fold("The previous risk table"):
        with fold:
            draw.show(sections.risk_table(previous))
if study:
    navigation.next_step("See the risk table", "risk_table", primary=False)
