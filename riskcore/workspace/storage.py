"""Writing so that a crash or a full disk leaves what was there."""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

from riskcore.errors import InputError

FORMAT = 1


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.DatabaseError) as error:
        if isinstance(error, sqlite3.IntegrityError | sqlite3.ProgrammingError):
            raise
        cause = getattr(error, "strerror", None) or str(error)
        raise InputError(
            f"“{path}” cannot be used: {cause}. Nothing was changed. "
            "Check that the folder exists and can be written to, and that the disk has room."
        ) from None


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is whole. Its owner alone can read it."""
    with explained(path):
        handle, partial = tempfile.mkstemp(
            dir=path.parent, prefix=f".{path.name[:50]}.", suffix=".part"
        )
        try:
            with os.fdopen(handle, "wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            Path(partial).replace(path)
        finally:
            Path(partial).unlink(missing_ok=True)


def write_file(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def make_folder(path: Path) -> None:
    with explained(path):
        path.mkdir(mode=0o700, parents=True, exist_ok=True)


@contextmanager
def transaction(path: Path, schema: str, write: bool = False) -> Iterator[sqlite3.Connection]:
    """All or nothing. A writer holds the lock from the start, so what it reads stays true."""
    with explained(path):
        if not path.exists():
            path.touch(mode=0o600)
        with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as database:
            database.row_factory = sqlite3.Row
            database.execute("PRAGMA foreign_keys = ON")
            database.execute("PRAGMA secure_delete = ON")
            found = database.execute("PRAGMA user_version").fetchone()[0]
            if found > FORMAT:
                raise InputError(
                    f"“{path.parent}” was saved by a newer version of riskcore. Upgrade riskcore to open it."
                )
            if not found:
                database.executescript(
                    f"BEGIN IMMEDIATE; {schema}; PRAGMA user_version = {FORMAT}; COMMIT"
                )
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield database
            database.execute("COMMIT")
