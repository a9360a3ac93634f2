import re

import pandas as pd
import pytest

from riskcore import InputError
from riskcore.editing import columns, levels, question
from riskcore.editing.modules import ModuleEdits
from riskcore.inputs.conditions import Condition
from riskcore.reading.files import cells_of
from riskcore.report.files import report_file
from riskcore.workspace.monitoring import recent_patients, retraining
from riskcore.workspace.recording import record_outcomes, record_patients
from tests.editing.desk import ward
from tests.simulate import as_csv


def test_labels_replace_names_and_codes_in_the_report_and_serve_new_files(desk):
    desk.apply(question.keep_only(Condition("temp", ">", 36)))
    desk.apply(ModuleEdits((), ["sex"], False).add("Who", Condition("sex", "==", 2)))
    for name, level, label in (("sex", "1", "Male"), ("sex", "2", "F"), ("sex", "2", "Female")):
        desk.apply(levels.label_value(desk.table, name, level, label))
    desk.apply(levels.label_value(desk.table, "died", "1", "Yes"))
    for name, label in (("temp", "Body heat"), ("sex", "Gender"), ("died", "death on the ward")):
        desk.apply(columns.of_column("", name, label=label))
    study = desk.train()
    assert study.schema["sex"].levels == ("Female", "Male")
    page = report_file(study, ".html").decode()
    results = page[page.index("The risk table&#39;s modules") : page.index("Provenance")]
    assert "Risk of death on the ward" in page and "By Gender" in results
    assert "Gender = Female" in results or "Gender ≠ Female" in results
    assert "Body heat module" in results
    assert re.findall(r".{,30}\b(?:temp|sex|died)\b", re.sub(r'src="[^"]*"', "", results)) == []
    assert "Left out: Body heat ≤ 36 or missing" in page
    worded = ward().replace({"sex": {1: "Male", 2: "Female"}})
    pd.testing.assert_frame_equal(study.predict(ward()), study.predict(worded))


def test_conditions_and_the_event_follow_labels_there_and_back(desk):
    def counts():
        cohort = desk.project.cohort(desk.project.info().data, desk.settings)
        return len(cohort), cohort.outcome.event.sum()

    desk.apply(question.keep_only(Condition("sex", "!=", 1)))
    kept = ward().query("sex != 1")
    for name, label in (("sex", "Male"), ("died", "Dead")):
        desk.apply(levels.label_value(desk.table, name, "1", label))
        assert counts() == (len(kept), kept["died"].sum())
    for name in ("sex", "died"):
        desk.apply(levels.unlabel_values(desk.table, name))
        assert counts() == (len(kept), kept["died"].sum())


def label(desk, name, *pairs):
    for code, word in pairs:
        desk.apply(levels.label_value(desk.table, name, code, word))


@pytest.mark.parametrize("by_way_of", [[], [("1", "x")], [("1", "")]])
def test_swapped_labels_follow_the_codes_in_new_files_too(desk, by_way_of):
    label(desk, "sex", ("1", "Female"), ("2", "Male"), *by_way_of, ("2", "Female"), ("1", "Male"))
    assert desk.settings.reading.column("sex").merge == {"1": "Male", "2": "Female"}
    shown = levels.value_labels(desk.table, desk.settings.reading, "sex")
    assert list(shown.items()) == [("1", "Male"), ("2", "Female")]
    worded = ward().replace({"sex": {1: "Male", 2: "Female"}})
    for frame in (ward(), worded):
        table = desk.settings.table(as_csv(frame))
        assert table.frame["sex"].tolist() == worded["sex"].tolist()


def test_a_label_cannot_change_who_is_meant(desk):
    label(desk, "died", ("0", "Dead"), ("1", "Alive"))
    desk.apply(ModuleEdits((), ["flag"], False).add("Flag", Condition("flag", "==", 1)))
    label(desk, "sex", ("1", "Male"))
    before = desk.settings
    for name, code, word, why in (
        ("died", "1", "dead", "merge the event"),
        ("flag", "0", "1", "lose its meaning"),
        ("sex", "2", "1", "could mean either"),
    ):
        with pytest.raises(InputError, match=why):
            label(desk, name, (code, word))
    assert desk.settings == before
    label(desk, "died", ("0", ""), ("1", "Dead"), ("0", "Alive"))
    assert desk.settings.question.events == ("Dead",)
    assert (desk.table.frame["died"] == "Dead").tolist() == (ward()["died"] == 1).tolist()


@pytest.mark.parametrize(
    ("first", "then", "expected"),
    [
        (("", ""), ("M", "F"), ("M", "F")),
        (("F", "M"), ("M", "F"), ("M", "F")),
        (("M", "F"), ("", ""), (1, 2)),
    ],
)
def test_the_ledger_follows_new_names_and_labels(desk, first, then, expected):
    label(desk, "sex", *zip("12", first, strict=True))
    desk.apply(columns.rename(desk.table, "flag", "Mark"))
    cells = cells_of(ward())
    for record in (record_patients, record_outcomes):
        record(desk.project, desk.train(), cells)
    label(desk, "sex", *zip("12", then, strict=True))
    desk.apply(columns.rename(desk.table, "temp", "Heat"))
    desk.apply(columns.rename(desk.table, "Mark", "Sign"))
    study = desk.train()
    upload, settings = retraining(desk.project, study, 1000)
    frame = settings.table(upload.data).frame
    assert frame["sex"].tolist() == [expected[code - 1] for code in ward()["sex"]]
    assert (
        frame[["Heat", "Sign"]].to_numpy().tolist() == ward()[["temp", "flag"]].to_numpy().tolist()
    )
    assert record_patients(desk.project, study, cells).unchanged == 300


def test_the_ledger_does_not_pass_off_an_unrecorded_predictor_as_missing(desk):
    desk.role("flag", "excluded")
    study = desk.train()
    record_patients(desk.project, study, cells_of(ward()[:180]))
    desk.role("flag", "predictor")
    study = desk.train()
    record_patients(desk.project, study, cells_of(ward()[180:]))
    record_outcomes(desk.project, study, cells_of(ward()))
    with pytest.raises(InputError, match=r"180 patients .* without “flag”. Use the latest 120"):
        recent_patients(desk.project, study, 1000)
    assert (
        recent_patients(desk.project, study, 120)["flag"].tolist() == ward()["flag"][180:].tolist()
    )
