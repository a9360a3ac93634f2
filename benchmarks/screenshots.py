"""Takes the screenshots of the docs, from the simulated examples.

python -m benchmarks.screenshots
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from tests.browser.driver import ROOT, Server, Tab, launch

with (
    TemporaryDirectory() as folder,
    sync_playwright() as playwright,
    Server(Path(folder)) as server,
):
    browser = launch(playwright)
    tab = Tab(browser, server.url, viewport={"width": 1280, "height": 860})
    tab.open()
    tab.click("Open intensive care")
    tab.train()
    for title in ("Data", "Performance", "Risk table", "Tree", "Patient"):
        tab.go(title)
        if title == "Patient":
            for label, value in (("Age", 74), ("Creatinine", 2.6), ("Lactate", 1.2)):
                tab.type(label, value)
        tab.main.evaluate("main => main.scrollTo(0, 0)")
        tab.page.mouse.move(0, 0)
        tab.page.screenshot(path=ROOT / "docs/images" / f"{title.lower().replace(' ', '-')}.png")
    tab.go("Home")
    tab.click("Open stays and results")
    tab.step("Tables")
    tab.page.mouse.move(0, 0)
    tab.page.screenshot(path=ROOT / "docs/images/tables.png")
