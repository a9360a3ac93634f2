import os

import pytest
from playwright.sync_api import sync_playwright

from riskcore.workspace.workspace import Workspace
from tests.browser.driver import CHROMIUM, Server, Tab, launch


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        stop = pytest.fail if os.environ.get("RISKCORE_REQUIRE_BROWSER") else pytest.skip
        stop("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def server(browser, shared_server):
    """The one server, with an empty workspace. Any error in its log fails the test."""
    shared_server.empty()
    yield shared_server
    assert "Error" not in shared_server.log.read_text()


@pytest.fixture
def workspace(server):
    return Workspace(server.workspace)


@pytest.fixture
def new_tab(browser):
    """Any request to another host fails the test."""
    tabs = []

    def make(server, **options):
        tabs.append(Tab(browser, server.url, **options))
        return tabs[-1]

    yield make
    for tab in tabs:
        tab.context.close()
    assert [request for tab in tabs for request in tab.foreign] == []


@pytest.fixture
def tab(server, new_tab):
    return new_tab(server)
