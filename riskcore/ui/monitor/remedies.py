"""What can be done about a model that has drifted or paused."""

import streamlit as st

from riskcore.editing import typed
from riskcore.monitoring.pauses import check_override, override
from riskcore.monitoring.recent_cohort import latest_by_default, recent_cohort
from riskcore.monitoring.summary import Monitoring
from riskcore.monitoring.version_in_use import VersionInUse
from riskcore.report.blocks import Text
from riskcore.report.content import monitoring
from riskcore.study.updating.staleness import FROM_THE_LEDGER
from riskcore.ui import state
from riskcore.ui.monitor import update
from riskcore.ui.train import progress
from riskcore.ui.widgets import actions, draw, fields


def update_form(opened: VersionInUse, result: Monitoring) -> None:
    """Offers to recalibrate or retrain on the ledger's latest patients."""
    project, study = opened.project, opened.study
    ways = monitoring.ways(study, result)
    usual = latest_by_default(result.status)
    with st.container(horizontal=True):
        label = "Use the latest so many patients with an outcome"
        latest = fields.text(label, state.draft("latest", ""), placeholder=str(usual), width=340)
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


def override_form(opened: VersionInUse, result: Monitoring) -> None:
    """Offers to end the pause on the user's word."""
    reason = fields.text("Why may the model answer again?", state.draft("override", ""))

    def end_the_pause() -> None:
        check_override(result.status, reason)
        state.confirm(
            "The model will give decisions again, although its outcomes do not support that. "
            "The audit trail will say who overrode the pause, and when."
        )
        override(opened.project, opened.study, reason)
        state.clear("override")
        state.note(state.TOP, "The pause was overridden. The model answers again.")

    actions.button("Override the pause", end_the_pause)
