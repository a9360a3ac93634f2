"""From the library's arguments to an outcome."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from riskcore.arrays import Bools
from riskcore.errors import InputError
from riskcore.stats.outcome import Outcome, YesNo, outcome_of
from riskcore.stats.sampling import Sampling
from riskcore.text import counted


def parse_outcome(y: object, competing: ArrayLike | None = None) -> Outcome:
    """Reads 0/1 labels, or a structured array of event and time."""
    array = np.asarray(y)
    fields = array.dtype.names
    if array.ndim != 1 or (fields is not None and len(fields) != 2):
        raise InputError("y must be 0/1 labels, or a structured array of event and time.")
    event = array[fields[0]] if fields else array
    if not np.isin(event, (0, 1)).all():
        raise InputError("The outcome must be 0 or 1, or False or True, for every patient.")
    event = event.astype(bool)
    if not fields:
        if competing is not None:
            raise InputError(
                "A competing event needs follow-up times: give y as a structured array of event and time."
            )
        return YesNo(event)
    time = array[fields[1]].astype(float)
    if not np.isfinite(time).all():
        raise InputError("A follow-up time is missing. Leave those patients out.")
    if (time < 0).any():
        raise InputError(f"A follow-up time is negative ({time.min():g}). Correct it.")
    return outcome_of(event, time, None if competing is None else _mask(competing, event))


def _mask(competing: ArrayLike, event: Bools) -> Bools:
    given = np.asarray(competing)
    if given.shape != event.shape or not set(given.tolist()) <= {0, 1}:
        raise InputError(f"competing must be False or True for each of the {len(event):,} rows.")
    mask = given.astype(bool)
    if both := int((mask & event).sum()):
        raise InputError(
            f"In {counted(both, 'row')}, both the event and the competing event are marked. "
            "Mark only the one that came first."
        )
    return mask


def with_sampling(outcome: Outcome, prevalence: float | None, weight: ArrayLike | None) -> Outcome:
    """Weights an outcome by a prevalence or by sampling weights, if one of them is given."""
    if prevalence is not None:
        if weight is not None or not isinstance(outcome, YesNo):
            raise InputError(
                "A prevalence is for a yes/no outcome with no weights. Otherwise give sample_weight alone."
            )
        return replace(outcome, sampling=Sampling.to_prevalence(outcome.event, prevalence))
    if weight is None:
        return outcome
    weights = np.array(weight, dtype=float)
    if weights.shape != (len(outcome),) or not (np.isfinite(weights) & (weights > 0)).all():
        raise InputError(
            f"sample_weight must hold {len(outcome):,} numbers above 0: none negative or missing."
        )
    return replace(outcome, sampling=Sampling(weights))
