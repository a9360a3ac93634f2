"""Record patients and outcomes, and see whether the model still holds."""

import streamlit as st

from riskcore.monitoring.summary import monitor, shift_over_time
from riskcore.report.blocks import Block, Text
from riskcore.report.charts.gate import shift_chart
from riskcore.report.content import hundred, monitoring
from riskcore.report.content.threshold import threshold_in_words
from riskcore.ui import navigation
from riskcore.ui.home import projects
from riskcore.ui.monitor import ledger
from riskcore.ui.monitor.remedies import override_form, update_form
from riskcore.ui.widgets import draw, pictures

opened = navigation.need_study("This page watches a model's outcomes once it is in use.")
project = opened.project
study = opened.study
if opened.status is None:
    ledger.restore_form(opened)
    navigation.stop()

result = monitor(project, study)
paused = result.status.paused
ways = monitoring.ways(study, result)


def shifts() -> list[Block]:
    return [shift_chart(shift_over_time(project, study)), *monitoring.shifts(study, result)]


draw.show(*monitoring.summary(result))
if result.recorded:
    pictures.shares(hundred.decisions(result.decisions))
    draw.small(f"The threshold is {threshold_in_words(study)}.")
draw.show(*monitoring.what_changed(study, result))
with st.container():
    if paused:
        draw.heading("Ways to resume")
        draw.show(Text("Better outcomes", "title"), Text(ways.outcomes, "small"))
        draw.jump("Add outcomes", "outcomes")
        draw.title("New risks")
        update_form(opened, result)
        draw.show(Text("Override", "title"), Text(ways.override, "small"))
        override_form(opened, result)
with st.container():
    draw.show(*monitoring.pause_history(result), *monitoring.gate_charts(study, result))
    if result.shifts:
        draw.folded_blocks("How the recorded patients differ from those in training", shifts)
    projects.version_picker(project, opened.info)

draw.heading("1. Record patients")
draw.say(
    "The ledger is this project's list of patients, with the risk and the decision that each was given."
)
if opened.study.question.is_sampled:
    draw.note(
        "Record every patient, or a random sample: unlike training, the ledger takes no weights."
    )
with st.container():
    ledger.import_form(opened, "patients")
navigation.next_step("Record one patient by form", "patient", primary=False)
draw.target("outcomes")
draw.heading("2. Add their outcomes, as they become known")
with st.container():
    ledger.import_form(opened, "outcomes")
draw.folded("Add one outcome by form", ledger.outcome_form, opened)
draw.folded("The ledger: patients, and whose outcome is due", ledger.patients, opened)
if not paused:
    draw.heading("3. Update the model, if it has drifted")
    update_form(opened, result)
