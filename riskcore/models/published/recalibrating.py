"""A recalibration written into a published model's own terms, so that training starts from the risks in use."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from riskcore.arrays import Floats
from riskcore.models.published.definition import Definition
from riskcore.models.published.model import PublishedModel
from riskcore.stats.links import LEAST_RISK, Recalibration, never_falling, to_scale

_SAID = ", recalibrated"


def recalibrated_definition(
    model: PublishedModel, steps: Sequence[Recalibration], rate: float
) -> Definition:
    """`steps` has one for each of the study's horizons, and any other horizon takes the first.

    A Cox model has one slope. Where another horizon had its own, its risk is exact at the event `rate` alone.
    """
    given, first = model.definition, steps[0]
    by_place = dict(zip(model.places, steps, strict=True))
    own = [by_place.get(place, first) for place in range(max(len(given.horizons), 1))]
    order = [*dict.fromkeys([model.places[0], *range(len(own))])]

    def moved(risks: Floats | Sequence[float]) -> Floats:
        inside = np.clip(risks, LEAST_RISK, 1 - LEAST_RISK)
        found = np.array([[own[at].apply(inside[at]) for at in order]])
        horizons = [(given.horizons or (None,))[at] for at in order]
        return never_falling(found, horizons)[0, np.argsort(order)]

    named = replace(given, name=given.name.removesuffix(_SAID) + _SAID, example=None)
    if given.kind == "points":
        lines = (replace(line, risks=tuple(moved(line.risks).tolist())) for line in given.risks)
        return replace(named, risks=tuple(lines))
    score, slope, times = given.equation, f"{first.slope:.10f}", f"{np.exp(first.intercept):.10g}"
    scaled = score if first.slope == 1 else f"{slope} * ({score})"
    if given.kind == "logistic":
        sign = "-" if first.intercept < 0 else "+"
        if first.link == "logit":
            return replace(named, equation=f"{scaled} {sign} {abs(first.intercept):.10f}")
        return replace(named, equation=f"ln(exp({times} * ln(1 + exp({score})) ^ {slope}) - 1)")
    hazard = -np.log(given.baseline_survival[model.places[0]])
    if first.link == "logit":
        odds = f"{times} * (exp({hazard:.10g} * exp({score})) - 1) ^ {slope}"
        return replace(named, equation=f"ln(ln(1 + {odds}) / {hazard:.10g})")
    middle = (to_scale(np.array(rate), "cloglog") - first.intercept) / first.slope - np.log(hazard)
    risks = moved(given.risks_of(np.array([middle]))[0])
    survival = (1 - risks) ** np.exp(-first.slope * middle)
    return replace(named, equation=scaled, baseline_survival=tuple(survival.tolist()))
