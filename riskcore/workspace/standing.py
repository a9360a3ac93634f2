"""What a project's version in use is, and whether it can be relied on. Every page shows this."""

from dataclasses import dataclass, replace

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
    paused: bool

    @property
    def next_settings(self) -> Settings:
        """What training again would use. A target holds for the same question, threshold and model."""
        settings = self.info.settings
        target = self.study.settings.gate_target
        same = not {"the question", "the threshold"} & set(self.changes)
        if target and same and settings.chosen in (None, self.study.chosen):
            return replace(settings, chosen=self.study.chosen, gate_target=target)
        return settings


def standing(project: Project, info: ProjectInfo) -> Standing | None:
    version = next((each for each in project.versions() if each.number == info.current), None)
    if version is None:
        return None
    study = project.study(version)
    changes = changes_since(study, info.data, info.settings)
    return Standing(project, info, version, study, changes, is_paused(project, study))


def pulse(project: Project) -> object:
    """A value that is cheap to get, and changes whenever a page may have to."""
    info = project.info()
    run = Runs(project).latest()
    with open_ledger(project) as ledger:
        return info.revision, info.current, info.mapping, ledger.size(), run and (run.id, run.active)
