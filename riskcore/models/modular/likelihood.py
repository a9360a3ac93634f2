"""The likelihood of a risk table whose rows each take their own event rate."""

import numpy as np

from riskcore.arrays import Bools, Floats


def log_likelihood(events: Floats, patients: Floats) -> Floats:
    without = np.maximum(patients - events, 1e-9)
    events = np.maximum(events, 1e-9)
    rate = events / (events + without)
    return events * np.log(rate) + without * np.log(1 - rate + 1e-300)


def split_likelihood(
    events: Floats, patients: Floats, all_events: Floats, all_patients: Floats
) -> Floats:
    """The log-likelihood of dividing each context in two. The last axis is the context."""
    rest = log_likelihood(all_events - events, all_patients - patients)
    return (log_likelihood(events, patients) + rest).sum(axis=-1)


def cut_likelihoods(cuts: Bools, patients: Floats, events: Floats) -> Floats:
    """The log-likelihood of each cut of a module's states. The last axes are state and context."""
    on = cuts.astype(float)
    return split_likelihood(
        on @ events, on @ patients, *(x.sum(axis=-2, keepdims=True) for x in (events, patients))
    )
