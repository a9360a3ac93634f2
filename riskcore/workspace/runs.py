"""Training runs: their queue, their progress, and noticing that one has died."""

import os
import sqlite3
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

import psutil

from riskcore.errors import InputError
from riskcore.formats.settings import settings_from_json, settings_to_json
from riskcore.study.settings import Settings
from riskcore.study.study import Study
from riskcore.study.training.train import HeldOut, Upload
from riskcore.validation.instability import Instability
from riskcore.workspace.processes import birth, find_living
from riskcore.workspace.project import Project
from riskcore.workspace.versions import Version

State = Literal["queued", "running", "done", "failed", "cancelled", "interrupted"]

AT_ONCE = max((os.cpu_count() or 1) // 2, 1)  # runs that share the cores
MOST_WAITING = 8
RETRAINED = "retrained on recent patients"
RESAMPLED = "measured instability"  # a run that adds to a version, and makes none
_ACTIVE = "state IN ('queued', 'running')"
_INTERRUPTED = (
    "{what} was interrupted: riskcore or the computer stopped, or memory ran out. "
    "Nothing was lost, and you can start it again."
)


@dataclass(frozen=True)
class Run:
    """One run of training or refitting."""

    id: int
    label: str
    settings: Settings
    data: str
    file_name: str
    state: State
    progress: float
    message: str
    place: int  # in the queue, from 1
    behind_others: bool

    @property
    def active(self) -> bool:
        """Whether it is waiting or running."""
        return self.state in ("queued", "running")


def _living(database: sqlite3.Connection) -> list[sqlite3.Row]:
    """The whole workspace's active runs, oldest first."""
    rows = database.execute(f"SELECT * FROM runs WHERE {_ACTIVE} ORDER BY id").fetchall()
    return [row for row in rows if find_living(row["pid"], row["born"])]


def _end(database: sqlite3.Connection, run: int) -> bool:
    """Marks a run as done, unless it was cancelled."""
    query = f"UPDATE runs SET state = 'done', progress = 1 WHERE id = ? AND {_ACTIVE}"
    return database.execute(query, (run,)).rowcount > 0


@dataclass(frozen=True)
class Runs:
    """A project's runs, in the queue that the whole workspace shares."""

    project: Project

    def latest(self) -> Run | None:
        """The last run. One whose process is gone is shown as interrupted."""
        with self.project.open() as database:
            query = "SELECT * FROM runs WHERE project = ? ORDER BY id DESC LIMIT 1"
            if (row := database.execute(query, (self.project.id,)).fetchone()) is None:
                return None
            living = _living(database)
            query = "SELECT name FROM uploads WHERE project = ? AND digest = ?"
            (file_name,) = database.execute(query, (self.project.id, row["data"])).fetchone()
        state = row["state"]
        message = row["message"]
        if state in ("queued", "running") and all(other["id"] != row["id"] for other in living):
            state = "interrupted"
            what = "Refitting" if row["label"] == RESAMPLED else "Training"
            message = _INTERRUPTED.format(what=what)
        place = sum(other["state"] == "queued" and other["id"] <= row["id"] for other in living)
        settings = settings_from_json(row["settings"])
        return Run(
            row["id"],
            row["label"],
            settings,
            row["data"],
            file_name,
            state,
            row["progress"],
            message,
            place,
            sum(other["id"] < row["id"] for other in living) >= AT_ONCE,
        )

    def is_training(self) -> bool:
        """Whether a run is waiting or running."""
        with self.project.open() as database:
            return any(row["project"] == self.project.id for row in _living(database))

    def enqueue(self, data: str | Upload, settings: Settings, label: str) -> int:
        """Queues a run, which is this process's until it is handed over."""
        catalogue = self.project.catalogue
        this = psutil.Process()
        with self.project.open(write=True) as database:
            living = _living(database)
            if any(row["project"] == self.project.id for row in living):
                raise InputError(
                    "This project is already training, or refitting. Wait for that, or cancel it."
                )
            if sum(row["state"] == "queued" for row in living) >= MOST_WAITING:
                raise InputError(
                    f"{MOST_WAITING} training runs are already waiting. Try again when one has finished."
                )
            digest = data if isinstance(data, str) else self.project.keep_upload(database, data)
            task = (self.project.id, catalogue.user, label, settings_to_json(settings), digest)
            query = "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, 'queued', 0, '', ?, ?)"
            run = database.execute(query, (*task, this.pid, birth(this))).lastrowid
            started = "measuring instability" if label == RESAMPLED else "training"
            catalogue.record(database, self.project.id, f"started {started}")
        assert run is not None
        return run

    def hand_over(self, run: int, pid: int) -> None:
        """Names the worker that now owns a run."""
        self._update(run, pid=pid, born=birth(psutil.Process(pid)))

    def take_turn(self, run: int) -> bool:
        """Starts a run if the queue has room, and says whether it did."""
        with self.project.open(write=True) as database:
            if sum(row["id"] < run for row in _living(database)) >= AT_ONCE:
                return False
            query = f"UPDATE runs SET state = 'running' WHERE id = ? AND {_ACTIVE}"
            database.execute(query, (run,))
            return True

    def report(self, run: int, progress: float, message: str) -> bool:
        """Stores a run's progress, and returns False if the run is no longer wanted."""
        return self._update(run, progress=progress, message=message)

    def fail(self, run: int, message: str) -> None:
        """Ends a run, with a message for the user."""
        self._update(run, state="failed", message=message)

    def finish(self, run: int, study: Study, held_out: HeldOut) -> None:
        """Stores the new version and ends the run in one step, so that a kill leaves both or neither."""
        with self.project.open(write=True) as database:
            if _end(database, run):
                query = "SELECT label FROM runs WHERE id = ?"
                (label,) = database.execute(query, (run,)).fetchone()
                # The user sees a retrained version beside the present one before it is put in use.
                in_use = label != RETRAINED
                self.project.versions_in(database).insert(study, label, held_out, in_use=in_use)

    def finish_resampling(self, run: int, version: Version, found: Instability) -> None:
        """Gives the result to every version that has the same fitted models, as a recalibrated one has."""
        with self.project.open(write=True) as database:
            if not _end(database, run):
                return
            versions = self.project.versions_in(database)
            for each in versions.all():
                if (each.data, each.held_out) == (version.data, version.held_out):
                    versions.amend(each, lambda study: replace(study, instability=found))

    def cancel(self) -> None:
        """Stops the project's active run."""
        with self.project.open(write=True) as database:
            rows = [row for row in _living(database) if row["project"] == self.project.id]
            query = f"UPDATE runs SET state = 'cancelled' WHERE project = ? AND {_ACTIVE}"
            database.execute(query, (self.project.id,))
        for row in rows:
            # Only a worker of this server's is stopped here. Any other sees the state, and ends itself.
            with suppress(psutil.Error):
                process = find_living(row["pid"], row["born"])
                if process and process.ppid() == os.getpid():
                    process.kill()

    def _update(self, run: int, **values: object) -> bool:
        assignments = ", ".join(f"{name} = :{name}" for name in values)
        with self.project.open(write=True) as database:
            query = f"UPDATE runs SET {assignments} WHERE id = :id AND {_ACTIVE}"
            return database.execute(query, values | {"id": run}).rowcount > 0
