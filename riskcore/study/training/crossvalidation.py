"""Every fit of a training run, and the risks that each gives to the patients whom it has not seen."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from riskcore.arrays import Floats, Ints
from riskcore.cohort.cohort import Cohort
from riskcore.cohort.excluded_columns import words_of
from riskcore.errors import InputError
from riskcore.inputs.values import as_numbers
from riskcore.models.modular.kind import MODULAR
from riskcore.models.protocol import Fits, Models, NamesColumns, Risks
from riskcore.models.sample import Sample
from riskcore.models.training_set import TrainingSet
from riskcore.notices import Notice
from riskcore.stats.outcome import Outcome
from riskcore.study.evidence.description import Description
from riskcore.study.evidence.standard_errors import StandardErrors, standard_errors
from riskcore.study.settings import Settings
from riskcore.study.training.duration import memory_of_a_fit
from riskcore.study.training.measuring import (
    BLIND,
    LATER,
    SITES,
    Validation,
    measured,
    repeat_key,
    sites_of,
    splits_of,
)
from riskcore.study.training.predictor_selection import (
    chosen_for,
    risks_by_size,
    summarise_choice,
)
from riskcore.validation.observed import Observed
from riskcore.validation.profile import Profile
from riskcore.validation.resampling import (
    Division,
    default_repeats,
    earlier_and_later,
)
from riskcore.validation.running import run_all

Progress = Callable[[float, str], None]  # the share done, and what is being done

_Stage = tuple[str, int]  # the test, which is "" for cross-validation, and the repeat

_FINAL = ("final", 0)
_USUAL_SUBGROUPS = ("sex", "gender", "age", "race", "ethnicity")


@dataclass(frozen=True)
class _Task:
    purpose: str
    split: Division
    settings: Settings
    required: bool = True
    by_size: bool = False  # whether to try other numbers of predictors too
    profile: Profile | None = None  # with it, the standard errors are wanted too
    fits: Fits = field(init=False)  # for other processes, whose registry may differ

    def __post_init__(self) -> None:
        object.__setattr__(self, "fits", self.settings.fits)


@dataclass(frozen=True)
class _Fitted:
    models: Models
    risks: Risks  # of the test patients
    chosen: list[str]
    by_size: Floats | None
    errors: StandardErrors | None


def fit_models(patients: TrainingSet, settings: Settings, fits: Fits) -> tuple[Models, list[str]]:
    """Every step that learns from patients: the choice of predictors, and then each model."""
    chosen = chosen_for(patients, settings)
    few = patients.only(chosen)
    models = {}
    for key, fit in fits.items():
        options = settings.options[key]
        own = patients if isinstance(options, NamesColumns) else few
        models[key] = fit(own, options, settings.seed)
    return models, chosen


def _fit_and_predict(
    frame: pd.DataFrame, outcome: Outcome, groups: Ints | None, task: _Task
) -> _Fitted | Notice:
    settings, train, test = task.settings, task.split.train, task.split.test
    try:
        if not train.any():
            raise InputError("No patient is left to train on.")
        outcome, groups = outcome.take(train), None if groups is None else groups[train]
        samples = [Sample.of(outcome, horizon, groups=groups) for horizon in settings.question.axis]
        patients = TrainingSet(
            frame if train.all() else frame[train], samples, settings.learn_missing
        )
        models, chosen = fit_models(patients, settings, task.fits)
    except InputError as error:
        if task.required:
            raise
        return Notice("skipped", values={"analysis": task.purpose, "error": str(error)})
    tested = frame[test]
    risks = {key: model.predict(tested) for key, model in models.items() if len(tested)}
    curve = risks_by_size(patients, tested, chosen, settings) if task.by_size else None
    errors = None
    if task.profile:
        errors = standard_errors(patients, chosen, models, task.profile, settings)
    return _Fitted(models, risks, chosen, curve, errors)


def fit_and_validate(
    cohort: Cohort, settings: Settings, description: Description, progress: Progress
) -> tuple[Models, StandardErrors, Validation, Risks]:
    """Fits the final models and validates them. It also returns the held-out risks."""
    question = cohort.question
    repeats = settings.repeats or default_repeats(len(cohort))
    splits = splits_of(cohort, settings.folds, repeats, settings.seed)
    by_date = earlier_and_later(moments(cohort), cohort.groups) if question.date else None
    plan = _plan(cohort, settings, splits, description, by_date)
    fitted, held_out, skipped = _run(
        cohort, plan, memory_of_a_fit(cohort, description.profile), progress
    )

    progress(0.95, "Measuring performance")
    if question.date and not by_date:
        skipped.append(Notice("one_date", question.date))
    final = fitted[_FINAL][0]
    in_folds = [each for repeat in range(repeats) for each in fitted["", repeat]]
    selection = None
    if settings.max_predictors:
        observed = Observed(cohort.outcome, question.axis[0], cohort.groups)
        by_size = zip(splits[0], fitted["", 0], strict=True)
        curves = [(fold.test, each.by_size) for fold, each in by_size if each.by_size is not None]
        candidates, chosen = len(cohort.predictors), [each.chosen for each in in_folds]
        selection = summarise_choice(observed, settings, candidates, final.chosen, chosen, curves)
    recurrence = _recurrence(final.models, [each.models for each in in_folds])
    run = Validation.unmeasured(settings.folds, repeats)
    run = replace(run, recurrence=recurrence, skipped=tuple(skipped), selection=selection)
    subgroups, threshold = subgroup_columns(cohort), cohort.threshold
    run = measured(run, cohort, final.models, held_out, threshold, subgroups, settings.seed)
    assert final.errors is not None
    return final.models, final.errors, run, held_out


def _plan(
    cohort: Cohort,
    settings: Settings,
    splits: Sequence[Sequence[Division]],
    description: Description,
    by_date: Division | None,
) -> dict[_Stage, list[_Task]]:
    """Every fit of a run, by its stage."""
    everyone = np.ones(len(cohort), dtype=bool)
    final = _Task("Fitting the models to all patients", Division(everyone, ~everyone), settings)
    plan = {_FINAL: [replace(final, profile=description.profile)]}
    for repeat, folds in enumerate(splits):
        by_size = bool(settings.max_predictors) and not repeat
        tasks = [_Task("Cross-validating", split, settings, by_size=by_size) for split in folds]
        plan["", repeat] = tasks
    also_blind = description.missingness == "learn"
    blind = replace(settings, learn_missing=False)
    for repeat, folds in enumerate(splits if also_blind else ()):  # the same, to be like for like
        purpose = "Cross-validating without missingness"
        plan[BLIND, repeat] = [_Task(purpose, split, blind) for split in folds]
    for name, rows in sites_of(cohort).items():
        split = Division.holding_out(rows, cohort.groups)
        task = _Task(f"Leaving out the site “{name}”", split, settings, False)
        plan.setdefault((SITES, 0), []).append(task)
    if by_date:
        plan[LATER, 0] = [_Task("Testing on the later patients", by_date, settings, False)]
    return plan


def _run(
    cohort: Cohort, plan: dict[_Stage, list[_Task]], memory: float, progress: Progress
) -> tuple[dict[_Stage, list[_Fitted]], Risks, list[Notice]]:
    """Runs every fit, for each stage's models and risks. A patient whom a stage did not test has NaN."""
    queue = [(stage, task) for stage, tasks in plan.items() for task in tasks]
    shape = (len(cohort), len(cohort.question.axis))
    risks: Risks = defaultdict(lambda: np.full(shape, np.nan))
    fitted: dict[_Stage, list[_Fitted]] = {stage: [] for stage in plan}
    fit = partial(_fit_and_predict, cohort.frame, cohort.outcome, cohort.groups)
    skipped: list[Notice] = []
    results = run_all(fit, [task for _, task in queue], memory)
    for done, (stage, task) in enumerate(queue):
        progress(0.05 + 0.9 * done / len(queue), f"{task.purpose} (fit {done + 1} of {len(queue)})")
        result = next(results)
        if isinstance(result, Notice):
            skipped.append(result)
            continue
        fitted[stage].append(result)
        for name, risk in result.risks.items():
            risks[repeat_key(stage[0] + name, stage[1])][task.split.test] = risk
    next(results, None)  # lets joblib finish
    return fitted, dict(risks), skipped


def moments(cohort: Cohort) -> Floats:
    """The date column as numbers, with NaN where it is missing."""
    assert cohort.question.date is not None
    column = cohort.column(cohort.question.date)
    if column.dtype.kind == "M":
        column = (column - column.min()).dt.total_seconds()
    return as_numbers(column)


def subgroup_columns(cohort: Cohort) -> list[str]:
    usual = [name for name in cohort.predictors if words_of(name) in _USUAL_SUBGROUPS]
    return list(cohort.question.subgroups or usual)


def _recurrence(final: Models, folds: list[Models]) -> tuple[float, ...]:
    """For each condition, the share of folds that chose one on the same column, at any cut-point."""

    def identities(models: Models) -> Iterator[tuple[str, object]]:
        for module in MODULAR.among(models).modules:
            for each in module.conditions:
                yield each.column, each.value if isinstance(each.value, str) else each.value is None

    found = [set(identities(models)) for models in folds]
    return tuple(float(np.mean([each in fold for fold in found])) for each in identities(final))
