from pathlib import PurePosixPath, PureWindowsPath
from types import SimpleNamespace

import psutil
import pytest

from riskcore.workspace import drives

MOUNTS = {"/": "ext4", "/home": "nfs4", "/home/local": "xfs", "/Volumes/Ward": "smbfs"}


@pytest.mark.parametrize(
    ("place", "expected"),
    [
        (PureWindowsPath(r"\\server\share\work"), True),
        (PureWindowsPath(r"\\?\UNC\server\share\work"), True),
        (PureWindowsPath(r"\\?\C:\work"), False),
        (PureWindowsPath(r"C:\work"), False),
        (PurePosixPath("/home/ann"), True),
        (PurePosixPath("/Volumes/Ward"), True),
        (PurePosixPath("/home/local/ann"), False),
        (PurePosixPath("/homework"), False),
    ],
)
def test_the_nearest_mount_or_the_share_decides(monkeypatch, place, expected):
    mounts = [SimpleNamespace(mountpoint=at, fstype=kind) for at, kind in MOUNTS.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    assert drives._is_on_a_network(place) == expected


@pytest.mark.parametrize("remote", [True, False])
def test_a_command_warns_once_and_goes_on(command, icu, workspace, monkeypatch, remote):
    monkeypatch.setattr(drives, "_is_on_a_network", lambda _: remote)
    icu.project(workspace, "p")
    ended = command("update", "p", "--out", "m.riskcore", "--workspace", workspace.catalogue.folder)
    assert (ended.status, ended.err.count("on a network drive")) == (0, remote)
