"""The file, the question, and the checks before training."""

import streamlit as st

from riskcore.errors import InputError
from riskcore.ui import navigation, state
from riskcore.ui.data import (
    checks,
    columns,
    file,
    formulas,
    names,
    outcome,
    overview,
    rows,
    tables,
    values,
)
from riskcore.ui.data.patient_file import PatientFile
from riskcore.ui.home import start
from riskcore.ui.widgets import assets, banner, draw, fields

STEPS = {
    "File": file.step,
    "Tables": tables.step,
    "Outcome": outcome.step,
    "Names": names.step,
    "Values": values.step,
    "Formulas": formulas.step,
    "Rows": rows.step,
    "Checks": checks.step,
}

opened = navigation.opened()
if opened is None or opened[1].data is None:
    draw.lead("Start with a table of patients, with a column that says what happened.")
    if opened:
        file.replace_file(*opened, "Upload a table of patients")
    else:
        start.new_project("Upload a table of patients")
    draw.heading("Or try an example")
    start.examples()
    navigation.stop()

project, info = opened
banner.of_settings(project, info)
try:
    dataset = PatientFile.of(project, info)
except InputError as error:
    file.unreadable(project, info, error)
    navigation.stop()

st.html(f"<style>{assets.asset('columns.css')}</style>")
overview.show(dataset)
steps = [name for name in STEPS if name != "Tables" or dataset.tables]
if tables.unused(dataset):
    state.drafts().setdefault("step", "Tables")
if state.drafts().get("step", "Outcome") not in steps:
    state.drafts()["step"] = "File"
to_check = {
    "Tables": len(tables.unused(dataset)) + len(tables.questions(dataset)),
    "Outcome": outcome.questions(dataset),
    "Values": len(dataset.typos) + len(values.unanswered(dataset)),
    "Checks": checks.warnings(dataset),
}
titles = {name: f"{name} ⚠ {to_check[name]}" if to_check.get(name) else name for name in steps}
bound = state.draft("step", "Outcome")
step = fields.choice("Step", titles, bound, look="steps", wrap=True, label_visibility="collapsed")
with st.container(border=True, key=f"step-{step}"):
    STEPS[str(step)](dataset)
columns.show(dataset)
