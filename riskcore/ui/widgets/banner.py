"""The top of a page: what it shows, whether that can be relied on, and the way to mend it."""

from functools import partial

import streamlit as st

from riskcore.errors import InputError
from riskcore.monitoring.version_in_use import Snapshot, VersionInUse, version_in_use
from riskcore.report.blocks import Listing
from riskcore.report.content import version
from riskcore.ui import state
from riskcore.ui.widgets import actions, cautions, draw
from riskcore.workspace.project import Project, ProjectInfo
from riskcore.workspace.runs import RESAMPLED, RETRAINED, Runs

_KEPT_FOR_UNDO = (
    "The history keeps the file that was last replaced, so that Undo can bring it back."
)


def link(label: str, page: str) -> None:
    """Draws a link to another page of this project."""
    query = {"project": state.tab().project or ""}
    arrow = ":material/arrow_forward:"
    st.page_link(f"pages/{page}.py", label=f"**{label}**", icon=arrow, query_params=query)


def _is_here(page: str) -> bool:
    return state.tab().page.lower().startswith(page.replace("_", " "))


def news(project: Project, before: Snapshot, now: Snapshot) -> str:
    finished = before.training and not now.training
    if before.version != now.version:
        if finished:
            return f"Training has finished. Version {now.version} is now in use."
        return f"Version {now.version} was put in use elsewhere, and this page now shows it."
    if finished and (run := Runs(project).latest()) and run.state == "done":
        if run.label == RETRAINED:
            return "Retraining has finished. Compare the new version on Monitor, and put it in use there."
        if run.label == RESAMPLED:
            return "Instability has been measured. It is on Results and Patient, and in the report."
    if before.revision != now.revision:
        return "The file or the settings were changed elsewhere."
    if before.manuscript.hide_below != now.manuscript.hide_below:
        return "The choice to hide small counts was changed elsewhere."
    states = (before.state, now.state)
    if all(states) and "paused" in states and before.state != now.state:
        return f"The model has just {'paused' if now.state == 'paused' else 'resumed'}."
    return ""


def of_results(now: VersionInUse) -> None:
    with st.container(key="version", gap="xsmall"):
        with st.container(
            horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False, key="identity"
        ):
            simulated = " The patients are simulated." if now.study.provenance.simulated else ""
            draw.small(version.identity(now) + simulated)
            cautions.as_a_count(now)
        for warning in version.warnings(now):
            if state.tab().page == "Monitor" and warning.page != "train":
                continue  # that page leads with the state
            with st.container(horizontal=True, vertical_alignment="center"):
                draw.warning(warning.text)
                if not _is_here(warning.page):
                    link(warning.remedy, warning.page)


def of_settings(project: Project, info: ProjectInfo) -> VersionInUse | None:
    """Heads a page that edits the settings, with the history of edits."""
    now = None
    with st.container(key="version", gap="xsmall"):
        draw.small(version.asked(info))
        try:
            now = version_in_use(project, info)
        except InputError as error:  # a damaged version must not bar the way to a new one
            actions.warn(error)
        if now:
            with st.container(horizontal=True, vertical_alignment="center"):
                draw.small(version.in_brief(now), width="content")
                for warning in version.warnings(now):
                    if not _is_here(warning.page):
                        link(warning.remedy, warning.page)
    _history()
    return now


def _history() -> None:
    editor = state.editor()
    steps = editor.steps()
    done = [step for step in steps if not step.undone]
    undone = [step for step in steps if step.undone]
    with st.container(key="history", horizontal=True, vertical_alignment="center"):
        button = partial(actions.button, place="history")
        button("Undo", editor.undo, disabled=not done, icon=":material/undo:")
        button("Redo", editor.redo, disabled=not undone, icon=":material/redo:")
        with st.popover("History", disabled=not steps):
            rows = []
            for step in reversed(steps):
                what = f"{step.label} (undone)" if step.undone else step.label
                rows.append([version.when(step.at), step.user or "", what])
            title = "Changes to the file and settings"
            draw.show(Listing(title, ["When", "Who", "What"], rows, _KEPT_FOR_UNDO))
            button("Forget the history", editor.forget_history)
        last = "Changes are saved as you make them."
        if done:
            by = f", by {done[-1].user}" if done[-1].user else ""
            last = f"Last change{by}: {done[-1].label}"
        draw.small(f"Undone: {undone[0].label}" if undone else last)
    with st.container():
        actions.answer("history")
