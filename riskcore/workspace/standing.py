"""What a project's version in use is, and whether it can be relied on. Every page shows this."""

from contextlib import suppress
from dataclasses import dataclass, replace

from riskcore.errors import InputError
from riskcore.formats.writing import now
from riskcore.inputs.schema import FileMapping
from riskcore.study.settings import Settings
from riskcore.study.staleness import changes_since
from riskcore.study.study import Study
from riskcore.workspace.ledger import open_ledger
from riskcore.workspace.monitoring import is_paused
from riskcore.workspace.project import Project, ProjectInfo, Version
from riskcore.workspace.runs import Runs


@dataclass(frozen=True)
class Standing:
    project: Project
    info: ProjectInfo
    version: Version
    study: Study
    changes: list[str]  # to the file and the settings, since this version was trained
    is_paused: bool
    ledger_problem: str  # why the ledger cannot be read, if so

    @property
    def paused(self) -> bool:
        """For making decisions. None is made while nobody can tell whether the model is paused."""
        if self.ledger_problem:
            raise InputError(self.ledger_problem)
        return self.is_paused


def standing(project: Project, info: ProjectInfo) -> Standing | None:
    version = next((each for each in project.versions() if each.number == info.current), None)
    if version is None:
        return None
    study = project.study(version)
    changes = changes_since(study, info.data, info.settings)
    try:
        return Standing(project, info, version, study, changes, is_paused(project, study), "")
    except InputError as error:
        return Standing(project, info, version, study, changes, False, str(error))


def next_settings(project: Project, info: ProjectInfo) -> Settings:
    """What training would use. A chosen target holds for the same question, threshold and model."""
    settings = info.settings
    with suppress(InputError):  # a damaged version has nothing to pass on
        if (version := project.current()) and (
            study := project.study(version)
        ).settings.gate_target:
            changes = changes_since(study, info.data, settings)
            same = not {"the question", "the threshold"} & set(changes)
            if same and settings.chosen in (None, study.chosen):
                return replace(
                    settings, chosen=study.chosen, gate_target=study.settings.gate_target
                )
            return replace(settings, gate_target=None)
    return settings


@dataclass(frozen=True)
class Pulse:
    """What is cheap to look up, and changes whenever a page may have to."""

    revision: int
    version: int | None
    training: bool
    mapping: FileMapping
    ledger: tuple[int, ...]
    day: str  # outcomes come to count as days pass


def pulse(project: Project, info: ProjectInfo) -> Pulse:
    size: tuple[int, ...] = ()
    with suppress(InputError), open_ledger(project) as ledger:
        size = ledger.size()
    training = Runs(project).is_training()
    return Pulse(info.revision, info.current, training, info.mapping, size, now()[:10])
