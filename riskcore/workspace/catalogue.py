"""The workspace's database, and who may see what in it."""

import re
import shutil
import sqlite3
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from riskcore.errors import InputError
from riskcore.formats.writing import explained, make_folder, now, patiently
from riskcore.workspace.storage import CATALOGUE, remove_from_backups, transaction

_VISIBLE = """
SELECT * FROM projects WHERE (:user IS NULL OR owner = :user
    OR id IN (SELECT project FROM shares WHERE user = :user))
"""


class NoSuchProject(InputError):
    """The project is gone or is somebody else's. The message is the same for both."""

    def __init__(self) -> None:
        super().__init__(
            "That project does not exist, or is not shared with you. Choose one from Home."
        )


def default_folder() -> Path:
    """The workspace that is used when none is named."""
    return platformdirs.user_data_path("riskcore", appauthor=False)


def is_workspace(folder: Path | None) -> bool:
    """Whether a folder is a workspace, or was one until it lost its catalogue."""
    found = folder or default_folder()
    return (found / CATALOGUE).is_file() or any(found.glob("projects/*/*"))


@dataclass(frozen=True)
class Catalogue:
    """A workspace's database, as one user sees it."""

    folder: Path
    user: str | None  # None is whoever owns the folder, and so can read all of it anyway

    @classmethod
    def at(cls, folder: Path | None, user: str | None = None) -> "Catalogue":
        """Makes the workspace's folders if they are not there."""
        catalogue = cls((folder or default_folder()).absolute(), user)
        make_folder(catalogue.folder)
        make_folder(catalogue.folder / "projects")
        return catalogue

    def open(self, write: bool = False) -> AbstractContextManager[sqlite3.Connection]:
        """Begins a transaction."""
        return transaction(self.folder / CATALOGUE, write)

    def visible(self, database: sqlite3.Connection) -> list[sqlite3.Row]:
        """Lists the user's projects, without those that are still being created."""
        query = f"{_VISIBLE} AND id NOT IN (SELECT project FROM doomed) ORDER BY updated DESC"
        return database.execute(query, {"user": self.user}).fetchall()

    def find(self, name: str) -> str | None:
        """Gives the identifier of the project with this name or identifier."""
        with suppress(InputError):  # a read-only workspace can still be looked at
            self.sweep()
        with self.open() as database:
            found = [r["id"] for r in self.visible(database) if name in (r["name"], r["id"])]
        if len(found) > 1:
            raise InputError(
                f"Several projects are called “{name}”. Give one of their identifiers: {', '.join(found)}."
            )
        return found[0] if found else None

    def permit(
        self, database: sqlite3.Connection, project: str, as_owner: bool = False
    ) -> sqlite3.Row:
        """Returns a project's row if the user may have it. Every use of a project goes through here."""
        values = {"user": self.user, "id": project}
        row = database.execute(f"{_VISIBLE} AND id = :id", values).fetchone()
        if row is None:
            raise NoSuchProject
        if as_owner and self.user not in (None, row["owner"]):
            raise InputError("Only the project's owner can do that.")
        return row

    def record(self, database: sqlite3.Connection, project: str, action: str) -> None:
        """Adds an action to the audit trail."""
        values = (now(), self.user, project, action)
        database.execute("INSERT INTO audit VALUES (?, ?, ?, ?)", values)
        database.execute("UPDATE projects SET updated = ? WHERE id = ?", (now(), project))

    def project_folder(self, project: str) -> Path:
        """Where a project's files are."""
        return self.folder / "projects" / project

    def lost_projects(self) -> list[str]:
        """The folders that it does not know. A project has a row from before its folder is made until that is gone."""
        names = (path.name for path in (self.folder / "projects").iterdir())
        folders = [name for name in names if re.fullmatch("[0-9a-f]{16}", name)]
        with self.open() as database:
            query = "SELECT id FROM projects UNION SELECT project FROM doomed"
            known = {row[0] for row in database.execute(query)}
        unknown = (self.project_folder(name) for name in folders if name not in known)
        return sorted(path.name for path in unknown if any(path.glob("*")))

    def sweep(self) -> None:
        """Removes the folders of deleted projects, which a crash may have left."""
        with self.open() as database:
            due = database.execute("SELECT project FROM doomed WHERE due <= ?", (now(),)).fetchall()
        for (identifier,) in due:
            folder = self.project_folder(identifier)
            with explained(folder), suppress(FileNotFoundError):
                patiently(shutil.rmtree, folder)
            remove_from_backups(self.folder, identifier)
            with self.open(write=True) as database:
                database.execute("DELETE FROM projects WHERE id = ?", (identifier,))
                database.execute("DELETE FROM doomed WHERE project = ?", (identifier,))
