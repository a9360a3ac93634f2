"""What a paper reports of a regression: ratios with intervals, tests, and what is wrong with the fit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from riskcore.arrays import Floats
from riskcore.models.sample import Sample
from riskcore.models.specified import diagnosis
from riskcore.models.specified.estimation import Fits, Target, fit_all
from riskcore.models.specified.fitting import Completed, check_values
from riskcore.models.specified.kind import SpecifiedOptions
from riskcore.models.specified.model import SpecifiedModel
from riskcore.notices import Notice
from riskcore.stats.percentiles import FEWEST_PATIENTS, Percentiles
from riskcore.stats.pooling import ChiSquare, pooled_contrasts, pooled_wald
from riskcore.text import number_text

_LARGEST_LOG = 700.0  # whose exponential is still a number
_CURVE_POINTS = 61
_EQUATION_ERROR = 1e-5  # in a score, from rounding the coefficients

Reason = Literal["", "separated", "collinear", "constant", "too_few", "scale"]


@dataclass(frozen=True)
class Ratio:
    """An odds or hazard ratio with its 95% interval, or the reason why there is none."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    reason: Reason = ""


@dataclass(frozen=True)
class Coefficient:
    term: str
    adjusted: Ratio
    unadjusted: Ratio  # of its term alone; an interaction keeps the terms that it is made of
    complete_case: Ratio | None  # adjusted; None if no value was missing


@dataclass(frozen=True)
class TermTests:
    term: str
    joint: ChiSquare | None  # that all its coefficients are zero, if it has several
    proportional: ChiSquare | None  # that they stay the same over time


@dataclass(frozen=True)
class Curve:
    """A spline's adjusted ratio against its typical value, with every other variable at its own."""

    variable: int  # in the blueprint
    values: tuple[float, ...]
    ratio: tuple[float, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]


@dataclass(frozen=True)
class Inference:
    coefficients: tuple[Coefficient, ...]  # one for each column of the model's blueprint
    terms: tuple[TermTests, ...]  # and one for each of its terms
    proportional: ChiSquare | None  # of all terms at once
    curves: tuple[Curve, ...]
    patients: int  # these three count rows, if a patient has several
    events: int  # by the longest horizon
    complete_cases: int
    imputations: int
    weighted: bool
    clustered: bool
    digits: int  # with which the equation gives the training patients' scores
    notices: tuple[Notice, ...]


def infer(
    frame: pd.DataFrame,
    samples: Sequence[Sample],
    options: SpecifiedOptions,
    model: SpecifiedModel,
    seed: int = 0,
) -> Inference:
    """Takes the patients and the seed that `model` was fitted with, and so draws the same imputations."""
    check_values(frame, samples, options)
    blueprint = model.blueprint
    completed = Completed.of(blueprint, frame, samples, seed)
    target = Target.of(completed.sample)
    fits = completed.fit(target, errors=True)
    first = next(completed.designs())
    if np.abs(first @ (fits.coefficients.mean(axis=0) - model.equation.coefficients)).max() > 1e-5:
        raise ValueError("the model was not fitted to these patients with this seed")
    names = map(blueprint.column_name, range(blueprint.width))
    adjusted, unadjusted = _ratios(fits, target), _unadjusted(completed, target)
    columns = zip(names, adjusted, unadjusted, _complete_case(completed, target, fits), strict=True)
    *by_term, overall = diagnosis.proportional_hazards(completed, target, fits)
    terms = tuple(
        TermTests(blueprint.term_name(term), _joint(blueprint.positions(term), fits), test)
        for term, test in zip(blueprint.terms, by_term, strict=True)
    )
    notices = [
        *diagnosis.of_the_fit(completed, target, fits),
        *diagnosis.of_hazards(blueprint, by_term, overall),
        *diagnosis.of_the_competing_fit(completed),
        *diagnosis.of_the_values(completed, frame, options),
    ]
    return Inference(
        tuple(Coefficient(*each) for each in columns),
        terms,
        overall,
        tuple(_curves(completed, target, fits)),
        round(target.count.sum()),
        round(target.count[target.event].sum()),
        round(target.count[completed.complete].sum()),
        completed.imputations,
        target.weighted,
        target.groups is not None,
        _digits(model, first),
        tuple(notices),
    )


def _pooled(fits: Fits, target: Target, contrasts: Floats) -> tuple[Floats, ...]:
    """Takes the degrees of freedom with nothing missing. Only pooled intervals use them."""
    patients = target.patients() - 1 if target.time is None else target.patients(target.event)
    freedom = max(patients - float(fits.kept.sum()), 1.0)
    return pooled_contrasts(fits.coefficients, fits.covariances, contrasts, freedom)


def _ratios(fits: Fits, target: Target) -> list[Ratio]:
    found = _pooled(fits, target, np.eye(len(fits.separated)))
    ratios = []
    for index, (*logs, p) in enumerate(zip(*found, strict=True)):
        if index in fits.aliases:
            ratios.append(Ratio(reason="collinear" if fits.aliases[index] else "constant"))
        elif fits.separated[index]:
            ratios.append(Ratio(reason="separated"))
        elif not np.abs(logs).max() < _LARGEST_LOG:
            ratios.append(Ratio(reason="scale"))
        else:
            value, low, high = np.exp(logs).tolist()
            ratios.append(Ratio(value, low, high, float(p)))
    return ratios


def _unadjusted(completed: Completed, target: Target) -> Iterator[Ratio]:
    blueprint = completed.blueprint
    for term in blueprint.terms:
        within = [each for each in blueprint.terms if set(each.variables) < set(term.variables)]
        alone = replace(completed, blueprint=replace(blueprint, terms=(*within, term)))
        if term.columns:
            fits = alone.fit(target, errors=True)
            yield from _ratios(fits, target)[-len(term.columns) :]


def _complete_case(completed: Completed, target: Target, whole: Fits) -> Sequence[Ratio | None]:
    if not completed.imputations:
        return [None] * completed.blueprint.width
    rows = completed.complete
    part = target.take(rows)
    if not part.has_both or part.patients() < FEWEST_PATIENTS:
        return [Ratio(reason="too_few")] * completed.blueprint.width
    fits = fit_all(lambda: iter([completed.design[rows]]), part, whole.aliases, errors=True)
    ratios = _ratios(fits, part)
    # If no complete case has the reference level, the other levels' ratios would be against another.
    for index in fits.aliases.keys() - whole.aliases.keys():
        for each in (index, *fits.aliases[index]):
            ratios[each] = Ratio(reason="too_few")
    return ratios


def _joint(positions: list[int], fits: Fits) -> ChiSquare | None:
    kept = [index for index in positions if fits.kept[index]]
    if len(positions) < 2 or not kept or fits.separated[kept].any():
        return None
    return pooled_wald(fits.coefficients[:, kept], fits.covariances[:, kept][:, :, kept])


def _curves(completed: Completed, target: Target, fits: Fits) -> Iterator[Curve]:
    blueprint = completed.blueprint
    typical = np.array([[each.typical for each in blueprint.variables]])
    for index, variable in enumerate(blueprint.variables):
        known = ~np.isnan(given := completed.given[:, index])
        if variable.kind != "spline" or not known.any():
            continue
        first, last = Percentiles(given[known], target.count[known]).grid()[[0, -1]]
        grid = np.unique(np.r_[np.linspace(first, last, _CURVE_POINTS), variable.typical])
        values = np.repeat(typical, len(grid), axis=0)
        same = [v.formula == variable.formula and v.kind != "levels" for v in blueprint.variables]
        values[:, same] = grid[:, None]
        contrasts = blueprint.design(values) - blueprint.design(typical)
        logs = np.array(_pooled(fits, target, contrasts)[:3])
        moved = contrasts.any(axis=0)
        is_estimable = fits.kept[moved].any() and not fits.separated[moved].any()
        if is_estimable and np.abs(logs).max() < _LARGEST_LOG:
            ratio, low, high = map(tuple, np.exp(logs).tolist())
            yield Curve(index, tuple(grid.tolist()), ratio, low, high)


def _digits(model: SpecifiedModel, design: Floats) -> int:
    exact = np.array([[each.intercept, *each.coefficients] for each in model.equations]).T
    for digits in range(6, 16):
        error = np.vectorize(lambda x, digits=digits: float(number_text(x, digits)))(exact) - exact
        if np.abs(error[0] + design @ error[1:]).max() < _EQUATION_ERROR:
            break
    return digits
