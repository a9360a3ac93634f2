"""The parts of the paper that depend on where the models came from. Each origin has a subclass."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from riskcore.report.blocks import Block
from riskcore.report.paper.evidence import Evidence
from riskcore.report.paper.numbering import Numbering
from riskcore.study.study import Study
from riskcore.validation.subgroups import Breakdown


@dataclass(frozen=True)
class Account(ABC):
    """By default it has nothing to say about the development of a model."""

    study: Study

    @abstractmethod
    def aim(self) -> str:
        """What the report does about its question."""

    @abstractmethod
    def recommendation(self) -> str:
        """Opens the first page's answer."""

    @abstractmethod
    def data(self) -> str:
        """For the methods: what was predicted, and from what."""

    @abstractmethod
    def missing_values(self) -> str:
        """For the methods: who lacked a value, and what became of them."""

    @abstractmethod
    def validation(self) -> str:
        """For the methods: how performance was measured."""

    def verdict(self) -> list[str]:
        """How the models compared, for the first page."""
        return []

    def provisos(self) -> list[str]:
        """What a reader who lacks the report must know of the choice of model."""
        return []

    def sample_size(self) -> list[Block]:
        """Whether there were enough patients to develop the model."""
        return []

    def limitations(self) -> list[str]:
        """Those of the methods of development."""
        return []

    def comparison(self, first: Evidence, number: Numbering) -> list[Block]:
        """The models side by side. `first` is the most independent test."""
        return []

    def unmeasured(self) -> list[Block]:
        """Stands in for the figures on instability."""
        return []

    def reading(self) -> list[Block]:
        """For Appendix B: what was made of the training file."""
        return []

    def results(self, number: Numbering, subgroups: Sequence[Breakdown]) -> list[Block]:
        """For Appendix C: the results of training, with these of its subgroups."""
        return []

    def further_results(self) -> list[Block]:
        """For the supplement: every curve and table of training, at the primary horizon."""
        return []

    def leakage(self) -> list[str]:
        """For PROBAST: what kept training and test apart."""
        return []

    def handling_of_gaps(self) -> list[str]:
        """For PROBAST: what the fit did with missing values."""
        return []

    def resampling(self) -> str:
        """For PROBAST: which steps were repeated."""
        return "No model was developed."

    def how_to_repeat(self) -> str:
        """A note below the table of provenance."""
        return ""
