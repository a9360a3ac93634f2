"""The user's own regression, in the report and on the pages."""

import math
from typing import Any

import pandas as pd

from riskcore.messages.notices import all_worded
from riskcore.models.specified.explanation import equation, ratios
from riskcore.models.specified.inference import Inference
from riskcore.models.specified.model import SpecifiedModel
from riskcore.report.blocks import Block, Listing, said_in
from riskcore.report.explanation import RARE_LEVELS, Explanation, ParameterCount, Printed
from riskcore.text import number_text

_MOST_TERMS_IN_BRIEF = 14


class SpecifiedExplanation(Explanation[SpecifiedModel]):
    @property
    def _inference(self) -> Inference:
        assert self.study.summaries.inference is not None
        return self.study.summaries.inference

    def printed(self, patient: pd.DataFrame) -> Printed:
        study = self.study
        return Printed(
            equation.equation(study, self._inference), equation.worked_terms(study, patient)
        )

    def in_brief(self) -> tuple[str, list[Block]]:
        lead, warnings = ratios.conclusion(self.study, self._inference)
        table = ratios.ratios_table(self.study, self._inference)
        fits = len(table.rows) <= _MOST_TERMS_IN_BRIEF
        return said_in([lead]), [warnings, table] if fits else [warnings]

    def in_detail(self) -> list[list[Block]]:
        return [self.summary()]

    def parameters(self, candidates: int) -> ParameterCount:
        return ParameterCount(self.model.blueprint.width, is_prespecified=True)

    def handling(self) -> tuple[str, str]:
        return (
            f"The analyst set the form of each term; see Appendix A. {RARE_LEVELS}",
            "The analyst set the terms, and they are not shrunk.",
        )

    def missing_values(self) -> str:
        return "They were imputed several times for the fit." if self.model.imputations else ""

    def tables(self) -> list[Listing]:
        return equation.tables(self.study)

    def summary(self) -> list[Block]:
        return ratios.blocks(self.study, self._inference)

    def figures(self) -> dict[str, Any]:
        model = self.model
        content: dict[str, Any] = {
            "warnings": all_worded(self._inference.notices),
            "coefficients": [
                {
                    "term": each.term,
                    "ratio": each.adjusted.value,
                    "low": each.adjusted.low,
                    "high": each.adjusted.high,
                }
                for each in self._inference.coefficients
            ],
            "equation": " ".join(model.equation.lines(model.blueprint)),
        }
        if model.log_hazards:
            content["baseline_survival"] = {
                number_text(horizon): math.exp(-math.exp(hazard))
                for horizon, hazard in zip(
                    self.study.question.horizons, model.log_hazards, strict=True
                )
            }
        return content
