"""A saved study on another cohort: validating it, and recalibrating it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from riskcore.cohort.cohort import Cohort, select_patients
from riskcore.cohort.preparation import HAD_EVENT, with_follow_up
from riskcore.cohort.question import find_column
from riskcore.cohort.values import as_levels, match_levels
from riskcore.errors import InputError
from riskcore.reading.table import Table
from riskcore.study.gates import build_gate
from riskcore.study.study import External, Study
from riskcore.validation.calibration import Recalibration, calibration_slope
from riskcore.validation.observed import Observed
from riskcore.validation.performance import score_models
from riskcore.validation.verdict import IN_A_SENTENCE, MODELS, judge_chosen

_FEW_EVENTS = 100
_BEFORE = ", before recalibration"


def has_outcomes(study: Study, table: Table) -> bool:
    outcome = study.question.outcome
    step = study.settings.preparation.follow_up
    if outcome in table.frame:
        return bool(table.frame[outcome].notna().any())
    return outcome == HAD_EVENT and step is not None and step.end in table.frame


def with_outcomes(study: Study, table: Table) -> Table:
    """The table, once it is sure that its outcome is coded as the study's was."""
    question = study.question
    if any(name and name not in table.frame for name in (question.outcome, question.time)):
        table = with_follow_up(table, study.settings.preparation)
    for name in (question.outcome, question.time):
        find_column(table, name or question.outcome)
    known = study.cohort.outcome_values
    (_, levels) = as_levels(table.frame[question.outcome])
    matches = match_levels(pd.Series(levels, dtype="str"), known)
    if strange := [
        level for level, match in zip(levels, matches, strict=True) if match == len(known)
    ]:
        raise InputError(
            f"“{question.outcome}” holds {_quoted(strange[:5])}, but in training it held "
            f"{_quoted(list(known))}. "
            "Recode it, so that no event is miscounted."
        )
    return table


def _quoted(values: list[str]) -> str:
    return ", ".join(f"“{value[:40]}”" for value in values)


def new_cohort(study: Study, table: Table) -> Cohort:
    """From a table that was read with the study's `reading`."""
    table = with_outcomes(study, table)
    question = study.question
    preparation = study.settings.preparation
    predictors = tuple(study.predictors_of(table).columns)
    patient = question.patient if question.patient in table.frame else None
    subgroups = tuple(name for name in question.subgroups if name in table.frame)
    asked = replace(
        question, patient=patient, site=None, date=None, score=None, subgroups=subgroups
    )
    keep = tuple(condition for condition in preparation.keep if condition.column in table.frame)
    return replace(
        select_patients(table, asked, replace(preparation, keep=keep)), predictors=predictors
    )


def validate(study: Study, cohort: Cohort, name: str) -> External:
    risks = study.risks(cohort.frame)
    performances = []
    for index, horizon in enumerate(study.question.axis):
        repeats = {model: [risk[:, index]] for model, risk in risks.items()}
        observed = Observed(cohort.outcome, horizon, cohort.groups)
        performances.append(score_models(observed, repeats, study.performance.threshold))
    first = performances[0]
    warnings = []
    if not first.problem and min(first.events, first.patients - first.events) < _FEW_EVENTS:
        warnings.append(
            f"A validation needs about {_FEW_EVENTS} patients with the event and as many without, "
            "so these results are rough."
        )
    warnings += [
        f"The models were built only on patients with {condition}, but this file lacks that column."
        for condition in study.settings.preparation.keep
        if condition.column not in cohort.table.frame
    ]
    analysed = cohort.table.frame[list(cohort.predictors)].iloc[cohort.rows]
    warnings += study.remarks().add(cohort.table, analysed).sentences()
    verdict = judge_chosen(first, study.chosen)
    shifts = study.cohort.profile.shifts(cohort.frame)
    return External(name, cohort.flow, tuple(performances), verdict, shifts, tuple(warnings))


def with_external(study: Study, result: External) -> Study:
    return replace(
        study, external=(*(old for old in study.external if old.name != result.name), result)
    )


def recalibrate(study: Study, cohort: Cohort, source: str, slope: bool) -> Study:
    """A new study whose risks match these patients' event rate and, with `slope`, their spread."""
    risks = study.risks(cohort.frame)
    steps = {}
    for model in MODELS:
        fitted = []
        for index, horizon in enumerate(study.question.axis):
            observed = Observed(cohort.outcome, horizon, cohort.groups)
            risk = risks[model][:, index]
            if observed.problem:
                raise InputError(f"The models cannot be recalibrated: {observed.problem}.")
            steepness = calibration_slope(observed, risk).value if slope and np.ptp(risk) else 1.0
            if not steepness > 0:
                raise InputError(
                    f"No rising slope can be fitted for {IN_A_SENTENCE[model]} on these patients. "
                    "Recalibrate the intercept alone, or train again."
                )
            step = Recalibration.fit(observed, risk, float(steepness))
            fitted.append(
                study.recalibration[model][index].then(step) if study.recalibration else step
            )
        steps[model] = tuple(fitted)
    said = f"{source} ({len(cohort):,} patients; {'intercept and slope' if slope else 'intercept'})"
    settings = replace(study.settings, gate_target=None)
    earlier = tuple(
        replace(each, name=each.name.removesuffix(_BEFORE) + _BEFORE) for each in study.external
    )
    new = replace(
        study,
        key="",
        settings=settings,
        recalibration=steps,
        recalibrated_on=said,
        external=earlier,
    )
    threshold = study.performance.threshold
    seed = study.settings.seed
    gates = {
        m: build_gate(cohort, risk[:, 0], threshold, None, seed)
        for m, risk in new.risks(cohort.frame).items()
    }
    return replace(new, gates=gates)
