"""What surrounds every page: sign-in, catching up with the project, and what a page needs first."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import Any, NoReturn

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.navigation.page import Page

from riskcore.errors import OUT_OF_MEMORY, InputError, fault_message
from riskcore.models.protocol import ModelKind
from riskcore.monitoring.version_in_use import VersionInUse, snapshot, version_in_use
from riskcore.report.blocks import Text
from riskcore.report.render.html import stylesheet
from riskcore.study.study import Study
from riskcore.ui import state
from riskcore.ui.server.deployment import Deployment
from riskcore.ui.widgets import actions, assets, banner, draw, fields
from riskcore.workspace.editor import Editor
from riskcore.workspace.project import Project, ProjectInfo

_SECONDS_BETWEEN_LOOKS = 4
_BESIDE_THE_TITLE: ContextVar[DeltaGenerator] = ContextVar("beside the title")


class _PageEnds(Exception):
    pass


def configure() -> None:
    """Starts a run. It comes before navigation, or the browser would fetch the page's icon from Google."""
    state.attach()
    st.set_page_config(page_icon=assets.asset("icon.svg"), layout="wide", initial_sidebar_state=230)


def show(page: Page) -> None:
    """Draws a page with all that surrounds it."""
    tab = state.tab()
    st.set_page_config(f"{page.title} · riskcore")
    st.html(f"<style>{stylesheet()}{assets.asset('app.css')}</style>")
    _require_sign_in()
    with st.container(horizontal=True, vertical_alignment="center", key="header"):
        st.title("riskcore" if page.title == "Home" else page.title, anchor=False)
        _BESIDE_THE_TITLE.set(st.container(horizontal=True, width="content"))
    top = st.container(key="messages")
    try:
        _mount_script()
        if tab.page != page.title:
            tab.page = page.title
            tab.held.pop("downloads", None)
            state.drop_answers()
        _sidebar(_catch_up())
        page.run()
    except InputError as error:
        actions.warn(error)
    except _PageEnds:
        pass
    if strays := [block for place in sorted(tab.unshown) for block in tab.answers.pop(place, [])]:
        tab.answers[state.TOP] = strays
    with top:
        actions.answer(state.TOP)
    tab.unshown.clear()
    tab.presses.clear()
    tab.runs += 1


def stop() -> NoReturn:
    """Ends the page. Unlike `st.stop`, it lets what surrounds the page finish."""
    raise _PageEnds


def _mount_script() -> None:
    earlier = (st.session_state.get("page-script") or {}).get("earlier")
    state.keep_drafts(earlier)
    assets.mount("page", "page-script", {"token": state.tab().token, "earlier": earlier}, "earlier")


def _catch_up() -> ProjectInfo | None:
    """Notes what was changed elsewhere, and then saves this tab's changes against what it had seen."""
    tab = state.tab()
    if (project := state.project()) is None:
        fields.take_changes()
        return None
    info = project.info()
    before, tab.snapshot = tab.snapshot, snapshot(project, info)
    if before not in (None, tab.snapshot):
        tab.epoch += tab.snapshot.bars_a_click_after(before)
        if news := banner.news(project, before, tab.snapshot):
            state.note(state.TOP, news)
    if fields.take_changes():
        info = project.info()
        tab.snapshot = snapshot(project, info)
    tab.editor = Editor(project, info.revision)
    state.hold("info", info)
    return info


def _has_moved_on() -> bool:
    tab = state.tab()
    try:
        project = state.project()
    except InputError:  # no longer allowed to sign in
        return True
    now = project and snapshot(project, project.info())
    return now != tab.snapshot or state.TOP in tab.unshown


@st.fragment(run_every=_SECONDS_BETWEEN_LOOKS)
def _watch(drawn_in: int) -> None:
    """Redraws a page that is left open when its project changes."""
    if state.attach().runs > drawn_in and _has_moved_on():
        st.rerun()


def fragment(body: Callable[[], None]) -> Callable[[], None]:
    """Lets a part of a page that edits only drafts be redrawn alone, while the project stands still."""
    drawn_in = state.tab().runs

    @st.fragment
    @wraps(body)
    def run() -> None:
        tab = state.attach()
        if alone := tab.runs > drawn_in:
            if _has_moved_on():
                st.rerun()
            fields.take_changes()
        body()
        if alone:
            tab.presses.clear()

    return run


def explain_fault(error: Exception) -> bool:
    """Shows a fault as a sentence, in place of a traceback."""
    text = OUT_OF_MEMORY if isinstance(error, MemoryError) else fault_message(error)
    draw.warning(error.without_flags if isinstance(error, InputError) else text)
    return True


def _require_sign_in() -> None:
    deployment = Deployment.current()
    if not deployment.sign_in or ((user := state.signed_in_as()) and deployment.allows(user)):
        return
    st.title("riskcore", anchor=False)
    if st.user.get("is_logged_in"):
        draw.warning(
            "You are not on the list of people who may use this server. Ask its operator to add you."
        )
        st.button("Sign out", on_click=st.logout)
    else:
        draw.say("Sign in to see your projects.")
        st.button("Sign in", on_click=st.login, type="primary")
    st.stop()


def _sidebar(info: ProjectInfo | None) -> None:
    with st.sidebar:
        if info:
            details = [f"Model version {info.current}" if info.current else "No model yet"]
            if info.current:
                details.append(state.tab().snapshot.state.replace("_", " ") or "no decisions")
            if info.simulated:
                details.append("simulated patients")
            if state.tab().snapshot.training:
                details.append("training")
            draw.show(Text(info.name, "title"), Text(" · ".join(details), "small"))
            _watch(state.tab().runs)
        if Deployment.current().sign_in:
            draw.small(f"Signed in as {state.signed_in_as()}")
            st.button("Sign out", on_click=st.logout)


def go_to(page: str, project: Project | None) -> NoReturn:
    """Opens a page, with this project."""
    state.open_project(project.id if project else None)
    st.switch_page(f"pages/{page}.py", query_params={"project": project.id} if project else None)


def next_step(label: str, page: str, primary: bool = True) -> None:
    """Draws the button that leads to another page."""

    def go() -> None:
        fields.require_accepted()
        go_to(page, state.project())

    look = "primary" if primary else "secondary"
    arrow = ":material/arrow_forward:"
    actions.button(label, go, any_epoch=True, type=look, icon=arrow, icon_position="right")


def onward(label: str, page: str, primary: bool = True) -> None:
    """Draws the page's next step beside its title, where it is always on the first screen."""
    with _BESIDE_THE_TITLE.get():
        next_step(label, page, primary)


def missing(what: str, label: str, page: str) -> NoReturn:
    """Says what the page lacks, links to where to get it, and ends the page."""
    draw.note(what)
    next_step(label, page)
    stop()


def opened() -> tuple[Project, ProjectInfo] | None:
    """The tab's project, as it was when this run began."""
    editor = state.tab().editor
    return (editor.project, state.tab().held["info"]) if editor else None


def need_data(purpose: str) -> tuple[Project, ProjectInfo]:
    """Gives the tab's project, or ends the page if that has no file."""
    if (found := opened()) is None or found[1].data is None:
        missing(f"{purpose} It needs a table of patients first.", "Go to Data", "data")
    return found


def need_study(purpose: str) -> VersionInUse:
    """Gives the version in use, and says at the top of the page what it is."""
    if (found := opened()) is None or (found[1].data is None and found[1].current is None):
        how = "start with a table of patients, or open a model file from Home"
        missing(f"{purpose} It needs a trained model: {how}.", "Go to Data", "data")
    if (now := version_in_use(*found)) is None:
        missing(f"{purpose} It needs a trained model.", "Go to Train", "train")
    banner.of_results(now)
    return now


def need_model(purpose: str, kind: ModelKind[Any, Any]) -> VersionInUse:
    """Gives the version in use, or ends the page if that lacks this model."""
    now = need_study(purpose)
    require_model(purpose, now, kind.key)
    return now


def require_model(purpose: str, now: VersionInUse, key: str) -> None:
    """Ends the page if the version in use lacks this model."""
    if key not in now.study.models:
        how = "It takes training on a table of patients."
        if now.study.training:
            how = "Ask for one on Train, under “Add a model”."
        page = "train" if now.info.data else "data"
        missing(f"{purpose} The version in use has none. {how}", f"Go to {page.title()}", page)


def choose_horizon(study: Study) -> int:
    """Offers any further horizons, and gives the index of the one chosen."""
    horizons = study.question.horizons
    if len(horizons) < 2:
        return 0
    spans = {horizon: study.question.span(horizon) for horizon in sorted(horizons)}
    spans[horizons[0]] += " (primary)"
    chosen = fields.one_of(
        "Horizon", spans, "horizon", default=horizons[0], look="radio", horizontal=True
    )
    return horizons.index(chosen)
