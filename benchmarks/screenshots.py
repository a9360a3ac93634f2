"""Takes the screenshots of the docs, from the simulated examples.

python -m benchmarks.screenshots [tutorial] [monitoring]
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from benchmarks.monitored_month import DIED, write_month
from riskcore.workspace.workspace import Workspace
from tests.browser.driver import ROOT, Server, Tab, launch

IMAGES = ROOT / "docs/images"


def tutorial(tab, server):
    tab.open()
    tab.click("Open intensive care")
    tab.train()
    for title in ("Data", "Results", "Risk table", "Tree", "Patient"):
        tab.go(title)
        if title == "Patient":
            for label, value in (("Age", 74), ("Creatinine", 2.6), ("Lactate", 1.2)):
                tab.type(label, value)
        tab.main.evaluate("main => main.scrollTo(0, 0)")
        tab.page.mouse.move(0, 0)
        tab.page.screenshot(path=IMAGES / f"{title.lower().replace(' ', '-')}.png")
    tab.go("Home")
    tab.click("Open stays and results")
    tab.step("Tables")
    tab.page.mouse.move(0, 0)
    tab.page.screenshot(path=IMAGES / "tables.png")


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


SCENES = {"tutorial": tutorial, "monitoring": monitoring}

with sync_playwright() as playwright:
    browser = launch(playwright)
    for name in sys.argv[1:] or SCENES:
        with TemporaryDirectory() as folder, Server(Path(folder)) as server:
            SCENES[name](Tab(browser, server.url, viewport={"width": 1280, "height": 860}), server)
