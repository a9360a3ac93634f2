"""Each kind of model's risks, as terms."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce, singledispatch

import numpy as np

from riskcore.arrays import Floats
from riskcore.errors import InputError
from riskcore.exports.calculator.expressions import (
    Expression,
    Value,
    fixed,
    greatest,
    joined,
    least,
    pick,
    place_of,
    total,
    where,
)
from riskcore.exports.calculator.formulas import Quantity, is_level, meets, work_out
from riskcore.inputs.schema import Input
from riskcore.models.cause_specific import Baseline
from riskcore.models.encoding import Category, Encoding
from riskcore.models.formulas import Source
from riskcore.models.modular.model import ModularModel
from riskcore.models.modular.modules import Module
from riskcore.models.points.model import PointsModel
from riskcore.models.protocol import Model
from riskcore.models.published.model import PublishedModel
from riskcore.models.regression import RegressionModel
from riskcore.models.specified.model import Equation, SpecifiedModel
from riskcore.models.specified.variables import Variable, column_of
from riskcore.models.tops.model import ToPsModel, Tree
from riskcore.stats import links
from riskcore.stats.links import LEAST_RISK, Learner, Recalibration
from riskcore.stats.outcome import Horizon

Patient = Mapping[str, Quantity]  # the predictors; any that is absent is typical

_DECIMALS = 10  # of a score, which keeps the page small
_SURE = 40  # log odds


def logit(risk: Expression) -> Expression:
    risk = risk.clip(links.EDGE, 1 - links.EDGE)
    return Expression("ln", risk / (1 - risk))


def _expit(score: Expression) -> Expression:
    return 1 / (1 + Expression("exp", 0 - score.clip(-_SURE, _SURE)))


def _hazard(score: Expression) -> Expression:
    return Expression("exp", score.clip(-_SURE, 10))


def _from_hazard(score: Expression) -> Expression:
    return 1 - Expression("exp", 0 - _hazard(score))


def _to_risk(learner: Learner, score: Expression) -> Expression:
    if learner == "linear":
        return score.clip(links.LEAST_LINEAR_RISK, 1 - links.LEAST_LINEAR_RISK)
    return _bounded((_from_hazard if learner == "cox" else _expit)(score))


def _bounded(risk: Expression) -> Expression:
    return risk.clip(LEAST_RISK, 1 - LEAST_RISK)


def _never_falling(risks: Sequence[Expression], horizons: Sequence[Horizon]) -> list[Expression]:
    times = [horizon or 0 for horizon in horizons]
    return [
        (greatest if time >= times[0] else least)(
            risk
            for risk, other in zip(risks, times, strict=True)
            if min(time, times[0]) <= other <= max(time, times[0])
        )
        for time in times
    ]


def recalibrated(
    risks: Sequence[Expression], steps: Sequence[Recalibration], horizons: Sequence[Horizon]
) -> list[Expression]:
    def apply(step: Recalibration, risk: Expression) -> Expression:
        if step.link == "logit":
            return _expit(step.intercept + step.slope * logit(risk))
        hazard = 0 - Expression("ln", 1 - risk.clip(links.EDGE, 1 - links.EDGE))
        return _from_hazard(step.intercept + step.slope * Expression("ln", hazard))

    return _never_falling(list(map(apply, steps, risks)), horizons)


def _score(encoding: Encoding, slot_scores: Floats, patient: Patient) -> Expression:
    """Each effect is taken against the typical value, so that regressions which share one store it once."""
    changes, usual = encoding.against(slot_scores, encoding.typical_positions)
    effects: list[Value] = [usual]
    for index, predictor in enumerate(encoding.predictors):
        scores = changes[encoding.span(index)]
        if predictor.name not in patient or not scores.round(_DECIMALS).any():
            continue
        value = patient[predictor.name].term
        when_missing = _short(scores[-1:])[0] if predictor.has_missing else 0
        if isinstance(predictor, Category):
            effect = pick(_short(np.roll(scores[:-1], 1)), place_of(value, predictor.levels))
            effects.append(effect.otherwise(when_missing))
        else:
            knots = np.array(predictor.knots)
            bends = _bends(knots, scores[:-1])
            table = tuple(knots[bends].tolist()), _short(scores[bends])
            effects.append(Expression("curve", value, *table, when_missing))
    return total(effects)


def _short(scores: Floats) -> tuple[float, ...]:
    return tuple(scores.round(_DECIMALS).tolist())


def _bends(knots: Floats, scores: Floats) -> list[int]:
    """The knots without which the line through them would change."""
    kept = [0]
    for end in range(2, len(knots)):
        ends = [kept[-1], end]
        inside = slice(kept[-1], end)
        line = np.interp(knots[inside], knots[ends], scores[ends])
        if np.abs(line - scores[inside]).max() > 10.0**-_DECIMALS:
            kept.append(end - 1)
    return sorted({*kept, len(knots) - 1})


def _incidences(
    baseline: Baseline, score: Expression, rival: Expression
) -> list[tuple[Expression, Expression]]:
    """At each horizon, the risks of the event and of the competing event."""
    free, risk = fixed(1), fixed(0)
    passed = []
    for own, other in baseline.log_hazards.tolist():
        still = free * Expression("exp", 0 - (_hazard(score + own) + _hazard(rival + other)))
        risk = risk + (free - still) * _expit(score - rival + (own - other))
        free = still
        passed.append((risk, 1 - free - risk))
    return [passed[end - 1] for end in baseline.ends]


def _of_both(model: RegressionModel, patient: Patient) -> list[tuple[Expression, Expression]]:
    assert model.competing is not None
    scores = (_score(model.encoding, m.slot_scores, patient) for m in (model, model.competing))
    return _incidences(model.competing.baseline, *scores)


def competing_share(model: RegressionModel, patient: Patient) -> Expression:
    risk, other = _of_both(model, patient)[0]
    return (other / greatest([1 - risk, LEAST_RISK])).clip(0, 1)


@singledispatch
def risks_of(model: Model, patient: Patient) -> list[Expression]:
    """One risk a horizon."""
    raise InputError("A calculator cannot hold this kind of model.")


@risks_of.register
def _regression(model: RegressionModel, patient: Patient) -> list[Expression]:
    if model.competing:
        return [_bounded(risk) for risk, _ in _of_both(model, patient)]
    score = _score(model.encoding, model.slot_scores, patient)
    return [_to_risk(model.learner, score + shift) for shift in model.shifts]


@risks_of.register
def _tops(model: ToPsModel, patient: Patient) -> list[Expression]:
    def below(tree: Tree, index: int) -> Expression:
        if children := [tree.nodes[child] for child in tree.children(index)]:
            assert children[0].condition is not None
            met = meets(children[0].condition, patient[children[0].condition.column])
            sides = {tree.nodes[child].met: below(tree, child) for child in tree.children(index)}
            return where(met, sides[True], sides[False])
        path = (tree.nodes[step] for step in tree.path(index))
        return total(
            weight * _to_risk(node.learner, _score(model.encoding, node.slot_scores, patient))
            for node, weight in zip(path, tree.nodes[index].weights, strict=True)
            if weight
        )

    risks = [below(tree, 0) for (tree,) in model.trees]
    for index, tilt in enumerate(model.tilts):
        risks[index] = _expit(logit(risks[index]) + tilt) if tilt else risks[index]
    return _never_falling(risks, model.horizons)


def state_of(module: Module, patient: Patient) -> Expression:
    met = (meets(condition, patient[condition.column]) for condition in module.conditions)
    return total(each * (1 << bit) for bit, each in enumerate(met))


@risks_of.register
def _risk_table(model: ModularModel, patient: Patient) -> list[Expression]:
    outputs = [
        pick(each.output.astype(int).tolist(), state_of(each.module, patient))
        for each in model.functions
    ]
    names = ["row " + "".join(map(str, row)) for row in model.rows.outputs.astype(int).tolist()]
    row = place_of(joined(["row ", *outputs]), names)
    risks = np.vstack([model.rows.cohort_risk, model.rows.risk])
    if len(names) == 1 << len(outputs):  # no patient then gets the cohort's rate, a ratio of counts
        risks[0] = 0
    return [pick(column, row) for column in risks.T.tolist()]


@risks_of.register
def _points(model: PointsModel, patient: Patient) -> list[Expression]:
    points = total(points_of(model, patient))
    return [pick(column, points) for column in model.risk.T.tolist()]


def points_of(model: PointsModel, patient: Patient) -> list[Expression]:
    return [
        item.points * meets(item.condition, patient[item.condition.column]) for item in model.items
    ]


def formula_of(formula: str, sources: Sequence[Source], patient: Patient) -> Quantity:
    """A formula inside a model, which knows the columns by its own `sources`."""
    levels = {source.name: source.levels for source in sources}

    def column(name: str) -> Quantity:
        known = levels[name]
        input = Input(name, "number" if known is None else "category", levels=known or ())
        term = patient[name].term
        as_number = known is None and patient[name].kind != "number"
        return Quantity(Expression("number", term) if as_number else term, input)

    return work_out(formula, column)[0]


@risks_of.register
def _published(model: PublishedModel, patient: Patient) -> list[Expression]:
    given = model.definition
    score = formula_of(given.equation, model.sources, patient).term
    if given.kind == "logistic":
        risks = [_to_risk("logistic", score)]
    elif given.kind == "cox":
        shifts = np.log(-np.log(given.baseline_survival)).tolist()
        risks = [_to_risk("cox", score + shift) for shift in shifts]
    else:
        line = total(
            place * _is_between(score, each.least, each.most)
            for place, each in enumerate(given.risks, start=1)
        )
        columns = zip(*(each.risks for each in given.risks), strict=True)
        risks = [_bounded(pick([None, *column], line)) for column in columns]
    return [risks[place] for place in model.places]


def _is_between(score: Expression, low: float | None, high: float | None) -> Expression:
    return least([1 if low is None else score >= low, 1 if high is None else score <= high])


@risks_of.register
def _specified(model: SpecifiedModel, patient: Patient) -> list[Expression]:
    blueprint = model.blueprint
    filled = {
        name: replace(patient[name], term=patient[name].term.otherwise(value))
        for name, value in zip(blueprint.names, blueprint.stand_ins, strict=True)
    }

    def pieces(variable: Variable) -> list[Expression]:
        own, stood_in = (_value(variable, blueprint.sources, each) for each in (patient, filled))
        return list(_pieces(variable, own.otherwise(stood_in.otherwise(variable.typical))))

    found = list(map(pieces, blueprint.variables))
    design = [
        reduce(
            Expression.__mul__,
            (found[v][piece] for v, piece in zip(term.variables, chosen, strict=True)),
        )
        for term, chosen in blueprint.columns
    ]

    def score(equation: Equation) -> Expression:
        return total(
            [equation.intercept, *map(Expression.__mul__, design, equation.coefficients.tolist())]
        )

    own = score(model.equation)
    if model.competing:
        both = _incidences(model.competing.baseline, own, score(model.competing.equation))
        return [_bounded(risk) for risk, _ in both]
    return [_to_risk(model.learner, own + shift) for shift in model.log_hazards or [0.0]]


def _value(variable: Variable, sources: Sequence[Source], patient: Patient) -> Expression:
    name = column_of(variable.formula)
    column = patient[name] if name else formula_of(variable.formula, sources, patient)
    if variable.kind != "levels":
        return column.term
    places = (place * is_level(column, level) for place, level in enumerate(variable.levels, 1))
    count = len(variable.levels)
    other = count if variable.has_other else variable.typical
    return where(column.term.missing, None, pick([other, *range(count)], total(places)))


def _pieces(variable: Variable, value: Expression) -> Iterator[Expression]:
    if variable.kind == "levels":
        yield from map(value.equals, range(variable.width))
        return
    yield value
    if variable.kind == "spline":
        knots = variable.knots
        span = knots[-1] - knots[0]
        *starts, before, _ = ((knot - knots[0]) / span for knot in knots)
        x = (value - knots[0]) / span
        inside = least([x, 1])
        for start in starts:
            first, second = (
                Expression("^", greatest([inside - at, 0]), 3) for at in (start, before)
            )
            line = 3 * (1 - start) * (before - start) * (x - inside)
            yield span * (first - second * ((1 - start) / (1 - before)) + line)
