"""Times as numbers, so that arrays of them can be compared."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd

from riskcore.arrays import Floats

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
DAY = timedelta(days=1) / MICROSECOND


def timestamp(text: str) -> float:
    """Counts microseconds, which a float holds exactly. Infinity then stands for “not yet”."""
    return (datetime.fromisoformat(text).replace(tzinfo=UTC) - _EPOCH) / MICROSECOND


def timestamp_text(count: float) -> str:
    return (_EPOCH + int(count) * MICROSECOND).isoformat(timespec="microseconds")


def day_text(count: float) -> str:
    return timestamp_text(count)[:10]


def midnight(counts: Floats) -> Floats:
    """The start of each timestamp's day."""
    return (counts.astype(np.int64) // int(DAY)).astype(np.float64) * DAY


def timestamps(texts: pd.Series) -> Floats:
    codes, distinct = pd.factorize(texts)
    return np.array([timestamp(text) for text in distinct], dtype=float)[codes]
