"""How much time and memory training will take, roughly, from the size of the cohort alone."""

import math
from typing import Any

from riskcore.cohort.cohort import Cohort
from riskcore.models.basis import MOST_TERMS, dense_width
from riskcore.models.specified.kind import SPECIFIED
from riskcore.models.training_set import most_rows
from riskcore.notices import Notice
from riskcore.study.evidence.description import Description
from riskcore.study.settings import Settings
from riskcore.study.training.measuring import MOST_SITES
from riskcore.validation.profile import Profile
from riskcore.validation.resampling import default_repeats
from riskcore.validation.running import cores_to_use

_LONG = 60  # seconds


def fits_of(cohort: Cohort, settings: Settings, description: Description) -> int:
    """How often training fits each model."""
    question = cohort.question
    rounds = settings.repeats or default_repeats(len(cohort))
    if description.missingness == "learn":
        rounds *= 2
    sites = min(cohort.column(question.site).nunique(), MOST_SITES) if question.site else 0
    return 1 + rounds * settings.folds + sites + bool(question.date)


def duration_notice(
    cohort: Cohort, settings: Settings, description: Description, resamples: int = 0
) -> Notice | None:
    """Says what to expect of a long run. The range allows for faster and slower machines."""
    fits = fits_of(cohort, settings, description) + resamples
    seconds = math.ceil(fits / cores_to_use()) * _seconds_a_fit(cohort, settings, description)
    if seconds < _LONG:
        return None
    values: dict[str, Any] = {
        "fits": fits,
        "predictors": len(cohort.predictors),
        "least": max(round(seconds / 120), 1),
        "most": math.ceil(seconds / 20),
    }
    return Notice("long_run", count=len(cohort), values=values)


def memory_of_a_fit(cohort: Cohort, profile: Profile) -> float:
    """In bytes: several copies of the predictors, and of each horizon's design and its information."""
    rows, terms = _additive_shape(cohort, profile)
    additive = (3 + len(cohort.question.axis)) * (rows + 2 * terms) * terms
    return 8 * (5 * len(cohort) * len(cohort.predictors) + additive)


def _additive_shape(cohort: Cohort, profile: Profile) -> tuple[int, int]:
    """About how many rows and dense columns the additive learner has."""
    encoding = profile.encoding
    return min(len(cohort), most_rows(encoding)), min(dense_width(encoding), MOST_TERMS)


def _seconds_a_fit(cohort: Cohort, settings: Settings, description: Description) -> float:
    """For all the models. The usual three's constants were fitted to one core's times on 17 tables."""
    patients = len(cohort)
    rows, terms = _additive_shape(cohort, description.profile)
    reading = len(cohort.predictors) * (5e-4 + 1.1e-7 * patients)
    solving = 2e-7 * rows * terms + 1.5e-10 * terms**2 * min(terms, rows)
    usual = 0.06 + reading + solving * len(cohort.question.axis)
    effort = sum(kind.effort(settings.of(kind)) for kind in settings.kinds.values())
    if settings.max_predictors:  # choosing fits one more additive model, and searches on it
        effort += 0.5
    named = set(settings.of(SPECIFIED).columns)
    gaps = sum(any(each.missing) for each in description.characteristics if each.column in named)
    return usual * effort + gaps * (0.15 + 3e-5 * patients)
