"""Dates in their usual spellings, each with its precision and any time zone."""

import re
from calendar import isleap, monthrange
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

from riskcore.sources.time_zones import OF_SEVERAL_ZONES, zone_written

DAY = 86_400  # seconds
EPOCH = datetime(1970, 1, 1)
FIRST_YEAR_OF_TWO_DIGITS = 1950

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAME = rf"(?P<name>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_WHOLE_YEAR = r"(?P<year>(?:18|19|2\d)\d\d)"
_UNKNOWN = r"(?:00|99|u[nu]k?|nk|xxx?|\?\??|--?)"  # in place of a day or a month
_CLOCK = (
    r"(?:[-t :,]+(?P<hour>\d\d?)(?P<mark>[:.])(?P<minute>\d\d)(?:(?P=mark)(?P<second>\d\d)(?:[.,:]\d+)?)?"
    r" ?(?P<half>[ap]m)? ?(?P<zone>[^\d\[].*?)?(?:\[[\w/]+\]|(?<=\d) [a-z]{3,4})?)?"
)
_FORMS = [
    re.compile(form + _CLOCK)
    for form in (
        r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)",
        rf"(?P<first>\d\d?)([-/.])(?P<next>\d\d?)\2{_YEAR}",
        rf"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?{_NAME}[-/, ]*{_YEAR}",
        rf"{_NAME}[- ](?P<day>\d\d?)(?:st|nd|rd|th)?[-, ]+{_YEAR}",
    )
]
_PARTIAL = [
    re.compile(form)
    for form in (
        rf"{_WHOLE_YEAR}[-/.]{_UNKNOWN}(?:[-/.](?:{_UNKNOWN}|\d\d))?",
        rf"{_UNKNOWN}[-/. ]?{_UNKNOWN}[-/. ]?{_WHOLE_YEAR}",
        rf"{_WHOLE_YEAR}(?:[-/]|m)(?P<month>\d\d?)",
        rf"{_WHOLE_YEAR}[-/.](?P<month>\d\d)[-/.]{_UNKNOWN}",
        rf"(?:{_UNKNOWN}[-/.])?(?P<month>\d\d?)(?:[-/]|(?<=\d\d)\.){_WHOLE_YEAR}",
        rf"(?P<month>\d\d?)[-/.]{_UNKNOWN}[-/.]{_WHOLE_YEAR}",
        rf"(?:{_UNKNOWN}[-/ ]?)?{_NAME}[-/, ]*{_WHOLE_YEAR}",
        rf"{_WHOLE_YEAR}[- ]?q(?P<quarter>[1-4])",
        rf"q(?P<quarter>[1-4])[-/ ]{_WHOLE_YEAR}",
    )
]
# Other ways to write ISO 8601: an hour alone, CDISC's unknown hour or minute, and HL7's bare digits.
_AS_ISO = [
    (re.compile(form), plain)
    for form, plain in (
        (r"(\d{4}-\d\d-\d\dt\d\d)(?::(?:-|un).*)?", r"\1:00"),
        (r"(\d{4}-\d\d-\d\d)t(?:-|un).*", r"\1"),
        (r"(\d{4}-\d\d)-(?:-|un)t.*", r"\1"),
        (
            r"((?:19|2\d)\d\d)(\d\d)(\d\d)(?:t|(?=[\d.]+[-+z]))(\d\d)(\d\d)(\d\d)(.*)",
            r"\1-\2-\3 \4:\5:\6\7",
        ),
    )
]
_FIRST_TO_LAST = re.compile(r"(\d{4}-\d\d-\d\d)/(\d{4}-\d\d-\d\d)")
# No calendar has these, though 2958465 is a spreadsheet's 9999-12-31.
_NO_DATE = re.compile(
    r"[-0/.: t]+|[-9/.]{8,10}(?: [09:]+)?|-?infinity|(?:00?.0?1|0?1.00?).1900|9999(?:-12)?|2958465"
)
_ELAPSED = re.compile(
    r"(?:([-−])|(\d+) ?(?:d|days?),? )?(\d{1,6}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?"
)


@dataclass(frozen=True)
class Time:
    """A time of day, or a span of whole days: a date, a month or a year."""

    start: datetime  # on its own clock
    days: int = 0
    offset: int | None = None  # seconds ahead of UTC

    def __str__(self) -> str:
        """Writes it as ISO 8601 does."""
        start = self.start
        if not self.days:
            zone = None if self.offset is None else timezone(timedelta(seconds=self.offset))
            return start.replace(tzinfo=zone).isoformat(" ")
        first = start.date().isoformat()
        if self.days == 1:
            return first
        if self == _months(start.year, start.month, 1):
            return first[:7]
        return f"{first}/{(start + timedelta(self.days - 1)).date()}"


@dataclass(frozen=True)
class WrittenDate:
    """The time if the day comes first, and if the month does. None where it cannot."""

    day_first: Time | None
    month_first: Time | None
    short_year: bool = False


def parse_date(text: str) -> WrittenDate | None:
    """Reads a date with any time of day, in both orders of day and month. None if it is no date.

    >>> [str(parse_date(text).day_first) for text in ("13/1/2023 8:00 +01", "UN-MAR-2019", "2019q4")]
    ['2023-01-13 08:00:00+01:00', '2019-03', '2019-10-01/2019-12-31']
    """
    text = text.lower()
    parts = next((found.groupdict() for form in _FORMS if (found := form.fullmatch(text))), None)
    if parts is None:
        respelt = (
            found.expand(plain) for form, plain in _AS_ISO if (found := form.fullmatch(text))
        )
        return parse_date(iso) if (iso := next(respelt, "")) else _partial(text)
    if "first" in parts:
        first, second = int(parts["first"]), int(parts["next"])
        day_first, month_first = _time(parts, first, second), _time(parts, second, first)
    else:
        day_first = month_first = _time(parts, int(parts["day"]), _month(parts))
    if day_first or month_first:
        return WrittenDate(day_first, month_first, len(parts["year"]) == 2)
    return _partial(text)


def says_no_date(text: str) -> bool:
    """Whether a cell is a database's way to write no date, such as 0000-00-00."""
    return _NO_DATE.fullmatch(text.lower()) is not None


def orders_shown(texts: Iterable[str]) -> set[bool]:
    """Holds True if one of these dates must have the day first, and False if one must have the month."""
    dates = filter(None, (parse_date(text) for text in texts if not text[:4].isdigit()))
    return {each.month_first is None for each in dates if not (each.day_first and each.month_first)}


def year_alone(text: str) -> WrittenDate | None:
    """Reads a year such as 1950."""
    return _partial(f"{text}-00") if re.fullmatch(r"\d{4}", text) else None


def from_number(text: str) -> WrittenDate | None:
    """Reads a spreadsheet's serial number, a date such as 20240131, a month such as 202401, or a year."""
    if re.fullmatch(r"\d{6}(\d\d)?", text):
        return parse_date(f"{text[:4]}-{text[4:6]}-{text[6:] or '00'}")
    if re.fullmatch(r"\d{12}(\d\d)?", text):
        return parse_date(f"{text[:8]}t{text[8:]:0<6}")
    if re.fullmatch(r"\d{5}(\.\d+)?", text):
        start = datetime(1899, 12, 30) + timedelta(seconds=round(float(text) * DAY))
        time = Time(start, int(float(text).is_integer()))
        return WrittenDate(time, time)
    return year_alone(text)


def hours_of(text: str) -> float | None:
    """Reads a time that has passed.

    >>> hours_of("47:30"), hours_of("-0:00:36"), hours_of("1 day 02:00:00"), hours_of("1:75")
    (47.5, -0.01, 26.0, None)
    """
    if not (found := _ELAPSED.fullmatch(text)):
        return None
    days, hours, minutes, seconds = (float(each or 0) for each in found.groups()[1:])
    return (86_400 * days + 3600 * hours + 60 * minutes + seconds) / (-3600 if found[1] else 3600)


def _month(parts: dict[str, str]) -> int:
    return _MONTHS.index(parts["name"]) + 1 if "name" in parts else int(parts["month"])


def _time(parts: dict[str, str], day: int, month: int) -> Time | None:
    """Workbooks and databases write a date as its midnight, so that is a date unless it has a zone."""
    year = int(parts["year"])
    hour, minute, second = (int(parts[name] or 0) for name in ("hour", "minute", "second"))
    if len(parts["year"]) == 2:
        year = FIRST_YEAR_OF_TWO_DIGITS + (year - FIRST_YEAR_OF_TWO_DIGITS) % 100
    if parts["half"]:
        hour = hour % 12 + (12 if parts["half"] == "pm" else 0)
    try:
        ends_the_day = (hour, minute, second) == (24, 0, 0)
        start = datetime(year, month, day, 0 if ends_the_day else hour, minute, second)
        start += timedelta(ends_the_day)
    except (ValueError, OverflowError):
        return None
    if not parts["zone"] or parts["zone"] in OF_SEVERAL_ZONES:
        return Time(start, int(hour == minute == second == 0))
    zone = zone_written(parts["zone"])
    offset = zone.utcoffset(start) if zone else None
    return None if offset is None else Time(start, 0, int(offset.total_seconds()))


def _partial(text: str) -> WrittenDate | None:
    parts = next((found.groupdict() for form in _PARTIAL if (found := form.fullmatch(text))), None)
    if parts is None:
        time = _first_to_last(text)
    elif "quarter" in parts:
        time = _months(int(parts["year"]), 3 * int(parts["quarter"]) - 2, 3)
    elif len(parts) > 1:
        time = _months(int(parts["year"]), _month(parts), 1) if 0 < _month(parts) <= 12 else None
    else:
        time = Time(datetime(int(parts["year"]), 1, 1), 365 + isleap(int(parts["year"])))
    return WrittenDate(time, time) if time else None


def _months(year: int, month: int, count: int) -> Time:
    days = sum(monthrange(year, month + later)[1] for later in range(count))
    return Time(datetime(year, month, 1), days)


def _first_to_last(text: str) -> Time | None:
    found = _FIRST_TO_LAST.fullmatch(text)
    try:
        first, last = map(datetime.fromisoformat, found.groups() if found else ())
    except ValueError:
        return None
    return Time(first, (last - first).days + 1) if first <= last else None
