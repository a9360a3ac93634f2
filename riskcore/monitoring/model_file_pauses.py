"""A model file's pause: finding it in a workspace, and taking it along to another."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from riskcore.errors import Flag, InputError
from riskcore.formats.writing import now
from riskcore.gate.clinic import LEAST_TRUST
from riskcore.gate.states import Change, Pause, pause_in
from riskcore.monitoring.counted_outcomes import moment
from riskcore.monitoring.ledger import open_ledger
from riskcore.monitoring.pauses import impose_pause, status_of
from riskcore.monitoring.replay import Status
from riskcore.monitoring.scope import Scope
from riskcore.study.study import Study
from riskcore.study.updating.staleness import as_asked
from riskcore.text import quoted
from riskcore.workspace.catalogue_recovery import lost_projects
from riskcore.workspace.project import Project
from riskcore.workspace.storage import CATALOGUE
from riskcore.workspace.workspace import Workspace, default_folder


def is_workspace(folder: Path | None) -> bool:
    """Whether a folder is a workspace, or was one until it lost its catalogue."""
    found = folder or default_folder()
    return (found / CATALOGUE).is_file() or any(found.glob("projects/*/*"))


def project_named(workspace: Workspace, name: str) -> Project:
    if (project := workspace.named(name)) is None:
        known = quoted(info.name for info in workspace.projects()[:10]) or "none"
        raise InputError(
            f"There is no project “{name}”. The workspace has: {known}. Make one with train --project."
        )
    return project


def _whole(folder: Path | None) -> Workspace:
    """The library rebuilds nothing, since nobody would hear of the loss."""
    if lost_projects(workspace := Workspace(folder)):
        raise InputError(
            "The workspace's list of projects (workspace.sqlite) was lost, so a pause cannot be looked up. "
            "Open the app or run riskcore backup, which rebuild it."
        )
    return workspace


def projects_of(
    study: Study,
    name: str | None,
    folder: Path | None,
    opening: Callable[[Path | None], Workspace] = _whole,
) -> list[Project]:
    """The project that is named or, with no name, those that have this model. No workspace is made for that."""
    if name:
        return [project_named(opening(folder), name)]
    if folder and not folder.is_dir():
        raise InputError(
            f"There is no workspace in “{folder}”. Give its folder", Flag("--workspace"), "."
        )
    return _projects_with(opening(folder), study) if is_workspace(folder) else []


def _projects_with(workspace: Workspace, study: Study) -> list[Project]:
    """The projects that have a version with this study's key or, if none has, the same fit of the same file."""
    with workspace.catalogue.open() as database:
        query = "SELECT project, key FROM versions WHERE key = ? OR data = ?"
        rows = database.execute(query, (study.key, study.provenance.data_digest)).fetchall()
        visible = [row["id"] for row in workspace.catalogue.visible(database)]
    holding = {row["project"] for row in rows if row["key"] == study.key}
    wanted = holding or {row["project"] for row in rows}
    projects = [Project(workspace.catalogue, each) for each in visible if each in wanted]
    return [each for each in projects if holding or _relative(each, study)]


def _relative(project: Project, study: Study) -> Study | None:
    """The version that this study is, or else the latest of its family."""
    if project.version_of(study):
        return study
    family = project.lineage(study).family
    kin = [each for each in project.versions() if each.family == family]
    return project.study(kin[-1]) if kin else None


def as_it_stands(study: Study, projects: list[Project]) -> tuple[Study, Status | None]:
    """Gives the study any pause that one of these projects has it in, with the worst of their statuses.

    A pause that it came with holds, unless one of them has resumed it since.
    """
    came_with, found, worst = study.pause, None, None
    for project in projects:
        known = _relative(project, study) or study
        status = status_of(project, known)
        with open_ledger(project) as ledger:
            changes = ledger.changes(Scope.of(project, known).version.family)
        if came_with and _resumed_since(changes, came_with):
            came_with = None
        if (began := pause_in(changes)) or status.paused:
            trust = max(status.answer_probability, LEAST_TRUST)
            found = Pause(began.at if began else now(), trust, status.target)
        if worst is None or status.paused or worst.state == "answering":
            worst = status
    return replace(study, pause=found or came_with), worst


def _resumed_since(changes: list[Change], pause: Pause) -> bool:
    return any(c.kind == "resumed" and moment(c.at) > moment(pause.since) for c in changes)


def open_model(workspace: Workspace, name: str, study: Study) -> Project:
    """Makes a project of a model file. It is paused if the file is, or the same model in another project."""
    pause = as_it_stands(study, _projects_with(workspace, study))[0].pause
    with workspace.creating(name, as_asked(study)) as project:
        project.add_version(study, "opened from a model file")
        project.revise(lambda _: study.manuscript)
        if pause:
            impose_pause(project, study, pause)
    return project
