"""What surrounds every page: sign-in, the project's name, messages, and what a page needs first."""

from dataclasses import dataclass
from importlib.resources import files
from typing import NoReturn

import streamlit as st
from streamlit.navigation.page import Page

from riskcore.errors import OUT_OF_MEMORY, InputError, fault_message
from riskcore.report.content import Text
from riskcore.report.html import stylesheet
from riskcore.study.study import Study
from riskcore.ui import draw, state
from riskcore.ui.deployment import Deployment
from riskcore.workspace.project import Project, Version
from riskcore.workspace.runs import Runs

_ICON = files("riskcore.ui").joinpath("icon.svg").read_text()
_STYLE = """
[data-testid=stMainBlockContainer] { max-width: 76rem; padding: 3.2rem 2.5rem 4rem; }
[data-testid=stMainBlockContainer] h1 { font-size: 2rem; padding: 0.3rem 0; }
[data-testid=stSidebarHeader] { height: 2rem; margin-bottom: 0; }
@media (max-width: 1100px) {
  [data-testid=stMainBlockContainer] { padding-inline: 1.2rem; }
  [data-testid=stColumn] { min-width: 17rem; }
}
"""


def configure() -> None:
    """Comes before navigation, or the browser would fetch the page's icon from Google."""
    st.set_page_config(page_icon=_ICON, layout="wide", initial_sidebar_state=230)


def show(page: Page) -> None:
    state.begin_run()
    st.set_page_config(f"{page.title} · riskcore")
    st.html(f"<style>{stylesheet()}{_STYLE}</style>")
    try:
        _require_sign_in()
        project = state.project()
        _sidebar(project)
        st.title("riskcore" if page.title == "Home" else page.title, anchor=False)
        with st.container(key="messages"):
            if told := state.messages():
                draw.show(*told)
        page.run()
    except InputError as error:
        draw.say(str(error), "warning")


def explain_fault(error: Exception) -> bool:
    text = OUT_OF_MEMORY if isinstance(error, MemoryError) else fault_message(error)
    draw.say(str(error) if isinstance(error, InputError) else text, "warning")
    return True


def _require_sign_in() -> None:
    deployment = Deployment.current()
    if not deployment.sign_in or ((user := state.signed_in_as()) and deployment.allows(user)):
        return
    st.title("riskcore", anchor=False)
    if st.user.get("is_logged_in"):
        draw.say(
            "You are not on the list of people who may use this server. Ask its operator to add you.",
            "warning",
        )
        st.button("Sign out", on_click=st.logout)
    else:
        draw.say("Sign in to see your projects.")
        st.button("Sign in", on_click=st.login, type="primary")
    st.stop()


def _sidebar(project: Project | None) -> None:
    with st.sidebar:
        if project:
            info = project.info()
            run = Runs(project).latest()
            details = [f"Model version {info.current}" if info.current else "No model yet"]
            details += ["simulated patients"] * info.simulated + ["training"] * bool(
                run and run.active
            )
            draw.show(Text(info.name, "title"), Text(" · ".join(details), "small"))
        if Deployment.current().sign_in:
            draw.say(f"Signed in as {state.signed_in_as()}", "small")
            st.button("Sign out", on_click=st.logout)


def go_to(page: str, project: Project | None) -> NoReturn:
    state.open_project(project.id if project else None)
    st.switch_page(f"pages/{page}.py", query_params={"project": project.id} if project else None)


def next_step(label: str, page: str, primary: bool = True) -> None:
    if st.button(
        label,
        type="primary" if primary else "secondary",
        icon=":material/arrow_forward:",
        icon_position="right",
    ):
        go_to(page, state.project())


def missing(what: str, label: str, page: str) -> NoReturn:
    draw.say(what, "note")
    next_step(label, page)
    st.stop()


def need_data(purpose: str) -> Project:
    project = state.project()
    if project is None or project.info().data is None:
        missing(f"{purpose} It needs a table of patients first.", "Go to Data", "data")
    return project


@dataclass(frozen=True)
class Opened:
    project: Project
    version: Version
    study: Study


def need_study(purpose: str) -> Opened:
    project = state.project()
    if project is None or (project.info().data is None and project.current() is None):
        missing(
            f"{purpose} It needs a trained model: start with a table of patients, or open a model "
            "file from Home.",
            "Go to Data",
            "data",
        )
    if (version := project.current()) is None:
        missing(f"{purpose} It needs a trained model.", "Go to Train", "train")
    return Opened(project, version, project.study(version))


def choose_horizon(study: Study) -> int:
    horizons = study.question.horizons
    if len(horizons) < 2:
        return 0
    order = sorted(range(len(horizons)), key=horizons.__getitem__)
    return st.radio(
        "Horizon",
        order,
        order.index(0),
        lambda i: draw.literal(study.question.span(horizons[i])) + " (primary)" * (i == 0),
        horizontal=True,
    )
