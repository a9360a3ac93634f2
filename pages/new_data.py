"""Score other patients, validate the models on them, and recalibrate."""

from dataclasses import replace
from functools import partial

import streamlit as st

from riskcore.exports.csv_losses import lost_in_csv
from riskcore.exports.patient_risks import new_risks
from riskcore.inputs.schema import SAME_UNIT
from riskcore.messages.notices import all_worded
from riskcore.report.blocks import Items, Text
from riskcore.report.content import patient
from riskcore.report.content import performance as sections
from riskcore.scoring.scorer import Scores
from riskcore.services.predict import predict
from riskcore.services.validate import validate
from riskcore.study.doubts.doubt import Answer, Doubt, Unanswered
from riskcore.study.external.new_cohort import Selection, has_outcomes
from riskcore.ui import navigation, state
from riskcore.ui.home import projects
from riskcore.ui.monitor import update
from riskcore.ui.new_data import uploads
from riskcore.ui.widgets import actions, downloads, draw, fields
from riskcore.ui.widgets.doubts import Doubts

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
file = uploads.upload(
    opened, "A file with the same predictors", "new", study.scorer.predictors, outcome_columns
)
keep = study.settings.preparation.keep


def validation(scores: Scores, name: str, time_unit: str, rows: Selection, basis: object) -> None:
    held = f"answers:{file.id if file else ''}"
    rows = replace(rows, answers=state.held(held, tuple[str, ...]()))

    def answer(doubt: Doubt, chosen: Answer) -> None:
        state.hold(held, (*rows.answers, doubt.typed(chosen)))

    stated = state.draft(f"external:{held}", False)
    rows = replace(rows, external=stated.value)
    try:
        validated = validate(study, scores, name, time_unit, rows, (project, opened.version))
    except Unanswered as error:
        Doubts(study.labels, "new file", answer).ask(error.questions)
        return
    result = validated.result
    draw.show(*sections.external(study, result))
    if stated.value or not (result.separate or result.overlaps):
        fields.tick("I know that the model learnt from none of these patients", stated)

    def add_to_report() -> None:
        validated.keep(project, opened.version)
        state.tell("add", Text("This validation is now in the report and the model file.", "note"))

    def adopted() -> None:
        state.discard("new")
        state.clear("own rows")

    actions.button("Add this validation to the report", add_to_report, "add")
    draw.heading("Approve or recalibrate" if study.awaits_approval else "Recalibrate")
    draw.say(
        "If the risks are too high or too low here, recalibration fits them to these patients. You "
        "see the result before it is used, and the old version is kept."
    )
    recalibration = update.RecalibrationForm(
        opened,
        "recalibrate",
        result.name,
        lambda: validated.cohort,
        update.threshold_field(opened),
        (basis, rows),
        validated,
    )
    with st.container(horizontal=True):
        recalibration.buttons()
    recalibration.proposal(adopted)


if file is None:
    left_out = sum(step.count for step in study.description.flow if step.code == "fails_condition")
    if (
        left_out
        and (trained := project.held_out(opened.version))
        and fields.tick(
            f"Validate on the rows left out of training ({left_out:,})",
            state.draft("own rows", False),
            help=draw.literal(f"Training kept the patients with {' and '.join(map(str, keep))}."),
        )
    ):
        cells = trained[0].table.cells
        if trained[0].table.rows_read:  # of a file of visits, these are no longer all its rows
            cells = study.settings.cells(project.upload(str(opened.version.data)).stored)
        own = study.scorer.score(cells)
        rows = uploads.sampling(study, own.table, "own", Selection(left_out=True))
        validation(own, study.provenance.file_name, SAME_UNIT, rows, "own")
    else:
        for saved in study.external:
            draw.show(
                *sections.external(study, saved), key=f"{saved.name}:{saved.before_recalibration}"
            )
    navigation.stop()

scores = predict(study.predictor, file.cells, project, file.mapping)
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
draw.say(f"Click a heading to sort.{cut if len(scores.values) > MOST_LISTED else ''}", "small")
risks = partial(new_risks, study, scores, file.mapping)
downloads.table(project, "Risks", "new-patient-risks", risks, primary=True)
for sentence in all_worded(lost_in_csv(scores.table, file.mapping)):
    draw.say(sentence, "small")
if not has_outcomes(study, scores.table):
    shifts = study.shifts(scores.values)
    draw.show(
        Items(all_worded(map(study.labels.notice, scores.notices)), "warning"),
        *([sections.shifts_table(study, shifts)] if shifts else []),
        Text("The file has no outcomes, so the models were not validated on it.", "small"),
    )
    navigation.stop()

rows = uploads.sampling(study, file.table, file.id, uploads.selection(scores.table, file.id))
rows = uploads.existing_score(study, file.table, file.id, rows)
basis = (file.id, file.cells.options, file.mapping)
validation(scores, file.name, file.mapping.time_unit, rows, basis)
