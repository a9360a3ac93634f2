"""The points score's options, and its entry in the registry."""

from dataclasses import dataclass

from riskcore.models.options import check_count
from riskcore.models.points.model import MOST_POINTS, PointsModel
from riskcore.models.protocol import Lazy, ModelKind
from riskcore.text import counted

MOST_ITEMS = 20


@dataclass(frozen=True)
class PointsOptions:
    wanted: bool = False
    max_items: int = 10

    def __post_init__(self) -> None:
        check_count("max_items", self.max_items, 1, MOST_ITEMS)


def _describe(model: PointsModel, options: PointsOptions) -> str:
    return (
        f"We also fitted a points score with {counted(len(model.items), 'item')}, of at most "
        f"{options.max_items}, each worth 1 to {MOST_POINTS} points. Cut-points and points were "
        "chosen by local search to fit a blend of the outcomes and the risks of a penalised "
        "additive model, and a logistic curve took the total to a risk."
    )


POINTS = ModelKind(
    key="points",
    title="Points score",
    in_a_sentence="the points score",
    summary="a few conditions, each worth some points, and a table from their total to the risk",
    complexity=0,
    fitted=PointsModel,
    options=PointsOptions,
    fit=Lazy("riskcore.models.points.fitting", "fit_points"),
    calculator=Lazy("riskcore.models.points.calculator", "PointsCalculator"),
    explanation=Lazy("riskcore.models.points.explanation", "PointsExplanation"),
    describe=_describe,
    effort=lambda options: 0.5,
    few_risks=True,
    asked=lambda options: options.wanted,
)
