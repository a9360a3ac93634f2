"""Dates in their usual spellings."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAME = rf"(?P<name>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_CLOCK = (
    r"(?:[ t:,]+(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d+)?)? ?(?P<half>[ap]m)?"
    r"(?:z|[-+]\d\d:?\d\d)?)?"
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
_ELAPSED = re.compile(
    r"(?:([-−])|(\d+) ?(?:d|days?),? )?(\d{1,6}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?"
)
FIRST_YEAR_OF_TWO_DIGITS = 1950


@dataclass(frozen=True)
class WrittenDate:
    """The date if the day comes first, and if the month does. None where it cannot."""

    day_first: datetime | None
    month_first: datetime | None
    short_year: bool = False


def parse_date(text: str) -> WrittenDate | None:
    """Reads a date with any time of day, in both orders of day and month. None if it is no date."""
    text = text.lower()
    parts = next((found.groupdict() for form in _FORMS if (found := form.fullmatch(text))), None)
    if parts is None:
        return None
    if "first" in parts:
        orders = [(parts["first"], parts["next"]), (parts["next"], parts["first"])]
    else:
        orders = [(parts["day"], parts.get("month") or _MONTHS.index(parts["name"]) + 1)] * 2
    day_first, month_first = (_date(parts, int(day), int(month)) for day, month in orders)
    if day_first or month_first:
        return WrittenDate(day_first, month_first, len(parts["year"]) == 2)
    return None


def orders_shown(texts: Iterable[str]) -> set[bool]:
    """Holds True if one of these dates must have the day first, and False if one must have the month."""
    dates = filter(None, map(parse_date, texts))
    return {each.month_first is None for each in dates if not (each.day_first and each.month_first)}


def from_number(text: str) -> WrittenDate | None:
    """Reads a spreadsheet's serial number, or a date such as 20240131."""
    if re.fullmatch(r"\d{8}", text):
        return parse_date(f"{text[:4]}-{text[4:6]}-{text[6:]}")
    if re.fullmatch(r"\d{5}(\.\d+)?", text):
        date = datetime(1899, 12, 30) + timedelta(days=float(text))
        return WrittenDate(date, date)
    return None


def hours_of(text: str) -> float | None:
    """Reads a time that has passed.

    >>> hours_of("47:30"), hours_of("-0:00:36"), hours_of("1 day 02:00:00"), hours_of("1:75")
    (47.5, -0.01, 26.0, None)
    """
    if not (found := _ELAPSED.fullmatch(text)):
        return None
    days, hours, minutes, seconds = (float(each or 0) for each in found.groups()[1:])
    return (86_400 * days + 3600 * hours + 60 * minutes + seconds) / (-3600 if found[1] else 3600)


def _date(parts: dict[str, str], day: int, month: int) -> datetime | None:
    year = int(parts["year"])
    hour, minute, second = (int(parts[name] or 0) for name in ("hour", "minute", "second"))
    if len(parts["year"]) == 2:
        year = FIRST_YEAR_OF_TWO_DIGITS + (year - FIRST_YEAR_OF_TWO_DIGITS) % 100
    if parts["half"]:
        hour = hour % 12 + (12 if parts["half"] == "pm" else 0)
    try:
        return datetime(year, month, day, hour, minute, second)
    except ValueError:
        return None
