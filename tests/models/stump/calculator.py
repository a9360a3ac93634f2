from riskcore.expressions.formulas import meets
from riskcore.expressions.language import Expression, pick
from riskcore.models.calculator import Calculator
from tests.models.stump.model import Stump


class StumpCalculator(Calculator[Stump]):
    def risks(self) -> list[Expression]:
        condition = self.model.condition
        side = meets(condition, self.patient[condition.column])
        return [pick(column, side) for column in self.model.risks.T.tolist()]
