"""Commands destroy nothing."""

import os
import signal
import stat
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from riskcore import InputError, library
from riskcore.cli.new_files import NewFileReader
from riskcore.formats.modelfile import study_to_bytes
from riskcore.services import train
from riskcore.services.transfer import export_project
from riskcore.workspace.runs import Runs
from riskcore.workspace.workspace import Workspace
from tests.monitoring.clinic import NEW, Clinic
from tests.simulate import as_csv
from tests.systems import KILL, KILLED_STATUS, WINDOWS, forbid_new_files, held_open, needs_links

TRAIN = ("train", "new.csv", "--outcome", "Died in hospital", "--event", "Yes")
PREDICT = ("predict", "m.riskcore", "new.csv")


@pytest.fixture(autouse=True)
def files(command, icu):
    Path("m.riskcore").write_bytes(study_to_bytes(icu.study))
    Path("new.csv").write_bytes(as_csv(NEW))


def test_nothing_is_written_into_a_workspace_or_over_another_kind_of_file(command, icu, workspace):
    clinic = Clinic(icu, workspace)
    clinic.patients(NEW[:5])
    ledger = clinic.project.path("ledger.sqlite")
    Path("model.html").write_bytes(study_to_bytes(icu.study))
    Path("export.html").write_bytes(export_project(clinic.project))
    Path("database.html").write_bytes(ledger.read_bytes())
    for out, message in (
        (ledger, "inside the workspace"),
        (Path("model.html"), "is a model file"),
        (Path("export.html"), "is an exported project"),
        (Path("database.html"), "is a database"),
    ):
        before = out.read_bytes()
        for arguments in (PREDICT, ("report", "m.riskcore")):
            ended = command(*arguments, "--out", out)
            assert (ended.status, message in ended.err, out.read_bytes()) == (2, True, before)
    assert "inside the workspace" in command(*TRAIN, "--out", ledger.with_name("new")).err
    assert command("validate", "m.riskcore", "new.csv", "--out", "model.html").status == 0


@needs_links
def test_a_link_into_a_workspace_a_loop_and_a_pipe_are_refused(command, workspace):
    workspace.projects()
    Path("link.csv").symlink_to(workspace.catalogue.folder / "workspace.sqlite")
    Path("loop").symlink_to("loop")
    os.mkfifo("pipe")
    for out, message in (
        ("link.csv", "inside the workspace"),
        ("loop", "cannot be written"),
        ("pipe", "cannot be written"),
    ):
        ended = command(*TRAIN, "--out", out)
        assert (ended.status, message in ended.err) == (2, True)


@needs_links
def test_a_link_is_written_through_and_permissions_are_kept(command):
    Path("shared.csv").write_text("old")
    Path("shared.csv").chmod(0o664)
    Path("link.csv").symlink_to("shared.csv")
    assert command(*PREDICT, "--out", "link.csv").status == 0
    assert Path("link.csv").is_symlink() and "risk_tops" in Path("shared.csv").read_text("utf-8")
    assert stat.S_IMODE(Path("shared.csv").stat().st_mode) == 0o664


def test_an_output_that_cannot_be_written_is_refused_before_the_work(command, monkeypatch):
    monkeypatch.setattr(train, "train_study", None)
    Path("locked.riskcore").write_text("old")
    Path("locked.riskcore").chmod(0o444)
    for out in ("locked.riskcore", "absent/m.riskcore", "x" * 300):
        assert command(*TRAIN, "--out", out).status == 2
    assert command(*TRAIN, "--out", "ok", "--project", "p", "--workspace", "new.csv").status == 2


@pytest.mark.skipif(not WINDOWS, reason="other systems allow these names")
@pytest.mark.parametrize("out", ["NUL", "con.csv", "risks 12:30.csv", "risks?.csv"])
def test_a_name_that_windows_reserves_is_refused(command, out):
    ended = command(*PREDICT, "--out", out)
    assert (ended.status, "Windows does not allow" in ended.err) == (2, True)
    assert sorted(path.name for path in Path().iterdir()) == ["m.riskcore", "new.csv"]


def test_a_forbidden_folder_is_refused_at_once(command, workspace, tmp_path, monkeypatch):
    workspace.projects()
    folder = workspace.catalogue.folder
    (forbidden := tmp_path / "forbidden").mkdir()
    monkeypatch.setattr(train, "train_study", None)
    forbid_new_files(monkeypatch, forbidden)
    forbid_new_files(monkeypatch, folder)
    for arguments in (
        (*TRAIN, "--out", forbidden / "m.riskcore"),
        (*TRAIN, "--out", "ok.riskcore", "--project", "p", "--workspace", folder),
        ("backup", "--out", forbidden / "backup", "--workspace", folder),
    ):
        ended = command(*arguments)
        assert (ended.status, "ask for permission" in ended.err) == (2, True)


def test_a_file_that_is_open_in_excel_is_refused_before_the_work(command, monkeypatch):
    monkeypatch.setattr(library, "load_study", None)
    Path("risks.csv").write_text("old")
    with held_open("risks.csv"):
        ended = command(*PREDICT, "--out", "risks.csv")
    assert (ended.status, Path("risks.csv").read_text("utf-8")) == (2, "old")
    assert "in use by another program" in ended.err and "disk" not in ended.err


def test_a_file_that_is_opened_during_the_work_loses_nothing(command, monkeypatch):
    command(*PREDICT, "--out", "expected.csv")
    for name in ("risks.csv", "risks-2.csv"):
        Path(name).write_text("old")
    with ExitStack() as excel:
        monkeypatch.setattr(
            NewFileReader, "remember", lambda _: excel.enter_context(held_open("risks.csv"))
        )
        ended = command(*PREDICT, "--out", "risks.csv")
    assert (ended.status, "risks-3.csv" in ended.err) == (2, True)
    assert Path("risks-3.csv").read_bytes() == Path("expected.csv").read_bytes()
    assert Path("risks.csv").read_bytes() == Path("risks-2.csv").read_bytes() == b"old"
    assert not list(Path().glob(".*.part"))


def test_an_input_that_is_locked_names_excel(command, monkeypatch):
    def refuse(path, *_, **__):
        raise PermissionError(13, "Permission denied", str(path))

    monkeypatch.setattr(Path, "open", refuse)
    assert "If it is open in Excel" in command("inspect", "new.csv").err


def test_a_project_that_cannot_be_stored_leaves_the_output_as_it_was(command, icu, monkeypatch):
    def refuse(*_):
        raise InputError("The disk is full. Nothing was changed.")

    monkeypatch.setattr(train, "train_study", lambda *_: (icu.study, icu.held_out))
    monkeypatch.setattr(Workspace, "keep_trained", refuse)
    Path("old.riskcore").write_text("old")
    assert command(*TRAIN, "--out", "old.riskcore", "--project", "p").status == 2
    assert Path("old.riskcore").read_text("utf-8") == "old"


KILLED = """
import os, sys
from riskcore.cli.main import main

def watch(frame, event, argument):
    if event == "return" and frame.f_code.co_name == sys.argv[1]:
        os.kill(os.getpid(), int(sys.argv[2]))

import riskcore.library
sys.setprofile(watch)
main(["predict", "m.riskcore", "new.csv", "--out", "risks.csv"])
"""


@pytest.mark.parametrize(
    ("after", "how", "status"),
    [
        ("remember", KILL, KILLED_STATUS),
        pytest.param(
            "copyfileobj",
            signal.SIGTERM.value,
            128 + signal.SIGTERM,
            marks=pytest.mark.skipif(WINDOWS, reason="Windows ends a process without notice"),
        ),
    ],
)
def test_a_terminated_predict_leaves_no_file_of_patients(after, how, status):
    ended = subprocess.run([sys.executable, "-c", KILLED, after, str(how)], check=False)
    assert ended.returncode == status
    assert sorted(path.name for path in Path().iterdir()) == ["m.riskcore", "new.csv"]


@pytest.mark.skipif(not psutil.LINUX, reason="elsewhere a process's start does not move")
def test_setting_the_clock_does_not_make_a_live_run_look_dead(icu, workspace, monkeypatch):
    project = icu.project(workspace)
    Runs(project).enqueue(project.info().data, icu.study.settings, "trained")
    boot = psutil.boot_time()
    monkeypatch.setattr(psutil._pslinux, "boot_time", lambda: boot + 3600)
    assert Runs(project).latest().state == "queued"
