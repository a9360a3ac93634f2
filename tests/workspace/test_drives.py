from pathlib import Path, PurePosixPath, PureWindowsPath
from types import SimpleNamespace

import psutil
import pytest
from streamlit.testing.v1 import AppTest

from riskcore.ui import state
from riskcore.ui.widgets import draw
from riskcore.workspace import network_drives

HOME = Path(__file__).parents[2] / "pages" / "home.py"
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
    assert network_drives._is_on_a_network(place) == expected


@pytest.mark.parametrize("remote", [True, False])
def test_a_command_warns_once_and_goes_on(command, icu, workspace, monkeypatch, remote):
    monkeypatch.setattr(network_drives, "_is_on_a_network", lambda _: remote)
    icu.project(workspace, "p")
    ended = command("update", "p", "--out", "m.riskcore", "--workspace", workspace.catalogue.folder)
    assert (ended.status, ended.err.count("on a network drive")) == (0, remote)


@pytest.mark.parametrize("remote", [True, False])
def test_home_warns(workspace, monkeypatch, remote):
    said = []
    monkeypatch.setattr(network_drives, "_is_on_a_network", lambda _: remote)
    monkeypatch.setattr(state, "workspace", lambda: workspace)
    monkeypatch.setattr(draw, "say", lambda text, *_: said.append(text))
    script = f"from riskcore.ui import state\nstate.attach()\n{HOME.read_text('utf-8')}"
    assert not AppTest.from_string(script, default_timeout=120).run().exception
    assert any("on a network drive" in text for text in said) == remote
