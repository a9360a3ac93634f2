"""An existing score or a published model, beside the models on the same patients."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from riskcore.arrays import Floats
from riskcore.models.registry import RECALIBRATED
from riskcore.stats.links import from_scale
from riskcore.validation import measures
from riskcore.validation.calibration import cross_fitted
from riskcore.validation.estimates import Estimate
from riskcore.validation.evaluation import Measures, averaged, estimate_all
from riskcore.validation.observed import Observed
from riskcore.validation.performance import Performance, Repeats, ranked_as, score_models
from riskcore.validation.resampling import Division

_SPAN_OF_A_SCORE = 3.0  # on the scale of the link, so that none is taken for a risk of 0 or 1


@dataclass(frozen=True)
class ScoreComparison:
    """On the patients who have the existing score, or all the published model's inputs."""

    column: str  # or the published model's name
    patients: int
    reversed: bool  # whether a lower score means a higher risk
    auc: Estimate
    as_risk: Measures | None  # if the score is itself a risk
    gains: dict[str, Estimate]  # each model's AUC minus the score's
    key: str = "score"
    lacking: int = 0
    # Of the models, the score if it is a risk, and the score recalibrated. Format 1 has none.
    performance: Performance | None = None


def compare_with_score(
    observed: Observed,
    risks: Repeats,
    column: str,
    score: Floats,
    threshold: float,
    rounds: Sequence[Sequence[Division]],
    key: str = "score",
) -> ScoreComparison:
    """Recalibrates the score within each round's folds. Only a column's direction is worked out."""
    rows = ~np.isnan(score)
    inside = observed.take(rows)
    known = score[rows]
    is_reversed = key == "score" and averaged(measures.auc, inside, [known]).value < 0.5
    rising = -known if is_reversed else known
    theirs = averaged(measures.auc, inside, [rising])
    are_shares = ((known >= 0) & (known <= 1)).all() and len(np.unique(known)) > 2
    is_risk = key != "score" or (are_shares and not is_reversed)
    ours = {name: [risk[rows] for risk in repeats] for name, repeats in risks.items()}
    gains = {
        name: (averaged(measures.auc, inside, repeats) - theirs).estimate(inside.groups)
        for name, repeats in ours.items()
    }
    standard = (rising - rising.min()) / (np.ptp(rising) or 1)
    start = known if is_risk else from_scale(_SPAN_OF_A_SCORE * (standard - 1), inside.outcome.link)
    recalibrated = [
        cross_fitted(inside, start, True, [Division(f.train[rows], f.test[rows]) for f in folds])
        for folds in rounds
    ]
    forms = ({key: [known]} if is_risk else {}) | {key + RECALIBRATED: recalibrated}
    result = score_models(inside, ours | forms, threshold, against=forms)
    as_given = Measures(**estimate_all(inside, [start]))
    mended = {key + RECALIBRATED: ranked_as(result.models[key + RECALIBRATED], as_given)}
    return ScoreComparison(
        column,
        len(known),
        bool(is_reversed),
        theirs.estimate(inside.groups),
        as_given if is_risk else None,
        gains,
        key,
        int((~rows).sum()),
        replace(result, models=result.models | mended),
    )
