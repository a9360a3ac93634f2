"""The launcher's secret: whoever started the app notices nothing, and nobody else gets in."""

import os
import re
import stat
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.request import url2pathname

import psutil
import pytest
from playwright.sync_api import expect

from riskcore.cohort.examples import intensive_care
from tests.browser.driver import CHROMIUM, CHROMIUM_FLAGS, ROOT, free_port
from tests.browser.provider import Provider
from tests.simulate import as_csv

pytestmark = pytest.mark.slow


def eventually(found):
    for _ in range(1200):
        if result := found():
            return result
        time.sleep(0.1)
    pytest.fail("It never happened.")


class Account:
    """Someone with folders of their own, whose browser only notes what it was asked to open."""

    def __init__(self, folder, ending):
        folder.mkdir()
        self._ending = ending
        self._opened = folder / "opened"
        self._opened.touch()
        self.log = folder / "log"
        self.files = folder / "cache" / "riskcore"
        self.environment = os.environ | {
            "XDG_DATA_HOME": str(folder),
            "XDG_CACHE_HOME": str(folder / "cache"),
            "BROWSER": f"""sh -c 'echo "$0" >> {self._opened}' %s""",
        }

    @property
    def opened(self):
        return self._opened.read_text().split()

    def start(self, *flags, output=None, module="riskcore"):
        with self.log.open("ab") as log:
            command = [sys.executable, "-m", module, *map(str, flags)]
            self.process = subprocess.Popen(
                command, cwd=ROOT, env=self.environment, stdout=output or log, stderr=log
            )
        self._ending.callback(self.process.wait)
        self._ending.callback(self.process.kill)
        return self.process

    def launch(self, *flags):
        """Starts riskcore as a double click does, and gives what the browser was to open."""
        before = len(self.opened)
        self.start(*flags)
        (given,) = eventually(lambda: self.opened[before:])
        if given.startswith("file:"):
            self.read(Path(url2pathname(given.removeprefix("file://"))).read_text())
        return given

    def read(self, text):
        self.link, self.url, port, self.secret = re.search(
            r"((http://127\.0\.0\.1:(\d+))/\?token=([\w-]{43}))", text
        ).groups()
        self.port = int(port)

    def ask(self, path, method="GET", **headers):
        connection = HTTPConnection("127.0.0.1", self.port)
        connection.request(method, path, headers=headers)
        return connection.getresponse().status


@pytest.fixture
def accounts(browser, tmp_path):
    with ExitStack() as ending:
        yield Account(tmp_path / "ann", ending), Account(tmp_path / "bob", ending)


@pytest.fixture
def ann(accounts):
    return accounts[0]


def arrive(page, address):
    page.goto(address, wait_until="commit")
    expect(page.get_by_test_id("stMain").locator("h1")).to_be_visible()


def test_the_owner_works_as_ever_and_nobody_else_gets_anything(ann, new_tab, tmp_path):
    page = ann.launch("--port", free_port())
    tab = new_tab(ann)
    answers = []
    tab.page.on("response", lambda answer: answers.append(answer))
    arrive(tab.page, page)
    assert tab.page.url == f"{ann.url}/" and ann.secret not in tab.page.evaluate("document.cookie")
    (tmp_path / "ward.csv").write_bytes(as_csv(intensive_care(100)))
    tab.upload("Start here", tmp_path / "ward.csv")
    expect(tab.main.locator("h1")).to_have_text("Data")
    tab.page.reload()
    expect(tab.main.locator("h1")).to_have_text("Data")
    arrive(tab.context.new_page(), tab.page.url)
    arrive(tab.context.new_page(), f"http://localhost:{ann.port}/plan")
    tab.go("Home")
    tab.unfold("export or delete")
    assert tab.download("Export").startswith(b"PK")
    assert [answer.url for answer in answers if answer.status == 403] == []

    stranger = new_tab(ann)
    for path in ("", "data", "?token=", "?token=wrong", "?token=%C3%A9"):
        assert stranger.page.goto(f"{ann.url}/{path}").status == 403
        expect(stranger.page.get_by_text("start riskcore again")).to_be_visible()
    upload = next(answer.url for answer in answers if answer.request.method == "PUT")
    script = next(answer.url for answer in answers if answer.url.endswith(".js"))
    for method, address in (("PUT", upload), ("GET", script), ("GET", tab.last_download)):
        refused = stranger.context.request.fetch(address, method=method)
        assert refused.status == 403 and "riskcore is locked" in refused.text()
    assert tab.context.request.get(tab.last_download).status == 200

    def connect(cookie, origin):
        return ann.ask(
            "/_stcore/stream",
            Cookie=f"riskcore-{ann.port}={cookie}",
            Origin=origin,
            Connection="Upgrade",
            Upgrade="websocket",
            **{"Sec-WebSocket-Key": "A" * 22 + "==", "Sec-WebSocket-Version": "13"},
        )

    assert connect(ann.secret, ann.url) == 101
    assert connect("wrong", ann.url) == connect(ann.secret, "http://127.0.0.1:9") == 403

    server = psutil.Process(ann.process.pid)
    seen = [each.cmdline() for each in (server, *server.children(recursive=True))]
    assert ann.secret not in repr(seen) + page + ann.log.read_text()
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (ann.files, *ann.files.iterdir())]
    assert modes == [0o700, 0o600, 0o600]
    ann.process.terminate()
    ann.process.wait()
    assert list(ann.files.iterdir()) == [] and "Error" not in ann.log.read_text()


def test_a_closed_browser_and_a_second_double_click_come_back_to_the_same_app(
    ann, browser, tmp_path
):
    page = ann.launch("--port", free_port())
    for address in (page, f"{ann.url}/plan"):
        with browser.browser_type.launch_persistent_context(
            tmp_path / "profile", executable_path=CHROMIUM, args=CHROMIUM_FLAGS
        ) as profile:
            arrive(profile.new_page(), address)
    link = ann.link
    assert (ann.launch(), ann.link) == (page, link)
    assert ann.process.wait(30) == 0 and "already running" in ann.log.read_text()
    assert ann.start("--no-browser", "--token").wait(60) == 0
    assert ann.log.read_text().count("already running") == 2 and ann.opened == [page, page]
    assert ann.launch("--workspace", tmp_path / "another") != page


def test_two_accounts_each_get_their_own_and_one_browser_can_hold_both(accounts, new_tab):
    ann, bob = accounts
    pages = [each.launch() for each in accounts]
    assert ann.port != bob.port and bob.ask(f"/?token={ann.secret}") == 403
    tab = new_tab(ann)
    arrive(tab.page, pages[0])
    assert tab.page.goto(bob.url).status == 403
    for address in (pages[1], ann.url, bob.url):
        arrive(tab.page, address)


def test_a_restart_makes_a_new_secret_and_an_open_tab_carries_on(ann, new_tab):
    page = ann.launch("--port", free_port())
    tab = new_tab(ann)
    arrive(tab.page, page)
    old = ann.secret
    ann.process.kill()
    ann.process.wait()
    page = ann.launch("--port", ann.port)
    assert ann.ask(f"/?token={old}") == 403
    arrive(tab.context.new_page(), page)
    expect(tab.link("Plan a study")).to_be_enabled(timeout=90_000)
    tab.go("Plan a study")


def test_another_program_on_the_port_of_a_killed_server_is_not_opened_or_told_the_secret(ann):
    page = ann.launch("--port", free_port())
    ann.process.kill()
    ann.process.wait()
    old, heard = ann.secret, []

    class Other(BaseHTTPRequestHandler):
        def do_HEAD(self):
            heard.append(f"{self.path} {self.headers}")
            self.send_response(403)
            self.end_headers()

    with HTTPServer(("127.0.0.1", ann.port), Other) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        assert ann.launch() != page
        other.shutdown()
    assert len(heard) == 1 and old not in heard[0]


@pytest.mark.parametrize("flags", [(), ("--no-browser",)])
def test_a_terminal_shows_the_link_when_no_browser_opens(ann, flags):
    ann.environment |= {"BROWSER": "false", "PATH": ""}
    screen, terminal = os.openpty()
    ann.start("--port", free_port(), *flags, output=terminal)
    os.close(terminal)
    with os.fdopen(screen) as shown:
        ann.read(next(line for line in shown if "token=" in line))
        assert (ann.ask("/"), ann.ask(f"/?token={ann.secret}")) == (403, 303)


@pytest.mark.parametrize(
    "start",
    [
        "riskcore --no-browser --port",
        "riskcore --no-browser --let-anyone-on-the-network-see-patients --port",
        "streamlit run app.py --server.port",
    ],
)
def test_every_start_is_locked_and_a_log_is_not_told_the_secret(ann, start):
    module, *flags = start.split()
    ann.start(*flags, port := free_port(), module=module)
    eventually(lambda: "open this file" in ann.log.read_text())
    ann.read((ann.files / f"open-{port}.html").read_text())
    assert (ann.ask("/"), ann.ask(f"/?token={ann.secret}")) == (403, 303)
    assert ann.secret not in ann.log.read_text()


def test_a_server_for_a_team_can_do_without_the_secret(ann):
    ann.port = free_port()
    given = ann.launch("--port", ann.port, "--let-anyone-on-the-network-see-patients", "--no-token")
    assert given == f"http://localhost:{ann.port}" and ann.ask("/") == 200


def test_sign_in_asks_for_no_secret_and_refuses_one(ann, tmp_path):
    ann.port = free_port()
    with Provider() as provider:
        (file := tmp_path / "sign-in.toml").write_text(provider.settings(ann.port, []))
        ann.launch("--port", ann.port, "--sign-in", file)
        assert ann.ask("/") == 200
    assert ann.start("--sign-in", file, "--token").wait(60) == 2
    assert "Drop --token" in ann.log.read_text()
