"""Riley's minimum sample size for developing a prediction model."""

import math
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from riskcore.cohort.cohort import Cohort
from riskcore.models.encoding import Category, Encoding
from riskcore.notices import Notice
from riskcore.stats.outcome import CompetingRisks, Outcome, TimeToEvent
from riskcore.stats.sampling import effective_size
from riskcore.validation.observed import Observed
from riskcore.validation.planning import ASSUMED_SHARE_OF_R2, Expected, highest_r2

_MARGIN = 0.05


def shrinkage_criteria(parameters: int, rate: float, timed: bool, r2: float | None) -> list[float]:
    """Patients needed for little shrinkage, and for little optimism."""
    r2_max = highest_r2(rate, timed)
    r2 = r2 or ASSUMED_SHARE_OF_R2 * r2_max
    shrinkages = (0.9, r2 / (r2 + 0.05 * r2_max))
    return [parameters / ((s - 1) * math.log(1 - r2 / s)) for s in shrinkages]


def binary_criteria(parameters: int, rate: float, r2: float | None = None) -> list[int]:
    """Patients needed for little shrinkage, little optimism, and a precise overall risk.

    >>> binary_criteria(24, 0.174, r2=0.288)
    [623, 662, 221]
    """
    sizes = shrinkage_criteria(parameters, rate, False, r2)
    return [math.ceil(size) for size in (*sizes, (1.96 / _MARGIN) ** 2 * rate * (1 - rate))]


def survival_criteria(
    parameters: int, hazard: float, follow_up: float, horizon: float, r2: float | None = None
) -> list[int]:
    """Patients needed by the same three criteria, from the hazard and the mean follow-up.

    >>> max(survival_criteria(25, 0.065, 2.07, 2, r2=0.051))
    4286
    """
    sizes = shrinkage_criteria(parameters, hazard * follow_up, True, r2)
    steepness = horizon * math.exp(-hazard * horizon)  # of the risk, by the hazard
    precise = (1.96 * steepness / _MARGIN) ** 2 * hazard / follow_up
    return [math.ceil(size) for size in (*sizes, precise)]


@dataclass(frozen=True)
class SampleSize:
    """The patients that a cohort has, and those that its parameters need."""

    patients: int
    parameters: int
    needed: int
    unsampled: int | None = None  # of a sampled cohort: those needed if taken as they come
    inflation: float = 1.0  # for unequal sampling weights
    for_precision: int | None = None  # of the overall risk; format 1 did not keep it
    expected: Annotated[Expected, Field(exclude=True)] = field(default_factory=Expected)

    def asking(
        self, parameters: int, expected: Expected, rate: float, by_horizon: float | None
    ) -> "SampleSize":
        """The same cohort, for another model. An R² that its event rate rules out is passed over."""
        timed = by_horizon is not None
        expected = expected if expected.suits(rate, timed) else Expected()
        sizes = shrinkage_criteria(parameters, rate, timed, expected.cox_snell(rate, by_horizon))
        precise = self.for_precision
        if precise is None:
            precise = _for_precision(rate * (1 - rate))
        needed = max(math.ceil(round(self.inflation * math.ceil(max(sizes)), 6)), precise)
        return replace(self, parameters=parameters, needed=needed, expected=expected)

    @property
    def grade(self) -> Literal["enough", "borderline", "too_small"]:
        """Whether there are enough patients, at least half as many, or fewer."""
        if self.patients >= self.needed:
            return "enough"
        return "borderline" if 2 * self.patients >= self.needed else "too_small"

    @property
    def notice(self) -> Notice:
        """The grade, with the figures behind it."""
        counts = {"patients": self.patients, "parameters": self.parameters, "needed": self.needed}
        given = f" and {self.expected}" if self.expected else ""
        return Notice(f"sample_{self.grade}", values={**counts, "given": given})


def _for_precision(variance: float) -> int:
    return math.ceil(round((1.96 / _MARGIN) ** 2 * variance, 6))


def _criteria(parameters: int, outcome: Outcome, horizons: tuple[float, ...]) -> list[int]:
    """For patients drawn at random from the population that the outcome stands for."""
    rate = float(np.mean(outcome.share * outcome.event))
    if not isinstance(outcome, TimeToEvent):
        return binary_criteria(parameters, rate)
    follow_up = float(np.mean(outcome.share * outcome.time))
    sizes = survival_criteria(parameters, rate / follow_up, follow_up, horizons[0])
    if isinstance(outcome, CompetingRisks):
        observed = Observed(outcome, horizons[0])
        sizes[2] = _for_precision(observed.average(observed.rate.influence**2))
    return sizes


def _cost_of_the_design(observed: Observed) -> tuple[float, int]:
    """Unequal weights within a class cost information, and the overall risk has its own variance."""
    known = observed.outcome.balanced(observed.horizon)[0][observed.weight > 0]
    variance = float(np.mean(observed.as_sampled(observed.rate).influence ** 2))
    return len(known) / effective_size(known), _for_precision(variance)


def check_sample_size(cohort: Cohort, encoding: Encoding) -> SampleSize:
    """Works out how many patients a cohort's candidate predictors need."""
    parameters = sum(
        p.has_missing + (max(len(p.levels) - 1, 0) if isinstance(p, Category) else len(p.knots) > 1)
        for p in encoding.predictors
    )
    outcome, horizons = cohort.outcome, cohort.question.horizons
    *sizes, precise = _criteria(parameters, outcome.unweighted, horizons)
    inflation = 1.0
    unsampled = None
    if outcome.sampling:
        inflation, precise = _cost_of_the_design(Observed(outcome, cohort.question.axis[0]))
        unsampled = max(_criteria(parameters, outcome, horizons))
    patients = len(cohort) if cohort.groups is None else int(cohort.groups.max()) + 1
    needed = max(math.ceil(round(inflation * max(sizes), 6)), precise)
    return SampleSize(patients, int(parameters), needed, unsampled, inflation, precise)
