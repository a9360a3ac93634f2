"""The project that a command names."""

from pathlib import Path

from riskcore.cli.workspaces import catalogue_in
from riskcore.errors import InputError
from riskcore.monitoring.scope import Scope
from riskcore.workspace.project import Project
from riskcore.workspace.workspace import Workspace


def workspace_in(folder: Path | None) -> Workspace:
    """Opens or makes the workspace."""
    return Workspace(catalogue_in(folder).folder)


def open_project(name: str, folder: Path | None) -> Project:
    """Finds the project, or says which there are."""
    return Project.named(catalogue_in(folder), name)


def in_use(name: str, folder: Path | None) -> Scope:
    """The project's version in use."""
    project = open_project(name, folder)
    if (version := project.current()) is None:
        raise InputError(f"The project “{name}” has no model yet. Train one first.")
    return Scope.of(project, project.study(version))
