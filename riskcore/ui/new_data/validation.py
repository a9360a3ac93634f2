"""Validating the version in use on other patients, and recalibrating it on them."""

from dataclasses import replace

import streamlit as st

from riskcore.inputs.schema import SAME_UNIT
from riskcore.monitoring.version_in_use import VersionInUse
from riskcore.report.content import performance
from riskcore.scoring.scorer import Scores
from riskcore.services.validate import validate
from riskcore.study.doubts.doubt import Answer, Doubt, Unanswered
from riskcore.study.external.new_cohort import RowChoice
from riskcore.ui import state
from riskcore.ui.monitor import update
from riskcore.ui.new_data import uploads
from riskcore.ui.widgets import actions, draw, fields
from riskcore.ui.widgets.doubts import Doubts


def validation_form(
    opened: VersionInUse, scores: Scores, rows: RowChoice, file: uploads.NewFile | None = None
) -> None:
    """Validates on an uploaded `file` or, with none, on rows of the training file."""
    project, study = opened.project, opened.study
    name = file.name if file else study.provenance.file_name
    time_unit = file.mapping.time_unit if file else SAME_UNIT
    basis = file and (file.id, file.cells.options, file.mapping)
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
    draw.show(*performance.external(study, result))
    if stated.value or not (result.separate or result.overlaps):
        fields.tick("I know that the model learnt from none of these patients", stated)

    def add_to_report() -> None:
        validated.keep(project, opened.version)
        state.note("add", "This validation is now in the report and the model file.")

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
