"""Knowing that a ledger is whole, and keeping a copy of it.

The catalogue has each ledger's count of entries, so a ledger cannot lose any unnoticed. It also
has a stamp of the file as riskcore left it. Every entry is checked only when that stamp differs.
"""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from riskcore.errors import InputError
from riskcore.formats.v2.workspace import ENTRIES
from riskcore.formats.v3.ledger import checksum
from riskcore.workspace.project_folder import ProjectFolder
from riskcore.workspace.storage import LEDGER, connected, copy_database, format_of

COPY = "ledger-copy.sqlite"


class LedgerLost(InputError):
    """A ledger is missing, damaged or short of entries."""

    def __init__(self, what: str) -> None:
        super().__init__(
            f"The ledger {what}. Nobody can tell whether the model is paused, so it gives no decisions. "
            "Restore the ledger on the Monitor page, or with the command riskcore restore."
        )


@dataclass(frozen=True)
class LedgerMark:
    """What the catalogue knows of a ledger."""

    entries: int = 0
    stamp: str = ""
    copy_stamp: str = ""


def mark_of(project: ProjectFolder) -> LedgerMark:
    """Reads a ledger's mark."""
    with project.open() as database:
        query = "SELECT entries, stamp, copy_stamp FROM ledgers WHERE project = ?"
        return LedgerMark(*database.execute(query, (project.id,)).fetchone() or ())


def set_mark(database: sqlite3.Connection, project: ProjectFolder, mark: LedgerMark) -> None:
    """Stores a ledger's mark."""
    values = (project.id, mark.entries, mark.stamp, mark.copy_stamp)
    database.execute("INSERT OR REPLACE INTO ledgers VALUES (?, ?, ?, ?)", values)


def _stamp(path: Path) -> str:
    if not path.exists():
        return "none"
    found = path.stat()
    return f"{found.st_ino}:{found.st_size}:{found.st_mtime_ns}:{found.st_ctime_ns}"


def sizes(database: sqlite3.Connection) -> dict[str, int]:
    """Counts the entries in each table."""
    return {
        table: database.execute(f"SELECT coalesce(max(rowid), 0) FROM {table}").fetchone()[0]
        for table in ENTRIES
    }


def check_present(project: ProjectFolder, path: Path) -> None:
    """Comes before opening, which would make a new ledger in place of one that is gone."""
    expected = mark_of(project).entries or path.with_name(COPY).exists()
    if expected and not (path.exists() and path.stat().st_size):
        raise LedgerLost("has been deleted or emptied")


def is_whole(database: sqlite3.Connection, project: ProjectFolder) -> bool:
    """Reads every entry, and checks it against the seal."""
    try:
        found = (project.id, checksum(database, dict.fromkeys(ENTRIES, 0)))
        seals = [tuple(row) for row in database.execute("SELECT * FROM seal")]
        sound = database.execute("PRAGMA integrity_check(1)").fetchone()[0] == "ok"
    except (sqlite3.Error, ValueError):
        return False
    return sound and (seals == [found] or (not seals and found[1] == "0"))


def check(database: sqlite3.Connection, project: ProjectFolder, path: Path) -> bool:
    """Refuses a ledger that is not whole, and says whether its file is just as riskcore left it."""
    mark = mark_of(project)
    if mark.stamp == _stamp(path):
        return True
    if not is_whole(database, project):
        raise LedgerLost("is damaged, or was changed outside riskcore")
    if sum(sizes(database).values()) < mark.entries:
        raise LedgerLost(
            "has lost its latest entries, as if an older copy had been put in its place"
        )
    return False


def seal(database: sqlite3.Connection, project: ProjectFolder, before: dict[str, int]) -> None:
    """Adds the entries beyond `before` to the checksum."""
    if sizes(database) != before:
        (start,) = database.execute("SELECT checksum FROM seal").fetchone() or ("0",)
        database.execute("DELETE FROM seal")
        values = (project.id, checksum(database, before, start))
        database.execute("INSERT INTO seal VALUES (?, ?)", values)


def commit(database: sqlite3.Connection, project: ProjectFolder, actions: Sequence[str]) -> None:
    """Commits, and holds the lock until the copy, the mark and the audit trail have followed.

    The entries stand even if those fail. The next use then checks the ledger, and catches up.
    """
    path = project.path(LEDGER)
    copy = path.with_name(COPY)
    database.execute("PRAGMA locking_mode = EXCLUSIVE")
    database.execute("COMMIT")
    entries = sum(sizes(database).values())
    copy_stamp = ""
    with suppress(InputError):
        is_intact = mark_of(project).copy_stamp == _stamp(copy) and copy.exists()
        if not (is_intact and _extend(database, copy)) and entries:
            copy_database(database, copy)
        copy_stamp = _stamp(copy)
    with suppress(InputError), project.open(write=True) as catalogue:
        set_mark(catalogue, project, LedgerMark(entries, _stamp(path), copy_stamp))
        for action in actions:
            project.catalogue.record(catalogue, project.id, action)


def _extend(database: sqlite3.Connection, copy: Path) -> bool:
    """Adds the new entries to the copy, unless that is of an earlier format."""
    with connected(copy) as target:
        if format_of(target) != format_of(database):
            return False
        if (had := sizes(target)) == sizes(database):
            return True
        target.execute("BEGIN IMMEDIATE")
        target.execute("DELETE FROM seal")
        for table, rowid in (had | {"seal": 0}).items():
            rows = database.execute(f"SELECT * FROM {table} WHERE rowid > ?", (rowid,))
            places = ", ".join("?" * len(rows.description))
            target.executemany(f"INSERT INTO {table} VALUES ({places})", map(tuple, rows))
        target.execute("COMMIT")
    return True
