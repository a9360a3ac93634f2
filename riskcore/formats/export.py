"""An exported project: a zip of `project.json` and the files that it names."""

import hashlib
import io
import json
import zipfile
from collections.abc import Callable, Mapping
from typing import Any

from riskcore.errors import InputError, refusing
from riskcore.formats.archive import read_entry
from riskcore.formats.modelfile import study_from_bytes
from riskcore.formats.patients import held_out_from_bytes, patients_from_bytes
from riskcore.formats.records import from_record, to_json
from riskcore.formats.settings import upgraded_settings
from riskcore.formats.v2 import upgrade_workspace
from riskcore.formats.v3.export import Export
from riskcore.formats.v3.ledger import upgrade_export
from riskcore.formats.versions import EXPORT_FORMAT, upgrades_from
from riskcore.sources.limits import MOST_BYTES

_UPGRADES = {1: upgrade_workspace.export, 2: upgrade_export}
_DAMAGED = "This is not a whole riskcore project file. Export the project again."


def _digests(listing: Mapping[str, Any]) -> list[str]:
    named = [listing["data"], *(upload[0] for upload in listing["uploads"])]
    for version in listing["versions"]:
        named += map(version.get, ("model", "data", "held_out", "recalibrated_on"))
    return sorted(set(filter(None, named)))


def export_to_bytes(listing: Mapping[str, Any], read: Callable[[str], bytes]) -> bytes:
    """Writes an export. `read` gives the file that has a digest."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("project.json", to_json(Export, {"format": EXPORT_FORMAT, **listing}))
        for digest in _digests(listing):
            archive.writestr(f"files/{digest}", read(digest))
    return buffer.getvalue()


def export_from_bytes(data: bytes) -> tuple[Export, list[bytes]]:
    """Opens an export of any format, and checks every file in it."""
    with refusing(_DAMAGED), zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > 2 * MOST_BYTES:
            limit = 2 * MOST_BYTES >> 30
            raise InputError(f"The project file unzips to more than the limit of {limit} GB.")
        listing = json.loads(read_entry(archive, "project.json"))
        steps = upgrades_from(listing["format"], EXPORT_FORMAT, _UPGRADES, "This project")
        files = {digest: read_entry(archive, f"files/{digest}") for digest in _digests(listing)}
        if any(hashlib.sha256(content).hexdigest() != digest for digest, content in files.items()):
            raise InputError(_DAMAGED)
        for step in steps:
            listing = step(listing, files)
        settings = upgraded_settings(listing["settings"], "This project")
        checked = from_record(Export, listing | {"format": EXPORT_FORMAT, "settings": settings})
        for version in checked["versions"]:
            study_from_bytes(files[version["model"]])
            if version["held_out"]:
                held_out_from_bytes(files[version["held_out"]])
            if version["recalibrated_on"]:
                patients_from_bytes(files[version["recalibrated_on"]])
        return checked, [files[digest] for digest in _digests(checked)]
