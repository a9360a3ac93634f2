"""Start one of the three jobs, or return to a project."""

import streamlit as st

from riskcore.report.blocks import Text
from riskcore.report.content.methods import NOT_A_DEVICE
from riskcore.text import quoted
from riskcore.ui import navigation, state
from riskcore.ui.home import projects, start
from riskcore.ui.widgets import draw
from riskcore.workspace.catalogue_recovery import LOST, just_rebuilt, rebuild
from riskcore.workspace.network_drives import network_warning


def job(title: str, what: str) -> None:
    draw.show(Text(title, "lead"), Text(what, "small"))


draw.say("Risk models that a clinician can read, with an honest account of how well they work.")
if warning := network_warning(state.workspace().catalogue.folder):
    draw.warning(warning)
rebuild(state.workspace().catalogue.folder)
if rebuilt := just_rebuilt(state.workspace()):
    draw.warning(f"{LOST} Rebuilt: {quoted(rebuilt)}.")

with st.container(key="jobs"):
    build, check, plan = st.columns([4, 4, 3], border=True)
with build:
    job("Build a model", "Upload your patients, say what to predict, and train.")
    start.new_project("Start here: upload a table of patients")
with check:
    job("Check someone else's model", "See whether it works on your own patients.")
    navigation.next_step("Check a model from a paper", "published", primary=False)
    start.new_project("Open a model file (.riskcore) or an exported project (.zip)", "saved")
with plan:
    job("Plan a study", "Work out how many patients it takes. This needs no data.")
    navigation.next_step("Work out a sample size", "plan", primary=False)

if recent := state.workspace().projects():
    draw.heading("Recent projects")
    projects.project_list(recent)
if opened := navigation.opened():
    draw.folded("Rename, export or delete the open project", projects.manage, *opened)
draw.heading("Or try an example")
start.examples()
draw.small(f"Patients stay on the computer that runs riskcore. {NOT_A_DEVICE}")
