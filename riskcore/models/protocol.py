"""What every model is: a fitted `Model`, and the `ModelKind` that makes and names it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, cast

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Floats
from riskcore.inputs.bounds import Bounded
from riskcore.inputs.conditions import Condition, settled
from riskcore.notices import Notice

if TYPE_CHECKING:  # scoring does without
    from riskcore.models.training_set import TrainingSet

Risks = dict[str, Floats]  # for each model, one line a patient and one column a horizon


class Model(ABC):
    """A fitted model. It is a frozen dataclass of numbers, text and arrays, whose fields are its stored record."""

    @property
    @abstractmethod
    def inputs(self) -> set[str]:
        """The columns that can change a risk."""

    @abstractmethod
    def predict(self, frame: pd.DataFrame) -> Floats:
        """Gives the risks of converted values: one line a patient, one column a horizon.

        A patient for whom the model has no risk gets NaN.
        """

    @property
    def signature(self) -> str:
        """What tells it from others of its kind, where its risks for made-up patients might not."""
        return ""

    @property
    def conditions(self) -> set[Condition]:
        """The yes/no questions that it asks of a patient."""
        return set()

    def unsettled(
        self, frame: pd.DataFrame, vague: Mapping[str, Bounded]
    ) -> Iterator[tuple[str, Bools]]:
        """Yields columns, with the rows in which a `vague` value such as <10 leaves one of its comparisons open."""
        for each in self.conditions:
            if each.column in vague and isinstance(each.value, float):
                values = vague[each.column]
                yield each.column, np.isnan(settled(each, values)) & ~values.missing

    def competing_share(self, frame: pd.DataFrame) -> Floats | None:
        """Of those without the event by each horizon, the share with a competing one, if it knows."""
        return None

    def remarks(self, frame: pd.DataFrame) -> list[Notice]:
        """Says what this model alone finds unfamiliar in these patients."""
        return []


Models = dict[str, Model]
Fits = dict[str, Callable[["TrainingSet", Any, int], Model]]
Fitted = TypeVar("Fitted", bound=Model)
Options = TypeVar("Options")


@dataclass(frozen=True)
class NoOptions:
    pass


class NamesColumns(ABC):
    """Options that say which columns their model takes. Choosing few predictors leaves it alone."""

    @property
    @abstractmethod
    def columns(self) -> tuple[str, ...]: ...

    @abstractmethod
    def with_names(self, new_name: Callable[[str], str]) -> Self:
        """A copy with its columns renamed."""


@dataclass(frozen=True)
class Lazy:
    """A function or class that is imported when it is called, so that scoring need not load it."""

    module: str
    name: str

    def __call__(self, *arguments: Any) -> Any:
        return getattr(import_module(self.module), self.name)(*arguments)


@dataclass(frozen=True)
class ModelKind(Generic[Fitted, Options]):
    """An entry of the registry: all that other packages know of a model."""

    key: str  # in settings, model files and the column risk_<key>
    title: str
    in_a_sentence: str
    summary: str
    complexity: float  # of two that do as well, the verdict recommends the lower
    fitted: type[Fitted]
    options: type[Options]  # a dataclass with a default for every field
    fit: Callable[["TrainingSet", Options, int], Fitted]  # the number is a seed
    describe: Callable[[Fitted, Options], str]  # a sentence for a paper's methods
    # Takes the study and the key: a subclass of `report.explanation.Explanation`.
    explanation: Callable[..., Any]
    # Takes the model and a patient: a subclass of `models.calculator.Calculator`.
    calculator: Callable[..., Any] | None = None
    # The time of a fit, where that of the three usual models together is 1.
    effort: Callable[[Options], float] = lambda options: 0
    # Refuses options that do not suit the predictors.
    check: Callable[[Options, Sequence[str]], None] | None = None
    few_risks: bool = False  # then calibration is drawn as points, not as a curve
    asked: Callable[[Options], bool] | None = None  # whether a run has it; None means every run
    # It comes from elsewhere: it learns nothing here, and gives no risk from a value that stands in.
    is_given: bool = False

    def among(self, models: Mapping[str, Model]) -> Fitted:
        """Picks this kind's fitted model."""
        return cast(Fitted, models[self.key])
