import errno
import os
import re
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from riskcore import InputError
from riskcore.editing.edit import Edit
from riskcore.formats import writing
from riskcore.monitoring.ledger import history
from riskcore.services.transfer import export_project, exported_uploads, import_project
from riskcore.sources.files import cells_of
from riskcore.study.settings import Settings
from riskcore.study.training.train import Upload
from riskcore.workspace.catalogue import NoSuchProject
from riskcore.workspace.editor import Conflict, Editor
from riskcore.workspace.project import Project
from riskcore.workspace.runs import Runs
from riskcore.workspace.workspace import Workspace
from tests.monitoring.recording import record_outcomes, record_patients
from tests.systems import WINDOWS, access_list, held_open


def files(workspace):
    return [path for path in workspace.catalogue.folder.rglob("*") if path.is_file()]


@pytest.fixture
def project(icu, workspace):
    project = icu.project(workspace)
    record_patients(project, icu.study, cells_of(icu.frame[:30]))
    record_outcomes(project, icu.study, cells_of(icu.frame[:20]))
    return project


def test_an_exported_project_arrives_whole(icu, project, tmp_path):
    elsewhere = Workspace(tmp_path / "elsewhere")
    data = export_project(project)
    copy = import_project(elsewhere, data)
    assert (copy.versions(), copy.info().settings, copy.upload(copy.info().data)) == (
        project.versions(),
        project.info().settings,
        icu.upload,
    )
    assert (copy.held_out(copy.current())[1]["tops"] == icu.held_out.risks["tops"]).all()
    pd.testing.assert_frame_equal(history(copy), history(project))
    with pytest.raises(InputError, match="not a whole"):
        import_project(elsewhere, data[:-500])
    assert len(elsewhere.projects()) == 1


def test_deleting_removes_the_patients_from_the_disk(project, workspace):
    assert any(b"SIM-0001" in path.read_bytes() for path in files(workspace))
    workspace.delete(project.id)
    assert [path.name for path in files(workspace)] == ["workspace.sqlite"]
    assert b"Died in hospital" not in files(workspace)[0].read_bytes()
    with pytest.raises(NoSuchProject):
        project.info()


def test_a_replaced_file_is_kept_only_for_a_version_or_the_next_undo(icu, project, workspace):
    def kept():
        stored = [path.read_bytes() for path in files(workspace)]
        assert icu.upload.data in stored
        return [name for name in (b"first", b"second", b"third") if b"a\n" + name in stored]

    for name in (b"first", b"second", b"third"):
        project.set_data(Upload(f"{name.decode()}.csv", b"a\n" + name), Settings())
    assert kept() == [b"second", b"third"]
    assert sorted(name for _, name, _ in exported_uploads(project)) == ["cohort.csv", "third.csv"]
    Editor(project, project.info().revision).forget_history()
    assert kept() == [b"third"]


def test_a_replaced_file_that_is_held_open_goes_at_the_next_change(project, workspace):
    project.set_data(Upload("b.csv", b"b\n1"), Settings())
    path = project.path(project.info().data)
    with held_open(path):
        for name in "cd":
            project.set_data(Upload(f"{name}.csv", f"{name}\n1".encode()), Settings())
        assert path.exists() and project.upload(project.info().data).name == "d.csv"
    project.set_data(Upload("e.csv", b"e\n1"), Settings())
    assert not path.exists()


def test_a_file_that_is_held_for_a_moment_is_waited_for(tmp_path, monkeypatch):
    (path := tmp_path / "file").write_bytes(b"old")
    with ExitStack() as scanner:
        scanner.enter_context(held_open(path))
        monkeypatch.setattr(writing, "time", SimpleNamespace(sleep=lambda _: scanner.close()))
        writing.write_file(path, b"new")
    assert path.read_bytes() == b"new"


def test_a_path_that_is_too_long_for_windows_is_named_as_the_cause(tmp_path):
    deep = tmp_path.joinpath(*["x" * 100] * 3)
    with pytest.raises(InputError, match="too long"):
        writing.write_file(deep, b"")


@pytest.mark.skipif(not WINDOWS, reason="other systems have modes")
def test_only_the_owner_can_enter_the_folders(project, workspace):
    folder = workspace.catalogue.folder
    everyone_and_all_users = {"WD", "BU", "AU"}
    for each in (folder, *filter(Path.is_dir, folder.rglob("*"))):
        allowed = set(re.findall(r";([\w-]+)\)", access_list(each)))
        assert allowed and not allowed & everyone_and_all_users


@pytest.mark.skipif(WINDOWS, reason="Windows has access lists")
def test_only_the_owner_can_read_the_files(project, workspace):
    folder = workspace.catalogue.folder
    assert {stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.rglob("*"))} == {
        0o600,
        0o700,
    }


def test_a_project_is_for_its_owner_and_those_it_is_shared_with(icu, tmp_path):
    ann, bob = (Workspace(tmp_path, user) for user in ("ann@example.org", "bob@example.org"))
    project = icu.project(ann)
    version = project.current()
    as_bob = Project(bob.catalogue, project.id)
    attempts = [
        as_bob.info,
        lambda: as_bob.study(version),
        lambda: as_bob.held_out(version),
        lambda: history(as_bob),
        lambda: export_project(as_bob),
        Runs(as_bob).cancel,
    ]

    def check_shut_out():
        assert bob.projects() == []
        for attempt in attempts:
            with pytest.raises(NoSuchProject):
                attempt()

    check_shut_out()
    project.share(["Bob@example.org "])
    assert bob.project(project.id).study(version).key == icu.study.key
    for owners_only in (lambda: bob.delete(project.id), lambda: as_bob.share([])):
        with pytest.raises(InputError, match="owner"):
            owners_only()
    project.share([])
    check_shut_out()
    assert {(user, action) for _, user, action in project.audit_trail()} >= {
        ("ann@example.org", "uploaded patients"),
        ("ann@example.org", "made version 1: trained"),
    }


def raise_the_seed(project):
    """Tries again whenever another writer got there first."""
    edit = Edit("Raised the seed", lambda old: replace(old, seed=old.seed + 1))
    while True:
        with suppress(Conflict):
            return Editor(project, project.info().revision).apply(edit)


def test_writers_at_once_lose_nothing(icu, project):
    def write(index):
        raise_the_seed(project)
        record_patients(project, icu.study, cells_of(icu.frame[25 + index : 31 + index]))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(12)))
    assert project.info().settings.seed == 12
    assert (history(project)["entry"] == "record").sum() == 42


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_full_or_read_only_disk_keeps_what_was_there(icu, project, workspace, monkeypatch, code):
    before = (workspace.projects(), set(files(workspace)))

    def refuse(_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", refuse)
    for write in (
        lambda: project.set_data(Upload("b.csv", b"b\n1"), Settings()),
        lambda: icu.project(workspace, "another"),
    ):
        with pytest.raises(InputError, match=f"{os.strerror(code)}. Nothing was changed"):
            write()
    assert (workspace.projects(), set(files(workspace))) == before


def test_a_newer_workspace_is_left_alone(project, workspace):
    database = sqlite3.connect(workspace.catalogue.folder / "workspace.sqlite")
    database.execute("PRAGMA user_version = 99")
    database.close()
    with pytest.raises(InputError, match="newer version"):
        workspace.projects()
