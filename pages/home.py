"""Start a project, or return to one."""

from riskcore.report.content.methods import NOT_A_DEVICE
from riskcore.text import quoted
from riskcore.ui import navigation, state
from riskcore.ui.home import projects, start
from riskcore.ui.widgets import draw
from riskcore.workspace.catalogue_recovery import LOST, just_rebuilt, rebuild
from riskcore.workspace.network_drives import network_warning

draw.lead(
    "Turn a table of patients into risk models that a clinician can read, with an honest account "
    "of how well they work."
)
if warning := network_warning(state.workspace().catalogue.folder):
    draw.warning(warning)
rebuild(state.workspace().catalogue.folder)
if rebuilt := just_rebuilt(state.workspace()):
    draw.warning(f"{LOST} Rebuilt: {quoted(rebuilt)}.")
start.new_project("Start here: upload a table of patients")
if recent := state.workspace().projects():
    draw.heading("Recent projects")
    projects.project_list(recent)
opened = navigation.opened()
if opened:
    draw.folded("Rename, export or delete the open project", projects.manage, *opened)
draw.heading("Or try an example")
start.examples()
navigation.next_step("Check a model from a paper", "published", primary=False)
start.new_project("Open a model file (.riskcore) or an exported project (.zip)", "saved")
draw.small(f"Patients stay on the computer that runs riskcore. {NOT_A_DEVICE}")
