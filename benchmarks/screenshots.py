"""Takes the screenshots of the docs, from the simulated examples.

python -m benchmarks.screenshots [building] [checking] [planning] [monitoring]
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from benchmarks.monitored_month import DIED, write_month
from riskcore.cohort.examples import intensive_care
from riskcore.workspace.workspace import Workspace
from tests.browser.driver import ROOT, Server, Tab, launch

IMAGES = ROOT / "docs/images"


def take(tab, name):
    """Saves the first screen."""
    tab.main.evaluate("main => main.scrollTo(0, 0)")
    tab.page.mouse.move(0, 0)
    tab.page.evaluate("document.activeElement.blur()")
    tab.page.screenshot(path=IMAGES / f"{name}.png")


def building(tab, server):
    """Follows docs/guides/build-a-model.md and assess-a-patient.md."""
    tab.open()
    take(tab, "home")
    tab.click("Open intensive care")
    take(tab, "data")
    tab.train()
    for title in ("Results", "Risk table", "Tree"):
        tab.go(title)
        take(tab, title.lower().replace(" ", "-"))
    tab.go("Patient")
    typed = {"Age": 74, "Creatinine": 2.6, "Lactate": 1.2, "Temperature": 37, "Albumin": 3.1}
    for label, value in typed.items():
        tab.type(label, value)
    for label in ("Ventilated", "Dialysis"):
        tab.choose(label, "No")
    take(tab, "patient")
    tab.go("Home")
    tab.click("Open stays and results")
    tab.step("Tables")
    take(tab, "tables")


def checking(tab, server):
    """Follows docs/guides/check-a-model.md."""
    local = server.workspace.parent / "local.csv"
    intensive_care(1500, seed=1).to_csv(local, index=False)
    tab.open()
    tab.click("Check a model from a paper")
    tab.type("Name", "Ward score")
    tab.type(
        "The equation", "-4.4 + 0.03 * Age + 0.5 * ln(Creatinine) + 1.0 * (Vasopressors = 'Yes')"
    )
    take(tab, "published")
    tab.type("Outcome column", DIED)
    tab.type("Value that means the event", "Yes")
    tab.click("Use it on its own")
    tab.upload("A file with the same predictors", local)
    tab.click("Approve it as published")
    tab.click("Use the checked version")
    tab.go("Results")
    take(tab, "published-results")


def planning(tab, server):
    """Follows docs/guides/plan-a-study.md."""
    tab.open("plan")
    for label, value in (("who have the event", 12), ("Parameters", 20), ("Expected AUC", 0.78)):
        tab.type(label, value)
    take(tab, "plan")


def monitoring(tab, server):
    """Follows docs/guides/monitor-a-model.md, as far as the recalibration."""
    month = server.workspace.parent / "month"
    write_month(month)

    def riskcore(*arguments):
        command = [sys.executable, "-m", "riskcore", *arguments, "--workspace", server.workspace]
        subprocess.run(command, cwd=ROOT, check=True, capture_output=True)

    riskcore(
        *("train", month / "icu.csv", "--outcome", DIED, "--event", "Yes"),
        *("--patient", "Patient ID", "--date", "Admitted", "--exclude", "Hospital"),
        *("--threshold", "15%", "--project", "ward", "--out", month / "ward.riskcore"),
    )
    for week in (1, 2, 3):
        for what in ("patients", "outcomes"):
            riskcore("monitor", "ward", f"--{what}", month / f"{what}-{week}.csv")
    project = next(each for each in Workspace(server.workspace).projects() if each.name == "ward")
    tab.open(f"monitor?project={project.id}")
    tab.sees("It paused on")
    tab.page.screenshot(path=IMAGES / "monitor-paused.png")
    tab.type("Use the latest so many patients with an outcome", 700)
    tab.click("Recalibrate the intercept")
    tab.page.mouse.move(0, 0)
    tab.page.evaluate("document.activeElement.blur()")
    tab.page.get_by_text("Corrects the overall level of risk.").wait_for(state="hidden")
    tab.button("Recalibrate the intercept").evaluate("each => each.scrollIntoView()")
    tab.main.evaluate("main => main.scrollBy(0, -220)")
    tab.page.screenshot(path=IMAGES / "monitor-recalibration.png")


SCENES = {
    "building": building,
    "checking": checking,
    "planning": planning,
    "monitoring": monitoring,
}

with sync_playwright() as playwright:
    browser = launch(playwright)
    for name in sys.argv[1:] or SCENES:
        with TemporaryDirectory() as folder, Server(Path(folder)) as server:
            SCENES[name](Tab(browser, server.url, viewport={"width": 1366, "height": 768}), server)
