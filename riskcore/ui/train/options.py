"""Fields for how the models are trained."""

import streamlit as st

from riskcore.editing import typed
from riskcore.editing.edit import Edit, of_model, of_settings
from riskcore.models.modular.kind import MODULAR
from riskcore.models.registry import MODELS
from riskcore.models.tops.kind import ACCURACY_FIRST, TOPS
from riskcore.study.settings import Settings
from riskcore.ui import state
from riskcore.ui.widgets import fields

_METHODS = ["refined", "published"]
_MISSINGNESS = {
    "safely": "Unless that alone predicts the outcome",
    "never": "Never",
    "always": "Always",
}
_STYLES = {False: "Readable", True: "Accuracy first"}


def style(settings: Settings) -> None:
    """Offers a readable ToPs, or accuracy first."""

    def choose(accurate: bool) -> Edit:
        trees = ACCURACY_FIRST.n_trees if accurate else 1
        label = f"Set ToPs to “{_STYLES[accurate]}”"
        return of_model(label, TOPS, n_trees=trees, boosting=accurate)

    tops = settings.of(TOPS)
    fields.choice(
        "How to build ToPs",
        _STYLES,
        state.setting("style", tops.boosting or tops.n_trees > 1, choose),
        look="radio",
        captions=[
            "One tree that you can read in full.",
            "Ten trees and boosting. Slower and sometimes a little more accurate, but no tree or "
            "table explains its risks.",
        ],
    )


def _count(settings: Settings, name: str, least: int, most: int, **look: str) -> None:
    words = name.replace("_", " ")

    def read(text: str) -> Edit:
        automatic = "placeholder" in look and not text.strip()
        value = None if automatic else typed.whole_number(text, least, most)
        label = f"Set the {words} to {'automatic' if automatic else value}"
        return of_settings(label, **{name: value})

    value = getattr(settings, name)
    bound = state.setting(name, "" if value is None else str(value), read)
    fields.text(words.capitalize(), bound, False, **look)


def _set_tops_method(new: str) -> Edit:
    return of_model(f"Chose the {new} ToPs", TOPS, method=new, loss="log_loss")


def _set_loss(new: str) -> Edit:
    return of_model("Changed the loss", TOPS, loss=new)


def _set_deciding_model(new: str | None) -> Edit:
    return of_settings("Changed the deciding model", chosen=new)


def _set_table_method(new: str) -> Edit:
    return of_model(f"Chose the {new} risk table", MODULAR, method=new)


def _set_missingness(way: str) -> Edit:
    label = f"Set learning from missingness to “{_MISSINGNESS[way]}”"
    return of_settings(label, learn_missing=way != "never", missingness_confirmed=way == "always")


def others(settings: Settings) -> None:
    """Draws the options that few users need."""
    tops = settings.of(TOPS)
    first, second, third = st.columns(3)
    with first:
        method = state.setting("tops method", tops.method, _set_tops_method)
        fields.choice("ToPs method", _METHODS, method)
        _count(settings, "folds", 2, 20)
        if tops.method == "published":
            loss = state.setting("loss", tops.loss, _set_loss)
            fields.choice("ToPs loss", {"log_loss": "Log loss", "auc": "1 − AUC"}, loss)
    with second:
        method = state.setting("modular method", settings.of(MODULAR).method, _set_table_method)
        fields.choice("Risk table method", _METHODS, method)
        tip = "Small cohorts are cross-validated several times."
        _count(settings, "repeats", 1, 50, placeholder="Automatic", help=tip)
    with third:
        models = {
            key: MODELS[key].title for key in fields.including(settings.kinds, settings.chosen)
        }
        chosen = state.setting("chosen", settings.chosen, _set_deciding_model)
        fields.choice("Deciding model after training", models, chosen, blank="The recommended one")
        _count(settings, "seed", 0, 2**31 - 1, help="The same seed gives the same numbers.")
    way = "never"
    if settings.learn_missing:
        way = "always" if settings.missingness_confirmed else "safely"
    label = "Learn from which values are missing"
    bound = state.setting("learn_missing", way, _set_missingness)
    tip = "If the models do not, a new patient's missing value is taken as the typical one."
    fields.choice(label, _MISSINGNESS, bound, look="radio", horizontal=True, help=tip)
