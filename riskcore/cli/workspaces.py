"""The workspace that a command uses."""

from functools import cache
from pathlib import Path

from riskcore.cli.terminal import remark
from riskcore.text import quoted
from riskcore.workspace.catalogue_recovery import LOST, rebuild
from riskcore.workspace.network_drives import network_warning
from riskcore.workspace.workspace import Workspace


def workspace_in(folder: Path | None) -> Workspace:
    workspace = Workspace(folder)
    _warn_once(workspace.catalogue.folder)
    if rebuilt := rebuild(workspace):
        remark(f"Warning: {LOST} Rebuilt: {quoted(rebuilt)}.")
    return workspace


@cache
def _warn_once(folder: Path) -> None:
    if warning := network_warning(folder):
        remark(f"Warning: {warning}")
