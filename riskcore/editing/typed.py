"""Numbers as people type them in a field."""

import re
from collections.abc import Mapping, Sequence

from riskcore.errors import InputError
from riskcore.sources.dates import hours_of
from riskcore.sources.normalisation import tidy
from riskcore.sources.numbers import parse_number
from riskcore.text import number_text


def refuse_if_ambiguous(text: str) -> None:
    """A point is always the decimal mark, as it is on the page. A comma may be either."""
    if (found := parse_number(text)) and found.ambiguous and "," in text:
        raise InputError(
            f"“{text}” could be {found.with_comma:g} or {found.with_point:g}. Type one of those."
        )


def number(text: str) -> float:
    """Reads a plain number, with either decimal mark.

    >>> number("1,5"), number(" 1.234 ")
    (1.5, 1.234)
    """
    text = tidy(text)
    found = parse_number(text)
    if found is None or found.unit or found.flag or found.limit:
        raise InputError(f"“{text}” is not a plain number." if text else "Type a number.")
    refuse_if_ambiguous(text)
    return found.value(".")


def whole_number(text: str, least: int, most: int) -> int:
    """Reads a whole number, and refuses one outside the range."""
    value = number(text)
    if not (value.is_integer() and least <= value <= most):
        raise InputError(f"Type a whole number from {least} to {most}.")
    return int(value)


def numbers(text: str) -> tuple[float, ...]:
    """Reads a list, and refuses a comma that could as well be inside one number.

    >>> numbers("730,1825"), numbers("0,5 1; 2.5"), numbers("1,3,5")
    ((730.0, 1825.0), (0.5, 1.0, 2.5), (1.0, 3.0, 5.0))
    """
    found: list[str] = []
    for part in filter(None, re.split(r",?\s+|;", text.strip(" ,;"))):
        if re.fullmatch(r"[1-9]\d*,(\d|0\d+)|[1-9],\d{3}", part):
            raise InputError(
                f"“{part}” could be one number or two. Put a space between numbers, write "
                "decimals with a point, and leave thousands unmarked."
            )
        found += [part] if re.fullmatch(r"0,\d+", part) else part.split(",")
    return tuple(map(number, found))


def words(text: str) -> tuple[str, ...]:
    """Reads a list of values. A comma between digits belongs to its number.

    >>> words("999, not done; 9,9")
    ('999', 'not done', '9,9')
    """
    return tuple(dict.fromkeys(filter(None, map(tidy, re.split(r";|,(?!\d)|(?<!\d),", text)))))


def threshold(text: str) -> float:
    """Reads a percentage as a risk."""
    percent = number(text.strip().removesuffix("%"))
    if not 0.1 <= percent <= 99:
        raise InputError("Type a percentage from 0.1 to 99.")
    return round(percent / 100, 8)


def prevalence(text: str) -> float | None:
    """Reads a percentage, or a count in a number of people.

    >>> prevalence("5%"), prevalence("3 in 1000"), prevalence("2 per 100 000"), prevalence("")
    (0.05, 0.003, 2e-05, None)
    """
    if not text.strip():
        return None
    cases, *people = re.split(r"\bin\b|\bper\b|/", text.strip().removesuffix("%"), maxsplit=1)
    whole = number(re.sub(r"[\s,.](?=\d{3}\b)", "", people[0].strip())) if people else 100
    if not people and "%" not in text and 0 < (small := number(cases)) < 1:
        raise InputError(f"That could mean {small:g}% or {100 * small:g}%. Type one of those.")
    if not 0 < number(cases) < whole:
        raise InputError("Type a percentage above 0 and below 100, such as 5, or: 3 in 1000.")
    return float(f"{number(cases) / whole:.10g}")


def time(text: str) -> float:
    """Reads a number, or hours and minutes as in 47:30."""
    hours = hours_of(tidy(text))
    return number(text) if hours is None else hours


def _named_lines(text: str, example: str) -> dict[str, str]:
    filled = filter(None, map(tidy, text.splitlines()))
    lines = [line.rpartition(": " if ": " in line else ":") for line in filled]  # HF: ICD-9:428*
    found = {tidy(name): rest for name, _, rest in lines}
    if "" in found or len(found) < len(lines):
        raise InputError(f"Write each line as in “{example}”, and each name only once.")
    return found


def groups(text: str) -> dict[str, tuple[str, ...]]:
    """Reads a name and its codes from each line.

    >>> groups("Diabetes: E10*, E11*")
    {'Diabetes': ('E10*', 'E11*')}
    """
    lines = _named_lines(text, "Diabetes: E10*, E11*")
    codes = {name: map(tidy, re.split("[,;]", rest)) for name, rest in lines.items()}
    return {name: tuple(filter(None, each)) for name, each in codes.items()}


def groups_as_text(groups: Mapping[str, Sequence[str]]) -> str:
    """Undoes `groups`."""
    return "\n".join(f"{name}: {', '.join(codes)}" for name, codes in groups.items())


def limits(text: str) -> dict[str, tuple[float, float]]:
    """Reads a test and its limits from each line.

    >>> limits("pH: 6,5 to 8")
    {'pH': (6.5, 8.0)}
    """
    ends = {name: rest.split(" to ") for name, rest in _named_lines(text, "pH: 6.5 to 8").items()}
    if any(len(pair) != 2 for pair in ends.values()):
        raise InputError("Write each line as in “pH: 6.5 to 8”.")
    return {name: (number(low), number(high)) for name, (low, high) in ends.items()}


def limits_as_text(limits: Mapping[str, tuple[float, float]]) -> str:
    """Undoes `limits`."""
    lines = (f"{name}: {' to '.join(map(number_text, ends))}" for name, ends in limits.items())
    return "\n".join(lines)
