"""Measuring the instability of a version that was trained earlier."""

from dataclasses import replace

from riskcore.errors import InputError
from riskcore.preparation.steps import Preparation
from riskcore.study.training.bootstrap import measure_instability
from riskcore.study.training.crossvalidation import Progress
from riskcore.study.training.train import settings_to_fit
from riskcore.study.updating.staleness import FROM_THE_LEDGER
from riskcore.validation.instability import Instability
from riskcore.workspace.project import Project
from riskcore.workspace.versions import Version


def resample_version(
    project: Project, version: Version, resamples: int, progress: Progress
) -> Instability:
    """Uses the version's own patients and settings, with its doubts settled as they were then."""
    study = project.study(version)
    described = study.description
    cohort, _ = project.held_out(version) or (None, None)
    candidates = tuple(each.column for each in described.characteristics)
    if cohort is None or not (
        (len(cohort), cohort.outcome.event.sum()) == (described.patients, described.events)
        and set(candidates) <= set(cohort.table.frame)
        and described.profile.describes(cohort.frame, cohort.outcome.share)
    ):
        raise InputError(
            "This riskcore reads the file otherwise than the one that trained this version. Train again first."
        )
    cohort = replace(cohort, predictors=candidates)
    settings = study.settings
    if study.provenance.file_name == FROM_THE_LEDGER:
        settings = replace(settings, preparation=Preparation())
    settings = settings_to_fit(settings, cohort, study.learns_missing)
    return measure_instability(study, cohort, settings, resamples, progress)
