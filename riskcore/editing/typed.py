"""Numbers as people type them in a field."""

import re
from collections.abc import Mapping, Sequence

from riskcore.errors import InputError
from riskcore.sources.dates import hours_of
from riskcore.sources.normalisation import tidy
from riskcore.sources.numbers import parse_number
from riskcore.text import number_text

_ONE_OR_TWO = re.compile(r"-?(\d+,(\d|0\d+)|\d,\d{3}|\d,[2-9]5)")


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
    found = parse_number(re.sub(r"(?<=\d)·(?=\d)", ".", text))
    if found is None or found.unit or found.flag or found.limit:
        raise InputError(f"“{text}” is not a plain number." if text else "Type a number.")
    refuse_if_ambiguous(text)
    return found.value(".")


def whole_number(text: str, least: int = -(10**18), most: int = 10**18) -> int:
    """Reads a whole number, in which a mark before three digits can only part thousands.

    >>> whole_number("1,200"), whole_number("1.000"), whole_number("12 500")
    (1200, 1000, 12500)
    """
    text = tidy(text)
    is_grouped = re.fullmatch(r"[1-9]\d{0,2}([,.])\d{3}(\1\d{3})*", text)
    value = number(re.sub("[,.]", "", text) if is_grouped else text)
    if not value.is_integer():
        raise InputError(f"Type a whole number, and not {text}.")
    if not least <= value <= most:
        raise InputError(f"Type a whole number from {least:,} to {most:,}.")
    return int(value)


def numbers(text: str) -> tuple[float, ...]:
    """Reads a list, and refuses a comma or a space that could as well be inside one number.

    >>> numbers("730,1825"), numbers("0,5 1; 2.5"), numbers("1,3,5"), numbers("7,35; 7,45")
    ((730.0, 1825.0), (0.5, 1.0, 2.5), (1.0, 3.0, 5.0), (7.35, 7.45))
    """
    found: list[str] = []
    text = " ".join(text.split()).strip(" ,;")
    parts = list(filter(None, re.split(r",? |;", text)))
    for part in parts:
        is_pair = re.fullmatch(r"-?\d+,\d+", part)
        if is_pair and (";" in text or re.match("-?0,", part)):
            found.append(part)
        elif is_pair and (len(parts) > 1 or _ONE_OR_TWO.fullmatch(part)):
            raise _one_or_two(part)
        else:
            found += part.split(",")
    if spaced := re.search(r"(?<![\d.,])([1-9] \d{3}|\d+ 0\d\d)(?!\d)", text):
        raise _one_or_two(spaced[0])
    return tuple(map(number, found))


def _one_or_two(text: str) -> InputError:
    return InputError(
        f"“{text}” could be one number or two. Put a semicolon between numbers, write "
        "decimals with a point, and leave thousands unmarked."
    )


def share(text: str) -> float:
    """Reads a number from 0 to 1, or a percentage with its sign.

    >>> share("0,12"), share("12 %")
    (0.12, 0.12)
    """
    text = tidy(text)
    value = number(text.removesuffix("%"))
    if text.endswith("%"):
        return float(f"{value / 100:.12g}")
    if 1 < value < 100:
        raise InputError(
            f"A share lies between 0 and 1. For {value:g}%, give {value / 100:g} or {value:g}%."
        )
    return value


def _percent(text: str) -> float:
    """In a field of percentages, a bare 0.3 may well be meant as a share."""
    percent = number(tidy(text).removesuffix("%"))
    if "%" not in text and 0 < percent < 1:
        raise InputError(f"That could mean {percent:g}% or {100 * percent:g}%. Type one of those.")
    return percent


def threshold(text: str) -> float:
    """Reads a percentage as a risk."""
    percent = _percent(text)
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
    cases, *people = re.split(r"\bin\b|\bper\b|/", text.strip(), maxsplit=1)
    whole = number(re.sub(r"[\s,.](?=\d{3}\b)", "", people[0].strip())) if people else 100
    part = number(cases) if people else _percent(cases)
    if not 0 < part < whole:
        raise InputError("Type a percentage above 0 and below 100, such as 5, or: 3 in 1000.")
    return float(f"{part / whole:.10g}")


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
