"""The risk table's options, and its entry in the registry."""

from dataclasses import dataclass

from riskcore.errors import InputError
from riskcore.models.modular.model import ModularModel
from riskcore.models.modular.modules import MOST_MODULES, Module, check_modules
from riskcore.models.options import Method, check_choice, check_count
from riskcore.models.protocol import Lazy, ModelKind
from riskcore.text import counted


@dataclass(frozen=True)
class ModularOptions:
    method: Method = "refined"
    modules: tuple[Module, ...] = ()  # kept as they are
    discover: bool = True  # whether to add found modules, up to `max_modules` in all
    max_modules: int = 4

    def __post_init__(self) -> None:
        check_choice("method", self.method, Method)
        check_count("max_modules", self.max_modules, 1, 6)
        if not (self.modules or self.discover):
            raise InputError("There are no modules. Give at least one, or let them be found.")
        if self.method == "refined" and len(self.modules) > MOST_MODULES:
            raise InputError(
                f"The module “{self.modules[MOST_MODULES].name}” is one too many: the refined "
                f"method takes {MOST_MODULES}. Remove some, or use the published method."
            )


def _describe(model: ModularModel, options: ModularOptions) -> str:
    given = len(options.modules)
    origin = f"{given} of them specified by us" if given else "found from the data"
    if given and given == len(model.modules):
        origin = "specified by us"
    how = "by maximum cut"
    if options.method == "refined":
        how = (
            "by likelihood, and each row's event rate was shrunk toward its patients' mean risk "
            "under a penalised additive model"
        )
    return (
        "We also fitted a modular risk stratifier (Samadi et al., 2024) with "
        f"{counted(len(model.modules), 'module')}, {origin}; their functions were learnt {how}."
    )


MODULAR = ModelKind(
    key="modular",
    title="Risk table",
    in_a_sentence="the risk table",
    summary="a few yes/no modules that pick one row of a table small enough for a card",
    complexity=1,
    fitted=ModularModel,
    options=ModularOptions,
    fit=Lazy("riskcore.models.modular.fitting", "fit_modular"),
    calculator=Lazy("riskcore.models.modular.calculator", "ModularCalculator"),
    explanation=Lazy("riskcore.models.modular.explanation", "ModularExplanation"),
    describe=_describe,
    effort=lambda options: 0.45,
    check=lambda options, predictors: check_modules(options.modules, predictors),
    few_risks=True,
)
