"""Dividing patients into folds."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from riskcore.arrays import Floats, Ints
from riskcore.errors import InputError


def assign_folds(y: Floats, weight: Floats, groups: Ints | None, folds: int, seed: int) -> Ints:
    """Each row's fold. The rows of a group stay together.

    Folds get equal shares of events, of patients without one, and of those censored early.
    """
    groups = np.arange(len(y)) if groups is None else np.unique(groups, return_inverse=True)[1]
    stratum = np.zeros(groups.max() + 1, dtype=np.int64)
    np.maximum.at(stratum, groups, np.where(weight > 0, 1 + (y > 0), 0))
    queue = np.lexsort((np.random.default_rng(seed).random(len(stratum)), stratum))
    return np.argsort(queue)[groups] % folds


def group_codes(groups: ArrayLike | None, rows: int) -> Ints | None:
    """Labels of any type as numbers from 0. A row with no label is a group of its own."""
    if groups is None:
        return None
    labels = np.asarray(groups)
    if labels.shape != (rows,):
        raise InputError(f"groups must have one label for each of the {rows:,} rows.")
    codes, _ = pd.factorize(labels)
    return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)
