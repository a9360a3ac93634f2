"""What happened to each patient. Each kind of outcome is a type, which knows its own statistics.

Scoring needs these types but no solver, so the methods that fit import theirs when they are called.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from riskcore.arrays import Bools, Floats, Ints
from riskcore.errors import InputError
from riskcore.stats.links import Link, to_scale
from riskcore.stats.sampling import Sampling
from riskcore.stats.survival import LifeTable, censoring_weights

if TYPE_CHECKING:
    from riskcore.stats.likelihoods import Cox

Horizon = float | None  # a yes/no outcome has the one horizon None


@dataclass(frozen=True)
class Outcome(ABC):
    """Every risk, fit and influence here is that of the population that the patients stand for."""

    event: Bools  # at any time
    sampling: Sampling | None = field(default=None, kw_only=True)
    link: ClassVar[Link]  # the scale on which risks are calibrated

    def __len__(self) -> int:
        return len(self.event)

    def take(self, rows: Ints | Bools) -> Self:
        """The outcomes of some rows, with their sampling weights."""
        parts = (getattr(self, part.name)[rows] for part in fields(self) if not part.kw_only)
        return type(self)(*parts, sampling=self.sampling and self.sampling.take(rows))

    @cached_property
    def share(self) -> Floats:
        """Each row's sampling weight, scaled to a mean of 1."""
        if self.sampling is None or not len(self):
            return np.ones(len(self))
        return self.sampling.weight / self.sampling.weight.mean()

    @property
    def unweighted(self) -> Self:
        """The same outcomes, as if they were the population."""
        return replace(self, sampling=None)

    @property
    def ended(self) -> Bools:
        """Whether each patient had the event or a competing one."""
        return self.event

    @property
    def prevented(self) -> Bools:
        """Whether each patient had a competing event."""
        return self.ended & ~self.event

    def known(self, horizon: Horizon) -> Bools:
        """Whether each patient's status at the horizon is known."""
        return self.ended | self.followed(horizon)

    def rate(self, horizon: Horizon) -> float:
        """The share who have the event by the horizon, allowing for censoring."""
        return float(np.mean(self.share * self.status(horizon) * self.weights(horizon)))

    def in_sample(self, influence: Floats) -> Floats:
        """Turns influence in the population into that of the rows which were drawn from it."""
        return self.sampling.influence(influence, self.event) if self.sampling else influence

    @abstractmethod
    def check_horizon(self, horizon: Horizon) -> None:
        """Refuses a horizon at which these outcomes say nothing."""

    @abstractmethod
    def status(self, horizon: Horizon) -> Bools:
        """Whether each patient's event was seen by the horizon."""

    @abstractmethod
    def followed(self, horizon: Horizon) -> Bools:
        """Whether each patient was followed all the way to the horizon."""

    @abstractmethod
    def weights(self, horizon: Horizon, count: Floats | None = None) -> Floats:
        """The censoring weight that goes with each patient's `status`."""

    @abstractmethod
    def weights_influence(self, horizon: Horizon, weighted: Floats) -> Floats | float:
        """Each patient's influence on the mean of `weighted` through estimating the weights."""

    @abstractmethod
    def risk(self, horizon: Horizon, count: Floats) -> float:
        """The observed risk, with each row counted `count` times."""

    @abstractmethod
    def regress(self, horizon: Horizon, terms: Floats, ridge: float) -> tuple[Floats, Floats]:
        """Fits the outcome on the scale of `link`: the coefficients, intercept last, and their influence."""

    def smooth(self, horizon: Horizon, terms: Floats, ridge: float) -> tuple[Floats, Floats, Link]:
        """Like `regress`, for a flexible curve. It says on which scale that is."""
        return *self.regress(horizon, terms, ridge), self.link

    def balanced(self, horizon: Horizon) -> tuple[Floats, float]:
        """Weights that leave each class as large as it was sampled, and the shift in log odds that undoes that.

        Weighting cases down would throw their evidence away. A constant factor for each class only
        moves the log odds, so that part of the weights is applied afterwards.
        """
        if self.sampling is None:
            return self.share, 0.0
        status, weight = self.status(horizon), self.weights(horizon)
        sides = [weight * side for side in (~status, status)]
        if not all(side.any() for side in sides):
            return self.share, 0.0
        others, cases = (float(np.average(self.share, weights=side)) for side in sides)
        return self.share / np.where(status, cases, others), float(np.log(cases / others))

    def risk_by_group(
        self, horizon: Horizon, group: Ints, groups: int, count: Floats
    ) -> tuple[Floats, Floats]:
        """Each group's observed risk, and how many equally weighted patients it rests on."""
        known = self.known(horizon)
        patients = np.bincount(group, count * known, groups).astype(float)
        risk = np.zeros(groups)
        for index in np.flatnonzero(patients):
            risk[index] = self.risk(horizon, count * (group == index))
        if self.sampling:
            weight = self.balanced(horizon)[0] * known
            total, squares = (np.bincount(group, count * x, groups) for x in (weight, weight**2))
            patients = total**2 / np.where(squares > 0, squares, 1)
        return risk, patients


@dataclass(frozen=True)
class YesNo(Outcome):
    """An outcome that is known for every patient."""

    link: ClassVar[Link] = "logit"

    def check_horizon(self, horizon: Horizon) -> None:
        if horizon is not None:
            raise InputError("A horizon needs follow-up times. Give them, or drop the horizon.")

    def status(self, horizon: Horizon) -> Bools:
        return self.event

    def followed(self, horizon: Horizon) -> Bools:
        return np.ones(len(self), dtype=bool)

    def weights(self, horizon: Horizon, count: Floats | None = None) -> Floats:
        return np.ones(len(self))

    def weights_influence(self, horizon: Horizon, weighted: Floats) -> float:
        return 0.0

    def risk(self, horizon: Horizon, count: Floats) -> float:
        return float(np.average(self.event, weights=count * self.share))

    def regress(self, horizon: Horizon, terms: Floats, ridge: float) -> tuple[Floats, Floats]:
        from riskcore.stats.regression import logistic_with_influence

        return logistic_with_influence(self.event, terms, ridge, self.share)


@dataclass(frozen=True)
class TimeToEvent(Outcome):
    """An outcome with follow-up, which ends at the event or at the last contact."""

    time: Floats
    link: ClassVar[Link] = "cloglog"

    @cached_property
    def life(self) -> LifeTable:
        """The life table of events of any kind."""
        return LifeTable.of(self.ended, self.time, self.share)

    def until(self, horizon: Horizon) -> Self:
        """The outcome with follow-up cut at the horizon."""
        return replace(self, event=self.status(horizon), time=np.minimum(self.time, _time(horizon)))

    def ranked(self, horizon: Horizon) -> "TimeToEvent":
        """The times to compare for Harrell's C."""
        return self.until(horizon)

    def cox(self, horizon: Horizon, weight: Floats) -> "Cox":
        """The likelihood of the event's hazard, among the patients who have had no event of any kind."""
        from riskcore.stats.likelihoods import Cox

        cut = self.until(horizon)
        return Cox(cut.event, cut.time, weight)

    def curve(self, times: Floats) -> Floats:
        """The observed risk at each time."""
        return self._curve(self.life, self.share, times)

    def _curve(self, life: LifeTable, weight: Floats, times: Floats) -> Floats:
        return life.risk(times)

    def check_horizon(self, horizon: Horizon) -> None:
        if not _time(horizon) > 0:
            raise InputError(f"The horizon {horizon:g} is not above zero. Choose a later one.")
        if not self.followed(horizon).any():
            raise InputError(
                f"The horizon {horizon:g} is beyond the longest follow-up, {self.time.max():g}. "
                "Choose an earlier one, in the unit of the follow-up time."
            )

    def status(self, horizon: Horizon) -> Bools:
        return self.event & (self.time <= _time(horizon))

    def followed(self, horizon: Horizon) -> Bools:
        return self.time >= _time(horizon)

    def weights(self, horizon: Horizon, count: Floats | None = None) -> Floats:
        weight = self.share if count is None else count * self.share
        return censoring_weights(self.ended, self.time, _time(horizon), weight)

    def weights_influence(self, horizon: Horizon, weighted: Floats) -> Floats:
        cut = self.until(horizon)
        return cut.life.censoring_integral(cut.life.mean_later(self.share * weighted), cut.ended)

    def risk(self, horizon: Horizon, count: Floats) -> float:
        weight = count * self.share
        life = LifeTable.counted(self.life.times, self.life.index, self.ended, weight)
        return float(self._curve(life, weight, np.array([_time(horizon)]))[0])

    def regress(self, horizon: Horizon, terms: Floats, ridge: float) -> tuple[Floats, Floats]:
        from riskcore.stats.regression import cox_with_influence

        cut = self.until(horizon)
        return cox_with_influence(cut.event, cut.time, terms, ridge, self.share)


@dataclass(frozen=True)
class CompetingRisks(TimeToEvent):
    """Follow-up that may also end in a competing event, after which the event cannot happen."""

    competing: Bools

    @cached_property
    def ended(self) -> Bools:
        return self.event | self.competing

    @property
    def swapped(self) -> Self:
        """The competing event as the one to predict."""
        return replace(self, event=self.competing, competing=self.event)

    @property
    def as_censoring(self) -> TimeToEvent:
        """The outcome with each competing event taken for the end of follow-up."""
        return TimeToEvent(self.event, self.time, sampling=self.sampling)

    def until(self, horizon: Horizon) -> Self:
        return replace(super().until(horizon), competing=self.swapped.status(horizon))

    def ranked(self, horizon: Horizon) -> TimeToEvent:
        """After a competing event, a patient stays free of the event for good (Wolbers et al., 2009)."""
        time = np.where(self.competing, np.inf, self.time)
        return replace(self.as_censoring, time=time).until(horizon)

    def _curve(self, life: LifeTable, weight: Floats, times: Floats) -> Floats:
        return life.incidence(times, weight * self.event)

    def regress(
        self, horizon: Horizon, terms: Floats, ridge: float, offset: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """Fits the risk's pseudo-values by least squares. They come from its influence function."""
        from riskcore.stats.regression import pseudo_values_with_influence

        cut = self.until(horizon)
        life = cut.life
        weighted = self.weights(horizon) * cut.event
        jump = life.mean_later(self.share * weighted)
        pseudo = weighted + life.censoring_integral(jump, cut.ended)

        def through_censoring(values: Floats) -> Floats:
            """Pseudo-values share one censoring curve, so they are not independent (Overgaard et al., 2017)."""
            joint, alone = (life.mean_later(self.share * values * x) for x in (weighted, 1.0))
            return life.censoring_integral(joint - alone * jump, cut.ended)

        offset = np.zeros(len(self)) if offset is None else offset
        rate = np.asarray(np.mean(self.share * weighted))
        level = to_scale(rate, self.link) - np.mean(self.share * offset)
        return pseudo_values_with_influence(
            pseudo, terms, ridge, self.share, offset, float(level), through_censoring
        )

    def smooth(self, horizon: Horizon, terms: Floats, ridge: float) -> tuple[Floats, Floats, Link]:
        """A weighted logistic fit. Least squares would hardly heed the low risks."""
        from riskcore.stats.regression import logistic_with_influence

        weight = self.weights(horizon)
        status = self.status(horizon)
        found, influence = logistic_with_influence(status, terms, ridge, self.share * weight)
        columns = [each + self.weights_influence(horizon, each) for each in influence.T * weight]
        return found, np.column_stack(columns), "logit"


def _time(horizon: Horizon) -> float:
    if horizon is None:
        raise InputError("Follow-up times need a horizon: the time by which risk is predicted.")
    return horizon


def outcome_of(
    event: Bools,
    time: Floats | None = None,
    competing: Bools | None = None,
    sampling: Sampling | None = None,
) -> Outcome:
    """Picks the kind of outcome that these events and times make."""
    if time is None:
        return YesNo(event, sampling=sampling)
    if competing is None or not competing.any():
        return TimeToEvent(event, time, sampling=sampling)
    return CompetingRisks(event, time, competing, sampling=sampling)
