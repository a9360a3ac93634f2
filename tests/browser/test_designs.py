"""Competing events and a case-control sample, with the mouse and the keys alone."""

import re
from collections import Counter

import pytest

from tests import designs
from tests.cli.test_designs import in_two_columns, observed

pytestmark = pytest.mark.slow


def opened(tab, frame, folder):
    frame.to_csv(folder / "cohort.csv", index=False)
    tab.open()
    tab.upload("Start here", folder / "cohort.csv")
    tab.sees("cohort.csv:")


def test_a_competing_event_from_a_second_column_reaches_the_patient(tab, tmp_path):
    frame = designs.relapse(600)
    opened(tab, in_two_columns(frame), tmp_path)
    tab.choose("Outcome column", "status")
    tab.choose("Value that means the event", "relapse")
    tab.choose("Follow-up time", "years")
    tab.type("Horizons", 1)
    naive = f"{observed(frame, competing=False):.0%} by 1"
    tab.sees(f"the risk is {naive}")
    tab.press(tab.main.get_by_role("radiogroup").get_by_text("Yes", exact=True))
    tab.sees("no competing event is named")
    tab.unfold("The competing event is in another column")
    tab.choose("Column of the competing event", "death")
    tab.click("Use whichever came first")
    tab.sees(f"the risk is {observed(frame):.0%} by 1")
    tab.sees(f"as censoring would give {naive}")
    tab.click("Stop using the other column")
    tab.sees(f"the risk is {naive}")
    tab.click("Undo")
    tab.train()
    tab.go("Patient")
    tab.sees("with the competing event first")
    said = re.search(r"In 100: (\d+) with .*?, (\d+) with .*?and (\d+) with neither", tab.text())
    circles = tab.main.locator(".icons i").evaluate_all(
        "circles => circles.map(each => getComputedStyle(each).backgroundColor)"
    )
    counts = list(Counter(circles).values())
    assert counts == list(map(int, said.groups())) and sum(counts) == 100
    tab.go("Data")
    tab.choose("Follow-up time", "None: a yes/no outcome")
    tab.sees("The competing event was removed with it")


def test_a_case_control_sample_is_asked_for_its_prevalence(tab, tmp_path):
    opened(tab, designs.matched(300), tmp_path)
    tab.choose("Outcome column", "group")
    tab.choose("Value that means the event", "case")
    tab.sees("Were the patients chosen by their outcome?")
    tab.type("Prevalence in the population (%)", 120)
    tab.sees("above 0 and below 100")
    tab.type("Prevalence in the population (%)", "50 in 1000")
    tab.sees("Risks are for a population in which 5% have the event")
    tab.train()
    tab.go("Patient")
    tab.sees("In the whole population it was 5 in 100")
    designs.matched(300, 1).to_csv(tmp_path / "new.csv", index=False)
    tab.go("New data")
    tab.upload("A file with the same predictors", tmp_path / "new.csv")
    tab.sees("Did these patients come as they are?")
    tab.type("Prevalence in their population (%)", 5)
    tab.sees("These patients are weighted to a prevalence of 5%")
    assert "come as they are" not in tab.text() and "If it is a case-control" not in tab.text()
    tab.go("Data")
    tab.choose("Value that means the event", "control")
    tab.sees("The prevalence was that of the earlier event")
