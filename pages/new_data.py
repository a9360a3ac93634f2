"""Score other patients, validate the models on them, and recalibrate."""

from collections import Counter
from functools import partial

import streamlit as st

from riskcore.exports.csv_losses import lost_in_csv
from riskcore.exports.patient_risks import new_risks
from riskcore.messages.notices import all_worded
from riskcore.report.blocks import Items, Text
from riskcore.report.content import hundred, performance, scored_file
from riskcore.services.predict import predict
from riskcore.study.external.new_cohort import RowChoice, has_outcomes
from riskcore.ui import navigation, state
from riskcore.ui.home import projects
from riskcore.ui.new_data import uploads
from riskcore.ui.new_data.validation import validation_form
from riskcore.ui.widgets import downloads, draw, fields, pictures

MOST_LISTED = 20_000

opened = navigation.need_study("This page applies the models to other patients.")
project = opened.project
study = opened.study
question = opened.study.question

draw.lead(
    "Upload other patients to get their risks. If the file has their outcomes too, it shows "
    "whether the models carry over."
)
projects.version_picker(project, opened.info)
outcome_columns = [name for name in (question.outcome, question.time) if name]
label = "A file with the same predictors"
file = uploads.upload(opened, label, "new", study.scorer.predictors, outcome_columns)
keep = study.settings.preparation.keep

if file is None:
    left_out = sum(step.count for step in study.description.flow if step.code == "fails_condition")
    trained = project.held_out(opened.version) if left_out else None
    label = f"Validate on the rows left out of training ({left_out:,})"
    tip = draw.literal(f"Training kept the patients with {' and '.join(map(str, keep))}.")
    if trained and fields.tick(label, state.draft("own rows", False), help=tip):
        cells = trained[0].table.cells
        if trained[0].table.rows_read:  # of a file of visits, these are no longer all its rows
            cells = study.settings.cells(project.upload(str(opened.version.data)).stored)
        own = study.scorer.score(cells)
        rows = uploads.sampling(study, own.table, "own", RowChoice(left_out=True))
        validation_form(opened, own, rows)
    else:
        for saved in study.external:
            key = f"{saved.name}:{saved.before_recalibration}"
            draw.show(*performance.external(study, saved), key=key)
    navigation.stop()

scores = predict(study.predictor, file.cells, project, file.mapping)
draw.show(scored_file.summary(study, scores))
pictures.shares(hundred.decisions(Counter(scores.decision.tolist())))
listed = scored_file.listed(study, scores, file.identifier, MOST_LISTED)
as_percent = st.column_config.NumberColumn(format="%.1f%%")
looks = {str(name): as_percent for name in listed if str(name).startswith("Risk")}
looks["Reason"] = st.column_config.TextColumn(width="large")
st.dataframe(
    listed, hide_index=True, column_config=looks, placeholder="", alt="The scored patients"
)
cut = f" Only {MOST_LISTED:,} are listed: those with inputs to check, then the highest risks."
draw.small(f"Click a heading to sort.{cut if len(scores.values) > MOST_LISTED else ''}")
risks = partial(new_risks, study, scores, file.mapping)
downloads.table(project, "Risks", "new-patient-risks", risks, primary=True)
for sentence in all_worded(lost_in_csv(scores.table, file.mapping)):
    draw.small(sentence)
if not has_outcomes(study, scores.table):
    shifts = study.shifts(scores.values)
    draw.show(
        Items(all_worded(map(study.labels.notice, scores.notices)), "warning"),
        *([performance.shifts_table(study, shifts)] if shifts else []),
        Text("The file has no outcomes, so the models were not validated on it.", "small"),
    )
    navigation.stop()

rows = uploads.sampling(study, file.table, file.id, uploads.selection(scores.table, file.id))
rows = uploads.existing_score(study, file.table, file.id, rows)
validation_form(opened, scores, rows, file)
