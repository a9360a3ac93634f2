"""Dividing patients into folds."""

import numpy as np

from riskcore.arrays import Floats, Ints


def assign_folds(y: Floats, weight: Floats, groups: Ints | None, folds: int, seed: int) -> Ints:
    """Each row's fold. The rows of a group stay together.

    Folds get equal shares of events, of patients without one, and of those censored early.
    """
    groups = np.arange(len(y)) if groups is None else np.unique(groups, return_inverse=True)[1]
    stratum = np.zeros(groups.max() + 1, dtype=np.int64)
    np.maximum.at(stratum, groups, np.where(weight > 0, 1 + (y > 0), 0))
    queue = np.lexsort((np.random.default_rng(seed).random(len(stratum)), stratum))
    return np.argsort(queue)[groups] % folds
