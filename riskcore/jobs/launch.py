"""Starting a worker."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import psutil

from riskcore.study.settings import Settings
from riskcore.study.training.train import Upload
from riskcore.workspace.processes import birth
from riskcore.workspace.project import Project
from riskcore.workspace.runs import RESAMPLED, Runs
from riskcore.workspace.versions import Version


def start_training(
    project: Project, data: str | Upload, settings: Settings, label: str = "trained"
) -> None:
    """Queues a run and starts its worker. `data` is a project file's digest, or a new file."""
    _start(project, Runs(project).enqueue(data, settings, label))


def start_resampling(project: Project, version: Version, resamples: int) -> None:
    """Queues the refits that measure a version's instability. It must have its training patients."""
    run = Runs(project).enqueue(str(version.data), project.study(version).settings, RESAMPLED)
    _start(project, run, version.number, resamples)


def _start(project: Project, run: int, *more: int) -> None:
    runs = Runs(project)
    catalogue = project.catalogue
    # In a checkout riskcore may not be installed, so the worker is told where this copy is.
    paths = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
    server = [os.getpid(), birth(psutil.Process())]
    order = json.dumps([server, str(catalogue.folder), catalogue.user, project.id, run, *more])
    try:
        worker = subprocess.Popen(
            [sys.executable, "-P", "-m", "riskcore.jobs.worker", order],
            stdin=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
        )
    except OSError as error:
        runs.fail(run, f"Training could not start: {error.strerror}.")
        return
    runs.hand_over(run, worker.pid)
    threading.Thread(target=worker.wait, daemon=True).start()  # so that it leaves no zombie
