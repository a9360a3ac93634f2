"""The doubts that would make a validation or a recalibration wrong. Only the file itself can mend them."""

from collections.abc import Collection
from dataclasses import replace

from riskcore.cohort.cohort import Cohort
from riskcore.cohort.flow import rows_kept
from riskcore.cohort.unusable import is_patient_name
from riskcore.inputs.table import Table
from riskcore.stats.splitting import group_codes
from riskcore.study.doubts import of_follow_up, of_outcome, of_rows, of_sampling
from riskcore.study.doubts.doubt import AS_IT_IS, Answer, Doubt, Unanswered
from riskcore.study.settings import Settings

_AS_IT_IS = Answer("use_file", lambda old: old, value=AS_IT_IS.replace("_", "-"))


def confirmed(cohort: Cohort, settings: Settings, answers: Collection[str]) -> list[Doubt]:
    """The questions that `answers` close. Any other is raised, unless training's answer covers it."""
    table, name = cohort.table, cohort.question.outcome
    kept = rows_kept(table, [])[0]
    blank = kept & (table.frame[name].isna() & table.texts(name).isna()).to_numpy()
    doubts = [*of_outcome.of_blanks(cohort, settings, blank, kept)]
    doubts += of_outcome.of_filled_blanks(cohort, settings, kept)
    doubts += of_sampling.of_cases(cohort, settings)
    doubts += of_follow_up.of_times(cohort, settings)
    if not settings.preparation.visits and (patient := cohort.question.patient or _patient(table)):
        patients = group_codes(table.texts(patient).iloc[cohort.rows], len(cohort))
        if patients is not None:
            doubts += filter(None, [of_rows.of_repeats(cohort, settings, patient, patients)])
    asked = [
        Doubt(replace(d.found, values=d.found.values | {"new": 1}), (_AS_IT_IS,))
        for d in doubts
        if d.is_open
    ]
    if waiting := [each for each in asked if each.typed(_AS_IT_IS) not in answers]:
        raise Unanswered(waiting)
    return [replace(each, given=_AS_IT_IS.kind) for each in asked]


def _patient(table: Table) -> str | None:
    return next(filter(is_patient_name, table.sources), None)
