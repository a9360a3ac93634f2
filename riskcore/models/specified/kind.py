"""The options of the user's own regression, and its entry in the registry."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from riskcore.errors import InputError
from riskcore.models.protocol import Lazy, ModelKind, NamesColumns
from riskcore.models.specified import terms as typed
from riskcore.models.specified.blueprint import is_for
from riskcore.models.specified.model import SpecifiedModel
from riskcore.models.specified.variables import column_of
from riskcore.text import number_text


@dataclass(frozen=True)
class SpecifiedOptions(NamesColumns):
    terms: str = ""  # with none, the model is not fitted
    references: dict[str, str] = field(default_factory=dict)  # each category's level, by column

    def __post_init__(self) -> None:
        typed.parse_terms(self.terms)

    @property
    def columns(self) -> tuple[str, ...]:
        return typed.columns_in(self.terms)

    @property
    def formulas(self) -> list[str]:
        return [factor.formula for term in typed.parse_terms(self.terms) for factor in term]

    def with_names(self, new_name: Callable[[str], str]) -> Self:
        def new_key(key: str) -> str:
            found = [formula for formula in self.formulas if is_for(key, formula)]
            if not found:
                return key
            name = key if key in self.columns else column_of(found[0])
            return new_name(name) if name else typed.with_names(found[0], new_name)

        references = {new_key(key): level for key, level in self.references.items()}
        return replace(self, terms=typed.with_names(self.terms, new_name), references=references)

    def spelt_as(self, predictors: Sequence[str]) -> Self:
        """Spells each column as the predictors do, and refuses one that is not among them."""
        typed.check_columns(self.terms, predictors)
        return self.with_names(lambda name: typed.spelt_as(name, predictors) or name)


def is_asked(options: SpecifiedOptions) -> bool:
    return bool(options.terms.strip())


def check_options(options: SpecifiedOptions, predictors: Sequence[str]) -> None:
    options = options.spelt_as(list(predictors))
    for key in options.references:
        if not any(is_for(key, formula) for formula in options.formulas):
            raise InputError(
                f"A reference level is given for “{key}”, which is no term of your regression. "
                "Add the term, or remove the reference level."
            )


def stand_ins_text(model: SpecifiedModel, label: Callable[[str], str] = str) -> str:
    blueprint = model.blueprint
    return "; ".join(
        f"{label(name)}: {value if isinstance(value, str) else number_text(value)}"
        for name, value in zip(blueprint.names, blueprint.stand_ins, strict=True)
        if value is not None
    )


def _describe(model: SpecifiedModel, options: SpecifiedOptions) -> str:
    method = "A logistic regression was"
    rules = "with Efron's rule for ties and follow-up cut at the longest horizon"
    if model.competing:
        method = f"Cox regressions of both cause-specific hazards, {rules}, were"
    elif model.learner == "cox":
        method = f"A Cox regression, {rules}, was"
    sentences = [f"{method} fitted by maximum likelihood to the terms {options.terms.strip()}."]
    for each in model.blueprint.variables:
        if knots := ", ".join(map(number_text, each.knots)):
            sentences.append(f"The restricted cubic spline of {each.formula} had knots at {knots}.")
    if model.imputations:
        sentences.append(
            f"Missing values were imputed {model.imputations} times by chained equations that included "
            "the outcome, within each training set, and the fits were pooled by Rubin's rules."
        )
    sentences.append(
        "In prediction, a missing input takes the rounded median or the commonest level "
        f"({stand_ins_text(model)})."
    )
    return " ".join(sentences)


SPECIFIED = ModelKind(
    key="specified",
    title="Your regression",
    in_a_sentence="your regression",
    summary="the terms that you chose, fitted by maximum likelihood",
    complexity=1.5,
    fitted=SpecifiedModel,
    options=SpecifiedOptions,
    fit=Lazy("riskcore.models.specified.fitting", "fit_specified"),
    calculator=Lazy("riskcore.models.specified.calculator", "SpecifiedCalculator"),
    explanation=Lazy("riskcore.models.specified.explanation", "SpecifiedExplanation"),
    describe=_describe,
    check=check_options,
    asked=is_asked,
)
