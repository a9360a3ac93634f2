"""Signs that rows are not separate patients, each seen at the moment of prediction."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from riskcore.arrays import Ints
from riskcore.cohort.cohort import Cohort
from riskcore.cohort.design import odd_weights
from riskcore.cohort.unusable import IDENTIFIER, is_identifier_name
from riskcore.notices import Notice
from riskcore.preparation.further import Timed
from riskcore.preparation.steps import Preparation
from riskcore.reading.units import in_unit
from riskcore.stats.outcome import TimeToEvent
from riskcore.stats.percentiles import FEWEST_PATIENTS
from riskcore.stats.splitting import group_codes

_ALIKE = 0.95  # of the patients with several rows, this share repeats one outcome


def check_rows(cohort: Cohort, preparation: Preparation) -> Iterator[Notice]:
    yield from cohort.losses
    yield from odd_weights(cohort.question.weight, cohort.outcome.sampling)
    patient = cohort.question.patient
    if visits := preparation.visits:
        if visits.at == "last":
            yield Notice("last_visit")
        elif visits.landmark and not cohort.question.time:
            yield Notice("landmark_untimed")
    else:
        yield from _visits(cohort)
    if patient and (blank := int(cohort.column(patient).isna().sum())):
        yield Notice("blank_patients", patient, blank)
    yield from _repeats(cohort)
    yield from _windows(cohort, preparation)


def _visits(cohort: Cohort) -> Iterator[Notice]:
    if cohort.groups is not None:
        yield from _repeated_outcome(cohort, str(cohort.question.patient), cohort.groups)
        return
    for name in cohort.table.sources:
        if cohort.left_out.get(name) == IDENTIFIER or is_identifier_name(name):
            texts = cohort.table.texts(name).iloc[cohort.rows]
            patients = group_codes(texts, len(texts))
            if patients is not None and (found := _repeated_outcome(cohort, name, patients)):
                yield from found
                return


def _repeated_outcome(cohort: Cohort, name: str, patients: Ints) -> list[Notice]:
    """Tells visits from new admissions, whose outcomes would sometimes differ."""
    outcome = cohort.outcome
    sizes = np.bincount(patients)
    if (several := sizes > 1).sum() < FEWEST_PATIENTS:
        return []
    time = outcome.time if isinstance(outcome, TimeToEvent) else np.zeros(len(patients))
    timed = isinstance(outcome, TimeToEvent)
    rows = pd.DataFrame({"patient": patients, "event": outcome.ended, "time": time})
    own = rows.groupby("patient")
    if timed:  # one follow-up in every row, or one that grows as in start and stop times
        steps = own.time.diff().groupby(patients)
        alike = (steps.min() >= 0).to_numpy() & (
            (steps.max() == 0) | (own.event.sum() <= 1)
        ).to_numpy()
    else:
        alike = (own.event.nunique() == 1).to_numpy()
    # Two rows without a rare event are alike by chance, so only patients with the event can tell.
    telling = several & own.event.any().to_numpy()
    if telling.sum() < FEWEST_PATIENTS or alike[telling].mean() < _ALIKE:
        return []
    first = (
        rows.sort_values(["event", "time"]).drop_duplicates("patient", keep="last").index.to_numpy()
    )
    horizon = cohort.question.axis[0]
    once = outcome.take(first)
    values: dict[str, str | int | float | tuple[str, ...]] = {
        "what": "outcome and follow-up" if timed else "outcome",
        "by_row": cohort.rate(horizon),
        "by_patient": once.rate(horizon),
    }
    return [Notice("repeated_visits", name, len(patients) - len(first), values)]


def _windows(cohort: Cohort, preparation: Preparation) -> Iterator[Notice]:
    unit = cohort.question.time_unit
    landmark = preparation.visits.landmark if preparation.visits else None
    for step, joined in zip(preparation.further, cohort.table.cells.joined, strict=True):
        if not (isinstance(step, Timed) and step.until and isinstance(cohort.outcome, TimeToEvent)):
            continue
        # Where neither has a unit, they are taken to have the same.
        end = in_unit(step.until, joined.time_unit or unit, unit)
        if end is not None and landmark is not None and end > landmark:
            yield Notice("window_past_landmark", values={"table": step.table})
        elif end and landmark is None and (early := int((cohort.outcome.time <= end).sum())):
            yield Notice("ends_in_window", None, early, {"table": step.table, "end": end})


def _repeats(cohort: Cohort) -> Iterator[Notice]:
    if cohort.groups is not None:
        return
    repeated_patients = False
    for name, reason in cohort.left_out.items():
        if reason == IDENTIFIER and (
            extra := int(cohort.table.texts(name).iloc[cohort.rows].dropna().duplicated().sum())
        ):
            repeated_patients = True
            yield Notice("repeated_patients", name, extra)
    rows = pd.util.hash_pandas_object(
        pd.concat([cohort.frame, pd.Series(cohort.outcome.event)], axis=1), index=False
    )
    # With few measurements, different patients are often alike by chance.
    measured = [name for name in cohort.predictors if cohort.frame[name].iloc[:2000].nunique() > 20]
    copies = int((rows.duplicated().to_numpy() & (cohort.frame[measured].count(axis=1) >= 3)).sum())
    if copies and not repeated_patients:
        yield Notice("many_copies" if copies > 0.02 * len(cohort) else "few_copies", count=copies)
