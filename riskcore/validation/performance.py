"""Several models' risks, scored on the same patients."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import permutations
from typing import Annotated

import numpy as np
from pydantic import Field

from riskcore.arrays import Floats
from riskcore.stats.outcome import Horizon
from riskcore.validation import measures
from riskcore.validation.calibration import NO_SPREAD, CalibrationCurve, calibration_curve
from riskcore.validation.curves import Band, Decisions, risk_bands, risk_histogram, roc_curve
from riskcore.validation.estimates import Estimate, Statistic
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
    effective: tuple[float, float] | None = None  # patients with the event, and without


@dataclass(frozen=True)
class Scored(Measures):
    """One model's measures and curves."""

    net_benefit: Estimate  # at the threshold
    curves: Curves | None
    lacking: int = 0  # patients to whom it gives no risk, and who are left out of its measures
    rate: float | None = None  # among the others, if there are any such
    # Kept only beside a net benefit that was rounded, and so could give another answer.
    beats_simple_rules: Annotated[bool | None, Field(exclude=True)] = None


@dataclass(frozen=True)
class Difference:
    """The first model's measure minus the second's, paired."""

    first: str
    second: str
    auc: Estimate
    net_benefit: Estimate


@dataclass(frozen=True)
class Performance:
    """Every model's results at one horizon and threshold, and their paired differences."""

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
        return self._flagging_all(self.rate)

    def _flagging_all(self, rate: float) -> float:
        return rate - (1 - rate) * self.threshold / (1 - self.threshold)

    def beats_simple_rules(self, name: str) -> bool:
        """Whether a model's net benefit is above that of flagging everybody, and nobody."""
        scored = self.models[name]
        if scored.beats_simple_rules is not None:
            return scored.beats_simple_rules
        simple = max(self._flagging_all(scored.rate or self.rate), 0)
        return scored.net_benefit.value > simple + 1e-12

    def with_a_risk(self, name: str) -> int:
        """How many of the patients a model scored."""
        return self.patients - self.models[name].lacking

    def flagging(self, name: str, threshold: float) -> dict[str, Estimate]:
        """A model's sensitivity, specificity and predictive values. It must have curves."""
        curves = self.models[name].curves
        assert curves is not None
        # Format 1 has the events alone, and the rate says how many others were followed as long.
        others = min(self.events * (1 - self.rate) / self.rate, self.patients - self.events)
        return curves.decisions.at(threshold).estimates(*curves.effective or (self.events, others))

    def difference(self, first: str, second: str) -> Difference:
        """The first model's measures minus the second's."""
        return next(d for d in self.differences if (d.first, d.second) == (first, second))


def score_models(
    observed: Observed,
    risks: Repeats,
    threshold: float,
    flat: Sequence[str] = (),
    curves: bool = True,
    against: Collection[str] = (),
) -> Performance:
    """Scores each model's risks and, with `curves`, adds curves and paired differences.

    The `flat` models gave one risk to all patients of a fold, so they have no slope. If some models
    are `against`, only the differences from those are kept.
    """
    models = {}
    for name, repeats in risks.items():
        inside, (own,) = _with_risks(observed, repeats)
        estimates = estimate_all(inside, own)
        if name in flat:
            estimates["calibration_slope"] = Estimate(reason=NO_SPREAD)
        lacking = len(observed) - len(inside)
        models[name] = Scored(
            **estimates,
            net_benefit=averaged(net_benefit_at(threshold), inside, own).estimate(inside.groups),
            curves=_curves(inside, own, threshold) if curves and not inside.problem else None,
            lacking=lacking,
            rate=inside.rate.value if lacking and len(inside) else None,
            beats_simple_rules=None,
        )
    pairs = permutations(risks, 2) if curves else ()
    wanted = [pair for pair in pairs if not against or pair[1] in against]
    differences = _differences(observed, risks, threshold, wanted)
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


def ranked_as(scored: Scored, before: Measures) -> Scored:
    """Recalibration changes no ranking, but pooling its folds breaks a score's ties by chance."""
    return replace(scored, auc=before.auc, concordance=before.concordance)


def _curves(observed: Observed, repeats: Sequence[Floats], threshold: float) -> Curves:
    """Decisions are averaged over the repeats, so that they agree with the net benefit."""
    risk = repeats[0]
    roc, calibration = roc_curve(observed, risk), calibration_curve(observed, risk)
    bands, histogram = risk_bands(observed, risk), risk_histogram(observed, risk)
    decisions = Decisions.averaged([Decisions.of(observed, each, threshold) for each in repeats])
    return Curves(roc, calibration, bands, histogram, decisions, observed.effective)


def _with_risks(
    observed: Observed, *models: Sequence[Floats]
) -> tuple[Observed, Sequence[Sequence[Floats]]]:
    """Keeps the patients to whom each of these models gives a risk."""
    rows = ~np.isnan(sum((repeats[0] for repeats in models), np.zeros(len(observed))))
    if rows.all():
        return observed, models
    return observed.take(rows), [[risk[rows] for risk in repeats] for repeats in models]


def _differences(
    observed: Observed, risks: Repeats, threshold: float, pairs: Sequence[tuple[str, str]]
) -> tuple[Difference, ...]:
    def both(inside: Observed, repeats: Sequence[Floats]) -> list[Statistic]:
        return [averaged(m, inside, repeats) for m in (measures.auc, net_benefit_at(threshold))]

    on_everyone = cache(lambda name: both(observed, risks[name]))
    found = []
    for pair in pairs:
        inside, kept = _with_risks(observed, *(risks[name] for name in pair))
        sides = map(on_everyone, pair) if inside is observed else (both(inside, r) for r in kept)
        auc, benefit = ((a - b).estimate(inside.groups) for a, b in zip(*sides, strict=True))
        found.append(Difference(*pair, auc, benefit))
    return tuple(found)
