"""The process that trains: python -m riskcore.jobs.worker, with its order on standard input."""

import json
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

from riskcore.errors import OUT_OF_MEMORY, InputError, log_failure
from riskcore.jobs.cores import Cores, load_fitting_code
from riskcore.services.instability import resample_version
from riskcore.services.train import train
from riskcore.validation.running import run_by
from riskcore.workspace.processes import end_with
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


def main() -> None:
    """Gets ready, and then waits for its one order. With none, the server has ended."""
    # The project may be deleted meanwhile, or the disk be full.
    with suppress(InputError, KeyboardInterrupt), closing(Cores()) as cores, run_by(cores):
        load_fitting_code()
        if order := sys.stdin.readline():
            server, folder, user, project, number, *more = json.loads(order)
            end_with(*server)
            runs = Runs(Workspace(Path(folder), user).project(project))
            if (run := runs.latest()) and run.behind_others:
                cores.close()  # or a queue of runs would fill the memory with idle helpers
            work(runs, number, *more)


if __name__ == "__main__":
    main()
