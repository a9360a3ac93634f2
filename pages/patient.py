"""One patient's risk, and what would change it."""

import math
from functools import partial

import streamlit as st

from riskcore.editing.patient import TO_ENTER, read_form
from riskcore.models.modular.explanation import risk_chart, table
from riskcore.models.modular.kind import MODULAR
from riskcore.models.points import explanation
from riskcore.models.points.kind import POINTS
from riskcore.models.tops.explanation import tree
from riskcore.report.blocks import Block
from riskcore.report.charts.models import sweep_chart
from riskcore.report.content.patient import comparison, over_time, risks_table
from riskcore.report.content.version import marks
from riskcore.report.documents import marked, patient_page
from riskcore.report.files import pdf_file
from riskcore.study.whatif import Assessment, Memory, assess_patient, sweep
from riskcore.ui import navigation, state
from riskcore.ui.patient import result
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


def no_risk(form: PatientForm) -> None:
    if unread := [name for name, problem in form.problems.items() if problem != TO_ENTER]:
        draw.warning(
            f"No risk is shown until this can be read: {', '.join(map(study.label, unread))}."
        )
    else:
        names = ", ".join(map(study.label, form.problems))
        draw.note(f"The published model assumes no value. For a risk, enter: {names}.")


def places(patient: Assessment) -> list[Block]:
    model = study.model(MODULAR)
    met = model.met_by(patient.values)
    blocks = risk_chart.picture(study, met=met, stopped=opened.paused)
    blocks.append(risk_chart.who_decides(study, opened.paused))
    if risk_chart.is_drawn(study):
        blocks.append(table.risk_table(study, marked=model.row_with(met)))
    return [*blocks, tree.diagram(study, 0, tree.leaf_of(study, patient.values))]


@navigation.fragment
def what_if() -> None:
    form = PatientForm.read(opened)
    patient = None if form.problems else assess(form.entered)
    pinned = pinned_patient()
    inputs, results = st.columns([10, 11], gap="small")
    with results.container(border=True, gap="xsmall", key="answer"):
        draw.target("answer")
        if patient:
            result.show(study, patient, form.ranking, opened.paused)
        else:
            no_risk(form)
    with results:
        with st.container():
            buttons(form, pinned)
        if patient and pinned:
            draw.show(comparison(study, pinned, patient))
    with inputs.container(key="form"):
        with st.container(key="when-narrow"):
            draw.jump("Go down to the risk", "answer")
        form.show()
    draw.folded("Record this patient, to monitor the model", form.record)
    if patient:
        label = "The other models, and horizons" if study.question.horizons else "The other models"
        label = label if len(study.models) > 1 else "The risk in figures"
        draw.folded_blocks(label, lambda: [risks_table(study, patient), *over_time(study, patient)])
    if patient and POINTS.key in study.models:
        draw.folded_blocks("This patient's points", lambda: explanation.card(study, patient.values))
    if patient and MODULAR.key in study.models:
        draw.folded_blocks(
            "This patient on the risk table, and in the tree", partial(places, patient)
        )
    has_risk = patient and not math.isnan(patient.risks[study.chosen][0])
    label = "What if one input were different?"
    if has_risk and form.variable and (fold := draw.opened_fold(label)):
        with fold:
            name = fields.one_of("Input to vary", form.variable, "vary", study.label)
            risks = sweep(study, form.entered, name)
            draw.show(sweep_chart(study.label(name), *risks, study.gate.plan.threshold))


navigation.onward("Next: download the report", "report", primary=False)
what_if()
