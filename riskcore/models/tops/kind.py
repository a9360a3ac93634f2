"""The options of ToPs, and its entry in the registry."""

from dataclasses import dataclass
from typing import Literal

from riskcore.errors import InputError
from riskcore.models.options import Method, check_choice, check_count
from riskcore.models.protocol import Lazy, ModelKind
from riskcore.models.tops.model import ToPsModel

Loss = Literal["log_loss", "auc"]


@dataclass(frozen=True)
class ToPsOptions:
    method: Method = "refined"
    n_trees: int = 1
    boosting: bool = False
    loss: Loss = "log_loss"  # of the published method
    max_depth: int = 3

    def __post_init__(self) -> None:
        check_choice("method", self.method, Method)
        check_choice("loss", self.loss, Loss)
        check_count("n_trees", self.n_trees, 1, 200)
        check_count("max_depth", self.max_depth, 0, 6)
        if self.loss != "log_loss" and self.method != "published":
            raise InputError('loss="auc" needs method="published".')


ACCURACY_FIRST = ToPsOptions(n_trees=10, boosting=True)


def _describe(model: ToPsModel, options: ToPsOptions) -> str:
    if options.method == "published":
        loss = "log loss" if options.loss == "log_loss" else "1 − AUC"
        how = f"as published, with splits chosen by {loss} on a validation set"
    else:
        how = (
            "with a penalised additive logistic model at the root, and splits only where the "
            "marginal likelihood favoured a subgroup's own corrections"
        )
    if options.n_trees > 1:
        how += f"; {options.n_trees} trees were averaged"
    if any(trees[0].booster for trees in model.trees):
        how += "; gradient-boosted trees were blended in"
    return f"We fitted a Tree of Predictors (Yoon et al., 2018), {how}."


def _effort(options: ToPsOptions) -> float:
    trees = 1 + 0.5 * (options.n_trees - 1)
    return 0.45 * (trees + 4 * options.boosting + 3 * (options.method == "published"))


TOPS = ModelKind(
    key="tops",
    title="ToPs",
    in_a_sentence="ToPs",
    summary="a Tree of Predictors, with a smooth regression in each group that needs its own",
    complexity=3,
    fitted=ToPsModel,
    options=ToPsOptions,
    fit=Lazy("riskcore.models.tops.fitting", "fit_tops"),
    calculator=Lazy("riskcore.models.tops.calculator", "ToPsCalculator"),
    explanation=Lazy("riskcore.models.tops.explanation", "ToPsExplanation"),
    describe=_describe,
    effort=_effort,
)
