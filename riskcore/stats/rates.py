"""Observed event rates in groups of patients."""

import numpy as np

from riskcore.arrays import Floats, Ints
from riskcore.stats.outcome import Horizon, Outcome
from riskcore.stats.survival import LifeTable, ratio


def rates_by_group(
    outcome: Outcome, horizon: Horizon, group: Ints, groups: int, count: Floats
) -> tuple[Floats, Floats]:
    """Each group's rate, by Kaplan–Meier if need be, and how many patients it rests on."""
    status = outcome.status(horizon)
    if outcome.time is None or horizon is None:
        known = np.bincount(group, count, groups).astype(float)
        return ratio(np.bincount(group, count * status, groups).astype(float), known), known
    known = np.bincount(group, count * (status | (outcome.time >= horizon)), groups).astype(float)
    rate = np.zeros(groups)
    for index in np.flatnonzero(known):
        inside = group == index
        table = LifeTable.of(outcome.event[inside], outcome.time[inside], count[inside])
        rate[index] = table.risk(np.array([horizon]))[0]
    return rate, known
