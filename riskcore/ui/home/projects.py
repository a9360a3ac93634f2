"""Listing and managing projects, and their versions."""

import re
from contextlib import suppress
from functools import partial

import streamlit as st

from riskcore.errors import InputError
from riskcore.monitoring.version_in_use import version_in_use
from riskcore.report.blocks import Listing
from riskcore.report.content.version import question_of, version_in_words, when
from riskcore.services.transfer import export_project, exported_uploads
from riskcore.study.updating.staleness import changes_since
from riskcore.text import quoted
from riskcore.ui import navigation, state
from riskcore.ui.monitor import update
from riskcore.ui.server.deployment import Deployment
from riskcore.ui.state import Bound
from riskcore.ui.widgets import actions, downloads, draw, fields
from riskcore.workspace import cache
from riskcore.workspace.project import Project, ProjectInfo
from riskcore.workspace.versions import Version

_RECENT = 6


def project_list(projects: list[ProjectInfo]) -> None:
    """Draws a button that opens each project."""

    def open_(info: ProjectInfo) -> None:
        project = state.workspace().project(info.id)
        navigation.go_to("performance" if info.current else "data", project)

    def entries(infos: list[ProjectInfo]) -> None:
        for info in infos:
            with st.container(horizontal=True, vertical_alignment="center"):
                label, icon = draw.literal(info.name), ":material/folder_open:"
                go = partial(open_, info)
                actions.button(label, go, f"open-{info.id}", any_epoch=True, icon=icon)
                asked = f"Set to predict {question_of(info.settings)}"
                model = f"model version {info.current}" if info.current else "no model yet"
                draw.small(f"{asked} · {model} · changed {when(info.updated)}", width="content")
                if changes := _changes(info):
                    st.badge(
                        "Out of date",
                        color="orange",
                        help=f"Changed since training: {', '.join(changes)}.",
                    )

    entries(projects[:_RECENT])
    if projects[_RECENT:]:
        draw.folded("Older projects", entries, projects[_RECENT:])


def _changes(info: ProjectInfo) -> list[str]:
    with suppress(InputError):  # a damaged version is told of when the project is opened
        project = state.workspace().project(info.id)
        if version := project.current():
            study = cache.untried(project.path(version.model))
            return changes_since(study, info.data, info.settings)
    return []


def manage(project: Project, info: ProjectInfo) -> None:
    """Draws the ways to rename, share, export and delete a project."""
    fields.text("Project name", Bound("name", info.name, project.rename))
    if Deployment.current().sign_in:
        _sharing(project)
    _export(project, info)
    with st.popover("Delete the project"):
        draw.say(
            "This removes its patients, models and ledger from this computer. It cannot be undone."
        )
        actions.button("Delete for good", partial(_delete, project), type="primary")
    latest = project.audit_trail()[:200]
    trail = [[when(at), user or "this computer's user", action] for at, user, action in latest]
    draw.show(Listing("Audit trail", ["When", "Who", "What"], trail))


def _sharing(project: Project) -> None:
    def share() -> None:
        if not re.fullmatch(r"[^\s@,;]+@[^\s@,;]+", address.strip()):
            raise InputError("Type one e-mail address.")
        project.share([*project.shared_with(), address])
        state.clear("share")

    def stop_sharing(user: str) -> None:
        project.share([other for other in project.shared_with() if other != user])

    with st.container(horizontal=True, vertical_alignment="bottom"):
        bound = state.draft("share", "")
        address = fields.text("Share with", bound, placeholder="An e-mail address")
        actions.button("Share", share, place="sharing", any_epoch=True)
    for user in project.shared_with():
        label = f"Stop sharing with {draw.literal(user)}"
        actions.button(label, partial(stop_sharing, user), place="sharing", any_epoch=True)
    actions.answer("sharing")


def _export(project: Project, info: ProjectInfo) -> None:
    replaced = [name for digest, name, _ in exported_uploads(project) if digest != info.data]
    draw.say(
        "An export holds the file of patients, the settings, every version and the ledger. It also "
        f"holds the replaced files that versions were trained on: {quoted(replaced) or 'there are none'}. "
        "It leaves out the audit trail, the history of changes and who the project is shared with.",
        "warning" if replaced else "small",
    )
    label = "Export the project, with its patients"
    downloads.button(project, label, "riskcore-project.zip", partial(export_project, project))


def _delete(project: Project) -> None:
    state.workspace().delete(project.id)
    state.forget_drafts(project.id)
    state.note(state.TOP, "The project was deleted.")
    state.open_project(None)


def version_picker(project: Project, info: ProjectInfo) -> None:
    """Lets the user put another version in use."""

    def words(version: Version) -> str:
        try:
            return version_in_words(version, project.study(version))
        except InputError:
            return f"Version {version.number}: its file is damaged"

    def use(version: Version) -> None:
        now = None
        with suppress(InputError):  # a damaged version must not bar the way to another
            now = version_in_use(project, info)
        if now:
            update.ask_if_it_stops_answers(now, project.study(version))
        project.use(version)

    versions = project.versions()[::-1]
    if len(versions) > 1:
        current = next(version for version in versions if version.number == info.current)
        bound = Bound("version", current, use)
        tip = "Every version is kept. Those with the same fitted models share their patients and any pause."
        fields.choice("Model version in use", versions, bound, words, help=tip)
