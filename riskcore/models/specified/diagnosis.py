"""What is wrong with a fitted regression, as notices."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from riskcore.arrays import Floats
from riskcore.models.specified.blueprint import Blueprint
from riskcore.models.specified.estimation import Fits, Target, root_of, standardised
from riskcore.models.specified.fitting import Completed
from riskcore.models.specified.kind import SpecifiedOptions
from riskcore.models.specified.terms import parse_terms
from riskcore.models.specified.variables import worked_out
from riskcore.notices import Notice
from riskcore.stats.hazards import CoxScores, drift_statistics
from riskcore.stats.outcome import CompetingRisks
from riskcore.stats.pooling import ChiSquare, pooled_chi_squares

HIGH_INFLATION = 10
EVENTS_A_COEFFICIENT = 10
LEVEL = 0.05
_MOSTLY_MISSING = 0.5


def proportional_hazards(
    completed: Completed, target: Target, fits: Fits
) -> list[ChiSquare | None]:
    """Grambsch and Therneau's test of each term, and lastly of all."""
    blueprint, cox = completed.blueprint, target.likelihood
    if not isinstance(cox, CoxScores) or len(cox.times) < 2 or not fits.estimable.any():
        return [None] * (len(blueprint.terms) + 1)
    place = np.cumsum(fits.kept) - 1
    sets = [*map(blueprint.positions, blueprint.terms), range(blueprint.width)]
    tested = [[int(place[index]) for index in each if fits.estimable[index]] for each in sets]
    spread = target.spread if target.robust else None
    found = []
    for design, coefficients in zip(completed.designs(), fits.coefficients, strict=True):
        columns = standardised(design[:, fits.kept])[0]
        found.append(drift_statistics(cox, columns, design @ coefficients, tested, spread))
    return [
        pooled_chi_squares(statistics, len(each)) if np.isfinite(statistics).all() else None
        for each, statistics in zip(tested, np.array(found).T, strict=True)
    ]


def of_hazards(
    blueprint: Blueprint, by_term: Sequence[ChiSquare | None], overall: ChiSquare | None
) -> Iterator[Notice]:
    """Among many terms one is likely to fail by chance, so that alone is no reason to warn."""
    tests = zip(blueprint.terms, by_term, strict=True)
    p = {blueprint.term_name(term): test.p for term, test in tests if test}
    if (overall and overall.p < LEVEL) or any(each * len(p) < LEVEL for each in p.values()):
        if terms := tuple(name for name, each in p.items() if each < LEVEL):
            yield Notice("hazards_not_proportional", values={"terms": terms})
        else:
            yield Notice("hazards_not_proportional_overall")


def of_the_fit(completed: Completed, target: Target, fits: Fits) -> Iterator[Notice]:
    blueprint = completed.blueprint
    if separated := _names(blueprint, np.flatnonzero(fits.separated)):
        yield Notice("separation", values={"terms": separated})
    constant = tuple(blueprint.term_name(term) for term in blueprint.terms if not term.columns)
    constant += _names(blueprint, [index for index in fits.aliases if not fits.aliases[index]])
    if constant:
        yield Notice("term_constant", values={"terms": constant})
    for index, partners in fits.aliases.items():
        if terms := _names(blueprint, partners):
            yield Notice("collinear", values={"term": blueprint.column_name(index), "terms": terms})
    inflation = _inflation(blueprint, next(completed.designs()), fits)
    if high := {name: each for name, each in inflation.items() if each >= HIGH_INFLATION}:
        worst = round(max(high.values()))
        yield Notice("nearly_collinear", values={"terms": tuple(high), "inflation": worst})
    events, width = target.patients(target.event), int(fits.kept.sum())
    others = target.patients(~target.event) if target.time is None else events
    if (fewer := min(events, others)) < EVENTS_A_COEFFICIENT * width:
        side = "with" if events <= others else "without"
        yield Notice("few_events_a_coefficient", None, fewer, {"coefficients": width, "side": side})


def of_the_competing_fit(completed: Completed) -> Iterator[Notice]:
    if isinstance(completed.sample.outcome, CompetingRisks):
        fits = completed.fit(Target.of(completed.sample, competing=True))
        if terms := _names(completed.blueprint, np.flatnonzero(fits.separated)):
            yield Notice("separation_of_competing", values={"terms": terms})


def of_the_values(
    completed: Completed, frame: pd.DataFrame, options: SpecifiedOptions
) -> Iterator[Notice]:
    blueprint = completed.blueprint
    terms = parse_terms(options.spelt_as(list(frame.columns)).terms)
    factors = dict.fromkeys(factor for term in terms for factor in term)
    gaps = np.isnan(completed.given).mean(axis=0)
    for factor, variable, missing in zip(factors, blueprint.variables, gaps, strict=True):
        column = worked_out(variable.formula, frame, blueprint.sources)[0]
        if count := int(variable.unlisted(column).sum()):
            level = variable.level(-1 if variable.has_other else variable.typical)
            yield Notice("term_levels_pooled", None, count, {"term": variable.name, "value": level})
        knots = len(variable.knots)
        if factor.knot_count and not knots:
            yield Notice("spline_straight", values={"term": variable.text})
        elif knots < factor.knot_count:
            yield Notice("spline_fewer_knots", values={"term": variable.text, "knots": knots})
        if missing > _MOSTLY_MISSING:
            yield Notice("term_mostly_imputed", values={"term": variable.text})


def _names(blueprint: Blueprint, columns: Iterable[int]) -> tuple[str, ...]:
    return tuple(map(blueprint.column_name, columns))


def _inflation(blueprint: Blueprint, design: Floats, fits: Fits) -> dict[str, float]:
    """Each main effect's variance inflation; for several columns, that of their worst combination.

    Interactions, and other shapes of the same columns, are collinear by design and do no harm.
    """
    root = root_of(standardised(design)[0])
    main = {
        term: [index for index in blueprint.positions(term) if fits.kept[index]]
        for term in blueprint.terms
        if len(term.variables) == 1
    }
    inflation = {}
    for term, own in main.items():
        read = blueprint.columns_read(term)
        others = [i for each in main if blueprint.columns_read(each) != read for i in main[each]]
        if own and others:
            first, second = (np.linalg.qr(root[:, columns])[0] for columns in (own, others))
            closest = np.linalg.norm(first.T @ second, 2)
            inflation[blueprint.term_name(term)] = float(1 / max(1 - closest**2, 1e-14))
    return inflation
