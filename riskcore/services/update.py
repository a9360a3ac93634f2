"""Updating a model. Each way gives a proposal, and nothing changes until that is adopted."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, replace

from riskcore.cohort.cohort import Cohort
from riskcore.formats.writing import now
from riskcore.gate.states import LEAST_TRUST, Pause
from riskcore.monitoring.pauses import state_if_adopted
from riskcore.monitoring.retraining import retraining
from riskcore.scoring.fingerprint import share_a_decider
from riskcore.services.train import Trained, train
from riskcore.services.validate import StoredAs
from riskcore.study.study import Study, Update
from riskcore.study.training.crossvalidation import Progress
from riskcore.study.training.train import held_out_patients
from riskcore.study.updating import recalibration
from riskcore.study.updating.recalibration import Patients, compare
from riskcore.study.updating.staleness import changes_since
from riskcore.study.updating.threshold import with_new_threshold
from riskcore.workspace.project import Project, ProjectInfo
from riskcore.workspace.revisions import Revisions
from riskcore.workspace.runs import RETRAINED
from riskcore.workspace.versions import Version


@dataclass(frozen=True)
class Proposal:
    """An updated study, beside the one that it would replace."""

    old: Study
    new: Study
    update: Update | None  # both on the same patients, if they can be compared
    pauses: tuple[bool, bool]  # whether the new one would inherit a pause, or begin one
    # A recalibration, a retraining or a stored version. None if only the threshold is new.
    made_from: Patients | Trained | Version | None

    @property
    def for_model_file(self) -> Study:
        """The new study, with the pause that it keeps or would come into."""
        pause = self.new.pause if share_a_decider(self.old.scorer, self.new.scorer) else None
        if any(self.pauses) and not pause:
            pause = Pause(now(), LEAST_TRUST, self.new.gate.plan.target)
        return replace(self.new, pause=pause)


def recalibrate(
    study: Study,
    stored_as: StoredAs | None,
    cohort: Cohort,
    source: str,
    slope: bool | None,
    threshold: float | None = None,
) -> Proposal:
    """Fits the intercept and perhaps the `slope` to a cohort. With None, it checks a published model as it is."""
    made = recalibration.recalibrate(study, cohort, source, slope, threshold)
    pauses = (False, False)
    if stored_as:
        pauses = state_if_adopted(*stored_as, made.study, made.patients)
    return Proposal(study, made.study, made.study.update, pauses, made.patients)


def retrain(
    project: Project,
    version: Version,
    latest: int,
    threshold: float | None = None,
    answers: Sequence[str] = (),
    progress: Progress = lambda *_: None,
) -> Proposal:
    """Trains anew on the ledger's `latest` patients. It raises `Unanswered` while a question is open."""
    old = project.study(version)
    upload, settings = retraining(project, old, latest, threshold, answers)
    trained = train(upload, settings, progress, from_ledger_of=project)
    new = trained.study
    update = compare(old, new, *held_out_patients(new, upload.data, trained.held_out))
    return Proposal(old, new, update, state_if_adopted(project, version, new), trained)


def set_threshold(project: Project, version: Version, threshold: float) -> Proposal:
    """Gives the same fitted models another threshold."""
    old = project.study(version)
    new = with_new_threshold(old, project.gate_patients(version), threshold)
    return Proposal(old, new, None, state_if_adopted(project, version, new), None)


def waiting_version(project: Project, in_use: Version) -> Version | None:
    """The newest version, if a run retrained it from the ledger and it is not in use."""
    newest = project.versions()[-1]
    fits = newest.label == RETRAINED and newest.question == in_use.question
    return newest if fits and newest != in_use else None


def propose_version(project: Project, in_use: Version, waiting: Version) -> Proposal:
    """Sets a retrained version against the one in use. They are compared if both take the same inputs."""
    old, new, update = project.study(in_use), project.study(waiting), None
    patients = project.held_out(waiting)
    alike = new.question.axis == old.question.axis
    if patients and alike and set(old.scorer.predictors) <= set(patients[0].predictors):
        update = compare(old, new, *patients)
    return Proposal(old, new, update, state_if_adopted(project, in_use, new), waiting)


def adopt(project: Project, replaced: Version, proposal: Proposal) -> None:
    """Puts the proposal's study in use. The version that it was made from is kept."""
    old, new, made_from = project.study(replaced), proposal.new, proposal.made_from
    with project.open(write=True) as database:
        versions = project.versions_in(database)
        if made_from is None:
            versions.insert(
                new, f"set the threshold to {100 * new.gate.plan.threshold:g}%", replaced
            )
        elif isinstance(made_from, Version):
            versions.use(made_from.number)
        elif isinstance(made_from, Trained):
            project.keep_upload(database, made_from.upload)
            versions.insert(new, RETRAINED, made_from.held_out)
        else:
            # A study from a model file lacks the patients' cells that the project's own settings quote.
            reading, preparation = old.settings.reading, old.settings.preparation
            own = replace(new.settings, reading=reading, preparation=preparation)
            label = "recalibrated" if new.recalibration else "checked on local patients"
            versions.insert(replace(new, settings=own), label, replaced, made_from)
        _follow_threshold(project, database, old, new)


def _follow_threshold(
    project: Project, database: sqlite3.Connection, old: Study, new: Study
) -> None:
    """A threshold that was chosen for the update becomes the project's, for later training too."""
    info = ProjectInfo.of(database, project.catalogue.permit(database, project.id))
    threshold, asked = new.gate.plan.threshold, info.settings.question
    is_newly_chosen = old.question.threshold_is_default and not new.question.threshold_is_default
    is_for_it = "the question" not in changes_since(new, info.data, info.settings)
    if (is_newly_chosen or threshold != old.gate.plan.threshold) and is_for_it:
        settings = replace(info.settings, question=asked.choosing(threshold), gate_target=None)
        label = f"Set the threshold to {100 * threshold:g}%"
        Revisions(database, project.id).add(project.catalogue.user, label, info.data, settings)
