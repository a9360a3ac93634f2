"""The top of the Data page: whether the file is ready, with its patients and columns as a picture."""

import streamlit as st

from riskcore.jobs.launch import warm_up
from riskcore.preparation.first_event import FIRST
from riskcore.report.blocks import percent
from riskcore.report.content.cautions import SIMULATED
from riskcore.report.content.cohort import events_in_words
from riskcore.text import counted
from riskcore.ui import navigation
from riskcore.ui.data import outcome
from riskcore.ui.data.patient_file import PatientFile
from riskcore.ui.widgets import assets, draw

_MOST_COLUMNS = 12


def show(dataset: PatientFile) -> None:
    """Draws the answer, the next step and the picture."""
    ready = dataset.cohort is not None and not (dataset.questions or dataset.problem)
    if ready:
        warm_up()
    with st.container(horizontal=True, vertical_alignment="center", key="data-answer"):
        draw.lead(_answer(dataset))
        navigation.next_step("Next: train the models", "train", primary=ready)
    read = dataset.read
    size = f"{counted(len(read.frame), 'row')} and {counted(len(read.inputs), 'column')}"
    predictors = [name for name, role in dataset.roles.items() if role == "predictor"]
    shown = predictors[: _MOST_COLUMNS - (len(predictors) > _MOST_COLUMNS)]
    picture = assets.render(
        "overview.html",
        size=f"{dataset.info.file_name}: {size}",
        percent=percent,
        predictors=counted(len(predictors), "column"),
        simulated=SIMULATED if dataset.info.simulated else "",
        parts=[part for part in _parts(dataset) if part[2]],
        columns=[(dataset.labels(name), dataset.outline(name)) for name in shown],
        more=len(predictors) - len(shown),
    )
    st.html(picture)


def _answer(dataset: PatientFile) -> str:
    question, described = dataset.settings.question, dataset.description
    if not question.outcome:
        return "Your file has been read. Now choose the column that says what happened."
    if not question.events:
        return "Now choose the value that means the event."
    if question.time and not question.horizons:
        return "Now give a horizon: the time by which risk is predicted."
    if asked := len(dataset.questions):
        return f"Before training, answer {counted(asked, 'question')}: see Checks."
    if not (described and dataset.cohort) or dataset.problem:
        return "Not ready to train. The Outcome step says why."
    predictors = counted(len(dataset.cohort.predictors), "predictor")
    is_short = described.sample_size.grade != "enough"
    few = f" That may be too few for {predictors}: see Checks." if is_short else ""
    return f"Ready to train: {events_in_words(described, question)}.{few}"


def _parts(dataset: PatientFile) -> list[tuple[str, str, int]]:
    """Divides the rows: a style, words and a count. While a question is open, counts could be wrong."""
    described, cohort = dataset.description, dataset.cohort
    if not (described and cohort) or outcome.questions(dataset):
        return [("unused", "Outcome not yet settled", len(dataset.read.frame))]
    question = cohort.question
    competing = described.competition.events if described.competition else 0
    coded = f"{dataset.labels(question.outcome)} = {' or '.join(question.events)}"
    named = question.outcome.startswith(FIRST) and question.event_name
    others = described.patients - described.events - competing
    return [
        ("event", named or coded, described.events),
        ("competing", question.competing_in_words, competing),
        ("none", "No event by the last contact" if question.time else "No event", others),
        ("unused", "Rows left out", len(dataset.read.frame) - described.patients),
    ]
