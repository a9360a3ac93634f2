"""The dates and durations of SPSS, Stata and SAS, which store a number and a display format."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskcore.arrays import Floats
from riskcore.sources.cells import Column, column_of_array, column_of_hours

Clock = Callable[[Floats], Column]

_DAY = 86_400
_ORIGIN = np.datetime64("1960-01-01", "s")
_SPSS_ORIGIN = np.datetime64("1582-10-14", "s")
_FIRST, _LAST = np.array(["1583-01-01", "9999-12-31T23:59:59"], "datetime64[s]")
# The months that began after a leap second.
_LEAPS = np.array(
    [f"{year}-01" for year in (*range(1973, 1981), 1988, 1990, 1991, 1996, 1999, 2006, 2009, 2017)]
    + [f"{year}-07" for year in (1972, 1981, 1982, 1983, 1985, 1992, 1993, 1994, 1997, 2012, 2015)],
    "datetime64[s]",
)


def _moments(seconds: Floats, stored: Floats, origin: np.datetime64 = _ORIGIN) -> Column:
    """Writes dates, with any time of day. A number that no calendar holds stays as it is stored."""
    first, last = ((limit - origin).astype(float) for limit in (_FIRST, _LAST))
    real = (first <= seconds) & (seconds <= last)
    whole = np.floor(np.where(real, seconds, 0).round(3)).astype("timedelta64[s]")
    texts = pa.array(origin + whole).cast(pa.large_string())
    if not (whole.astype(np.int64) % _DAY).any():
        texts = pc.replace_substring(texts, " 00:00:00", "")
    return Column(pc.if_else(real, texts, column_of_array(pa.chunked_array([stored])).texts))


def _days(values: Floats) -> Column:
    return _moments(np.floor(values) * _DAY, values)


def _seconds(values: Floats, ticks: int = 1, origin: np.datetime64 = _ORIGIN) -> Column:
    return _moments(values / ticks, values, origin)


def _with_leap_seconds(values: Floats) -> Column:
    leaps = (np.sort(_LEAPS) - _ORIGIN).astype(float) + np.arange(len(_LEAPS))
    return _moments(values / 1000 - np.searchsorted(leaps, values / 1000, "right"), values)


def _periods(values: Floats, in_a_year: int, zero: int = 1960) -> Column:
    """Writes each period from its first day to its last. Stata's year has 52 weeks, the last longer."""

    def start(periods: Floats) -> Floats:
        years, period = np.divmod(np.floor(np.nan_to_num(periods).clip(-1e6, 1e6)), in_a_year)
        months, days = (0, 7 * period) if in_a_year == 52 else (period * 12 / in_a_year, 0)
        starts = (12 * (years + zero - 1970) + months).astype("datetime64[M]")
        return np.where(np.isnan(periods), np.nan, (starts - _ORIGIN).astype(float) + days * _DAY)

    first, last = (_moments(day, values).texts for day in (start(values), start(values + 1) - _DAY))
    both = pc.binary_join_element_wise(first, last, pa.scalar("/", first.type))
    return Column(pc.if_else(pc.equal(first, last), first, both))


def _duration(values: Floats) -> Column:
    return column_of_hours(values / 3600)


def _time_of_day(values: Floats, ticks: int = 1) -> Column:
    """A format that shows only a clock is also put on whole dates, and on durations."""
    seconds = values / ticks
    if (np.abs(seconds) > 366 * _DAY).any():
        return _moments(seconds, values)
    if ((seconds < 0) | (seconds >= _DAY)).any():
        return _duration(seconds)
    times = pa.array(np.floor(seconds), from_pandas=True).cast(pa.int32()).cast(pa.time32("s"))
    return column_of_array(pa.chunked_array([times]))


_WIDTH = r"\d*\.?\d*"
_SAS: dict[str, Clock] = {
    r"(DATE|DAY|DOWNAME|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPSZ]?|YYMON|MONYY|MONNAME|MONTH"
    r"|QTRR?|YEAR|(WEEK|WORD)DAT[EX]|WEEKDAY|(YY)?WEEK[UVW]|JULIAN|JULDAY|PDJUL[GI]|(B|E|IS)8601DA"
    r"|NLDATE[A-Z]*|[A-Z]{3}DF(DD|DE|DN|DWN|MN|MY|WDX|WKX)|NENGO|MINGUO|H(EB)?DATE)"
    + _WIDTH: _days,
    r"(DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC|WEEKV)|(B|E|IS)8601(D[TNXZ]|LX)"
    r"|NLDATM[A-Z]*|[A-Z]{3}DFDT)" + _WIDTH: _seconds,
    r"(TIME|HHMM|HOUR|MMSS)" + _WIDTH: _duration,
    r"(TOD|TIMEAMPM|(B|E|IS)8601(T[MXZ]|LZ)|NLTIME|NLTIMAP)" + _WIDTH: _time_of_day,
}
_SPSS_DATE = r"([AEJS]?DATE|QYR|MOYR|WKYR|DATETIME|YMDHMS)" + _WIDTH
_CLOCKS: dict[str, dict[str, Clock]] = {
    "SPSS": {_SPSS_DATE: partial(_seconds, origin=_SPSS_ORIGIN), r"[DM]?TIME" + _WIDTH: _duration},
    "Stata": {
        r"%-?t?d.*": _days,
        r"%-?t[cC]([Hh]{2}|MM|mm|SS|ss|[AaPp]\.?[Mm]|[s:._])+": partial(_time_of_day, ticks=1000),
        r"%-?tc.*": partial(_seconds, ticks=1000),
        r"%-?tC.*": _with_leap_seconds,
        r"%-?tw.*": partial(_periods, in_a_year=52),
        r"%-?tm.*": partial(_periods, in_a_year=12),
        r"%-?tq.*": partial(_periods, in_a_year=4),
        r"%-?th.*": partial(_periods, in_a_year=2),
        r"%-?ty.*": partial(_periods, in_a_year=1, zero=0),
    },
    "SAS": _SAS,
    "SAS transport": _SAS,
}


def clock_of(kind: str, display: str) -> Clock | None:
    """Finds what reads the numbers of a display format, if they are dates or durations."""
    display = display if kind == "Stata" else display.upper()
    return next((each for form, each in _CLOCKS[kind].items() if re.fullmatch(form, display)), None)
