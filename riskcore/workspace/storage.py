"""The workspace's databases: transactions, and upgrades that a kill cannot leave half done."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from riskcore.formats.v2 import upgrade_workspace
from riskcore.formats.v2 import workspace as stored
from riskcore.formats.versions import FORMAT, upgrades_from
from riskcore.formats.writing import explained, make_folder, replacing

_CATALOGUE = "workspace.sqlite"
_LAYOUTS = {
    _CATALOGUE: (stored.CATALOGUE, {1: upgrade_workspace.catalogue}),
    "ledger.sqlite": (stored.LEDGER, {1: upgrade_workspace.ledger}),
}


@contextmanager
def _connected(path: Path) -> Iterator[sqlite3.Connection]:
    with explained(path):
        if not path.exists():
            path.touch(mode=0o600)
        with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as database:
            database.row_factory = sqlite3.Row
            database.execute("PRAGMA foreign_keys = ON")
            database.execute("PRAGMA secure_delete = ON")
            yield database


@contextmanager
def transaction(path: Path, write: bool = False) -> Iterator[sqlite3.Connection]:
    """Does all or nothing. A writer holds the lock from the start, so what it reads stays true."""
    with _connected(path) as database:
        if not (found := _format(database)):
            database.executescript(
                f"BEGIN IMMEDIATE; {_LAYOUTS[path.name][0]}; PRAGMA user_version = {FORMAT}; COMMIT"
            )
        elif found != FORMAT:
            _upgrade(path, database)
        database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        yield database
        database.execute("COMMIT")


def _format(database: sqlite3.Connection) -> int:
    return database.execute("PRAGMA user_version").fetchone()[0]


def _upgrade(path: Path, database: sqlite3.Connection) -> None:
    """Runs every step in one transaction. A ledger is reached only through the upgraded catalogue."""
    database.execute("BEGIN IMMEDIATE")
    found = _format(database)  # another process may have got there first
    steps = upgrades_from(found, _LAYOUTS[path.name][1], f"“{path.parent}”")
    if steps and path.name == _CATALOGUE:
        _back_up(path.parent, path.parent / f"backup-format-{found}")
    for step in steps:
        step(database, path.parent)
    database.execute(f"PRAGMA user_version = {FORMAT}")
    database.execute("COMMIT")


def _back_up(folder: Path, backup: Path) -> None:
    """Copies the workspace into one that the earlier release can open. It gets its name once whole."""
    partial = backup.with_suffix(".part")
    shutil.rmtree(partial, ignore_errors=True)
    make_folder(partial)
    make_folder(partial / "projects")
    for path in (folder / _CATALOGUE, *folder.glob("projects/*/*")):
        copy = partial / path.relative_to(folder)
        make_folder(copy.parent)
        if path.name in _LAYOUTS:
            with _connected(path) as source, _connected(copy) as target:
                source.backup(target)
        elif not path.name.startswith("ledger"):  # a journal is part of its database
            with path.open("rb") as original, replacing(copy) as file:
                shutil.copyfileobj(original, file)
    shutil.rmtree(backup, ignore_errors=True)
    partial.rename(backup)


def remove_from_backups(folder: Path, project: str) -> None:
    for backup in folder.glob("backup-format-*"):
        with explained(backup), suppress(FileNotFoundError):
            shutil.rmtree(backup / "projects" / project)
        with _connected(backup / _CATALOGUE) as database:
            database.execute("DELETE FROM projects WHERE id = ?", (project,))
