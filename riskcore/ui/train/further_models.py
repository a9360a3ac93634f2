"""Fields for the models that a run has only when they are asked for, and for fewer predictors."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from riskcore.cohort.cohort import Cohort
from riskcore.editing import terms, typed
from riskcore.editing.edit import Edit, of_model, of_settings
from riskcore.inputs.levels import Levels
from riskcore.models.points.kind import MOST_ITEMS, POINTS
from riskcore.models.published.kind import PUBLISHED
from riskcore.models.specified.kind import SPECIFIED
from riskcore.models.specified.terms import join_terms, split_terms
from riskcore.preparation.formula import as_name
from riskcore.study.settings import MOST_TO_CHOOSE, Settings
from riskcore.ui import state
from riskcore.ui.widgets import actions, banner, draw, fields

Label = Callable[[str], str]


def _few(settings: Settings, cohort: Cohort, label: Label) -> None:
    def limit(text: str) -> Edit:
        if not text.strip():
            return of_settings("Used all predictors", max_predictors=None)
        most = typed.whole_number(text, 1, MOST_TO_CHOOSE)
        return of_settings(f"Limited the predictors to {most}", max_predictors=most)

    def force(names: tuple[str, ...]) -> Edit:
        return of_settings("Changed the forced predictors", forced=names)

    with st.container(horizontal=True):
        most = state.setting("max_predictors", str(settings.max_predictors or ""), limit)
        usual = f"All {len(cohort.predictors):,}"
        tip = "They are chosen inside every fold, so the validation stays honest."
        fields.text("Use at most so many predictors", most, placeholder=usual, help=tip, width=260)
        if settings.max_predictors:
            names = list(dict.fromkeys([*cohort.predictors, *settings.forced]))
            forced = state.setting("forced", settings.forced, force)
            fields.choices("Always among them", names, forced, label, placeholder="None")


def _points(settings: Settings) -> None:
    def want(wanted: bool) -> Edit:
        if wanted:
            return of_model("Added a points score", POINTS, wanted=True)
        return Edit("Removed the points score", without)

    def without(old: Settings) -> Settings:
        return old.without(POINTS).with_options(POINTS, replace(old.of(POINTS), wanted=False))

    def limit(text: str) -> Edit:
        most = typed.whole_number(text, 1, MOST_ITEMS)
        return of_model(f"Limited the points score to {most} items", POINTS, max_items=most)

    options = settings.of(POINTS)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        fields.tick("Also fit a points score", state.setting("points", options.wanted, want))
        if options.wanted:
            bound = state.setting("max_items", str(options.max_items), limit)
            fields.text("With at most so many items", bound, width=220)


def _terms(settings: Settings, cohort: Cohort, label: Label) -> None:
    options = settings.of(SPECIFIED)
    change = partial(terms.with_terms, cohort=cohort)
    chosen = split_terms(options.terms)
    offered = {as_name(name): label(name) for name in cohort.predictors}
    offered |= {term: term for term in chosen if term not in offered}
    picked = state.setting("picked terms", chosen, lambda texts: change(join_terms(texts)))
    fields.choices("Terms of your own regression", offered, picked, placeholder="None")
    example = "such as: age + ln(urea) + spline(sodium) + age*sex"
    fields.text("Or type them", state.setting("terms", options.terms, change), placeholder=example)

    def pick(title: str, draft: str) -> str | None:
        bound = state.draft(draft, None)
        return fields.choice(title, cohort.predictors, bound, label, blank="Choose", width=200)

    def add() -> None:
        state.edit(change(terms.with_shape(options.terms, shape, names)))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = [pick("Give a column a shape", "shaped")]
        shape = fields.one_of("Shape", list(terms.SHAPES), "shape", width=200)
        if terms.SHAPES[shape].count("{}") > 1:
            names.append(pick("Second column", "shaped with"))
        actions.button("Add this term", add, place="term")
    actions.answer("term")
    with st.container(horizontal=True):
        for name, levels in terms.categories_in(options.terms, cohort).items():
            now = Levels(levels).find(options.references.get(name, levels[0]))
            bound = state.setting(f"reference:{name}", now, partial(terms.with_reference, name))
            fields.choice(f"Reference level of {label(name)}", levels, bound, width=240)


def show(settings: Settings, cohort: Cohort, label: Label) -> None:
    """Draws all of these fields."""
    _few(settings, cohort, label)
    _points(settings)
    _terms(settings, cohort, label)
    definition = settings.of(PUBLISHED).definition
    with st.container(horizontal=True, vertical_alignment="center"):
        if definition:
            draw.say(f"The models will be compared with “{definition.name}”.", width="content")
        link = "Change or remove it" if definition else "Compare with a published model"
        banner.link(link, "published")
