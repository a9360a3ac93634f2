"""The area under the ROC curve."""

import numpy as np

from riskcore.arrays import Bools, Floats


def placements(status: Bools, risk: Floats, weight: Floats) -> Floats:
    """For each patient, the share of the other class that is ranked the right way. Ties count ½."""
    _, rank = np.unique(risk, return_inverse=True)
    cases, controls = (np.bincount(rank, weight * side) for side in (status, ~status))
    controls_below = (np.cumsum(controls) - controls / 2) / controls.sum()
    cases_above = 1 - (np.cumsum(cases) - cases / 2) / cases.sum()
    return np.where(status, controls_below[rank], cases_above[rank])


def auc(status: Bools, risk: Floats, weight: Floats) -> float:
    """The weighted area under the ROC curve. Each class must have some weight."""
    return float(np.average(placements(status, risk, weight), weights=weight * status))
