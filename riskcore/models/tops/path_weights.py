"""Weights for the predictors on a path: not negative, and summing to 1."""

from itertools import combinations
from typing import Any

import numpy as np

from riskcore.arrays import Floats
from riskcore.models.tops.kind import Loss
from riskcore.stats.ranking import auc

_AUC_STEPS = 10  # 1 − AUC has no gradient, so its weights are searched in tenths


def loss_of(loss: Loss, y: Floats, risk: Floats, weight: Floats) -> float:
    """Mean log loss or 1 − AUC; infinite where the patients cannot judge it."""
    if loss == "auc":
        return 1 - auc(y > 0, risk, weight) if _both_classes(y, weight) else np.inf
    if not weight.any():
        return np.inf
    return float(-np.average(np.log(np.where(y > 0, risk, 1 - risk)), weights=weight))


def path_weights(
    risks: Floats, y: Floats, weight: Floats, loss: Loss = "log_loss", pull: float = 0.0
) -> Floats:
    """Finds the mix of the columns of `risks` with least loss. `pull` favours equal weights."""
    count = risks.shape[1]
    equal = np.full(count, 1 / count)
    if not _both_classes(y, weight) or not np.ptp(risks, axis=1).any():
        return equal
    if loss == "auc":
        bars = np.array(list(combinations(range(_AUC_STEPS + count - 1), count - 1)))
        grid = (np.diff(bars, prepend=-1, append=_AUC_STEPS + count - 1) - 1) / _AUC_STEPS
        options: list[Floats] = [equal, *grid]
        return min(options, key=lambda weights: loss_of(loss, y, risks @ weights, weight))
    likelihoods = np.where(y[:, None] > 0, risks, 1 - risks)

    def objective(weights: Floats) -> tuple[float, Floats]:
        mixed = likelihoods @ weights
        value = weight @ np.log(mixed) + pull * np.log(weights + 1e-9).sum()
        gradient = (weight / mixed) @ likelihoods + pull / (weights + 1e-9)
        return -value / weight.sum(), -gradient / weight.sum()

    from scipy.optimize import minimize  # slow to load, and a tree of one leaf does without

    total = {"type": "eq", "fun": lambda w: w.sum() - 1, "jac": np.ones_like}
    simplex: dict[str, Any] = {"bounds": [(0, 1)] * count, "constraints": total}
    found = minimize(objective, equal, jac=True, method="SLSQP", tol=1e-12, **simplex)
    weights: Floats = np.maximum(found.x, 0)
    return weights / weights.sum()


def _both_classes(y: Floats, weight: Floats) -> bool:
    return bool(weight @ y > 0 and weight @ (1 - y) > 0)
