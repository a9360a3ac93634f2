"""Measuring a version's instability, and showing it."""

import streamlit as st

from riskcore.editing import typed
from riskcore.jobs.launch import start_resampling, warm_up
from riskcore.monitoring.version_in_use import VersionInUse
from riskcore.report.blocks import Text
from riskcore.report.content import instability
from riskcore.study.training.bootstrap import FEWEST_RESAMPLES, MOST_RESAMPLES, USUAL_RESAMPLES
from riskcore.ui import state
from riskcore.ui.train import progress
from riskcore.ui.widgets import actions, draw, fields
from riskcore.workspace.runs import RESAMPLED, Runs


def show(opened: VersionInUse) -> None:
    """Shows the version's instability, and offers to measure it."""
    study = opened.study
    if study.instability:
        said = instability.in_words(study)
        words = [Text(said)] if said else []
        draw.show(*words, *instability.charts(study), *instability.table(study), key="instability")
    else:
        draw.say(
            "Other, similar patients would have given a different model. Refitting everything on resamples "
            "shows how different, here, in the report and for each patient."
        )
    run = Runs(opened.project).latest()
    with st.container():
        if run and (run.label == RESAMPLED or run.active):
            progress.run_status(opened.project, opened.info)
    if not opened.version.held_out:
        if not study.instability:
            draw.small("This version came without its training patients, which refitting needs.")
    elif not (run and run.active):
        _start(opened)


def _start(opened: VersionInUse) -> None:
    def click() -> None:
        fields.require_accepted()
        resamples = typed.whole_number(count, FEWEST_RESAMPLES, MOST_RESAMPLES)
        start_resampling(opened.project, opened.version, resamples)

    warm_up()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        bound = state.draft("resamples", str(USUAL_RESAMPLES))
        tip = "Each takes about as long as one fold of training."
        count = fields.text("Resamples", bound, width=140, help=tip)
        again = " again" if opened.study.instability else ""
        actions.button(f"Measure instability{again}", click, "resample", "resample")
    actions.answer("resample")
