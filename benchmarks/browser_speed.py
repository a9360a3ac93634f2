"""Redraw times in Chromium on rhc, beside a bare Streamlit page, alone and under load.

python -m benchmarks.browser_speed COHORTS_FOLDER
"""

import json
import sys
import time
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from riskcore.cohort.question import Question
from riskcore.jobs.launch import start_training
from riskcore.report.files import report_file
from riskcore.study.settings import Settings
from riskcore.study.training.train import Upload, train
from riskcore.workspace.runs import Runs
from riskcore.workspace.workspace import Workspace
from tests.browser.driver import READING_PAGES, ROOT, Server, Tab, free_port, launch

# From the key press or click to the last change on the page, charts included.
WATCH = """() => {
    const app = document.querySelector('[data-testid=stApp]');
    let start, last;
    for (const kind of ['keydown', 'click'])
        addEventListener(kind, () => start ??= performance.now(), {capture: true, once: true});
    const observer = new MutationObserver(() => last = performance.now());
    observer.observe(app, {subtree: true, childList: true, characterData: true,
        attributeFilter: ['data-test-script-state', 'd']});
    window.redrawn = new Promise(done => {
        const timer = setInterval(() => {
            if (last > start && app.dataset.testScriptState == 'notRunning' && performance.now() - last > 700) {
                clearInterval(timer); observer.disconnect(); done(last - start);
            }
        }, 100);
    });
}"""


def start_change(tab, value):
    field = tab.main.get_by_label("age", exact=True)
    field.fill(str(value))
    tab.page.evaluate(WATCH)
    field.press("Enter")


def finish(tab):
    return tab.page.evaluate("() => window.redrawn")


def change(tab, value):
    start_change(tab, value)
    return finish(tab)


def visit(tab, title):
    tab.page.evaluate(WATCH)
    on_train = tab.main.get_by_role("link", name="modules yourself")
    (on_train if title == "Module editor" else tab.link(title)).click()
    return finish(tab)


def bare_time(browser, folder):
    port = free_port()
    with Server(
        folder,
        port=port,
        command=[
            sys.executable,
            "-m",
            "streamlit",
            "run",
            str(ROOT / "benchmarks/bare_page.py"),
            f"--server.port={port}",
        ],
    ) as server:
        tab = Tab(browser, server.url)
        tab.page.goto(server.url)
        tab.page.locator(".js-plotly-plot").wait_for()
        times = [change(tab, age) for age in range(60, 86)]
        tab.context.close()
        return median(times[1:])


def under_load(browser, server, project, upload, settings):
    tabs = [Tab(browser, server.url) for _ in range(10)]
    for tab in tabs:
        tab.open(f"patient?project={project.id}")
    start_training(project, upload, replace(settings, repeats=50))
    times = []
    for turn in range(4):
        ages = [30 + 5 * user + turn for user in range(10)]
        for tab, age in zip(tabs, ages, strict=True):
            start_change(tab, age)
        times += [finish(tab) for tab in tabs]
        for tab, age in zip(tabs, ages, strict=True):
            tab.settle()
            assert [other for other in ages if f"age = {other}" in tab.text()] == [age]
    assert Runs(project).latest().state == "running"
    Runs(project).cancel()
    return times


def main(cohorts, folder):
    (entry,) = (
        entry
        for entry in json.loads((cohorts / "manifest.json").read_text())
        if entry["name"] == "rhc"
    )
    upload = Upload("rhc", (cohorts / entry["file"]).read_bytes())
    settings = Settings(
        question=Question(entry["outcome"], (entry["event"],), exclude=tuple(entry["exclude"]))
    )
    start = time.perf_counter()
    study, held_out = train(upload, settings)
    trained = time.perf_counter()
    report_file(study, ".pdf")
    print(f"Training {trained - start:.1f} s; the PDF {time.perf_counter() - trained:.1f} s")
    Workspace(folder / "workspace").keep_trained("rhc", upload, study, held_out)
    project = Workspace(folder / "workspace").named("rhc")
    with sync_playwright() as playwright, Server(folder) as server:
        browser = launch(playwright)
        bare = bare_time(browser, folder)
        tab = Tab(browser, server.url)
        tab.open(f"patient?project={project.id}")
        alone = median([change(tab, age) for age in range(30, 56)][1:])
        print(f"Bare page {bare:.0f} ms; a what-if change {alone:.0f} ms, {alone / bare:.1f} times")
        titles = ("Home", "Data", "Train", "Module editor", *READING_PAGES)
        rounds = [[visit(tab, title) for title in titles] for _ in range(4)]
        print(
            ", ".join(
                f"{title} {median(times) / bare:.1f}"
                for title, *times in zip(titles, *rounds[1:], strict=True)
            ),
            flush=True,
        )
        times = under_load(browser, server, project, upload, settings)
        print(
            f"Ten users at once, while training: median {median(times):.0f} ms, slowest {max(times):.0f} ms"
        )
        assert "Error" not in server.log.read_text()


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
