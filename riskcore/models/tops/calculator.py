"""A Tree of Predictors as a calculator's expressions."""

from riskcore.expressions.formulas import meets
from riskcore.expressions.language import Expression, total, where
from riskcore.models.calculator import Calculator, expit, logit, never_falling, slot_score, to_risk
from riskcore.models.tops.model import Node, ToPsModel, Tree


class ToPsCalculator(Calculator[ToPsModel]):
    def risks(self) -> list[Expression]:
        model, patient = self.model, self.patient

        def risk_of(node: Node) -> Expression:
            return to_risk(node.learner, slot_score(model.encoding, node.slot_scores, patient))

        def below(tree: Tree, index: int) -> Expression:
            if children := tree.children(index):
                condition = tree.nodes[children[0]].condition
                assert condition is not None
                met = meets(condition, patient[condition.column])
                sides = {tree.nodes[child].met: below(tree, child) for child in children}
                return where(met, sides[True], sides[False])
            path = zip(tree.path(index), tree.nodes[index].weights, strict=True)
            return total(weight * risk_of(tree.nodes[step]) for step, weight in path if weight)

        risks = [below(tree, 0) for (tree,) in model.trees]
        for index, tilt in enumerate(model.tilts):
            risks[index] = expit(logit(risks[index]) + tilt) if tilt else risks[index]
        return never_falling(risks, model.horizons)
