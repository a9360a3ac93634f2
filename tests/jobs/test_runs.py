import time
from dataclasses import replace

import psutil
import pytest

from riskcore import InputError
from riskcore.jobs import launch, worker
from riskcore.jobs.launch import start_training
from riskcore.workspace import runs as queue
from riskcore.workspace.runs import Runs
from tests.jobs.crashing import SETTINGS, kill_and_check


def ended(project):
    while (run := Runs(project).latest()).active:
        time.sleep(0.1)
    return run


def worker_of(project):
    with project.open() as database:
        return psutil.Process(
            database.execute("SELECT pid FROM runs ORDER BY id DESC").fetchone()[0]
        )


def test_a_cancelled_run_changes_nothing_and_the_next_one_adds_a_version(icu, workspace):
    project = icu.project(workspace)
    start_training(project, project.info().data, SETTINGS)
    process = worker_of(project)
    with pytest.raises(InputError, match="already training"):
        start_training(project, project.info().data, SETTINGS)
    Runs(project).cancel()
    assert psutil.wait_procs([process], timeout=30)[1] == []
    assert (ended(project).state, len(project.versions())) == ("cancelled", 1)
    for each in launch._WORKERS:
        each.wait(30)
    launch.warm_up()
    waiting = set(psutil.Process().children())
    start_training(project, project.info().data, SETTINGS)
    assert worker_of(project) in waiting
    launch.warm_up()  # which starts no other while this one works
    assert set(psutil.Process().children()) <= waiting
    assert (ended(project).state, project.current().number) == ("done", 2)


def test_runs_queue_up_to_a_limit(icu, workspace, monkeypatch):
    monkeypatch.setattr(queue, "AT_ONCE", 1)
    monkeypatch.setattr(queue, "MOST_WAITING", 2)
    first, second, third, fourth = (Runs(icu.project(workspace, name)) for name in "abcd")
    assert first.take_turn(first.enqueue(icu.upload, SETTINGS, "trained"))
    numbers = [runs.enqueue(icu.upload, SETTINGS, "trained") for runs in (second, third)]
    assert (second.take_turn(numbers[0]), second.latest().place, third.latest().place) == (
        False,
        1,
        2,
    )
    with pytest.raises(InputError, match="already waiting"):
        fourth.enqueue(icu.upload, SETTINGS, "trained")
    first.cancel()
    assert (third.take_turn(numbers[1]), second.take_turn(numbers[0])) == (False, True)


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (MemoryError(), "out of memory"),
        (KeyError("Ann " + "Smith"), "fault of its own"),
        (None, "no column"),
    ],
)
def test_a_failure_is_explained_without_patient_values(
    icu, workspace, monkeypatch, caplog, error, message
):
    def fail(*_, **__):
        raise error

    if error:
        monkeypatch.setattr(worker, "train", fail)
    runs = Runs(icu.project(workspace))
    worker.work(
        runs,
        runs.enqueue(
            icu.upload,
            replace(SETTINGS, question=replace(SETTINGS.question, outcome="x")),
            "trained",
        ),
    )
    assert runs.latest().state == "failed" and message in runs.latest().message
    assert "Ann Smith" not in runs.latest().message + caplog.text
    assert len(runs.project.versions()) == 1


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_a_kill_loses_nothing_and_says_so(icu, workspace, seed):
    project = icu.project(workspace)
    assert kill_and_check(workspace.catalogue.folder, seed, 1.5, endless=True) == "interrupted"
    assert "Nothing was lost" in Runs(project).latest().message
    assert [version.key for version in project.versions()] == [icu.study.key]
