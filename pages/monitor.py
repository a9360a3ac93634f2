"""Record patients and outcomes, and see whether the model still holds."""

from functools import partial

import streamlit as st

from riskcore.editing import typed
from riskcore.jobs.launch import start_training
from riskcore.report.content import Text
from riskcore.report.sections import gate as sections
from riskcore.report.spreadsheets import for_excel, to_csv
from riskcore.study.external import recalibrate
from riskcore.study.staleness import FROM_THE_LEDGER
from riskcore.ui import (
    actions,
    downloads,
    draw,
    fields,
    ledger,
    navigation,
    projects,
    state,
    training,
)
from riskcore.workspace.monitoring import monitor, recent_cohort, retraining

opened = navigation.need_study("This page watches a model's outcomes once it is in use.")
project = opened.project
study = opened.study
result = monitor(project, study)

draw.show(*sections.monitoring_summary(result))
draw.show(*sections.monitoring_charts(study, result))
projects.version_picker(project, opened.info)

draw.heading("1. Record patients")
draw.say("The ledger keeps the risk and the decision that each patient was given.")
ledger.import_form(opened, "patients")
navigation.next_step("Record one patient by form", "patient", primary=False)
draw.heading("2. Add their outcomes, as they become known")
ledger.import_form(opened, "outcomes")
if fold := draw.opened_fold("Add one outcome by form"):
    with fold:
        ledger.outcome_form(opened)

if fold := draw.opened_fold("The ledger"):
    with fold:
        entries = sections.ledger_frame(project)
        st.dataframe(entries.tail(500), hide_index=True, placeholder="")
        downloads.button(
            project,
            "Ledger as CSV",
            "ledger.csv",
            lambda: for_excel(to_csv(sections.ledger_frame(project))),
        )

draw.heading("3. Update the model, if it has drifted")
latest = fields.text(
    "Use the latest so many patients with an outcome", state.draft("latest", "1000"), width=340
)
count = partial(typed.whole_number, latest, 20, 1_000_000)


def make_version(slope: bool) -> None:
    cohort = recent_cohort(project, study, count())
    project.add_version(recalibrate(study, cohort, FROM_THE_LEDGER, slope), "recalibrated")
    told = "The recalibrated model is now in use, with a fresh gate. The old version is kept."
    state.tell("update", Text(told, "note"))


def retrain() -> None:
    start_training(project, *retraining(project, study, count()), "retrained on recent patients")


with st.container():
    run = training.run_status(project, opened.info)
with st.container(horizontal=True):
    button = partial(actions.button, place="update")
    button("Recalibrate the intercept", partial(make_version, False))
    button("Recalibrate intercept and slope", partial(make_version, True))
    button("Retrain on these patients", retrain, disabled=bool(run and run.active))
actions.answer("update")
