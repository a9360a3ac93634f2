"""Knowing a cohort's patients again in an export that rounded some of its columns, or emptied them."""

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Floats, Ints
from riskcore.study.external.twins import beyond_chance

FEWEST_ROWS = 20  # that show how a file was rounded
_STEPS = (1.0, 0.1, 0.01, 0.001, 0.0001)
_SAMPLE = 2000
_MARGIN = 2.0  # later patients may have twins more often than the cohort's own do


def _step(values: pd.Series) -> float:
    """The coarsest step of which all the numbers are multiples, or 0."""
    known = values.dropna().to_numpy(float)[:_SAMPLE]
    return next((s for s in _STEPS if np.allclose(known / s, np.round(known / s), 0, 1e-6)), 0.0)


class Rounded:
    def __init__(self, known: pd.DataFrame) -> None:
        self._known = known
        self._steps = {str(n): _step(x) for n, x in known.items() if x.dtype.kind == "f"}
        self._usually_given = [str(n) for n, x in known.items() if x.notna().mean() > 0.5]

    def among(self, file: pd.DataFrame) -> Bools:
        """The rows that equal a known one at the file's precision, if far more do than chance would have."""
        nobody = np.zeros(len(file), dtype=bool)
        given = file.count()
        emptied = [name for name in self._usually_given if not given[name]]
        steps = {
            name: step
            for name, own in self._steps.items()
            if 2 * given[name] >= FEWEST_ROWS and (step := _step(file[name])) > own
        }
        if len(file) < FEWEST_ROWS or not (steps or emptied):
            return nobody
        both = pd.concat([self._known, file], ignore_index=True).drop(columns=emptied)
        points = _points(both, steps)
        known, rows = points[: len(self._known)], points[len(self._known) :]
        from scipy.spatial import KDTree  # slow to load, and few files need it

        tree = KDTree(known)

        def near(points: Floats, rank: int) -> Bools:
            distance, _ = tree.query(points, [rank], p=np.inf, distance_upper_bound=0.501)
            return np.isfinite(np.ravel(distance))

        alike = near(rows, 1)
        twins = near(known[:: len(known) // _SAMPLE + 1].round(), 2)  # the nearest is itself
        found = beyond_chance(int(alike.sum()), len(file), int(twins.sum()), len(twins), _MARGIN)
        return alike if found else nobody


def _points(frame: pd.DataFrame, steps: dict[str, float]) -> Floats:
    """Places rows so that a value lies within a half of what it is rounded to, and all else must be equal."""
    exact: Ints = np.zeros(len(frame), dtype=np.int64)
    for name, values in frame.items():
        compared = values.isna() if name in steps else values
        codes, distinct = pd.factorize(compared, use_na_sentinel=False)
        exact = pd.factorize(exact * len(distinct) + codes)[0]
    scaled = (frame[name].astype(float).fillna(0) / step for name, step in steps.items())
    return np.column_stack([exact, *scaled]).astype(float)
