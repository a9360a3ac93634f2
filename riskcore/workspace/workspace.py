"""Creating, finding and deleting projects."""

import secrets
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from riskcore.errors import InputError
from riskcore.formats.settings import settings_to_json
from riskcore.formats.writing import check_creatable, explained, make_folder, now
from riskcore.sources.normalisation import tidy
from riskcore.study.settings import Settings
from riskcore.study.study import Study
from riskcore.study.training.train import HeldOut, Upload
from riskcore.study.updating.staleness import as_asked
from riskcore.workspace import cache
from riskcore.workspace.catalogue import Catalogue
from riskcore.workspace.catalogue_copy import write_catalogue_copy
from riskcore.workspace.project import Project, ProjectInfo
from riskcore.workspace.runs import Runs


class Workspace:
    """A folder of projects, as one user sees it."""

    def __init__(self, folder: Path | None = None, user: str | None = None) -> None:
        self.catalogue = Catalogue.at(folder, user)

    def projects(self) -> list[ProjectInfo]:
        """Lists the projects, the most recently changed first."""
        with suppress(InputError):  # a read-only workspace can still be looked at
            self.catalogue.sweep()
        with self.catalogue.open() as database:
            return [ProjectInfo.of(database, row) for row in self.catalogue.visible(database)]

    def project(self, identifier: str) -> Project:
        """Opens a project, if the user may have it."""
        with self.catalogue.open() as database:
            return Project(self.catalogue, self.catalogue.permit(database, identifier)["id"])

    def named(self, name: str) -> Project | None:
        """Finds a project by its name or its identifier."""
        identifier = self.catalogue.find(name)
        return Project(self.catalogue, identifier) if identifier else None

    @contextmanager
    def creating(self, name: str, settings: Settings | None = None) -> Iterator[Project]:
        """Creates a project to fill. If filling it fails, even by a crash, it is removed again."""
        identifier = secrets.token_hex(8)
        catalogue = self.catalogue
        with catalogue.open(write=True) as database:
            taken = {row["name"] for row in catalogue.visible(database)}
            stem = tidy(name)[:120] or "Untitled"
            numbered = (f"{stem} ({number})" for number in range(2, len(taken) + 3))
            name = next(each for each in (stem, *numbered) if each not in taken)
            stored = settings_to_json(settings or Settings())
            query = (
                "INSERT INTO projects (id, name, owner, updated, settings) VALUES (?, ?, ?, ?, ?)"
            )
            database.execute(query, (identifier, name, catalogue.user, now(), stored))
            due = (datetime.now(UTC) + timedelta(hours=1)).isoformat()
            database.execute("INSERT INTO doomed VALUES (?, ?)", (identifier, due))
        try:
            make_folder(catalogue.project_folder(identifier))
            yield Project(catalogue, identifier)
            with catalogue.open(write=True) as database:
                database.execute("DELETE FROM doomed WHERE project = ?", (identifier,))
                catalogue.record(database, identifier, "created")
                write_catalogue_copy(database, identifier, catalogue.project_folder(identifier))
        except BaseException:
            shutil.rmtree(catalogue.project_folder(identifier), ignore_errors=True)
            with suppress(InputError), catalogue.open(write=True) as database:
                _doom(database, identifier)
            raise

    def check_writable(self, name: str) -> None:
        """Refuses now what `keep_trained` would refuse only after the work."""
        found = self.named(name)
        folder = self.catalogue.project_folder(found.id if found else "")
        for each in (self.catalogue.folder, folder):
            with explained(each):
                check_creatable(each / "trial")
        with self.catalogue.open(write=True) as database:
            database.execute("DELETE FROM doomed WHERE 0")

    def keep_trained(self, name: str, upload: Upload, study: Study, held_out: HeldOut) -> Project:
        """Stores a study as a new version of the project of that name, which is made if there is none."""
        found = self.named(name)
        with nullcontext(found) if found else self.creating(name) as project:
            project.set_data(upload, as_asked(study), trained=(study, held_out))
            project.revise(lambda old: old.overridden_by(study.manuscript))
        return project

    def keep_defined(self, name: str, study: Study) -> None:
        """Stores a published model as a new version of the project of that name, or of a new one."""
        found = self.named(name)
        with nullcontext(found) if found else self.creating(name, study.settings) as project:
            project.add_defined(study)

    def delete(self, identifier: str) -> None:
        """Deletes a project, also from any backup. The audit trail keeps its identifier alone."""
        with self.catalogue.open() as database:
            self.catalogue.permit(database, identifier, as_owner=True)
        Runs(self.project(identifier)).cancel()
        with self.catalogue.open(write=True) as database:
            self.catalogue.record(database, identifier, "deleted")
            _doom(database, identifier)
        cache.forget()
        self.catalogue.sweep()


def _doom(database: sqlite3.Connection, identifier: str) -> None:
    database.execute("DELETE FROM projects WHERE id = ?", (identifier,))
    database.execute("INSERT OR REPLACE INTO doomed VALUES (?, '')", (identifier,))
