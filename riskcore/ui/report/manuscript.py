"""Fields for what the author adds to a report. The project keeps it, and no model depends on it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from textwrap import shorten
from typing import Any, TypeVar

import streamlit as st

from riskcore.cohort.question import Question
from riskcore.editing import typed
from riskcore.report import disclosure
from riskcore.stats.rounding import Rounding
from riskcore.study.evidence.description import Description
from riskcore.study.manuscript import MOST_HIDDEN, TOPICS, Manuscript
from riskcore.text import number_text
from riskcore.ui import state
from riskcore.ui.state import Bound
from riskcore.ui.widgets import actions, banner, draw, fields
from riskcore.validation.planning import Expected
from riskcore.workspace.editor import Conflict

Value = TypeVar("Value")

_USUALLY_HIDDEN = 5


def _changed(now: object) -> str:
    return f"This was changed elsewhere, to “{shorten(str(now), 300, placeholder='…')}”."


def _bound(
    name: str, read: Callable[[Manuscript], Value], write: Callable[[Manuscript, Any], Manuscript]
) -> Bound[Value]:
    """Ties a field to one part. Another tab may change the other parts meanwhile, but not this one."""
    project = state.editor().project
    seen = read(state.tab().snapshot.manuscript)

    def change(new: Value, stored: Manuscript) -> Manuscript:
        if read(stored) not in (seen, new):
            raise Conflict(_changed(read(stored)))
        return write(stored, new)

    return Bound(f"manuscript:{name}", seen, lambda new: project.revise(partial(change, new)))


def text_fields() -> None:
    """While the boxes stay in view, another tab's text never replaces one: it may hold typing that is not yet sent."""
    tab = state.tab()
    stored = tab.snapshot.manuscript.texts
    drawn, shown = state.held("texts", (tab.runs, dict(stored)))
    if drawn < tab.runs - 1:
        shown = dict(stored)
    state.hold("texts", (tab.runs, shown))
    for key, topic in TOPICS.items():
        bound = Bound(f"manuscript:{key}", shown.get(key, ""), partial(_save_text, shown, key))
        fields.text(topic.heading, bound, key != "title", placeholder=topic.prompt)
        if (now := stored.get(key, "")) != bound.value:
            with st.container(horizontal=True, vertical_alignment="center"):
                draw.warning(_changed(now))
                actions.button("Show that text", partial(shown.update, {key: now}), f"show:{key}")


def _save_text(shown: dict[str, str], key: str, text: str) -> None:
    def change(stored: Manuscript) -> Manuscript:
        if (now := stored.texts.get(key, "")) not in (shown.get(key, ""), text):
            shown[key] = now  # so that saving it anyway goes through
            raise Conflict(_changed(now))
        return stored.with_text(key, text)

    project = state.project()
    assert project is not None
    project.revise(change)
    shown[key] = text


def expected_fields(described: Description, question: Question) -> None:
    """Draws the fields for the expected AUC or R²."""

    def write(name: str, stored: Manuscript, text: str) -> Manuscript:
        if not text.strip():
            return replace(stored, expected=replace(stored.expected, **{name: None}))
        expected = Expected(**{name: typed.share(text)})  # in place of the other one
        described.check_expected(question, expected)
        return replace(stored, expected=expected)

    def read(name: str, stored: Manuscript) -> str:
        value = getattr(stored.expected, name)
        return number_text(value) if value else ""

    with st.container(horizontal=True):
        for name, label in (("auc", "Expected AUC"), ("r2", "Or expected Cox–Snell R²")):
            bound = _bound(name, partial(read, name), partial(write, name))
            tip = "From earlier studies, and not from these patients."
            fields.text(label, bound, width=220, help=tip)


def hiding_fields() -> None:
    """Draws the choice to hide small counts."""

    def switch(stored: Manuscript, on: bool) -> Manuscript:
        return replace(stored, hide_below=(stored.hide_below or _USUALLY_HIDDEN) if on else 0)

    def set_limit(stored: Manuscript, text: str) -> Manuscript:
        return replace(stored, hide_below=typed.whole_number(text, 2, MOST_HIDDEN))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        hide = _bound("hide", lambda each: bool(Rounding(each.hide_below)), switch)
        tip = "For this project's reports, figures, cards and table of risks."
        if fields.tick("Hide small counts", hide, help=tip):
            limit = _bound("below", lambda each: str(each.hide_below), set_limit)
            fields.text("Hide counts under", limit, width=160)
    if rounding := Rounding(state.tab().snapshot.manuscript.hide_below):
        said = [*disclosure.in_brief(rounding), *disclosure.what_is_not_covered(rounding)]
        draw.small(" ".join(said))


def hiding_remark() -> None:
    """Stands beside a download on another page."""
    if rounding := Rounding(state.tab().snapshot.manuscript.hide_below):
        with st.container(horizontal=True, vertical_alignment="center"):
            said = f"In these downloads, counts under {rounding.below} are hidden by rounding."
            draw.small(said, width="content")
            banner.link("See Report", "report")
