"""Starting a run, and showing how it goes."""

from dataclasses import replace
from functools import partial

import streamlit as st

from riskcore.editing.edit import Edit
from riskcore.errors import InputError
from riskcore.formats.settings import settings_from_json, settings_to_json
from riskcore.jobs.launch import start_training
from riskcore.models.modular.fitting import MODULAR
from riskcore.report.content import Text
from riskcore.report.sections.standing import question_of
from riskcore.study.staleness import FROM_THE_LEDGER
from riskcore.ui import actions, downloads, draw, fields, opening, state
from riskcore.workspace.project import Project, ProjectInfo
from riskcore.workspace.runs import Run, Runs
from riskcore.workspace.standing import next_settings


def train(project: Project, info: ProjectInfo) -> None:
    assert info.data is not None
    fields.require_accepted()
    fields.require_none_left_behind()
    info.settings.check_options(project.cohort(info.data, info.settings).predictors)
    start_training(project, info.data, next_settings(project, info))


def train_with_modules(project: Project, info: ProjectInfo) -> None:
    """Its button is never disabled, or a click right after the first edit would be lost."""
    fields.require_accepted()
    if not info.settings.of(MODULAR).modules:
        raise InputError("Edit or add a module first. To have them all found, use the Train page.")
    train(project, info)


def run_status(project: Project, info: ProjectInfo) -> Run | None:
    """Shows the latest run, unless it ended well."""
    run = Runs(project).latest()
    if run is None or run.state == "done":
        return run
    what = f"{question_of(run.settings)}, from {run.file_name}"
    is_current = run.file_name == FROM_THE_LEDGER or (run.data, run.settings) == (
        info.data,
        next_settings(project, info),
    )
    since = "" if is_current else " The file or the settings have changed since it was started."
    with st.container():
        if run.active:
            draw.say(f"Training to predict {what}.{since}", "small" if is_current else "warning")
            _progress(project)
        elif run.state == "cancelled":
            draw.say("Training was cancelled. The project is as it was.", "note")
        else:
            draw.say(f"{run.message} That run was to predict {what}.{since}", "warning")
        if run.state == "interrupted" and is_current:
            again = partial(start_training, project, run.data, run.settings, run.label)
            actions.button("Start it again", again)
    return run


@st.fragment(run_every=0.7)
def _progress(project: Project) -> None:
    state.attach()
    run = Runs(project).latest()
    if run is None or not run.active:
        st.rerun()
    waiting = f"Waiting: number {run.place} in the queue" if run.behind_others else "Starting"
    st.progress(run.progress, draw.literal(run.message or waiting))
    st.button("Cancel", on_click=Runs(project).cancel)
    draw.say(
        "You can use other pages or close this tab. Training goes on for as long as riskcore is running.",
        "small",
    )


def settings_file(project: Project, info: ProjectInfo) -> None:
    """Offers to save and load every choice, the modules included."""
    downloads.button(
        project,
        "Save the settings",
        "riskcore-settings.json",
        lambda: settings_to_json(info.settings).encode(),
    )
    if file := opening.uploader("Load saved settings", "settings"):

        def load() -> None:
            loaded = replace(settings_from_json(file.data), gate_target=None)
            state.edit(Edit(f"Loaded the settings in “{file.name}”", lambda _: loaded))
            state.discard("settings")
            state.tell("settings", Text("The settings were loaded.", "note"))

        actions.button("Use these settings", load, type="primary")
    actions.answer("settings")
