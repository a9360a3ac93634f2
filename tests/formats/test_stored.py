"""What the release of format 1 stored opens whole, gives the same risks, and stays paused."""

import json
import os
import sqlite3
import stat
import subprocess
import sys
import zipfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from riskcore import load_study
from riskcore.exports.patient_risks import held_out_risks
from riskcore.exports.result_tables import results_frame
from riskcore.formats.modelfile import study_from_bytes, study_to_bytes
from riskcore.formats.settings import settings_from_json, settings_to_json
from riskcore.formats.v2 import upgrade_workspace
from riskcore.models.tops.kind import TOPS
from riskcore.monitoring.ledger import history
from riskcore.monitoring.pauses import status_of
from riskcore.monitoring.summary import monitor
from riskcore.report.documents import report
from riskcore.report.files import report_file
from riskcore.services.transfer import export_project, import_project
from riskcore.sources.files import read_cells
from riskcore.sources.options import ReadOptions
from riskcore.study.settings import Settings
from riskcore.study.training.train import train, with_chosen
from riskcore.workspace.workspace import Workspace
from tests.monitoring.recording import record_outcomes, record_patients
from tests.simulate import written

STORED = Path(__file__).parents[1] / "stored"
MODEL_FILES = sorted(path.stem for path in STORED.glob("format-1-*.riskcore"))
# Each project of the full workspace: its samples' name, its key, and the file that its ledger holds.
PROJECTS = {"Ward": ("options", "ce66e51fc8d5", "sav"), "Clinic": ("dates", "1b08f9db35fc", "csv")}


NEWLY_REFERRED = "built only on patients with|seen since the landmark"


def assert_predicts_as_it_did(study, name):
    expected = pd.read_csv(STORED / f"{name}.csv", dtype=str, keep_default_na=False)
    scores = study.scorer.score(read_cells((STORED / f"{name}.csv").read_bytes(), ReadOptions()))
    found = results_frame(study.scorer, scores)
    risks = found.filter(like="risk_")
    assert risks.to_numpy() == pytest.approx(expected[risks.columns].to_numpy(float), abs=1e-12)
    assert_same_or_newly_referred(found, expected)


def assert_same_or_newly_referred(found, expected):
    """Earlier releases gave decisions outside a keep condition, and from values that a later visit had outdated."""
    new = found["decision_note"].astype("str").str.contains(NEWLY_REFERRED, na=False)
    assert set(found["reason"][new]) <= {"check_input"}
    now, then = (
        each.loc[~new, ["decision", "reason"]].astype(object).fillna("")
        for each in (found, expected)
    )
    assert now.to_numpy().tolist() == then.to_numpy().tolist() != []


def unpacked(tmp_path, name="format-1-full-workspace"):
    zipfile.ZipFile(STORED / f"{name}.zip").extractall(tmp_path)
    return Workspace(tmp_path)


@pytest.mark.parametrize("name", MODEL_FILES)
def test_a_model_file_opens_whole_and_survives_saving_again(name):
    study = load_study(STORED / f"{name}.riskcore")
    old = json.loads(zipfile.ZipFile(STORED / f"{name}.riskcore").read("study.json"))
    again = study_from_bytes(study_to_bytes(study))
    for opened in (study, again):
        assert_predicts_as_it_did(opened, name)
        assert opened.key == old["key"]
    said = repr(report(again, with_supplement=True))
    sentences = [
        old["validation"]["verdict"]["text"],
        old["cohort"]["in_words"],
        old["recalibrated_on"],
    ]
    sentences += [note["text"] for note in (*old["cohort"]["notes"], *old["cohort"]["flow"])]
    sentences += [
        text
        for each in old["external"]
        for text in (each["name"], each["verdict"]["text"], *each["warnings"])
    ]
    assert [text for text in sentences if text not in said] == []


@pytest.mark.slow
@pytest.mark.parametrize("suffix", [".html", ".xlsx"])
def test_the_fullest_model_file_gives_a_report(suffix):
    study = load_study(STORED / "format-1-options-recalibrated.riskcore")
    assert (
        study.validation.existing_score.column == "old_score"
        and study.model(TOPS).trees[0][0].booster
    )
    assert len(report_file(written(study, hide_below=5), suffix)) > 10_000


def test_an_event_that_was_stored_as_a_code_keeps_its_meaning():
    assert load_study(STORED / "format-1-options.riskcore").question.events == ("Dead",)


@pytest.mark.parametrize("name", ["options", "dates"])
def test_settings_keep_every_choice(name):
    text = (STORED / f"format-1-{name}-settings.json").read_text("utf-8")
    old = json.loads(text)
    new = json.loads(settings_to_json(settings_from_json(text)))
    usual = json.loads(settings_to_json(Settings()))
    assert new.pop("options") == usual.pop("options") | {
        key: old.pop(key) for key in ("tops", "modular")
    }
    assert new["reading"].pop("day_first") is None
    assert new["reading"].pop("time_zone") == ""
    assert new["reading"].pop("inherited") is False
    for column in new["reading"]["columns"].values():
        assert not any(
            column.pop(added)
            for added in ("codes", "corrections", "confirmed", "labelled", "identifier")
        )
    added = ("derive", "visits", "joins", "records", "codes", "tables")
    assert not any(map(new["preparation"].pop, added))
    added = ("competing", "competing_name", "preventable", "prevalence", "weight")
    added += ("no_events", "unknown", "earlier_outcomes", "default_threshold")
    assert not any(map(new["question"].pop, added))
    assert new == usual | old | {"format": 3}


def assert_whole(project, name, key):
    first, recalibrated = project.versions()
    study = project.study(first)
    assert (project.current(), study.key) == (first, key)
    assert_predicts_as_it_did(study, f"format-1-{name}")
    assert_predicts_as_it_did(project.study(recalibrated), f"format-1-{name}-recalibrated")
    assert (monitor(project, study).status.counted, monitor(project, study).status.state) == (
        120,
        "paused",
    )
    expected = pd.read_csv(STORED / f"format-1-{name}-held-out.csv", converters={0: str})
    found = held_out_risks(study, *project.held_out(first))[expected.columns]
    pd.testing.assert_frame_equal(found, expected, atol=1e-8, check_dtype=False)


@pytest.mark.parametrize("project", PROJECTS)
def test_a_workspace_and_an_export_open_whole_and_stay_paused(tmp_path, project):
    name, key, _ = PROJECTS[project]
    workspace = unpacked(tmp_path)
    stored = workspace.named(project)
    imported = import_project(workspace, (STORED / f"format-1-{name}-project.zip").read_bytes())
    for each in (stored, imported, import_project(workspace, export_project(stored))):
        assert_whole(each, name, key)


def test_the_small_workspace_and_export_open_whole(tmp_path):
    workspace = unpacked(tmp_path, "format-1-workspace")
    for project in (
        workspace.named("Simulated"),
        import_project(workspace, (STORED / "format-1-project.zip").read_bytes()),
    ):
        study = project.study(project.current())
        assert_predicts_as_it_did(study, "format-1-yes-no")
        assert len(project.held_out(project.current())[0]) == 800
        assert (monitor(project, study).status.counted, monitor(project, study).status.state) == (
            60,
            "paused",
        )
        assert project.info().settings == study.settings


@pytest.mark.parametrize("project", PROJECTS)
def test_the_ledgers_own_file_adds_nothing(tmp_path, project):
    """Format 1 recorded the identifier 4.010 as 4.01."""
    name, _, suffix = PROJECTS[project]
    stored = unpacked(tmp_path).named(project)
    cells = read_cells(
        (STORED / f"format-1-{name}-ledger-file.{suffix}").read_bytes(), ReadOptions()
    )
    for record in (record_patients, record_outcomes):
        imported = record(stored, stored.study(stored.current()), cells)
        assert (imported.added, imported.unchanged) == (0, 120)


def test_a_pause_outlasts_going_back_to_the_same_model_and_training_it_again(tmp_path):
    project = unpacked(tmp_path).named("Clinic")
    study = project.study(project.current())
    upload = project.upload(project.current().data)
    renamed = replace(study.settings, question=replace(study.question, event_name="dying"))
    for version in (
        with_chosen(with_chosen(study, "regression"), "tops"),
        train(upload, renamed)[0],
    ):
        project.add_version(version, "again")
        assert status_of(project, project.study(project.current())).paused


def test_an_old_model_is_known_by_its_risks_whatever_its_schema_lacks(german, workspace):
    inputs = {name: replace(each, grades=()) for name, each in german.schema.inputs.items()}
    old = replace(german, schema=replace(german.schema, inputs=inputs), key="")
    assert old.key != german.key
    with workspace.creating("ward") as project:
        project.add_version(old, "trained")
    project.add_version(german, "again")
    project.add_version(with_chosen(german, "tops"), "another")
    assert [version.key == old.key for version in project.versions()] == [True, True, False]


def contents(folder):
    """Of every file but the backup's. A database counts by its rows."""
    paths = (
        path
        for path in folder.rglob("*")
        if path.is_file() and "backup" not in str(path.relative_to(folder))
    )
    return {
        path.relative_to(folder): dumped(path) if path.suffix == ".sqlite" else path.read_bytes()
        for path in paths
    }


def dumped(path):
    with closing(sqlite3.connect(path)) as database:
        return [database.execute("PRAGMA user_version").fetchone(), *database.iterdump()]


def test_the_backup_is_the_workspace_as_it_was_until_a_project_is_deleted(tmp_path):
    workspace = unpacked(tmp_path)
    before = contents(tmp_path)
    ward = workspace.named("Ward")
    history(ward)
    backup = tmp_path / "backup-format-1"
    assert contents(backup) == before
    if os.name == "posix":
        modes = {stat.S_IMODE(path.stat().st_mode) for path in (backup, *backup.rglob("*"))}
        assert modes == {0o600, 0o700}
    workspace.delete(ward.id)
    assert (
        not list(tmp_path.rglob(ward.id))
        and b"old_score" not in (backup / "workspace.sqlite").read_bytes()
    )


KILLED = """
import os, sys
from pathlib import Path
from riskcore.workspace import storage
from riskcore.monitoring.ledger import history
from riskcore.workspace.workspace import Workspace

def die_at(function, count):
    def watch(frame, event, argument):
        nonlocal count
        if event == "return" and frame.f_code.co_name == function and not (count := count - 1):
            os.kill(os.getpid(), 9)
    sys.setprofile(watch)

die_at(sys.argv[2], int(sys.argv[3]))
workspace = Workspace(Path(sys.argv[1]))
history(workspace.named("Ward"))
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "call"),
    [("copyfileobj", 2), ("_back_up", 1), ("store", 1), ("catalogue", 1), ("ledger", 1)],
)
def test_an_upgrade_survives_a_kill(tmp_path, function, call):
    unpacked(tmp_path)
    before = contents(tmp_path)
    ended = subprocess.run(
        [sys.executable, "-c", KILLED, tmp_path, function, str(call)], check=False
    )
    assert ended.returncode == (-9 if os.name == "posix" else 9)
    for project, (name, key, _) in PROJECTS.items():
        assert_whole(Workspace(tmp_path).named(project), name, key)
    assert before.items() <= contents(tmp_path / "backup-format-1").items()


def test_held_out_risks_that_cannot_be_placed_are_never_guessed(tmp_path, monkeypatch):
    reread = upgrade_workspace.training_table
    monkeypatch.setattr(
        upgrade_workspace,
        "training_table",
        lambda study, data: reread(
            study, data.replace(b"Registry", b"Pilot", 1) if b"Pilot" in data else data
        ),
    )
    workspace = unpacked(tmp_path)
    clinic = workspace.named("Clinic")
    assert (
        clinic.held_out(clinic.current()) is None
        and "only in the backup" in clinic.audit_trail()[0][2]
    )
    assert_whole(workspace.named("Ward"), *PROJECTS["Ward"][:2])
