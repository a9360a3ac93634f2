"""How many parameters a fitted model spends, and how many patients that takes."""

from riskcore.inputs.conditions import Condition
from riskcore.models.encoding import Number
from riskcore.report.explanation import ParameterCount, explain
from riskcore.study.study import Study
from riskcore.validation.sample_size import SampleSize


def count_parameters(study: Study) -> ParameterCount:
    """For the deciding model, at the primary horizon."""
    return explain(study).parameters(study.description.sample_size.parameters)


def cut_points(study: Study, conditions: list[Condition]) -> int:
    """How many cut-points of measurements these conditions have chosen."""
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
