"""A Tree of Predictors as a calculator's expressions."""

from riskcore.expressions.formulas import meets
from riskcore.expressions.language import Expression, total, where
from riskcore.models.calculator import Calculator, expit, logit, never_falling, slot_score, to_risk
from riskcore.models.tops.model import ToPsModel, Tree


class ToPsCalculator(Calculator[ToPsModel]):
    def risks(self) -> list[Expression]:
        model, patient = self.model, self.patient

        def below(tree: Tree, index: int) -> Expression:
            if children := [tree.nodes[child] for child in tree.children(index)]:
                assert children[0].condition is not None
                met = meets(children[0].condition, patient[children[0].condition.column])
                sides = {
                    tree.nodes[child].met: below(tree, child) for child in tree.children(index)
                }
                return where(met, sides[True], sides[False])
            path = (tree.nodes[step] for step in tree.path(index))
            return total(
                weight
                * to_risk(node.learner, slot_score(model.encoding, node.slot_scores, patient))
                for node, weight in zip(path, tree.nodes[index].weights, strict=True)
                if weight
            )

        risks = [below(tree, 0) for (tree,) in model.trees]
        for index, tilt in enumerate(model.tilts):
            risks[index] = expit(logit(risks[index]) + tilt) if tilt else risks[index]
        return never_falling(risks, model.horizons)
