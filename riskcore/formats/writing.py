"""Writing files so that a crash or a full disk leaves what was there."""

import hashlib
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

from riskcore.errors import InputError


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


class DamagedDatabase(InputError):
    """A database's content is unreadable, as opposed to out of reach."""


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.DatabaseError) as error:
        if isinstance(error, sqlite3.IntegrityError | sqlite3.ProgrammingError):
            raise
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise DamagedDatabase(
                f"“{path}” is damaged. Put back a copy from a backup (riskcore backup)."
            ) from None
        cause = getattr(error, "strerror", None) or str(error)
        raise InputError(
            f"“{path}” cannot be used: {cause}. Nothing was changed. "
            "Check that the folder exists and can be written to, and that the disk has room."
        ) from None


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is whole.

    It keeps the permissions of the file that it replaces. A new one is for its owner alone.
    """
    with explained(path):
        handle, partial = tempfile.mkstemp(
            dir=path.parent, prefix=f".{path.name[:50]}.", suffix=".part"
        )
        try:
            with os.fdopen(handle, "wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if path.exists():
                _copy_permissions(path, partial)
            Path(partial).replace(path)
        finally:
            Path(partial).unlink(missing_ok=True)


def _copy_permissions(source: Path, target: str) -> None:
    with suppress(PermissionError):  # if the group cannot be kept, the file stays private
        if Path(target).stat().st_gid != (group := source.stat().st_gid):
            os.chown(target, -1, group)
        shutil.copymode(source, target)


def write_file(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def make_folder(path: Path) -> None:
    with explained(path):
        path.mkdir(mode=0o700, parents=True, exist_ok=True)


def store(folder: Path, content: bytes) -> str:
    """Keeps content in a file that is named by its digest, and mends a damaged copy of it."""
    digest = hashlib.sha256(content).hexdigest()
    path = folder / digest
    with explained(path):
        if not path.exists() or path.read_bytes() != content:
            write_file(path, content)
    return digest


def fetch(path: Path) -> bytes:
    """Reads a file that `store` kept, and refuses one that has changed since."""
    with explained(path):
        content = path.read_bytes() if path.exists() else b""
    if hashlib.sha256(content).hexdigest() != path.name:
        raise InputError(
            "One of this project's stored files is damaged or gone. Training again mends a model, "
            "and uploading it again mends a file of patients. The ledger is not affected."
        )
    return content
