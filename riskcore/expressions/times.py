"""Dates as expressions, in days since 1970. It follows `inputs.times`, for whole dates and times with no zone."""

from riskcore.expressions.language import (
    Expression,
    floor,
    greatest,
    place_of_number,
    where,
)
from riskcore.inputs.times import CALENDAR, FIRST_DAYS, LAST_DAYS
from riskcore.sources.dates import DAY, EPOCH, Time
from riskcore.sources.units import DAYS_IN


def days_of(time: Time) -> float:
    """A date as a calculator holds it: in days since 1970."""
    return (time.start - EPOCH).total_seconds() / DAY


def days_between(start: Expression, end: Expression) -> Expression:
    """A date is never before a time on that day."""
    return where(end.equals(floor(start)), 0, floor((end - start) * DAY + 0.5) / DAY)


def years_between(start: Expression, end: Expression) -> Expression:
    """A whole number of years is reached on the anniversary."""
    apart = (Expression("digits", end) - Expression("digits", start)) / 10_000
    whole, years = floor(apart), days_between(start, end) / DAYS_IN["years"]
    return where(whole < 1, years, where(apart.equals(whole), whole, greatest([years, whole])))


def without_placeholders(days: Expression) -> Expression:
    """Makes a date such as 9999-12-31 missing."""
    first, last, ends = (tuple((each / DAY).tolist()) for each in (FIRST_DAYS, LAST_DAYS, CALENDAR))
    listed = place_of_number(days, first) + place_of_number(floor(days), last)
    return where(listed + (days < ends[0]) + (days >= ends[1]), None, days)
