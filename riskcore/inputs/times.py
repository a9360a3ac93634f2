"""Dates and times with their zones and precision, and the spans between them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Floats, Ints
from riskcore.errors import Flag, InputError
from riskcore.inputs.bounds import Bounded
from riskcore.sources.dates import DAY, EPOCH, Time
from riskcore.sources.time_zones import SAME_CLOCK, zone_named
from riskcore.sources.units import DAYS_IN
from riskcore.stats.percentiles import FEWEST_PATIENTS
from riskcore.text import quoted


def _seconds(*dates: str) -> Floats:
    return np.array(dates, "datetime64[s]").astype(float)


# What programs write for no date: the first and last days of their calendars.
FIRST_DAYS = _seconds(
    *("0100-01-01", "1000-01-01", "1111-11-11", "1582-10-14", "1582-10-15", "1601-01-01"),
    *("1753-01-01", "1800-01-01", "1840-12-31", "1858-11-17", "1899-12-30", "1899-12-31"),
    "1900-01-01",
)
LAST_DAYS = _seconds(
    *("2079-06-06", "2099-12-31", "2222-02-22", "2262-04-11", "2299-12-31", "2500-01-01"),
    *("2999-01-01", "2999-12-31"),
)
CALENDAR = _seconds("0002-01-01", "3000-01-01")
# Programs count from these too, but people were born on them.
EPOCHS = _seconds("1901-01-01", "1904-01-01", "1960-01-01", "1970-01-01")


@dataclass(frozen=True)
class Times:
    """A column of `Time`. A missing one has NaN for its clock."""

    clock: Floats  # where it starts, in seconds since 1970 as its own clock shows them
    days: Floats  # how many it covers, or 0 for a time of day
    offset: Floats  # seconds ahead of UTC, or NaN if it has no zone

    @classmethod
    def of(cls, times: Iterable[Time | None]) -> "Times":
        """Gathers single times."""
        rows = np.array(list(map(as_numbers, times)), dtype=float).reshape(-1, 3)
        return cls(*np.ascontiguousarray(rows.T))

    @classmethod
    def of_clocks(cls, clock: Floats) -> "Times":
        """Times with no zone, of which one at midnight is a date."""
        return cls(clock, (clock % DAY == 0).astype(float), np.full(len(clock), np.nan))

    def take(self, rows: Ints) -> "Times":
        """The times in these rows. The row −1 has a missing one."""
        parts = ((self.clock, np.nan), (self.days, 0), (self.offset, np.nan))
        return Times(*(np.r_[numbers, none][rows] for numbers, none in parts))

    def where(self, rows: Bools, other: "Times | None" = None) -> "Times":
        """These times in some rows, and the other ones, or none, in the rest."""
        other = other or Times.of([None])
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Times(*(np.where(rows, own, rest) for own, rest in pairs))

    @property
    def missing(self) -> Bools:
        """Which rows have no time."""
        return np.isnan(self.clock)

    @property
    def zoned(self) -> Bools:
        """Which have a time of day and a zone."""
        return (self.days == 0) & ~np.isnan(self.offset)

    @property
    def unzoned(self) -> Bools:
        """Which have a time of day and no zone."""
        return (self.days == 0) & np.isnan(self.offset) & ~self.missing

    @property
    def instant(self) -> Floats:
        """Where each starts, in an order that holds across zones."""
        return self.clock - np.nan_to_num(self.offset)

    @property
    def more(self) -> Floats:
        """The seconds from the first day that each covers to its last."""
        return np.maximum(self.days - 1, 0) * DAY

    @property
    def placeholders(self) -> Bools:
        """Which stand for no date, as 9999-12-31 does. A bare time of day may be stored on a first day."""
        beyond = (self.clock < CALENDAR[0]) | (self.clock >= CALENDAR[1])
        first = np.isin(self.clock, FIRST_DAYS) & (self.days <= 1)
        return beyond | first | np.isin(self.clock // DAY * DAY, LAST_DAYS)

    @property
    def are_midnights(self) -> bool:
        """Whether there are several, and all at midnight, as when dates are exported as times."""
        clocks = self.clock[~self.missing]
        return not (clocks % DAY).any() and len(np.unique(clocks)) >= FEWEST_PATIENTS

    def as_dates(self) -> "Times":
        """Takes each midnight for a date, whatever its zone."""
        is_date = (self.days == 0) & (self.clock % DAY == 0)
        return Times.of_clocks(self.clock).where(is_date, self)

    def in_zone(self, name: str, late: bool = False) -> "Times":
        """Gives this zone to those that have none, and shows the others on its clock.

        An hour that the clock shows twice is the earlier one, or the `late` one.
        """
        if name in ("", SAME_CLOCK):
            return self
        zone, stated = zone_named(name), ~np.isnan(self.offset)
        starts = pd.DatetimeIndex(self.instant.astype("datetime64[s]"))
        own = starts.tz_localize(zone, np.full(len(starts), not late), "shift_forward")
        shown = starts.tz_localize("UTC").tz_convert(zone)
        offsets = (
            (each.tz_localize(None) - each.tz_convert(None)).total_seconds().to_numpy()
            for each in (shown, own)
        )
        offset = np.where(stated, *offsets)
        return Times(np.where(stated, self.instant + offset, self.clock), self.days, offset)

    def series(self) -> pd.Series:
        """Where each starts on its own clock, as a table's frame holds it."""
        return pd.Series(self.clock.astype("datetime64[s]"))

    def texts(self) -> pd.Series:
        """Writes each so that it is read back as it is."""

        @cache
        def text(start: datetime | None, days: int, offset: int | None) -> str | None:
            return str(Time(start, days, offset)) if start else None

        starts, days = self.series().to_numpy().tolist(), self.days.astype(int).tolist()
        zones = zip(self.offset.tolist(), self.zoned.tolist(), strict=True)
        offsets = (int(offset) if is_zoned else None for offset, is_zoned in zones)
        return pd.Series(list(map(text, starts, days, offsets)), dtype="str")


def as_numbers(time: Time | None) -> tuple[float, float, float]:
    """One time as the three numbers of `Times`."""
    if time is None:
        return np.nan, 0, np.nan
    offset = np.nan if time.offset is None else time.offset
    return (time.start - EPOCH).total_seconds(), time.days, offset


def between_starts(first: Times, last: Times) -> Floats:
    """The seconds from where one starts to where the other does. One with no zone takes the other's."""
    shift = np.nan_to_num(last.offset - first.offset)
    return last.clock - first.clock - np.where(first.days * last.days, 0, shift)


def days_between(first: Times, last: Times) -> Bounded:
    """A date is never before a time on that day. A month or a year counts as the middle of what it allows."""
    seconds = between_starts(first, last)
    low, high = seconds - first.more, seconds + last.more
    is_dated = (last.days > 0) | (last.clock % DAY == 0)
    same_day = is_dated & (last.clock + last.more == first.clock // DAY * DAY)
    high = np.where(same_day, high.clip(0), high)
    if not (first.more.any() or last.more.any()):
        return Bounded.exactly(high / DAY)
    low = np.where(first.more + last.more, low, high)
    middle = (np.where(high >= 0, low.clip(0), low) + high) / 2
    return Bounded(middle / DAY, low / DAY, high / DAY)


def years_between(first: Times, last: Times) -> Bounded:
    """A year is 365.25 days, but a whole number of them is reached on the anniversary."""
    days = days_between(first, last)
    low = _years(days.low, first.clock + first.more, last.clock)
    if days.is_exact:
        return Bounded.exactly(low)
    high = _years(days.high, first.clock, last.clock + last.more)
    middle = np.clip(days.value / DAYS_IN["years"], low, high)
    return Bounded(middle, low, high)


def _years(days: Floats, first: Floats, last: Floats) -> Floats:
    whole, rest = np.divmod(_as_digits(last) - _as_digits(first), 10_000)
    years = days / DAYS_IN["years"]
    return np.where(whole < 1, years, np.where(rest == 0, whole, np.maximum(years, whole)))


def _as_digits(clock: Floats) -> Floats:
    """Each date as a number such as 20240131."""
    dates = pd.DatetimeIndex(clock.astype("datetime64[s]"))
    return np.asarray(10_000.0 * dates.year + 100.0 * dates.month + dates.day)


def later_by(one: Times, other: Times, by_day: Bools | bool) -> Bounded:
    """How much later one is than the other, for comparing. `by_day`, all hours of a day are alike."""
    days = (one.clock // DAY - other.clock // DAY) * DAY
    gap = np.where(by_day, days, between_starts(other, one))
    return Bounded(gap, gap - other.more, gap + one.more)


def extreme(times: Sequence[Times], latest: bool, needs_all: bool) -> Times:
    """The earliest or the latest in each row."""
    found = times[0]
    for other in times[1:]:
        gap = between_starts(found, other)
        wins = gap + other.more > found.more if latest else gap < 0
        found = other.where(wins | (other.missing if needs_all else found.missing), found)
    return found


def century_earlier(times: Times, rows: Bools) -> Times:
    """Moves some times back by 100 years."""
    clock = times.clock.copy()
    moved = times.series()[rows] - pd.DateOffset(years=100)
    clock[rows] = moved.to_numpy("datetime64[s]").astype(float)
    return replace(times, clock=clock)


def zones_meet(zoned: Iterable[str], unzoned: Iterable[str]) -> InputError:
    """The refusal to set times that have a zone against times that have none."""
    return InputError(
        f"Times in {quoted(zoned)} have a time zone, but some in {quoted(unzoned)} have none. Say which "
        f"zone those are in, such as Europe/London or UTC, or “{SAME_CLOCK}” if all are on one clock",
        Flag("--time-zone"),
        ". In the app, that is under “How the file was read”.",
    )
