"""Trains on the raw intensive care extract with the mouse and the keys alone, and prints the AUCs.

python -m benchmarks.extract_in_the_browser EXTRACTS
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from riskcore.workspace.workspace import Workspace
from tests.browser.driver import Server, Tab, launch

extracts = Path(sys.argv[1])
with (
    TemporaryDirectory() as folder,
    sync_playwright() as playwright,
    Server(Path(folder)) as server,
):
    browser = launch(playwright)
    tab = Tab(browser, server.url)
    tab.open()
    tab.upload("Start here", [extracts / "icu_stays.csv", extracts / "icu_measurements.csv.gz"])
    tab.type("Until", 48)
    tab.click("Take these columns")
    tab.step("File")
    tab.type("Values that mean missing in every column", "-1")
    tab.step("Outcome")
    tab.choose("Outcome column", "In-hospital_death")
    for name in ("Length_of_stay", "Survival", "SAPS-I", "SOFA"):
        tab.edit("Role", name, "Excluded")
    tab.go("Train")
    tab.click("Train the models")
    tab.sees("Training has finished", timeout=1_800_000)
    project = Workspace(server.workspace).named("icu_stays")
    study = project.study(project.current())
    print(f"{len(study.scorer.predictors)} predictors; learns from gaps: {study.learns_missing}")
    for name, scored in study.performance.models.items():
        print(f"{name}: AUC {scored.auc.text(3)}")
