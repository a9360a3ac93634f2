"""A saved study on another cohort."""

from dataclasses import replace

from riskcore.arrays import Bools
from riskcore.cohort.cohort import Cohort
from riskcore.cohort.design import odd_weights
from riskcore.notices import Notice, of_counts
from riskcore.scoring.scorer import OUTDATED, Scores
from riskcore.study.external.new_cohort import AS_IN_TRAINING, RowChoice, outcome_notices
from riskcore.study.external.overlap import overlap, separateness
from riskcore.study.study import External, Study
from riskcore.study.training.crossvalidation import subgroup_columns
from riskcore.study.training.existing_scores import compare_existing
from riskcore.study.training.published import with_local_threshold
from riskcore.validation.calibration import RECALIBRATION_FOLDS
from riskcore.validation.characteristics import describe_patients, follow_up_of
from riskcore.validation.observed import Observed
from riskcore.validation.performance import score_models
from riskcore.validation.resampling import cross_validation
from riskcore.validation.subgroups import break_down, divide
from riskcore.validation.verdict import judge_chosen

FEW_EVENTS = 100
_TELLING_COMPETING = 10
# A referral over a condition, or for a later visit, is no doubt about the risk.
_NOT_OF_THE_RISK = (OUTDATED, "row_outside_cohort", "limit_not_in_file")
_ROUTINE = (
    "outside_cohort",
    "condition_unchecked",
    "records_used",
    "records_outside",
    "rows_joined",
)


def validate(
    study: Study,
    scores: Scores,
    cohort: Cohort,
    name: str,
    training: Cohort | None = None,
    recalibration: Cohort | None = None,
    rows: RowChoice = AS_IN_TRAINING,
) -> External:
    """`training` and `recalibration` are the patients that the study has learnt from, if at hand."""
    study = with_local_threshold(study, cohort)
    threshold = study.gate.plan.threshold
    performances = []
    for index, horizon in enumerate(study.question.axis):
        repeats = {model: [risk[cohort.rows, index]] for model, risk in scores.risks.items()}
        observed = Observed(cohort.outcome, horizon, cohort.groups)
        performances.append(score_models(observed, repeats, threshold))
    first = performances[0]
    warnings = overlap(study, cohort, training, recalibration)
    separate = "" if warnings else separateness(study, training, recalibration, rows)
    warnings += cohort.losses
    warnings += odd_weights(cohort.question.weight, cohort.outcome.sampling)
    warnings += _unlike_training(study, cohort)
    warnings += [Notice("not_approved")] if study.training and not study.gate.plan.approved else []
    warnings += [replace(s, code="without_risk") for s in cohort.flow if s.code == "lacks_input"]
    if not first.problem and min(first.events, first.patients - first.events) < FEW_EVENTS:
        warnings.append(Notice("few_events", values={"needed": FEW_EVENTS}))
    notes = (scores.notes[row] for row in cohort.rows[scores.reason[cohort.rows] == "check_input"])
    if doubtful := sum(each[0].code not in _NOT_OF_THE_RISK for each in notes):
        warnings.append(Notice("doubtful_validated", count=doubtful))
    for condition in study.settings.preparation.keep:
        said = Notice("condition_unchecked", condition.column, values={"condition": str(condition)})
        if condition not in scores.table.outside:
            warnings.append(said)
        elif outside := int(scores.table.outside[condition][cohort.rows].sum()):
            warnings.append(replace(said, code="condition_off", count=outside))
    beyond = {each.column for each in warnings if each.code == "condition_off"}
    warnings += [
        notice
        for notice in study.scorer.notices(scores, cohort.rows)
        if notice.code not in _ROUTINE
        and (study.training or notice.code != "no_risk")
        and not (notice.code == "coded_otherwise" and notice.column in beyond)
    ]
    warnings += outcome_notices(study, cohort.table, cohort.rows)
    observed = Observed(cohort.outcome, study.question.axis[0], cohort.groups)
    primary = {model: [risk[cohort.rows, 0]] for model, risk in scores.risks.items()}
    folds = cross_validation(observed, RECALIBRATION_FOLDS, study.settings.seed)
    *compared, unscored = compare_existing(cohort, study.models, primary, threshold, [folds])
    existing = tuple(filter(None, compared))
    warnings += unscored
    verdict = judge_chosen(first, study.chosen, study.gate.plan.approved, existing)
    shifts = study.description.profile.shifts(cohort.frame, cohort.outcome.share)
    return External(
        name,
        cohort.flow,
        tuple(performances),
        verdict,
        shifts,
        tuple(warnings),
        notes=_notes(cohort),
        separate=separate,
        existing=existing,
        events=int(cohort.outcome.event.sum()),
        characteristics=describe_patients(cohort, study.description.characteristics),
        follow_up=follow_up_of(cohort.outcome),
        subgroups=tuple(
            break_down(column, parts, observed, primary, threshold)
            for column, parts in _subgroups(study, cohort).items()
        ),
    )


def _subgroups(study: Study, cohort: Cohort) -> dict[str, dict[str, Bools]]:
    """Training's subgroups, at its cut-points, for those columns that this file has."""
    trained = {each.column: each.cuts for each in study.subgroups}
    return {
        name: divide(cohort.column(name), trained.get(name))
        for name in trained or subgroup_columns(cohort)
        if name in cohort.table.frame
    }


def _notes(cohort: Cohort) -> tuple[Notice, ...]:
    question = cohort.question
    notes = of_counts({"with_competing": cohort.outcome.prevented.sum()})
    if question.prevalence:
        notes.append(Notice("weighted_to", values={"prevalence": question.prevalence}))
    if question.weight:
        notes.append(Notice("weighted_by", question.weight))
    return tuple(notes)


def _unlike_training(study: Study, cohort: Cohort) -> list[Notice]:
    """Finds a file that lacks the competing events, or that seems to be sampled and is not weighted."""
    described, outcome = study.description, cohort.outcome
    found = []
    if (competition := described.competition) and not outcome.prevented.any():
        expected = len(cohort) * competition.rates[0]
        found += [Notice("no_competing_here")] if expected >= _TELLING_COMPETING else []
    if outcome.sampling:
        return found
    rate = cohort.rate(study.question.axis[0])
    if study.question.weight:
        found.append(Notice("weights_lacking", study.question.weight))
    elif study.resembles_the_sample(rate):
        usual = study.rates[0]
        found.append(Notice("sampled_like_training", values={"share": rate, "rate": usual}))
    return found


def with_external(study: Study, result: External) -> Study:
    """Keeps a validation with the study, in place of an earlier one of the same cohort."""
    kept = [old for old in study.external if old.name != result.name or old.before_recalibration]
    return replace(study, external=(*kept, result))
