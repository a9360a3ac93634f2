"""Fields for the models that a run has only when they are asked for, and for fewer predictors."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from riskcore.cohort.cohort import Cohort
from riskcore.editing import typed
from riskcore.editing.edit import Edit, of_model, of_settings
from riskcore.models.points.fitting import POINTS
from riskcore.models.published.model import PUBLISHED
from riskcore.study.settings import MOST_TO_CHOOSE, Settings
from riskcore.ui import banner, draw, fields, state

Label = Callable[[str], str]


def _few(settings: Settings, cohort: Cohort, label: Label) -> None:
    def limit(text: str) -> Edit:
        if not text.strip():
            return of_settings("Used all predictors", max_predictors=None, forced=())
        most = typed.whole_number(text, 1, MOST_TO_CHOOSE)
        return of_settings(f"Limited the predictors to {most}", max_predictors=most)

    with st.container(horizontal=True):
        fields.text(
            "Use at most so many predictors",
            state.setting("max_predictors", str(settings.max_predictors or ""), limit),
            placeholder=f"All {len(cohort.predictors):,}",
            help="They are chosen inside every fold, so the validation stays honest.",
            width=260,
        )
        if settings.max_predictors:
            fields.choices(
                "Always among them",
                list(dict.fromkeys([*cohort.predictors, *settings.forced])),
                state.setting(
                    "forced",
                    settings.forced,
                    lambda names: of_settings("Changed the forced predictors", forced=names),
                ),
                label,
                placeholder="None",
            )


def _points(settings: Settings) -> None:
    def want(wanted: bool) -> Edit:
        if wanted:
            return of_model("Added a points score", POINTS, wanted=True)
        return Edit("Removed the points score", lambda old: old.without(POINTS))

    def limit(text: str) -> Edit:
        most = replace(options, max_items=typed.whole_number(text, 1, 1000)).max_items
        return of_model(f"Limited the points score to {most} items", POINTS, max_items=most)

    options = settings.of(POINTS)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        fields.tick("Also fit a points score", state.setting("points", options.wanted, want))
        if options.wanted:
            bound = state.setting("max_items", str(options.max_items), limit)
            fields.text("With at most so many items", bound, width=220)


def show(settings: Settings, cohort: Cohort, label: Label) -> None:
    _few(settings, cohort, label)
    _points(settings)
    definition = settings.of(PUBLISHED).definition
    with st.container(horizontal=True, vertical_alignment="center"):
        if definition:
            draw.say(f"The models will be compared with “{definition.name}”.", width="content")
        banner.link(
            "Change or remove it" if definition else "Compare with a published model", "published"
        )
