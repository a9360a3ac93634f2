"""The user's own regression as a calculator's expressions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from operator import mul

from riskcore.expressions.formulas import is_level
from riskcore.expressions.language import Expression, greatest, least, pick, total, where
from riskcore.models.calculator import (
    Calculator,
    Patient,
    bounded,
    formula_of,
    incidences,
    left_open_by,
    to_risk,
)
from riskcore.models.formulas import Source
from riskcore.models.specified.model import Equation, SpecifiedModel
from riskcore.models.specified.variables import Variable, column_of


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
            first = Expression("^", greatest([inside - start, 0]), 3)
            second = Expression("^", greatest([inside - before, 0]), 3)
            line = 3 * (1 - start) * (before - start) * (x - inside)
            yield span * (first - second * ((1 - start) / (1 - before)) + line)


class SpecifiedCalculator(Calculator[SpecifiedModel]):
    def risks(self) -> list[Expression]:
        model, patient = self.model, self.patient
        blueprint = model.blueprint
        filled = {
            name: replace(patient[name], term=patient[name].term.otherwise(value))
            for name, value in zip(blueprint.names, blueprint.stand_ins, strict=True)
        }

        def pieces(variable: Variable) -> list[Expression]:
            own = _value(variable, blueprint.sources, patient)
            stood_in = _value(variable, blueprint.sources, filled)
            return list(_pieces(variable, own.otherwise(stood_in.otherwise(variable.typical))))

        found = list(map(pieces, blueprint.variables))
        design = []
        for term, chosen in blueprint.columns:
            factors = (found[v][piece] for v, piece in zip(term.variables, chosen, strict=True))
            design.append(reduce(mul, factors))

        def score(equation: Equation) -> Expression:
            return total([equation.intercept, *map(mul, design, equation.coefficients.tolist())])

        own = score(model.equation)
        if model.competing:
            both = incidences(model.competing.baseline, own, score(model.competing.equation))
            return [bounded(risk) for risk, _ in both]
        return [to_risk(model.learner, own + shift) for shift in model.log_hazards or [0.0]]

    def unsettled(self) -> Iterator[tuple[str, Expression]]:
        blueprint = self.model.blueprint
        for variable in blueprint.variables:
            yield from left_open_by(variable.formula, blueprint.sources, self.patient)
