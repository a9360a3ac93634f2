"""Buttons. One acts where it is drawn, so on what the page shows, and it answers beside itself."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import streamlit as st

from riskcore.editing.edit import Edit, NeedsConfirming
from riskcore.errors import OUT_OF_MEMORY, InputError, log_failure
from riskcore.monitoring.version_in_use import snapshot
from riskcore.report.blocks import Text
from riskcore.ui import state
from riskcore.ui.widgets import draw
from riskcore.workspace.editor import Conflict


def attempt(action: Callable[[], object], after: InputError | None = None) -> InputError | None:
    """Runs an action, and gives its refusal if there is one. `after` is a refusal that the user overrules."""
    tab = state.tab()
    tab.confirming = isinstance(after, NeedsConfirming) and not isinstance(after, Conflict)
    try:
        action()
    except InputError as error:
        return error
    except MemoryError:
        return InputError(OUT_OF_MEMORY)
    except Exception as error:
        return InputError(log_failure(error))
    finally:
        tab.confirming = False
    return None


def _pressed(label: str, name: str, epoch: int, **options: Any) -> bool:
    """Draws a button, and says whether a click on it waits to be carried out.

    Streamlit forgets a click when the next one breaks the run off, so clicks are queued. Each has
    the epoch in which its button was drawn, and a count that makes a double click one.
    """
    tab = state.tab()
    done = tab.carried_out.get(name, 0)

    def queue() -> None:
        tab.presses.setdefault(name, (epoch, done))

    st.button(label, key=f"{name}:{epoch}:{done}", on_click=queue, **options)
    return name in tab.presses and tab.presses[name][1] == done


def button(
    label: str,
    action: Callable[[], object],
    name: str = "",
    place: str = "",
    busy: str = "",
    any_epoch: bool = False,
    **options: Any,
) -> None:
    """Draws a button. Its answer follows it, unless the page gives that a `place` with `answer`.

    A click on a page that the project has since outrun is refused, unless it suits `any_epoch`.
    """
    tab = state.tab()
    name = name or label
    epoch = 0 if any_epoch else tab.epoch

    def take(pressed: str, after: InputError | None = None) -> None:
        with st.spinner(busy) if busy else nullcontext():
            drawn_in, done = tab.presses.pop(pressed)
            tab.carried_out[pressed] = done + 1
            refusal = carry_out(place or name, action if drawn_in == epoch else _outrun, after)
            tab.unconfirmed = (name, refusal) if isinstance(refusal, NeedsConfirming) else None
        st.rerun()

    if _pressed(label, name, epoch, **options):
        take(name)
    if not place:
        answer(name)
    asked, refusal = tab.unconfirmed or ("", None)
    if asked == name and _pressed("Do it anyway", f"{name}:anyway", epoch):
        take(f"{name}:anyway", refusal)


def edit_button(label: str, edit: Edit, name: str = "", place: str = "", **options: Any) -> None:
    """Draws a button that saves an edit."""
    button(label, lambda: state.edit(edit), name, place, **options)


def _outrun() -> None:
    raise InputError(
        "Nothing was done, because the project had changed since this page was drawn. The page "
        "now shows it as it is. Check it, and click again."
    )


def carry_out(
    place: str, action: Callable[[], object], after: InputError | None = None
) -> InputError | None:
    """Runs an act of this tab's own, so that its effects are no news from elsewhere."""
    tab = state.tab()
    state.drop_answers()
    if refusal := attempt(action, after):
        state.tell(place, Text(refusal.without_flags, "warning"))
    elif tab.editor:
        tab.snapshot = snapshot(tab.editor.project, tab.editor.project.info())
    return refusal


def answer(place: str) -> None:
    """Shows here what was told to `place`."""
    tab = state.tab()
    if place in tab.answers:
        draw.show(*tab.answers[place])
        tab.unshown.discard(place)


def warn(error: InputError) -> None:
    """Shows a refusal, without a command's flags."""
    draw.warning(error.without_flags)
