"""Setting a published model, and a column's existing score, beside a study's other models."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from riskcore.arrays import Floats
from riskcore.cohort.cohort import Cohort
from riskcore.inputs.values import as_numbers
from riskcore.models.protocol import Models
from riskcore.models.published.kind import PUBLISHED
from riskcore.notices import Notice
from riskcore.validation.existing_score import ScoreComparison, compare_with_score
from riskcore.validation.observed import Observed
from riskcore.validation.performance import Repeats
from riskcore.validation.resampling import Division


def compare_existing(
    cohort: Cohort,
    models: Models,
    risks: Repeats,
    threshold: float,
    rounds: Sequence[Sequence[Division]],
) -> tuple[ScoreComparison | None, ScoreComparison | None, list[Notice]]:
    """Gives the published model's comparison, the score's, and what is worth knowing about them."""
    observed = Observed(cohort.outcome, cohort.question.axis[0], cohort.groups)
    ours = {key: each for key, each in risks.items() if key != PUBLISHED.key} or risks
    compare = partial(compare_with_score, observed, ours, threshold=threshold, rounds=rounds)
    published = score = None
    notices = []
    if PUBLISHED.key in risks and PUBLISHED.key not in ours:
        theirs = risks[PUBLISHED.key][0]
        if not np.isnan(theirs).all():
            name = PUBLISHED.among(models).definition.name
            published = compare(name, theirs, key=PUBLISHED.key)
    if column := cohort.question.score:
        values = _score_in(cohort, column)
        if np.isnan(values).all():
            notices.append(Notice("empty_score", column))
        else:
            score = compare(column, values)
    return published, score, notices


def _score_in(cohort: Cohort, column: str) -> Floats:
    """A score whose unit is % is a risk."""
    values = as_numbers(cohort.column(column))
    is_percent = cohort.table.inputs[column].unit == "%" or "%" in column
    return values / 100 if is_percent and np.nanmax(values, initial=0) > 1 else values
