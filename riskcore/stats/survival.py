"""Kaplan–Meier and Aalen–Johansen curves, and censoring weights."""

from dataclasses import dataclass

import numpy as np

from riskcore.arrays import Bools, Floats, Ints

_SPANS = 50


@dataclass(frozen=True)
class LifeTable:
    """Weighted counts at each distinct follow-up time. At a tie, events come before censoring."""

    times: Floats
    index: Ints  # each patient's position in `times`
    at_risk: Floats
    events: Floats  # of any kind
    censored: Floats

    @classmethod
    def of(cls, event: Bools, time: Floats, weight: Floats | None = None) -> "LifeTable":
        """Counts patients by the time at which their follow-up ends."""
        times, index = np.unique(time, return_inverse=True)
        return cls.counted(times, index, event, np.ones(len(time)) if weight is None else weight)

    @classmethod
    def counted(cls, times: Floats, index: Ints, event: Bools, weight: Floats) -> "LifeTable":
        """Counts patients whose times are already sorted into `times` and `index`."""
        events = np.bincount(index, weight * event, len(times)).astype(float)
        censored = np.bincount(index, weight * ~event, len(times)).astype(float)
        return cls(times, index, np.cumsum((events + censored)[::-1])[::-1], events, censored)

    @property
    def censoring_hazard(self) -> Floats:
        """At each time, the share censored among those who had no event then."""
        return ratio(self.censored, self.at_risk - self.events)

    def risk(self, horizons: Floats) -> Floats:
        """One minus the Kaplan–Meier curve."""
        survival = np.r_[1.0, np.cumprod(1 - ratio(self.events, self.at_risk))]
        return 1 - survival[np.searchsorted(self.times, horizons, side="right")]

    def incidence(self, horizons: Floats, of_the_kind: Floats) -> Floats:
        """Aalen and Johansen's curve for one kind of event. `of_the_kind` is 0, or the patient's weight."""
        free = np.r_[1.0, np.cumprod(1 - ratio(self.events, self.at_risk))[:-1]]
        events = np.bincount(self.index, of_the_kind, len(self.times)).astype(float)
        curve = np.r_[0.0, np.cumsum(free * ratio(events, self.at_risk))].clip(0, 1)
        return curve[np.searchsorted(self.times, horizons, side="right")]

    def still_followed(self, horizons: Floats) -> Floats:
        """The weight of the patients at risk at each horizon."""
        return np.r_[self.at_risk, 0.0][np.searchsorted(self.times, horizons)]

    def uncensored_before(self, times: Floats) -> Floats:
        curve = np.r_[1.0, np.cumprod(1 - self.censoring_hazard)]
        return curve[np.searchsorted(self.times, times)]

    def mean_later(self, weighted: Floats) -> Floats:
        """At each time, the mean over the patients who stay at risk, of values times their weights."""
        later = weighted.sum() - np.cumsum(np.bincount(self.index, weighted))
        return ratio(later, self.at_risk - self.events - self.censored)

    def censoring_integral(self, jump: Floats, event: Bools) -> Floats:
        """Integrates a function of time over each patient's censoring martingale."""
        exposure = jump * self.censoring_hazard
        return ~event * (jump - exposure)[self.index] - (np.cumsum(exposure) - exposure)[self.index]


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """The quotient, and zero where there is nothing to divide by."""
    return np.divide(numerator, denominator, out=np.zeros(numerator.shape), where=denominator > 0)


def censoring_weights(
    event: Bools, time: Floats, horizon: float, weight: Floats | None = None
) -> Floats:
    """How many patients each one stands for, so that those censored early are not forgotten."""
    known = event | (time >= horizon)
    followed = LifeTable.of(event, time, weight).uncensored_before(np.minimum(time, horizon))
    return ratio(known.astype(float), followed)


def running_weights(
    event: Bools, time: Floats, horizon: float, step: Ints
) -> tuple[Floats, Floats]:
    """Censoring weights that no later step changes, and the most that each could have been.

    A row's weight comes from the rows up to its own `step`. Time is cut into equal spans, so that
    all the steps take one running sum.
    """
    had_event = event & (time <= horizon)
    followed = ~had_event & (time >= horizon)
    span = np.minimum((_SPANS * time / horizon).astype(np.int64), _SPANS - 1)
    span[followed] = _SPANS
    steps = int(step.max(initial=0)) + 1
    cell = step * (_SPANS + 1) + span

    def present(rows: Bools) -> Floats:
        counts = np.bincount(cell[rows], minlength=steps * (_SPANS + 1)).reshape(steps, -1)
        return np.cumsum(counts, axis=0, dtype=float)

    known = had_event | followed
    ended = present(had_event)
    censored = present(~known)
    at_risk = np.cumsum((ended + censored + present(followed))[:, ::-1], axis=1)[:, ::-1]
    staying = np.cumprod(1 - ratio(censored, at_risk - ended), axis=1)
    before = np.c_[np.ones(steps), staying[:, :-1]]
    weight = ratio(known.astype(float), before[step, span])
    return weight, 1 / np.maximum(before[step, _SPANS], 1e-9)
