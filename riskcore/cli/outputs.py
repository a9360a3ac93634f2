"""A command's output file. It is checked before any work, and destroys nothing of another kind."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from riskcore.errors import InputError
from riskcore.formats.writing import explained, replacing
from riskcore.reading.archives import own_kind
from riskcore.workspace.storage import CATALOGUE

_DATABASE = b"SQLite format 3\0"


def check_outside_workspaces(out: Path, workspace: Path | None) -> None:
    """`workspace` is the command's own, which may not have been made yet."""
    place = Path(os.path.realpath(out))
    for folder in (place, *place.parents):
        if os.path.exists(folder / CATALOGUE) or (workspace and folder == workspace.resolve()):  # noqa: PTH110
            raise InputError(
                f"“{out}” is inside the workspace “{folder}”, where riskcore keeps its projects. "
                "Give a name outside it."
            )


def check_output(
    out: Path, *inputs: Path | None, workspace: Path | None = None, is_model: bool = False
) -> None:
    place = Path(os.path.realpath(out))
    check_outside_workspaces(out, workspace)
    with explained(out):
        if not place.parent.is_dir() or (os.path.lexists(place) and not place.is_file()):
            raise InputError(
                f"“{out}” cannot be written: give a file's name in a folder that exists."
            )
        tempfile.TemporaryFile(dir=place.parent).close()
        if not place.exists():
            return
        if any(path and path.exists() and place.samefile(path) for path in inputs):
            raise InputError(
                f"“{out}” is one of the inputs, and would be overwritten. Give another name."
            )
        if not place.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH):
            raise InputError(f"“{out}” is read-only, so it was left alone. Give another name.")
        with place.open("r+b") as file:
            start = file.read(100)
    if found := _other_kind(start, is_model):
        raise InputError(
            f"“{out}” is {found}, and would be destroyed. Give another name, or delete it first."
        )


def _other_kind(start: bytes, is_model: bool) -> str:
    kind = own_kind(start)
    if kind == "exported project":
        return "an exported project"
    if start.startswith(_DATABASE):
        return "a database"
    return "a model file" if kind and not is_model else ""


@contextmanager
def writing(out: Path) -> Iterator[IO[bytes]]:
    """Gathers the output in a file with no name, so that a kill during the work leaves no patient behind."""
    place = Path(os.path.realpath(out))
    with explained(out), tempfile.TemporaryFile(dir=place.parent) as gathered:
        yield gathered
        gathered.seek(0)
        with replacing(place) as file:
            shutil.copyfileobj(gathered, file)
