"""The workspace's databases: transactions, and upgrades that a kill cannot leave half done."""

import os
import secrets
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from riskcore.formats.v2 import workspace
from riskcore.formats.v3 import ledger
from riskcore.formats.versions import CATALOGUE_FORMAT, LEDGER_FORMAT, upgrades_from
from riskcore.formats.writing import DamagedDatabase, explained, make_folder, patiently, replacing

CATALOGUE = "workspace.sqlite"
LEDGER = "ledger.sqlite"
_FORMATS = {CATALOGUE: CATALOGUE_FORMAT, LEDGER: LEDGER_FORMAT}
_LAYOUTS = {CATALOGUE: workspace.CATALOGUE, LEDGER: ";".join(ledger.LEDGER)}


@contextmanager
def connected(path: Path) -> Iterator[sqlite3.Connection]:
    """Opens a database, and explains any failure of it."""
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
    with connected(path) as database:
        current = _FORMATS[path.name]
        if not (found := format_of(database)):
            database.executescript(
                f"BEGIN IMMEDIATE; {_LAYOUTS[path.name]}; PRAGMA user_version = {current}; COMMIT"
            )
        elif found != current:
            _upgrade(path, database)
        database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        _check_length(path, database)
        yield database
        if database.in_transaction:
            database.execute("COMMIT")


def _check_length(path: Path, database: sqlite3.Connection) -> None:
    """SQLite would read the missing end of its last page as zeros. Asking for the pages takes the lock."""
    pages, size = (database.execute(f"PRAGMA page_{x}").fetchone()[0] for x in ("count", "size"))
    if path.stat().st_size < pages * size:
        raise DamagedDatabase(f"“{path}” was cut short. Put back a copy from a backup.")


def format_of(database: sqlite3.Connection) -> int:
    """The format number of a database, or 0 if it is new."""
    return database.execute("PRAGMA user_version").fetchone()[0]


def _upgrade(path: Path, database: sqlite3.Connection) -> None:
    """Runs every step in one transaction. A ledger is reached only through the upgraded catalogue."""
    from riskcore.formats.v2 import upgrade_workspace  # which loads all that trains

    upgrades = {
        CATALOGUE: {1: upgrade_workspace.catalogue},
        LEDGER: {1: upgrade_workspace.ledger, 2: ledger.upgrade_ledger},
    }
    database.execute("BEGIN IMMEDIATE")
    _check_length(path, database)
    found = format_of(database)  # another process may have got there first
    current = _FORMATS[path.name]
    steps = upgrades_from(found, current, upgrades[path.name], f"“{path.parent}”")
    if found < current and path.name == CATALOGUE:
        _back_up(path.parent, path.parent / f"backup-format-{found}")
    for step in steps:
        step(database, path.parent)
    database.execute(f"PRAGMA user_version = {current}")
    database.execute("COMMIT")


@contextmanager
def ledger_in_memory(path: Path | None) -> Iterator[sqlite3.Connection]:
    """Reads a ledger or its copy, and leaves the file as it is. With no path, it is empty."""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
        if path:
            with connected(path) as source:
                source.backup(database)
                if format_of(database) == 2:  # format 1 has no seal, and so is never taken as whole
                    ledger.upgrade_ledger(database, path.parent)
                    database.execute(f"PRAGMA user_version = {LEDGER_FORMAT}")
        else:
            database.executescript(f"{_LAYOUTS[LEDGER]}; PRAGMA user_version = {LEDGER_FORMAT}")
        yield database


def copy_database(source: sqlite3.Connection, target: Path) -> None:
    """Copies a database as it is at one moment. The copy gets its name once whole."""
    partial = target.with_suffix(".part")
    with explained(target):
        partial.unlink(missing_ok=True)
        try:
            with connected(partial) as copy:
                source.backup(copy)
            target.with_name(f"{target.name}-journal").unlink(missing_ok=True)
            patiently(os.replace, partial, target)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def assembling(folder: Path) -> Iterator[Path]:
    """A new workspace folder, which gets its name once whole."""
    with explained(folder):
        partial = folder.with_name(f"{folder.name}-unfinished-{secrets.token_hex(4)}")
        partial.mkdir(mode=0o700)
        try:
            make_folder(partial / "projects")
            yield partial
            with suppress(FileNotFoundError):
                folder.rmdir()
            patiently(os.rename, partial, folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)


def _back_up(folder: Path, backup: Path) -> None:
    """Copies the workspace into one that the earlier release can open."""
    for earlier in folder.glob(f"{backup.name}*"):  # of an upgrade that was cut off
        shutil.rmtree(earlier, ignore_errors=True)
    with assembling(backup) as partial:
        for path in (folder / CATALOGUE, *folder.glob("projects/*/*")):
            copy = partial / path.relative_to(folder)
            make_folder(copy.parent)
            if path.name in _LAYOUTS:
                # One damaged ledger must not lock the other projects, so it is copied as it is.
                with suppress(DamagedDatabase), connected(path) as source:
                    _check_length(path, source)
                    copy_database(source, copy)
            if not (copy.exists() or path.name.endswith("-journal")):
                with path.open("rb") as original, replacing(copy) as file:
                    shutil.copyfileobj(original, file)


def remove_from_backups(folder: Path, project: str) -> None:
    for backup in folder.glob("backup-format-*"):
        with explained(backup), suppress(FileNotFoundError):
            patiently(shutil.rmtree, backup / "projects" / project)
        with connected(backup / CATALOGUE) as database:
            database.execute("DELETE FROM projects WHERE id = ?", (project,))
