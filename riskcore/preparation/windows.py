"""When each record was made, and whether that is inside the window. No other record goes further."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from riskcore.arrays import Floats, Ints
from riskcore.errors import InputError
from riskcore.inputs.conversion import GROUPED, CellReader
from riskcore.inputs.marks import Mark
from riskcore.inputs.schema import Input
from riskcore.notices import Notice
from riskcore.preparation.keys import Keys, Memo
from riskcore.preparation.table_steps import Timed
from riskcore.sources.cells import Column, Joined
from riskcore.sources.dates import hours_of, orders_shown, parse_date
from riskcore.sources.further_tables import FurtherTable, Part
from riskcore.sources.normalisation import tidy
from riskcore.sources.numbers import parse_number
from riskcore.sources.units import in_unit

_EPOCH = datetime(1970, 1, 1)
_DAY = 86_400.0
_COUNTED = ("records_used", "records_outside", "records_untimed", "records_by_day", "origin_by_day")


class Numbers:
    """Reads a column of numbers part by part, as the main table's would be read."""

    def __init__(self, table: FurtherTable, unit: str = "") -> None:
        self._table = table
        self._input = Input("", "number", missing=table.options.missing, unit=unit)
        self._mark = table.options.decimal

    def of(self, column: Column) -> tuple[Floats, list[Mark]]:
        self._mark = self._mark or self._proven_mark(column)
        values, marks = CellReader(self._input, column, decimal=self._mark or ".").convert()
        return values.to_numpy(float, copy=True), marks

    def _proven_mark(self, column: Column) -> str | None:
        texts = column.texts
        with_comma = texts.filter(pc.match_substring(texts, ",")).to_pylist()
        numbers = {text: found for text in with_comma if (found := parse_number(tidy(text)))}
        if proven := {number.mark for number in numbers.values()} - {None}:
            return min(map(str, proven))
        point = pc.match_substring_regex(texts, r"^\D?\d+\.\d+$")
        if pc.any(pc.and_not(point, pc.match_substring_regex(texts, GROUPED))).as_py():
            return "."
        if unclear := next((text for text, number in numbers.items() if number.ambiguous), None):
            raise InputError(
                f"In “{column.name}” of the table “{self._table.name}”, {unclear} could have a "
                "decimal mark or a thousands separator. Say which decimal mark that table uses."
            )
        return None


class _Dates:
    """Reads dates as seconds. A day and a clock are read apart, since each has few values."""

    def __init__(self, table: FurtherTable, name: str, learnt: Joined | None) -> None:
        self._table = table
        self._name = name
        self._learnt = learnt
        self.day_first: bool | None = None  # once a date has needed it
        self._whole = Memo(self._seconds)
        self._clock = Memo(lambda text: self._seconds(f"1970-01-01 {text}"))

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

    def _seconds(self, text: str) -> float | None:
        input = Input("", "date", missing=self._table.options.missing)
        column = Column(pa.chunked_array([], pa.string()))
        date, codes = CellReader(input, column).read(text)
        if "ambiguous_date" in codes:
            self.day_first = self._order() if self.day_first is None else self.day_first
            date, _ = CellReader(replace(input, day_first=self.day_first), column).read(text)
        return (date - _EPOCH).total_seconds() if isinstance(date, datetime) else None

    def of(self, column: Column) -> Floats:
        markers = pa.array(self._table.options.missing, column.texts.type)
        texts = pc.if_else(pc.is_in(column.texts, markers), None, column.texts)
        with suppress(pa.ArrowInvalid):
            texts[:100].cast(pa.timestamp("us"))  # a cast that fails is slow
            return texts.cast(pa.timestamp("us")).cast(pa.int64()).to_numpy() / 1e6
        halves = pc.extract_regex(texts, r"^(?P<day>[^:]+)[ T](?P<clock>\d\d?:.*)$")
        seconds = np.zeros(len(texts))
        for memo, half in ((self._whole, "day"), (self._clock, "clock")):
            known = pc.struct_field(halves, half).fill_null("?")
            coded = known.combine_chunks().dictionary_encode()
            seconds += memo.of(Column(pa.chunked_array([coded.dictionary])))[coded.indices]
        rest = np.flatnonzero(np.isnan(seconds))
        seconds[rest] = self._whole.of(column.take(rest))
        return seconds


@dataclass(frozen=True)
class Inside:
    """The records of one part that are inside the window."""

    columns: Part
    rows: Ints  # of the main table
    times: Floats


class Window:
    def __init__(
        self,
        step: Timed,
        table: FurtherTable,
        keys: Keys,
        origin: pd.Series | None,
        learnt: Joined | None,
    ) -> None:
        self._step = step
        self._table = table
        self._keys = keys
        self._unit = step.time_unit or "hours"
        self._numbers = Numbers(table, self._unit)
        self._elapsed = Memo(hours_of)
        self._dates = None
        self._origin: Any = np.zeros(len(keys))
        if origin is not None and origin.dtype.kind == "M":
            self._dates = _Dates(table, str(step.time), learnt)
            self._origin = (origin - _EPOCH).dt.total_seconds().to_numpy(float)
        elif origin is not None:
            self._origin = origin.to_numpy(float)
        self.unplaced = keys.blank | np.isnan(self._origin)  # the rows that no record can reach
        self._counts: Counter[str] = Counter()
        self._in_hours = self._dates is not None

    def records(self, names: Sequence[str]) -> Iterator[Inside]:
        step = self._step
        for part in self._table.parts([step.key, *filter(None, [step.time]), *names]):
            records, rows = self._keys.pairs(part[step.key])
            times = np.zeros(len(rows))
            if step.time and step.until is not None and len(rows):
                times, latest = self._times(part, records, rows)
                slack = 1e-9 * max(abs(step.until), 1)
                inside = latest <= step.until + slack
                inside &= step.since is None or times >= step.since - slack
                if not inside.all():
                    self._counts["records_outside"] += int((~inside & ~np.isnan(times)).sum())
                    at = np.flatnonzero(inside)
                    records = at if isinstance(records, slice) else records[at]
                    rows, times = rows[at], times[at]
            self._counts["records_used"] += len(rows)
            if len(rows):
                yield Inside({name: part[name].of_rows(records) for name in names}, rows, times)

    def _times(self, part: Part, records: Ints | slice, rows: Ints) -> tuple[Floats, Floats]:
        """Gives each record's time from its patient's origin, and the latest that it can have been."""
        coded = part[str(self._step.time)]
        read = self._dates.of(coded.distinct) if self._dates else self._passed(coded.distinct)
        made = read[coded.index[records]]
        self._counts["seen"] += len(made)
        self._counts["records_untimed"] += int(np.isnan(made).sum())
        if 2 * self._counts["records_untimed"] > self._counts["seen"]:
            raise self._unreadable(coded.distinct.take(coded.index[records][np.isnan(made)][:1]))
        origin = self._origin[rows]
        times = made - origin
        if self._dates is None:
            return times, times
        # A date with no clock may be any hour of that day. A workbook writes midnight like that too.
        of_day = read % _DAY
        bare, has_clocks = of_day == 0, bool(np.nansum(of_day))
        if has_clocks:
            clocks = pc.match_substring(coded.distinct.texts, ":").fill_null(True).to_numpy()
            bare &= ~clocks & (not self._table.sheets)
        vague = bare[coded.index[records]] & (origin % _DAY > 0)
        if has_clocks and not np.nansum(self._origin % _DAY):
            self._counts["origin_by_day"] = len(self._origin)
        latest = times + vague * (_DAY - 1)
        self._counts["records_by_day"] += int(vague.sum())
        unit = in_unit(1, self._unit, "seconds") or 1
        return times / unit, latest / unit

    def _passed(self, column: Column) -> Floats:
        clocks = pc.match_substring(column.texts, ":").fill_null(False).to_numpy()
        plain = column if self._step.time_unit else replace(column, name="", unit="")
        times = np.full(len(clocks), np.nan)
        times[~clocks] = self._numbers.of(plain.take(np.flatnonzero(~clocks)))[0]
        hours = self._elapsed.of(column.take(np.flatnonzero(clocks)))
        times[clocks] = hours / (in_unit(1, self._unit, "hours") or 1)
        self._in_hours |= bool(clocks.any()) or column.unit == "hours"
        return times

    def _unreadable(self, example: Column) -> InputError:
        text = example.distinct()[0][0][:40]
        if self._dates:
            remedy = f"They are measured from “{self._step.origin}”, so they must be dates."
        elif parse_date(text):
            remedy = "For dates, name the main table's date to measure them from (“origin”)."
        else:
            remedy = "A time is a number, hours and minutes as in 47:30, or a date."
        return InputError(
            f"Most times in “{self._step.time}” of the table “{self._table.name}” cannot be read, "
            f"such as “{text}”. {remedy}"
        )

    @property
    def unit(self) -> str:
        """The window's unit, where it is known."""
        return self._step.time_unit or ("hours" if self._in_hours else "")

    @property
    def day_first(self) -> bool | None:
        return self._dates.day_first if self._dates else None

    def notices(self, training: bool) -> list[Notice]:
        step = self._step
        window = step.window_in(self.unit)
        if training and not self._counts["records_used"]:
            raise InputError(
                f"No record in the table “{step.table}” has {window}. Check the window and its unit."
            )
        counts = {code: self._counts[code] for code in _COUNTED}
        counts["no_origin"] = int(np.isnan(self._origin).sum())
        values = {"table": step.table, "window": window, "origin": step.origin or ""}
        found = [Notice(code, None, count, {**values}) for code, count in counts.items() if count]
        if step.until is None:
            found.append(Notice("no_window", values={"table": step.table}))
        return found
