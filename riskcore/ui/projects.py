"""Widgets for listing and managing projects."""

import streamlit as st

from riskcore.report.content import Listing, Text
from riskcore.ui import draw, navigation, state
from riskcore.ui.deployment import Deployment
from riskcore.workspace.project import Project, ProjectInfo
from riskcore.workspace.transfer import export_project

_RECENT = 6


def _when(moment: str) -> str:
    return f"{moment[:10]} {moment[11:16]} UTC"


def project_list(projects: list[ProjectInfo]) -> None:
    def entries(infos: list[ProjectInfo]) -> None:
        for info in infos:
            with st.container(horizontal=True, vertical_alignment="center"):
                if st.button(
                    draw.literal(info.name), key=f"open-{info.id}", icon=":material/folder_open:"
                ):
                    navigation.go_to(
                        "performance" if info.current else "data",
                        state.workspace().project(info.id),
                    )
                draw.say(
                    f"{f'Model version {info.current}' if info.current else 'No model yet'} · "
                    f"changed {_when(info.updated)}",
                    "small",
                )

    entries(projects[:_RECENT])
    if projects[_RECENT:] and (fold := draw.opened_fold("Older projects")):
        with fold:
            entries(projects[_RECENT:])


def manage(project: Project) -> None:
    info = project.info()
    st.text_input("Project name", **state.bound("name", info.name, project.rename))
    if Deployment.current().sign_in:
        shared = project.shared_with()
        st.multiselect(
            "Shared with",
            shared,
            accept_new_options=True,
            placeholder="Type an e-mail address",
            **state.bound("shared", shared, project.share),
        )
    with st.container(horizontal=True):
        draw.download(
            project,
            "Export the project, with its patients",
            "riskcore-project.zip",
            lambda: export_project(project),
        )
        with st.popover("Delete the project"):
            draw.say(
                "This removes its patients, models and ledger from this computer. It cannot be undone."
            )
            st.button("Delete for good", type="primary", on_click=state.guarded(_delete, project))
    trail = [
        [_when(at), user or "this computer's user", action]
        for at, user, action in project.audit_trail()[:200]
    ]
    draw.show(Listing("Audit trail", ["When", "Who", "What"], trail))


def _delete(project: Project) -> None:
    state.workspace().delete(project.id)
    state.open_project(None)
    state.tell(Text("The project was deleted.", "note"))


def version_picker(project: Project) -> None:
    versions = {version.number: version for version in reversed(project.versions())}
    if len(versions) > 1:
        st.selectbox(
            "Model version in use",
            list(versions),
            format_func=lambda n: (
                f"Version {n}: {versions[n].label}, {_when(versions[n].created)}, fingerprint "
                f"{versions[n].key}"
            ),
            help="Every version is kept. Each has its own gate.",
            **state.bound("version", project.info().current, lambda n: project.use(versions[n])),
        )
