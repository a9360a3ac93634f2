"""What can be said about a cohort before any model is fitted."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from riskcore.cohort.cohort import Cohort
from riskcore.cohort.design import looks_sampled, prevention
from riskcore.cohort.question import Question
from riskcore.inputs.doubts import doubt_notices, find_doubts
from riskcore.inputs.phrases import Domain
from riskcore.models.encoding import Category
from riskcore.notices import Notice, added_up
from riskcore.stats.outcome import CompetingRisks, Horizon, Outcome
from riskcore.study.settings import Settings
from riskcore.validation.characteristics import (
    Characteristic,
    FollowUp,
    describe_patients,
    follow_up_of,
)
from riskcore.validation.leaks import REMEDIES, find_leaks
from riskcore.validation.planning import Expected
from riskcore.validation.profile import Profile
from riskcore.validation.rows import check_rows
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
        rates = (
            tuple(map(each.rate, horizons)) for each in (outcome.swapped, outcome.as_censoring)
        )
        return cls(int(outcome.competing.sum()), *rates)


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
    findings: tuple[Notice, ...]
    competition: Competition | None = None
    unweighted: tuple[float, ...] = ()  # in a sampled cohort, its own rates
    follow_up: FollowUp | None = None
    # Only a copy for printing has these, which cannot be worked out from its rounded counts.
    deciding_size: Annotated[SampleSize | None, Field(exclude=True)] = None
    without_event: Annotated[int | None, Field(exclude=True)] = None

    def check_expected(self, question: Question, expected: Expected) -> None:
        if self.patients:
            expected.check(self.events / self.patients, bool(question.time))

    def size_for(self, question: Question, expected: Expected, parameters: int) -> SampleSize:
        by_horizon = (self.unweighted or self.rates)[0] if question.time else None
        return self.sample_size.asking(
            parameters, expected, self.events / self.patients, by_horizon
        )

    @property
    def unit(self) -> str:
        """What `patients` counts."""
        return "patients" if self.sample_size.patients == self.patients else "rows"

    @property
    def missingness(self) -> Notice | None:
        """The finding that the models could learn from which values are missing."""
        return next((f for f in self.findings if REMEDIES.get(f.code) == "missingness"), None)

    def hints(self, question: Question) -> list[Notice]:
        """Asks what the user has not yet said about competing events or sampling, where it may matter."""
        unanswered = question.time and prevention(question, self.other_values) == "unanswered"
        sampled = looks_sampled(question, self.patients, self.events, self.other_values)
        return [Notice("ask_competing")] * bool(unanswered) + sampled

    def domain(self, name: str) -> Domain:
        encoding = self.profile.encoding
        index = encoding.names.index(name)
        predictor = encoding.predictors[index]
        *_, rare, missing = self.profile.shares[encoding.span(index)]
        if isinstance(predictor, Category):
            return Domain(None if rare else predictor.levels, bool(missing))
        return Domain((0.0, 1.0) if predictor.is_flag else None, bool(missing))


def describe_cohort(cohort: Cohort, settings: Settings) -> Description:
    learn_missing = settings.learn_missing
    profile = Profile.of(cohort.frame, learn_missing, cohort.outcome.share)
    question = cohort.question
    used = [*cohort.predictors, *question.roles]
    behind = {source for name in used for source in cohort.table.made_from.get(name, ())}
    read = {None, *used, *behind}
    notices = [notice for notice in cohort.table.notices if notice.column in read]
    notices += doubt_notices(
        find_doubts(cohort.table, settings.reading, [*cohort.predictors, *sorted(behind - {*used})])
    )
    return Description(
        patients=len(cohort),
        events=int(cohort.outcome.event.sum()),
        rates=tuple(map(cohort.rate, question.axis)),
        flow=cohort.flow,
        other_values=tuple(cohort.censored_values),
        left_out=cohort.left_out,
        reading=tuple(added_up(notices)),
        profile=profile,
        characteristics=describe_patients(cohort),
        sample_size=check_sample_size(cohort, profile.encoding),
        findings=tuple(
            f
            for f in (*check_rows(cohort, settings.preparation), *find_leaks(cohort))
            if learn_missing or REMEDIES.get(f.code) != "missingness"
        ),
        competition=Competition.of(cohort.outcome, question.axis),
        unweighted=tuple(map(cohort.outcome.unweighted.rate, question.axis * question.is_sampled)),
        follow_up=follow_up_of(cohort.outcome),
    )
