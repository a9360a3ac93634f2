"""Finding out whether a model is paused, in its file or in a workspace.

A project's versions, and the code that replays, are loaded only if no stored status settles it.
"""

from dataclasses import dataclass
from pathlib import Path

from riskcore.errors import Flag, InputError
from riskcore.formats.writing import now
from riskcore.gate.states import LEAST_TRUST, Change, Pause, pause_in
from riskcore.monitoring.gate_state import GateState, stored_state
from riskcore.monitoring.ledger import open_ledger
from riskcore.monitoring.timestamps import timestamp
from riskcore.scoring.predictor import Predictor
from riskcore.workspace.catalogue import Catalogue, is_workspace
from riskcore.workspace.project_folder import ProjectFolder

# Where to look: in one project, or in all of a workspace's that have the model. None is the default workspace.
Place = ProjectFolder | Catalogue | Path | None

_NEAREST_WITH_KEY = """
SELECT number, family, number IS current FROM versions JOIN projects ON id = project
WHERE id = ? AND key = ? ORDER BY number IS current DESC, number DESC
"""


@dataclass(frozen=True)
class PauseLookup:
    """What was found out about a model."""

    pause: Pause | None
    state: GateState | None  # the worst in any project; None if no project has the model


def whole_catalogue(folder: Path | None) -> Catalogue:
    """Refuses a workspace whose catalogue was lost. Nobody would hear of it if it were rebuilt here."""
    if (catalogue := Catalogue.at(folder)).lost_projects():
        raise InputError(
            "The workspace's list of projects (workspace.sqlite) was lost, so a pause cannot be looked up. "
            "Open the app or run riskcore backup, which rebuild it."
        )
    return catalogue


def projects_at(place: Place, predictor: Predictor) -> list[ProjectFolder]:
    """The project that is given, or those that have this model. No workspace is made for that."""
    if isinstance(place, ProjectFolder):
        return [place]
    if isinstance(place, Catalogue):
        return _projects_with(place, predictor)
    if place and not place.is_dir():
        raise InputError(
            f"There is no workspace in “{place}”. Give its folder", Flag("--workspace"), "."
        )
    return _projects_with(whole_catalogue(place), predictor) if is_workspace(place) else []


def _projects_with(catalogue: Catalogue, predictor: Predictor) -> list[ProjectFolder]:
    """The projects that have a version with this key or, if none has, the same fit of the same file."""
    with catalogue.open() as database:
        query = "SELECT project, key FROM versions WHERE key = ? OR data = ?"
        rows = database.execute(query, (predictor.key, predictor.data_digest)).fetchall()
        visible = [row["id"] for row in catalogue.visible(database)]
    if holding := {row["project"] for row in rows if row["key"] == predictor.key}:
        return [ProjectFolder(catalogue, each) for each in visible if each in holding]
    if not rows:
        return []
    from riskcore.workspace.project import Project

    same_file = {row["project"] for row in rows}
    projects = (Project(catalogue, each) for each in visible if each in same_file)
    return [each for each in projects if each.relative_of(predictor)]


def look_up_pause(predictor: Predictor, place: Place) -> PauseLookup:
    """Finds any pause that a project has the model in. One that it came with holds, unless resumed since."""
    came_with, found, worst = predictor.pause, None, None
    for project in projects_at(place, predictor):
        state, changes = _stored(project, predictor.key) or _replayed(project, predictor)
        if came_with and _resumed_since(changes, came_with):
            came_with = None
        if (began := pause_in(changes)) or state.paused:
            trust = max(state.answer_probability, LEAST_TRUST)
            found = Pause(began.at if began else now(), trust, state.target)
        if worst is None or state.paused or worst.state == "answering":
            worst = state
    return PauseLookup(found or came_with, worst)


def _stored(project: ProjectFolder, key: str) -> tuple[GateState, list[Change]] | None:
    with project.open() as database:
        version = database.execute(_NEAREST_WITH_KEY, (project.id, key)).fetchone()
    if version is None:
        return None
    number, family, in_use = version
    with open_ledger(project) as ledger:
        state = stored_state(ledger, number, bool(in_use))
        return (state, ledger.changes(family)) if state else None


def _replayed(folder: ProjectFolder, predictor: Predictor) -> tuple[GateState, list[Change]]:
    from riskcore.monitoring.pauses import status_of
    from riskcore.monitoring.scope import NotAVersion
    from riskcore.workspace.project import Project

    project = Project(folder.catalogue, folder.id)
    if (version := project.relative_of(predictor)) is None:
        raise NotAVersion(project)
    status = status_of(project, project.study(version))
    with open_ledger(project) as ledger:
        return status, ledger.changes(version.family)


def _resumed_since(changes: list[Change], pause: Pause) -> bool:
    return any(c.kind == "resumed" and timestamp(c.at) > timestamp(pause.since) for c in changes)
