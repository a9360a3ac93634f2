"""What the models share when they are translated for a calculator."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic

import numpy as np

from riskcore.arrays import Floats
from riskcore.expressions.formulas import work_out
from riskcore.expressions.language import (
    Expression,
    Value,
    fixed,
    greatest,
    least,
    pick,
    place_of,
    total,
    where,
)
from riskcore.expressions.quantities import Quantity, leaves_open
from riskcore.inputs.phrases import Phrasing
from riskcore.inputs.schema import Input
from riskcore.models.baseline_hazards import Baseline
from riskcore.models.encoding import Category, Encoding
from riskcore.models.formulas import Source
from riskcore.models.protocol import Fitted
from riskcore.notices import Notice
from riskcore.preparation.formula import names_in
from riskcore.stats import links
from riskcore.stats.links import LEAST_RISK, Learner, Recalibration
from riskcore.stats.outcome import Horizon

Patient = Mapping[str, Quantity]  # the predictors; any that is absent is typical

_DECIMALS = 10  # of a score, which keeps the page small
_SURE = 40  # log odds


@dataclass(frozen=True)
class Calculator(ABC, Generic[Fitted]):
    """A fitted model as expressions of one patient's predictors."""

    model: Fitted
    patient: Patient

    @abstractmethod
    def risks(self) -> list[Expression]:
        """One risk a horizon, as the model's `predict` gives them."""

    def competing_share(self) -> Expression | None:
        """Of those without the event by the first horizon, the share who have a competing one."""
        return None

    def terms(self) -> list[tuple[str, Expression]]:
        """The parts of an equation that explain the risk, in place of each input's contribution."""
        return []

    def points(self, phrasing: Phrasing) -> list[tuple[str, Expression]]:
        """The items of a card, each with the points that the patient gets for it."""
        return []

    def unsettled(self) -> Iterator[tuple[str, Expression]]:
        """The model's `unsettled`: columns, each with whether a limit in it leaves a comparison open."""
        for each in sorted(self.model.conditions, key=str):
            if (is_open := leaves_open(each, self.patient[each.column])) is not None:
                yield each.column, is_open

    def remarks(self) -> Iterator[tuple[Notice, Expression]]:
        """The model's `remarks`, each with whether it applies."""
        return iter(())


def logit(risk: Expression) -> Expression:
    """The log odds of a risk."""
    risk = risk.clip(links.EDGE, 1 - links.EDGE)
    return Expression("ln", risk / (1 - risk))


def expit(score: Expression) -> Expression:
    return 1 / (1 + Expression("exp", 0 - score.clip(-_SURE, _SURE)))


def _hazard(score: Expression) -> Expression:
    return Expression("exp", score.clip(-_SURE, 10))


def _from_hazard(score: Expression) -> Expression:
    return 1 - Expression("exp", 0 - _hazard(score))


def to_risk(learner: Learner, score: Expression) -> Expression:
    if learner == "linear":
        return score.clip(links.LEAST_LINEAR_RISK, 1 - links.LEAST_LINEAR_RISK)
    return bounded((_from_hazard if learner == "cox" else expit)(score))


def bounded(risk: Expression) -> Expression:
    return risk.clip(LEAST_RISK, 1 - LEAST_RISK)


def never_falling(risks: Sequence[Expression], horizons: Sequence[Horizon]) -> list[Expression]:
    times = [horizon or 0 for horizon in horizons]
    found = []
    for time in times:
        low, high = sorted((time, times[0]))
        between = (risk for risk, other in zip(risks, times, strict=True) if low <= other <= high)
        found.append(greatest(between) if time >= times[0] else least(between))
    return found


def recalibrated(
    risks: Sequence[Expression], steps: Sequence[Recalibration], horizons: Sequence[Horizon]
) -> list[Expression]:
    """Applies each horizon's recalibration, as `Scorer.recalibrated` does."""

    def apply(step: Recalibration, risk: Expression) -> Expression:
        if step.link == "logit":
            return expit(step.intercept + step.slope * logit(risk))
        hazard = 0 - Expression("ln", 1 - risk.clip(links.EDGE, 1 - links.EDGE))
        return _from_hazard(step.intercept + step.slope * Expression("ln", hazard))

    return never_falling(list(map(apply, steps, risks)), horizons)


def slot_score(encoding: Encoding, slot_scores: Floats, patient: Patient) -> Expression:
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


def incidences(
    baseline: Baseline, score: Expression, rival: Expression
) -> list[tuple[Expression, Expression]]:
    """At each horizon, the risks of the event and of the competing event."""
    free, risk = fixed(1), fixed(0)
    passed = []
    for own, other in baseline.log_hazards.tolist():
        still = free * Expression("exp", 0 - (_hazard(score + own) + _hazard(rival + other)))
        risk = risk + (free - still) * expit(score - rival + (own - other))
        free = still
        passed.append((risk, 1 - free - risk))
    return [passed[end - 1] for end in baseline.ends]


def formula_of(formula: str, sources: Sequence[Source], patient: Patient) -> Quantity:
    """A formula inside a model, which knows the columns by its own `sources`."""
    return _worked_out(formula, sources, patient)[0]


def left_open_by(
    formula: str, sources: Sequence[Source], patient: Patient
) -> Iterator[tuple[str, Expression]]:
    """Each column of a formula, with whether a limit in it may have left the formula with no value."""
    if (unsettled := _worked_out(formula, sources, patient)[1].get("unsettled")) is not None:
        for name in names_in(formula):
            if name in patient and (vague := patient[name].vague):
                yield name, where(vague[0], unsettled, 0)


def _worked_out(
    formula: str, sources: Sequence[Source], patient: Patient
) -> tuple[Quantity, dict[str, Expression]]:
    levels = {source.name: source.levels for source in sources}

    def column(name: str) -> Quantity:
        known = levels[name]
        input = Input(name, "number" if known is None else "category", levels=known or ())
        term = patient[name].term
        as_number = known is None and patient[name].kind != "number"
        term = Expression("number", term) if as_number else term
        return Quantity(term, input, vague=patient[name].vague)

    return work_out(formula, column)
