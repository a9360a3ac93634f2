"""Which model to use, how often it is wrong, whether its risks come true, and what drives them."""

import streamlit as st

from riskcore.report.content import coming_true, overview
from riskcore.ui import navigation
from riskcore.ui.results import drivers, evidence, hundred
from riskcore.ui.widgets import cautions, draw

opened = navigation.need_study("This page says how well the models work, and which to use.")
study = opened.study

if study.has_met_patients:
    navigation.onward("Next: try a patient", "patient")
else:
    navigation.onward("Validate it on local patients", "new_data")
with st.container(key="verdict"):
    draw.show(*overview.verdict(study))
cautions.in_full(opened)

if study.has_met_patients:
    decisions, risks, causes = st.columns([9, 7, 8], border=True, gap="xsmall")
    with decisions.container(gap="xsmall"):
        hundred.show(opened)
    with risks.container(gap="xsmall"):
        draw.title("Do the risks come true?")
        draw.say(coming_true.in_words(study) or "It cannot be told from these patients.")
        if chart := coming_true.chart(study):
            draw.chart(chart, titled=False)
    with causes.container(gap="xsmall"):
        drivers.show(opened)
if study.has_met_patients or study.external:
    evidence.show(opened)
