"""Noticing a workspace on a network drive, where SQLite cannot rely on its locks."""

import os
import re
from pathlib import Path, PurePath

import psutil

_NETWORK = re.compile(r"nfs4?|cifs|smb(3|fs)|afpfs|afs|webdav|fuse\.(sshfs|rclone|gvfsd-fuse)")
_SHARE = re.compile(r"\\\\(\?\\UNC\\|[^?.])", re.IGNORECASE)  # but \\?\C: is local


def network_warning(folder: Path) -> str:
    """Is empty for a folder on this computer."""
    # On Windows, resolving also turns a mapped drive's letter into the name of its share.
    if not _is_on_a_network(Path(os.path.realpath(folder))):
        return ""
    return (
        f"The workspace “{folder}” is on a network drive, where projects can be damaged if two "
        "programs use them at once or the connection drops. Keep it on this computer "
        "(--workspace), and put only backups on the drive (riskcore backup)."
    )


def _is_on_a_network(place: PurePath) -> bool:
    if place.drive:
        return bool(_SHARE.match(place.drive))
    kinds = {each.mountpoint: each.fstype for each in psutil.disk_partitions(all=True)}
    nearest = next((str(each) for each in (place, *place.parents) if str(each) in kinds), "")
    return bool(_NETWORK.fullmatch(kinds.get(nearest, "")))
