"""What the held-out risks say about the models. It fits none, so it can be done again at any threshold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import methodcaller
from typing import Any

import numpy as np

from riskcore.arrays import Bools, Floats
from riskcore.cohort.cohort import Cohort
from riskcore.models.protocol import Models, Risks
from riskcore.models.registry import BASELINE, MODELS
from riskcore.notices import Notice
from riskcore.study.training.existing_scores import compare_existing
from riskcore.study.training.predictor_selection import Selection
from riskcore.validation.existing_score import ScoreComparison
from riskcore.validation.observed import Observed
from riskcore.validation.performance import Performance, score_models
from riskcore.validation.resampling import Division, cross_validation
from riskcore.validation.running import run_all
from riskcore.validation.subgroups import Breakdown, break_down, by_level, divide, thirds
from riskcore.validation.verdict import Verdict, reach_verdict

MOST_SITES = 30
_BYTES_A_PATIENT = 500  # that measuring needs
# The further tests, whose risks are kept beside those of cross-validation.
BLIND, SITES, LATER = "blind_", "sites_", "later_"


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

    @classmethod
    def unmeasured(cls, folds: int, repeats: int) -> "Validation":
        return cls(folds, repeats, (), Verdict(None, ()), None, (), None, None, None, (), ())

    @property
    def existing(self) -> list[ScoreComparison]:
        return [each for each in (self.published, self.existing_score) if each]

    def rests_on(self, held_out: Risks) -> bool:
        """Whether these are all the risks behind it. Formats 1 and 2 did not keep them all."""
        tests = {BLIND: self.without_missingness, SITES: self.sites, LATER: self.later_patients}
        kept = all(test + BASELINE in held_out for test, result in tests.items() if result)
        return kept and len(repeats_of(held_out, BASELINE)) == self.repeats


def repeat_key(model: str, repeat: int) -> str:
    """The name under which one repeat's risks are kept."""
    return f"{model}_repeat{repeat + 1}" if repeat else model


def repeats_of(held_out: Risks, model: str) -> list[Floats]:
    """Lists a model's held-out risks from each repeat. Format 1 kept the first alone."""
    keys = (repeat_key(model, repeat) for repeat in range(len(held_out)))
    return [held_out[key] for key in keys if key in held_out]


def splits_of(cohort: Cohort, folds: int, repeats: int, seed: int) -> list[list[Division]]:
    """The folds of each repeat."""
    observed = Observed(cohort.outcome, cohort.question.axis[0], cohort.groups)
    return [list(cross_validation(observed, folds, seed + each)) for each in range(repeats)]


def sites_of(cohort: Cohort) -> dict[str, Bools]:
    """The rows of each site that is left out in turn."""
    site = cohort.question.site
    return by_level(cohort.column(site), MOST_SITES) if site else {}


def measured(
    run: Validation,
    cohort: Cohort,
    models: Models,
    held_out: Risks,
    threshold: float,
    subgroups: Sequence[str],
    seed: int,
) -> Validation:
    """Gives a `run` its figures and its verdict, at this threshold."""
    question = cohort.question
    observed = Observed(cohort.outcome, question.axis[0], cohort.groups)
    splits = splits_of(cohort, run.folds, run.repeats, seed)

    def risks(
        test: str = "", horizon: int = 0, rows: Bools | slice = slice(None)
    ) -> dict[str, list[Floats]]:
        return {k: [x[rows, horizon] for x in repeats_of(held_out, test + k)] for k in models}

    def tested(test: str) -> Bools:
        return ~np.isnan(held_out.get(test + BASELINE, np.full((len(cohort), 1), np.nan))[:, 0])

    primary = risks()
    flat = [k for k in models if all(np.ptp(primary[k][0][f.test]) < 1e-12 for f in splits[0])]
    at_each = (Observed(cohort.outcome, at, cohort.groups) for at in question.axis)
    jobs = [
        *(partial(score_models, at, risks("", i), threshold, flat) for i, at in enumerate(at_each)),
        *(_breaking_down(cohort, held_out, name, threshold) for name in subgroups),
    ]
    found: list[Any] = list(run_all(methodcaller("__call__"), jobs, _BYTES_A_PATIENT * len(cohort)))
    performances, parts = tuple(found[: len(question.axis)]), found[len(question.axis) :]
    blind = sites = later = None
    if tested(BLIND).any():
        blind = score_models(observed, risks(BLIND), threshold, curves=False)
    unseen = {name: rows for name, rows in sites_of(cohort).items() if tested(SITES)[rows].all()}
    if question.site and unseen:
        sites = break_down(question.site, unseen, observed, risks(SITES), threshold)
    if (rows := tested(LATER)).any():
        later = score_models(observed.take(rows), risks(LATER, 0, rows), threshold)
    published, score, unscored = compare_existing(cohort, models, primary, threshold, splits)
    existing = [each for each in (published, score) if each]
    return replace(
        run,
        performances=performances,
        verdict=reach_verdict(performances[0], existing, later, sites),
        without_missingness=blind,
        subgroups=tuple(replace(each, cuts=thirds(cohort.column(each.column))) for each in parts),
        sites=sites,
        later_patients=later,
        existing_score=score,
        skipped=(*run.skipped, *(each for each in unscored if each not in run.skipped)),
        published=published,
    )


def by_subgroup(
    cohort: Cohort, held_out: Risks, column: str, threshold: float, horizon: int = 0
) -> Breakdown:
    """Breaks the results down by any column and at any horizon."""
    return _breaking_down(cohort, held_out, column, threshold, horizon)()


def _breaking_down(
    cohort: Cohort, held_out: Risks, column: str, threshold: float, horizon: int = 0
) -> Callable[[], Breakdown]:
    """A job that holds no predictors, so that it is cheap to send to another process."""
    observed = Observed(cohort.outcome, cohort.question.axis[horizon], cohort.groups)
    names = (name for name in MODELS if name in held_out)
    risks = {name: [risk[:, horizon] for risk in repeats_of(held_out, name)] for name in names}
    return partial(break_down, column, divide(cohort.column(column)), observed, risks, threshold)
