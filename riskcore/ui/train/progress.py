"""Starting a run, and showing how it goes."""

from dataclasses import replace
from functools import partial

import streamlit as st

from riskcore.editing.edit import Edit
from riskcore.errors import InputError
from riskcore.formats.settings import settings_from_json, settings_to_json
from riskcore.jobs.launch import start_training, warm_up
from riskcore.messages.notices import worded
from riskcore.models.modular.kind import MODULAR
from riskcore.report.content.version import question_of
from riskcore.services.train import next_settings, with_model_in_use
from riskcore.study.training.duration import duration_notice
from riskcore.study.training.train import settings_to_fit
from riskcore.study.updating.staleness import FROM_THE_LEDGER
from riskcore.ui import state
from riskcore.ui.home.start import uploader
from riskcore.ui.widgets import actions, downloads, draw, fields
from riskcore.workspace.project import Project, ProjectInfo
from riskcore.workspace.runs import RESAMPLED, Run, Runs


def start(
    project: Project,
    info: ProjectInfo,
    label: str,
    primary: bool = True,
    needs_modules: bool = False,
) -> None:
    """Draws the button that trains. It is never disabled, or a click right after an edit would be lost."""
    warm_up()
    settings = info.settings
    review = project.file(info.data).review(settings)

    def click() -> None:
        fields.require_accepted()
        if needs_modules and not settings.of(MODULAR).modules:
            raise InputError(
                "These modules are as training found them, and a new name needs no training. "
                "To train, first edit or add a module, or use the Train page."
            )
        fields.require_none_left_behind()
        settings_to_fit(settings, review.cohort(), review.learns_missing)
        if (used := with_model_in_use(project, settings)) != settings:
            label = "Took the published model as it was recalibrated"
            state.edit(Edit(label, partial(with_model_in_use, project)))
        now = replace(info, settings=used)
        start_training(project, str(info.data), next_settings(project, now))

    described = project.description(info.data, settings)
    if expected := duration_notice(review.drafted(), settings, described):
        draw.small(worded(expected))
    look = "primary" if primary and not review.questions else "secondary"
    actions.button(label, click, "train", type=look)


def run_status(project: Project, info: ProjectInfo) -> Run | None:
    """Shows the latest run, unless it ended well."""
    run = Runs(project).latest()
    if run is None or run.state == "done":
        return run
    if run.label == RESAMPLED:
        _refitting_status(project, run)
        return run
    what = f"{question_of(run.settings)}, from {run.file_name}"
    is_current = run.file_name == FROM_THE_LEDGER or (
        run.data == info.data and run.settings == next_settings(project, info)
    )
    since = "" if is_current else " The file or the settings have changed since it was started."
    with st.container():
        if run.active:
            draw.say(f"Training to predict {what}.{since}", "small" if is_current else "warning")
            _progress(project)
        elif run.state == "cancelled":
            draw.note("Training was cancelled. The project is as it was.")
        else:
            draw.warning(f"{run.message} That run was to predict {what}.{since}")
        if run.state == "interrupted" and is_current:
            again = partial(start_training, project, run.data, run.settings, run.label)
            actions.button("Start it again", again)
    return run


def _refitting_status(project: Project, run: Run) -> None:
    with st.container():
        if run.active:
            draw.small("Refitting the models on resamples, to measure their instability.")
            _progress(project)
        elif run.state == "cancelled":
            draw.note("Measuring instability was cancelled. The project is as it was.")
        else:
            draw.warning(f"Instability was not measured. {run.message}")


@st.fragment(run_every=0.7)
def _progress(project: Project) -> None:
    state.attach()
    run = Runs(project).latest()
    if run is None or not run.active:
        st.rerun()
    waiting = f"Waiting: number {run.place} in the queue" if run.behind_others else "Starting"
    st.progress(run.progress, draw.literal(run.message or waiting))
    st.button("Cancel", on_click=Runs(project).cancel)
    draw.small(
        "You can use other pages or close this tab. The work goes on for as long as riskcore is running."
    )


def settings_file(project: Project, info: ProjectInfo) -> None:
    """Offers to save and load every choice, the modules included."""
    saved = settings_to_json(info.settings)
    downloads.button(project, "Save the settings", "riskcore-settings.json", saved.encode)
    if file := uploader("Load saved settings", "settings"):

        def load() -> None:
            loaded = replace(settings_from_json(file.data), gate_target=None)
            state.edit(Edit(f"Loaded the settings in “{file.name}”", lambda _: loaded))
            state.discard("settings")
            state.note("settings", "The settings were loaded.")

        actions.button("Use these settings", load, type="primary")
    actions.answer("settings")
