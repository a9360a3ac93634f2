import zipfile

import pytest
from hatchling.builders.wheel import WheelBuilder

from tests.browser.driver import ROOT, Server

pytestmark = pytest.mark.slow


def test_the_wheel_starts_and_trains_away_from_the_checkout(new_tab, tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    installed = tmp_path / "site" / "riskcore"
    for folder, place in (
        (ROOT / "riskcore", installed),
        (ROOT / "pages", installed / "_app/pages"),
    ):
        files = (each for each in folder.rglob("*.*") if "__pycache__" not in each.parts)
        assert not [each for each in files if not (place / each.relative_to(folder)).exists()]
    with Server(tmp_path, cwd=tmp_path / "site") as server:
        tab = new_tab(server)
        tab.open()
        tab.click("Open intensive care")
        tab.train()
        tab.sees("Use ToPs")
        tab.go("Report")
        assert tab.download("Report as PDF").startswith(b"%PDF")
        assert b"riskcore = Object.freeze" in tab.download("Calculator as a web page")
