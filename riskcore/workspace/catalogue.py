"""The workspace's database, and who may see what in it."""

import sqlite3
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from riskcore.errors import InputError
from riskcore.formats.writing import now
from riskcore.workspace.storage import CATALOGUE, transaction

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


@dataclass(frozen=True)
class Catalogue:
    folder: Path
    user: str | None  # None is whoever owns the folder, and so can read all of it anyway

    def open(self, write: bool = False) -> AbstractContextManager[sqlite3.Connection]:
        return transaction(self.folder / CATALOGUE, write)

    def visible(self, database: sqlite3.Connection) -> list[sqlite3.Row]:
        """Lists the user's projects, without those that are still being created."""
        query = f"{_VISIBLE} AND id NOT IN (SELECT project FROM doomed) ORDER BY updated DESC"
        return database.execute(query, {"user": self.user}).fetchall()

    def permit(
        self, database: sqlite3.Connection, project: str, as_owner: bool = False
    ) -> sqlite3.Row:
        """Returns a project's row if the user may have it. Every use of a project goes through here."""
        row: sqlite3.Row | None = database.execute(
            f"{_VISIBLE} AND id = :id", {"user": self.user, "id": project}
        ).fetchone()
        if row is None:
            raise NoSuchProject
        if as_owner and self.user not in (None, row["owner"]):
            raise InputError("Only the project's owner can do that.")
        return row

    def record(self, database: sqlite3.Connection, project: str, action: str) -> None:
        database.execute(
            "INSERT INTO audit VALUES (?, ?, ?, ?)", (now(), self.user, project, action)
        )
        database.execute("UPDATE projects SET updated = ? WHERE id = ?", (now(), project))

    def project_folder(self, project: str) -> Path:
        return self.folder / "projects" / project
