"""Every fit of a training run, and what the held-out patients say about the models."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Floats, Ints
from riskcore.cohort.cohort import Cohort
from riskcore.cohort.excluded_columns import words_of
from riskcore.errors import InputError
from riskcore.inputs.values import as_numbers
from riskcore.models.modular.kind import MODULAR
from riskcore.models.protocol import ModelKind, Models, NamesColumns, Risks
from riskcore.models.registry import BASELINE, MODELS
from riskcore.models.sample import Sample
from riskcore.notices import Notice
from riskcore.stats.outcome import Outcome
from riskcore.study.settings import Settings
from riskcore.study.training.existing_scores import compare_existing
from riskcore.study.training.predictor_selection import (
    Selection,
    chosen_for,
    risks_by_size,
    summarise_choice,
)
from riskcore.validation.existing_score import ScoreComparison
from riskcore.validation.observed import Observed
from riskcore.validation.performance import Performance, Repeats, score_models
from riskcore.validation.resampling import (
    Division,
    cross_validation,
    default_repeats,
    earlier_and_later,
    run_all,
)
from riskcore.validation.subgroups import Breakdown, break_down, by_level, divide, thirds
from riskcore.validation.verdict import Verdict, reach_verdict

Progress = Callable[[float, str], None]  # the share done, and what is being done

MOST_SITES = 30
_USUAL_SUBGROUPS = ("sex", "gender", "age", "race", "ethnicity")


@dataclass(frozen=True)
class Validation:
    folds: int
    repeats: int
    performances: tuple[Performance, ...]  # one a horizon; all else is at the primary one
    verdict: Verdict
    without_missingness: Performance | None
    subgroups: tuple[Breakdown, ...]
    sites: Breakdown | None  # each scored by models that never saw it
    later_patients: Performance | None
    existing_score: ScoreComparison | None
    recurrence: tuple[float, ...]  # for each condition, the share of folds that found its like
    skipped: tuple[Notice, ...]  # analyses that could not be done, and why
    published: ScoreComparison | None = None
    selection: Selection | None = None

    @property
    def existing(self) -> list[ScoreComparison]:
        return [each for each in (self.published, self.existing_score) if each]


@dataclass(frozen=True)
class _Task:
    purpose: str
    split: Division
    settings: Settings
    required: bool = True
    by_size: bool = False  # whether to try other numbers of predictors too
    kinds: dict[str, ModelKind[Any, Any]] = field(init=False)  # for other processes

    def __post_init__(self) -> None:
        object.__setattr__(self, "kinds", self.settings.kinds)


@dataclass(frozen=True)
class _Fitted:
    models: Models
    risks: Risks  # of the test patients
    chosen: list[str]
    by_size: Floats | None


def fit_models(
    patients: pd.DataFrame,
    samples: Sequence[Sample],
    settings: Settings,
    kinds: Mapping[str, ModelKind[Any, Any]],
) -> tuple[Models, list[str]]:
    """Every step that learns from patients: the choice of predictors, and then each model."""
    chosen = chosen_for(patients, samples[0], settings)
    few = patients[chosen] if settings.max_predictors else patients
    models = {}
    for key, kind in kinds.items():
        options = settings.options[key]
        own = patients if isinstance(options, NamesColumns) else few
        models[key] = kind.fit(own, samples, options, settings.learn_missing, settings.seed)
    return models, chosen


def _fit_and_predict(
    frame: pd.DataFrame, outcome: Outcome, groups: Ints | None, task: _Task
) -> _Fitted | Notice:
    settings, train, test = task.settings, task.split.train, task.split.test
    try:
        if not train.any():
            raise InputError("No patient is left to train on.")
        patients = frame if train.all() else frame[train]
        outcome, groups = outcome.take(train), None if groups is None else groups[train]
        samples = [Sample.of(outcome, horizon, groups=groups) for horizon in settings.question.axis]
        models, chosen = fit_models(patients, samples, settings, task.kinds)
    except InputError as error:
        if task.required:
            raise
        return Notice("skipped", values={"analysis": task.purpose, "error": str(error)})
    tested = frame[test]
    risks = {key: model.predict(tested) for key, model in models.items() if len(tested)}
    curve = risks_by_size(patients, samples[0], tested, chosen, settings) if task.by_size else None
    return _Fitted(models, risks, chosen, curve)


def fit_and_validate(
    cohort: Cohort, settings: Settings, also_without_missingness: bool, progress: Progress
) -> tuple[Models, Validation, Risks]:
    """Fits the final models and validates them. It also returns the held-out risks."""
    question = cohort.question
    observed = Observed(cohort.outcome, question.axis[0], cohort.groups)
    repeats = settings.repeats or default_repeats(len(cohort))
    seeds = range(settings.seed, settings.seed + repeats)
    splits = [cross_validation(observed, settings.folds, seed) for seed in seeds]
    sites = by_level(cohort.column(question.site), MOST_SITES) if question.site else {}
    by_date = earlier_and_later(moments(cohort), cohort.groups) if question.date else None
    plan = _plan(cohort, settings, splits, also_without_missingness, sites, by_date)
    fitted, risks, skipped = _run(cohort, plan, progress)

    progress(0.95, "Measuring performance")
    threshold = cohort.threshold
    rounds = [risks[f"repeat {repeat}"] for repeat in range(repeats)]
    in_folds = [models for repeat in range(repeats) for models in fitted[f"repeat {repeat}"]]
    kinds = settings.kinds
    first = [split.test for split in splits[0]]
    flat = [k for k in kinds if all(np.ptp(rounds[0][k][test, 0]) < 1e-12 for test in first)]

    def at(
        horizon: int, held_out: list[Risks], rows: Bools | slice = slice(None)
    ) -> dict[str, list[Floats]]:
        return {name: [each[name][rows, horizon] for each in held_out] for name in kinds}

    def tested(stage: str) -> Bools:
        return ~np.isnan(risks[stage][BASELINE][:, 0])

    performances = []
    for index, horizon in enumerate(question.axis):
        seen = Observed(cohort.outcome, horizon, cohort.groups)
        performances.append(score_models(seen, at(index, rounds), threshold, flat))
    blind_result = site_result = later = selection = None
    if also_without_missingness:
        blind_rounds = [risks[f"blind {repeat}"] for repeat in range(repeats)]
        blind_result = score_models(observed, at(0, blind_rounds), threshold, curves=False)
    sites = {name: rows for name, rows in sites.items() if tested("sites")[rows].all()}
    if question.site and sites:
        site_result = break_down(question.site, sites, observed, at(0, [risks["sites"]]), threshold)
    if by_date and (rows := tested("later")).any():
        later = score_models(observed.take(rows), at(0, [risks["later"]], rows), threshold)
    elif question.date and not by_date:
        skipped.append(Notice("one_date", question.date))
    final, primary = fitted["final"][0], at(0, rounds)
    published, score, unscored = compare_existing(cohort, final.models, primary, threshold, splits)
    if settings.max_predictors:
        by_size = zip(first, fitted["repeat 0"], strict=True)
        curves = [(test, each.by_size) for test, each in by_size if each.by_size is not None]
        candidates, chosen = len(cohort.predictors), [each.chosen for each in in_folds]
        selection = summarise_choice(observed, settings, candidates, final.chosen, chosen, curves)
    existing = [each for each in (published, score) if each]
    validation = Validation(
        folds=settings.folds,
        repeats=repeats,
        performances=tuple(performances),
        verdict=reach_verdict(performances[0], existing, later, site_result),
        without_missingness=blind_result,
        subgroups=tuple(_subgroups(cohort, observed, primary, threshold)),
        sites=site_result,
        later_patients=later,
        existing_score=score,
        recurrence=_recurrence(final.models, [each.models for each in in_folds]),
        skipped=(*skipped, *unscored),
        published=published,
        selection=selection,
    )
    held_out = {_repeat_key(key, n): each[key] for n, each in enumerate(rounds) for key in kinds}
    return final.models, validation, held_out


def _subgroups(
    cohort: Cohort, observed: Observed, risks: Repeats, threshold: float
) -> Iterator[Breakdown]:
    for name in subgroup_columns(cohort):
        column = cohort.column(name)
        found = break_down(name, divide(column), observed, risks, threshold)
        yield replace(found, cuts=thirds(column))


def _plan(
    cohort: Cohort,
    settings: Settings,
    splits: Sequence[Sequence[Division]],
    also_blind: bool,
    sites: dict[str, Bools],
    by_date: Division | None,
) -> dict[str, list[_Task]]:
    """Every fit of a run, by its stage."""
    everyone = np.ones(len(cohort), dtype=bool)
    final = _Task("Fitting the models to all patients", Division(everyone, ~everyone), settings)
    plan = {"final": [final]}
    for repeat, folds in enumerate(splits):
        by_size = bool(settings.max_predictors) and not repeat
        tasks = [_Task("Cross-validating", split, settings, by_size=by_size) for split in folds]
        plan[f"repeat {repeat}"] = tasks
    blind = replace(settings, learn_missing=False)
    for repeat, folds in enumerate(splits if also_blind else ()):  # the same, to be like for like
        purpose = "Cross-validating without missingness"
        plan[f"blind {repeat}"] = [_Task(purpose, split, blind) for split in folds]
    plan["sites"] = []
    for name, rows in sites.items():
        split = Division.holding_out(rows, cohort.groups)
        plan["sites"].append(_Task(f"Leaving out the site “{name}”", split, settings, False))
    if by_date:
        plan["later"] = [_Task("Testing on the later patients", by_date, settings, False)]
    return plan


def _repeat_key(model: str, repeat: int) -> str:
    return f"{model}_repeat{repeat + 1}" if repeat else model


def repeats_of(held_out: Risks, model: str) -> list[Floats]:
    """Lists a model's held-out risks from each repeat. Format 1 kept the first alone."""
    keys = (_repeat_key(model, repeat) for repeat in range(len(held_out)))
    return [held_out[key] for key in keys if key in held_out]


def _run(
    cohort: Cohort, plan: dict[str, list[_Task]], progress: Progress
) -> tuple[dict[str, list[_Fitted]], dict[str, Risks], list[Notice]]:
    """Runs every fit, for each stage's models and risks. A patient whom a stage did not test has NaN."""
    queue = [(stage, task) for stage, tasks in plan.items() for task in tasks]
    shape = (len(cohort), len(cohort.question.axis))
    risks = {stage: {name: np.full(shape, np.nan) for name in queue[0][1].kinds} for stage in plan}
    fitted: dict[str, list[_Fitted]] = {stage: [] for stage in plan}
    fit = partial(_fit_and_predict, cohort.frame, cohort.outcome, cohort.groups)
    skipped: list[Notice] = []
    results = run_all(fit, [task for _, task in queue])
    for done, (stage, task) in enumerate(queue):
        progress(0.05 + 0.9 * done / len(queue), f"{task.purpose} (fit {done + 1} of {len(queue)})")
        result = next(results)
        if isinstance(result, Notice):
            skipped.append(result)
            continue
        fitted[stage].append(result)
        for name, risk in result.risks.items():
            risks[stage][name][task.split.test] = risk
    next(results, None)  # lets joblib finish
    return fitted, risks, skipped


def moments(cohort: Cohort) -> Floats:
    """The date column as numbers, with NaN where it is missing."""
    assert cohort.question.date is not None
    column = cohort.column(cohort.question.date)
    if column.dtype.kind == "M":
        column = (column - column.min()).dt.total_seconds()
    return as_numbers(column)


def by_subgroup(
    cohort: Cohort, held_out: Risks, column: str, threshold: float, horizon: int = 0
) -> Breakdown:
    """Breaks the results down by any column and at any horizon, after training."""
    observed = Observed(cohort.outcome, cohort.question.axis[horizon], cohort.groups)
    names = (name for name in MODELS if name in held_out)
    risks = {name: [risk[:, horizon] for risk in repeats_of(held_out, name)] for name in names}
    return break_down(column, divide(cohort.column(column)), observed, risks, threshold)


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
