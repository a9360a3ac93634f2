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
        return of_model(
            f"Set ToPs to “{_STYLES[accurate]}”", TOPS, n_trees=trees, boosting=accurate
        )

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
    def read(text: str) -> Edit:
        automatic = "placeholder" in look and not text.strip()
        value = None if automatic else typed.whole_number(text, least, most)
        return of_settings(
            f"Set the {name} to {'automatic' if automatic else value}", **{name: value}
        )

    value = getattr(settings, name)
    bound = state.setting(name, "" if value is None else str(value), read)
    fields.text(name.capitalize(), bound, False, **look)


def others(settings: Settings) -> None:
    """Draws the options that few users need."""
    tops = settings.of(TOPS)
    first, second, third = st.columns(3)
    with first:
        fields.choice(
            "ToPs method",
            _METHODS,
            state.setting(
                "tops method",
                tops.method,
                lambda new: of_model(f"Chose the {new} ToPs", TOPS, method=new, loss="log_loss"),
            ),
        )
        _count(settings, "folds", 2, 20)
        if tops.method == "published":
            fields.choice(
                "ToPs loss",
                {"log_loss": "Log loss", "auc": "1 − AUC"},
                state.setting(
                    "loss", tops.loss, lambda new: of_model("Changed the loss", TOPS, loss=new)
                ),
            )
    with second:
        fields.choice(
            "Risk table method",
            _METHODS,
            state.setting(
                "modular method",
                settings.of(MODULAR).method,
                lambda new: of_model(f"Chose the {new} risk table", MODULAR, method=new),
            ),
        )
        help_text = "Small cohorts are cross-validated several times."
        _count(settings, "repeats", 1, 50, placeholder="Automatic", help=help_text)
    with third:
        fields.choice(
            "Deciding model after training",
            list(dict.fromkeys([*settings.kinds, *filter(None, [settings.chosen])])),
            state.setting(
                "chosen",
                settings.chosen,
                lambda new: of_settings("Changed the deciding model", chosen=new),
            ),
            lambda key: MODELS[key].title,
            blank="The recommended one",
        )
        _count(settings, "seed", 0, 2**31 - 1, help="The same seed gives the same numbers.")
    way = (
        "never"
        if not settings.learn_missing
        else "always"
        if settings.missingness_confirmed
        else "safely"
    )
    fields.choice(
        "Learn from which values are missing",
        _MISSINGNESS,
        state.setting(
            "learn_missing",
            way,
            lambda new: of_settings(
                f"Set learning from missingness to “{_MISSINGNESS[new]}”",
                learn_missing=new != "never",
                missingness_confirmed=new == "always",
            ),
        ),
        look="radio",
        horizontal=True,
        help="If the models do not, a new patient's missing value is taken as the typical one.",
    )
