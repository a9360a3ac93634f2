"""Everything that can be downloaded."""

from functools import partial

import streamlit as st

from riskcore.editing import typed
from riskcore.formats.modelfile import study_to_bytes
from riskcore.formats.settings import settings_to_json
from riskcore.report.files import figures_file, report_file, unprintable_text
from riskcore.report.hiding import Hiding
from riskcore.report.sections.methods import methods_paragraph
from riskcore.report.sections.standing import marks
from riskcore.report.spreadsheets import for_excel, held_out_risks, to_csv
from riskcore.ui import actions, downloads, draw, fields, navigation, state

opened = navigation.need_study("This page has the report, the patients' risks and the model file.")
project = opened.project
study = opened.study

draw.say(
    "The report gives the verdict, the models and their validation, ready for a reviewer. It "
    "lists no patient.",
    "lead",
)
with st.container(horizontal=True, vertical_alignment="bottom"):
    hide = fields.tick(
        "Hide small counts",
        state.draft("hide", False),
        help="Also hides the cells that would give them away.",
    )
    below = fields.text("Hide counts under", state.draft("below", "5"), width=160) if hide else ""


def hiding() -> Hiding:
    return Hiding(typed.whole_number(below, 2, 100) if hide else 0)


def report(suffix: str) -> bytes:
    return report_file(study, f".{suffix}", hiding(), marks(opened))


with st.container(horizontal=True):
    for suffix in ("pdf", "html", "xlsx"):
        label = f"Report as {suffix.upper()}"
        name = f"risk-report.{suffix}"
        downloads.button(project, label, name, partial(report, suffix), "report", suffix == "pdf")
    downloads.button(
        project,
        "Figures as SVG and PNG",
        "figures.zip",
        lambda: figures_file(study, hiding()),
        "report",
    )
actions.answer("report")
if warning := unprintable_text(study):
    draw.say(warning, "warning")

draw.heading("The model file")
draw.say(
    "It holds the models and their results, and no patient. Open it from Home on another "
    "computer, or use it with the riskcore command."
)
with st.container(horizontal=True):
    downloads.button(project, "Model file", "model.riskcore", partial(study_to_bytes, study))
    downloads.button(
        project,
        "Settings",
        "riskcore-settings.json",
        lambda: settings_to_json(study.settings).encode(),
    )
if study.settings != study.settings.without_cells():
    draw.say("The settings quote the cells that you corrected. The model file does not.", "small")

draw.heading("Each patient's risk")


def patient_risks() -> bytes:
    patients = project.gate_patients(opened.version)
    assert patients is not None
    return for_excel(to_csv(held_out_risks(study, *patients)))


if opened.version.recalibrated_on:
    whose = (
        "recalibrated on, with held-out risks: each comes from a recalibration that never saw that patient"
        if study.recalibration
        else "checked on, with their risks"
    )
    draw.say(f"The patients that this version was {whose}. Guard the file as you do your own.")
    downloads.button(project, "Risks as CSV", "patient-risks.csv", patient_risks)
elif project.has_gate_patients(opened.version):
    repeats = study.validation.repeats
    draw.say(
        "Your file with each patient's held-out risks added: every risk comes from models that "
        "never saw that patient. Guard it as you do the file itself."
        + f" Cross-validation was repeated {repeats} times, and the measures are means over the "
        "repeats. The plain columns and the decisions are of the first; the others end in “repeat” and "
        "its number." * (repeats > 1)
    )
    downloads.button(project, "Risks as CSV", "patient-risks.csv", patient_risks)
else:
    draw.say(
        "This model version came without its training patients. To score patients with it, use New data."
    )
draw.folded_blocks("A methods paragraph for your paper", lambda: [methods_paragraph(study)])
navigation.next_step("Next: try the models on new patients", "new_data", primary=False)
