"""Measuring the instability of a version that was trained earlier."""

from riskcore.errors import InputError
from riskcore.study.bootstrap import measure_instability
from riskcore.study.crossvalidation import Progress
from riskcore.study.staleness import FROM_THE_LEDGER
from riskcore.study.training import settings_to_fit
from riskcore.validation.instability import Instability
from riskcore.workspace.project import Project
from riskcore.workspace.recent import as_present
from riskcore.workspace.versions import Version


def resample_version(
    project: Project, version: Version, resamples: int, progress: Progress
) -> Instability:
    """Uses the version's own file and settings, whatever the project now has."""
    study = project.study(version)
    upload = project.upload(str(version.data))
    settings = study.settings
    if study.provenance.file_name == FROM_THE_LEDGER:
        settings = as_present(settings, upload)
    cohort = settings.cohort(settings.table(upload.data, upload.tables))
    described = study.description
    if not (
        (len(cohort), cohort.outcome.event.sum()) == (described.patients, described.events)
        and set(study.scorer.predictors) <= set(cohort.predictors)
        and described.profile.describes(cohort.frame, cohort.outcome.share)
    ):
        raise InputError(
            "This riskcore reads the file otherwise than the one that trained this version. Train again first."
        )
    return measure_instability(
        study, cohort, settings_to_fit(settings, cohort), resamples, progress
    )
