"""The outcomes that risks are scored against, at one horizon."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from riskcore.arrays import Bools, Floats, Ints
from riskcore.stats.outcome import CompetingRisks, Horizon, Outcome, TimeToEvent
from riskcore.stats.sampling import effective_size
from riskcore.validation.estimates import Statistic

FEWEST_OF_A_CLASS = 5
_MOST_UNSETTLED = 0.02  # the chance of being free of both events when follow-up runs out


class Observed:
    """Each patient's status at a horizon, with the weights for censoring and sampling."""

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
        self.share = outcome.share  # for sampling
        self.censoring = outcome.weights(horizon)
        self.weight = self.share * self.censoring
        self.events = int(self.status.sum())

    def __len__(self) -> int:
        return len(self.status)

    def take(self, rows: Ints | Bools) -> "Observed":
        """Some of the patients, with censoring weights of their own."""
        groups = None if self.groups is None else self.groups[rows]
        return Observed(self.outcome.take(rows), self.horizon, groups)

    @cached_property
    def problem(self) -> str:
        """Why nothing can be estimated, if that is so."""
        if not len(self):
            return "no patients have a risk"
        timed = isinstance(self.outcome, TimeToEvent)
        competes = isinstance(self.outcome, CompetingRisks)
        # Among the very old, nobody may reach the horizon because nearly everyone's outcome is known.
        settled = competes and self.weight.sum() > (1 - _MOST_UNSETTLED) * len(self)
        if timed and not (settled or self.outcome.followed(self.horizon).any()):
            return f"the horizon {self.horizon:g} is beyond the follow-up"
        free = int((~self.status & (self.weight > 0)).sum())
        followed = "were free of the event"
        if timed and not competes:
            followed = "were followed to the horizon without the event"
        for count, what in ((self.events, "had the event"), (free, followed)):
            if count < self._fewest:
                return f"{f'fewer than {self._fewest}' if count else 'no'} patients {what}"
        return ""

    @cached_property
    def rate(self) -> Statistic:
        """The event rate by the horizon. With censoring, it equals 1 − Kaplan–Meier, or Aalen–Johansen."""
        return self.mean(self.status.astype(float))

    @property
    def independence(self) -> float:
        """What a row is worth, if a patient's rows say no more than one of them would."""
        return 1 if self.groups is None else len(self) / (np.bincount(self.groups) ** 2).sum()

    @property
    def effective(self) -> tuple[float, float]:
        """How many separate, equally weighted patients those with the event are worth, and those without."""
        cases, others = (effective_size(self.weight[side]) for side in (self.status, ~self.status))
        return cases * self.independence, others * self.independence

    def mean(self, values: Floats) -> Statistic:
        """The censoring-weighted mean. Its influence allows for the weights being estimated."""
        weighted = self.censoring * values
        value = self.average(weighted)
        influence = weighted - value + self.outcome.weights_influence(self.horizon, weighted)
        return Statistic(value, influence)

    def average(self, values: Floats | Bools) -> float:
        """The population's mean of something that is known for every patient."""
        return float((self.share * values).mean())

    def as_sampled(self, statistic: Statistic) -> Statistic:
        """Gives a statistic of the population the influence of the rows that were drawn."""
        if statistic.reason or not self.outcome.sampling:
            return statistic
        influence = self.outcome.in_sample(statistic.influence)
        return replace(statistic, influence=influence, weighted=True)
