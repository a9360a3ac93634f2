"""Fit and cross-validate the models."""

import streamlit as st

from riskcore.errors import InputError
from riskcore.models.modular.fitting import MODULAR
from riskcore.models.registry import MODELS
from riskcore.models.tops.fitting import ACCURACY_FIRST, TOPS
from riskcore.report.content import Items
from riskcore.report.sections.cohort import events_in_words
from riskcore.report.wording import paragraph
from riskcore.study.training import is_up_to_date
from riskcore.ui import draw, navigation, projects, state, training
from riskcore.ui.editing import Editor

project = navigation.need_data("This page fits the models.")
info = project.info()
settings = info.settings
editor = Editor(project, info.settings)
try:
    cohort = project.cohort(str(info.data), settings)
except InputError as error:
    navigation.missing(str(error), "Go to Data", "data")

draw.say(
    f"Predict {cohort.question.describe(cohort.question.axis[0])} from {len(cohort.predictors):,} "
    f"predictors. {events_in_words(project.description(str(info.data), settings), cohort.question)}.",
    "lead",
)
draw.show(Items([f"{kind.title}: {kind.summary}." for kind in MODELS.values()]))


def choose_style(accurate: bool) -> None:
    editor.change(TOPS.key, n_trees=ACCURACY_FIRST.n_trees if accurate else 1, boosting=accurate)


st.radio(
    "How to build ToPs",
    [False, True],
    format_func={False: "Readable", True: "Accuracy first"}.__getitem__,
    captions=[
        "One tree that you can read in full.",
        "Ten trees and boosting. Slower and sometimes a little more accurate, but no tree or "
        "table explains its risks.",
    ],
    **state.bound(
        "style", settings.of(TOPS).boosting or settings.of(TOPS).n_trees > 1, choose_style
    ),
)
if fold := draw.opened_fold("More options, and saved settings"):
    with fold:
        first, second, third = st.columns(3)
        first.selectbox(
            "ToPs method",
            ["refined", "published"],
            **state.bound(
                "method",
                settings.of(TOPS).method,
                lambda m: editor.change(TOPS.key, method=m, loss="log_loss"),
            ),
        )
        second.selectbox(
            "Risk table method", ["refined", "published"], **editor.field(MODULAR.key, "method")
        )
        third.number_input(
            "Seed",
            0,
            2**31 - 1,
            help="The same seed gives the same numbers.",
            **editor.field(None, "seed"),
        )
        first.number_input("Folds", 2, 20, **editor.field(None, "folds"))
        second.number_input(
            "Repeats",
            1,
            50,
            None,
            placeholder="Automatic",
            help="Small cohorts are cross-validated several times.",
            **editor.field(None, "repeats"),
        )
        if settings.of(TOPS).method == "published":
            third.selectbox(
                "ToPs loss",
                ["log_loss", "auc"],
                format_func={"log_loss": "Log loss", "auc": "1 − AUC"}.__getitem__,
                **editor.field(TOPS.key, "loss"),
            )
        st.checkbox(
            "Do not learn from missingness",
            help="A missing value is then taken as the typical one.",
            **editor.field(None, "learn_missing", lambda x: not x, lambda x: not x),
        )
        training.settings_file(project)

run = training.run_status(project)
if not (run and run.active):
    version = project.current()
    study = project.study(version) if version else None
    fresh = study is not None and is_up_to_date(study, info.data, settings, cohort)
    st.button(
        "Train again" if fresh else "Train the models",
        type="secondary" if fresh else "primary",
        on_click=state.guarded(training.train, project),
    )
    if study:
        draw.heading("Result" if fresh else "The model in use, from other settings or patients")
        draw.say(paragraph(study.validation.verdict.notices), "note")
        navigation.next_step("Next: see the performance", "performance", primary=fresh)
        projects.version_picker(project)
