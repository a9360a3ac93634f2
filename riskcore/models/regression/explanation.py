"""The baseline regression, in the report."""

from dataclasses import replace

import pandas as pd

from riskcore.arrays import Floats
from riskcore.models.regression.model import RegressionModel
from riskcore.report.blocks import Block, Listing, Text
from riskcore.report.charts import models as charts
from riskcore.report.content.full_model import horizon_cells
from riskcore.report.content.slot_scores import (
    LOOK_UP,
    SCORE_COLUMNS,
    TO_RISK,
    recalibration_step,
    score_lines,
    scores_table,
    worked_scores,
)
from riskcore.report.content.worked import NONE_IN_FULL, SPANS, hazards_table, worked_spans
from riskcore.report.explanation import RARE_LEVELS, Explanation, Printed
from riskcore.study.evidence.effects import regression_effects
from riskcore.text import counted

_SCORES = (
    "Score of a regression: add up one Score for each predictor. For a number, interpolate "
    "linearly between the two nearest 'value' lines, and use the outermost line beyond them. For a "
    "category, use its 'level' line, or else 'other'. For a missing value, use 'missing'.",
    "Risk from a score s: for the learners additive and logistic, 1/(1+exp(−s)); for cox, "
    "1−exp(−exp(s)); each kept within 0.000001 of 0 and 1. "
    "For linear, s itself, kept within 0.001 of 0 and 1.",
)
_ALONE = "Regression: add the horizon's Shift to the score, then take the risk."
_WITH_COMPETING = (
    "Regression: let s be the score from 'Regression scores', and c that from 'Competing scores'. Start with "
    "risk = 0 and free = 1. For each of the horizon's lines in 'Baseline hazards', in order, take "
    "a = exp(s + Event) and b = exp(c + Competing); add free × (1 − exp(−a − b)) × a/(a + b) to the risk; and "
    f"multiply free by exp(−a − b). {NONE_IN_FULL}"
)


class RegressionExplanation(Explanation[RegressionModel]):
    def printed(self, patient: pd.DataFrame) -> Printed:
        study, model = self.study, self.model
        rival = model.competing
        columns = {"Score": (model.slot_scores, 0.0 if rival else model.shifts[0])}
        if rival:
            columns["Competing score"] = (rival.slot_scores, 0.0)
        tables = [
            scores_table(study, f"{name}s of the regression", model.encoding, *each, "")
            for name, each in columns.items()
        ]
        rows, totals = worked_scores(study, model.encoding, patient, columns)
        worked = Listing("The worked example", ["Predictor", "Value", *columns], rows)
        example: list[Block] = [worked]
        if rival:
            spans = [[str(span + 1)] for span in range(rival.baseline.ends[0])]
            tables.append(hazards_table(["Span"], spans, rival.baseline, 4))
            example.append(worked_spans(rival.baseline, *totals))
        how = Text(f"{LOOK_UP} " + (SPANS if rival else f"Then {TO_RISK[model.learner]}."))
        last_step = recalibration_step(study, self.key)
        return Printed([how, *tables, *last_step], example, from_typical=True)

    def in_brief(self) -> tuple[str, list[Block]]:
        said = f"The regression uses {counted(len(self.model.inputs), 'predictor')}."
        return f"{said} {charts.STRONGEST}", self._effects(charts.EFFECTS_IN_BRIEF)

    def in_detail(self) -> list[list[Block]]:
        return [self._effects(charts.EFFECTS_IN_DETAIL)]

    def _effects(self, most: int) -> list[Block]:
        measure = "Hazard ratio" if self.model.learner == "cox" else "Odds ratio"
        measure = "Cause-specific hazard ratio" if self.model.competing else measure
        effects = self.strongest(regression_effects(self.study), most)
        whose = "" if self.decides else ", in plain regression"
        drawn = charts.effect_charts(effects, self.study, self.key, measure)
        return [replace(each, title=each.title + whose) for each in drawn]

    def handling(self) -> tuple[str, str]:
        return (
            f"Measurements enter as straight lines, or as logarithms if skewed, and are not cut. {RARE_LEVELS}",
            "Effects are shrunk by a ridge penalty that is learnt from the data.",
        )

    def steps(self) -> list[str]:
        return [*_SCORES, _WITH_COMPETING if self.model.competing else _ALONE]

    def tables(self) -> list[Listing]:
        model, horizons = self.model, horizon_cells(self.study)

        def scores(title: str, slot_scores: Floats) -> Listing:
            return Listing(title, SCORE_COLUMNS, list(score_lines(model.encoding, slot_scores)))

        own = scores("Regression scores", model.slot_scores)
        if (rival := model.competing) is None:
            shifts = [(h, model.learner, s) for h, s in zip(horizons, model.shifts, strict=True)]
            return [own, Listing("Regression shifts", ["Horizon", "Learner", "Shift"], shifts)]
        spans = [
            [horizon, span + 1, *rival.baseline.log_hazards[span].tolist()]
            for horizon, end in zip(horizons, rival.baseline.ends, strict=True)
            for span in range(end)
        ]
        hazards = Listing("Baseline hazards", ["Horizon", "Span", "Event", "Competing"], spans)
        return [own, scores("Competing scores", rival.slot_scores), hazards]
