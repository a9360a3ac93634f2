"""When the model answers, and when it refers."""

import streamlit as st

from riskcore.report.blocks import Text
from riskcore.report.charts.gate import tradeoff_chart
from riskcore.report.content import gate
from riskcore.report.content.version import stopped
from riskcore.ui import navigation
from riskcore.ui.gate.forms import stress_form, target_form
from riskcore.ui.widgets import draw, pictures

purpose = "This page shows when a model answers, and when it refers a patient to a clinician."
opened = navigation.need_study(purpose)
study = opened.study
if not study.has_met_patients:
    navigation.missing(gate.approval_in_words(study), "Go to New data", "new_data")

navigation.onward("Next: score new patients", "new_data")
with st.container(key="verdict"):
    draw.show(gate.conclusion(study, stopped(opened)), Text(gate.WHAT_IT_IS, "small"))
with st.container(border=True, gap="xsmall"):
    draw.title("Who is referred?")
    pictures.scale(study.gate.plan, with_key=True)
    draw.show(gate.reasons(study))

shown = study
with st.expander(
    "Approval, and the target that its errors are held to", not study.gate.plan.approved
):
    draw.show(gate.approval_table(study), gate.error_in_words(study))
    if opened.project.has_gate_patients(opened.version):
        shown = target_form(opened)
label = "How the gate did in validation, and whom it referred"
chart = tradeoff_chart(shown.gate.plan)
draw.folded_blocks(label, lambda: [*gate.replayed(shown), chart, *gate.referrals(shown)])
draw.folded_blocks("What is, and is not, guaranteed", lambda: [gate.GUARANTEE])
draw.folded("Stress test: how soon would the gate notice a drift?", stress_form, opened, shown)
