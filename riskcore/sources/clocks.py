"""Taking the time of day out of timestamps, so that each day is read once however many moments it has."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskcore.arrays import Floats
from riskcore.sources.cells import Column

_NOON = 43_200  # seconds
_TIMESTAMP = (
    r"^(?P<day>\d{1,4}[-/.]\d\d?[-/.]\d{1,4}[ T])"
    r"(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:\.\d+)?)?"
    r"(?P<zone>Z|[-+]\d\d(?::?\d\d)?|)$"
)


def at_noon(column: Column) -> tuple[Column, Floats]:
    """Moves each plain timestamp to noon of its day, and gives the seconds that would move it back.

    A midnight stays, since it may be a date, and so does a day of zeros or nines, which may be none.
    """
    texts = column.texts
    if not pc.any(pc.match_substring(texts, ":")).as_py():
        return column, np.zeros(len(texts))
    parts = pc.extract_regex(texts, _TIMESTAMP)
    day, *clock, zone = parts.flatten()
    hour, minute, second = (pc.utf8_lpad(each, 1, "0").cast(pa.float64()) for each in clock)
    seconds = 3600 * hour.to_numpy() + 60 * minute.to_numpy() + second.to_numpy()
    moves = (seconds > 0) & pc.match_substring_regex(day, "[1-8]").fill_null(False).to_numpy()
    noons = pc.binary_join_element_wise(day, zone, pa.scalar("12:00:00", texts.type))
    moved = replace(column, texts=pc.if_else(moves, noons, texts))
    return moved, np.where(moves, seconds - _NOON, 0)
