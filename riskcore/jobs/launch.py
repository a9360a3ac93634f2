"""Starting a worker."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

from riskcore.study.settings import Settings
from riskcore.study.training import Upload
from riskcore.workspace.project import Project
from riskcore.workspace.runs import Runs


def start_training(
    project: Project, data: str | Upload, settings: Settings, label: str = "trained"
) -> None:
    """Queues a run and starts its worker. `data` is a project file's digest, or a new file."""
    runs = Runs(project)
    catalogue = project.catalogue
    run = runs.enqueue(data, settings, label)
    # In a checkout riskcore may not be installed, so the worker is told where this copy is.
    paths = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
    order = json.dumps([str(catalogue.folder), catalogue.user, project.id, run])
    try:
        worker = subprocess.Popen(
            [sys.executable, "-P", "-m", "riskcore.jobs.worker", order],
            stdin=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
        )
    except OSError as error:
        runs.fail(run, f"Training could not start: {error.strerror}.")
        return
    runs.hand_over(run, worker.pid)
    threading.Thread(target=_reap, args=(worker,), daemon=True).start()


def _reap(worker: "subprocess.Popen[bytes]") -> None:
    """Waits for the worker to end, holding its standard input open until then."""
    worker.wait()
    assert worker.stdin is not None
    worker.stdin.close()
