"""A published model's options, and its entry in the registry."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from riskcore.errors import InputError
from riskcore.models.protocol import Lazy, ModelKind, NamesColumns
from riskcore.models.published.definition import Definition
from riskcore.models.published.equation import check_score
from riskcore.models.published.model import PublishedModel, bound_to
from riskcore.sources.normalisation import match_names
from riskcore.text import quoted

if TYPE_CHECKING:  # scoring does without
    from riskcore.models.training_set import TrainingSet


_KINDS = {"logistic": "logistic model", "cox": "Cox model", "points": "points score"}


@dataclass(frozen=True)
class PublishedOptions(NamesColumns):
    definition: Definition | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        return self.definition.columns if self.definition else ()

    def with_names(self, new_name: Callable[[str], str]) -> "PublishedOptions":
        return replace(self, definition=self.definition and self.definition.with_names(new_name))


def _fit(patients: "TrainingSet", options: PublishedOptions, seed: int) -> PublishedModel:
    assert options.definition is not None
    horizons = tuple(sample.horizon for sample in patients.samples)
    return bound_to(options.definition, patients.frame, horizons)


def _check(options: PublishedOptions, predictors: Sequence[str]) -> None:
    if options.definition:
        check_score(options.definition.equation, options.definition.kind)
    present = match_names(list(predictors), options.columns)
    if absent := [name for name in options.columns if name not in present]:
        raise InputError(
            f"The published model needs {quoted(absent)} among the predictors. Use the file's names "
            "in its equation, or rename, include or work out those columns."
        )


def _describe(model: PublishedModel, options: PublishedOptions) -> str:
    given = model.definition
    source = f" ({given.source})" if given.source else ""
    return (
        f"The {_KINDS[given.kind]} “{given.name}”{source} was applied as published. A patient who "
        "lacked one of its inputs was given no risk by it."
    )


PUBLISHED = ModelKind(
    key="published",
    title="Published model",
    in_a_sentence="the published model",
    summary="someone else's equation, as it stands and recalibrated",
    complexity=0,
    fitted=PublishedModel,
    options=PublishedOptions,
    fit=_fit,
    calculator=Lazy("riskcore.models.published.calculator", "PublishedCalculator"),
    explanation=Lazy("riskcore.models.published.explanation", "PublishedExplanation"),
    describe=_describe,
    check=_check,
    asked=lambda options: options.definition is not None,
    is_given=True,
)
