"""ToPs, in the report and on the pages."""

import math
from dataclasses import replace

import pandas as pd

from riskcore.models.tops.explanation import scores, tree
from riskcore.models.tops.kind import TOPS
from riskcore.models.tops.model import ToPsModel
from riskcore.report.blocks import Block, Listing, Text, said_in, without_charts
from riskcore.report.charts import models as charts
from riskcore.report.explanation import (
    AS_PUBLISHED,
    RARE_LEVELS,
    Explanation,
    ParameterCount,
    Printed,
)
from riskcore.study.evidence.effects import leaf_effects, leaf_in_words
from riskcore.study.whatif import Assessment

_EFFECTS_OF_EACH_LEAF = 2
_MOST_LEAVES_BESIDE_EFFECTS = 6


class ToPsExplanation(Explanation[ToPsModel]):
    def printed(self, patient: pd.DataFrame) -> Printed:
        return scores.printed(self.study, patient)

    @property
    def is_printable(self) -> bool:
        return self.model.readable

    def in_brief(self) -> tuple[str, list[Block]]:
        study, leaves = self.study, self.model.trees[0][0].leaves
        largest = max(leaves, key=lambda leaf: study.summaries.nodes[0][leaf].whole.patients)
        groups = [tree.leaves_table(study, 0)] if len(leaves) > 1 else []
        said = said_in(tree.conclusion(study, 0))
        effects = self._effects(largest, charts.EFFECTS_IN_BRIEF)
        return f"{said} {charts.STRONGEST}", [*groups, *effects]

    def beyond_the_main_text(self) -> list[Block]:
        return [tree.diagram(self.study, 0)] if len(self.model.trees[0][0].leaves) > 1 else []

    def on_one_page(self) -> list[Block]:
        """Many leaves leave no room for effects."""
        said, shown = self.in_brief()
        if len(self.model.trees[0][0].leaves) > _MOST_LEAVES_BESIDE_EFFECTS:
            return [Text(said.removesuffix(charts.STRONGEST).strip()), *without_charts(shown)]
        return [Text(said), *shown]

    def in_detail(self) -> list[list[Block]]:
        study, found = self.study, []
        for horizon, trees in enumerate(self.model.trees):
            found.append(tree.conclusion(study, horizon))
            if len(trees[0].leaves) > 1:
                found[-1] += [tree.diagram(study, horizon), tree.leaves_table(study, horizon)]
        leaves = self.model.trees[0][0].leaves
        most = charts.EFFECTS_IN_DETAIL if len(leaves) == 1 else _EFFECTS_OF_EACH_LEAF
        found[0].append(tree.effects_note(leaf_effects(study, 0, leaves[0])))
        found[0] += (chart for leaf in leaves for chart in self._effects(leaf, most))
        return found

    def _effects(self, leaf: int, most: int) -> list[Block]:
        study = self.study
        group = "" if self.decides else ", in ToPs"
        group += f", in {tree.leaf_name(study, 0, leaf)}" if leaf else ""
        effects = leaf_effects(study, 0, leaf)
        effects = effects[:most] if leaf else self.strongest(effects, most)
        drawn = charts.effect_charts(effects, study, self.key, "Odds ratio")
        return [replace(each, title=each.title + group) for each in drawn]

    def parameters(self, candidates: int) -> ParameterCount:
        first, readable = self.model.trees[0][0], self.model.readable
        splits = len(first.leaves) - 1
        if self.study.settings.of(TOPS).method == "published":
            learners = len({node.trained_on for node in first.nodes})
            further = (learners - 1) * candidates + splits
            return ParameterCount(candidates, further, "splits and their regressions", readable)
        further = math.ceil(first.flexibility or 0) + splits
        on = "curves and splits" if splits else "curves"
        return ParameterCount(candidates, further, on, readable and first.flexibility is not None)

    def handling(self) -> tuple[str, str]:
        if self.study.settings.of(TOPS).method == "published":
            return AS_PUBLISHED
        return (
            f"Measurements enter as smooth curves, and are cut only where the tree splits. {RARE_LEVELS}",
            "Effects are shrunk by penalties that are learnt from the data, and a split needs evidence.",
        )

    def tables(self) -> list[Listing]:
        return scores.tables(self.study)

    def steps(self) -> list[str]:
        steps = [
            "A condition: a missing value meets it only if its operator ends in 'missing'.",
            "ToPs: start at node 0 of the horizon's tree, and go to the child whose Met (1 or 0) says "
            "whether the patient meets its condition. "
            "At a leaf, add up Weight × risk over the nodes that 'Path weights' lists for it.",
        ]
        if self.model.tilts:
            steps.append(
                "ToPs, for the population: add the horizon's Shift in 'Tree shifts' to logit(risk), "
                "and transform it back."
            )
        if not self.model.readable:
            steps.append(
                "ToPs was trained for accuracy first. It is too large to tabulate, so use the model file."
            )
        return steps

    def place_of(self, patient: Assessment) -> str:
        if leaf := tree.leaf_of(self.study, patient.values):
            return f"{tree.leaf_name(self.study, 0, leaf)}: {leaf_in_words(self.study, 0, leaf)}"
        return "One regression for all patients"

    def why_no_calculator(self, advice: str) -> str:
        if self.model.readable:
            return ""
        return (
            "No calculator can be made: decisions come from a Tree of Predictors that is boosted or averaged "
            "over several trees (“accuracy first”), and nobody could read or check its thousands of rules. "
            f"{advice}, or train without that option."
        )
