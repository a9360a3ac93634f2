"""One patient's risk on the screen: the decision, the range, the circles and the reasons."""

import math

import streamlit as st

from riskcore.report.content import patient as words
from riskcore.study.open_inputs import open_inputs
from riskcore.study.study import Study
from riskcore.study.whatif import Assessment, risk_range
from riskcore.ui.widgets import draw, pictures

_MOST_REASONS = 5


def show(study: Study, patient: Assessment, ranking: list[str], paused: bool) -> None:
    """Draws the deciding model's answer."""
    with st.container(key=f"decision-{patient.decision}"):
        draw.show(*words.verdict(study, patient))
    warnings, assumed = words.to_bear_in_mind(study, patient)
    if math.isnan(risk := patient.risks[study.chosen][0]):
        draw.show(warnings)
        return
    could_change = []
    if patient.entered and patient.assumed and study.gate.plan.approved and not paused:
        could_change = words.could_change(study, patient, open_inputs(study, patient, ranking))
    circles, scale = st.columns(2, gap="small", vertical_alignment="center")
    with circles:
        draw.quickly(words.circles(study, patient))
    with scale.container(gap="xxsmall"):
        plan = study.gate.plan if study.question.threshold else None
        pictures.scale(plan, risk, risk_range(study, patient))
        draw.show(*words.range_in_words(study, patient))
    draw.quickly(*could_change, warnings, *words.why(study, patient, _MOST_REASONS), assumed)
