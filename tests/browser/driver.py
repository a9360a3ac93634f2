"""A real server, and a Chromium tab that uses it as a person would."""

import csv
import io
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import openpyxl
import pandas as pd
import psutil
from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-gpu",
]
READING_PAGES = (
    "Results",
    "Risk table",
    "Tree",
    "Patient",
    "Gate",
    "New data",
    "Monitor",
    "Report",
)
_REACHED_FROM = {
    "Module editor": ("Train", "link", "modules yourself"),
    "Published model": ("Home", "button", "Check a model from a paper"),
    "Plan a study": ("Home", "button", "Work out a sample size"),
}
_FOREIGN = re.compile(r"^https?://(?!(127\.0\.0\.1|localhost)(:\d+)?/)")
_FAULTS_WHEN_DONE = """async () => {
    await appIsDone(45000);
    const shown = [...document.querySelectorAll("[data-testid=stException]")];
    const explained = document.body.textContent.match(/a fault of its own.{0,200}/) ?? [];
    return [...shown.map(each => each.textContent), ...explained];
}"""
expect.set_options(timeout=30_000)


def launch(playwright):
    return playwright.chromium.launch(executable_path=CHROMIUM, args=CHROMIUM_FLAGS)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for_port(port, process):
    while process.poll() is None:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
            return
        time.sleep(0.1)
    raise RuntimeError("The server ended before it listened.")


class Server:
    def __init__(self, folder, *flags, command=None, port=None, cwd=ROOT):
        self.port = port or free_port()
        self.workspace = folder / "workspace"
        self.log = folder / "server.log"
        self.url = f"http://127.0.0.1:{self.port}"
        flags = flags if "--sign-in" in flags else ("--no-token", *flags)
        own = ["--no-browser", "--port", str(self.port), "--workspace", str(self.workspace), *flags]
        self._command = command or [sys.executable, "-m", "riskcore", *own]
        self._environment = os.environ | {"XDG_DATA_HOME": str(folder)}
        self._cwd = cwd

    def __enter__(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self._command, cwd=self._cwd, env=self._environment, stdout=log, stderr=log
            )
        wait_for_port(self.port, self.process)
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def empty(self):
        """Ends any training, and deletes the workspace and the log."""
        for worker in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                worker.kill()
        # A run for a tab that has just closed may still be writing there.
        shutil.rmtree(self.workspace, ignore_errors=True)
        self.log.write_text("")

    def restart(self):
        self.__exit__()
        self.__enter__()


class Tab:
    """Every request to another host is blocked, and listed in `foreign`."""

    def __init__(self, browser, url, **options):
        self.context = browser.new_context(
            **({"viewport": {"width": 1400, "height": 1000}, "reduced_motion": "reduce"} | options)
        )
        self.url = url
        self.foreign = []
        self.context.route(_FOREIGN, self._block)
        self.context.add_init_script(path=Path(__file__).with_name("activity.js"))
        self.page = self.context.new_page()
        self.page.set_default_timeout(45_000)
        self.page.on("console", self._note_refusal)
        self.main = self.page.get_by_test_id("stMain")

    def _block(self, route):
        self.foreign.append(route.request.url)
        route.abort()

    def _note_refusal(self, message):
        """The content security policy stops a request before it can be routed."""
        if "Content Security Policy" in message.text and "http" in message.text:
            self.foreign.append(message.text)

    def settle(self):
        """Waits until the app has answered all that was done, and checks that it met no fault."""
        assert self.page.evaluate(_FAULTS_WHEN_DONE) == []

    def open(self, path=""):
        self.page.goto(f"{self.url}/{path}")
        self.main.locator("h1").wait_for()
        self.settle()

    def link(self, title):
        links = self.page.get_by_test_id("stSidebarNav").get_by_role("link")
        return links.filter(has=self.page.get_by_text(title, exact=True))

    def reading_pages(self):
        """Those that the sidebar lists."""
        return [title for title in READING_PAGES if self.link(title).count()]

    def go(self, title):
        """A page that the sidebar leaves out is reached as a user would reach it."""
        if title in _REACHED_FROM and not self.link(title).count():
            page, role, name = _REACHED_FROM[title]
            self.go(page)
            self.press(self.main.get_by_role(role, name=name))
        else:
            self.link(title).click()
        expect(self.main.locator("h1")).to_have_text("riskcore" if title == "Home" else title)
        self.settle()

    def click(self, name):
        self.press(self.page.get_by_role("button", name=name).first)
        self.settle()

    def press(self, button):
        """Clicks, but not so soon after the last click that the two would be a double click."""
        self.page.evaluate("pastDoubleClick()")
        button.click()

    def stand_still(self):
        """Stops this tab's look for changes, so that it is stale when it is next used."""
        self.page.evaluate(
            "() => { for (let id = setInterval(() => {}); id; id--) clearInterval(id); }"
        )
        self.settle()

    def delay_scripts(self, milliseconds=300):
        def late(route):
            self.page.wait_for_timeout(milliseconds)
            route.continue_()

        self.page.route("**/static/js/**", late)

    def unfold(self, label):
        self.main.locator("summary").filter(has_text=label).click()
        self.settle()

    def unfold_all(self):
        """Of the predictors on Results, it opens the first alone."""
        alike = "[class*=st-key-driver-]:not(.st-key-driver-0) *"
        folded = self.main.locator(f"details:not([open], {alike}) > summary").filter(visible=True)
        while folded.count():
            folded.first.click()
            self.settle()

    def tick(self, label):
        self.main.get_by_text(label, exact=True).first.click()
        self.settle()

    def field(self, label):
        return self.main.locator("input, textarea").and_(self.page.get_by_label(label)).first

    def choose(self, label, option):
        field = self.field(label)
        field.click()
        if field.is_editable():
            field.fill(option)
        self.page.get_by_role("option", name=option, exact=True).first.click()
        self.page.evaluate("document.activeElement.blur()")
        self.settle()

    def step(self, name):
        self.main.get_by_test_id("stButtonGroup").get_by_text(name).click()
        self.settle()

    def cell(self, part, column):
        return self.main.get_by_label(f"{part} of {column}", exact=True)

    def edit(self, part, column, value):
        """Changes a cell of the table of columns."""
        cell = self.cell(part, column)
        if part in ("Kind", "Role"):
            cell.select_option(label=value)
        else:
            self.type_into(cell, value)
            self.page.keyboard.press("Tab")
        self.settle()

    def type_into(self, field, text):
        """Uses the mouse and the keys, which `fill` passes by."""
        field.click()
        self.page.keyboard.press("Control+A")
        self.page.keyboard.press("Delete")
        self.page.keyboard.type(text, delay=20)

    def type(self, label, text):
        self.field(label).fill(str(text))
        self.field(label).press("Tab")
        self.settle()

    def upload(self, label, path):
        self.main.get_by_test_id("stFileUploader").filter(has_text=label).locator(
            "input[type=file]"
        ).set_input_files(path)
        self.settle()

    def button(self, name):
        return self.main.get_by_role("button", name=name)

    def download(self, name):
        with self.page.expect_download() as event:
            self.press(self.button(name))
        self.last_download = event.value.url
        self.settle()
        return Path(event.value.path()).read_bytes()

    def download_table(self, what):
        """Fetches the workbook and the CSV file, which must hold the same."""
        book, text = (self.download(f"{what} {way}") for way in ("for Excel", "as CSV"))
        rows = list(openpyxl.load_workbook(io.BytesIO(book)).active.values)
        readers = {
            str: str,
            type(None): lambda cell: cell or None,
            datetime: datetime.fromisoformat,
        }
        lines = csv.reader(io.StringIO(text.decode("utf-8-sig")))
        for row, line in zip(rows, lines, strict=True):
            cells = zip(row, line, strict=True)
            assert row == tuple(readers.get(type(value), float)(cell) for value, cell in cells)
        assert float in set(map(type, rows[1]))
        return pd.read_csv(io.BytesIO(text))

    def sees(self, text, timeout=30_000):
        expect(self.main.get_by_text(text).first).to_be_visible(timeout=timeout)

    def train(self):
        self.go("Train")
        self.main.get_by_role("button", name="Train the models").click()
        self.sees("Training has finished", timeout=600_000)
        self.settle()

    def text(self):
        return self.main.inner_text()
