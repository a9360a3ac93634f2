"""Entering projects in the catalogue again, from their folders, after it was lost."""

import re
import sqlite3
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import astuple
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from riskcore.errors import InputError, refusing
from riskcore.formats.modelfile import study_from_bytes
from riskcore.formats.patients import held_out_from_bytes, patients_from_bytes
from riskcore.formats.settings import settings_to_json
from riskcore.formats.writing import fetch, now
from riskcore.study.settings import Settings
from riskcore.study.updating.staleness import FROM_THE_LEDGER, as_asked
from riskcore.workspace.catalogue import Catalogue
from riskcore.workspace.catalogue_copy import enter_from_catalogue_copy
from riskcore.workspace.ledger_copies import COPY
from riskcore.workspace.project import Project
from riskcore.workspace.storage import LEDGER, connected
from riskcore.workspace.versions import Version
from riskcore.workspace.workspace import Workspace

LOST = (
    "The workspace's list of projects (workspace.sqlite) was lost, and has been rebuilt from their folders. "
    "Patients, models, ledgers and pauses are kept. Shares, the history of edits and the audit trail are not. "
    "Check which version is in use."
)
REBUILT = "rebuilt the project from its folder"

Found = TypeVar("Found")


def rebuild(folder: Path) -> list[str]:
    """Gives the names of the projects that had to be rebuilt."""
    catalogue = Catalogue.at(folder)  # which sees every owner's projects
    names = []
    for identifier in catalogue.lost_projects():
        with catalogue.open(write=True) as database:
            if database.execute("SELECT 1 FROM projects WHERE id = ?", (identifier,)).fetchone():
                continue  # another process was quicker
            if not enter_from_catalogue_copy(database, catalogue.project_folder(identifier)):
                _enter_from_files(Project(catalogue, identifier), database)
            catalogue.record(database, identifier, REBUILT)
            names.append(catalogue.permit(database, identifier)["name"])
    return names


def just_rebuilt(workspace: Workspace) -> list[str]:
    """The names of the projects to which nothing has been done since they were rebuilt."""
    query = "SELECT action FROM audit WHERE project = ? ORDER BY rowid DESC LIMIT 1"
    with workspace.catalogue.open() as database:
        return [
            row["name"]
            for row in workspace.catalogue.visible(database)
            if tuple(database.execute(query, (row["id"],)).fetchone() or ()) == (REBUILT,)
        ]


def _readable(paths: list[Path], read: Callable[[bytes], Found]) -> dict[Path, Found]:
    found = {}
    for path in paths:
        with suppress(InputError), refusing(""):
            found[path] = read(fetch(path))
    return found


def _written(path: Path) -> str:
    return datetime.fromtimestamp(path.stat().st_mtime, UTC).isoformat(timespec="microseconds")


def _enter_from_files(project: Project, database: sqlite3.Connection) -> None:
    """A project that only earlier releases have changed has no copy of its rows. Its files' times give their order."""
    folder = project.catalogue.project_folder(project.id)
    stored = (path for path in folder.iterdir() if re.fullmatch("[0-9a-f]{64}", path.name))
    paths = sorted(stored, key=_written)
    studies = _readable(paths, study_from_bytes)
    held_out = _readable(paths, lambda content: len(held_out_from_bytes(content).lines))
    patients = _readable(paths, lambda content: len(patients_from_bytes(content).values))
    others = {*studies, *held_out, *patients}
    uploads = {path.name: ("patients", False) for path in paths if path not in others}
    for file in (each.provenance for each in studies.values()):
        if file.data_digest in uploads:
            uploads[file.data_digest] = (file.file_name, file.simulated)
    families, (last_at, last_key) = _in_the_ledger(folder)
    own = [s for s in studies.values() if s.provenance.file_name != FROM_THE_LEDGER]
    data = own[-1].provenance.data_digest if own else next(reversed(uploads), None)
    name = f"Rebuilt from {own[-1].provenance.file_name if own else project.id}"
    settings = settings_to_json(as_asked(own[-1]) if own else Settings())
    database.execute(
        "INSERT INTO projects (id, name, updated, settings, data) VALUES (?, ?, ?, ?, ?)",
        (project.id, name, now(), settings, data if data in uploads else None),
    )
    rows = [(project.id, digest, *upload) for digest, upload in uploads.items()]
    database.executemany("INSERT INTO uploads VALUES (?, ?, ?, ?)", rows)
    versions = project.versions_in(database)
    made = {study.key: (path, study) for path, study in studies.items()}  # each as last amended
    trainings = {(s.provenance.data_digest, s.performance.patients) for s in own if s.training}
    for number, (path, study) in enumerate(made.values(), start=1):
        source = study.provenance.data_digest
        size = study.description.patients if source in uploads and study.training else 0
        version = Version(
            number,
            study.key,
            "rebuilt",
            _written(path),
            path.name,
            source if source in uploads else None,
            _only(held_out, size) if sum(n == size for _, n in trainings) <= 1 else None,
            _only(patients, study.update.after.patients if study.update else 0),
            *astuple(versions.lineage(study)),
        )
        versions.enter(version)
    for family in families:  # a family is named by a member's key, and its pause by that name
        database.execute(
            "UPDATE versions SET family = :key WHERE project = :id AND family IN "
            "(SELECT family FROM versions WHERE project = :id AND key = :key)",
            {"key": family, "id": project.id},
        )
    if listed := versions.all():
        used = (each for each in listed if each.key == last_key and listed[-1].created < last_at)
        current = next(used, listed[-1]).number
        database.execute("UPDATE projects SET current = ? WHERE id = ?", (current, project.id))


def _only(sizes: Mapping[Path, int], size: int) -> str | None:
    """A file is taken for a version's only if no other has as many patients, so that no risk goes to another."""
    fitting = [path.name for path, own in sizes.items() if own == size]
    return fitting[0] if len(fitting) == 1 else None


def _in_the_ledger(folder: Path) -> tuple[list[str], tuple[str, str]]:
    """The families that have had a change, and the moment and the key of the last record."""
    for path in filter(Path.exists, (folder / LEDGER, folder / COPY)):
        with suppress(InputError), connected(path) as database:
            families = [row[0] for row in database.execute("SELECT DISTINCT family FROM changes")]
            last = database.execute("SELECT at, model FROM records ORDER BY rowid DESC").fetchone()
            return families, (last["at"], last["model"]) if last else ("", "")
    return [], ("", "")
