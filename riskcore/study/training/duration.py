"""How long training will take, roughly, from the size of the cohort alone."""

import math
from typing import Any

from riskcore.cohort.cohort import Cohort
from riskcore.models.basis import MOST_TERMS, dense_width
from riskcore.models.points.kind import POINTS
from riskcore.models.specified.kind import SPECIFIED
from riskcore.models.tops.kind import TOPS
from riskcore.notices import Notice
from riskcore.study.evidence.description import Description
from riskcore.study.settings import Settings
from riskcore.study.training.crossvalidation import MOST_SITES
from riskcore.validation.resampling import default_repeats

_LONG = 60  # seconds


def fits_of(cohort: Cohort, settings: Settings, description: Description) -> int:
    """How often training fits each model."""
    question = cohort.question
    rounds = (settings.repeats or default_repeats(len(cohort))) * (
        1 + (description.missingness == "learn")
    )
    sites = min(cohort.column(question.site).nunique(), MOST_SITES) if question.site else 0
    return 1 + rounds * settings.folds + sites + bool(question.date)


def duration_notice(
    cohort: Cohort, settings: Settings, description: Description, resamples: int = 0
) -> Notice | None:
    """Says what to expect of a long run. The range allows for faster and slower machines."""
    fits = fits_of(cohort, settings, description) + resamples
    seconds = fits * _seconds_a_fit(cohort, settings, description)
    if seconds < _LONG:
        return None
    values: dict[str, Any] = {
        "fits": fits,
        "predictors": len(cohort.predictors),
        "least": max(round(seconds / 120), 1),
        "most": math.ceil(seconds / 20),
    }
    return Notice("long_run", count=len(cohort), values=values)


def _seconds_a_fit(cohort: Cohort, settings: Settings, description: Description) -> float:
    """For all the models. The usual three's constants were fitted to one core's times on 17 tables."""
    patients = len(cohort)
    terms = min(dense_width(description.profile.encoding), MOST_TERMS)
    reading = len(cohort.predictors) * (4.7e-3 + 2.2e-7 * patients)
    solving = 6.6e-7 * min(patients, 60_000) * terms + 5.7e-10 * terms**3
    tops = settings.of(TOPS)
    trees = 1 + 0.5 * (tops.n_trees - 1) + 15 * tops.boosting + 3 * (tops.method == "published")
    usual = 0.16 + reading + solving * len(cohort.question.axis)
    # A points score and the choice of predictors each fit one more additive model, and search on it.
    further = 0.5 * (POINTS.key in settings.kinds) + 0.5 * bool(settings.max_predictors)
    named = set(settings.of(SPECIFIED).columns)
    gaps = sum(any(each.missing) for each in description.characteristics if each.column in named)
    return usual * (0.55 + 0.45 * trees + further) + gaps * (0.2 + 4.3e-5 * patients)
