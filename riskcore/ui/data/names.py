"""The step that brings a data dictionary, and hands out the columns as one."""

import streamlit as st

from riskcore.editing.dictionary import Import, imported
from riskcore.exports.column_sheet import column_sheet
from riskcore.report.blocks import Items, Text
from riskcore.sources.dictionary import read_dictionary
from riskcore.ui import state
from riskcore.ui.data.patient_file import PatientFile
from riskcore.ui.home import start
from riskcore.ui.widgets import actions, downloads, draw

_MOST_WARNINGS = 40


def step(dataset: PatientFile) -> None:
    """Draws the Names step."""
    draw.say(
        "Let results say “Chest pain: typical angina” where your file says “cp = 1”. A data dictionary "
        "lists each column's label and unit, and what its codes mean."
    )
    left, right = st.columns(2, gap="medium")
    with left:
        label = "Bring a data dictionary: REDCap's, or a sheet of your own"
        file = start.uploader(label, "dictionary")
    with right:
        draw.say("No dictionary? Fill in this sheet of your columns, and bring it back.")
        sheet = (dataset.read, dataset.settings)
        downloads.table(dataset.project, "The sheet", "columns", lambda _: column_sheet(*sheet))
    with st.container():
        actions.answer("dictionary")
    if file is None:
        return

    def take() -> None:
        found = imported(dataset.read, dataset.settings, read_dictionary(file.data))
        save(found, f"Took in the dictionary “{file.name}”", "dictionary")

    with st.spinner("Reading the dictionary"):
        actions.carry_out("dictionary", take)
        state.discard("dictionary")
    st.rerun()


def save(found: Import, label: str, place: str) -> None:
    """Saves an import as one edit, and tells what it did."""
    state.edit(found.as_edit(label))
    more = len(found.warnings) - _MOST_WARNINGS
    warnings = found.warnings[:_MOST_WARNINGS] + [f"And {more:,} more."] * (more > 0)
    first = [Text(each, "note") for each in found.done[:1]]
    state.tell(place, *first, Items(warnings, "warning"), Items(found.done[1:]))
