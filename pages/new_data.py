"""Score other patients, validate the models on them, and recalibrate."""

import streamlit as st

from riskcore.report.content import Items, Text
from riskcore.report.sections import patient
from riskcore.report.sections import performance as sections
from riskcore.report.spreadsheets import beside, for_excel, results_frame, to_csv
from riskcore.report.wording import all_worded
from riskcore.study.external import recalibrate, validate, with_external
from riskcore.study.new_cohort import has_outcomes, new_cohort
from riskcore.ui import draw, navigation, new_files, projects, state
from riskcore.workspace.monitoring import is_paused

opened = navigation.need_study("This page applies the models to other patients.")
project = opened.project
study = opened.study
question = opened.study.question

draw.say(
    "Upload other patients to get their risks. If the file has their outcomes too, it shows "
    "whether the models carry over.",
    "lead",
)
projects.version_picker(project)
outcome_columns = [name for name in (question.outcome, question.time) if name]
file = new_files.upload(
    opened, "A file with the same predictors", "new", study.scorer.predictors, outcome_columns
)
if file is None:
    for saved in study.external:
        draw.show(
            *sections.external(study, saved), key=f"{saved.name}:{saved.before_recalibration}"
        )
    st.stop()

scores = study.scorer.score(file.cells, file.mapping, is_paused(project, study))
results = results_frame(study, scores)
draw.show(*patient.scored(scores, results))
draw.download(
    project,
    "Risks as CSV",
    "new-patient-risks.csv",
    lambda: for_excel(to_csv(beside(scores.table.cells.frame, results))),
    primary=True,
)
if not has_outcomes(study, scores.table):
    draw.show(
        Items(all_worded(scores.notices), "warning"),
        sections.shifts_table(study.description.profile.shifts(scores.values)),
        Text("The file has no outcomes, so the models were not validated on it.", "small"),
    )
    st.stop()

cohort = new_cohort(study, scores, file.mapping.time_unit)
result = validate(study, scores, cohort, file.name)
draw.show(*sections.external(study, result))


def make_version(slope: bool) -> None:
    project.add_version(recalibrate(study, cohort, result.name, slope), "recalibrated")
    state.discard("new")
    state.tell(
        Text(
            "The recalibrated model is now in use. The old version is kept, and can be chosen below.",
            "note",
        )
    )


def add_to_report() -> None:
    project.amend(opened.version, lambda stored: with_external(stored, result))
    state.tell(Text("This validation is now in the report and the model file.", "note"))


st.button("Add this validation to the report", on_click=state.guarded(add_to_report))
draw.heading("Recalibrate")
draw.say(
    "If the risks are too high or too low here, recalibration fits them to these patients. It "
    "makes a new version and keeps the old."
)
with st.container(horizontal=True):
    st.button(
        "Recalibrate the intercept",
        on_click=state.guarded(make_version, False),
        help="Corrects the overall level of risk.",
    )
    st.button(
        "Recalibrate intercept and slope",
        on_click=state.guarded(make_version, True),
        help="Also corrects risks that are too extreme or too timid.",
    )
