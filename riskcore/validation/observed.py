"""The outcomes that risks are scored against, at one horizon."""

from functools import cached_property

import numpy as np

from riskcore.arrays import Bools, Floats, Ints
from riskcore.stats.outcome import Horizon, Outcome
from riskcore.stats.survival import LifeTable, ratio
from riskcore.validation.estimates import Statistic

FEWEST_OF_A_CLASS = 5


class Observed:
    def __init__(
        self,
        outcome: Outcome,
        horizon: Horizon,
        groups: Ints | None = None,
        fewest: int = FEWEST_OF_A_CLASS,
    ) -> None:
        self._fewest = fewest
        self.outcome = outcome
        self.horizon = horizon
        self.groups = groups
        self.status = outcome.status(horizon)
        self.weight = outcome.weights(horizon)
        self.events = int(self.status.sum())

    def __len__(self) -> int:
        return len(self.status)

    def take(self, rows: Ints | Bools) -> "Observed":
        groups = None if self.groups is None else self.groups[rows]
        return Observed(self.outcome.take(rows), self.horizon, groups)

    @cached_property
    def problem(self) -> str:
        """Why nothing can be estimated, if that is so."""
        if self.horizon is not None and not (self.time >= self.horizon).any():
            return f"the horizon {self.horizon:g} is beyond the follow-up"
        free = int((~self.status & (self.weight > 0)).sum())
        followed = (
            "were free of the event"
            if self.horizon is None
            else "were followed to the horizon without the event"
        )
        for count, what in ((self.events, "had the event"), (free, followed)):
            if count < self._fewest:
                return f"{f'fewer than {self._fewest}' if count else 'no'} patients {what}"
        return ""

    @cached_property
    def rate(self) -> Statistic:
        """With censoring, this equals one minus the Kaplan–Meier curve."""
        return self.mean(self.status.astype(float))

    @cached_property
    def time(self) -> Floats:
        """Follow-up, cut at the horizon."""
        assert self.outcome.time is not None and self.horizon is not None
        return np.minimum(self.outcome.time, self.horizon)

    @cached_property
    def _life(self) -> LifeTable:
        return LifeTable.of(self.status, self.time)

    def mean(self, values: Floats) -> Statistic:
        """The censoring-weighted mean. Its influence allows for the weights being estimated."""
        weighted = self.weight * values
        influence = weighted - weighted.mean()
        if self.horizon is not None:
            life = self._life
            later = weighted.sum() - np.cumsum(np.bincount(life.index, weighted))
            jump = ratio(later, life.at_risk - life.events - life.censored)
            exposure = jump * life.censoring_hazard
            influence += ~self.status * (jump - exposure)[life.index]
            influence -= (np.cumsum(exposure) - exposure)[life.index]
        return Statistic(float(weighted.mean()), influence)
