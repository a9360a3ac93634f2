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
from riskcore.models.published.definition import Definition
from riskcore.models.published.kind import PUBLISHED
from riskcore.models.published.recalibrating import recalibrated_definition
from riskcore.models.registry import MODELS
from riskcore.notices import Notice
from riskcore.sources.files import cells_of
from riskcore.stats.links import Recalibration, never_falling
from riskcore.stats.outcome import Outcome, TimeToEvent
from riskcore.study.evidence.gates import build_gate
from riskcore.study.study import Answering, Study, Update
from riskcore.study.training.published import (
    with_local_patients,
    with_local_threshold,
    with_threshold,
)
from riskcore.validation.calibration import RECALIBRATION_FOLDS, cross_fitted, recalibration_for
from riskcore.validation.observed import Observed
from riskcore.validation.performance import Performance, ranked_as, score_models
from riskcore.validation.resampling import cross_validation

_HOW = {None: "as_published", False: "with_intercept", True: "with_slope"}


@dataclass(frozen=True)
class Patients:
    """The patients that a recalibrated study's gate was planned on, as converted values."""

    values: pd.DataFrame  # the predictors, and any identifier and subgroups
    outcome: Outcome
    held_out: Risks

    def cohort(self, study: Study) -> Cohort:
        """These patients as a cohort for the study's question."""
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
    """Makes a cohort of predictors and outcomes that were stored apart from their file."""
    frame = with_outcome_columns(study, values, outcome)
    table, question = Table(cells_of(frame, converted=True), {}, frame), study.question_for(frame)
    rows, flow = np.arange(len(frame)), (Notice("analysed", count=len(frame)),)
    return Cohort(table, question, rows, outcome, flow, tuple(study.scorer.predictors))


def at_threshold(study: Study, threshold: float | None) -> Study:
    """Changes the settings alone. A chosen target goes, because the threshold sets the scale of errors."""
    if threshold is None:
        return study
    question = study.settings.question.choosing(threshold)
    target = study.settings.gate_target if threshold == study.gate.plan.threshold else None
    return replace(study, settings=replace(study.settings, question=question, gate_target=target))


def published_as_used(study: Study) -> Definition | None:
    """A study's published model, with any recalibration written into it."""
    if steps := study.recalibration.get(PUBLISHED.key):
        return recalibrated_definition(study.model(PUBLISHED), steps, study.rates[0])
    return study.settings.of(PUBLISHED).definition


def at_first_threshold(study: Study, threshold: float | None) -> Study:
    """A published model that awaits approval is judged at any threshold that is given."""
    if threshold is None or not study.awaits_approval:
        return study
    return with_threshold(study, threshold)


def recalibrate(
    study: Study, cohort: Cohort, source: str, slope: bool | None, threshold: float | None = None
) -> Recalibrated:
    """Makes a study whose risks match these patients' event rate and, with `slope`, their spread.

    Its gates and its evidence come from risks whose recalibration never saw the patient. With None,
    a published model keeps its risks, and the patients only say whether it may give decisions.
    """
    if slope is None and not study.awaits_approval:
        raise InputError(
            "Only a published model that has been neither approved nor recalibrated can be approved "
            "as it stands. Recalibrate the intercept, or the slope too."
        )
    study = with_local_threshold(study, cohort)
    asked = at_threshold(study, threshold)
    steps, held_out, gates = {}, {}, {}
    for model, gate in study.gates.items():
        found, held_out[model] = _recalibrated(study, model, cohort, slope)
        if earlier := study.recalibration.get(model):
            found = tuple(map(Recalibration.then, earlier, found)) or earlier
        if found:
            steps[model] = found
        if np.isnan(held_out[model]).all():
            gates[model] = replace(gate, plan=replace(gate.plan, approved=False))
        else:
            risk, at = held_out[model][:, 0], threshold or gate.plan.threshold
            target = gate.plan.chosen_target if at == gate.plan.threshold else None
            gates[model] = build_gate(cohort, risk, at, target, study.settings.seed)
    external = (replace(each, before_recalibration=slope is not None) for each in study.external)
    new = replace(
        with_local_patients(asked, cohort),
        key="",
        gates=gates,
        recalibration=steps,
        recalibrated_on=Notice(_HOW[slope], count=len(cohort), values={"source": source}),
        external=tuple(external),
    )
    # A published model that waited for this now decides. The target was another's.
    if new.chosen != study.chosen:
        new = replace(new, settings=replace(new.settings, gate_target=None))
    update = compare(study, new, cohort, held_out)
    after = {key: ranked_as(x, update.before.models[key]) for key, x in update.after.models.items()}
    new = replace(new, update=replace(update, after=replace(update.after, models=after)))
    return Recalibrated(new, _patients(study, cohort, held_out))


def _recalibrated(
    study: Study, model: str, cohort: Cohort, slope: bool | None
) -> tuple[tuple[Recalibration, ...], Floats]:
    """One model's further step at each horizon, and its held-out risks. Those with no risk keep none."""
    risks = study.scorer.risk(model, cohort.frame).copy()
    scored = ~np.isnan(risks[:, 0])
    inside = cohort if scored.all() else cohort.take(scored)
    observed = [Observed(inside.outcome, each, inside.groups) for each in study.question.axis]
    problem = next(filter(None, (each.problem for each in observed)), "")
    if problem and (scored.all() or model == study.chosen):
        done = "approved" if slope is None else "recalibrated"
        raise InputError(f"The models cannot be {done}: {problem}.")
    if problem or slope is None:
        return (), risks
    pairs = list(zip(observed, risks[scored].T, strict=True))
    found = tuple(filter(None, (recalibration_for(*pair, slope) for pair in pairs)))
    if len(found) < len(pairs):
        raise InputError(
            f"No rising slope can be fitted for {MODELS[model].in_a_sentence} on these patients. "
            "Recalibrate the intercept alone, or train again."
        )
    crossed = []
    for each, risk in pairs:
        folds = cross_validation(each, RECALIBRATION_FOLDS, study.settings.seed)
        crossed.append(cross_fitted(each, risk, slope, folds))
    risks[scored] = never_falling(np.column_stack(crossed), study.question.axis)
    return found, risks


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
    scorer = replace(study.scorer, deciding=model, models={model: study.models[model]})
    doubtful = scorer.score(cells_of(cohort.frame, converted=True)).reason == "check_input"
    decision, _ = plan.decide(risk[:, 0], doubtful=doubtful)
    return Answering(plan.approved, float((cohort.outcome.share * (decision == "refer")).mean()))


def judged(study: Study, cohort: Cohort, risks: Risks) -> tuple[Performance, dict[str, Answering]]:
    """How good these risks are, and whom each model's gate then refers."""
    observed = Observed(cohort.outcome, cohort.question.axis[0], cohort.groups)
    primary = {key: [risks[key][:, 0]] for key in study.models}
    answers = {key: answering(study, key, cohort, risks[key]) for key in study.models}
    return score_models(observed, primary, study.gate.plan.threshold), answers


def compare(old: Study, new: Study, cohort: Cohort, held_out: Risks) -> Update:
    """Sets an earlier study's risks for these patients beside their held-out risks under a new one."""
    old = with_local_threshold(old, cohort)
    before = old.scorer.score(cells_of(cohort.frame, converted=True)).risks
    (was, answered), (now, answers) = judged(old, cohort, before), judged(new, cohort, held_out)
    return Update(tuple(map(cohort.rate, cohort.question.axis)), was, now, answered, answers)
