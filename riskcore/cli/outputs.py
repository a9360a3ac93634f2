"""A command's output file. It is checked before any work, and destroys nothing of another kind."""

import itertools
import os
import re
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from riskcore.cli.terminal import remark
from riskcore.errors import InputError
from riskcore.formats.writing import InUse, check_closed, check_creatable, explained, replacing
from riskcore.sources.archives import own_kind
from riskcore.workspace.storage import CATALOGUE

_OTHER_WORKBOOKS = (
    *(".xls", ".xlsm", ".xlsb", ".xlt", ".xltx", ".xltm"),
    *(".ods", ".ots", ".fods", ".numbers"),
)
_DATABASE = b"SQLite format 3\0"
# On Windows these name a device, or a hidden part of another file, or nothing at all.
_RESERVED = re.compile(r'(con|prn|aux|nul|com\d|lpt\d) *(\..*)?|.*[<>:"|?*].*', re.IGNORECASE)


def _place(out: Path) -> Path:
    if sys.platform == "win32" and _RESERVED.fullmatch(out.name):
        raise InputError(f"Windows does not allow “{out.name}” as a name. Give another.")
    with explained(out):
        return Path(os.path.realpath(out))


def check_outside_workspaces(out: Path, workspace: Path | None) -> None:
    """`workspace` is the command's own, which may not have been made yet."""
    place = _place(out)
    for folder in (place, *place.parents):
        if os.path.exists(folder / CATALOGUE) or (workspace and folder == workspace.resolve()):  # noqa: PTH110
            raise InputError(
                f"“{out}” is inside the workspace “{folder}”, where riskcore keeps its projects. "
                "Give a name outside it."
            )


def check_output(
    out: Path, *inputs: Path | None, workspace: Path | None = None, is_model: bool = False
) -> None:
    place = _place(out)
    check_outside_workspaces(out, workspace)
    with explained(out):
        if not place.parent.is_dir() or (os.path.lexists(place) and not place.is_file()):
            raise InputError(
                f"“{out}” cannot be written: give a file's name in a folder that exists."
            )
        check_creatable(place)
        if not place.exists():
            return
        if any(path and path.exists() and place.samefile(path) for path in inputs):
            raise InputError(
                f"“{out}” is one of the inputs, and would be overwritten. Give another name."
            )
        if not place.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH):
            raise InputError(f"“{out}” is read-only, so it was left alone. Give another name.")
        check_closed(place)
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
    place = _place(out)
    with explained(out):
        check_creatable(place)  # or `tempfile` might try for hours
        with tempfile.TemporaryFile(dir=place.parent) as gathered:
            yield gathered
            try:
                _save(gathered, place)
            except InUse:
                names = (place.with_stem(f"{place.stem}-{each}") for each in itertools.count(2))
                _save(gathered, spare := next(each for each in names if not os.path.lexists(each)))
                raise InUse(
                    f"“{out}” was opened in another program meanwhile, and is as it was. "
                    f"Nothing is lost: the result is in “{spare}”."
                ) from None


def _save(gathered: IO[bytes], place: Path) -> None:
    gathered.seek(0)
    with replacing(place) as file:
        shutil.copyfileobj(gathered, file)


def is_workbook(out: Path) -> bool:
    """Refuses a workbook of another kind. Any other name gets CSV, which programs may rely on."""
    suffix = out.suffix.lower()
    if suffix in _OTHER_WORKBOOKS:
        raise InputError(
            f"A {suffix} workbook cannot be written. End the name in .xlsx, or in .csv for a program."
        )
    if suffix not in (".xlsx", ".csv", ".txt", ""):
        remark(f"Note: “{out}” is written as CSV. For a workbook, end its name in .xlsx.")
    return suffix == ".xlsx"
