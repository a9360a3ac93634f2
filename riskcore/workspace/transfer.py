"""A project as one file, to move it to another workspace. That file holds the patients."""

import hashlib
import io
import json
import zipfile
from dataclasses import astuple, dataclass

import pandas as pd
from pydantic import TypeAdapter

from riskcore.errors import InputError
from riskcore.reading.files import load
from riskcore.reading.limits import MOST_BYTES
from riskcore.study.modelfile import read_array, read_entry, study_from_bytes
from riskcore.study.settings import Settings
from riskcore.workspace.ledger import COLUMNS, open_ledger
from riskcore.workspace.project import Project, Version
from riskcore.workspace.storage import FORMAT
from riskcore.workspace.workspace import Workspace

_DAMAGED = "This is not a whole riskcore project file. Export the project again."


@dataclass(frozen=True)
class _Contents:
    format: int
    name: str
    settings: Settings
    data: str | None
    current: int | None
    uploads: list[tuple[str, str, bool]]
    versions: list[Version]
    records: list[tuple[str, str, str, str, str, float, str, str]]
    outcomes: list[tuple[str, str, int, float | None]]

    @property
    def files(self) -> set[str]:
        named = [
            self.data,
            *(u[0] for u in self.uploads),
            *(x for v in self.versions for x in (v.model, v.data, v.held_out)),
        ]
        return {digest for digest in named if digest}


_SCHEMA = TypeAdapter(_Contents)


def export_project(project: Project) -> bytes:
    info = project.info()
    with project.open() as database:
        rows = database.execute(
            "SELECT digest, name, simulated FROM uploads WHERE project = ?", (project.id,)
        )
        uploads = [(digest, name, bool(simulated)) for digest, name, simulated in rows]
    with open_ledger(project) as ledger:
        records, outcomes = (ledger.rows(table) for table in COLUMNS)
    contents = _Contents(
        FORMAT,
        info.name,
        info.settings,
        info.data,
        info.current,
        uploads,
        project.versions(),
        records,
        outcomes,
    )
    with zipfile.ZipFile(
        buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:
        archive.writestr("project.json", _SCHEMA.dump_json(contents))
        for digest in sorted(contents.files):
            archive.writestr(f"files/{digest}", load(project.path(digest)))
    return buffer.getvalue()


def import_project(workspace: Workspace, data: bytes) -> Project:
    contents, files = _unpack(data)
    with workspace.creating(contents.name) as project:
        with project.open(write=True) as database:
            for content in files:
                project.store(content)
            values = (contents.settings.to_json(), contents.data, contents.current, project.id)
            database.execute(
                "UPDATE projects SET settings = ?, data = ?, current = ? WHERE id = ?", values
            )
            database.executemany(
                "INSERT OR REPLACE INTO uploads VALUES (?, ?, ?, ?)",
                [(project.id, *u) for u in contents.uploads],
            )
            versions = [(project.id, *astuple(version)) for version in contents.versions]
            database.executemany(
                "INSERT OR REPLACE INTO versions VALUES (?, ?, ?, ?, ?, ?, ?, ?)", versions
            )
            project.catalogue.record(database, project.id, "imported the project")
        with open_ledger(project, write=True) as ledger:
            ledger.append("records", pd.DataFrame(contents.records, columns=COLUMNS["records"]))
            ledger.append("outcomes", pd.DataFrame(contents.outcomes, columns=COLUMNS["outcomes"]))
    return project


def _unpack(data: bytes) -> tuple[_Contents, list[bytes]]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > 2 * MOST_BYTES:
                raise InputError(
                    f"The project file unzips to more than the limit of {2 * MOST_BYTES >> 30} GB."
                )
            listing = read_entry(archive, "project.json")
            if json.loads(listing)["format"] > FORMAT:
                raise InputError(
                    "This project was exported by a newer version of riskcore. Upgrade riskcore to open it."
                )
            contents = _SCHEMA.validate_json(listing)
            files = {digest: read_entry(archive, f"files/{digest}") for digest in contents.files}
        if any(hashlib.sha256(content).hexdigest() != digest for digest, content in files.items()):
            raise InputError(_DAMAGED)
        for version in contents.versions:
            study_from_bytes(files[version.model])
            if version.held_out:
                read_array(files[version.held_out])
    except (InputError, MemoryError):
        raise
    except Exception:  # zipfile, zlib and the parsers raise many kinds
        raise InputError(_DAMAGED) from None
    return contents, list(files.values())
