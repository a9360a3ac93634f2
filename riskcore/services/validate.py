"""Measuring a study on another cohort."""

from dataclasses import dataclass

from riskcore.cohort.cohort import Cohort
from riskcore.scoring.scorer import Scores
from riskcore.study.external import validation
from riskcore.study.external.new_cohort import RowChoice, new_cohort
from riskcore.study.study import External, Study
from riskcore.study.updating.recalibration import at_first_threshold
from riskcore.workspace.project import Project
from riskcore.workspace.versions import Version

StoredAs = tuple[Project, Version]


@dataclass(frozen=True)
class Validated:
    """A validation, with the study and the patients that it is of."""

    study: Study
    cohort: Cohort
    result: External

    @property
    def with_result(self) -> Study:
        """The study with this validation among its evidence."""
        return validation.with_external(self.study, self.result)

    def keep(self, project: Project, version: Version) -> None:
        """Adds this validation to a version's evidence, and so to its report."""
        project.amend(version, lambda stored: validation.with_external(stored, self.result))


def validate(
    study: Study,
    scores: Scores,
    file_name: str,
    time_unit: str,
    rows: RowChoice,
    stored_as: StoredAs | None,
    first_threshold: float | None = None,
) -> Validated:
    """Measures the scores of a file against its outcomes. It raises `Unanswered` while a question is open.

    Only a study that is `stored_as` a version can be checked for patients whom it has learnt from.
    A published model that awaits approval is judged at any `first_threshold`.
    """
    cohort = new_cohort(study, scores, time_unit, rows)
    learnt_from = stored_as[0].learnt_from(stored_as[1]) if stored_as else (None, None)
    study = at_first_threshold(study, first_threshold)
    result = validation.validate(study, scores, cohort, rows.named(file_name), *learnt_from, rows)
    return Validated(study, cohort, result)
