"""Fitting each row of the risk table: its counts, its risk and its interval."""

from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from typing import Any

import numpy as np

from riskcore.arrays import Bools, Floats, Ints
from riskcore.models.modular.modules import MOST_MODULES, bits, joint_code
from riskcore.models.modular.risks import shrunken_risks
from riskcore.models.modular.rows import Rows, find_rows
from riskcore.models.modular.teacher import Teacher
from riskcore.models.sample import Sample
from riskcore.stats.links import never_falling, shifted
from riskcore.stats.proportions import wilson


def fit_rows(
    outputs: Bools,
    samples: Sequence[Sample],
    shrink: bool,
    teachers: Iterable[Teacher] = (),
    searched: bool = False,
) -> Rows:
    """Without `shrink`, a row's risk is its event rate. `teachers` has one a horizon, or none.

    `searched` says that these outcomes also helped to choose conditions.
    """
    if outputs.shape[1] <= MOST_MODULES:
        listed = bits(outputs.shape[1])
        row = outputs @ (1 << np.arange(outputs.shape[1]))
    else:
        _, first, row = np.unique(joint_code(outputs), return_index=True, return_inverse=True)
        listed = outputs[first]
    count = samples[0].count
    # A module that is the same for every patient changes no risk.
    twin = find_rows(listed, np.where((outputs == outputs[0]).all(axis=0), outputs[0], listed))
    columns = []
    for sample, teacher in zip(samples, chain(teachers, repeat(None)), strict=False):
        rate, known = sample.outcome.risk_by_group(sample.horizon, row, len(listed), count)
        rate = shifted(rate, -sample.tilt)
        known *= sample.independence
        if shrink:
            expected = teacher.of_rows(row, listed) if teacher else None
            risk, low, high = shrunken_risks(listed, rate, known, expected, searched)
            risk = risk[twin]
            estimate = (risk, np.minimum(low, low[twin]), np.maximum(high, high[twin]))
        else:
            estimate = (np.where(known > 0, rate, sample.rate), *wilson(rate, known))
        columns.append([shifted(each, sample.tilt) for each in estimate])
    estimates = np.array(columns).transpose(1, 2, 0)
    horizons = [sample.horizon for sample in samples]
    risk, low, high = (never_falling(estimate, horizons) for estimate in estimates)
    overall = np.array([shifted(np.array(each.rate), each.tilt) for each in samples])
    counts = counts_by_row(row, len(listed), samples)
    return Rows(listed, **counts, risk=risk, low=low, high=high, cohort_risk=overall)


def counts_by_row(row: Ints, rows: int, samples: Sequence[Sample]) -> dict[str, Any]:
    """The counts of `Rows`. A patient in the row −1, which is not listed, is in none."""

    def total(values: Floats | Bools | int) -> Floats:
        return np.bincount(row + 1, samples[0].count * values, rows + 1)[1:].astype(float)

    events = np.column_stack([total(sample.y) for sample in samples])
    return {"patients": total(1), "known": total(samples[0].weight > 0), "events": events}
