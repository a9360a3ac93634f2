"""Kills a server at a seeded moment, and checks what it left. benchmarks/kills.py runs many more."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil

from riskcore.cohort.examples import EXAMPLES, intensive_care
from riskcore.jobs.launch import start_training
from riskcore.monitoring.ledger import open_ledger
from riskcore.sources.files import cells_of
from riskcore.study.settings import Settings
from riskcore.study.training.train import Upload
from riskcore.workspace.runs import Runs
from riskcore.workspace.workspace import Workspace
from tests.monitoring.recording import record_outcomes, record_patients
from tests.simulate import as_csv

BATCH = 10
SETTINGS = Settings(
    question=replace(EXAMPLES["icu"].question, site=None, date=None), folds=2, repeats=1
)


def serve(folder, settings):
    """Trains, uploads, imports, creates and deletes without pause, as a busy server might."""
    workspace = Workspace(folder)
    project = workspace.named("study")
    study = project.study(project.current())
    frame = intensive_care(200)
    upload = Upload("cohort.csv", as_csv(frame))
    start_training(project, upload, settings)
    print(os.getpid(), flush=True)
    while True:
        if not Runs(project).latest().active:
            start_training(project, upload, settings)
        table = cells_of(
            frame[:BATCH].assign(
                **{"Patient ID": [os.urandom(8).hex() + "x" for _ in range(BATCH)]}
            ),
        )
        record_patients(project, study, table)
        record_outcomes(project, study, table)
        project.set_data(Upload("cohort.csv", upload.data + b"\n" * (os.urandom(1)[0])), SETTINGS)
        with workspace.creating("scratch") as scratch:
            scratch.set_data(upload, SETTINGS)
        workspace.delete(scratch.id)
        time.sleep(0.02)


def kill_and_check(folder, seed, longest, endless=False):
    """An odd seed kills the worker before the server. Returns the state that the run was left in.

    An `endless` run is far too long to finish before the kill.
    """
    command = [sys.executable, "-m", "tests.jobs.crashing", str(folder), *["endless"] * endless]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE) as server:
        try:
            # In a virtual environment on Windows, the process that was started only starts Python.
            python = psutil.Process(int(server.stdout.readline()))
            time.sleep(np.random.default_rng(seed).uniform(0.2, longest))
            assert server.poll() is None
            workers = python.children(recursive=True)
            for worker in workers if seed % 2 else ():
                with suppress(psutil.NoSuchProcess):
                    worker.kill()
            python.kill()
            server.wait()
        finally:
            server.kill()  # or a failure above would wait for it for ever
    deadline = time.monotonic() + 60
    while any(
        worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE for worker in workers
    ):
        assert time.monotonic() < deadline, "a worker outlived its server"
        time.sleep(0.05)
    workspace = Workspace(folder)
    for info in workspace.projects():
        project = workspace.project(info.id)
        assert project.upload(info.data).digest == info.data
        for version in project.versions():
            assert project.study(version).key == version.key and project.held_out(version)
    with open_ledger(workspace.named("study")) as ledger:
        assert all(size % BATCH == 0 for size in ledger.size()[:2])
        assert ledger.database.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
    run = Runs(workspace.named("study")).latest()
    return run and run.state


if __name__ == "__main__":
    serve(Path(sys.argv[1]), replace(SETTINGS, folds=20, repeats=50) if sys.argv[2:] else SETTINGS)
