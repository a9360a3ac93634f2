"""A project's file and settings, and every edit that led to them."""

import sqlite3
from dataclasses import dataclass

from riskcore.formats.settings import settings_to_json
from riskcore.formats.writing import now
from riskcore.study.settings import Settings

MOST_KEPT = 200


@dataclass(frozen=True)
class HistoryEntry:
    number: int
    at: str
    user: str | None
    label: str
    undone: bool


@dataclass(frozen=True)
class Revisions:
    """One project's history, inside one transaction. Each row is the state after an edit.

    The project's own row repeats the latest that is not undone.
    """

    database: sqlite3.Connection
    project: str

    def _run(self, query: str, **values: object) -> sqlite3.Cursor:
        return self.database.execute(query, {"id": self.project, **values})

    def number(self) -> int:
        """Names the present state. No other state of the project ever has the same number."""
        query = "SELECT coalesce(max(number), 0) FROM revisions WHERE project = :id AND NOT undone"
        return self._run(query).fetchone()[0]

    def steps(self) -> list[HistoryEntry]:
        """Lists the edits that can be undone or redone, the oldest first."""
        query = (
            "SELECT number, at, user, label, undone FROM revisions WHERE project = :id ORDER BY 1"
        )
        return [HistoryEntry(*row) for row in self._run(query)][1:]

    def add(self, user: str | None, label: str, data: str | None, settings: Settings) -> int:
        """Makes this the present state, drops what was undone, and gives its number."""
        self._run(
            "INSERT INTO revisions SELECT id, 0, updated, NULL, '', settings, data, 0 FROM projects "
            "WHERE id = :id AND data IS NOT NULL AND id NOT IN (SELECT project FROM revisions)"
        )
        query = "SELECT coalesce(max(number), 0) + 1 FROM revisions WHERE project = :id"
        number: int = self._run(query).fetchone()[0]
        self._run("DELETE FROM revisions WHERE project = :id AND undone")
        values = (self.project, number, now(), user, label, settings_to_json(settings), data)
        self.database.execute("INSERT INTO revisions VALUES (?, ?, ?, ?, ?, ?, ?, 0)", values)
        self._trim()
        self._show_latest()
        return number

    def _trim(self) -> None:
        """Limits the history, and lets it hold on to one replaced file at most."""
        rows = self._run("SELECT number, data FROM revisions WHERE project = :id ORDER BY 1 DESC")
        files = set()
        for place, (number, data) in enumerate(rows.fetchall()):
            files.add(data)
            if place > MOST_KEPT or len(files) > 2:
                self._run("DELETE FROM revisions WHERE project = :id AND number <= :n", n=number)
                return

    def mark(self, step: HistoryEntry, undone: bool) -> None:
        query = "UPDATE revisions SET undone = :undone WHERE project = :id AND number = :number"
        self._run(query, undone=undone, number=step.number)
        self._show_latest()

    def forget(self) -> None:
        """Keeps the present state alone, under a new number."""
        latest = self._run("SELECT max(number) FROM revisions WHERE project = :id").fetchone()[0]
        self._run("DELETE FROM revisions WHERE project = :id AND number != :n", n=self.number())
        self._run("UPDATE revisions SET number = :n + 1, label = '' WHERE project = :id", n=latest)

    def _show_latest(self) -> None:
        self._run(
            "UPDATE projects SET (settings, data, updated) = (SELECT settings, data, :now FROM "
            "revisions WHERE project = :id AND number = :number) WHERE id = :id",
            now=now(),
            number=self.number(),
        )
