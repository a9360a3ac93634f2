"""axe-core on every page, light and dark, and on the HTML report.

    python -m benchmarks.accessibility AXE_MIN_JS    (from the npm package axe-core)

Only riskcore's own markup is judged. Streamlit's widgets are not ours to mend.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from riskcore.cohort.examples import EXAMPLES
from riskcore.report.files import report_file
from riskcore.study.settings import Settings
from riskcore.workspace.workspace import Workspace
from tests.browser.driver import READING_PAGES, Server, Tab, launch
from tests.simulate import trained

OURS = "h1, .rc, .rc-wiring, .st-key-drivers, .st-key-cautions, [class*=st-key-warnings-]"


def serious(page, axe, scope):
    page.evaluate(axe)
    found = page.evaluate("scope => axe.run(scope)", scope)["violations"]
    return [
        (each["id"], each["nodes"][0]["html"][:120])
        for each in found
        if each["impact"] in ("serious", "critical")
    ]


def main(axe, folder):
    icu = trained(EXAMPLES["icu"].simulate(), Settings(question=EXAMPLES["icu"].question))
    project = icu.project(Workspace(folder / "workspace"))
    results = {}
    with sync_playwright() as playwright, Server(folder) as server:
        browser = launch(playwright)
        for scheme in ("light", "dark"):
            tab = Tab(browser, server.url, color_scheme=scheme)
            tab.open(f"?project={project.id}")
            others = ("Home", "Data", "Train", "Module editor", "Published model", "Plan a study")
            for title in (*others, *READING_PAGES):
                tab.go(title)
                if title == "Patient":
                    tab.type("Creatinine", 3)
                results[f"{title}, {scheme}"] = serious(tab.page, axe, OURS)
        tab.page.set_content(report_file(icu.study, ".html").decode())
        results["HTML report"] = serious(tab.page, axe, "html")
    print(
        {name: found for name, found in results.items() if found}
        or f"Nothing serious on {len(results)} pages"
    )


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]).read_text(), Path(scratch))
