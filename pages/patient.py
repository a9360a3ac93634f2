"""One patient's risk, and what would change it."""

import streamlit as st

from riskcore.charts.models import sweep_chart
from riskcore.report.documents import patient_page
from riskcore.report.files import pdf_file
from riskcore.report.sections import modular, tree
from riskcore.report.sections import patient as sections
from riskcore.study.whatif import Assessment, assess_patient, sweep
from riskcore.ui import draw, navigation, state
from riskcore.ui.patient import PatientForm
from riskcore.workspace.monitoring import is_paused

opened = navigation.need_study("This page gives one patient's risk.")
project = opened.project
study = opened.study
form = PatientForm(opened)


@st.fragment
def what_if() -> None:
    inputs, results = st.columns([5, 6], gap="large")
    patient = assess_patient(study, form.entered, is_paused(project, study))
    with results:
        draw.show(
            *sections.headline(study, patient),
            *sections.pictures(study, patient),
            sections.risks_table(study, patient),
            side_by_side=False,
        )
        draw.show(sections.contributions(study, patient), side_by_side=False)
        pinned: Assessment | None = state.kept(f"pinned:{study.key}", None)
        if pinned:
            draw.show(sections.comparison(study, pinned, patient))
        with st.container(horizontal=True):
            st.button(
                "Pin this scenario",
                on_click=state.keep,
                args=(f"pinned:{study.key}", patient),
                icon=":material/push_pin:",
                help="Then change an input, to compare.",
            )
            if pinned:
                st.button("Unpin", on_click=state.keep, args=(f"pinned:{study.key}", None))
            draw.download(
                project,
                "PDF for the record",
                "patient.pdf",
                lambda: pdf_file(patient_page(study, patient)),
            )
    with inputs:
        form.show()
    draw.folded_blocks(
        "Why: this patient's modules, row and path",
        lambda: [
            modular.rules_table(study, patient.outputs),
            modular.risk_table(study, marked=patient.row),
            tree.diagram(study, 0, patient.leaf),
        ],
    )
    if fold := draw.opened_fold("What if one input were different?"):
        with fold:
            name = st.selectbox("Input to vary", form.ranking, format_func=study.label)
            draw.show(
                sweep_chart(
                    study.label(name), *sweep(study, form.entered, name), study.gate.plan.threshold
                )
            )
    if fold := draw.opened_fold("Record this patient, to monitor the model"):
        with fold:
            form.record()


what_if()
navigation.next_step("Next: see when the model declines to decide", "gate")
