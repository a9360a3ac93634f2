"""Record patients and outcomes, and see whether the model still holds."""

import streamlit as st

from riskcore.jobs.launch import start_training
from riskcore.report.content import Text
from riskcore.report.sections import gate as sections
from riskcore.report.spreadsheets import for_excel, to_csv
from riskcore.study.external import recalibrate
from riskcore.ui import draw, ledger, navigation, projects, state, training
from riskcore.workspace.monitoring import monitor, recent_cohort, retraining

opened = navigation.need_study("This page watches a model's outcomes once it is in use.")
project = opened.project
study = opened.study
result = monitor(project, study)

draw.show(*sections.monitoring_summary(result))
draw.show(*sections.monitoring_charts(study, result))
projects.version_picker(project)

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
        draw.download(
            project,
            "Ledger as CSV",
            "ledger.csv",
            lambda: for_excel(to_csv(sections.ledger_frame(project))),
        )

draw.heading("3. Update the model, if it has drifted")
count = st.number_input(
    "Use the latest so many patients with an outcome", 20, 1_000_000, 1000, 100, width=340
)


def make_version(slope: bool) -> None:
    project.add_version(
        recalibrate(
            study, recent_cohort(project, study, count), "recent patients from the ledger", slope
        ),
        "recalibrated",
    )
    state.tell(
        Text(
            "The recalibrated model is now in use, with a fresh gate. The old version is kept.",
            "note",
        )
    )


run = training.run_status(project)
with st.container(horizontal=True):
    st.button("Recalibrate the intercept", on_click=state.guarded(make_version, False))
    st.button("Recalibrate intercept and slope", on_click=state.guarded(make_version, True))
    st.button(
        "Retrain on these patients",
        disabled=bool(run and run.active),
        on_click=state.guarded(
            lambda: start_training(
                project, *retraining(project, study, count), "retrained on recent patients"
            )
        ),
    )
