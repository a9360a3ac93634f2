"""The step that checks the cohort before training."""

import streamlit as st

from riskcore.editing.edit import of_question
from riskcore.messages.notices import all_worded, worded
from riskcore.report.blocks import Items
from riskcore.report.content import cohort as sections
from riskcore.report.content.cautions import limits
from riskcore.report.content.characteristics import by_outcome
from riskcore.text import quoted
from riskcore.ui import state
from riskcore.ui.data.patient_file import PatientFile
from riskcore.ui.report import manuscript
from riskcore.ui.widgets import draw, fields
from riskcore.ui.widgets.doubts import Doubts


def warnings(sheet: PatientFile) -> int:
    short = sheet.description is not None and sheet.description.sample_size.grade != "enough"
    return len(sheet.questions) + short


def limits_in_words(sheet: PatientFile) -> list[str]:
    """Leaves out the answers, which have their own lines."""
    if not (sheet.description and sheet.cohort):
        return []
    found = (each for each in limits(sheet.description, sheet.cohort.question) if not each.answer)
    return all_worded(map(sheet.labels.notice, found))


def step(sheet: PatientFile) -> None:
    doubts = Doubts(sheet.labels, "checks")
    doubts.ask(sheet.doubts)
    if (described := sheet.description) is None:
        draw.say(f"The checks need a question. {sheet.problem}", "note")
        return
    with st.container():
        size = described.sample_size
        draw.say(worded(size.notice), "plain" if size.grade == "enough" else "warning")
        draw.say(
            f"That takes each measurement as a straight line, and assumes {size.expected}. After "
            "training, what the deciding model really spends is counted.",
            "small",
        )
        if not any(each.found.code.startswith("leak_") for each in sheet.doubts):
            draw.say(
                "No column seems to give the outcome away. Only you can know whether each was recorded in time."
            )
        draw.show(Items(limits_in_words(sheet), "warning"))
    doubts.tell(sheet.doubts)
    fields.choices(
        "Subgroups to report results for",
        sheet.of_kind("number", "category"),
        state.setting(
            "subgroups",
            sheet.settings.question.subgroups,
            lambda names: of_question(
                f"Set the subgroups to {quoted(names) or 'the usual'}", subgroups=names
            ),
        ),
        sheet.labels,
        placeholder="Sex, age and ethnicity, if present",
    )
    if fold := draw.opened_fold("Give your own expected AUC or R², for the sample size"):
        with fold:
            manuscript.expected_fields(described, sheet.settings.question)
    draw.folded_blocks(
        "Patient characteristics and missing values",
        lambda: [
            by_outcome(described, sheet.labels),
            *sections.missing_data(described, sheet.labels, sheet.learns_missing),
        ],
    )
