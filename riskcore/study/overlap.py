"""Noticing that a validation's patients are ones that the models have learnt from."""

from dataclasses import replace

import numpy as np
import pandas as pd

from riskcore.cohort.cohort import Cohort
from riskcore.notices import Notice, of_counts
from riskcore.stats.sampling import Sampling
from riskcore.study.study import Study

_CHANCE_ERRORS = 3.0


def overlap(
    study: Study, cohort: Cohort, training: Cohort | None, recalibration: Cohort | None
) -> list[Notice]:
    """Compares rows with the earlier patients where they are at hand, and else totals."""
    trained = _shared(cohort, training) if training else 0
    # Patients who only approved a published model left its risks as they were.
    recalibrated = _shared(cohort, recalibration) if recalibration and study.recalibration else 0
    counts = {
        "training_patients": trained or _as_in_training(study, cohort),
        "recalibration_patients": recalibrated or _as_in_recalibration(study, cohort),
    }
    return of_counts(counts)


def _rows(frame: pd.DataFrame) -> pd.Series:
    values = frame.astype(object).where(frame.notna(), None).astype(str)
    return pd.util.hash_pandas_object(values, index=False)


def _shared(cohort: Cohort, earlier: Cohort) -> int:
    rows, known = (
        pd.concat([each.frame, pd.Series(each.outcome.event)], axis=1) for each in (cohort, earlier)
    )
    return shared_rows(rows, known)


def shared_rows(frame: pd.DataFrame, earlier: pd.DataFrame) -> int:
    """Counts the rows that both have, less those that would be alike by chance."""
    known = _rows(earlier)
    chance = (known.duplicated(keep=False).sum() + 1) / (len(known) + 2)
    expected = chance * len(frame)
    found = int(_rows(frame).isin(known).sum())
    if found <= expected + _CHANCE_ERRORS * np.sqrt(expected * (1 - chance)):
        return 0
    return found if chance < 0.05 else round((found - expected) / (1 - chance))


def _as_in_training(study: Study, cohort: Cohort) -> int:
    """Finds the whole training cohort, in any order, among the rows that meet the keep conditions."""
    if not study.is_trained:
        return 0
    described = study.description
    table = study.settings.recipe.apply(cohort.table, ())
    inside = np.ones(len(cohort), dtype=bool)
    for failing in table.outside.values():
        inside &= ~failing[cohort.rows]
    counts = (int(inside.sum()), int(cohort.outcome.event[inside].sum()))
    if counts != (described.patients, described.events):
        return 0
    outcome = cohort.outcome.take(inside)
    if prevalence := study.question.prevalence:
        outcome = replace(outcome, sampling=Sampling.to_prevalence(outcome.event, prevalence))
    weight = outcome.share if study.question.is_sampled else outcome.unweighted.share
    return counts[0] * described.profile.describes(cohort.frame[inside], weight)


def _as_in_recalibration(study: Study, cohort: Cohort) -> int:
    if (update := study.update) is None or len(cohort) != update.after.patients:
        return 0
    same = np.allclose([cohort.rate(each) for each in study.question.axis], update.rates)
    mean = (cohort.outcome.share * study.scorer.risk(study.chosen, cohort.frame)[:, 0]).mean()
    # Recalibration made these patients' mean risk equal to their event rate.
    return len(cohort) * bool(same and np.isclose(mean, update.rates[0], rtol=1e-6))
