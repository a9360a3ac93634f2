"""The step that checks the cohort before training."""

import streamlit as st

from riskcore.editing.edit import Edit, of_question
from riskcore.messages.notices import all_worded, worded
from riskcore.report.blocks import Items
from riskcore.report.content import cohort
from riskcore.report.content.cautions import limits
from riskcore.report.content.characteristics import by_outcome
from riskcore.text import quoted
from riskcore.ui import state
from riskcore.ui.data.patient_file import PatientFile
from riskcore.ui.report import manuscript
from riskcore.ui.widgets import draw, fields
from riskcore.ui.widgets.doubts import Doubts


def warnings(dataset: PatientFile) -> int:
    """How many things the step asks or warns of."""
    short = dataset.description is not None and dataset.description.sample_size.grade != "enough"
    return len(dataset.questions) + short + len(limits_in_words(dataset))


def limits_in_words(dataset: PatientFile) -> list[str]:
    """Leaves out the answers, which have their own lines."""
    if not (dataset.description and dataset.cohort):
        return []
    found = limits(dataset.description, dataset.cohort.question)
    return all_worded(dataset.labels.notice(each) for each in found if not each.answer)


def _set_subgroups(names: tuple[str, ...]) -> Edit:
    return of_question(f"Set the subgroups to {quoted(names) or 'the usual'}", subgroups=names)


def step(dataset: PatientFile) -> None:
    """Draws the Checks step."""
    doubts = Doubts(dataset.labels, "checks")
    doubts.ask(dataset.doubts)
    if (described := dataset.description) is None:
        draw.note(f"The checks need a question. {dataset.problem}")
        return
    with st.container():
        size = described.sample_size
        draw.say(worded(size.notice), "plain" if size.grade == "enough" else "warning")
        draw.small(
            f"That takes each measurement as a straight line, and assumes {size.expected}. After "
            "training, what the deciding model really spends is counted."
        )
        if not any(each.found.code.startswith("leak_") for each in dataset.doubts):
            draw.say(
                "No column seems to give the outcome away. Only you can know whether each was recorded in time."
            )
        draw.show(Items(limits_in_words(dataset), "warning"))
    doubts.tell(dataset.doubts)
    question = dataset.settings.question
    names = dataset.of_kind("number", "category")
    bound = state.setting("subgroups", question.subgroups, _set_subgroups)
    usual = "Sex, age and ethnicity, if present"
    label = "Subgroups to report results for"
    fields.choices(label, names, bound, dataset.labels, placeholder=usual)
    label = "Give your own expected AUC or R², for the sample size"
    draw.folded(label, manuscript.expected_fields, described, question)
    draw.folded_blocks(
        "Patient characteristics and missing values",
        lambda: [
            by_outcome(described, dataset.labels),
            *cohort.missing_data(described, dataset.labels, dataset.learns_missing),
        ],
    )
