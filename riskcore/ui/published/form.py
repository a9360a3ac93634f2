"""The form for a published model. What is typed is a draft until a button acts on it."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from riskcore.editing import published
from riskcore.errors import InputError
from riskcore.formats.definition import definition_from_json
from riskcore.models.published.definition import Definition
from riskcore.models.published.explanation import lines_table, worked_example
from riskcore.sources.units import DAYS_IN
from riskcore.ui import state
from riskcore.ui.home import start
from riskcore.ui.widgets import actions, draw, fields

_PREFIX = "published:"
_BEGUN_FROM = "published model before typing"
_WAYS = {
    "equation": "An equation",
    "coefficients": "A table of coefficients or points",
    "ratios": "A table of odds or hazard ratios",
}
_SAMPLES = {
    "equation": "-6 + 0.05 * age + 0.9 * ln(urea) + 1.5 * (smoke = 'F')",
    "coefficients": "Intercept  -6\nage  0.05\nln(urea)  0.9\nsmoke = F  1.5",
    "ratios": "age per 10  1.65 (1.42–1.91)\nurea > 7  2.46\nsmoke = F  4.48",
}


def starting_point(stored: Definition | None) -> Definition | None:
    """The project's model as it was when typing began, so that a form never mixes two."""
    if not state.drafts_under(_PREFIX):
        state.hold(_BEGUN_FROM, stored)
        return stored
    return state.drafts().setdefault(_BEGUN_FROM, state.held(_BEGUN_FROM, stored))


@dataclass(frozen=True)
class PublishedForm:
    """The fields that define a published model."""

    stored: dict[str, str]  # what a field shows until it is typed in

    @property
    def texts(self) -> dict[str, str]:
        """What each field now holds."""
        typed = state.drafts_under(_PREFIX)
        return self.stored | {name: text or "" for name, text in typed.items()}

    def _bound(self, name: str, default: str = "") -> state.Bound[str]:
        return state.draft(_PREFIX + name, self.stored.get(name, default))

    def _text(self, label: str, name: str, lines: bool = False, **style: Any) -> None:
        fields.text(label, self._bound(name), lines, **style)

    def forget(self) -> None:
        """Drops what was typed."""
        state.clear(_BEGUN_FROM)
        state.clear_all(_PREFIX)

    def load(self) -> None:
        """Offers to fill the form from a saved definition."""

        def fill(data: bytes) -> None:
            texts = dict.fromkeys(self.texts, "") | published.texts_of(*definition_from_json(data))
            state.drafts().update({_PREFIX + name: text for name, text in texts.items()})
            state.discard("definition")
            state.note("definition", "The form now holds the file's model.")

        if file := start.uploader("Fill the form from a definition (.json)", "definition"):
            if refusal := actions.attempt(partial(fill, file.data)):
                actions.warn(refusal)
            else:
                st.rerun()
        actions.answer("definition")

    def model(self) -> Definition | None:
        """Draws the fields for the model itself, and gives it once they make one."""
        with st.container(horizontal=True):
            self._text("Name", "name", placeholder="such as: Ward score", width=260)
            self._text("Source", "source", placeholder="Authors, journal and year", width=380)
        radio: dict[str, Any] = {"look": "radio", "horizontal": True}
        kind = fields.choice("Kind", published.KINDS, self._bound("kind", "logistic"), **radio)
        way = fields.choice("What you have", _WAYS, self._bound("way", "equation"), **radio)
        label = "Table, with a term and its number on each line"
        if way == "equation":
            label = "The equation"
        tip = "Name each input as your files do. A name with spaces goes in \\[brackets\\]."
        self._text(label, "terms", True, placeholder=_SAMPLES[str(way)], height=130, help=tip)
        with st.container(horizontal=True):
            if kind == "logistic" and way != "equation":
                label = "Intercept, as log odds"
                self._text(label, "intercept", placeholder="If not in the table", width=220)
            optional = "such as: 5" if kind == "cox" else "None: a yes/no outcome"
            self._text("Horizons", "horizons", placeholder=optional, width=220)
            if kind == "cox" or self.texts.get("horizons"):
                unit = self._bound("time_unit")
                fields.choice("Unit of time", list(DAYS_IN), unit, blank="Not stated", width=180)
            if kind == "cox":
                label = "Baseline survival at each"
                self._text(label, "survival", placeholder="such as: 0.80", width=220)
        if kind == "points":
            label = "Risks, with a total and its risk at each horizon on each line"
            self._text(label, "risks", True, placeholder="0-1; 1.5%\n2; 9.2%\n3+; 22%", height=130)
        if not self.texts.get("terms", "").strip():
            return None
        try:
            draw.show(*lines_table(published.pasted_lines(self.texts)))
            return published.bare_definition(self.texts)
        except InputError as error:
            actions.warn(error)
            return None

    def inputs(self, bare: Definition) -> None:
        """Draws the fields for each input's label, unit and values."""
        draw.small(
            "Optional. With these, riskcore converts other units, and doubts any other value."
        )
        for name in bare.columns:
            is_category = name in bare.named_levels
            with st.container(horizontal=True):
                self._text(f"Label of {name}", f"label:{name}", width=220)
                if not is_category:
                    self._text(f"Unit of {name}", f"unit:{name}", width=220)
                sample = "All its levels: F; N; C" if is_category else "18 to 100, or: 0; 1"
                self._text(f"Values of {name}", f"values:{name}", placeholder=sample, width=260)

    def example(self, bare: Definition) -> None:
        """Draws the fields for the paper's worked example, and checks it."""
        with st.container(horizontal=True):
            for name in bare.columns:
                self._text(name, f"example:{name}", width=150)
            self._text("The paper's risk (%)", "example risk", width=170)
        try:
            draw.show(*worked_example(published.definition_in(self.texts)))
        except InputError as error:
            actions.warn(error)

    def question(self, bare: Definition | None) -> None:
        """Draws the fields that say how files record the outcome."""
        with st.container(horizontal=True):
            self._text("Outcome column", "outcome", placeholder="such as: died", width=200)
            self._text("Value that means the event", "events", placeholder="such as: 1", width=220)
            if bare and bare.horizons:
                self._text("Follow-up column", "time", width=200)
                self._text("Value of a competing event", "competing", placeholder="None", width=220)
            self._text("The event in words", "event_name", placeholder="such as: death", width=200)
            self._text("Threshold (%)", "threshold", placeholder="Your event rate", width=160)
