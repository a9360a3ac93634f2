"""Record patients and outcomes, and see whether the model still holds."""

import streamlit as st

from riskcore.editing import typed
from riskcore.editing.edit import NeedsConfirming
from riskcore.monitoring.pauses import check_override, override
from riskcore.monitoring.recent_cohort import latest_by_default, recent_cohort
from riskcore.monitoring.summary import monitor, shift_over_time
from riskcore.report.blocks import Text
from riskcore.report.charts.gate import shift_chart
from riskcore.report.content import monitoring as sections
from riskcore.study.updating.staleness import FROM_THE_LEDGER
from riskcore.ui import navigation, state
from riskcore.ui.home import projects
from riskcore.ui.monitor import ledger, update
from riskcore.ui.train import progress
from riskcore.ui.widgets import actions, draw, fields

opened = navigation.need_study("This page watches a model's outcomes once it is in use.")
project = opened.project
study = opened.study
if opened.status is None:
    ledger.restore_form(opened)
    navigation.stop()

result = monitor(project, study)
paused = result.status.paused
ways = sections.ways(study, result)


def update_form() -> None:
    usual = latest_by_default(result.status)
    with st.container(horizontal=True):
        latest = fields.text(
            "Use the latest so many patients with an outcome",
            state.draft("latest", ""),
            placeholder=str(usual),
            width=340,
        )
        threshold = update.threshold_field(opened)

    def count() -> int:
        return typed.whole_number(latest, 20, 1_000_000) if latest.strip() else usual

    recalibration = update.RecalibrationForm(
        opened,
        "update",
        FROM_THE_LEDGER,
        lambda: recent_cohort(project, study, count()),
        threshold,
        (latest, result.status.holds, result.status.counted, result.status.events),
    )
    draw.show(Text(f"Recalibrating: {ways.recalibrate}", "small"))
    with st.container(horizontal=True):
        recalibration.buttons()
    with st.container():
        recalibration.proposal()
    draw.show(Text(f"Retraining: {ways.retrain}", "small"))
    with st.container():
        run = progress.run_status(project, opened.info)
        update.retrained(opened)
    update.retrain_button(opened, count, threshold, disabled=bool(run and run.active))


def override_form() -> None:
    reason = fields.text("Why may the model answer again?", state.draft("override", ""))

    def end_the_pause() -> None:
        check_override(result.status, reason)
        if not state.tab().confirming:
            raise NeedsConfirming(
                "The model will give decisions again, although its outcomes do not support that. "
                "The audit trail will say who overrode the pause, and when."
            )
        override(project, study, reason)
        state.clear("override")
        state.tell(state.TOP, Text("The pause was overridden. The model answers again.", "note"))

    actions.button("Override the pause", end_the_pause)


draw.show(*sections.summary(result), *sections.what_changed(study, result))
with st.container():
    if paused:
        draw.heading("Ways to resume")
        draw.show(Text("Better outcomes", "title"), Text(ways.outcomes, "small"))
        draw.jump("Add outcomes", "outcomes")
        draw.say("New risks", "title")
        update_form()
        draw.show(Text("Override", "title"), Text(ways.override, "small"))
        override_form()
with st.container():
    draw.show(*sections.pause_history(result), *sections.gate_charts(study, result))
    if result.shifts:
        draw.folded_blocks(
            "How the recorded patients differ from those in training",
            lambda: [shift_chart(shift_over_time(project, study)), *sections.shifts(study, result)],
        )
    projects.version_picker(project, opened.info)

draw.heading("1. Record patients")
draw.say("The ledger keeps the risk and the decision that each patient was given.")
if opened.study.question.is_sampled:
    draw.say(
        "Record every patient, or a random sample: unlike training, the ledger takes no weights.",
        "note",
    )
with st.container():
    ledger.import_form(opened, "patients")
navigation.next_step("Record one patient by form", "patient", primary=False)
draw.target("outcomes")
draw.heading("2. Add their outcomes, as they become known")
with st.container():
    ledger.import_form(opened, "outcomes")
if fold := draw.opened_fold("Add one outcome by form"):
    with fold:
        ledger.outcome_form(opened)
if fold := draw.opened_fold("The ledger: patients, and whose outcome is due"):
    with fold:
        ledger.patients(opened)
if not paused:
    draw.heading("3. Update the model, if it has drifted")
    update_form()
