"""What the release of format 2 stored opens whole, gives the same risks, and stays paused."""

import json
import re
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from riskcore import load_study
from riskcore.formats.archive import unpack
from riskcore.formats.modelfile import study_to_bytes
from riskcore.formats.settings import settings_from_json, settings_to_json
from riskcore.monitoring.ledger import history, open_ledger
from riskcore.monitoring.pauses import status_of
from riskcore.report.files import report_file
from riskcore.services.backups import restore
from riskcore.services.transfer import export_project, import_project
from riskcore.workspace.editor import Editor
from riskcore.workspace.ledger_copies import COPY, LedgerLost
from riskcore.workspace.storage import LEDGER
from riskcore.workspace.workspace import Workspace
from tests.formats import contents
from tests.formats.contents import differences
from tests.formats.test_stored import STORED, assert_same_or_newly_referred, unpacked

RECORDED = json.loads((STORED / "format-2-contents.json").read_bytes())
TRAINED = ["ward", "relapse", "visits", "matched", "signs", "awkward"]
PROJECTS = [*TRAINED, "logistic", "cox", "tally"]


def stored(name):
    return STORED / f"format-2-{name}"


# These have a keep condition or a landmark. The test of their model files shows whom that refers.
REFER_MORE = ("visits", "ward", "awkward")
NEWLY = re.compile(r"results\.(decision|reason)\[\d+\] was .* and is '(refer|check_input)'$")


def as_one_record(content):
    """Lays a model file out as format 2 did."""
    predictor, study = map(json.loads, unpack(content)[1].values())
    return predictor | predictor["scorer"] | (study["training"] or {}) | study


def assert_whole(project, name):
    found = contents.exported(project, stored(f"{name}-patients.csv"))
    changed = differences(RECORDED[name]["exported"], found)
    assert [each for each in changed if not (name in REFER_MORE and NEWLY.search(each))] == []


@pytest.fixture
def sample(tmp_path):
    return unpacked(tmp_path / "sample", "format-2-workspace")


@pytest.mark.parametrize("name", PROJECTS)
def test_a_model_file_loses_nothing(name):
    path = stored(f"{name}.riskcore")
    study = load_study(path)
    old = json.loads(unpack(path.read_bytes())[1]["study.json"])
    if not old["validation"]["performances"]:  # a published model had empty ones
        del old["validation"], old["summaries"]
    if not old["description"]["patients"]:
        del old["gates"]["published"]["replay"]
    assert list(differences(old, as_one_record(study_to_bytes(study)))) == []


@pytest.mark.slow
@pytest.mark.parametrize("name", PROJECTS)
def test_a_model_file_gives_a_report(name):
    study = load_study(stored(f"{name}.riskcore"))
    assert study.key.encode() in report_file(study, ".html")


@pytest.mark.parametrize("name", PROJECTS)
def test_a_model_file_predicts_as_it_did(command, name):
    patients = stored(f"{name}-patients.csv")
    tables = [f"--table={each}={path}" for each, path in contents.further_tables(patients).items()]
    ended = command("predict", stored(f"{name}.riskcore"), patients, *tables, "--out", "out.csv")
    assert ended.status == 0, ended.err
    expected = pd.read_csv(stored(f"{name}.csv")).drop(columns="decision_note")
    assert_same_or_newly_referred(found := pd.read_csv("out.csv"), expected)
    rest = expected.columns.drop(["decision", "reason"])
    pd.testing.assert_frame_equal(found[rest], expected[rest], rtol=0, atol=1e-12)


@pytest.mark.parametrize("name", [*TRAINED, "first-visit", "last-visit"])
def test_settings_keep_every_choice(name):
    content = stored(f"{name}-settings.json").read_bytes()
    again = settings_to_json(settings_from_json(content))
    assert list(differences(json.loads(content), json.loads(again))) == []


@pytest.mark.parametrize("name", PROJECTS)
def test_a_project_opens_whole_and_survives_moving(sample, workspace, name):
    project = sample.named(name)
    assert list(differences(RECORDED[name]["kept"], contents.kept(project))) == []
    assert_whole(project, name)
    assert_whole(import_project(workspace, export_project(project)), name)


@pytest.mark.parametrize("name", ["relapse", "signs"])
def test_an_export_opens_whole(workspace, name):
    assert_whole(import_project(workspace, stored(f"{name}-project.zip").read_bytes()), name)


@pytest.mark.slow
@pytest.mark.parametrize("years", [-3, 20])
def test_the_date_of_opening_changes_nothing(sample, clock, years):
    clock.wait(365 * years)
    for name in TRAINED:
        assert_whole(sample.named(name), name)
    paused = [
        name
        for name in TRAINED
        if status_of(project := sample.named(name), project.study(project.current())).paused
    ]
    assert paused == ["ward", "signs"]


def test_each_person_finds_their_own_projects_and_not_the_unfinished_one(sample):
    def names(user):
        return {info.name for info in Workspace(sample.catalogue.folder, user).projects()}

    assert names(None) == set(PROJECTS) and names("owner@example.org") == set(TRAINED)
    assert names("colleague@example.org") == {"ward"} and not names("other@example.org")


def test_an_undone_edit_can_be_done_again(sample):
    project = sample.named("ward")
    Editor(project, project.info().revision).redo()
    assert project.info().settings.question.event_name == "dying"


def test_the_comparison_notices_a_loss_or_a_change_and_allows_an_addition():
    old = {"a": [1, 0.5], "b": "x"}
    assert list(differences(old, old | {"c": 1})) == []
    for new in ({"a": [1, 0.5]}, old | {"a": [1]}, old | {"a": [1, 0.500001]}, old | {"b": None}):
        assert len(list(differences(old, new))) == 1


def test_a_ledger_gains_the_first_moment_and_its_copy_follows(sample):
    project = sample.named("ward")
    with open_ledger(project, write=True) as ledger:
        for table in ("records", "outcomes"):
            assert set(ledger.entries(table, void=True, moment=None)["moment"]) == {0}
        rows = ledger.rows("records")
    with closing(sqlite3.connect(project.path(COPY))) as copy:
        assert copy.execute("SELECT * FROM records").fetchall() == rows


def test_the_upgrade_hides_no_damage_and_an_old_copy_mends_it(sample):
    project = sample.named("ward")
    with closing(sqlite3.connect(project.path(LEDGER), isolation_level=None)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (2,)
        database.execute("DROP TRIGGER no_update_outcomes")
        database.execute("UPDATE outcomes SET event = 1 - event WHERE rowid = 1")
    with pytest.raises(LedgerLost):
        history(project)
    assert not restore(project).lost
    assert_whole(project, "ward")
