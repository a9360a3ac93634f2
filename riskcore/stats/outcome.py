"""What happened to each patient. Each kind of outcome is a type, which knows its own statistics."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from riskcore.arrays import Bools, Floats, Ints
from riskcore.errors import InputError
from riskcore.stats.likelihoods import Cox
from riskcore.stats.links import Link
from riskcore.stats.regression import cox_with_influence, logistic_with_influence
from riskcore.stats.survival import LifeTable, censoring_weights, ratio

Horizon = float | None  # a yes/no outcome has the one horizon None


@dataclass(frozen=True)
class Outcome(ABC):
    event: Bools  # at any time
    link: ClassVar[Link]  # the scale on which risks are calibrated

    def __len__(self) -> int:
        return len(self.event)

    def take(self, rows: Ints | Bools) -> Self:
        return type(self)(*(getattr(self, part.name)[rows] for part in fields(self)))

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

    def risk_by_group(
        self, horizon: Horizon, group: Ints, groups: int, count: Floats
    ) -> tuple[Floats, Floats]:
        """Each group's observed risk, and how many patients it rests on."""
        known = self.status(horizon) | self.followed(horizon)
        patients = np.bincount(group, count * known, groups).astype(float)
        risk = np.zeros(groups)
        for index in np.flatnonzero(patients):
            risk[index] = self.risk(horizon, count * (group == index))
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
        return float(np.average(self.event, weights=count))

    def regress(self, horizon: Horizon, terms: Floats, ridge: float) -> tuple[Floats, Floats]:
        return logistic_with_influence(self.event, terms, ridge)


@dataclass(frozen=True)
class TimeToEvent(Outcome):
    """An outcome with follow-up, which ends at the event or at the last contact."""

    time: Floats
    link: ClassVar[Link] = "cloglog"

    @cached_property
    def life(self) -> LifeTable:
        return LifeTable.of(self.event, self.time)

    def until(self, horizon: Horizon) -> "TimeToEvent":
        """The outcome with follow-up cut at the horizon."""
        return TimeToEvent(self.status(horizon), np.minimum(self.time, _time(horizon)))

    def cox(self, horizon: Horizon, weight: Floats) -> Cox:
        cut = self.until(horizon)
        return Cox(cut.event, cut.time, weight)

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
        return censoring_weights(self.event, self.time, _time(horizon), count)

    def weights_influence(self, horizon: Horizon, weighted: Floats) -> Floats:
        cut = self.until(horizon)
        life = cut.life
        later = weighted.sum() - np.cumsum(np.bincount(life.index, weighted))
        jump = ratio(later, life.at_risk - life.events - life.censored)
        exposure = jump * life.censoring_hazard
        return (
            ~cut.event * (jump - exposure)[life.index]
            - (np.cumsum(exposure) - exposure)[life.index]
        )

    def risk(self, horizon: Horizon, count: Floats) -> float:
        life = LifeTable.counted(self.life.times, self.life.index, self.event, count)
        return float(life.risk(np.array([_time(horizon)]))[0])

    def regress(self, horizon: Horizon, terms: Floats, ridge: float) -> tuple[Floats, Floats]:
        cut = self.until(horizon)
        return cox_with_influence(cut.event, cut.time, terms, ridge)


def _time(horizon: Horizon) -> float:
    if horizon is None:
        raise InputError("Follow-up times need a horizon: the time by which risk is predicted.")
    return horizon


def outcome_of(event: Bools, time: Floats | None = None) -> Outcome:
    return YesNo(event) if time is None else TimeToEvent(event, time)


def parse_outcome(y: object) -> Outcome:
    """Reads 0/1 labels, or a structured array of event and time."""
    array = np.asarray(y)
    fields = array.dtype.names
    if array.ndim != 1 or (fields is not None and len(fields) != 2):
        raise InputError("y must be 0/1 labels, or a structured array of event and time.")
    event = array[fields[0]] if fields else array
    if not np.isin(event, (0, 1)).all():
        raise InputError("The outcome must be 0 or 1, or False or True, for every patient.")
    if not fields:
        return YesNo(event.astype(bool))
    time = array[fields[1]].astype(float)
    if not np.isfinite(time).all():
        raise InputError("A follow-up time is missing. Leave those patients out.")
    if (time < 0).any():
        raise InputError(f"A follow-up time is negative ({time.min():g}). Correct it.")
    return TimeToEvent(event.astype(bool), time)
