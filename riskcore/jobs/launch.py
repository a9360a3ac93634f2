"""Starting a worker."""

import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

import psutil

from riskcore.study.settings import Settings
from riskcore.study.training.train import Upload
from riskcore.workspace.processes import birth
from riskcore.workspace.project import Project
from riskcore.workspace.runs import RESAMPLED, Runs
from riskcore.workspace.versions import Version

_WORKERS: list[subprocess.Popen[str]] = []  # the last may still be waiting for its order
_LOCK = threading.Lock()


def start_training(
    project: Project, data: str | Upload, settings: Settings, label: str = "trained"
) -> None:
    """Queues a run and starts its worker. `data` is a project file's digest, or a new file."""
    _start(project, Runs(project).enqueue(data, settings, label))


def start_resampling(project: Project, version: Version, resamples: int) -> None:
    """Queues the refits that measure a version's instability. It must have its training patients."""
    run = Runs(project).enqueue(str(version.data), project.study(version).settings, RESAMPLED)
    _start(project, run, version.number, resamples)


def warm_up() -> None:
    """Starts a worker ahead of the click, unless one is waiting or at work."""
    with _LOCK, suppress(OSError):
        if all(each.poll() is not None for each in _WORKERS):
            _WORKERS[:] = [_new_worker()]


def _start(project: Project, run: int, *more: int) -> None:
    runs = Runs(project)
    catalogue = project.catalogue
    server = [os.getpid(), birth(psutil.Process())]
    order = json.dumps([server, str(catalogue.folder), catalogue.user, project.id, run, *more])
    try:
        with _LOCK:
            _WORKERS[:] = [each for each in _WORKERS if each.poll() is None]
            if not _WORKERS or cast(IO[str], _WORKERS[-1].stdin).closed:
                _WORKERS.append(_new_worker())
            with cast(IO[str], _WORKERS[-1].stdin) as orders:
                runs.hand_over(run, _WORKERS[-1].pid)
                print(order, file=orders)
    except OSError as error:
        runs.fail(run, f"Training could not start: {error.strerror}.")


def _new_worker() -> subprocess.Popen[str]:
    # In a checkout riskcore may not be installed, so the worker is told where this copy is.
    paths = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
    worker = subprocess.Popen(
        [sys.executable, "-P", "-m", "riskcore.jobs.worker"],
        stdin=subprocess.PIPE,
        text=True,
        # Ctrl+C is for the server, with which the worker then ends.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
    )
    threading.Thread(target=worker.wait, daemon=True).start()  # so that it leaves no zombie
    return worker
