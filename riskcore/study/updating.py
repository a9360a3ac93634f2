"""Recalibrating a study, and setting an updated study against the one before it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from riskcore.arrays import Floats
from riskcore.cohort.cohort import Cohort
from riskcore.errors import InputError
from riskcore.inputs.table import Table
from riskcore.models.protocol import Risks
from riskcore.models.registry import MODELS
from riskcore.notices import Notice
from riskcore.reading.files import cells_of
from riskcore.stats.links import Recalibration, never_falling
from riskcore.stats.outcome import Outcome, TimeToEvent
from riskcore.study.gates import build_gate
from riskcore.study.study import Answering, Study, Update
from riskcore.validation.calibration import calibration_slope, fit_recalibration
from riskcore.validation.observed import Observed
from riskcore.validation.performance import score_models
from riskcore.validation.resampling import cross_validation

_FOLDS = 5


@dataclass(frozen=True)
class Patients:
    """The patients that a recalibrated study's gate was planned on, as converted values."""

    values: pd.DataFrame  # the predictors, and any identifier and subgroups
    outcome: Outcome
    held_out: Risks

    def cohort(self, study: Study) -> Cohort:
        return cohort_of(study, self.values, self.outcome)


@dataclass(frozen=True)
class Recalibrated:
    study: Study
    patients: Patients


def with_outcome_columns(study: Study, values: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
    """Writes outcomes in the training file's columns, with one value for each kind of outcome."""
    question = study.question
    words = np.array([study.no_event, question.events[0], *question.competing[:1]])
    columns: dict[str, Any] = {question.outcome: words[outcome.event + 2 * outcome.prevented]}
    if question.time and isinstance(outcome, TimeToEvent):
        columns[question.time] = outcome.time
    return values.assign(**columns)


def cohort_of(study: Study, values: pd.DataFrame, outcome: Outcome) -> Cohort:
    question = study.question
    frame = with_outcome_columns(study, values, outcome)
    asked = replace(
        question,
        patient=question.patient if question.patient in frame else None,
        site=None,
        date=None,
        score=None,
        prevalence=None,
        weight=None,
        subgroups=tuple(name for name in question.subgroups if name in frame),
    )
    return Cohort(
        Table(cells_of(frame, converted=True), {}, frame),
        asked,
        np.arange(len(frame)),
        outcome,
        (Notice("analysed", count=len(frame)),),
        tuple(study.scorer.predictors),
    )


def at_threshold(study: Study, threshold: float | None) -> Study:
    """Changes the settings alone. A chosen target goes, because the threshold sets the scale of errors."""
    if threshold in (None, study.gate.plan.threshold):
        return study
    question = replace(study.settings.question, threshold=threshold)
    return replace(study, settings=replace(study.settings, question=question, gate_target=None))


def recalibrate(
    study: Study, cohort: Cohort, source: str, slope: bool, threshold: float | None = None
) -> Recalibrated:
    """Makes a study whose risks match these patients' event rate and, with `slope`, their spread.

    Its gates and its evidence come from risks whose recalibration never saw the patient.
    """
    observed = [Observed(cohort.outcome, each, cohort.groups) for each in study.question.axis]
    for each in observed:
        if each.problem:
            raise InputError(f"The models cannot be recalibrated: {each.problem}.")
    asked = at_threshold(study, threshold)
    steps = {}
    held_out = {}
    for model in study.models:
        risks = study.scorer.risk(model, cohort.frame).T
        fitted = [_fit(each, risk, slope) for each, risk in zip(observed, risks, strict=True)]
        if not (found := [step for step in fitted if step]) or len(found) < len(fitted):
            raise InputError(
                f"No rising slope can be fitted for {MODELS[model].in_a_sentence} on these patients. "
                "Recalibrate the intercept alone, or train again."
            )
        earlier = study.recalibration.get(model)
        steps[model] = tuple(map(Recalibration.then, earlier, found) if earlier else found)
        crossed = [
            _cross_fitted(each, risk, slope, study.settings.seed)
            for each, risk in zip(observed, risks, strict=True)
        ]
        held_out[model] = never_falling(np.column_stack(crossed), study.question.axis)
    gates = {
        model: build_gate(
            cohort,
            held_out[model][:, 0],
            threshold or gate.plan.threshold,
            gate.plan.chosen_target if asked is study else None,
            study.settings.seed,
        )
        for model, gate in study.gates.items()
    }
    new = replace(
        asked,
        key="",
        gates=gates,
        recalibration=steps,
        recalibrated_on=Notice(
            "with_slope" if slope else "with_intercept",
            count=len(cohort),
            values={"source": source},
        ),
        external=tuple(replace(each, before_recalibration=True) for each in study.external),
    )
    new = replace(new, update=compare(study, new, cohort, held_out))
    return Recalibrated(new, _patients(study, cohort, held_out))


def _fit(observed: Observed, risk: Floats, slope: bool) -> Recalibration | None:
    steepness = calibration_slope(observed, risk).value if slope and np.ptp(risk) else 1.0
    return fit_recalibration(observed, risk, float(steepness)) if steepness > 0 else None


def _cross_fitted(observed: Observed, risk: Floats, slope: bool, seed: int) -> Floats:
    """Where the other folds give no slope they give the intercept, and where not even that, nothing."""
    crossed = risk.copy()
    for fold in cross_validation(observed, _FOLDS, seed):
        rest = Observed(observed.outcome.take(fold.train), observed.horizon, fewest=1)
        known = risk[fold.train]
        if not rest.problem and (step := _fit(rest, known, slope) or _fit(rest, known, False)):
            crossed[fold.test] = step.apply(risk[fold.test])
    return crossed


def _patients(study: Study, cohort: Cohort, held_out: Risks) -> Patients:
    question = cohort.question
    table = cohort.table
    values = {name: cohort.column(name) for name in (*cohort.predictors, *question.subgroups)}
    for name in (question.patient, study.identifier):
        if name and name in table.sources and name not in values:
            values = {name: table.texts(name).iloc[cohort.rows].reset_index(drop=True)} | values
        elif name and name in table.frame:
            values = {name: cohort.column(name)} | values
    return Patients(pd.DataFrame(values), cohort.outcome, held_out)


def answering(study: Study, model: str, cohort: Cohort, risk: Floats) -> Answering:
    """Whom a model's gate refers, with no pause and no random check."""
    plan = study.gates[model].plan
    scorer = replace(study.scorer, deciding=model)
    doubtful = scorer.score(cells_of(cohort.frame, converted=True)).reason == "check_input"
    decision, _ = plan.decide(risk[:, 0], doubtful=doubtful)
    return Answering(plan.approved, float((cohort.outcome.share * (decision == "refer")).mean()))


def compare(old: Study, new: Study, cohort: Cohort, held_out: Risks) -> Update:
    """Sets an earlier study's risks for these patients beside their held-out risks under a new one."""
    before = old.scorer.score(cells_of(cohort.frame, converted=True)).risks
    observed = Observed(cohort.outcome, cohort.question.axis[0], cohort.groups)
    sides = ((old, before), (new, held_out))
    was, now = (
        score_models(
            observed, {key: [risks[key][:, 0]] for key in each.models}, each.gate.plan.threshold
        )
        for each, risks in sides
    )
    answered, answers = (
        {key: answering(each, key, cohort, risks[key]) for key in each.models}
        for each, risks in sides
    )
    return Update(tuple(map(cohort.rate, cohort.question.axis)), was, now, answered, answers)
