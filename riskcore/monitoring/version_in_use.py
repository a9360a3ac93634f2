"""What a project's version in use is, and whether it can be relied on. Every page shows this."""

from contextlib import suppress
from dataclasses import dataclass, replace

from riskcore.errors import InputError
from riskcore.formats.writing import now
from riskcore.inputs.schema import FileMapping
from riskcore.monitoring.ledger import open_ledger
from riskcore.monitoring.pauses import status_of
from riskcore.monitoring.replay import Status
from riskcore.study.manuscript import Manuscript
from riskcore.study.study import Study
from riskcore.study.updating.staleness import changes_since
from riskcore.workspace.project import Project, ProjectInfo
from riskcore.workspace.runs import Runs
from riskcore.workspace.versions import Version


@dataclass(frozen=True)
class VersionInUse:
    """The version in use, with what has changed since it was trained and its status."""

    project: Project
    info: ProjectInfo
    version: Version
    study: Study
    changes: list[str]  # to the file and the settings, since this version was trained
    status: Status | None  # None if the ledger cannot be read
    ledger_problem: str

    @property
    def paused(self) -> bool:
        """For making decisions. None is made while nobody can tell whether the model is paused."""
        if self.status is None:
            raise InputError(self.ledger_problem)
        return self.status.paused


def version_in_use(project: Project, info: ProjectInfo) -> VersionInUse | None:
    """Gives None for a project that has no model."""
    version = next((each for each in project.versions() if each.number == info.current), None)
    if version is None:
        return None
    study = project.study(version)
    changes = changes_since(study, info.data, info.settings)
    try:
        return VersionInUse(project, info, version, study, changes, status_of(project, study), "")
    except InputError as error:
        return VersionInUse(project, info, version, study, changes, None, str(error))


@dataclass(frozen=True)
class Snapshot:
    """What is cheap to look up, and changes whenever a page may have to."""

    revision: int
    version: int | None
    training: bool
    mapping: FileMapping
    state: str  # "" while it cannot be told
    entries: tuple[int, ...]  # of the ledger
    day: str  # outcomes fall due as days pass
    manuscript: Manuscript

    def bars_a_click_after(self, before: "Snapshot") -> bool:
        """A colleague's text does not, nor their entries unless they stop or start the model's answers."""
        state = self.state if {before.state, self.state} <= {"answering", "watch"} else before.state
        written = replace(self.manuscript, hide_below=before.manuscript.hide_below)
        same = replace(before, state=state, entries=self.entries, day=self.day, manuscript=written)
        return same != self


def snapshot(project: Project, info: ProjectInfo) -> Snapshot:
    """Takes the project's present snapshot."""
    state = ""
    size: tuple[int, ...] = ()
    with suppress(InputError):
        if version := project.current():
            state = status_of(project, project.study(version)).state
            with open_ledger(project) as ledger:
                size = ledger.size()
    training = Runs(project).is_training()
    day, written = now()[:10], project.manuscript()
    return Snapshot(info.revision, info.current, training, info.mapping, state, size, day, written)
