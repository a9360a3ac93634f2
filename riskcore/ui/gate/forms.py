"""The choice of the gate's target, and its stress test."""

import streamlit as st

from riskcore.editing import typed
from riskcore.errors import InputError
from riskcore.monitoring.version_in_use import VersionInUse
from riskcore.report.content import gate
from riskcore.report.content.version import stopped
from riskcore.study.evidence.drifts import DRIFTS, UNIT_CHANGE, measurements, stress
from riskcore.study.study import Study
from riskcore.study.training.train import with_target
from riskcore.ui import state
from riskcore.ui.monitor import update
from riskcore.ui.widgets import actions, draw, fields


def target_form(opened: VersionInUse) -> Study:
    """Offers other targets, and gives the study at the one that is picked."""
    project, study = opened.project, opened.study
    plan, shown = study.gate.plan, study

    def use_target() -> None:
        update.ask_if_it_stops_answers(opened, shown)
        project.add_version(shown, "changed the gate's target", opened.version)
        state.clear(f"target:{opened.version.number}")
        told = "A new version with this target is now in use. It is judged on the same recorded patients."
        state.note("target", told)

    lowest = min(cut.error for cut in plan.cuts)
    highest = max(plan.cuts[0].simple_rule_error, plan.target)
    steps = [max(lowest + (highest - lowest) * step / 40, 1e-6) for step in range(41)]
    # Two stops of a slider must not read alike.
    stops = {f"{100 * x:.2f}": x for x in (*steps, plan.suggested_target, plan.target)}
    options = {value: f"{100 * value:.2f}" for value in sorted(stops.values())}
    if plan.suggested_target in options:
        options[plan.suggested_target] += " (suggested)"
    target = fields.one_of(
        "Target error per 100 answers",
        options,
        f"target:{opened.version.number}",
        default=plan.target,
        look="slider",
        help="The suggested target lies three quarters of the way from the "
        "model's error to a simple rule's, so that chance seldom causes a pause. "
        "A stricter one pauses sooner. One below the model's own error also refers more close calls.",
    )
    if target != plan.target and (patients := project.gate_patients(opened.version)):
        shown = with_target(study, *patients, None if target == plan.suggested_target else target)
        result = gate.conclusion(shown, stopped(opened) and "A target cannot end a pause.")
        draw.note(f"If you use this target: {result.text}")
        actions.button("Use this target", use_target)
    actions.answer("target")
    return shown


def stress_form(opened: VersionInUse, shown: Study) -> None:
    """Shows how soon the gate of the study that is `shown` would notice a drift."""
    project, study = opened.project, opened.study
    if (patients := project.gate_patients(opened.version)) is None:
        draw.note(
            "The stress test and the choice of a target need the patients that this version "
            "was trained or recalibrated on, and the project does not have them."
        )
    else:
        drifts = DRIFTS if measurements(study) else DRIFTS[:-1]
        drift = fields.one_of("Drift", drifts, "drift", look="radio", horizontal=True)
        column = None
        factor = "1"
        if drift == UNIT_CHANGE:
            with st.container(horizontal=True):
                column = fields.one_of("Predictor", measurements(study), "drifting", study.label)
                factor = fields.text("Multiplied by", state.draft("factor", "10"))
        try:
            reactions = stress(shown, *patients, drift, column, typed.number(factor))
            draw.show(*gate.stress_results(reactions, shown.gate.plan.target))
        except InputError as error:
            actions.warn(error)
