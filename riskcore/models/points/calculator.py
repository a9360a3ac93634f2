"""A points score as a calculator's expressions."""

from riskcore.expressions.formulas import meets
from riskcore.expressions.language import Expression, pick, total
from riskcore.inputs.phrases import Phrasing
from riskcore.models.calculator import Calculator
from riskcore.models.points.model import Item, PointsModel


class PointsCalculator(Calculator[PointsModel]):
    def risks(self) -> list[Expression]:
        points = total(map(self._earned, self.model.items))
        return [pick(column, points) for column in self.model.risk.T.tolist()]

    def points(self, phrasing: Phrasing) -> list[tuple[str, Expression]]:
        return [(phrasing.words(item.condition), self._earned(item)) for item in self.model.items]

    def _earned(self, item: Item) -> Expression:
        return item.points * meets(item.condition, self.patient[item.condition.column])
