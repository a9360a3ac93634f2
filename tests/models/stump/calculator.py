from riskcore.expressions.formulas import meets
from riskcore.expressions.language import pick
from riskcore.inputs.conditions import Condition
from riskcore.models.calculator import Calculator


class StumpCalculator(Calculator):
    def risks(self):
        model = self.model
        side = meets(Condition(model.column, ">=", model.cut), self.patient[model.column])
        return [pick(column, side) for column in model.risks.T.tolist()]
