import pandas as pd

from riskcore.inputs.conditions import meets
from riskcore.report.blocks import Block, Listing, Text, percent
from riskcore.report.content.full_model import CONDITION_COLUMNS, condition_cells, horizon_cells
from riskcore.report.explanation import Explanation, Printed
from riskcore.study.whatif import Assessment
from tests.models.stump.model import Stump

_SIDES = ("Below the cut", "At or above the cut")


class StumpExplanation(Explanation[Stump]):
    def printed(self, patient: pd.DataFrame) -> Printed:
        return Printed(self.summary(), [Text(f"{self._side(patient)}.")])

    def summary(self) -> list[Block]:
        risks = self.study.scorer.recalibrated(self.key, self.model.risks)[:, 0]
        rows = list(zip(_SIDES, map(percent, risks), strict=True))
        cut = self.study.phrasing.words(self.model.condition)
        return [Listing(f"The cut: {cut}", ["Side", "Risk"], rows)]

    def missing_values(self) -> str:
        return "A missing value is taken as the typical one."

    def tables(self) -> list[Listing]:
        cut = condition_cells(self.model.condition)
        horizons = zip(horizon_cells(self.study), self.model.risks.T.tolist(), strict=True)
        rows = [[horizon, *cut, *risks] for horizon, risks in horizons]
        return [Listing("Stump", ["Horizon", *CONDITION_COLUMNS, "Not met", "Met"], rows)]

    def steps(self) -> list[str]:
        return [
            "Stump: take the risk under Met if the patient meets the condition, and else Not met."
        ]

    def place_of(self, patient: Assessment) -> str:
        return self._side(patient.values)

    def _side(self, patient: pd.DataFrame) -> str:
        return _SIDES[int(meets(patient, self.model.condition)[0])]
