"""Everything that can be downloaded."""

from functools import partial

import pandas as pd
import streamlit as st

from riskcore.exports.calculator.program import why_not
from riskcore.exports.patient_risks import held_out_risks
from riskcore.formats.modelfile import study_to_bytes
from riskcore.report.content import size
from riskcore.report.disclosure import for_printing
from riskcore.report.files import unprintable_text
from riskcore.report.paper.prose import methods_paragraph
from riskcore.services.report import Reportable, calculator, report
from riskcore.services.transfer import with_present_pause
from riskcore.study.anonymity import without_identifiers
from riskcore.study.manuscript import TOPICS
from riskcore.ui import navigation
from riskcore.ui.report import manuscript
from riskcore.ui.widgets import actions, banner, downloads, draw

opened = navigation.need_study("This page has the report, the patients' risks and the model file.")
project = opened.project
study = opened.study
subject = Reportable.of_version(opened)

draw.lead(
    "The report is the draft of a paper: the recommended model and its validation, with the rest in "
    "appendices. It lists no patient."
)
manuscript.hiding_fields()
with st.container(horizontal=True):
    for suffix, name in (("pdf", "PDF"), ("docx", "Word"), ("html", "HTML"), ("xlsx", "XLSX")):
        build = partial(report, subject, f".{suffix}")
        label, file_name = f"Report as {name}", f"risk-report.{suffix}"
        downloads.button(project, label, file_name, build, "report", suffix == "pdf")
    build = partial(report, subject, ".zip")
    downloads.button(project, "Figures as SVG and PNG", "figures.zip", build, "report")
actions.answer("report")
if warning := unprintable_text(study):
    draw.warning(warning)
if study.training and not study.instability and opened.version.held_out:
    with st.container(horizontal=True, vertical_alignment="center"):
        said = "A reviewer will ask how stable the risks are. That is not yet measured."
        draw.small(said, width="content")
        banner.link("See Results", "performance")

draw.heading("Your part of the paper")
written = sum(bool(study.manuscript.paragraphs(topic)) for topic in TOPICS)
draw.say(
    f"{written} of {len(TOPICS)} parts are written. Each is saved when you leave its box, stays with the "
    "project, and is printed in its place. Do not describe single patients."
)
draw.folded("Write the title, setting, eligibility, ethics and the rest", manuscript.text_fields)
if study.training and (fold := draw.opened_fold("Sample size")):
    with fold:
        draw.say(size.of_development(study))
        manuscript.expected_fields(study.description, study.question)

draw.heading("A calculator to hand out")
if refusal := why_not(study):
    draw.note(refusal)
else:
    draw.say(
        f"Colleagues can use {study.deciding.in_a_sentence} with nothing installed: offline in a "
        "browser or on a phone, or in Excel for many patients. The file holds no patient, and shows what you "
        "wrote under Eligibility. It cannot know of a later pause, so keep a list of who has it."
    )
    with st.container(horizontal=True):
        for suffix, name in (("html", "a web page"), ("xlsx", "a workbook")):
            make = partial(calculator, subject, f".{suffix}")
            label = f"Calculator as {name}"
            downloads.button(project, label, f"risk-calculator.{suffix}", make, "calculator")
    actions.answer("calculator")

draw.heading("The model file")


def model_file() -> bytes:
    return study_to_bytes(with_present_pause(study, project))


draw.say(
    "It holds the models, their results with exact counts, your text, and no patient. Open it from Home on another "
    "computer, or use it with the riskcore command. If the model is paused now, so is its file."
)
with st.container(horizontal=True):
    downloads.button(project, "Model file", "model.riskcore", model_file)
    build = partial(report, subject, ".json")
    downloads.button(project, "Settings", "riskcore-settings.json", build)
if study.settings != without_identifiers(study).settings.without_cells():
    draw.warning(
        "The settings quote the cells that you corrected, and any patient whom you named. Guard them as "
        "you do the file itself. The model file quotes neither."
    )

draw.heading("Each patient's risk")


def patient_risks(typed: bool) -> pd.DataFrame:
    patients = project.gate_patients(opened.version)
    assert patients is not None
    return held_out_risks(study, *patients, typed)


if opened.version.recalibrated_on:
    whose = "checked on, with their risks"
    if study.recalibration:
        whose = "recalibrated on, with held-out risks: each comes from a recalibration that never saw that patient"
    draw.say(f"The patients that this version was {whose}. Guard the file as you do your own.")
    downloads.table(project, "Risks", "patient-risks", patient_risks)
elif project.has_gate_patients(opened.version):
    said = (
        "Your file with each patient's held-out risks added: every risk comes from models that "
        "never saw that patient. Guard it as you do the file itself."
    )
    if (repeats := study.validation.repeats) > 1:
        said += (
            f" Cross-validation was repeated {repeats} times, and the measures are means over the "
            "repeats. The plain columns and the decisions are of the first; the others end in “repeat” and "
            "its number."
        )
    draw.say(said)
    downloads.table(project, "Risks", "patient-risks", patient_risks)
else:
    draw.say(
        "This model version came without its training patients. To score patients with it, use New data."
    )
label = "A methods paragraph for your paper"
draw.folded_blocks(label, lambda: [methods_paragraph(for_printing(study))])
navigation.next_step("Next: try the models on new patients", "new_data", primary=False)
