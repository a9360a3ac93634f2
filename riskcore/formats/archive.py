"""The zip of a .riskcore file, and its checksum."""

import hashlib
import io
import json
import zipfile

from riskcore.errors import InputError, refusing
from riskcore.formats.versions import MODEL_FORMAT, check_format
from riskcore.sources.archives import own_kind

MOST_UNZIPPED_BYTES = 256 * 1024**2
DAMAGED = "This is not a whole riskcore model file: {}. Download or copy it again, or train again."
INCONSISTENT = DAMAGED.format("its parts are inconsistent")
SCORER, STUDY = "scorer.json", "study.json"


def pack(scorer: bytes, study: bytes) -> bytes:
    """Makes a model file. Its entries have no date, so that one study always gives the same bytes."""
    manifest = json.dumps({"format": MODEL_FORMAT, "sha256": _digest([scorer, study])})
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("manifest.json"), manifest)
        archive.writestr(zipfile.ZipInfo(SCORER), scorer, zipfile.ZIP_DEFLATED)
        archive.writestr(zipfile.ZipInfo(STUDY), study, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def unpack(data: bytes) -> tuple[int, dict[str, bytes]]:
    """Gives a model file's format and its entries, or refuses one that is damaged or too new."""
    if own_kind(data) == "exported project":
        raise InputError("This is an exported project, not a model file. Open it in the app.")
    with (
        refusing(DAMAGED.format("it is damaged, cut short, or another kind of file")),
        zipfile.ZipFile(io.BytesIO(data)) as archive,
    ):
        if sum(entry.file_size for entry in archive.infolist()) > MOST_UNZIPPED_BYTES:
            limit = MOST_UNZIPPED_BYTES >> 20
            raise InputError(DAMAGED.format(f"it unzips to more than {limit} MB"))
        manifest = json.loads(read_entry(archive, "manifest.json"))
        check_format(found := manifest["format"], MODEL_FORMAT, "This model file")
        arrays = min(manifest.get("arrays", 0), len(archive.infolist()))  # format 1 has them
        names = [SCORER, STUDY]
        if found < 3:
            names = [STUDY, *(f"arrays/{n}.npy" for n in range(arrays))]
        entries = {name: read_entry(archive, name) for name in names}
        if manifest["sha256"] != _digest(list(entries.values())):
            raise InputError(DAMAGED.format("it was edited or damaged after it was saved"))
    return found, entries


def read_entry(archive: zipfile.ZipFile, name: str) -> bytes:
    """Reads an entry of a zip, and never unpacks more than it says it holds."""
    with archive.open(name) as entry:
        return entry.read(archive.getinfo(name).file_size + 1)


def _digest(contents: list[bytes]) -> str:
    digests = b"".join(hashlib.sha256(content).digest() for content in contents)
    return hashlib.sha256(digests).hexdigest()
