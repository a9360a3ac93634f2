"""Writing files so that a crash or a full disk leaves what was there."""

import hashlib
import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

from riskcore.errors import InputError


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


def store(folder: Path, content: bytes) -> str:
    """Keeps content in a file that is named by its digest, and so never changes."""
    digest = hashlib.sha256(content).hexdigest()
    if not (folder / digest).exists():
        write_file(folder / digest, content)
    return digest
