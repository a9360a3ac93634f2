"""Commands destroy nothing."""

import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from riskcore import InputError
from riskcore.formats.modelfile import study_to_bytes
from riskcore.study import training
from riskcore.workspace.runs import Runs
from riskcore.workspace.transfer import export_project
from riskcore.workspace.workspace import Workspace
from tests.simulate import as_csv
from tests.workspace.clinic import NEW, Clinic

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
    Path("link.csv").symlink_to(ledger)
    Path("model.html").write_bytes(study_to_bytes(icu.study))
    Path("export.html").write_bytes(export_project(clinic.project))
    Path("database.html").write_bytes(ledger.read_bytes())
    for out, message in (
        (ledger, "inside the workspace"),
        (Path("link.csv"), "inside the workspace"),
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


def test_a_link_is_written_through_and_permissions_are_kept(command):
    Path("shared.csv").write_text("old")
    Path("shared.csv").chmod(0o664)
    Path("link.csv").symlink_to("shared.csv")
    assert command(*PREDICT, "--out", "link.csv").status == 0
    assert Path("link.csv").is_symlink() and "risk_tops" in Path("shared.csv").read_text("utf-8")
    assert stat.S_IMODE(Path("shared.csv").stat().st_mode) == 0o664


def test_an_output_that_cannot_be_written_is_refused_before_the_work(command, monkeypatch):
    monkeypatch.setattr(training, "train", None)
    Path("locked.riskcore").write_text("old")
    Path("locked.riskcore").chmod(0o444)
    os.mkfifo("pipe")
    Path("loop").symlink_to("loop")
    for out in ("locked.riskcore", "pipe", "absent/m.riskcore", "loop", "x" * 300):
        assert command(*TRAIN, "--out", out).status == 2
    assert command(*TRAIN, "--out", "ok", "--project", "p", "--workspace", "new.csv").status == 2


def test_a_project_that_cannot_be_stored_leaves_the_output_as_it_was(command, icu, monkeypatch):
    def refuse(*_):
        raise InputError("The disk is full. Nothing was changed.")

    monkeypatch.setattr(training, "train", lambda *_: (icu.study, icu.held_out))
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
    ("after", "how"), [("remember", signal.SIGKILL), ("copyfileobj", signal.SIGTERM)]
)
def test_a_terminated_predict_leaves_no_file_of_patients(after, how):
    ended = subprocess.run([sys.executable, "-c", KILLED, after, str(how.value)], check=False)
    assert ended.returncode in (-how, 128 + how)
    assert sorted(path.name for path in Path().iterdir()) == ["m.riskcore", "new.csv"]


@pytest.mark.skipif(not psutil.LINUX, reason="elsewhere a process's start does not move")
def test_setting_the_clock_does_not_make_a_live_run_look_dead(icu, workspace, monkeypatch):
    project = icu.project(workspace)
    Runs(project).enqueue(project.info().data, icu.study.settings, "trained")
    boot = psutil.boot_time()
    monkeypatch.setattr(psutil._pslinux, "boot_time", lambda: boot + 3600)
    assert Runs(project).latest().state == "queued"
