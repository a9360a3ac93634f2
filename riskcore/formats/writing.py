"""Writing files so that a crash or a full disk leaves what was there."""

import errno
import hashlib
import os
import secrets
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

from riskcore.errors import InputError

_DENIED, _SHARING_VIOLATION, _LOCK_VIOLATION = 5, 32, 33  # Windows' codes
_LONGEST_WINDOWS_PATH = 259
_PAUSES = (0.02, 0.05, 0.1, 0.2, 0.5, 1.0)


def now() -> str:
    """The present moment in UTC, as it is stored."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


class DamagedDatabase(InputError):
    """A database's content is unreadable, as opposed to out of reach."""


class InUse(InputError):
    """Another program has a file open, and Windows lets nobody replace or delete it meanwhile."""


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turns a failure of the disk or a database into a message with its remedy."""
    try:
        yield
    except (OSError, sqlite3.DatabaseError) as error:
        if isinstance(error, sqlite3.IntegrityError | sqlite3.ProgrammingError):
            raise
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise DamagedDatabase(
                f"“{path}” is damaged. Put back a copy from a backup (riskcore backup)."
            ) from None
        if getattr(error, "winerror", None) in (_SHARING_VIOLATION, _LOCK_VIOLATION):
            raise InUse(
                f"“{path}” is in use by another program, such as Excel. Close it there, and try again."
            ) from None
        cause = getattr(error, "strerror", None) or str(error)
        raise InputError(
            f"“{path}” cannot be used: {cause}. Nothing was changed. {_remedy(error)}"
        ) from None


def _remedy(error: Exception) -> str:
    code = getattr(error, "errno", None)
    name = str(getattr(error, "filename", ""))
    if code in (errno.EACCES, errno.EPERM, errno.EROFS):
        return "Choose a place that you may write to, or ask for permission."
    # Windows reports a path that is too long as one that does not exist.
    if code == errno.ENAMETOOLONG or (code == errno.ENOENT and len(name) > _LONGEST_WINDOWS_PATH):
        return "The path may be too long: choose a shorter name, or a folder that is less deep."
    if getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
        return "Another program is using it. Try again when that has finished."
    return "Check that the folder exists and can be written to, and that the disk has room."


def patiently(change: Callable[..., object], *paths: Path) -> None:
    """Renames or deletes. On Windows that fails while a reader or a virus scanner has a file open."""
    for pause in _PAUSES:
        try:
            change(*paths)
            return
        except OSError as error:
            if getattr(error, "winerror", None) not in (_DENIED, _SHARING_VIOLATION):
                raise
        time.sleep(pause)
    change(*paths)


def check_closed(path: Path) -> None:
    """Renaming a file to itself changes nothing, but Windows refuses it if the file is open."""
    patiently(os.rename, path, path)


def _begin(path: Path) -> IO[bytes]:
    """Not by `tempfile`, which on Windows takes a refusal for a name in use, and tries for hours."""
    ending = f".{secrets.token_hex(4)}.part"
    # It is no shorter than the final name, so that a path that is too long is refused here.
    start = path.name[: max(50, len(path.name) - len(ending) - 1)]
    partial = path.with_name(f".{start}{ending}")
    return open(partial, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))


def check_creatable(path: Path) -> None:
    """Raises what `replacing` would meet if no file can be made in this folder."""
    with _begin(path) as file:
        pass
    patiently(os.unlink, Path(file.name))


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is whole.

    It keeps the permissions of the file that it replaces. A new one is for its owner alone.
    On Windows, both take those of their folder.
    """
    with explained(path):
        file = _begin(path)
        partial = Path(file.name)
        try:
            with file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if path.exists():
                check_closed(path)  # replacing would only say that access is denied
                _copy_permissions(path, partial)
            patiently(os.replace, partial, path)
        finally:
            with suppress(FileNotFoundError):
                patiently(os.unlink, partial)


def _copy_permissions(source: Path, target: Path) -> None:
    # If the group cannot be kept, or the drive has none, the file stays private.
    with suppress(OSError):
        if target.stat().st_gid != (group := source.stat().st_gid):
            os.chown(target, -1, group)
        shutil.copymode(source, target)


def write_file(path: Path, content: bytes) -> None:
    """Writes a file whole, or leaves what was there."""
    with replacing(path) as file:
        file.write(content)


def make_folder(path: Path) -> None:
    """Makes a folder for its owner alone, if it is not there."""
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
