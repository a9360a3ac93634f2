"""The patients that a model learns from, at one horizon.

A model learns the classes in the proportion in which they were sampled. `tilt` then takes its risks
to the population.
"""

from dataclasses import dataclass, replace

import numpy as np

from riskcore.arrays import Bools, Floats, Ints
from riskcore.errors import InputError
from riskcore.stats.likelihoods import Cox, Logistic
from riskcore.stats.outcome import CompetingRisks, Horizon, Outcome, TimeToEvent
from riskcore.stats.sampling import effective_size
from riskcore.stats.splitting import assign_folds


@dataclass(frozen=True)
class Sample:
    outcome: Outcome
    horizon: Horizon
    y: Floats  # 1 after an event by the horizon
    count: Floats  # how many patients each row is
    weight: Floats  # `count` times the censoring weight, and any sampling weight within its class
    groups: Ints | None
    independence: float  # what a row is worth, where 1 is a patient unrelated to all the others
    tilt: float  # the population's log odds, less the sample's

    @classmethod
    def of(
        cls,
        outcome: Outcome,
        horizon: Horizon = None,
        count: Floats | None = None,
        groups: Ints | None = None,
    ) -> "Sample":
        """The patients' status and weights at a horizon."""
        outcome.check_horizon(horizon)
        count = np.ones(len(outcome)) if count is None else count
        y = outcome.status(horizon).astype(float)
        balance, tilt = outcome.balanced(horizon)
        weight = count * balance * outcome.weights(horizon, count)
        if not (weight @ y > 0 and weight @ (1 - y) > 0):
            by = f" by the horizon {horizon:g}" if horizon else ""
            raise InputError(
                f"The outcome has only one class{by}. "
                "A model needs patients with the event and patients without it."
            )
        # The rows of one patient are taken to say no more than one of them would.
        copies = 1 if groups is None else np.bincount(groups)[groups]
        independence = float(count.sum() / (count * copies).sum())
        return cls(outcome, horizon, y, count, weight, groups, independence, tilt)

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Ints | Bools) -> "Sample":
        return replace(
            self,
            outcome=self.outcome.take(rows),
            y=self.y[rows],
            count=self.count[rows],
            weight=self.weight[rows],
            groups=None if self.groups is None else self.groups[rows],
        )

    @property
    def rate(self) -> float:
        return float(np.average(self.y, weights=self.weight))

    @property
    def evidence(self) -> Floats:
        """`weight`, scaled so that its total is the effective number of patients."""
        squares = float((self.weight**2 / self.count).sum())
        return self.weight * (self.independence * self.weight.sum() / squares if squares else 0.0)

    @property
    def presence(self) -> Floats:
        """Each row's part in a mean over the patients, for values that do not need the outcome."""
        # The class of a patient who was censored early, and so their balanced weight, is unknown.
        return self.evidence if self.outcome.sampling else self.count * self.independence

    @property
    def rarer(self) -> float:
        """The effective size of the rarer class, which is what limits a model."""
        return float(self.evidence.sum() * min(self.rate, 1 - self.rate))

    def maturity(self, half_at: float) -> float:
        """How large the rarer class is, from 0 to 1. It is ½ at `half_at` effective patients."""
        return self.rarer / (self.rarer + half_at)

    def subsample(self, most: int, seed: int) -> Ints:
        """Draws about `most` rows at most, keeping the event rate and each patient's rows."""
        return np.flatnonzero(self.folds(-(-len(self) // most), seed) == 0)

    def logistic(self) -> Logistic:
        return Logistic(self.y, self.evidence)

    def cox(self, reach: float = 1.0, competing: bool = False) -> Cox | None:
        """Cox's likelihood, with follow-up cut at `reach` times the horizon. None without follow-up.

        It is that of the event's hazard in the population or, with `competing`, of the competing event's.
        """
        outcome = self.outcome
        if not (isinstance(outcome, TimeToEvent) and self.horizon):
            return None
        if competing and isinstance(outcome, CompetingRisks):
            outcome = outcome.swapped
        weight = self.count * self.independence
        if outcome.sampling:
            worth = _worth(outcome.share, outcome.status(reach * self.horizon))
            weight = weight * outcome.share * worth
        return outcome.cox(reach * self.horizon, weight)

    @property
    def is_plain(self) -> bool:
        """Whether one Cox model gives risks on this sample's own scale."""
        return not (self.outcome.sampling or isinstance(self.outcome, CompetingRisks))

    def folds(self, folds: int, seed: int) -> Ints:
        return assign_folds(self.y, self.weight, self.groups, folds, seed)


def _worth(share: Floats, event: Bools) -> float:
    """Scales sampling weights, so that a penalty meets as much information as the sampled patients hold."""
    if event.all() or not event.any():
        return effective_size(share) / share.sum()
    sides = (share[event], share[~event])
    held = 1 / sum(1 / effective_size(side) for side in sides)
    return float(held * sum(1 / side.sum() for side in sides))
