"""`train` prints one screen, with the verdict first."""

import re
import textwrap
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

from riskcore.cli.digest import digest
from riskcore.cohort.examples import intensive_care
from riskcore.formats.settings import settings_to_json
from riskcore.messages.notices import paragraph
from riskcore.models.regression.explanation import RegressionExplanation
from riskcore.notices import Notice
from riskcore.report.content.conclusion import verdict_of
from riskcore.study.settings import Settings


def lines_of(text):
    return [part for line in text.splitlines() for part in textwrap.wrap(line, 80)]


def test_what_does_not_fit_is_counted_and_a_leak_is_still_named(icu, monkeypatch):
    warnings = [f"Trouble {number}. " + "It is grave. " * 10 for number in range(20)]
    monkeypatch.setattr("riskcore.cli.digest.beside_the_verdict", lambda _: warnings)
    left_out = {f"Later {number}": "leak" for number in range(9)} | {"Notes": "free_text"}
    described = replace(
        icu.study.description, left_out=left_out, reading=(Notice("blank_rows", count=2),)
    )
    study = replace(icu.study, description=described)
    text = digest(study, [], [], ["Saved m.riskcore"])
    assert 26 <= len(lines_of(text)) <= 29
    assert text.startswith(paragraph(verdict_of(study)[:1])) and "The risk depends most on" in text
    assert "“Later 4” and 4 more" in text
    assert "1 left-out column" in text and "Note:" not in text
    hidden = int(re.search(r"Not shown: (\d+) warnings.*--verbose", text)[1])
    assert hidden + text.count("Warning: Trouble") == 20


def test_a_warning_about_a_fit_has_room_before_those_about_reading(icu, monkeypatch):
    monkeypatch.setattr(RegressionExplanation, "warnings", lambda _: ["It is not proportional."])
    remarks = [f"Warning: “{number}” is read as a category." for number in range(30)]
    assert "Warning: It is not proportional." in digest(icu.study, [], remarks, [])


def test_columns_that_are_left_out_for_one_cause_are_explained_once(icu):
    names = ["seen", "left", "died"]
    found = [
        Notice("leak_dates", name, values={"other": "x", "answer": "exclude"}) for name in names
    ]
    settled = [Mock(found=each, notice=each, choices=()) for each in found]
    described = replace(icu.study.description, left_out=dict.fromkeys(names, "leak"))
    text = digest(replace(icu.study, description=described), settled, [], [])
    assert "“seen”, “left”, “died”" in text and text.count("look like dates") == 1


def test_train_and_predict_mark_a_threshold_that_nobody_chose(command):
    frame = intensive_care(500)[
        ["Age", "Lactate", "Temperature", "Vasopressors", "Died in hospital"]
    ]
    frame.assign(Autopsy=frame["Died in hospital"]).to_csv("t.csv", index=False)
    Path("s.json").write_text(settings_to_json(Settings(folds=2, repeats=1)), "utf-8")
    asked = ("--outcome", "Died in hospital", "--event", "Yes", "--settings", "s.json")
    brief = command("train", "t.csv", *asked, "--out", "m.riskcore")
    assert brief.err == "" and len(lines_of(brief.out)) <= 30
    assert brief.out.startswith("Use ") and "“Autopsy”" in brief.out and "Brier" not in brief.out
    assert "(a default)" in brief.out
    assert "(a default)" in command("predict", "m.riskcore", "t.csv", "--out", "p.csv").err
    full = command("train", "t.csv", *asked, "--out", "m.riskcore", "--verbose", "--threshold", 0.2)
    assert full.out.startswith("Use ") and "Brier" in full.out and "--include Autopsy" in full.err
    assert "a risk of 20%." in full.out
