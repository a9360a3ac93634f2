"""How far risks move when a model is fitted again to resampled patients (Riley and Collins, 2023).

The refitted models are not kept: they are large, and each could name a rare level. What they do to a
patient's log odds is kept as a few sets of slot scores, so a model file can say how far any new
patient's risk could move.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from riskcore.arrays import Floats, Ints
from riskcore.models.additive import first_guess
from riskcore.models.basis import Basis
from riskcore.models.encoding import Encoding

PERCENTILES = (0.025, 0.25, 0.5, 0.75, 0.975)
_FEWEST_IN_A_BAND = 20
_MOST_BANDS = 25
_MOST_DIRECTIONS = 60
_SMOOTHING = 0.1  # of the penalty that the models start from
_EDGE = 1e-4


def _log_odds(risk: Floats) -> Floats:
    return logit(np.clip(risk, _EDGE, 1 - _EDGE))


@dataclass(frozen=True)
class Spread:
    """Each line of `moves` has a score for every slot, and lastly a multiple of the patient's log odds.

    The first line is the refits' mean move. The squares of the others add up to its variance.
    """

    moves: Floats
    rest: Floats  # in each band, the variance that the lines leave unexplained
    reach: tuple[float, float]  # in standard deviations, to the 2.5th and 97.5th percentiles


@dataclass(frozen=True)
class Stability:
    """One model's instability at the primary horizon. The arrays have one line for each band of risk."""

    change: float  # the mean absolute change in risk
    crossed: float  # the share of refitted risks that are on the other side of the threshold
    risks: Floats  # the mean original risk
    percentiles: Floats  # of the refitted risks
    crossings: Floats
    spread: Spread

    def interval(self, encoding: Encoding, patient: pd.DataFrame, risk: float) -> Floats:
        """The risks between which 95% of the refits would put one patient. It holds their own risk."""
        own = float(_log_odds(np.array(risk)))
        position = encoding.locate(patient)[0] + encoding.starts[:-1]
        slot = position.astype(np.int64)
        moves = self.spread.moves
        step = moves[:, slot + 1] - moves[:, slot]
        mean, *parts = (moves[:, slot] + step * (position - slot)).sum(axis=1) + own * moves[:, -1]
        rest = np.interp(own, _log_odds(self.risks), self.spread.rest)
        deviation = np.sqrt(np.square(parts).sum() + rest)
        low, high = expit(own + mean + deviation * np.array(self.spread.reach))
        return np.array([min(low, risk), max(high, risk)])


@dataclass(frozen=True)
class Instability:
    """Each model's stability over the same resamples."""

    refits: int
    failed: int  # further resamples, to which the models could not be fitted
    threshold: float
    models: dict[str, Stability]

    def suits(self, encoding: Encoding) -> bool:
        """Whether the arrays have the shapes that go with this encoding."""
        return all(
            each.spread.moves.shape[1:] == (encoding.starts[-1] + 1,)
            and each.percentiles.shape == (len(each.risks), len(PERCENTILES))
            and each.risks.shape == each.crossings.shape == each.spread.rest.shape
            for each in self.models.values()
        )


def stability_of(
    risk: Floats, refitted: Floats, share: Floats, threshold: float, basis: Basis, positions: Floats
) -> Stability:
    """`refitted` has one line a patient and one column a refit. `share` is each one's sampling weight."""
    moved = _log_odds(refitted) - _log_odds(risk)[:, None]
    crossed = ((refitted >= threshold) != (risk >= threshold)[:, None]).mean(axis=1)
    band = _bands(risk)
    inside = [band == index for index in range(band.max() + 1)]
    risks = np.array([np.average(risk[rows], weights=share[rows]) for rows in inside])
    crossings = np.array([np.average(crossed[rows], weights=share[rows]) for rows in inside])
    steps = np.array([_percentiles(moved[rows], share[rows]) for rows in inside])
    change = float(np.average(np.abs(refitted - risk[:, None]).mean(axis=1), weights=share))
    crossing = float(np.average(crossed, weights=share))
    percentiles = expit(_log_odds(risks)[:, None] + steps).round(5)
    spread = _spread(_log_odds(risk), moved, band, basis, positions)
    return Stability(change, crossing, risks.round(5), percentiles, crossings.round(4), spread)


def _percentiles(values: Floats, share: Floats) -> Floats:
    weights = np.repeat(share, values.shape[1])
    return np.quantile(values.ravel(), PERCENTILES, weights=weights, method="inverted_cdf")


def _bands(risk: Floats) -> Ints:
    """Groups patients of like risk, so that no band describes a few of them. Equal risks stay together."""
    size = max(len(risk) // _MOST_BANDS, _FEWEST_IN_A_BAND)
    ordered = np.sort(risk)
    edges = []
    end = 0
    while end + 2 * size <= len(risk):
        end = int(np.searchsorted(ordered, ordered[end + size - 1], side="right"))
        if end + _FEWEST_IN_A_BAND <= len(risk):
            edges.append(ordered[end])
    return np.searchsorted(edges, risk, side="right")


def _spread(own: Floats, moved: Floats, band: Ints, basis: Basis, positions: Floats) -> Spread:
    """Regresses each refit's moves on smooth curves of the inputs, and on the original log odds."""
    design = basis.design(positions)
    terms = np.hstack([design.rare.toarray(), design.dense, own[:, None]])
    penalty = _SMOOTHING / np.r_[first_guess(basis), 1.0]
    solver = np.linalg.solve(terms.T @ terms + np.diag(penalty), terms.T)
    fitted = solver @ moved
    mean = fitted.mean(axis=1, keepdims=True)
    centred = (fitted - mean) / np.sqrt(moved.shape[1])
    turn = np.linalg.svd(centred, full_matrices=False)[2][:_MOST_DIRECTIONS]
    lines = np.hstack([mean, centred @ turn.T])
    at = terms @ lines
    explained = np.square(at[:, 1:]).sum(axis=1)
    dropped = np.square(terms @ centred).sum(axis=1) - explained
    # Leaving each patient out gives the residual that a new patient would have.
    leverage = np.einsum("ij,ji->i", terms, solver)
    residual = np.square(moved - terms @ fitted).mean(axis=1) / (1 - leverage) ** 2
    rest = np.bincount(band, residual + dropped.clip(0)) / np.bincount(band)
    standard = (moved - at[:, :1]) / np.sqrt(explained + rest[band] + 1e-12)[:, None]
    low, high = np.quantile(standard, [PERCENTILES[0], PERCENTILES[-1]])
    moves = np.array([np.r_[basis.slot_scores(line[:-1]), line[-1]] for line in lines.T])
    return Spread(moves.round(4), rest.round(6), (float(low), float(high)))
