"""The outcomes that risks are scored against, at one horizon."""

from functools import cached_property

from riskcore.arrays import Bools, Floats, Ints
from riskcore.stats.outcome import Horizon, Outcome, TimeToEvent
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
        timed = isinstance(self.outcome, TimeToEvent)
        if timed and not self.outcome.followed(self.horizon).any():
            return f"the horizon {self.horizon:g} is beyond the follow-up"
        free = int((~self.status & (self.weight > 0)).sum())
        followed = (
            "were followed to the horizon without the event" if timed else "were free of the event"
        )
        for count, what in ((self.events, "had the event"), (free, followed)):
            if count < self._fewest:
                return f"{f'fewer than {self._fewest}' if count else 'no'} patients {what}"
        return ""

    @cached_property
    def rate(self) -> Statistic:
        """The event rate by the horizon. With censoring, it equals 1 − Kaplan–Meier."""
        return self.mean(self.status.astype(float))

    def mean(self, values: Floats) -> Statistic:
        """The censoring-weighted mean. Its influence allows for the weights being estimated."""
        weighted = self.weight * values
        influence = (
            weighted - weighted.mean() + self.outcome.weights_influence(self.horizon, weighted)
        )
        return Statistic(float(weighted.mean()), influence)
