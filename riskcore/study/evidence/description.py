"""What can be said about a cohort before any model is fitted."""

from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field

from riskcore.cohort.question import Question
from riskcore.inputs.phrases import Domain
from riskcore.models.encoding import Category
from riskcore.notice_types import Type
from riskcore.notices import Notice, added_up
from riskcore.stats.outcome import CompetingRisks, Horizon, Outcome
from riskcore.study.doubts.review import Review
from riskcore.validation.characteristics import (
    Characteristic,
    FollowUp,
    describe_patients,
    follow_up_of,
)
from riskcore.validation.planning import Expected
from riskcore.validation.profile import Profile
from riskcore.validation.sample_size import SampleSize, check_sample_size


@dataclass(frozen=True)
class Competition:
    events: int  # competing ones, at any time
    rates: tuple[float, ...]  # their risk at each horizon
    if_censored: tuple[float, ...]  # the event's risk, if they counted as censoring

    @classmethod
    def of(cls, outcome: Outcome, horizons: tuple[Horizon, ...]) -> "Competition | None":
        if not isinstance(outcome, CompetingRisks):
            return None
        rates = tuple(map(outcome.swapped.rate, horizons))
        if_censored = tuple(map(outcome.as_censoring.rate, horizons))
        return cls(int(outcome.competing.sum()), rates, if_censored)


@dataclass(frozen=True)
class Description:
    patients: int
    events: int  # at any time
    rates: tuple[float, ...]  # at each horizon
    flow: tuple[Notice, ...]
    other_values: tuple[str, ...]  # the outcome's values that mean no event of any kind
    left_out: dict[str, str]
    reading: tuple[Notice, ...]  # how the file was read
    profile: Profile
    characteristics: tuple[Characteristic, ...]
    sample_size: SampleSize
    findings: tuple[Notice, ...]  # the doubts with their answers, and the limits
    competition: Competition | None = None
    unweighted: tuple[float, ...] = ()  # in a sampled cohort, its own rates
    follow_up: FollowUp | None = None
    # Only a copy for printing has these, which cannot be worked out from its rounded counts.
    deciding_size: Annotated[SampleSize | None, Field(exclude=True)] = None
    without_event: Annotated[int | None, Field(exclude=True)] = None

    def check_expected(self, question: Question, expected: Expected) -> None:
        """Refuses an expected strength that this event rate rules out."""
        if self.patients:
            expected.check(self.events / self.patients, bool(question.time))

    def size_for(self, question: Question, expected: Expected, parameters: int) -> SampleSize:
        """How many patients a model with so many parameters needs."""
        by_horizon = (self.unweighted or self.rates)[0] if question.time else None
        rate = self.events / self.patients
        return self.sample_size.asking(parameters, expected, rate, by_horizon)

    @property
    def unit(self) -> str:
        """What `patients` counts."""
        return "patients" if self.sample_size.patients == self.patients else "rows"

    @property
    def missingness(self) -> str:
        """If gaps alone predict the outcome, the answer to that: "ignore" them, or else "learn"."""
        found = (each for each in self.findings if each.code == "informative_missingness")
        return next((each.answer for each in found), "")

    def domain(self, name: str) -> Domain:
        """The values that a predictor took, and whether any was missing."""
        encoding = self.profile.encoding
        index = encoding.names.index(name)
        predictor = encoding.predictors[index]
        *_, rare, missing = self.profile.shares[encoding.span(index)]
        if isinstance(predictor, Category):
            return Domain(None if rare else predictor.levels, bool(missing))
        return Domain((0.0, 1.0) if predictor.is_flag else None, bool(missing))


def describe_cohort(review: Review) -> Description:
    """Describes the cohort of a review, with its doubts and how they were settled."""
    cohort = review.drafted()
    profile = Profile.of(cohort.frame, review.learns_missing, cohort.outcome.share)
    question, table = cohort.question, cohort.table
    read = {None, *cohort.columns_used}
    doubted = {each.found.code for each in review.doubts} | {e.code for e in table.suggestions}
    notices = added_up(n for n in table.notices if n.column in read and n.code not in doubted)
    sampled_at = question.axis if question.is_sampled else ()
    limits = [each for each in notices if each.type is Type.LIMIT]
    return Description(
        patients=len(cohort),
        events=int(cohort.outcome.event.sum()),
        rates=tuple(map(cohort.rate, question.axis)),
        flow=cohort.flow,
        other_values=tuple(cohort.censored_values),
        left_out=cohort.left_out,
        reading=tuple(each for each in notices if each not in limits),
        profile=profile,
        characteristics=describe_patients(cohort),
        sample_size=check_sample_size(cohort, profile.encoding),
        findings=(*(replace(each.notice, examples=()) for each in review.doubts), *limits),
        competition=Competition.of(cohort.outcome, question.axis),
        unweighted=tuple(map(cohort.outcome.unweighted.rate, sampled_at)),
        follow_up=follow_up_of(cohort.outcome),
    )
