from dataclasses import dataclass

from riskcore.models.protocol import Lazy, ModelKind
from tests.models.stump.model import Stump


@dataclass(frozen=True)
class StumpOptions:
    wanted: bool = False
    column: str = "Age"


def _is_wanted(options: StumpOptions) -> bool:
    return options.wanted


STUMP = ModelKind(
    key="stump",
    title="Stump",
    in_a_sentence="the stump",
    summary="one cut",
    complexity=0,
    fitted=Stump,
    options=StumpOptions,
    fit=Lazy("tests.models.stump.fitting", "fit_stump"),
    describe=lambda model, options: f"A stump cut {options.column} at its median.",
    explanation=Lazy("tests.models.stump.explanation", "StumpExplanation"),
    calculator=Lazy("tests.models.stump.calculator", "StumpCalculator"),
    asked=_is_wanted,
    few_risks=True,
)
