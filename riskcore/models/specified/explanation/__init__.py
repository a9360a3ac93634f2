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
_MOST_TERMS_ON_A_PAGE = 40


class SpecifiedExplanation(Explanation[SpecifiedModel]):
    @property
    def _inference(self) -> Inference:
        assert self.study.summaries.inference is not None
        return self.study.summaries.inference

    def printed(self, patient: pd.DataFrame) -> Printed:
        model = equation.equation(self.study, self._inference)
        return Printed(model, equation.worked_terms(self.study, patient))

    def in_brief(self) -> tuple[str, list[Block]]:
        lead, warnings = ratios.conclusion(self.study, self._inference)
        table = ratios.ratios_table(self.study, self._inference)
        fits = len(table.rows) <= _MOST_TERMS_IN_BRIEF
        return said_in([lead]), [warnings, table] if fits else [warnings]

    def beyond_the_main_text(self) -> list[Block]:
        study, inference = self.study, self._inference
        curves = ratios.spline_curves(study, inference)
        return [ratios.ratios_table(study, inference), *curves, *ratios.checks(study, inference)]

    def on_one_page(self) -> list[Block]:
        lead, warnings = ratios.conclusion(self.study, self._inference)
        table = ratios.ratios_table(self.study, self._inference)
        return [lead, warnings, *([table] if len(table.rows) <= _MOST_TERMS_ON_A_PAGE else [])]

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

    def warnings(self) -> list[str]:
        return all_worded(self._inference.notices)

    def figures(self) -> dict[str, Any]:
        model = self.model
        found = [(each.term, each.adjusted) for each in self._inference.coefficients]
        content: dict[str, Any] = {
            "coefficients": [
                {"term": term, "ratio": ratio.value, "low": ratio.low, "high": ratio.high}
                for term, ratio in found
            ],
            "equation": " ".join(model.equation.lines(model.blueprint)),
        }
        if model.log_hazards:
            hazards = zip(self.study.question.horizons, model.log_hazards, strict=True)
            content["baseline_survival"] = {
                number_text(horizon): math.exp(-math.exp(hazard)) for horizon, hazard in hazards
            }
        return content
