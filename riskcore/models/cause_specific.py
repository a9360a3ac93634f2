"""Cumulative incidence from two Cox models: one of the event's hazard, and one of the competing event's."""

from collections.abc import Sequence

import numpy as np

from riskcore.arrays import Floats, Ints
from riskcore.models.baseline_hazards import NO_HAZARD, Baseline
from riskcore.models.sample import Sample
from riskcore.models.shrinkage import Prior, fit_shrunken
from riskcore.stats.design import Design
from riskcore.stats.likelihoods import Cox
from riskcore.stats.outcome import CompetingRisks
from riskcore.stats.percentiles import FEWEST_PATIENTS

_MOST_SPANS = 20  # up to each horizon from the one before


def fit_cause_specific(
    design: Design, sample: Sample, prior: Prior, horizons: Sequence[float], reach: float = 1.0
) -> tuple[Floats, Floats, Baseline]:
    """Gives both models' coefficients, and their baseline. Follow-up is cut as in `Sample.cox`."""

    def coefficients(competing: bool) -> Floats:
        cox = sample.cox(reach, competing)
        assert cox is not None
        flat = np.zeros(design.width)
        return fit_shrunken(design, cox, prior, flat).coefficients if cox.event.any() else flat

    own, rival = coefficients(competing=False), coefficients(competing=True)
    return own, rival, baseline_of(sample, [design.times(own), design.times(rival)], horizons)


def baseline_of(sample: Sample, scores: list[Floats], horizons: Sequence[float]) -> Baseline:
    """Takes the patients' scores for the event and for the competing event."""
    assert isinstance(sample.outcome, CompetingRisks)
    cut = sample.outcome.until(max(horizons))
    weight = sample.count * cut.share
    # Events of both kinds that are tied thin one risk set, so Efron's rule takes them together.
    either = Cox(cut.ended, cut.time, weight)
    step = np.searchsorted(either.times, cut.time[either.event])

    def by_step(values: Floats) -> Floats:
        return np.bincount(step, values[either.event], len(either.times)).astype(float)

    span, ends = _spans(either.times, by_step(sample.count), horizons)
    log_hazards = np.full((max(ends), 2), NO_HAZARD)
    for index, (kind, score) in enumerate(zip((cut.event, cut.competing), scores, strict=True)):
        steps = either.log_hazard_steps(score)
        part = by_step(weight * kind) / by_step(weight)
        totals = np.bincount(span, part * np.exp(steps - steps.max()), max(ends))
        log_hazards[totals > 0, index] = np.log(totals[totals > 0]) + steps.max()
    return Baseline(log_hazards, ends)


def _spans(
    times: Floats, events: Floats, horizons: Sequence[float]
) -> tuple[Ints, tuple[int, ...]]:
    """Puts the event times into spans with about as many events each. Every horizon ends a span."""
    period = np.searchsorted(sorted(horizons), times)
    span = np.zeros(len(times), dtype=np.int64)
    ends = {}
    used = 0
    for index, horizon in enumerate(sorted(horizons)):
        inside = events[period == index]
        count = int(np.clip(inside.sum() // (2 * FEWEST_PATIENTS), 1, _MOST_SPANS))
        before = (np.cumsum(inside) - inside) / max(inside.sum(), 1e-12)
        found, span[period == index] = np.unique((count * before).astype(int), return_inverse=True)
        span[period == index] += used
        ends[horizon] = used = used + max(len(found), 1)
    return span, tuple(ends[horizon] for horizon in horizons)
