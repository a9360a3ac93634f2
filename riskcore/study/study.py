"""The study itself. It holds nothing about any one patient."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
import pandas as pd
from pydantic import Field

from riskcore.arrays import Bools
from riskcore.cohort.excluded_columns import IDENTIFIER
from riskcore.cohort.question import Question, no_event_for
from riskcore.gate.states import Pause
from riskcore.inputs.labels import Labels
from riskcore.inputs.phrases import Phrasing
from riskcore.inputs.schema import InputSchema
from riskcore.models.modular.kind import MODULAR
from riskcore.models.modular.possible import possible_rows
from riskcore.models.protocol import Fitted, ModelKind
from riskcore.models.registry import MODELS, FittedModels
from riskcore.models.tops.kind import TOPS
from riskcore.notices import Notice
from riskcore.scoring.fingerprint import fingerprint
from riskcore.scoring.predictor import Predictor
from riskcore.scoring.scorer import Scorer
from riskcore.stats.links import Recalibration, to_scale
from riskcore.stats.rounding import Rounding
from riskcore.study.evidence.description import Description
from riskcore.study.evidence.gates import Gate
from riskcore.study.evidence.summaries import Summaries
from riskcore.study.manuscript import Manuscript
from riskcore.study.population import limits_of
from riskcore.study.settings import Settings
from riskcore.study.training.measuring import Validation
from riskcore.study.training.predictor_selection import Selection
from riskcore.validation.characteristics import Characteristic, FollowUp
from riskcore.validation.existing_score import ScoreComparison
from riskcore.validation.instability import Instability
from riskcore.validation.performance import Performance
from riskcore.validation.profile import Profile, Shift
from riskcore.validation.subgroups import Breakdown
from riskcore.validation.verdict import Verdict

Found = TypeVar("Found")

_TELLING_LOG_ODDS = 0.2

# How it is known that the models learnt from none of a cohort.
Separate = Literal["", "found", "said"]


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
    flow: tuple[Notice, ...]
    performances: tuple[Performance, ...]
    verdict: Verdict
    shifts: tuple[Shift, ...]
    warnings: tuple[Notice, ...]
    before_recalibration: bool = False
    notes: tuple[Notice, ...] = ()  # on competing events and sampling
    existing: tuple[ScoreComparison, ...] = ()
    # Format 1 kept none of these.
    events: int | None = None  # at any time
    characteristics: tuple[Characteristic, ...] = ()
    follow_up: FollowUp | None = None
    subgroups: tuple[Breakdown, ...] = ()
    separate: Separate = ""

    @property
    def overlaps(self) -> bool:
        """Whether the models had learnt from some of these patients."""
        codes = ("training_patients", "recalibration_patients")
        return any(each.code in codes for each in self.warnings)


@dataclass(frozen=True)
class Answering:
    approved: bool
    referred: float  # the share of patients


@dataclass(frozen=True)
class Update:
    """The models before and after an update, on the patients that it was fitted to."""

    rates: tuple[float, ...]  # at each horizon
    before: Performance
    after: Performance  # held out
    answering_before: dict[str, Answering]
    answering_after: dict[str, Answering]


@dataclass(frozen=True)
class Training:
    """The evidence that only training gives."""

    validation: Validation
    summaries: Summaries


@dataclass(frozen=True)
class Study:
    """A scorer, and any evidence about it: from training, from validations and from updates."""

    settings: Settings
    provenance: Provenance
    schema: InputSchema
    description: Description
    models: FittedModels
    gates: dict[str, Gate]
    training: Training | None = None
    # For each model, one a horizon.
    recalibration: dict[str, tuple[Recalibration, ...]] = field(default_factory=dict)
    recalibrated_on: Notice | None = None
    update: Update | None = None  # of the latest recalibration; format 1 did not keep it
    external: tuple[External, ...] = ()
    # The name that a ledger knows it by. It is stored, so no upgrade changes it. "" takes the fingerprint.
    key: str = ""
    instability: Instability | None = None  # of the models as they were trained
    manuscript: Manuscript = field(default_factory=Manuscript)
    pause: Pause | None = None  # only in a model file; a project's ledger has its versions' pauses
    # Only a copy that was made for printing has one. See `report.disclosure`.
    rounding: Annotated[Rounding, Field(exclude=True)] = field(default_factory=Rounding)

    def __post_init__(self) -> None:
        if not self.key:
            object.__setattr__(self, "key", fingerprint(self.scorer))

    def __repr__(self) -> str:
        return f"<Study of {self.question.describe(self.question.axis[0])}, {self.key}>"

    @cached_property
    def labels(self) -> Labels:
        return Labels.of(self.schema.inputs, self.settings.reading)

    @cached_property
    def phrasing(self) -> Phrasing:
        return Phrasing(self.labels, self.description.domain)

    @cached_property
    def possible_rows(self) -> Bools:
        """Which rows of the risk table can occur."""
        return possible_rows(self.model(MODULAR), self.description.domain)

    @cached_property
    def question(self) -> Question:
        return self.settings.question.labelled(self.labels)

    def question_for(self, frame: pd.DataFrame) -> Question:
        """The question for other patients, who keep only the identifier and subgroups that they have."""
        asked = self.question
        asked = replace(asked, site=None, date=None, score=None, prevalence=None, weight=None)
        subgroups = tuple(name for name in asked.subgroups if name in frame)
        patient = asked.patient if asked.patient in frame else None
        return replace(asked, patient=patient, subgroups=subgroups)

    @property
    def validation(self) -> Validation:
        """Of a trained study. Any other has no such figures, and not zeros."""
        assert self.training is not None
        return self.training.validation

    @property
    def summaries(self) -> Summaries:
        """Of a trained study."""
        assert self.training is not None
        return self.training.summaries

    @property
    def sites(self) -> Breakdown | None:
        """The result at each site that training left out in turn, if it did."""
        return self.validation.sites if self.training else None

    @property
    def selection(self) -> Selection | None:
        """How training chose few predictors, if it did."""
        return self.validation.selection if self.training else None

    @property
    def subgroups(self) -> tuple[Breakdown, ...]:
        """Training's results by subgroup."""
        return self.validation.subgroups if self.training else ()

    @property
    def learns_missing(self) -> bool:
        """Whether the models could learn from which values were missing."""
        return self.settings.learn_missing and self.description.missingness != "ignore"

    @property
    def has_met_patients(self) -> bool:
        return bool(self.training or self.update)

    @property
    def awaits_approval(self) -> bool:
        """Whether it is a published model that local patients may yet approve as it stands."""
        return not (self.training or self.recalibration or self.gate.plan.approved)

    @cached_property
    def tree_profile(self) -> Profile:
        """The profile of the predictors that ToPs was given."""
        return self.description.profile.only(self.model(TOPS).encoding.names)

    @property
    def performance(self) -> Performance:
        return self.validation.performances[0]

    @property
    def rates(self) -> tuple[float, ...]:
        """The event rates of the cohort that the risks are calibrated to."""
        return self.update.rates if self.update else self.description.rates

    @property
    def present_performance(self) -> Performance | None:
        """The held-out performance of the risks as they now are, if it is known."""
        if self.recalibration or not self.training:
            return self.update.after if self.update else None
        return self.performance

    def shifts(self, values: pd.DataFrame) -> tuple[Shift, ...]:
        """A published model alone knows only patients who had its inputs, so only such are compared."""
        known = values if self.training else values.dropna()
        return self.description.profile.shifts(known) if len(known) else ()

    def resembles_the_sample(self, rate: float) -> bool:
        """Whether an event rate is nearer that of a sampled training cohort than its population's."""
        if not self.description.unweighted:
            return False
        rates = np.array([self.description.unweighted[0], rate, self.rates[0]])
        to_sample, to_population = np.abs(np.diff(to_scale(rates, "logit")))
        return bool(to_sample + _TELLING_LOG_ODDS < to_population)

    def if_sampled_again(self, rate: float) -> list[Notice]:
        """Warns if a new cohort's event rate suggests that it was sampled too."""
        if not self.resembles_the_sample(rate):
            return []
        return [Notice("taken_as_unsampled", values={"share": rate, "rate": self.rates[0]})]

    @property
    def no_event(self) -> str:
        """A value of the outcome that means neither the event nor a competing one."""
        events = (*self.question.events, *self.question.competing, *self.question.unknown)
        others = (*self.description.other_values, *self.schema[self.question.outcome].levels)
        return next((value for value in others if value not in events), no_event_for(events))

    @property
    def identifier(self) -> str:
        """The name under which the patients' identifiers go in a table that riskcore makes."""
        found = [name for name, why in self.description.left_out.items() if why == IDENTIFIER]
        names = [self.question.patient, *found, "Patient identifier", "Identifier in the ledger"]
        return next(name for name in names if name and name not in self.scorer.predictors)

    @property
    def chosen(self) -> str:
        """The model whose risks are turned into decisions."""
        if not self.training:
            return self.settings.chosen or next(iter(self.models))
        verdict = self.validation.verdict
        ready = verdict.recommended if verdict.recommended in self.recalibration else None
        return self.settings.chosen or ready or verdict.deciding

    @property
    def deciding(self) -> ModelKind[Any, Any]:
        """The kind of the `chosen` model."""
        return MODELS[self.chosen]

    @property
    def gate(self) -> Gate:
        return self.gates[self.chosen]

    @property
    def suffixes(self) -> list[str]:
        """What each horizon adds to the name of a column of results."""
        return self.scorer.suffixes

    @property
    def required_columns(self) -> list[str]:
        """The columns that a new file must have."""
        return self.settings.preparation.sources(self.scorer.predictors)

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(
            self.schema,
            self.settings.recipe,
            self.description.profile.encoding.names,
            self.question.axis,
            self.models,
            self.recalibration,
            self.chosen,
            self.gate.plan,
            limits_of(self.settings, self.description.left_out, self.schema.inputs),
        )

    @property
    def predictor(self) -> Predictor:
        """What `predict` needs of it."""
        fits = {}
        if self.training and not self.recalibration:
            result = self.performance
            fits = {
                key: (result.patients, result.events, each.auc.value, each.brier.value)
                for key, each in result.models.items()
                if each.auc.low > 0.5  # models that learnt nothing all have the same results
            }
        digest = self.provenance.data_digest
        met, is_default = self.has_met_patients, self.question.threshold_is_default
        return Predictor(self.scorer, self.key, digest, self.pause, met, fits, is_default)

    def model(self, kind: ModelKind[Fitted, Any]) -> Fitted:
        """The fitted model of this kind."""
        return kind.among(self.models)

    def label(self, name: str) -> str:
        """An input's label, with its unit."""
        return replace(self.schema[name], label=self.labels(name)).title


def once_a_study(work_out: Callable[[Study], Found]) -> Callable[[Study], Found]:
    """Keeps a function's result with the study, like a `cached_property`. A changed copy starts afresh."""
    name = f"{work_out.__module__}.{work_out.__name__}"

    @wraps(work_out)
    def kept(study: Study) -> Found:
        if name not in vars(study):
            vars(study)[name] = work_out(study)
        return vars(study)[name]

    return kept
