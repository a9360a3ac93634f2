"""The one owner of session state. Whatever must outlive a tab is in the workspace instead."""

from collections.abc import Callable
from typing import Any, TypeVar

import streamlit as st

from riskcore.errors import InputError
from riskcore.report.content import Block, Text
from riskcore.ui.deployment import Deployment
from riskcore.workspace.catalogue import NoSuchProject
from riskcore.workspace.project import Project
from riskcore.workspace.workspace import Workspace

Value = TypeVar("Value")

_PROJECT = "_project"
_MESSAGES = "_messages"
_KEPT = "_kept"
_RUN = "_run"
_DRAWN = "_drawn"
_UNSET = object()


def begin_run() -> None:
    st.session_state[_RUN] = st.session_state.get(_RUN, 0) + 1


def signed_in_as() -> str | None:
    """The e-mail address, if the provider vouches for it."""
    verified = st.user.get("email_verified") not in (False, "false")
    return (
        str(st.user["email"]).lower()
        if st.user.get("is_logged_in") and st.user.get("email") and verified
        else None
    )


def workspace() -> Workspace:
    deployment = Deployment.current()
    if not deployment.sign_in:
        return Workspace(deployment.folder)
    user = signed_in_as()
    if user is None or not deployment.allows(user):
        raise InputError("You are not signed in as someone who may use this server.")
    return Workspace(deployment.folder, user)


def project() -> Project | None:
    """This tab's project. Its identifier is kept in the address, so that a refresh finds it again."""
    identifier = st.query_params.get("project") or st.session_state.get(_PROJECT)
    if not identifier:
        return None
    try:
        found = workspace().project(identifier)
    except NoSuchProject as error:
        open_project(None)
        tell(Text(str(error), "warning"))
        return None
    open_project(found.id)
    return found


def open_project(identifier: str | None) -> None:
    if st.session_state.get(_PROJECT) != identifier:
        st.session_state[_PROJECT] = identifier
        st.session_state[_KEPT] = {}
    if identifier is None:
        st.query_params.pop("project", None)
    elif st.query_params.get("project") != identifier:
        st.query_params["project"] = identifier


def kept(name: str, default: Value) -> Value:
    """A value that lasts across pages, for as long as this tab stays on this project."""
    value: Value = st.session_state.setdefault(_KEPT, {}).setdefault(name, default)
    return value


def keep(name: str, value: object) -> None:
    st.session_state.setdefault(_KEPT, {})[name] = value


def tell(*blocks: Block) -> None:
    """Shows these at the top of the next page that is drawn."""
    st.session_state.setdefault(_MESSAGES, []).extend(blocks)


def messages() -> list[Block]:
    told: list[Block] = st.session_state.pop(_MESSAGES, [])
    return told


def guarded(action: Callable[..., object], *args: Any) -> Callable[[], None]:
    """Makes a widget's callback, whose refusal becomes a message."""

    def run() -> None:
        try:
            action(*args)
        except InputError as error:
            tell(Text(str(error), "warning"))

    return run


def bound(name: str, value: object, save: Callable[[Any], object]) -> dict[str, Any]:
    """Arguments for a widget that shows a stored value, and calls `save` with a new one."""
    key = f"{name}@{st.session_state.get(_PROJECT)}"
    drawn = st.session_state.setdefault(_DRAWN, {})
    run = st.session_state.get(_RUN, 0)
    # The browser forgets a widget that a run left out, even where the server remembers its value.
    if st.session_state.get(key, _UNSET) != value or drawn.get(key, -2) < run - 1:
        st.session_state[key] = value
    drawn[key] = run
    return {"key": key, "on_change": guarded(lambda: save(st.session_state[key]))}


def fresh_key(name: str) -> str:
    """Makes an uploader's key. After `discard`, the next one starts empty and the file is let go."""
    return f"{name}-{st.session_state.get(f'_{name}', 0)}"


def discard(name: str) -> None:
    st.session_state[f"_{name}"] = st.session_state.get(f"_{name}", 0) + 1


def value_of(key: str) -> Any:
    return st.session_state.get(key)
