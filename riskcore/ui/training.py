"""Starting a run, and showing how it goes."""

import streamlit as st

from riskcore.formats.settings import settings_from_json, settings_to_json
from riskcore.jobs.launch import start_training
from riskcore.report.content import Text
from riskcore.ui import draw, state
from riskcore.workspace.project import Project
from riskcore.workspace.runs import Run, Runs


def train(project: Project) -> None:
    info = project.info()
    assert info.data is not None
    info.settings.check_options(project.cohort(info.data, info.settings).predictors)
    start_training(project, info.data, info.settings)


def run_status(project: Project) -> Run | None:
    """Shows the latest run, unless it ended well."""
    run = Runs(project).latest()
    if run and run.active:
        _progress(project)
    elif run and run.state == "cancelled":
        draw.say("Training was cancelled. The project is as it was.", "note")
    elif run and run.state != "done":
        draw.say(run.message, "warning")
        if run.state == "interrupted":
            st.button(
                "Start it again",
                on_click=state.guarded(start_training, project, run.data, run.settings, run.label),
            )
    return run


@st.fragment(run_every=0.7)
def _progress(project: Project) -> None:
    run = Runs(project).latest()
    if run is None or not run.active:
        st.rerun()
    waiting = f"Waiting: number {run.place} in the queue" if run.behind_others else "Starting"
    st.progress(run.progress, draw.literal(run.message or waiting))
    st.button("Cancel", on_click=state.guarded(Runs(project).cancel))
    draw.say(
        "You can use other pages or close this tab. Training goes on for as long as riskcore is running.",
        "small",
    )


def settings_file(project: Project) -> None:
    """Offers to save and load every choice, the modules included."""
    draw.download(
        project,
        "Save the settings",
        "riskcore-settings.json",
        lambda: settings_to_json(project.info().settings).encode(),
    )
    key = state.fresh_key("settings")

    def load() -> None:
        if file := state.value_of(key):
            state.discard("settings")
            loaded = settings_from_json(file.getvalue())
            digest = str(project.info().data)
            loaded.check_options(project.cohort(digest, loaded).predictors)
            project.change_settings(lambda _: loaded)
            state.tell(Text("The settings were loaded.", "note"))

    st.file_uploader("Load saved settings", key=key, on_change=state.guarded(load))
