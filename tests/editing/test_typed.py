"""What is typed in a field or after a flag is used as it was meant, or refused."""

import json

import pandas as pd
import pytest

from riskcore.editing import typed
from riskcore.editing.columns import set_missing
from riskcore.editing.planning import read_plan
from riskcore.errors import InputError
from riskcore.inputs.idle_settings import idle_settings
from riskcore.sources import typed_lists
from riskcore.sources.options import ReadOptions
from riskcore.study.settings import Settings
from tests import simulate
from tests.published.papers import WARD, ward, written


@pytest.mark.parametrize(
    ("text", "markers"),
    [
        *((text, ("888", "999")) for text in ("888,999", "888 999", "888; 999", "888, 999")),
        ("888,999; NA", ("888", "999", "NA")),
        ("-9,-99", ("-9", "-99")),
        ("7,8,9", ("7", "8", "9")),
        ("9 99", ("9", "99")),
        ("99.9,999.9", ("99.9", "999.9")),
        ("99,9 999,9", ("99,9", "999,9")),
        ("NA,999,not done", ("NA", "999", "not done")),
        ('999; "Other, not known"', ("999", "Other, not known")),
        *((text, (text,)) for text in ("-99,0", "99,9", "23,5", "9,999", "10 000", "9999-12-31")),
    ],
)
def test_lists_of_missing_codes(text, markers):
    assert typed_lists.markers(text) == markers
    assert typed_lists.markers(typed_lists.as_text(markers)) == markers


@pytest.fixture
def coded(command):
    frame = ward(120, gaps=0)
    frame.loc[:2, "age"], frame.loc[3:6, "age"], frame.loc[7, "sodium"] = 888, 999, 99
    frame.to_csv("ward.csv", index=False)
    return frame


def inspected(command, *options):
    found = json.loads(command("inspect", "ward.csv", "--json", *options).out)
    return {each["name"]: each["missing"] for each in found["columns"]}, " ".join(found["notes"])


def settings_file(**reading):
    return written({"format": 2, "reading": reading}, "settings.json")


def test_a_flag_takes_a_list_of_codes(command, coded):
    listed = inspected(command, "--missing", "888,999")
    assert listed == inspected(command, "--missing", 888, "--missing", 999)
    assert "markers were read as missing (7 cells" in listed[1]
    assert "changes nothing" not in listed[1]


def test_a_setting_that_changes_no_cell_says_so(command, coded):
    columns = {
        "age": {"missing": ["777", "999,0"], "blank_as": "0", "day_first": True},
        "sex": {"merge": {"male": "M", "Femal": "F"}},
        "weight": {"missing": ["0"]},
    }
    file = settings_file(missing=["unknown"], columns=columns, rename={"ages": "years"})
    notes = inspected(command, "--settings", file)[1]
    for said in ("“unknown”", "“777”", "is blank", "as dates", "“Femal”", "“weight”", "“ages”"):
        assert said in notes
    assert notes.count(" nothing") == 7


def test_a_list_that_was_saved_as_one_marker_is_asked_about(command, coded):
    prepare = ("prepare", "ward.csv", "--out", "out.csv", "--settings")
    file = settings_file(columns={"age": {"missing": ["888,999"]}})
    asked = command(*prepare, file)
    assert asked.status == 2 and "list of several values" in asked.out + asked.err
    assert command(*prepare, file, "--answer", "marker-list:age:888,999=split").status == 0
    assert pd.read_csv("out.csv")["age"].isna().sum() == 7


@pytest.mark.slow
def test_training_names_a_marker_that_changed_nothing(command, coded):
    quick = written({"folds": 2, "repeats": 1}, "quick.json")
    asked = ("--outcome", "died", "--event", 1, "--missing", "777,888,999", "--settings", quick)
    done = command("train", "ward.csv", *asked, "--out", "m.riskcore", "--json")
    assert any("“777”" in note for note in json.loads(done.out)["notes"])


def test_the_field_settles_a_doubtful_list_by_the_columns_cells():
    table = Settings().table(b"dose;id\n8,9;1\n99;2\n999;3\n1,5;4\n")
    assert set_missing(table, "dose", "8,9").change(Settings()).reading.column("dose").missing == (
        "8,9",
    )
    with pytest.raises(InputError, match="write “99; 999”"):
        set_missing(table, "dose", "99,999")


def test_predict_says_what_matched_nothing(command, coded):
    command("define", written(WARD), "--out", "m.riskcore")
    predict = ("predict", "m.riskcore", "ward.csv", "--out", "out.csv")
    done = command(*predict, "--missing", "888,999,777", "--map-level", "smoke:Ex=F")
    assert pd.read_csv("out.csv")["risk_published"].isna().sum() == 7
    assert "“777”" in done.err and "“Ex”" in done.err and done.err.count("changes nothing") == 2
    assert "write “9; 999”" in command(*predict, "--missing", "9,999").err


@pytest.mark.parametrize("patients", ["1,200", "1.200", "1 200", "1\u202f200", "1'200", "1200"])
def test_a_count_may_mark_its_thousands(patients):
    plan = read_plan({"risk": "12,5 %", "patients": patients, "auc": "75%"})
    assert (plan.risk, plan.patients, plan.expected.auc) == (0.125, 1200, 0.75)


@pytest.mark.parametrize("risk", ["99.5", "0.005%", "120", "0.12"])
def test_a_field_of_percentages_answers_in_percentages(risk):
    for read in (typed.threshold, lambda text: read_plan({"risk": text})):
        with pytest.raises(InputError, match=r"%|percentage") as refused:
            read(risk)
        assert "share" not in str(refused.value)


def test_flags_read_numbers_as_fields_do(command):
    plain = ("--risk", 0.12, "--patients", 1200, "--horizon", 2.5, "--follow-up", 2)
    marked = ("--risk", "12%", "--patients", "1,200", "--horizon", "2,5", "--follow-up", 2)
    assert json.loads(command("plan", *marked, "--json").out) == json.loads(
        command("plan", *plain, "--json").out
    )
    assert "0.12" in command("plan", "--risk", 12).err
    assert command("plan", "--risk", 0.1, "--horizon", "1,825", "--follow-up", 2).status == 2


@pytest.mark.parametrize("text", ["1 825", "7,35 7,45", "1,25", "36,5"])
def test_a_list_that_may_be_one_number_is_refused(text):
    with pytest.raises(InputError, match="one number or two"):
        typed.numbers(text)


def test_words_are_a_list_only_if_the_file_has_each_and_settings_for_dates_need_dates():
    def told(**options):
        table = simulate.read("x,y\nnot asked,1\nn/k,2\n", **options)
        return [each.code for each in idle_settings(table, ReadOptions(**options))]

    assert told(missing=("not asked, n/k",)) == ["marker_list"]
    assert told(missing=("not asked, abroad",)) == ["idle_marker"]
    assert told(time_zone="UTC", sheet="Data") == ["idle_dates", "idle_sheet"]
