"""A published model as a calculator's expressions."""

from collections.abc import Iterator

import numpy as np

from riskcore.expressions.language import Expression, least, pick, total
from riskcore.models.calculator import Calculator, bounded, formula_of, left_open_by, to_risk
from riskcore.models.published.model import PublishedModel


def _is_between(score: Expression, low: float | None, high: float | None) -> Expression:
    return least([1 if low is None else score >= low, 1 if high is None else score <= high])


class PublishedCalculator(Calculator[PublishedModel]):
    def risks(self) -> list[Expression]:
        model, patient = self.model, self.patient
        given = model.definition
        score = formula_of(given.equation, model.sources, patient).term
        if given.kind == "logistic":
            risks = [to_risk("logistic", score)]
        elif given.kind == "cox":
            shifts = np.log(-np.log(given.baseline_survival)).tolist()
            risks = [to_risk("cox", score + shift) for shift in shifts]
        else:
            line = total(
                place * _is_between(score, each.least, each.most)
                for place, each in enumerate(given.risks, start=1)
            )
            columns = zip(*(each.risks for each in given.risks), strict=True)
            risks = [bounded(pick([None, *column], line)) for column in columns]
        return [risks[place] for place in model.places]

    def unsettled(self) -> Iterator[tuple[str, Expression]]:
        return left_open_by(self.model.definition.equation, self.model.sources, self.patient)

    def terms(self) -> list[tuple[str, Expression]]:
        sources = self.model.sources
        return [(text, formula_of(text, sources, self.patient).term) for text in self.model.terms]
