"""The one owner of session state. Whatever must outlive a tab is in the workspace instead."""

import secrets
from collections import OrderedDict
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import streamlit as st

from riskcore.editing.edit import Edit, NeedsConfirming
from riskcore.errors import InputError
from riskcore.report.blocks import Block, Text
from riskcore.ui.server.deployment import Deployment
from riskcore.workspace.catalogue import NoSuchProject
from riskcore.workspace.editor import Editor
from riskcore.workspace.project import Project
from riskcore.workspace.workspace import Workspace

Value = TypeVar("Value")
Drafts = dict[str | None, dict[str, Any]]  # for each project

TOP = "top"  # the place for an answer whose control is gone
_MOST_TABS = 500
_DRAFTS: OrderedDict[tuple[str | None, str], Drafts] = OrderedDict()


@dataclass
class Tab:
    token: str = field(default_factory=lambda: secrets.token_hex(16))
    earlier: str | None = None  # the token that this tab had before a reload
    page: str = ""
    runs: int = 0  # that were drawn to the end
    project: str | None = None
    editor: Editor | None = None
    snapshot: Any = None  # of the project, as it was last drawn
    epoch: int = 0  # counts the changes that were made elsewhere
    confirming: bool = False  # while the user's "anyway" is being carried out
    drafts: Drafts = field(default_factory=dict)
    held: dict[str, Any] = field(default_factory=dict)  # until the tab leaves the project
    fields: dict[str, Any] = field(default_factory=dict)
    presses: dict[str, tuple[int, int]] = field(default_factory=dict)
    carried_out: dict[str, int] = field(default_factory=dict)  # how often, for each button
    unconfirmed: tuple[str, InputError] | None = None  # a button, and why it asks again
    answers: dict[str, list[Block]] = field(default_factory=dict)
    unshown: set[str] = field(default_factory=set)


# Streamlit may break a run off wherever session state is touched, which must not happen half-way
# through a change. So a run touches it once, and then works on this.
_TAB: ContextVar[Tab] = ContextVar("tab")


def attach() -> Tab:
    """Starts a run of the app or of a fragment."""
    _TAB.set(st.session_state.setdefault("tab", Tab()))
    return tab()


def tab() -> Tab:
    """The state of the browser tab that is being drawn."""
    return _TAB.get()


def signed_in_as() -> str | None:
    """The e-mail address, if the provider vouches for it."""
    verified = st.user.get("email_verified") not in (False, "false")
    if st.user.get("is_logged_in") and st.user.get("email") and verified:
        return str(st.user["email"]).lower()
    return None


def workspace() -> Workspace:
    """The workspace, as the signed-in user may see it."""
    deployment = Deployment.current()
    if not deployment.sign_in:
        return Workspace(deployment.folder)
    user = signed_in_as()
    if user is None or not deployment.allows(user):
        raise InputError("You are not signed in as someone who may use this server.")
    return Workspace(deployment.folder, user)


def project() -> Project | None:
    """This tab's project. Its identifier is kept in the address, so that a refresh finds it again."""
    identifier = st.query_params.get("project") or tab().project
    if not identifier:
        return None
    try:
        found = workspace().project(identifier)
    except NoSuchProject as error:
        tell(TOP, Text(str(error), "warning"))
        open_project(None)
        return None
    open_project(found.id)
    return found


def open_project(identifier: str | None) -> None:
    this = tab()
    if this.project != identifier:
        this.project = identifier
        this.editor = this.snapshot = None
        this.held = {}
        this.fields = {}
    if identifier is None:
        st.query_params.pop("project", None)
    elif st.query_params.get("project") != identifier:
        st.query_params["project"] = identifier


def editor() -> Editor:
    """This tab's editor of the open project."""
    found = tab().editor
    assert found is not None
    return found


def revision() -> int | None:
    """The revision of the settings that this tab last saw or made."""
    found = tab().editor
    return found.seen if found else None


def edit(change: Edit) -> None:
    """Checks and saves a change to the settings."""
    editor().apply(change, tab().confirming)


@dataclass(frozen=True)
class Bound(Generic[Value]):
    """What a field shows, and what is done with a new value. `save` refuses with an `InputError`."""

    name: str
    value: Value
    save: Callable[[Any], object]
    is_draft: bool = False


def setting(name: str, value: Value, make: Callable[[Any], Edit]) -> Bound[Value]:
    return Bound(name, value, lambda new: edit(make(new)))


def drafts() -> dict[str, Any]:
    """What was entered in this tab and is no setting. It outlives a reload, in the server's memory."""
    return tab().drafts.setdefault(tab().project, {})


def drafts_under(prefix: str) -> dict[str, Any]:
    """The drafts whose names start like this, by the rest of their names."""
    return {name.removeprefix(prefix): x for name, x in drafts().items() if name.startswith(prefix)}


def draft(name: str, default: Value) -> Bound[Value]:
    """Ties a field to a value that only this tab keeps."""
    value: Value = drafts().get(name, default)
    return Bound(name, value, lambda new: drafts().update({name: new}), is_draft=True)


def clear(*names: str) -> None:
    """Drops these drafts."""
    for name in names:
        drafts().pop(name, None)


def clear_all(prefix: str) -> None:
    """Drops every draft whose name starts like this."""
    clear(*(name for name in list(drafts()) if name.startswith(prefix)))


def keep_drafts(earlier: str | None) -> None:
    """Lets the tab find its drafts after a reload, and takes over those of its `earlier` token."""
    this = tab()
    user = signed_in_as()
    if earlier and earlier != this.earlier:
        this.earlier = earlier
        for identifier, old in list(_DRAFTS.get((user, earlier), {}).items()):
            this.drafts[identifier] = old | this.drafts.get(identifier, {})
    _DRAFTS.pop((user, this.token), None)
    _DRAFTS[user, this.token] = this.drafts
    if len(_DRAFTS) > _MOST_TABS:
        _DRAFTS.popitem(last=False)


def forget_drafts(identifier: str) -> None:
    for each in list(_DRAFTS.values()):
        each.pop(identifier, None)


def held(name: str, default: Value) -> Value:
    """Gives a value that the tab holds until it leaves the project."""
    value: Value = tab().held.setdefault(name, default)
    return value


def computed(name: str, basis: object, compute: Callable[[], Value]) -> Value:
    """Works something out once for as long as its `basis` stays the same."""
    if (found := tab().held.get(name)) is None or found[0] != basis:
        hold(name, found := (basis, compute()))
    return found[1]


def hold(name: str, value: object) -> None:
    """Replaces a value that is `held`."""
    tab().held[name] = value


def tell(place: str, *blocks: Block) -> None:
    """Shows these beside the control named `place`, until the user does something else."""
    tab().answers[place] = list(blocks)
    tab().unshown.add(place)


def note(place: str, text: str) -> None:
    """Tells one sentence, as a note."""
    tell(place, Text(text, "note"))


def confirm(warning: str) -> None:
    """Stops an action with a warning, unless the user has just chosen to do it anyway."""
    if not tab().confirming:
        raise NeedsConfirming(warning)


def take_answer(place: str) -> None:
    """Removes an answer that its control shows in a way of its own."""
    tab().unshown.discard(place)
    tab().answers.pop(place, None)


def drop_answers() -> None:
    """Drops the answers that have been seen."""
    this = tab()
    this.unconfirmed = None
    this.answers = {place: told for place, told in this.answers.items() if place in this.unshown}


def fresh_key(name: str) -> str:
    """Makes an uploader's key. After `discard`, the next one starts empty and the file is let go."""
    return f"{name}-{held(f'uploader:{name}', secrets.token_hex(4))}"


def discard(name: str) -> None:
    """Empties an uploader."""
    tab().held.pop(f"uploader:{name}", None)
