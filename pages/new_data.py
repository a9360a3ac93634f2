"""Score other patients, validate the models on them, and recalibrate."""

from functools import partial

import streamlit as st

from riskcore.report.content import Items, Text
from riskcore.report.sections import patient
from riskcore.report.sections import performance as sections
from riskcore.report.spreadsheets import beside, for_excel, results_frame, to_csv
from riskcore.report.wording import all_worded
from riskcore.study.external import recalibrate, validate, with_external
from riskcore.study.new_cohort import has_outcomes, new_cohort
from riskcore.ui import actions, downloads, draw, navigation, new_files, projects, state

MOST_LISTED = 20_000

opened = navigation.need_study("This page applies the models to other patients.")
project = opened.project
study = opened.study
question = opened.study.question

draw.say(
    "Upload other patients to get their risks. If the file has their outcomes too, it shows "
    "whether the models carry over.",
    "lead",
)
projects.version_picker(project, opened.info)
outcome_columns = [name for name in (question.outcome, question.time) if name]
file = new_files.upload(
    opened, "A file with the same predictors", "new", study.scorer.predictors, outcome_columns
)
if file is None:
    actions.answer("recalibrated")
    for saved in study.external:
        draw.show(
            *sections.external(study, saved), key=f"{saved.name}:{saved.before_recalibration}"
        )
    navigation.stop()

scores = study.scorer.score(file.cells, file.mapping, opened.paused)
draw.show(patient.scored(scores))
listed = patient.scored_patients(study, scores, file.identifier, MOST_LISTED)
looks = {
    str(name): st.column_config.NumberColumn(format="%.1f%%")
    for name in listed
    if str(name).startswith("Risk")
}
looks["Reason"] = st.column_config.TextColumn(width="large")
st.dataframe(
    listed, hide_index=True, column_config=looks, placeholder="", alt="The scored patients"
)
cut = f" Only {MOST_LISTED:,} are listed: those with inputs to check, then the highest risks."
draw.say(f"Click a heading to sort.{cut * (len(file.cells) > MOST_LISTED)}", "small")
downloads.button(
    project,
    "Risks as CSV",
    "new-patient-risks.csv",
    lambda: for_excel(to_csv(beside(scores.table.cells.frame, results_frame(study, scores)))),
    primary=True,
)
if not has_outcomes(study, scores.table):
    draw.show(
        Items(all_worded(map(study.labels.notice, scores.notices)), "warning"),
        sections.shifts_table(study, study.description.profile.shifts(scores.values)),
        Text("The file has no outcomes, so the models were not validated on it.", "small"),
    )
    navigation.stop()

cohort = new_cohort(study, scores, file.mapping.time_unit)
result = validate(study, scores, cohort, file.name)
draw.show(*sections.external(study, result))


def make_version(slope: bool) -> None:
    project.add_version(recalibrate(study, cohort, result.name, slope), "recalibrated")
    state.discard("new")
    told = "The recalibrated model is now in use. The old version is kept, and can be chosen above."
    state.tell("recalibrated", Text(told, "note"))


def add_to_report() -> None:
    project.amend(opened.version, lambda stored: with_external(stored, result))
    state.tell("add", Text("This validation is now in the report and the model file.", "note"))


actions.button("Add this validation to the report", add_to_report, "add")
draw.heading("Recalibrate")
draw.say(
    "If the risks are too high or too low here, recalibration fits them to these patients. It "
    "makes a new version and keeps the old."
)
with st.container(horizontal=True):
    actions.button(
        "Recalibrate the intercept",
        partial(make_version, False),
        place="recalibrate",
        help="Corrects the overall level of risk.",
    )
    actions.button(
        "Recalibrate intercept and slope",
        partial(make_version, True),
        place="recalibrate",
        help="Also corrects risks that are too extreme or too timid.",
    )
actions.answer("recalibrate")
