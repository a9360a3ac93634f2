"""Edit the risk table's modules, and train again."""

import streamlit as st

from riskcore.editing.modules import ModuleEdits
from riskcore.errors import InputError
from riskcore.inputs.labels import Labels
from riskcore.models.modular.explanation import table
from riskcore.models.modular.kind import MODULAR
from riskcore.report.blocks import Items
from riskcore.report.content.cautions import EDITED
from riskcore.ui import navigation
from riskcore.ui.modules.editor import ModuleEditor
from riskcore.ui.train import progress
from riskcore.ui.widgets import banner, draw
from riskcore.ui.widgets.doubts import Doubts

project, info = navigation.need_data("This page lets you build the risk table's modules yourself.")
settings = info.settings
now = banner.of_settings(project, info)
now = now if now and now.study.training else None
try:
    cohort = project.file(info.data).review(settings).drafted()
except InputError as error:
    navigation.missing(error.without_flags, "Go to Data", "data")

draw.lead(
    "You choose which conditions belong together. Training learns how each module combines them, "
    "and each row's risk."
)
labels = Labels.of(cohort.table.inputs, settings.reading)
previewer = project.file(info.data).previewer(settings)
edits = ModuleEdits.of(now.study if now else None, cohort, labels)
trained = now.study.model(MODULAR).functions if now else ()
ModuleEditor(settings, previewer, labels, edits, trained).show()
label = "Save or load the modules, with the other settings"
draw.folded(label, progress.settings_file, project, info)

own = settings.of(MODULAR).modules
with st.container():
    draw.show(Items([EDITED] if settings.edited_after_results and bool(own) else [], "warning"))
    run = progress.run_status(project, info)
Doubts(labels, "doubts").ask(project.file(info.data).review(settings).doubts)
if not (run and run.active):
    progress.start(project, info, "Train with these modules", needs_modules=True)
if now and (previous := project.previous_table(now.version)):
    draw.show(*table.comparison(previous, now.study))
    if fold := draw.opened_fold("The previous risk table"):
        with fold:
            draw.show(table.risk_table(previous))
if now:
    navigation.next_step("See the risk table", "risk_table", primary=False)
