"""Putting an updated model in use."""

import sqlite3
from dataclasses import replace

from riskcore.study.study import Study, Update
from riskcore.study.training.train import HeldOut, Upload
from riskcore.study.updating.recalibration import Recalibrated, compare
from riskcore.workspace.project import Project, ProjectInfo
from riskcore.workspace.revisions import Revisions
from riskcore.workspace.runs import RETRAINED
from riskcore.workspace.versions import Version


def _follow_threshold(
    project: Project, database: sqlite3.Connection, old: Study, new: Study
) -> None:
    """A threshold that was chosen for the update becomes the project's, for later training too."""
    if (threshold := new.gate.plan.threshold) != old.gate.plan.threshold:
        info = ProjectInfo.of(database, project.catalogue.permit(database, project.id))
        question = replace(info.settings.question, threshold=threshold)
        settings = replace(info.settings, question=question, gate_target=None)
        label = f"Set the threshold to {100 * threshold:g}%, with an update"
        Revisions(database, project.id).add(project.catalogue.user, label, info.data, settings)


def adopt_recalibrated(project: Project, source: Version, made: Recalibrated) -> None:
    old = project.study(source)
    # A study from a model file lacks the patients' cells that the project's own settings quote.
    own = replace(
        made.study.settings, reading=old.settings.reading, preparation=old.settings.preparation
    )
    study = replace(made.study, settings=own)
    with project.open(write=True) as database:
        label = "recalibrated" if study.recalibration else "checked on local patients"
        project.versions_in(database).insert(study, label, source, made.patients)
        _follow_threshold(project, database, old, study)


def adopt_retrained(
    project: Project, old: Study, upload: Upload, study: Study, held_out: HeldOut
) -> None:
    with project.open(write=True) as database:
        project.keep_upload(database, upload)
        project.versions_in(database).insert(study, RETRAINED, held_out)
        _follow_threshold(project, database, old, study)


def adopt_offered(project: Project, old: Study, version: Version) -> None:
    study = project.study(version)
    with project.open(write=True) as database:
        project.versions_in(database).put_in_use(version.number)
        project.catalogue.record(database, project.id, f"put version {version.number} in use")
        _follow_threshold(project, database, old, study)


def offered(project: Project, in_use: Version) -> Version | None:
    """The newest version, if it was retrained from the ledger and is not in use."""
    newest = project.versions()[-1]
    fits = newest.label == RETRAINED and newest.question == in_use.question
    return newest if fits and newest != in_use else None


def retrained_against(project: Project, old: Study, version: Version) -> Update | None:
    """Sets a retrained version against the study in use, if both take the same inputs."""
    patients = project.held_out(version)
    alike = patients and project.study(version).question.axis == old.question.axis
    if not (patients and alike and set(old.scorer.predictors) <= set(patients[0].predictors)):
        return None
    return compare(old, project.study(version), *patients)
