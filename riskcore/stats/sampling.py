"""How a sample stands for its population, when patients were drawn with unequal chances."""

from dataclasses import dataclass

import numpy as np

from riskcore.arrays import Bools, Floats, Ints
from riskcore.errors import InputError


def check_prevalence(prevalence: float) -> None:
    """Refuses a prevalence that is not between 0 and 1."""
    if not 0 < prevalence < 1:
        raise InputError(
            f"The prevalence {prevalence:g} is not a share between 0 and 1. For 5%, give 0.05."
        )


@dataclass(frozen=True)
class Sampling:
    """The weights by which a sample's rows stand for a population."""

    weight: Floats  # how many of the population each row stands for, in any unit; above 0
    # The whole sample's controls and cases, if the weights were made to give a known prevalence.
    drawn: tuple[int, int] | None = None

    @classmethod
    def to_prevalence(cls, event: Bools, prevalence: float) -> "Sampling":
        """Weights cases and controls so that this share has the event."""
        check_prevalence(prevalence)
        cases = int(event.sum())
        controls = len(event) - cases
        weight = np.where(event, prevalence / max(cases, 1), (1 - prevalence) / max(controls, 1))
        return cls(weight, (controls, cases))

    def take(self, rows: Ints | Bools) -> "Sampling":
        """The weights of some rows."""
        return Sampling(self.weight[rows], self.drawn)

    def influence(self, in_population: Floats, event: Bools) -> Floats:
        """Turns each patient's influence in the population into their row's influence in the sample.

        With a known prevalence, the mix of cases and controls is no matter of chance, so each class
        is centred. A subgroup's mix still is, so there the centring is only partial.
        """
        influence = (in_population.T * (self.weight / self.weight.mean())).T
        for rows, drawn in zip((~event, event), self.drawn or (), strict=False):
            if rows.any():
                centring = 1 - np.sqrt(max(1 - rows.sum() / drawn, 0))
                influence[rows] -= centring * influence[rows].mean(axis=0)
        return influence


def effective_size(weight: Floats) -> float:
    """Kish's number of equally weighted patients who would tell as much."""
    return float(weight.sum() ** 2 / (weight @ weight)) if weight.any() else 0.0
