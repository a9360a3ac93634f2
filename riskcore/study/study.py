"""The study itself. It holds nothing about any one patient."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd
from pydantic import ConfigDict

from riskcore.arrays import Floats
from riskcore.cohort.cohort import Step
from riskcore.cohort.encoding import Category, require_columns
from riskcore.cohort.preparation import FOLLOW_UP, HAD_EVENT, with_follow_up
from riskcore.cohort.profile import Shift
from riskcore.cohort.question import Question
from riskcore.cohort.values import number_text
from riskcore.models.links import never_falling
from riskcore.reading.files import table_of
from riskcore.reading.options import ChosenKind, ReadOptions
from riskcore.reading.table import Table
from riskcore.study.crossvalidation import Validation
from riskcore.study.description import Description
from riskcore.study.fitted import Models, Risks
from riskcore.study.gates import Gate
from riskcore.study.remarks import Remarks
from riskcore.study.settings import Settings
from riskcore.study.summaries import Summaries
from riskcore.validation.calibration import Recalibration
from riskcore.validation.performance import Performance
from riskcore.validation.verdict import MODELS, Verdict


@dataclass(frozen=True)
class Provenance:
    file_name: str
    data_digest: str  # SHA-256 of the file
    simulated: bool
    trained: str  # the date
    versions: dict[str, str]


@dataclass(frozen=True)
class External:
    """The models' performance on another cohort."""

    name: str
    flow: tuple[Step, ...]
    performances: tuple[Performance, ...]
    verdict: Verdict
    shifts: tuple[Shift, ...]
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Study:
    """A trained study. `predict` is its public interface."""

    __pydantic_config__: ClassVar[ConfigDict] = ConfigDict(
        ser_json_inf_nan="strings", extra="forbid"
    )

    settings: Settings
    provenance: Provenance
    cohort: Description
    models: Models
    validation: Validation
    summaries: Summaries
    gates: dict[str, Gate]
    # For each model, one a horizon.
    recalibration: dict[str, tuple[Recalibration, ...]] = field(default_factory=dict)
    recalibrated_on: str = ""
    external: tuple[External, ...] = ()
    # Equal for studies that give the same risks and decisions; each has a gate of its own. It is
    # stored, so that a ledger still finds its model after an upgrade. Pass "" for a new one.
    key: str = ""

    def __post_init__(self) -> None:
        if not self.key:
            source = self.provenance
            settings = replace(self.settings, chosen=None).to_json()
            parts = (source.data_digest, source.versions, settings, self.chosen, self.recalibration)
            object.__setattr__(self, "key", hashlib.sha256(repr(parts).encode()).hexdigest()[:12])

    def __repr__(self) -> str:
        return f"<Study of {self.question.describe(self.question.axis[0])}: {self.cohort.in_words}>"

    @property
    def question(self) -> Question:
        return self.settings.question

    @property
    def performance(self) -> Performance:
        return self.validation.performances[0]

    @property
    def chosen(self) -> str:
        """The model whose risks are turned into decisions."""
        return self.settings.chosen or self.validation.verdict.recommended or "regression"

    @property
    def gate(self) -> Gate:
        return self.gates[self.chosen]

    @property
    def suffixes(self) -> list[str]:
        """What each horizon adds to the name of a column of results."""
        return [f"_{number_text(horizon)}" for horizon in self.question.horizons] or [""]

    @cached_property
    def reading(self) -> ReadOptions:
        """For new files: the training file's column choices, but not its layout."""
        trained = self.settings.reading
        columns = {
            name: trained.column(name) for name in (*self.cohort.columns, *self.question.roles)
        }
        for name, column in self.cohort.columns.items():
            merged = columns[name].merge
            labels = {code: merged.get(text, text) for code, text in column.codes.items()}
            columns[name] = replace(columns[name], merge=labels | merged)
        for predictor in self.cohort.profile.encoding.predictors:
            kind: ChosenKind = (
                "category"
                if isinstance(predictor, Category)
                else "flag"
                if predictor.is_flag
                else "number"
            )
            columns[predictor.name] = replace(columns[predictor.name], kind=kind)
        return ReadOptions(
            missing=trained.missing, columns=trained.columns | columns, rename=trained.rename
        )

    def adjust(self, model: str, risk: Floats) -> Floats:
        """A model's own risks, one column a horizon, after any recalibration."""
        if model not in self.recalibration:
            return risk
        adjusted = risk.copy()
        for index, recalibration in enumerate(self.recalibration[model]):
            adjusted[:, index] = recalibration.apply(risk[:, index])
        return never_falling(adjusted, self.question.axis)

    def risk(self, model: str, predictors: pd.DataFrame) -> Floats:
        return self.adjust(model, getattr(self.models, model).predict(predictors))

    def risks(self, predictors: pd.DataFrame) -> Risks:
        return {name: self.risk(name, predictors) for name in MODELS}

    @property
    def required_columns(self) -> list[str]:
        """The predictors, but for any that is worked out from dates."""
        derived = (FOLLOW_UP, HAD_EVENT) if self.settings.preparation.follow_up else ()
        return [name for name in self.cohort.profile.encoding.names if name not in derived]

    def predictors_of(self, table: Table) -> pd.DataFrame:
        """From a table that was read with `reading`."""
        names = self.cohort.profile.encoding.names
        if any(name in names and name not in table.frame for name in (FOLLOW_UP, HAD_EVENT)):
            table = with_follow_up(table, self.settings.preparation)
        require_columns(table.frame, names)
        return table.frame[names]

    def results(self, risks: Risks, paused: bool = False) -> pd.DataFrame:
        columns = {
            f"risk_{name}{suffix}": risks[name][:, index]
            for name in MODELS
            for index, suffix in enumerate(self.suffixes)
        }
        decision, reason = self.gate.plan.decide(risks[self.chosen][:, 0], paused)
        return pd.DataFrame(columns).assign(decision=decision, reason=reason)

    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Each model's risks, `decision` and `reason`, with the index of `frame`.

        The result's `attrs["notes"]` lists what was repaired or is unlike the training data.
        Monitoring is not consulted, so no patient is referred because of a pause.
        """
        if frame.empty and len(frame.columns):
            return self.results({name: np.empty((0, len(self.question.axis))) for name in MODELS})
        table = table_of(frame, self.reading)
        predictors = self.predictors_of(table)
        results = self.results(self.risks(predictors)).set_axis(frame.index)
        results.attrs["notes"] = self.remarks().add(table, predictors).sentences()
        return results

    def remarks(self) -> Remarks:
        return Remarks(self.cohort, self.models, self.settings)
