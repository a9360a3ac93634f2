"""The workspace that a command uses."""

from functools import cache
from pathlib import Path

from riskcore.cli.terminal import remark
from riskcore.monitoring.pause_lookup import Place
from riskcore.text import quoted
from riskcore.workspace.catalogue import Catalogue, is_workspace
from riskcore.workspace.network_drives import network_warning
from riskcore.workspace.project_folder import ProjectFolder


def catalogue_in(folder: Path | None) -> Catalogue:
    """Opens or makes a workspace, and rebuilds its catalogue if that was lost."""
    catalogue = Catalogue.at(folder)
    _warn_once(catalogue.folder)
    if catalogue.lost_projects():
        from riskcore.workspace.catalogue_recovery import LOST, rebuild

        if rebuilt := rebuild(catalogue.folder):
            remark(f"Warning: {LOST} Rebuilt: {quoted(rebuilt)}.")
    return catalogue


def place_of(project: str | None, folder: Path | None) -> Place:
    """Where --project and --workspace say to look for a model. No workspace is made to search it."""
    if project:
        return ProjectFolder.named(catalogue_in(folder), project)
    return catalogue_in(folder) if is_workspace(folder) else folder


@cache
def _warn_once(folder: Path) -> None:
    if warning := network_warning(folder):
        remark(f"Warning: {warning}")
