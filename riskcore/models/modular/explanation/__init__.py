"""The risk table, in the report and on the pages."""

import numpy as np
import pandas as pd

from riskcore.models.modular.explanation import risk_chart, rules, table
from riskcore.models.modular.explanation.disclosure import rounded_table
from riskcore.models.modular.kind import MODULAR
from riskcore.models.modular.model import ModularModel
from riskcore.report.blocks import WITHHELD, Block, Cell, Listing, Text, percent
from riskcore.report.content.cautions import EDITED
from riskcore.report.content.full_model import CONDITION_COLUMNS, condition_cells, horizon_cells
from riskcore.report.content.parameters import cut_points
from riskcore.report.explanation import (
    AS_PUBLISHED,
    RARE_LEVELS,
    Explanation,
    ParameterCount,
    Printed,
)
from riskcore.stats.rounding import Rounding
from riskcore.study.whatif import Assessment


class ModularExplanation(Explanation[ModularModel]):
    @property
    def _is_published(self) -> bool:
        return self.study.settings.of(MODULAR).method == "published"

    def printed(self, patient: pd.DataFrame) -> Printed:
        study = self.study
        if not self.model.functions:
            return Printed([table.risk_table(study)], [])
        how = Text("Work out whether each module is on. Then find the row that has those answers.")
        filled = rules.rules_table(study, self.model.met_by(patient))
        worked = Listing("The worked example", filled.columns[:2], [row[:2] for row in filled.rows])
        return Printed([how, rules.rules_table(study), table.risk_table(study)], [worked])

    def in_brief(self) -> tuple[str, list[Block]]:
        picture = risk_chart.picture(self.study) if risk_chart.is_drawn(self.study) else []
        return table.conclusion(self.study).text, picture

    def beyond_the_main_text(self) -> list[Block]:
        return [*table.held_out(self.study), *rules.recurrence(self.study)]

    def on_one_page(self) -> list[Block]:
        undrawn = self.model.functions and not risk_chart.is_drawn(self.study)
        return [*super().on_one_page(), *([rules.rules_table(self.study)] if undrawn else [])]

    def in_detail(self) -> list[list[Block]]:
        study = self.study
        blocks = [
            table.risk_table(study),
            *table.held_out(study),
            *table.survival_curves(study),
            *rules.diagram(study),
            *(rules.truth_table(study, function) for function in self.model.functions),
            *rules.recurrence(study),
        ]
        return [blocks]

    def cautions(self) -> list[str]:
        edited = [EDITED] if self.study.settings.edited_after_results else []
        return edited + rules.without_effect(self.study)

    def parameters(self, candidates: int) -> ParameterCount:
        study, modules = self.study, self.model.modules
        found = modules[len(study.settings.of(MODULAR).modules) :]
        cuts = cut_points(study, [each for module in found for each in module.conditions])
        rows = max(int(study.possible_rows.sum()) - 1 - len(modules), 0)
        return ParameterCount(candidates, cuts + rows, "cut-points and the rows' own risks")

    def handling(self) -> tuple[str, str]:
        if self._is_published:
            return AS_PUBLISHED
        return (
            f"Measurements are cut into yes-or-no conditions, which loses information. {RARE_LEVELS}",
            "The table has few conditions, and its rows' risks are shrunk towards a regression.",
        )

    def rounded(self, rounding: Rounding) -> ModularModel:
        return rounded_table(self.study, rounding)

    def tables(self) -> list[Listing]:
        model, rows = self.model, self.model.rows
        conditions = [
            [module.name, 1 << bit, *condition_cells(condition)]
            for module in model.modules
            for bit, condition in enumerate(module.conditions)
        ]
        outputs = [
            (function.module.name, state, int(on))
            for function in model.functions
            for state, on in enumerate(function.output)
        ]
        patterns = ["".join(str(int(on)) for on in each) for each in rows.outputs]
        lines = zip([*patterns, "other"], [*rows.risk, rows.cohort_risk], strict=True)
        risks: list[list[Cell]] = [
            [pattern, horizon, WITHHELD if np.isnan(risk) else float(risk)]
            for pattern, line in lines
            for horizon, risk in zip(horizon_cells(self.study), line, strict=True)
        ]
        return [
            Listing("Module conditions", ["Module", "Bit", *CONDITION_COLUMNS], conditions),
            Listing("Module outputs", ["Module", "State", "Output"], outputs),
            Listing("Row risks", ["Pattern", "Horizon", "Risk"], risks),
        ]

    def steps(self) -> list[str]:
        return [
            "Risk table: a module's State is the sum of Bit over the conditions that the patient meets. "
            "Look up its Output, join the modules' outputs in order to get the Pattern, and look that "
            "up. An unlisted pattern takes the line 'other'."
        ]

    def place_of(self, patient: Assessment) -> str:
        if (row := self.model.row_with(self.model.met_by(patient.values))) < 0:
            return "No training patient had these modules on"
        order = table.row_order(self.study)
        name = "A row that no training patient could be in"
        if row in order:
            name = f"Row {order.index(row) + 1}"
        _, low, high = (each[row, 0] for each in table.estimates(self.study))
        if np.isnan(low):
            return name
        return f"{name}, whose 95% interval is {percent(low)} to {percent(high)}"

    def record_of(self, patient: Assessment) -> list[Block]:
        return [rules.rules_table(self.study, self.model.met_by(patient.values))]

    def summary(self) -> list[Block]:
        return [rules.rules_table(self.study)] if self.model.functions else []

    def why_no_calculator(self, advice: str) -> str:
        rows = self.model.rows
        lists_only_those_seen = len(rows.outputs) < 1 << rows.outputs.shape[1]
        rounding = Rounding(self.study.manuscript.hide_below)
        is_small = rounding.is_few(*rows.patients[rows.patients > 0])
        if not (is_small and (self._is_published or lists_only_those_seen)):
            return ""
        return (
            "No calculator can be made while small counts are hidden: this risk table has rows that "
            "describe a few patients each, and would give them away. "
            f"{advice}, or train the table with fewer modules and the refined method."
        )
