"""When the model answers, and when it refers."""

import streamlit as st

from riskcore.editing import typed
from riskcore.errors import InputError
from riskcore.report.blocks import Text
from riskcore.report.charts.gate import tradeoff_chart
from riskcore.report.content import gate as sections
from riskcore.report.content.version import stopped
from riskcore.study.evidence.drifts import DRIFTS, UNIT_CHANGE, measurements, stress
from riskcore.study.training.train import with_target
from riskcore.ui import navigation, state
from riskcore.ui.monitor import update
from riskcore.ui.widgets import actions, draw, fields

opened = navigation.need_study(
    "This page shows when a model answers, and when it refers a patient to a clinician."
)
project = opened.project
study = opened.study
plan = opened.study.gate.plan
if not study.has_met_patients:
    navigation.missing(sections.approval_in_words(study), "Go to New data", "new_data")
has_patients = project.has_gate_patients(opened.version)


def use_target() -> None:
    update.ask_if_it_stops_answers(opened, shown)
    project.add_version(shown, "changed the gate's target", opened.version)
    state.clear(f"target:{opened.version.number}")
    state.tell(
        "target",
        Text(
            "A new version with this target is now in use. It is judged on the same recorded patients.",
            "note",
        ),
    )


draw.show(sections.conclusion(study, stopped(opened)))
shown = study
left, right = st.columns(2, gap="large")
with left:
    draw.show(sections.approval_table(study), sections.error_in_words(study))
    if has_patients:
        lowest = min(cut.error for cut in plan.cuts)
        highest = max(plan.cuts[0].simple_rule_error, plan.target)
        steps = [max(lowest + (highest - lowest) * step / 40, 1e-6) for step in range(41)]
        # Two stops of a slider must not read alike.
        stops = {f"{100 * x:.2f}": x for x in (*steps, plan.suggested_target, plan.target)}
        options = sorted(stops.values())
        target = fields.one_of(
            "Target error per 100 answers",
            options,
            f"target:{opened.version.number}",
            lambda value: (
                f"{100 * value:.2f}" + (" (suggested)" if value == plan.suggested_target else "")
            ),
            plan.target,
            look="slider",
            help="The suggested target lies three quarters of the way from the "
            "model's error to a simple rule's, so that chance seldom causes a pause. "
            "A stricter one pauses sooner. One below the model's own error also refers more close calls.",
        )
        if target != plan.target and (patients := project.gate_patients(opened.version)):
            shown = with_target(
                study, *patients, None if target == plan.suggested_target else target
            )
            result = sections.conclusion(shown, stopped(opened) and "A target cannot end a pause.")
            draw.say(f"If you use this target: {result.text}", "note")
            actions.button("Use this target", use_target)
        actions.answer("target")
with right:
    draw.show(tradeoff_chart(shown.gate.plan), side_by_side=False)
draw.show(*sections.replayed(shown), *sections.referrals(shown))

draw.heading("What is, and is not, guaranteed")
draw.show(sections.GUARANTEE)
if fold := draw.opened_fold("Stress test: how soon would the gate notice a drift?"):
    with fold:
        if (patients := project.gate_patients(opened.version)) is None:
            draw.say(
                "The stress test and the choice of a target need the patients that this version "
                "was trained or recalibrated on, and the project does not have them.",
                "note",
            )
        else:
            drifts = DRIFTS if measurements(study) else DRIFTS[:-1]
            drift = fields.one_of("Drift", drifts, "drift", look="radio", horizontal=True)
            column = None
            factor = "1"
            if drift == UNIT_CHANGE:
                with st.container(horizontal=True):
                    column = fields.one_of(
                        "Predictor", measurements(study), "drifting", study.label
                    )
                    factor = fields.text("Multiplied by", state.draft("factor", "10"))
            try:
                reactions = stress(shown, *patients, drift, column, typed.number(factor))
                draw.show(*sections.stress_results(reactions, shown.gate.plan.target))
            except InputError as error:
                actions.warn(error)
navigation.next_step("Next: download the report", "report")
