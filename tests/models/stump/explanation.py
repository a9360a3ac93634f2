from riskcore.report.blocks import Listing, Text, percent
from riskcore.report.explanation import Explanation, Printed


class StumpExplanation(Explanation):
    def printed(self, patient):
        below, above = self.study.scorer.recalibrated(self.key, self.model.risks)[:, 0]
        rows = [["Below the cut", percent(below)], ["At or above the cut", percent(above)]]
        table = Listing(f"{self.model.column}, cut at {self.model.cut:g}", ["Side", "Risk"], rows)
        return Printed([table], [Text(f"{self._side(patient)}.")])

    def place_of(self, patient):
        return self._side(patient.values)

    def _side(self, patient):
        is_above = patient[self.model.column].iloc[0] >= self.model.cut
        return "At or above the cut" if is_above else "Below the cut"
