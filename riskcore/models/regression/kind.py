"""The baseline regression's entry in the registry."""

from riskcore.models.protocol import Lazy, ModelKind, NoOptions
from riskcore.models.regression.model import RegressionModel
from riskcore.text import quoted

_MOST_NAMED = 12


def _describe(model: RegressionModel, options: NoOptions) -> str:
    text = f"Ridge {'Cox' if model.learner == 'cox' else 'logistic'} regression was the baseline."
    if model.competing:
        text = "The baseline combined two ridge Cox regressions of the cause-specific hazards."
    if logged := model.logged:
        more = f" and {len(logged) - _MOST_NAMED} more" if len(logged) > _MOST_NAMED else ""
        text += (
            " In it, skewed measurements were transformed to a log scale, by a rule that does not look at "
            f"the outcome: {quoted(logged[:_MOST_NAMED])}{more}."
        )
    return text


REGRESSION = ModelKind(
    key="regression",
    title="Regression",
    in_a_sentence="plain regression",
    summary="one weight for each predictor, and the baseline that the others must beat",
    complexity=2,
    fitted=RegressionModel,
    options=NoOptions,
    fit=Lazy("riskcore.models.regression.fitting", "fit_regression"),
    calculator=Lazy("riskcore.models.regression.calculator", "RegressionCalculator"),
    explanation=Lazy("riskcore.models.regression.explanation", "RegressionExplanation"),
    describe=_describe,
    effort=lambda options: 0.1,
)
