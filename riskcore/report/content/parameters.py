"""How many parameters a fitted model spends, and how many patients that takes."""

from dataclasses import dataclass

import numpy as np

from riskcore.inputs.conditions import Condition
from riskcore.models.encoding import Number
from riskcore.models.modular.kind import MODULAR
from riskcore.models.points.kind import POINTS
from riskcore.models.published.kind import PUBLISHED
from riskcore.models.specified.kind import SPECIFIED
from riskcore.models.tops.kind import TOPS
from riskcore.study.study import Study
from riskcore.validation.sample_size import SampleSize


@dataclass(frozen=True)
class ParameterCount:
    """Riley's criteria charge for every candidate, even one that is then shrunk or dropped."""

    candidates: int  # as straight lines, levels and marks of missing values
    further: int = 0
    on: str = ""  # what the further ones go on
    is_complete: bool = True  # False if the model spends more than can be counted

    @property
    def parameters(self) -> int:
        return self.candidates + self.further


def count_parameters(study: Study) -> ParameterCount:
    """For the deciding model, at the primary horizon."""
    candidates = study.description.sample_size.parameters
    match study.chosen:
        case PUBLISHED.key:
            return ParameterCount(0)
        case SPECIFIED.key:
            return ParameterCount(study.model(SPECIFIED).blueprint.width)
        case POINTS.key:
            cuts = _cut_points(study, [item.condition for item in study.model(POINTS).items])
            return ParameterCount(candidates, cuts, "cut-points")
        case MODULAR.key:
            model = study.model(MODULAR)
            found = model.modules[len(study.settings.of(MODULAR).modules) :]
            cuts = _cut_points(study, [each for module in found for each in module.conditions])
            rows = max(int(study.possible_rows.sum()) - 1 - len(model.modules), 0)
            return ParameterCount(candidates, cuts + rows, "cut-points and the rows' own risks")
        case TOPS.key:
            tops = study.model(TOPS)
            tree = tops.trees[0][0]
            splits = len(tree.leaves) - 1
            if study.settings.of(TOPS).method == "published":
                learners = len({node.trained_on for node in tree.nodes})
                further = (learners - 1) * candidates + splits
                return ParameterCount(
                    candidates, further, "splits and their regressions", tops.readable
                )
            further = int(np.ceil(tree.flexibility or 0)) + splits
            on = "curves" + (" and splits" if splits else "")
            return ParameterCount(
                candidates, further, on, tops.readable and tree.flexibility is not None
            )
    return ParameterCount(candidates)


def _cut_points(study: Study, conditions: list[Condition]) -> int:
    encoding = study.description.profile.encoding
    cuts = {(each.column, each.value) for each in conditions if isinstance(each.value, float)}
    return sum(
        isinstance(number := encoding[column], Number) and len(number.knots) > 2
        for column, _ in cuts
    )


def sample_size(study: Study) -> SampleSize:
    """What the deciding model needs, at the strength that the author expects."""
    return study.description.deciding_size or study.description.size_for(
        study.question, study.manuscript.expected, count_parameters(study).parameters
    )
