"""The doubts that would make a validation or a recalibration wrong. The user mends the file, or confirms it."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from riskcore.arrays import Floats
from riskcore.cohort.cohort import Cohort
from riskcore.cohort.design import looks_sampled
from riskcore.cohort.excluded_columns import is_patient_name
from riskcore.cohort.flow import rows_kept
from riskcore.inputs.table import has_column
from riskcore.notices import Notice
from riskcore.stats.splitting import group_codes
from riskcore.study.doubts import of_dates, of_follow_up, of_outcome, of_rows
from riskcore.study.doubts.doubt import AS_IT_IS, Answer, Doubt, Unanswered, stated
from riskcore.study.study import Study

_MORE_EVENTS = 1.25  # times those predicted
_AS_IT_IS = Answer("use_file", lambda old: old, value=AS_IT_IS.replace("_", "-"))


def confirmed(study: Study, cohort: Cohort, risk: Floats, answers: Collection[str]) -> list[Doubt]:
    """The questions that `answers` close. Any other is raised, unless training's answer covers it."""
    settings = study.settings
    table, name = cohort.table, cohort.question.outcome
    kept = rows_kept(table, [])[0]
    blank = kept & (table.frame[name].isna() & table.texts(name).isna()).to_numpy()
    doubts = [*of_outcome.of_blanks(cohort, settings, blank, kept)]
    doubts += of_outcome.of_filled_blanks(cohort, settings, kept)
    doubts += _of_sampling(study, cohort, risk)
    doubts += of_follow_up.of_times(cohort, settings)
    doubts += [*of_dates.of_far_dates(table, settings), *of_dates.of_partial_ends(cohort, settings)]
    patient = cohort.question.patient or next(filter(is_patient_name, table.sources), None)
    if patient and not settings.preparation.visits:
        patients = group_codes(table.texts(patient).iloc[cohort.rows], len(cohort))
        if patients is not None:
            doubts += filter(None, [of_rows.of_repeats(cohort, settings, patient, patients)])
    found = (each.found for each in doubts if each.is_open)
    asked = [Doubt(replace(each, values=each.values | {"new": 1}), (_AS_IT_IS,)) for each in found]
    if waiting := [each for each in asked if each.typed(_AS_IT_IS) not in answers]:
        raise Unanswered(waiting)
    return [replace(each, given=_AS_IT_IS.kind) for each in asked]


def _of_sampling(study: Study, cohort: Cohort, risk: Floats) -> list[Doubt]:
    """The signs of a case-control sample matter only if the file has more events than were predicted."""
    question = cohort.question
    rate = cohort.rate(question.axis[0])
    known = risk[~np.isnan(risk)]  # a published model may give none
    if question.is_sampled or (known.size and rate <= _MORE_EVENTS * known.mean()):
        return []
    found = looks_sampled(cohort)
    weight = study.question.weight  # if the file has it, the user has chosen to do without
    sampled = study.question.prevalence or (weight and not has_column(cohort.table, weight))
    if sampled and study.resembles_the_sample(rate):
        found = [Notice("looks_sampled", question.outcome, values={"share": rate})]
    return [stated(each, study.settings, kinds=["not_sampled"]) for each in found]
