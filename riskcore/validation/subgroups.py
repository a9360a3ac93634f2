"""Performance within parts of a cohort: subgroups, and sites pooled by random effects."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.special import expit, logit, stdtrit

from riskcore.arrays import Bools, Floats
from riskcore.inputs.values import as_levels, as_numbers, rows_by_level
from riskcore.stats.percentiles import Percentiles
from riskcore.stats.proportions import Z
from riskcore.text import number_text
from riskcore.validation.estimates import Estimate
from riskcore.validation.observed import Observed
from riskcore.validation.performance import Performance, Repeats, score_models

_FEWEST_IN_A_PART = 10
_SCALES: dict[str, tuple[Callable[[Floats], Floats], Callable[[Floats], Floats]]] = {
    "auc": (logit, expit),
    "oe_ratio": (np.log, np.exp),
    "calibration_slope": (np.positive, np.positive),
}


@dataclass(frozen=True)
class Part:
    name: str
    performance: Performance


@dataclass(frozen=True)
class Pooled:
    mean: Estimate
    new_site: Estimate  # the prediction interval: where a further site is likely to fall


@dataclass(frozen=True)
class Breakdown:
    """The performance within each part of one column."""

    column: str
    parts: tuple[Part, ...]
    cuts: tuple[float, ...] | None = None  # where a measurement was divided; format 1 has none
    # By model and measure. Only a copy for printing has them, since it may withhold some sites.
    pooled: Annotated[dict[str, dict[str, Pooled]] | None, Field(exclude=True)] = None


def by_level(column: pd.Series, most: int) -> dict[str, Bools]:
    """The rows of each level. Small levels, and those past the `most` largest, are pooled."""
    parts = rows_by_level(column, most, _FEWEST_IN_A_PART) | {"(missing)": as_levels(column)[0] < 0}
    return {name: rows for name, rows in parts.items() if rows.any()}


def thirds(column: pd.Series) -> tuple[float, ...]:
    """Where to cut a measurement. A column of levels has no cuts."""
    if column.dtype.kind != "f" or column.nunique() <= 6:
        return ()
    known = as_numbers(column.dropna())
    grid = Percentiles(known, np.ones(len(known))).grid()
    nearest = [grid[np.abs(grid - third).argmin()] for third in np.quantile(known, [1 / 3, 2 / 3])]
    return tuple(np.unique(nearest).tolist())


def divide(column: pd.Series, cuts: tuple[float, ...] | None = None) -> dict[str, Bools]:
    """Divides the rows into named parts: by level, or a measurement at `cuts` or into about thirds."""
    if not (cuts := cuts if cuts and column.dtype.kind == "f" else thirds(column)):
        return by_level(column, 12)
    values = as_numbers(column)
    texts = [number_text(cut) for cut in cuts]
    middle = [f"{low} to under {high}" for low, high in pairwise(texts)]
    names = [f"under {texts[0]}", *middle, f"{texts[-1]} or more"]
    band = np.where(np.isnan(values), len(names), np.searchsorted(cuts, values, side="right"))
    return {name: band == i for i, name in enumerate([*names, "(missing)"]) if (band == i).any()}


def break_down(
    column: str, parts: dict[str, Bools], observed: Observed, risks: Repeats, threshold: float
) -> Breakdown:
    """Scores the models within each part."""

    def score(rows: Bools) -> Performance:
        inside = {name: [risk[rows] for risk in repeats] for name, repeats in risks.items()}
        return score_models(observed.take(rows), inside, threshold, curves=False)

    return Breakdown(column, tuple(Part(name, score(rows)) for name, rows in parts.items()))


def pool_sites(sites: Breakdown, model: str, measure: str) -> Pooled:
    """Pools a measure over sites by random effects: the AUC as a logit, and O/E as a log."""
    if sites.pooled:
        return sites.pooled[model][measure]
    forward, back = _SCALES[measure]
    estimates: list[Estimate] = [getattr(p.performance.models[model], measure) for p in sites.parts]
    usable = [(e.value, e.low, e.high) for e in estimates if e.low < e.high]
    value, low, high = forward(np.array(usable).reshape(-1, 3)).T
    finite = np.isfinite(high - low)
    pooled = random_effects(value[finite], (high - low)[finite] / (2 * Z))

    def scaled_back(each: Estimate) -> Estimate:
        value, low, high = back(np.array([each.value, each.low, each.high]).clip(-50, 50)).tolist()
        return Estimate(value, low, high, each.reason)

    return Pooled(scaled_back(pooled.mean), scaled_back(pooled.new_site))


def with_pooled(sites: Breakdown) -> Breakdown:
    """Stores every pooled measure, so that sites can then be withheld."""
    models = sites.parts[0].performance.models
    pooled = {key: {each: pool_sites(sites, key, each) for each in _SCALES} for key in models}
    return replace(sites, pooled=pooled)


def random_effects(values: Floats, errors: Floats) -> Pooled:
    """DerSimonian and Laird's estimate, with Higgins' prediction interval."""
    count = len(values)
    weight = 1 / errors**2
    if count < 2:
        return Pooled(*[Estimate(reason="fewer than 2 sites have an estimate")] * 2)
    spread = weight @ (values - np.average(values, weights=weight)) ** 2
    between = max((spread - count + 1) / (weight.sum() - weight @ weight / weight.sum()), 0)
    weight = 1 / (errors**2 + between)
    mean = float(np.average(values, weights=weight))
    variance = 1 / weight.sum()

    def within(reach: float) -> Estimate:
        return Estimate(mean, float(mean - reach), float(mean + reach))

    overall = within(Z * variance**0.5)
    if count < 3:
        return Pooled(overall, Estimate(reason="fewer than 3 sites have an estimate"))
    return Pooled(overall, within(stdtrit(count - 2, 0.975) * (variance + between) ** 0.5))
