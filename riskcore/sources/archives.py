"""Telling riskcore's own files from tables, and taking a table out of a zip."""

import io
import zipfile
from pathlib import PurePosixPath
from typing import Literal

from riskcore.errors import InputError, refusing
from riskcore.sources.limits import check_bytes
from riskcore.sources.signatures import ZIP
from riskcore.text import quoted

OwnKind = Literal["model file", "exported project"]

_FIRST_ENTRY: dict[bytes, OwnKind] = {
    b"manifest.json": "model file",
    b"project.json": "exported project",
}
_OF_A_WORKBOOK = ("[Content_Types].xml", "mimetype")


def own_kind(data: bytes) -> OwnKind | None:
    """Goes by the name of the zip's first entry, which a file that was cut short still has."""
    length = int.from_bytes(data[26:28], "little")
    return _FIRST_ENTRY.get(data[30 : 30 + length]) if data.startswith(ZIP) else None


def unzipped(data: bytes) -> bytes:
    """Gives the one file in a zip. A workbook, which is a zip too, is given back as it is."""
    if kind := own_kind(data):
        raise InputError(f"This is a riskcore {kind}, not a table of patients.")
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return data
    with (
        refusing("The zip file is damaged or protected by a password. Unzip it yourself."),
        zipfile.ZipFile(io.BytesIO(data)) as archive,
    ):
        if any(name in _OF_A_WORKBOOK or name.startswith("xl/") for name in archive.namelist()):
            return data
        files = [entry for entry in archive.infolist() if not entry.is_dir()]
        entries = [file for file in files if not PurePosixPath(file.filename).name.startswith(".")]
        if len(entries) != 1:
            names = quoted(entry.filename for entry in entries[:5])
            raise InputError(
                f"The zip file holds {len(entries)} files: {names}. Unzip it, and give the table alone."
            )
        check_bytes(entries[0].file_size)
        with archive.open(entries[0]) as file:
            return file.read(entries[0].file_size + 1)
