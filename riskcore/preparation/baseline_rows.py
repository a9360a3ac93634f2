"""Rows with no time of visit. One may be REDCap's baseline row, or as well a form from the end of the study."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from riskcore.arrays import Bools
from riskcore.inputs.table import Table
from riskcore.notices import Notice
from riskcore.preparation.visits import VisitRows

_SLIPS = 0.02  # of the patients may have two values of what a patient has once


def with_baselines(table: Table, rows: VisitRows, others: Collection[str]) -> Table:
    """Finds the training columns that may be taken from such a row.

    Where most patients' rows begin with one, it is their baseline, and any later one is not.
    """
    if rows.time is None:
        return table
    untimed = np.isnan(rows.time)
    has_baselines = 2 * _patients(rows, rows.opening) > rows.patient.max()
    inputs = dict(table.inputs)
    unplaced = []
    for name in (name for name in table.inputs if name not in others):
        filled = table.frame[name].notna().to_numpy()
        opens = 2 * _patients(rows, filled & rows.opening) > _patients(rows, filled & untimed)
        if has_baselines and not opens and (filled & untimed).any():
            continue
        if _is_once(table.frame[name], rows):
            inputs[name] = replace(inputs[name], baseline="once")
            unplaced += [] if has_baselines or (filled & ~untimed).any() else [name]
        elif has_baselines and opens:
            inputs[name] = replace(inputs[name], baseline="opening")
    notices = [Notice("untimed_columns", values={"names": tuple(unplaced)})] if unplaced else []
    return replace(table, inputs=inputs).with_notices(notices)


def _patients(rows: VisitRows, among: Bools) -> int:
    return int(np.count_nonzero(np.bincount(rows.patient[among])))


def _is_once(column: pd.Series, rows: VisitRows) -> bool:
    """Whether a patient has one value, which is there by their first visit, as they have a sex."""
    codes = pd.factorize(column)[0]
    early = np.r_[codes, -1][rows.pick(rows.by_first_visit & (codes >= 0), last=False)]
    differing = _patients(rows, (codes >= 0) & (codes != early[rows.patient]))
    has_several = np.bincount(rows.patient) > 1
    return bool(differing < _SLIPS * (has_several & (early >= 0)).sum())
