"""The likelihood of a risk table whose rows each take their own event rate."""

import numpy as np

from riskcore.arrays import Bools, Floats


def log_likelihood(events: Floats, patients: Floats) -> Floats:
    without = np.maximum(patients - events, 1e-9)
    events = np.maximum(events, 1e-9)
    rate = events / (events + without)
    return events * np.log(rate) + without * np.log(1 - rate + 1e-300)


def cut_likelihoods(cuts: Bools | Floats, patients: Floats, events: Floats) -> Floats:
    """The log-likelihood of each cut of a module's states. The last axes are state and context."""
    sides = np.array([cuts, 1 - cuts], dtype=float)
    return log_likelihood(sides @ events, sides @ patients).sum(axis=(0, -1))
