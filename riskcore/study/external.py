"""A saved study on another cohort: validating it, and recalibrating it."""

from dataclasses import replace

import numpy as np

from riskcore.cohort.cohort import Cohort
from riskcore.errors import InputError
from riskcore.models.registry import MODELS
from riskcore.notices import Notice
from riskcore.scoring.scorer import Scores
from riskcore.study.gates import build_gate
from riskcore.study.new_cohort import outcome_notices
from riskcore.study.study import External, Study
from riskcore.validation.calibration import calibration_slope, fit_recalibration
from riskcore.validation.observed import Observed
from riskcore.validation.performance import score_models
from riskcore.validation.verdict import judge_chosen

_FEW_EVENTS = 100


def validate(study: Study, scores: Scores, cohort: Cohort, name: str) -> External:
    performances = []
    for index, horizon in enumerate(study.question.axis):
        repeats = {model: [risk[cohort.rows, index]] for model, risk in scores.risks.items()}
        observed = Observed(cohort.outcome, horizon, cohort.groups)
        performances.append(score_models(observed, repeats, study.performance.threshold))
    first = performances[0]
    warnings = []
    if not first.problem and min(first.events, first.patients - first.events) < _FEW_EVENTS:
        warnings.append(Notice("few_events", values={"needed": _FEW_EVENTS}))
    if doubtful := int((scores.reason[cohort.rows] == "check_input").sum()):
        warnings.append(Notice("doubtful_validated", count=doubtful))
    warnings += [
        Notice("condition_unchecked", condition.column, values={"condition": str(condition)})
        for condition in study.settings.preparation.keep
        if condition not in cohort.table.outside
    ]
    warnings += [notice for notice in scores.notices if notice.code != "outside_cohort"]
    warnings += outcome_notices(study, cohort.table)
    verdict = judge_chosen(first, study.chosen)
    shifts = study.description.profile.shifts(cohort.frame)
    return External(name, cohort.flow, tuple(performances), verdict, shifts, tuple(warnings))


def with_external(study: Study, result: External) -> Study:
    return replace(
        study,
        external=(
            *(old for old in study.external if old.name != result.name or old.before_recalibration),
            result,
        ),
    )


def recalibrate(study: Study, cohort: Cohort, source: str, slope: bool) -> Study:
    """Makes a study whose risks match these patients' event rate and, with `slope`, their spread."""
    steps = {}
    for model in study.models:
        risks = study.scorer.risk(model, cohort.frame)
        fitted = []
        for index, horizon in enumerate(study.question.axis):
            observed = Observed(cohort.outcome, horizon, cohort.groups)
            risk = risks[:, index]
            if observed.problem:
                raise InputError(f"The models cannot be recalibrated: {observed.problem}.")
            steepness = calibration_slope(observed, risk).value if slope and np.ptp(risk) else 1.0
            if not steepness > 0:
                raise InputError(
                    f"No rising slope can be fitted for {MODELS[model].in_a_sentence} on these patients. "
                    "Recalibrate the intercept alone, or train again."
                )
            step = fit_recalibration(observed, risk, float(steepness))
            fitted.append(
                study.recalibration[model][index].then(step) if study.recalibration else step
            )
        steps[model] = tuple(fitted)
    said = Notice(
        "with_slope" if slope else "with_intercept", count=len(cohort), values={"source": source}
    )
    settings = replace(study.settings, gate_target=None)
    earlier = tuple(replace(each, before_recalibration=True) for each in study.external)
    new = replace(
        study, settings=settings, recalibration=steps, recalibrated_on=said, external=earlier
    )
    threshold = study.performance.threshold
    seed = study.settings.seed
    gates = {
        model: build_gate(cohort, new.scorer.risk(model, cohort.frame)[:, 0], threshold, None, seed)
        for model in study.models
    }
    return replace(new, key="", gates=gates)
