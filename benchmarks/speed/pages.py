"""Opening each page in Chromium on rhc, against redrawing a bare Streamlit page."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.speed.bench import Row
from benchmarks.speed.redraws import clicking, read_clock, start_clock
from riskcore.cohort.question import Question
from riskcore.jobs.launch import start_training
from riskcore.study.settings import Settings
from riskcore.study.training.train import Upload, train
from riskcore.workspace.runs import Runs
from riskcore.workspace.workspace import Workspace
from tests.browser.driver import READING_PAGES, Server, Tab, free_port, launch

TITLES = ("Home", "Data", "Train", "Module editor", *READING_PAGES)
CHANGES = 8
ROUNDS = 3  # after one that loads each page's scripts
USERS = 10


def start_change(tab, age):
    field = tab.main.get_by_label("age", exact=True)
    field.fill(str(age))
    start_clock(tab)
    field.press("Enter")


def changing(tab):
    times = []
    for age in range(60, 61 + CHANGES):
        start_change(tab, age)
        times.append(read_clock(tab))
    return median(times[1:])


def opening(tab, title):
    on_train = tab.main.get_by_role("link", name="modules yourself")
    return clicking(tab, on_train if title == "Module editor" else tab.link(title))


def bare_page(browser, folder):
    port, script = free_port(), Path(__file__).with_name("bare_page.py")
    command = [sys.executable, "-m", "streamlit", "run", str(script), f"--server.port={port}"]
    with Server(folder, port=port, command=command) as server:
        tab = Tab(browser, server.url)
        tab.page.goto(server.url)
        tab.page.locator(".js-plotly-plot").wait_for()
        taken = changing(tab)
        tab.context.close()
    return taken


def under_load(browser, server, project, upload, settings):
    """Every user changes a value at once, during a training run, and must see their own alone."""
    tabs = [Tab(browser, server.url) for _ in range(USERS)]
    for tab in tabs:
        tab.open(f"patient?project={project.id}")
    start_training(project, upload, replace(settings, repeats=50))
    times = []
    for turn in range(2):
        ages = [30 + 5 * user + turn for user in range(USERS)]
        for tab, age in zip(tabs, ages, strict=True):
            start_change(tab, age)
        times += [read_clock(tab) for tab in tabs]
        for tab, age in zip(tabs, ages, strict=True):
            tab.settle()
            assert [other for other in ages if f"age = {other}" in tab.text()] == [age]
    assert Runs(project).latest().state == "running"
    Runs(project).cancel()
    return median(times)


def rows(bench):
    cohorts, folder = bench.shared / "cohorts", bench.scratch / "pages"
    manifest = json.loads((cohorts / "manifest.json").read_text())
    (entry,) = (each for each in manifest if each["name"] == "rhc")
    upload = Upload("rhc", (cohorts / entry["file"]).read_bytes())
    settings = Settings(
        question=Question(entry["outcome"], (entry["event"],), exclude=tuple(entry["exclude"]))
    )
    folder.mkdir()
    project = Workspace(folder / "workspace").keep_trained("rhc", upload, *train(upload, settings))
    with sync_playwright() as playwright, Server(folder) as server:
        browser = launch(playwright)
        bare = bare_page(browser, folder)
        tab = Tab(browser, server.url)
        tab.open(f"patient?project={project.id}")
        alone = changing(tab)
        yield Row("Changing a value on Patient", alone, "a bare page", bare, unit="ms")
        rounds = [[opening(tab, title) for title in TITLES] for _ in range(1 + ROUNDS)]
        for title, *times in zip(TITLES, *rounds[1:], strict=True):
            yield Row(f"Opening {title}", median(times), "a bare page", bare, 2, "ms")
        busy = under_load(browser, server, project, upload, settings)
        yield Row(f"That change by {USERS} users, while training", busy, "one", alone, unit="ms")
        assert "Error" not in server.log.read_text()
