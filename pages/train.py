"""Fit and cross-validate the models."""

from functools import partial
from typing import NoReturn

import streamlit as st

from riskcore.cohort.excluded_columns import LEAK
from riskcore.errors import InputError
from riskcore.messages.notices import paragraph
from riskcore.models.modular.kind import MODULAR
from riskcore.models.registry import MODELS
from riskcore.report.blocks import Items, Text, sentence
from riskcore.report.content import version
from riskcore.report.content.cohort import events_in_words
from riskcore.report.content.conclusion import verdict_of
from riskcore.report.content.design import risks_in_words
from riskcore.services.train import next_settings
from riskcore.study.training.train import settings_to_fit
from riskcore.text import counted, quoted
from riskcore.ui import navigation, state
from riskcore.ui.data import checks, tables
from riskcore.ui.data.patient_file import PatientFile
from riskcore.ui.home import projects
from riskcore.ui.train import further_models, options, progress
from riskcore.ui.widgets import actions, banner, cautions, draw
from riskcore.ui.widgets.doubts import Doubts

project, info = navigation.need_data("This page fits the models.")
settings = info.settings
now = banner.of_settings(project, info)
fresh = bool(now and now.study.training and not now.changes)
editor = state.editor()


def version_in_use() -> None:
    if now is None or not now.study.training:
        return
    draw.heading("The version in use is out of date" if now.changes else "Result")
    draw.small(version.identity(now))
    draw.show(Items([each.text for each in version.warnings(now)], "warning"))
    draw.note(paragraph(verdict_of(now.study)))
    navigation.onward("Next: see the results", "performance", primary=not now.changes)
    if now.changes and editor.can_return_to(now.version):
        go_back = partial(editor.return_to, now.version)
        actions.button("Go back to this version's file and settings", go_back)
    projects.version_picker(project, info)


def other_ways() -> None:
    with st.container(horizontal=True):
        banner.link("Build the risk table's modules yourself", "modules")
        banner.link("Compare with a model from a paper", "published")


def cannot_train(problem: InputError | None) -> NoReturn:
    if problem:
        draw.note(problem.without_flags)
    navigation.next_step("Go to Data", "data", primary=bool(problem))
    progress.run_status(project, info)
    version_in_use()
    other_ways()
    navigation.stop()


try:
    dataset = PatientFile.of(project, info)
except InputError as error:
    cannot_train(error)
doubts = Doubts(dataset.labels, "doubts")
with st.container():
    if dataset.questions:
        draw.lead(f"Answer {counted(len(dataset.questions), 'question')} before training.")
    elif dataset.cohort and dataset.description:
        few = f"at most {settings.max_predictors} of " if settings.max_predictors else ""
        question = dataset.cohort.question.labelled(dataset.labels)
        draw.lead(
            f"Predict {question.describe(question.axis[0])} from {few}{len(dataset.cohort.predictors):,} "
            f"predictors. {events_in_words(dataset.description, question)}."
        )
        if question.competing or question.is_sampled:
            draw.say(" ".join(risks_in_words(dataset.description, question)))
doubts.ask(dataset.doubts)
if dataset.cohort is None or dataset.description is None:
    cannot_train(None if dataset.questions else dataset.problem)

with st.container():
    if idle := tables.unused(dataset):
        with st.container(horizontal=True, vertical_alignment="center"):
            draw.warning(f"Nothing is taken from {quoted(idle)} yet. See Tables, on the Data page.")
            banner.link("See Data", "data")
    if leaks := [dataset.labels(n) for n, why in dataset.cohort.left_out.items() if why == LEAK]:
        draw.note(f"Left out, as they seem to give the outcome away: {quoted(leaks)}.")
    short = dataset.description.sample_size.grade != "enough"
    with st.container(horizontal=True, gap="xsmall"):
        if limits := len(checks.limits_in_words(dataset)) + short:
            cautions.link(f"{counted(limits, 'warning')} about the data", "data")
        if settled := sum(bool(each.answers and each.taken) for each in dataset.doubts):
            cautions.link(
                f"{counted(settled, 'doubt')} settled for you",
                "data",
                ":material/rule:",
            )
    check = partial(settings_to_fit, settings, dataset.cohort, dataset.learns_missing)
    if problem := actions.attempt(check):
        with st.container(horizontal=True, vertical_alignment="center"):
            actions.warn(problem)
            if actions.attempt(partial(settings.check_model, MODULAR, dataset.cohort.predictors)):
                banner.link("See the module editor", "modules")
kinds = list(settings.kinds.values())
for kind, card in zip(kinds, st.columns(len(kinds), border=True, gap="xsmall"), strict=True):
    with card:
        draw.show(Text(kind.title, "title"), Text(f"{sentence(kind.summary)}.", "small"))
training = st.container()
label = "Add a model, or use fewer predictors"
draw.folded(label, further_models.show, settings, dataset.cohort, dataset.labels)
if fold := draw.opened_fold("More options, and saved settings"):
    with fold:
        options.style(settings)
        options.others(settings)
        progress.settings_file(project, info)

other_ways()

with training.container():
    run = progress.run_status(project, info)
if run and run.active:
    navigation.stop()
with training:
    planned = next_settings(project, info)
    if planned.chosen or (now and now.study.settings.chosen):
        model = MODELS[planned.chosen].in_a_sentence if planned.chosen else "the recommended model"
        target = ", with the target that you chose" if planned.gate_target else ""
        draw.small(f"Decisions will come from {model}{target}. See More options.")
    if now and now.status and now.status.paused:
        draw.warning(
            "The model is paused. Training that gives the same risks stays paused. New risks are judged on "
            "the recorded patients first. This file may not show what changed: Monitor can retrain on recent patients."
        )
    progress.start(project, info, "Train again" if fresh else "Train the models", primary=not fresh)
    version_in_use()
