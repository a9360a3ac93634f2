"""What is said about one model. Its folder has a subclass, so reports, pages and commands name none."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Generic, cast

import pandas as pd

from riskcore.models.protocol import Fitted
from riskcore.models.registry import MODELS
from riskcore.report.blocks import Block, Listing, Text, sentence
from riskcore.stats.rounding import Rounding
from riskcore.study.evidence.effects import Effect
from riskcore.study.evidence.influence import by_influence
from riskcore.study.study import Study
from riskcore.study.whatif import Assessment

RARE_LEVELS = "Rare levels of a category are pooled."
AS_PUBLISHED = ("By the method as it was published; see Methods.", "See Methods.")


@dataclass(frozen=True)
class Printed:
    """A model from which a reader can work out a risk."""

    model: list[Block]
    example: list[Block]  # the steps for one patient
    from_typical: bool = False  # a typical value scores 0, so the example need not list it


@dataclass(frozen=True)
class ParameterCount:
    """Riley's criteria charge for every candidate, even one that is then shrunk or dropped."""

    candidates: int  # as straight lines, levels and marks of missing values
    further: int = 0
    on: str = ""  # what the further ones go on
    is_complete: bool = True  # False if the model spends more than can be counted
    is_prespecified: bool = False  # then the candidates are the model's own terms

    @property
    def parameters(self) -> int:
        return self.candidates + self.further


@dataclass(frozen=True)
class Explanation(ABC, Generic[Fitted]):
    """One model of a study, in words, tables and charts. Only `printed` has no default."""

    study: Study
    key: str

    @property
    def model(self) -> Fitted:
        return cast(Fitted, self.study.models[self.key])

    @property
    def decides(self) -> bool:
        return self.key == self.study.chosen

    # In the report

    @property
    def heading(self) -> str:
        return sentence(MODELS[self.key].in_a_sentence)

    @abstractmethod
    def printed(self, patient: pd.DataFrame) -> Printed:
        """The model for Appendix A, with this row of converted values worked through it."""

    @property
    def is_printable(self) -> bool:
        """False if only the model file can state it."""
        return True

    def in_brief(self) -> tuple[str, list[Block]]:
        """Some sentences for the main text, and a picture that fits half a page."""
        kind = MODELS[self.key]
        return f"{kind.title} is {kind.summary}.", []

    def strongest(self, effects: list[Effect], most: int) -> list[Effect]:
        """The first few effects. The deciding model's follow the first page's order of influence."""
        if self.decides:
            order = by_influence(self.study)
            effects = sorted(effects, key=lambda each: order.index(each.predictor.name))
        return effects[:most]

    def beyond_the_main_text(self) -> list[Block]:
        """For Appendix D, if it decides: what a reviewer needs beside `in_brief` and `printed`."""
        return []

    def on_one_page(self) -> list[Block]:
        """For Appendix D, if another model decides."""
        said, shown = self.in_brief()
        return [Text(said), *shown]

    def in_detail(self) -> list[list[Block]]:
        """For the supplement, at each horizon from the first. What the pages have is dropped there."""
        return []

    def cautions(self) -> list[str]:
        """Warnings about the fit, which go wherever the study's results do."""
        return []

    def parameters(self, candidates: int) -> ParameterCount:
        """What it spends at the primary horizon, given what the candidate predictors take."""
        return ParameterCount(candidates)

    def handling(self) -> tuple[str, str]:
        """For PROBAST: what it does with measurements and categories, and what restrains its fit."""
        return "See Methods.", "See Methods."

    def missing_values(self) -> str:
        """For PROBAST: what it does with a missing value."""
        learnt = "has an effect of its own if 5 or more patients had one, and else "
        return f"A missing value {learnt if self.study.learns_missing else ''}is taken as the typical one."

    def rounded(self, rounding: Rounding) -> Fitted:
        """A copy for printing. A model that holds counts of patients must round them here."""
        return self.model

    # In the report's workbook, with all digits and without any recalibration

    def tables(self) -> list[Listing]:
        """The model, from which anyone can work out its risks."""
        return []

    def steps(self) -> list[str]:
        """How to work out a risk from `tables`."""
        return []

    # For one patient

    def place_of(self, patient: Assessment) -> str:
        """Where the patient falls, such as their row or their points."""
        return ""

    def terms_of(self, patient: Assessment) -> list[Block]:
        """Explains the risk by the model's own terms, in place of each input's contribution."""
        return []

    def record_of(self, patient: Assessment) -> list[Block]:
        """What it adds to the patient's printed page."""
        return []

    # For commands and calculators

    def summary(self) -> list[Block]:
        """What `train` prints."""
        return []

    def warnings(self) -> list[str]:
        """Those in `summary`. Unlike `cautions`, they stay beside this model in a report."""
        return []

    def figures(self) -> dict[str, Any]:
        """What `train --json` adds."""
        return {}

    def intended_for(self) -> str:
        """Whom it is for, where the study's own patients do not say."""
        return ""

    def why_no_calculator(self, advice: str) -> str:
        """Why it may not be handed out, if so. The `advice` is to let another model decide."""
        return ""


def explain(study: Study, key: str = "") -> Explanation[Any]:
    """The explanation of one model, by default the deciding one."""
    key = key or study.chosen
    return MODELS[key].explanation(study, key)


def explain_all(study: Study) -> list[Explanation[Any]]:
    """The explanation of each of a study's models."""
    return [explain(study, key) for key in study.models]
