"""When each record was made, and whether that is inside the window. No other record goes further."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from riskcore.arrays import Floats, Ints
from riskcore.errors import InputError
from riskcore.inputs.conversion import GROUPED, CellReader
from riskcore.inputs.marks import Mark
from riskcore.inputs.schema import Input
from riskcore.inputs.times import Times, between_starts, zones_meet
from riskcore.inputs.typos import implausible_days
from riskcore.notices import Notice
from riskcore.preparation.keys import Keys, Memo
from riskcore.preparation.record_dates import RecordDates
from riskcore.preparation.table_steps import Timed
from riskcore.sources.cells import Column, Joined
from riskcore.sources.dates import DAY, hours_of, parse_date
from riskcore.sources.further_tables import FurtherTable, Part
from riskcore.sources.normalisation import tidy
from riskcore.sources.numbers import parse_number
from riskcore.sources.units import DAYS_IN, in_unit

_COUNTED = (
    "records_used",
    "records_outside",
    "records_untimed",
    "records_by_day",
    "origin_by_day",
    "records_unsettled",
)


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
        origin: Times | Floats | None,
        learnt: Joined | None,
        zone: str = "",
    ) -> None:
        """`zone` is that of the main table."""
        self._step = step
        self._table = table
        self._keys = keys
        self._unit = step.time_unit or "hours"
        self._numbers = Numbers(table, self._unit)
        self._elapsed = Memo(hours_of)
        self._origin = origin = np.zeros(len(keys)) if origin is None else origin
        self._no_origin = origin.missing if isinstance(origin, Times) else np.isnan(origin)
        self._dates = None
        if isinstance(origin, Times):
            self._dates = RecordDates(table, str(step.time), learnt, zone)
        self.unplaced = keys.blank | self._no_origin  # the rows that no record can reach
        self._counts: Counter[str] = Counter()
        self._in_hours = self._dates is not None
        self._has_zone = bool(zone)
        self._zones_meet: tuple[str, str] | None = None  # one column with zones, one without
        self._days = np.zeros(0)  # on which the records inside the window were made

    def records(self, names: Sequence[str]) -> Iterator[Inside]:
        step = self._step
        for part in self._table.parts([step.key, *filter(None, [step.time]), *names]):
            records, rows = self._keys.pairs(part[step.key])
            times = np.zeros(len(rows))
            if step.time and step.until is not None and len(rows):
                made, times, latest = self._times(part, records, rows)
                slack = 1e-9 * max(abs(step.until), 1)
                since = -np.inf if step.since is None else step.since - slack
                inside = (since <= times) & (latest <= step.until + slack)
                if not inside.all():
                    outside = int(((latest < since) | (times > step.until + slack)).sum())
                    unused = int((~inside & ~np.isnan(times)).sum())
                    self._counts.update(records_outside=outside, records_unsettled=unused - outside)
                    at = np.flatnonzero(inside)
                    records = at if isinstance(records, slice) else records[at]
                    rows, times, made = rows[at], times[at], made[at]
                if self._dates:
                    self._days = np.union1d(self._days, pd.unique(made // DAY))
            self._counts["records_used"] += len(rows)
            if len(rows):
                yield Inside({name: part[name].of_rows(records) for name in names}, rows, times)

    def _times(
        self, part: Part, records: Ints | slice, rows: Ints
    ) -> tuple[Floats, Floats, Floats]:
        """Gives each record's time as written, and the earliest and latest that it is from the origin."""
        coded = part[str(self._step.time)]
        index = coded.index[records]
        if self._dates and isinstance(self._origin, Times):
            dates = self._dates.of(coded.distinct).take(index)
            made = dates.clock
            times, latest = self._since(self._origin.take(rows), dates)
        else:
            made = self._passed(coded.distinct)[index]
            times = latest = made - np.asarray(self._origin)[rows]
        self._counts["seen"] += len(made)
        self._counts["records_untimed"] += int(np.isnan(made).sum())
        if 2 * self._counts["records_untimed"] > self._counts["seen"]:
            raise self._unreadable(coded.distinct.take(index[np.isnan(made)][:1]))
        return made, times, latest

    def _since(self, origin: Times, made: Times) -> tuple[Floats, Floats]:
        self._check_zones(origin, made)
        seconds = between_starts(origin, made)
        by_day = (made.days > 0) & (origin.days == 0) & ~origin.missing  # it may be any hour of it
        self._counts["records_by_day"] += int(by_day.sum())
        if ((made.days == 0) & ~made.missing).any() and not np.nansum(origin.clock % DAY):
            self._counts["origin_by_day"] = len(self.unplaced)
        unit = in_unit(1, self._unit, "seconds") or 1
        return (seconds - origin.more) / unit, (seconds + made.more + by_day * (DAY - 1)) / unit

    def _check_zones(self, origin: Times, made: Times) -> None:
        """A date is a day on the clock that it meets. But UTC does not show when a hospital's day begins."""
        if self._has_zone or self._zones_meet:
            return
        sides = (
            (str(self._step.origin), origin),
            (f"{self._step.time} ({self._table.name})", made),
        )
        for (name, one), (other_name, other) in (sides, sides[::-1]):
            is_bare = np.isnan(other.offset) & ~other.missing
            if (one.zoned & is_bare & ((other.days == 0) | (one.offset == 0))).any():
                self._zones_meet = name, other_name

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
            remedy = (
                f"They are measured from “{self._step.origin}”, so write them as 2024-01-31 08:30."
            )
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

    def learnt(self, others: Joined) -> Joined:
        """Adds what a new file needs to know of how the times were read."""
        others = replace(others, time_unit=self.unit)
        if self._dates is None:
            return others
        return replace(others, day_first=self._dates.day_first, by_day=self._dates.by_day)

    def notices(self, training: bool) -> list[Notice]:
        step = self._step
        window = step.window_in(self.unit)
        if self._zones_meet and not (training and self._counts["records_used"]):
            raise zones_meet(self._zones_meet[:1], self._zones_meet[1:])
        if training and not self._counts["records_used"]:
            raise InputError(
                f"No record in the table “{step.table}” has {window}. Check the window and its unit."
            )
        counts = {code: self._counts[code] for code in _COUNTED}
        counts["no_origin"] = int(self._no_origin.sum())
        values = {"table": step.table, "window": window, "origin": step.origin or ""}
        found = [Notice(code, None, count, {**values}) for code, count in counts.items() if count]
        if step.until is None:
            found.append(Notice("no_window", values={"table": step.table}))
        if self._zones_meet:
            zoned, unzoned = self._zones_meet
            found.append(Notice("mixed_zones", values={"zoned": (zoned,), "unzoned": (unzoned,)}))
        return found + self._of_far_days()

    def _of_far_days(self) -> list[Notice]:
        """Finds records from long before all the others, and a start for the window that would drop them."""
        far = implausible_days(self._days)
        if not isinstance(self._origin, Times) or not far[:1].any():
            return []
        first = self._days[~far][0]
        midway = (self._days[self._days < first][-1] + first) / 2
        years = round((midway - np.nanmedian(self._origin.clock) / DAY) / DAYS_IN["years"])
        since = years * (in_unit(1, "years", self._unit) or 1)
        examples = tuple(np.datetime_as_string(self._days[far][:3].astype("datetime64[D]")))
        values: dict[str, Any] = {"table": self._step.table, "since": since}
        return [Notice("records_far_dates", values=values, examples=examples)]
