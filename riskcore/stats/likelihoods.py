"""Negative log-likelihoods as functions of each patient's linear predictor."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import expit

from riskcore.arrays import Bools, Floats
from riskcore.stats.design import Design
from riskcore.stats.links import from_scale


class Likelihood(Protocol):
    """What the solver needs of a model's loss."""

    def loss(self, score: Floats) -> float:
        """The weighted negative log likelihood, up to a constant."""

    def residual(self, score: Floats) -> Floats:
        """Minus the derivative of the loss by each patient's score."""

    def information(self, design: Design, score: Floats) -> Floats:
        """The second derivative of the loss by the coefficients."""


@dataclass(frozen=True)
class Linear:
    """Weighted least squares."""

    y: Floats
    weight: Floats

    def loss(self, score: Floats) -> float:
        return float(self.weight @ (self.y - score) ** 2) / 2

    def residual(self, score: Floats) -> Floats:
        return self.weight * (self.y - score)

    def information(self, design: Design, score: Floats) -> Floats:
        return design.gram(self.weight)


@dataclass(frozen=True)
class Logistic:
    """The binomial likelihood, for scores that are log odds."""

    y: Floats  # a share between 0 and 1 is allowed
    weight: Floats

    def loss(self, score: Floats) -> float:
        # This is `np.logaddexp(0, score)`, in a fifth of the time.
        softplus = np.maximum(score, 0) + np.log1p(np.exp(-np.abs(score)))
        return float(self.weight @ (softplus - self.y * score))

    def residual(self, score: Floats) -> Floats:
        return self.weight * (self.y - expit(score))

    def curvature(self, score: Floats) -> Floats:
        """The second derivative of the loss by each patient's score."""
        return self.weight * expit(score) * expit(-score)

    def information(self, design: Design, score: Floats) -> Floats:
        return design.gram(self.curvature(score))


@dataclass(frozen=True)
class PseudoValues:
    """Least squares, for a risk of 1 − exp(−exp(score))."""

    y: Floats  # may lie outside 0 to 1
    weight: Floats

    def loss(self, score: Floats) -> float:
        return float(self.weight @ (self.y - from_scale(score, "cloglog")) ** 2) / 2

    def parts(self, score: Floats) -> tuple[Floats, Floats, Floats]:
        """Each patient's error, and the first and second derivatives of their risk."""
        hazard = np.exp(np.minimum(score, 10))
        free = np.exp(-hazard)
        return self.y - 1 + free, hazard * free, hazard * free * (1 - hazard)

    def residual(self, score: Floats) -> Floats:
        error, steepness, _ = self.parts(score)
        return self.weight * error * steepness

    def information(self, design: Design, score: Floats) -> Floats:
        """Gauss and Newton's approximation, which is never negative."""
        return design.gram(self.weight * self.parts(score)[1] ** 2)


class Cox:
    """Cox's partial likelihood, with Efron's rule for tied events."""

    def __init__(self, event: Bools, time: Floats, weight: Floats) -> None:
        self.event = event & (weight > 0)
        self.weight = weight
        self.times = np.unique(time[self.event])
        # Step 0 holds those who left before the first event; step k, those last at risk at event k.
        self._steps = len(self.times) + 1
        self._step = np.searchsorted(self.times, time, side="right")
        self._tie = np.sort(self._step[self.event])  # one entry an event
        tied = np.bincount(self._tie)[self._tie]
        self._gone = (np.arange(len(self._tie)) - np.searchsorted(self._tie, self._tie)) / tied
        self._mean_weight = self._by_step(weight * self.event)[self._tie] / tied

    def loss(self, score: Floats) -> float:
        _, exposed = self._exposure(score)
        observed = (self.weight * self.event) @ (score - score.max())
        return float(self._mean_weight @ np.log(exposed) - observed)

    def residual(self, score: Floats) -> Floats:
        return self.weight * self.event - self._expected(*self._exposure(score))

    def information(self, design: Design, score: Floats) -> Floats:
        hazard, exposed = self._exposure(score)
        at_risk = np.cumsum(design.totals_by(self._step, self._steps, hazard)[::-1], axis=0)[::-1]
        failing = design.totals_by(self._step, self._steps, hazard * self.event)
        # Σ over events of m·mᵀ, where m = (at_risk − gone·failing) / exposed, as two squares a step.
        share = self._mean_weight / exposed**2
        total = self._by_tie(share)
        mean_gone = self._by_tie(share * self._gone) / np.where(total > 0, total, 1)
        spread = self._by_tie(share * (self._gone - mean_gone[self._tie]) ** 2)
        centre = (at_risk - mean_gone[:, None] * failing) * np.sqrt(total)[:, None]
        rest = failing[spread > 0] * np.sqrt(spread[spread > 0])[:, None]
        means = np.vstack([centre, rest], dtype=design.precision)
        return design.gram(self._expected(hazard, exposed)) - means.T @ means

    def log_cumulative_hazard(self, score: Floats, horizon: float) -> float:
        """The log cumulative hazard by the horizon, for a patient whose score is zero."""
        _, exposed = self._exposure(score)
        reached = self.times[self._tie - 1] <= horizon
        cumulative = (self._mean_weight / exposed)[reached].sum()
        return float(np.log(max(cumulative, 1e-12)) - score.max())

    def log_hazard_steps(self, score: Floats) -> Floats:
        """The log of the cumulative hazard's step at each of `times`, for a score of zero."""
        _, exposed = self._exposure(score)
        return np.log(self._by_tie(self._mean_weight / exposed)[1:]) - score.max()

    def _exposure(self, score: Floats) -> tuple[Floats, Floats]:
        """Each patient's relative hazard, and the total at risk at each event."""
        hazard = self.weight * np.exp(np.maximum(score - score.max(), -300))
        at_risk = np.cumsum(self._by_step(hazard)[::-1])[::-1]
        failing = self._by_step(hazard * self.event)
        return hazard, at_risk[self._tie] - self._gone * failing[self._tie]

    def _expected(self, hazard: Floats, exposed: Floats) -> Floats:
        jump = self._mean_weight / exposed
        spared = self._by_tie(jump * self._gone)[self._step] * self.event
        return hazard * (np.cumsum(self._by_tie(jump))[self._step] - spared)

    def _by_step(self, values: Floats) -> Floats:
        return np.bincount(self._step, values, self._steps).astype(float)

    def _by_tie(self, values: Floats) -> Floats:
        return np.bincount(self._tie, values, self._steps).astype(float)
