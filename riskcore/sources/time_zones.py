"""Time zones, as files write them after a time and as users name them."""

import re
from datetime import timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from riskcore.errors import InputError

SAME_CLOCK = "same"  # in place of a zone: a time with none is on the clock of the one that it meets

_OFFSET = re.compile(r"(?:utc|gmt)? ?([-+−])(0?\d|1[0-4])(?::?([0-5]\d))?(?::00)?")
# A time with one of these counts as having no zone, so the user is asked where that matters.
OF_SEVERAL_ZONES = ("bst", "cst", "ist", "ast", "adt", "gst", "sst")
# Hours ahead of UTC.
_SHORT: dict[str, float] = {
    "z": 0,
    "utc": 0,
    "gmt": 0,
    "wet": 0,
    "west": 1,
    "cet": 1,
    "cest": 2,
    "eet": 2,
    "eest": 3,
}
_SHORT |= {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "jst": 9}
_SHORT |= {"awst": 8, "acst": 9.5, "acdt": 10.5, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13}


@cache
def _places() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() if "/" in name}


@cache
def zone_written(text: str) -> tzinfo | None:
    """Reads what follows a time of day, in lower case.

    >>> [str(zone_written(text)) for text in ("z", "+01", "gmt-0530", "europe/oslo", "hrs")]
    ['UTC', 'UTC+01:00', 'UTC-05:30', 'Europe/Oslo', 'None']
    """
    if found := _OFFSET.fullmatch(text):
        size = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return timezone(size if found[1] == "+" else -size)
    if text in _SHORT:
        return timezone(timedelta(hours=_SHORT[text]))
    return ZoneInfo(_places()[text]) if "/" in text and text in _places() else None


def zone_named(name: str) -> tzinfo:
    """The zone that a user named. EST or CET would leave summer time in doubt, so it takes a place."""
    text = name.strip().lower().replace(" ", "_")
    if _SHORT.get(text) or (zone := zone_written(text)) is None:
        cities = (place for key, place in _places().items() if key.endswith(f"/{text}"))
        raise InputError(
            f"“{name}” is no time zone. Write a place, as in {min(cities, default='Europe/London')}, "
            f"or UTC, or an offset such as +10:00, or “{SAME_CLOCK}”."
        )
    return zone
