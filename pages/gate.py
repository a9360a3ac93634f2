"""When the model answers, and when it refers."""

import streamlit as st

from riskcore.report.charts.gate import tradeoff_chart
from riskcore.report.content import gate
from riskcore.report.content.version import stopped
from riskcore.ui import navigation
from riskcore.ui.gate.forms import stress_form, target_form
from riskcore.ui.widgets import draw

purpose = "This page shows when a model answers, and when it refers a patient to a clinician."
opened = navigation.need_study(purpose)
study = opened.study
if not study.has_met_patients:
    navigation.missing(gate.approval_in_words(study), "Go to New data", "new_data")

draw.show(gate.conclusion(study, stopped(opened)))
left, right = st.columns(2, gap="large")
with left:
    draw.show(gate.approval_table(study), gate.error_in_words(study))
    shown = target_form(opened) if opened.project.has_gate_patients(opened.version) else study
with right:
    draw.show(tradeoff_chart(shown.gate.plan), side_by_side=False)
draw.show(*gate.replayed(shown), *gate.referrals(shown))

draw.heading("What is, and is not, guaranteed")
draw.show(gate.GUARANTEE)
draw.folded("Stress test: how soon would the gate notice a drift?", stress_form, opened, shown)
navigation.next_step("Next: download the report", "report")
