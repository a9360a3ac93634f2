"""The process that trains: python -m riskcore.jobs.worker ORDER."""

import json
import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from riskcore.errors import OUT_OF_MEMORY, InputError, log_failure
from riskcore.services.instability import resample_version
from riskcore.services.train import train
from riskcore.workspace.processes import find_living
from riskcore.workspace.runs import RETRAINED, Runs
from riskcore.workspace.workspace import Workspace


def work(runs: Runs, number: int, version: int = 0, resamples: int = 0) -> None:
    """Trains or, with `resamples`, measures the instability of `version`."""

    def report(progress: float, message: str) -> None:
        if not runs.report(number, progress, message):
            sys.exit()

    try:
        while not runs.take_turn(number):
            report(0, "")
            time.sleep(0.5)
        run = runs.latest()
        if run is None or run.id != number:
            return
        if resamples:
            (source,) = (each for each in runs.project.versions() if each.number == version)
            found = resample_version(runs.project, source, resamples, report)
            runs.finish_resampling(number, source, found)
        else:
            project = runs.project if run.label == RETRAINED else None
            upload = runs.project.upload(run.data)
            trained = train(upload, run.settings, report, from_ledger_of=project)
            runs.finish(number, trained.study, trained.held_out)
    except InputError as error:
        runs.fail(number, error.without_flags)
    except MemoryError:
        runs.fail(number, OUT_OF_MEMORY)
    except Exception as error:
        runs.fail(number, log_failure(error))


def _end_with_the_server(pid: int, born: float) -> None:
    """Polls, because on Windows a thread that waits on a pipe can hang the loading of a library."""
    while find_living(pid, born):
        time.sleep(0.25)
    os._exit(1)


def main(order: str) -> None:
    server, folder, user, project, *task = json.loads(order)
    threading.Thread(target=_end_with_the_server, args=server, daemon=True).start()
    with suppress(InputError, KeyboardInterrupt):  # the project was deleted, or the disk is full
        work(Runs(Workspace(Path(folder), user).project(project)), *task)


if __name__ == "__main__":
    main(sys.argv[1])
