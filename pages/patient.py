"""One patient's risk, and what would change it."""

import math
from functools import partial

import streamlit as st

from riskcore.editing.patient import TO_ENTER, read_form
from riskcore.models.modular.explanation import risk_chart, rules, table
from riskcore.models.modular.kind import MODULAR
from riskcore.models.points import explanation
from riskcore.models.points.kind import POINTS
from riskcore.models.tops.explanation import tree
from riskcore.report.blocks import Block, Text
from riskcore.report.charts.models import sweep_chart
from riskcore.report.content.patient import comparison, headline, pictures, risks_table, why
from riskcore.report.content.version import marks
from riskcore.report.documents import marked, patient_page
from riskcore.report.files import pdf_file
from riskcore.study.whatif import Assessment, Memory, assess_patient, sweep
from riskcore.ui import navigation, state
from riskcore.ui.patient.form import PatientForm, typed_in
from riskcore.ui.widgets import actions, downloads, draw, fields

opened = navigation.need_study("This page gives one patient's risk.")
study = opened.study
memory = state.held(f"converted:{opened.version.number}", Memory())
assess = partial(assess_patient, study, paused=opened.paused, memory=memory)


def pinned_patient() -> Assessment | None:
    """The pin keeps what was typed, so its risk is always that of the version in use."""
    if (texts := state.drafts().get("pinned")) is None:
        return None
    entered, problems = read_form(study, texts)
    return None if problems else assess(entered)


def buttons(form: PatientForm, pinned: Assessment | None) -> None:
    def pin() -> None:
        form.checked()
        state.drafts()["pinned"] = typed_in()

    def pdf() -> bytes:
        page = patient_page(study, opened.version.number, assess(form.checked()), pinned)
        return pdf_file(marked(page, marks(opened)))

    with st.container(horizontal=True):
        downloads.button(opened.project, "PDF for the record", "patient.pdf", pdf, "patient")
        actions.button("Pin this scenario", pin, place="patient", icon=":material/push_pin:")
        if pinned:
            actions.button("Unpin", lambda: state.drafts().update(pinned=None), any_epoch=True)
    actions.answer("patient")


def result(form: PatientForm, patient: Assessment | None, pinned: Assessment | None) -> list[Block]:
    if patient is None:
        if unread := [name for name, problem in form.problems.items() if problem != TO_ENTER]:
            names = ", ".join(map(study.label, unread))
            return [Text(f"No risk is shown until this can be read: {names}.", "warning")]
        names = ", ".join(map(study.label, form.problems))
        return [Text(f"The published model assumes no value. For a risk, enter: {names}.", "note")]
    blocks = [*headline(study, patient)]
    if pinned:
        blocks.append(comparison(study, pinned, patient))
    return [*blocks, *pictures(study, patient), risks_table(study, patient), *why(study, patient)]


@navigation.fragment
def what_if() -> None:
    form = PatientForm.read(opened)
    patient = None if form.problems else assess(form.entered)
    pinned = pinned_patient()
    inputs, results = st.columns([5, 6], gap="large")
    with results:
        with st.container():
            buttons(form, pinned)
        draw.quickly(*result(form, patient, pinned))
    with inputs:
        form.show()
    if patient and POINTS.key in study.models:
        draw.folded_blocks("This patient's points", lambda: explanation.card(study, patient.values))
    if patient and MODULAR.key in study.models:
        met = study.model(MODULAR).met_by(patient.values)
        if risk_chart.is_drawn(study):
            draw.heading("This patient on the risk table")
            picture = risk_chart.picture(study, met=met, stopped=opened.paused)
            draw.show(*picture, risk_chart.who_decides(study, opened.paused))
        draw.folded_blocks(
            "Why: this patient's modules, row and path",
            lambda: [
                rules.rules_table(study, met),
                table.risk_table(study, marked=study.model(MODULAR).row_with(met)),
                tree.diagram(study, 0, tree.leaf_of(study, patient.values)),
            ],
        )
    has_risk = patient and not math.isnan(patient.risks[study.chosen][0])
    label = "What if one input were different?"
    if has_risk and form.variable and (fold := draw.opened_fold(label)):
        with fold:
            name = fields.one_of("Input to vary", form.variable, "vary", study.label)
            risks = sweep(study, form.entered, name)
            draw.show(sweep_chart(study.label(name), *risks, study.gate.plan.threshold))
    draw.folded("Record this patient, to monitor the model", form.record)


what_if()
navigation.next_step("Next: see when the model declines to decide", "gate")
