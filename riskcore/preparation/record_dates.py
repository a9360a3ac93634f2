"""Reading the dates of a further table's records, of which there may be many millions."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskcore.arrays import Floats
from riskcore.errors import InputError
from riskcore.inputs.conversion import CellReader
from riskcore.inputs.schema import Input
from riskcore.inputs.times import EPOCHS, Times, as_numbers
from riskcore.preparation.keys import Memo
from riskcore.sources.cells import Column, Joined
from riskcore.sources.dates import DAY, Time, orders_shown
from riskcore.sources.further_tables import FurtherTable
from riskcore.stats.percentiles import FEWEST_PATIENTS

_DAY_AND_CLOCK = (
    r"^(?P<day>[^:]+?)[ T](?P<clock>\d\d?:[^/]*)$"  # a place's offset depends on the day
)


_PILE = 5


class RecordDates:
    """A day and a clock are read apart, since each has few values."""

    def __init__(self, table: FurtherTable, name: str, learnt: Joined | None, zone: str) -> None:
        """`zone` is that of the main table."""
        self._table = table
        self._name = name
        self._learnt = learnt
        self._zone = zone
        self.day_first: bool | None = None  # once a date has needed it
        self.by_day = bool(learnt and learnt.by_day)  # whether midnight stands for a date
        input = Input("", "date", missing=table.options.missing)
        column = Column(pa.chunked_array([], pa.string()))
        orders = (None, True, False)
        self._readers = {o: CellReader(replace(input, day_first=o), column) for o in orders}
        self._whole = Memo(self._read)
        self._clock = Memo(lambda text: self._read(f"1970-01-01 {text}"))

    def of(self, column: Column) -> Times:
        """Reads some of the column. No record was made at the moment that a program counts from."""
        times = self._as_written(column)
        self.by_day = self.by_day or _midnights_are_dates(times)
        if self.by_day:
            times = times.as_dates()
        elif np.nansum(times.clock % DAY):  # among times of day, a written midnight is one too
            clocks = pc.match_substring(column.texts, ":").fill_null(True).to_numpy()
            is_timed = (times.days == 1) & (clocks | bool(self._table.sheets))
            times = replace(times, days=np.where(is_timed, 0, times.days))
        unreal = times.placeholders | (np.isin(times.clock, EPOCHS) & (times.days <= 1))
        times = times.where(~unreal) if unreal.any() else times
        # A record is as late as it can be and its origin as early, so that no later record counts.
        times = times.in_zone(self._table.options.time_zone, True).in_zone(self._zone, True)
        return times.as_dates() if self._zone and times.are_midnights else times

    def _as_written(self, column: Column) -> Times:
        markers = pa.array(self._table.options.missing, column.texts.type)
        texts = pc.if_else(pc.is_in(column.texts, markers), None, column.texts)
        with suppress(pa.ArrowInvalid):
            texts[:100].cast(pa.timestamp("us"))  # a cast that fails is slow
            return Times.of_clocks(texts.cast(pa.timestamp("us")).cast(pa.int64()).to_numpy() / 1e6)
        halves = pc.extract_regex(texts, _DAY_AND_CLOCK)
        day, found = _half(self._whole, halves, "day"), _half(self._clock, halves, "clock")
        found[:, 0] += np.where(day[:, 1] == 1, day[:, 0], np.nan)
        rest = np.flatnonzero(np.isnan(found[:, 0]))
        found[rest] = self._whole.of(column.take(rest)).reshape(-1, 3)
        return Times(*found.T)

    def _read(self, text: str) -> tuple[float, float, float]:
        time, codes = self._readers[None].read(text)
        if "ambiguous_date" in codes:
            self.day_first = self._order() if self.day_first is None else self.day_first
            time, _ = self._readers[self.day_first].read(text)
        return as_numbers(time if isinstance(time, Time) else None)

    def _order(self) -> bool:
        """Goes by the table's own dates, or else by what the user said or training found."""
        columns = (part[self._name].distinct for part in self._table.parts([self._name]))
        shown = next(filter(None, (orders_shown(each.distinct()[0]) for each in columns)), set())
        if len(shown) == 1:
            return shown.pop()
        told = self._table.options.column(self._name).day_first
        for order in (told, self._learnt.day_first if self._learnt else None):
            if order is not None:
                return order
        remedy = "Write" if self._learnt else "Say which, or write"
        raise InputError(
            f"In “{self._name}” of the table “{self._table.name}”, the day or the month could come "
            f"first. {remedy} the dates as 2024-01-31."
        )


def _midnights_are_dates(times: Times) -> bool:
    """So they are if far more of the different times are at midnight than at any other time of day."""
    clocks = times.clock[~times.missing] % DAY
    if (midnights := int((clocks == 0).sum())) < FEWEST_PATIENTS:
        return False
    others = np.bincount(clocks[clocks > 0].astype(np.int64), minlength=1)
    return midnights >= _PILE * int(others.max())


def _half(memo: Memo, halves: pa.ChunkedArray, name: str) -> Floats:
    coded = pc.struct_field(halves, name).fill_null("?").combine_chunks().dictionary_encode()
    return memo.of(Column(pa.chunked_array([coded.dictionary]))).reshape(-1, 3)[coded.indices]
