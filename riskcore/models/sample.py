"""The patients that a model learns from, at one horizon."""

from dataclasses import dataclass, replace

import numpy as np

from riskcore.arrays import Bools, Floats, Ints
from riskcore.errors import InputError
from riskcore.stats.likelihoods import Cox, Logistic
from riskcore.stats.outcome import Horizon, Outcome, TimeToEvent
from riskcore.stats.splitting import assign_folds


@dataclass(frozen=True)
class Sample:
    outcome: Outcome
    horizon: Horizon
    y: Floats  # 1 after an event by the horizon
    count: Floats  # how many patients each row is
    weight: Floats  # `count` times the censoring weight
    groups: Ints | None
    independence: float  # what a row is worth, where 1 is a patient unrelated to all the others

    @classmethod
    def of(
        cls,
        outcome: Outcome,
        horizon: Horizon = None,
        count: Floats | None = None,
        groups: Ints | None = None,
    ) -> "Sample":
        outcome.check_horizon(horizon)
        count = np.ones(len(outcome)) if count is None else count
        y = outcome.status(horizon).astype(float)
        weight = count * outcome.weights(horizon, count)
        if not (weight @ y > 0 and weight @ (1 - y) > 0):
            by = f" by the horizon {horizon:g}" if horizon else ""
            raise InputError(
                f"The outcome has only one class{by}. "
                "A model needs patients with the event and patients without it."
            )
        # The rows of one patient are taken to say no more than one of them would.
        copies = 1 if groups is None else np.bincount(groups)[groups]
        independence = float(count.sum() / (count * copies).sum())
        return cls(outcome, horizon, y, count, weight, groups, independence)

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

    def cox(self, reach: float = 1.0) -> Cox | None:
        """Cox's likelihood, with follow-up cut at `reach` times the horizon. None without follow-up."""
        if not (isinstance(self.outcome, TimeToEvent) and self.horizon):
            return None
        return self.outcome.cox(reach * self.horizon, self.count * self.independence)

    def folds(self, folds: int, seed: int) -> Ints:
        return assign_folds(self.y, self.weight, self.groups, folds, seed)
