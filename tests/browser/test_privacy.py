import os
import re
import subprocess
import sys
from dataclasses import replace
from http.client import HTTPConnection

import psutil
import pytest
from playwright.sync_api import expect

from riskcore.study.settings import Settings
from riskcore.workspace.workspace import Workspace
from tests.browser.driver import READING_PAGES, ROOT, Server, free_port
from tests.browser.provider import Provider
from tests.simulate import HOSTILE, hostile_cohort, trained

pytestmark = pytest.mark.slow


def test_users_text_stays_text_on_every_page(tab, workspace):
    frame, question = hostile_cohort()
    hostile = trained(frame, Settings(question=question, folds=2, repeats=1))
    hostile = replace(hostile, upload=replace(hostile.upload, name=HOSTILE[1]))
    tab.open(f"?project={hostile.project(workspace, HOSTILE[0] + HOSTILE[1]).id}")
    for title in ("Home", "Data", "Train", "Module editor", *READING_PAGES):
        tab.go(title)
        tab.unfold_all()
        if title == "Data":
            tab.edit("Label", HOSTILE[1], HOSTILE[0] + '"')
            tab.edit("Name", HOSTILE[0], HOSTILE[1])
            tab.sees("Not saved")
            tab.click("Undo")
            tab.step("Values")
            tab.choose("Label, correct or drop", HOSTILE[4])
        assert (
            tab.page.locator("img[src*='127.0.0.1:9'], a[href*='127.0.0.1:9'], .katex").count() == 0
        )
        assert (
            tab.page.locator("b, strong")
            .get_by_text("x", exact=True)
            .or_(tab.page.locator("strong").get_by_text("y", exact=True))
            .count()
            == 0
        )
    tab.go("Patient")
    assert all(text in tab.text().replace("\u2060", "") for text in HOSTILE)


def test_a_cold_checkout_serves_a_deep_link_to_this_machine_only(new_tab, tmp_path):
    port = free_port()
    command = [sys.executable, "-m", "streamlit", "run", "app.py", f"--server.port={port}"]
    command += ["--", "--no-token"]
    with Server(tmp_path, command=command, port=port) as server:
        tab = new_tab(server)
        tab.open("risk_table")
        tab.sees("It needs a trained model")
        tab.go("Home")
        tab.click("Open heart failure")
        tab.sees("375 of 1,200 patients had the event")
        listening = [
            c.laddr.ip
            for c in psutil.Process(server.process.pid).net_connections()
            if c.status == "LISTEN"
        ]
        assert listening == ["127.0.0.1"]
        connection = HTTPConnection("127.0.0.1", port)
        connection.request("GET", "/", headers={"Host": "ward.example"})
        assert connection.getresponse().status == 400


@pytest.mark.parametrize(
    "start",
    [
        ["riskcore", "--host-name", "ward.example"],
        ["streamlit", "run", "app.py", "--server.address=127.0.0.1"],
    ],
)
def test_serving_a_network_without_sign_in_is_refused(start, tmp_path):
    environment = os.environ | {
        "XDG_DATA_HOME": str(tmp_path),
        "STREAMLIT_SERVER_PORT": str(free_port()),
    }
    environment["RISKCORE_DEPLOYMENT"] = '{"host_names": ["ward.example"]}'
    ended = subprocess.run(
        [sys.executable, "-m", *start],
        cwd=ROOT,
        env=environment,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert ended.returncode == 2 and "anyone on the network" in ended.stderr


def sign_in(tab, email):
    tab.page.get_by_role("button", name="Sign in").click()
    tab.page.get_by_label("E-mail").fill(email)
    tab.page.get_by_role("button", name="Continue").click()
    tab.page.get_by_role("button", name="Sign out").wait_for()


def test_a_person_in_many_groups_can_sign_in_and_fits_the_documented_buffers(new_tab, tmp_path):
    port, settings = free_port(), tmp_path / "sign-in.toml"
    with Provider(groups=400) as provider:
        settings.write_text(provider.settings(port, ["ann@example.org"]))
        with Server(tmp_path, "--sign-in", str(settings), port=port) as server:
            tab = new_tab(server)
            tab.open()
            sign_in(tab, "ann@example.org")
            size = sum(len(each["value"]) for each in tab.context.cookies())
    block = (ROOT / "docs" / "deployment.md").read_text("utf-8")
    for buffer in ("proxy_buffer_size", r"large_client_header_buffers \d+"):
        assert 8 * 1024 < size < int(re.search(rf"{buffer} (\d+)k;", block)[1]) * 1024


def test_sign_in_guards_pages_and_downloads(new_tab, icu, tmp_path):
    project = icu.project(Workspace(tmp_path / "workspace", "ann@example.org"), "Private study")
    port = free_port()
    address = f"report?project={project.id}"
    with Provider() as provider:
        (tmp_path / "sign-in.toml").write_text(
            provider.settings(port, ["ann@example.org", "@ward.example"])
        )
        with Server(tmp_path, "--sign-in", str(tmp_path / "sign-in.toml"), port=port) as server:

            def visit(email):
                tab = new_tab(server)
                tab.open(address)
                tab.sees("Sign in to see your projects")
                if email:
                    sign_in(tab, email)
                    tab.open(address)
                return tab

            nobody, eve, bob, ann = map(
                visit, (None, "eve@example.org", "bob@ward.example", "ann@example.org")
            )
            eve.sees("not on the list")
            bob.sees("not shared with you")
            assert b"SIM-0001" in ann.download("Risks as CSV")
            statuses = [
                tab.context.request.get(ann.last_download).status for tab in (nobody, eve, bob, ann)
            ]
            assert statuses == [403, 403, 403, 200]
            assert not any("Private study" in tab.page.content() for tab in (nobody, eve, bob))

            ann.go("Home")
            ann.unfold("export or delete")
            ann.field("Share with").fill("bob@ward.example")
            ann.press(ann.main.get_by_role("button", name="Share", exact=True))
            ann.sees("Stop sharing with bob")
            ann.stand_still()  # so that Bob's edit is news to her page when she clicks
            bob.open(address)
            assert bob.download("Model file").startswith(b"PK")
            assert bob.context.request.get(bob.last_download).status == 200
            project.share([])
            assert bob.context.request.get(bob.last_download).status == 403
            project.share(["bob@ward.example"])
            bob.open(address)
            bob.go("Data")
            bob.type("Decision threshold", 25)
            bob.sees("Last change, by bob@ward.example: Set the threshold")
            bob.click("History")
            expect(bob.page.get_by_role("row", name="Set the threshold")).to_contain_text(
                "bob@ward"
            )
            bob.page.keyboard.press("Escape")
            bob.go("Home")
            bob.unfold("export or delete")
            bob.type("Project name", "Bob's")
            bob.sees("Only the project's owner can do that")

            ann.click("Stop sharing with bob")
            expect(ann.button("Stop sharing")).to_have_count(0)
            bob.sees("not shared with you")
            assert "Private study" not in bob.page.content()
    trail = {(user, action) for _, user, action in project.audit_trail()}
    assert {
        ("ann@example.org", "downloaded patient-risks.csv"),
        ("bob@ward.example", "downloaded model.riskcore"),
    } <= trail
