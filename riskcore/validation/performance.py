"""Several models' risks, scored on the same patients."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from riskcore.arrays import Floats
from riskcore.stats.outcome import Horizon
from riskcore.validation import measures
from riskcore.validation.calibration import NO_SPREAD, CalibrationCurve, calibration_curve
from riskcore.validation.curves import Band, Decisions, risk_bands, risk_histogram, roc_curve
from riskcore.validation.estimates import Estimate
from riskcore.validation.evaluation import Measures, averaged, estimate_all, net_benefit_at
from riskcore.validation.observed import Observed

Repeats = Mapping[str, Sequence[Floats]]  # for each model, every patient's risk in each repeat


@dataclass(frozen=True)
class Curves:
    """One model's curves, from the first repeat."""

    roc: Floats
    calibration: CalibrationCurve | None
    bands: tuple[Band, ...]
    histogram: Floats
    decisions: Decisions


@dataclass(frozen=True)
class Scored(Measures):
    net_benefit: Estimate  # at the threshold
    curves: Curves | None


@dataclass(frozen=True)
class Difference:
    """The first model's measure minus the second's, paired."""

    first: str
    second: str
    auc: Estimate
    net_benefit: Estimate


@dataclass(frozen=True)
class Performance:
    horizon: Horizon
    threshold: float
    patients: int
    events: int
    rate: float
    problem: str  # why nothing is estimable, if that is so
    models: dict[str, Scored]
    differences: tuple[Difference, ...]
    weighted: bool = False  # then all but the counts describe the population that was sampled

    @property
    def flag_all(self) -> float:
        """The net benefit of flagging everybody."""
        return self.rate - (1 - self.rate) * self.threshold / (1 - self.threshold)

    def difference(self, first: str, second: str) -> Difference:
        return next(d for d in self.differences if (d.first, d.second) == (first, second))


def score_models(
    observed: Observed,
    risks: Repeats,
    threshold: float,
    flat: Sequence[str] = (),
    curves: bool = True,
) -> Performance:
    """Scores each model's risks and, with `curves`, adds curves and paired differences.

    The `flat` models gave one risk to all patients of a fold, so they have no slope.
    """
    models = {}
    aucs = {}
    benefits = {}
    for name, repeats in risks.items():
        estimates = estimate_all(observed, repeats)
        if name in flat:
            estimates["calibration_slope"] = Estimate(reason=NO_SPREAD)
        aucs[name] = averaged(measures.auc, observed, repeats)
        benefits[name] = averaged(net_benefit_at(threshold), observed, repeats)
        drawn = _curves(observed, repeats, threshold) if curves and not observed.problem else None
        models[name] = Scored(
            **estimates, net_benefit=benefits[name].estimate(observed.groups), curves=drawn
        )
    differences = tuple(
        Difference(a, b, *((x[a] - x[b]).estimate(observed.groups) for x in (aucs, benefits)))
        for a, b in (permutations(risks, 2) if curves else ())
    )
    rate = observed.rate.value if len(observed) else np.nan
    return Performance(
        observed.horizon,
        threshold,
        len(observed),
        observed.events,
        rate,
        observed.problem,
        models,
        differences,
        observed.outcome.sampling is not None,
    )


def _curves(observed: Observed, repeats: Sequence[Floats], threshold: float) -> Curves:
    """Decisions are averaged over the repeats, so that they agree with the net benefit."""
    risk = repeats[0]
    return Curves(
        roc_curve(observed, risk),
        calibration_curve(observed, risk),
        risk_bands(observed, risk),
        risk_histogram(observed, risk),
        Decisions.averaged([Decisions.of(observed, each, threshold) for each in repeats]),
    )


@dataclass(frozen=True)
class ScoreComparison:
    """An existing score against each model, on the patients who have that score."""

    column: str
    patients: int
    reversed: bool  # whether a lower score means a higher risk
    auc: Estimate
    as_risk: Measures | None  # if the score is itself a risk
    gains: dict[str, Estimate]  # each model's AUC minus the score's


def compare_with_score(
    observed: Observed, risks: Repeats, column: str, score: Floats
) -> ScoreComparison:
    rows = ~np.isnan(score)
    observed = observed.take(rows)
    score = score[rows]
    is_reversed = averaged(measures.auc, observed, [score]).value < 0.5
    theirs = averaged(measures.auc, observed, [-score if is_reversed else score])
    is_risk = not is_reversed and ((score >= 0) & (score <= 1)).all() and len(np.unique(score)) > 2
    gains = {
        name: (averaged(measures.auc, observed, [r[rows] for r in repeats]) - theirs).estimate(
            observed.groups
        )
        for name, repeats in risks.items()
    }
    as_risk = Measures(**estimate_all(observed, [score])) if is_risk else None
    return ScoreComparison(
        column, len(score), is_reversed, theirs.estimate(observed.groups), as_risk, gains
    )
