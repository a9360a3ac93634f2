"""The offer to read columns of small whole numbers as categories."""

import streamlit as st

from riskcore.editing.small_codes import as_categories, small_codes
from riskcore.errors import InputError
from riskcore.text import counted, quoted
from riskcore.ui import state
from riskcore.ui.data import names
from riskcore.ui.data.patient_file import PatientFile
from riskcore.ui.widgets import actions, draw, fields


def offer(dataset: PatientFile) -> None:
    """Lists those columns, if there are any."""
    basis = dataset.info.revision
    found = state.computed("codes", basis, lambda: small_codes(dataset.read, dataset.settings))
    found = {name: values for name, values in found.items() if dataset.roles[name] == "predictor"}
    if found:
        some = ", ".join(list(found)[:4]) + ("…" if len(found) > 4 else "")
        label = f"Small numbers in {counted(len(found), 'column')} may be codes: {some}"
        draw.folded(draw.literal(label), _choose, dataset, found)
    actions.answer("codes")


def _choose(dataset: PatientFile, found: dict[str, list[int]]) -> None:
    def take() -> None:
        if not ticked:
            raise InputError("Tick at least one column.")
        what = quoted(ticked) if len(ticked) < 4 else counted(len(ticked), "column")
        made = as_categories(dataset.read, dataset.settings, ticked)
        names.save(made, f"Read {what} as categories", "codes")

    draw.say(
        "These are read as amounts, so that 2 lies between 1 and 3. As categories, each value gets a "
        "risk of its own. Untick any that is a count, or a grade from mild to severe."
    )
    ticked = []
    with st.container(horizontal=True):
        for name, values in found.items():
            label = f"{dataset.labels(name)} ({', '.join(map(str, values))})"
            if fields.tick(label, state.draft(f"codes:{name}", True), width=260):
                ticked.append(name)
    actions.button("Treat these as categories", take, place="codes")
