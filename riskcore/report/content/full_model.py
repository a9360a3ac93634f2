"""The models as tables, from which anyone can recompute their risks."""

from riskcore.inputs.conditions import Condition
from riskcore.models.registry import BASELINE
from riskcore.report.blocks import Cell, Listing
from riskcore.report.content.coding import columns_and_codes
from riskcore.report.content.preparation import steps_table
from riskcore.report.explanation import explain_all
from riskcore.study.study import Study

CONDITION_COLUMNS = ["Column", "Operator", "Value"]
_LAST_STEPS = (
    "Several horizons: the first is primary. Going outward from it, a later horizon's risk is "
    "raised to at least the one before, and an earlier one's lowered to at most the one after.",
    "Recalibration, if listed: take Intercept + Slope × z, where z is logit(risk), or "
    "log(−log(1−risk)) with follow-up, and transform it back. Then apply the rule for horizons "
    "again.",
)


def full_model(study: Study) -> list[Listing]:
    """The steps, and then each model's tables. The baseline is first, since others build on its steps."""
    models = sorted(explain_all(study), key=lambda each: each.key != BASELINE)
    steps = [*(step for each in models for step in each.steps()), *_LAST_STEPS]
    recalibration = [
        [key, horizon, step.intercept, step.slope]
        for key, each in study.recalibration.items()
        for horizon, step in zip(horizon_cells(study), each, strict=True)
    ]
    return [
        Listing("How to compute", ["Step"], [[step] for step in steps]),
        *columns_and_codes(study),
        *steps_table(study),
        *(table for each in models for table in each.tables()),
        Listing("Recalibration", ["Model", "Horizon", "Intercept", "Slope"], recalibration),
    ]


def horizon_cells(study: Study) -> list[Cell]:
    """The horizons. That of a yes/no outcome is an empty cell."""
    return list[Cell](study.question.horizons) or [""]


def condition_cells(condition: Condition | None) -> list[Cell]:
    """A condition, under `CONDITION_COLUMNS`."""
    if condition is None:
        return ["", "", ""]
    value = "" if condition.value is None else condition.value
    return [condition.column, condition.operator, value]
