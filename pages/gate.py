"""When the model answers, and when it refers."""

import streamlit as st

from riskcore.charts.gate import tradeoff_chart
from riskcore.report.sections import gate as sections
from riskcore.study.drifts import DRIFTS, UNIT_CHANGE, measurements, stress
from riskcore.study.training import with_target
from riskcore.ui import draw, navigation, state

opened = navigation.need_study(
    "This page shows when a model answers, and when it refers a patient to a clinician."
)
project = opened.project
study = opened.study
plan = opened.study.gate.plan
has_patients = opened.version.held_out is not None

draw.show(sections.conclusion(study))
shown = study
left, right = st.columns(2, gap="large")
with left:
    draw.show(sections.approval_table(study), sections.error_in_words(study))
    if has_patients:
        lowest = min(cut.error for cut in plan.cuts)
        highest = max(plan.cuts[0].simple_rule_error, plan.target)
        options = sorted(
            {
                plan.suggested_target,
                plan.target,
                *(max(lowest + (highest - lowest) * step / 40, 1e-6) for step in range(41)),
            }
        )
        target = st.select_slider(
            "Target error per 100 answers",
            options,
            plan.target,
            lambda value: f"{100 * value:.2f}" + " (suggested)" * (value == plan.suggested_target),
            key=f"target-{study.key}",
            help="The suggested target lies three quarters of the way from the "
            "model's error to a simple rule's, so that chance seldom causes a pause. "
            "A stricter one pauses sooner. One below the model's own error also refers more close calls.",
        )
        if target != plan.target and (patients := project.held_out(opened.version)):
            shown = with_target(
                study, *patients, None if target == plan.suggested_target else target
            )
            draw.say(f"If you use this target: {sections.conclusion(shown).text}", "note")
            st.button(
                "Use this target",
                on_click=state.guarded(
                    project.add_version,
                    shown,
                    "changed the gate's target",
                    project.stored_held_out(opened.version),
                ),
            )
with right:
    draw.show(tradeoff_chart(shown.gate.plan), side_by_side=False)
draw.show(*sections.replayed(shown), *sections.referrals(shown))

draw.heading("What is, and is not, guaranteed")
draw.show(sections.GUARANTEE)
if fold := draw.opened_fold("Stress test: how soon would the gate notice a drift?"):
    with fold:
        if (patients := project.held_out(opened.version)) is None:
            draw.say(
                "The stress test and the choice of a target need the training "
                "patients, which this model version does not have.",
                "note",
            )
        else:
            drift = st.radio(
                "Drift", DRIFTS if measurements(study) else DRIFTS[:-1], horizontal=True
            )
            column = None
            factor = 1.0
            if drift == UNIT_CHANGE:
                first, second = st.columns(2)
                column = first.selectbox("Predictor", measurements(study), format_func=study.label)
                factor = second.number_input("Multiplied by", 0.001, 1000.0, 10.0, format="%g")
            draw.show(*sections.stress_results(stress(shown, *patients, drift, column, factor)))
navigation.next_step("Next: download the report", "report")
