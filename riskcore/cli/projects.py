"""The project that a command names."""

from pathlib import Path

from riskcore.cli.workspaces import catalogue_in
from riskcore.errors import InputError
from riskcore.monitoring.pause_lookup import Place, projects_at
from riskcore.monitoring.scope import NotAVersion, Scope
from riskcore.study.study import Study
from riskcore.workspace.project import Project
from riskcore.workspace.versions import Version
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


def stored_as(study: Study, place: Place, required: bool) -> tuple[Project, Version] | None:
    """The version that a model file is, in the project that is named or the first that has the model."""
    for found in projects_at(place, study.predictor)[:1]:
        project = Project(found.catalogue, found.id)
        if version := project.version_of(study):
            return project, version
        if required:
            raise NotAVersion(project)
    return None
