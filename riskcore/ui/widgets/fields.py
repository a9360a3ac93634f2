"""Fields. One saves only when its user changes it, and keeps a value that was refused.

A widget's default is always the value that it should show, and it gets a new key when that changes
by any other hand. So a widget that loads late, or comes back, has no change to report.
"""

import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from riskcore.editing.edit import NeedsConfirming
from riskcore.errors import InputError
from riskcore.report.blocks import Text
from riskcore.ui import state
from riskcore.ui.state import Bound
from riskcore.ui.widgets import actions, draw
from riskcore.workspace.editor import Conflict

Value = TypeVar("Value")

_MOST_WITHOUT_SEARCH = 8


@dataclass
class Field:
    shown: Any  # what the browser holds
    stored: Any
    options: object
    key: str = field(default_factory=lambda: f"field-{secrets.token_hex(8)}")
    label: str = ""
    save: Callable[[Any], object] = field(init=False)
    is_draft: bool = False
    refusal: InputError | None = None
    refused_at: int | None = None  # the revision, since a later edit may remove the reason
    drawn: tuple[str, int] = ("", 0)  # the page, and the run

    def try_saving(self, after: InputError | None = None) -> None:
        self.refusal = actions.attempt(partial(self.save, self.shown), after)
        self.refused_at = state.revision()


def take_changes() -> bool:
    """Saves what the user changed since the last run. Says whether that went beyond drafts."""
    tab = state.tab()
    saved = False
    # All are read first, because a run can be broken off there, and must not be between two saves.
    sent = [(name, each, st.session_state.get(each.key)) for name, each in tab.fields.items()]
    for name, each, value in sent:
        if value is None or value == each.shown:
            continue
        each.shown = dict(value) if isinstance(value, Mapping) else value
        state.drop_answers()
        each.try_saving()
        if each.refusal:
            told = f"{each.label}: {each.refusal.without_flags} Nothing was changed."
            state.tell(name, Text(told, "warning"))
        saved |= not each.is_draft
    return saved


def require_accepted() -> None:
    """Stops an action that would go by another value than the page shows."""
    tab = state.tab()
    for each in tab.fields.values():
        if each.refusal and each.drawn[0] == tab.page and each.drawn[1] >= tab.runs - 1:
            raise InputError(
                f"A value in “{each.label}” was not saved. Correct it, or put it back."
            )


def require_none_left_behind() -> None:
    """Asks before training goes ahead without a value that was refused on another page or step."""
    tab = state.tab()
    left = {name: each for name, each in tab.fields.items() if each.refusal and not each.is_draft}
    if left and not tab.confirming:
        where = "; ".join(f"“{each.label}” on {each.drawn[0]}" for each in left.values())
        raise NeedsConfirming(
            f"A value was not saved, so training would use the one before it: {where}."
        )
    for name in left:
        del tab.fields[name]


def _still_stands(found: Field, value: object) -> bool:
    """A refused value stays until the setting changes. One that another tab outran stays even then."""
    if found.refusal is None:
        return bool(found.shown == value)
    return found.stored == value or (isinstance(found.refusal, Conflict) and found.shown != value)


def register(label: str, bound: Bound[Any], options: object = None, keep: bool = False) -> Field:
    """Ties a widget's key to `bound`. With `keep`, the widget reports edits, and shows no one value."""
    tab = state.tab()
    found: Field | None = tab.fields.get(bound.name)
    if not (found and found.options == options and (keep or _still_stands(found, bound.value))):
        found = Field(bound.value, bound.value, options)
    found.stored = bound.value
    found.label = label
    found.save = bound.save
    found.is_draft = bound.is_draft
    found.drawn = (tab.page, tab.runs)
    tab.fields[bound.name] = found
    return found


def _draw(
    label: str, bound: Bound[Any], widget: Callable[[str, Any, str], object], options: object = None
) -> None:
    found = register(label, bound, options)
    widget(draw.literal(label), found.shown, found.key)
    if found.refusal is None:
        actions.answer(bound.name)
        return
    tab = state.tab()
    state.take_answer(bound.name)
    overrule = partial(found.try_saving, found.refusal)
    with st.container(gap="xxsmall"):
        draw.warning(f"Not saved. {found.refusal.without_flags}")
        with st.container(horizontal=True):
            if isinstance(found.refusal, NeedsConfirming):
                actions.button("Save it anyway", overrule, f"{bound.name}:anyway")
            elif found.refused_at != state.revision():
                actions.button("Try it again", overrule, f"{bound.name}:again")
            undo = partial(tab.fields.pop, bound.name)
            name = f"{bound.name}:back"
            actions.button("Put it back", undo, name, any_epoch=True, type="tertiary")


def text(label: str, bound: Bound[str], lines: bool = False, **style: Any) -> str:
    """Numbers are typed as text too, because a browser's number field reads 1,5 as 15."""
    widget = st.text_area if lines else partial(st.text_input, autocomplete="off")
    _draw(label, bound, lambda title, value, key: widget(title, value, key=key, **style))
    return bound.value


def tick(label: str, bound: Bound[bool], **style: Any) -> bool:
    """Draws a checkbox."""
    _draw(label, bound, lambda title, value, key: st.checkbox(title, value, key, **style))
    return bound.value


def including(options: Iterable[str], chosen: str | None) -> list[str]:
    """Adds the present choice to the options, so that it shows although it is no longer on offer."""
    return list(dict.fromkeys([*options, chosen] if chosen else options))


def choice(
    label: str,
    options: Sequence[Value] | Mapping[Value, str],
    bound: Bound[Any],
    words: Callable[[Value], str] = str,
    blank: str | None = None,
    look: str = "list",
    **style: Any,
) -> Value | None:
    """Offers one of `options`. Only the option worded as `blank` empties it: Escape does not.

    A mapping gives each option its words.
    """
    words = options.__getitem__ if isinstance(options, Mapping) else words
    values: list[Value | None] = [None, *options] if blank else [*options]
    texts = [blank, *map(words, options)] if blank else [*map(words, options)]
    at = values.index(bound.value) if bound.value in values else 0 if blank else None

    def widget(title: str, shown: int | None, key: str) -> None:
        places = range(len(values))
        if look == "list":
            search: Any = "fuzzy" if len(values) > _MOST_WITHOUT_SEARCH else None
            st.selectbox(title, places, shown, texts.__getitem__, key, filter_mode=search, **style)
            return
        marked = [draw.literal(each) for each in texts].__getitem__
        if look == "radio":
            st.radio(title, places, shown, marked, key, **style)
        elif look == "slider":
            st.select_slider(title, places, shown, marked, key, **style)
        else:
            st.segmented_control(
                title, places, default=shown, required=True, format_func=marked, key=key, **style
            )

    by_place = Bound(bound.name, at, lambda place: bound.save(values[place]), bound.is_draft)
    _draw(label, by_place, widget, texts)
    return None if at is None else values[at]


def one_of(
    label: str,
    options: Sequence[Value] | Mapping[Value, str],
    name: str,
    words: Callable[[Value], str] = str,
    default: Value | None = None,
    **style: Any,
) -> Value:
    """A choice of what to look at, which the tab remembers for as long as it is on offer."""
    first = next(iter(options)) if default is None else default
    bound = state.draft(name, first)
    bound = bound if bound.value in options else replace(bound, value=first)
    choice(label, options, bound, words, **style)
    return bound.value


def choices(
    label: str,
    options: Sequence[Value] | Mapping[Value, str],
    bound: Bound[Any],
    words: Callable[[Value], str] = str,
    **style: Any,
) -> list[Value]:
    """Offers any number of `options`. A mapping gives each option its words."""
    values = list(options)
    texts = list(options.values() if isinstance(options, Mapping) else map(words, options))
    chosen = [value for value in bound.value if value in options]

    def widget(title: str, shown: list[int], key: str) -> None:
        st.multiselect(
            title, range(len(texts)), shown, texts.__getitem__, key, select_all=False, **style
        )

    def save(places: list[int]) -> None:
        bound.save(tuple(values[place] for place in places))

    by_place = Bound(bound.name, list(map(values.index, chosen)), save, bound.is_draft)
    _draw(label, by_place, widget, texts)
    return chosen
