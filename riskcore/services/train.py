"""Training a study, and keeping it in a project.

The workspace and the ledger are loaded only for a run that has a project.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from riskcore.errors import InputError
from riskcore.models.published.kind import PUBLISHED, PublishedOptions
from riskcore.notices import Notice
from riskcore.study.doubts.review import Review
from riskcore.study.settings import Settings
from riskcore.study.study import Study
from riskcore.study.training.crossvalidation import Progress
from riskcore.study.training.train import HeldOut, Upload
from riskcore.study.training.train import train as train_study
from riskcore.study.updating.recalibration import published_as_used
from riskcore.study.updating.staleness import changes_since
from riskcore.validation.planning import Expected

if TYPE_CHECKING:
    from riskcore.workspace.project import Project, ProjectInfo
    from riskcore.workspace.workspace import Workspace


@dataclass(frozen=True)
class Trained:
    """A study with its patients, which no project has yet."""

    upload: Upload
    study: Study
    held_out: HeldOut

    def keep(self, workspace: "Workspace", name: str) -> Study:
        """Puts it in use in the project of that name, or a new one. Gives it with any pause that it comes into."""
        from riskcore.services.transfer import with_present_pause

        project = workspace.keep_trained(name, self.upload, self.study, self.held_out)
        with suppress(InputError):  # a lost ledger is told of with the project's state
            return with_present_pause(self.study, project)
        return self.study


def train(
    upload: Upload,
    settings: Settings,
    progress: Progress,
    *,
    from_ledger_of: "Project | None" = None,
    forewarn: Callable[[Notice], object] = lambda _: None,
    resamples: int = 0,
    expected: Expected | None = None,
    reviewed: Callable[[], Review] | None = None,
) -> Trained:
    """Fits and validates every model, on a file or on what `retraining` took from a project's ledger."""
    if from_ledger_of:
        from riskcore.monitoring.retraining import retrain

        return Trained(upload, *retrain(from_ledger_of, upload, settings, progress))
    found = train_study(upload, settings, progress, forewarn, resamples, expected, reviewed)
    return Trained(upload, *found)


def with_model_in_use(project: "Project", settings: Settings) -> Settings:
    """Takes the published model as the project has recalibrated it, or keeping it would undo that."""
    if (given := settings.of(PUBLISHED).definition) is None:
        return settings
    current = project.current()
    for version in sorted(project.versions(), key=lambda v: (v != current, -v.number)):
        with suppress(InputError):  # a damaged version has nothing to pass on
            study = project.study(version)
            own = study.settings.of(PUBLISHED).definition
            if own and own.is_same_model(given):
                used = PublishedOptions(published_as_used(study))
                return settings.with_options(PUBLISHED, used) if study.recalibration else settings
    return settings


def next_settings(project: "Project", info: "ProjectInfo") -> Settings:
    """What training would use. A chosen target holds for the same question, threshold and model."""
    settings = info.settings
    with suppress(InputError):  # a damaged version has nothing to pass on
        version = project.current()
        study = project.study(version) if version else None
        if study and (target := study.settings.gate_target):
            changes = changes_since(study, info.data, settings)
            same = not {"the question", "the threshold"} & set(changes)
            if same and settings.chosen in (None, study.chosen):
                return replace(settings, chosen=study.chosen, gate_target=target)
            return replace(settings, gate_target=None)
    return settings
