"""Lists of values as people type them, where a comma may also stand inside a number."""

import re
from collections.abc import Container, Iterable

from riskcore.sources.missing_values import CODES
from riskcore.sources.normalisation import tidy

_QUOTED = r'"[^"]+"|“[^”]+”'
_WHOLE = r"[-−–]?\d+"


def values(text: str) -> tuple[str, ...]:
    """Reads the levels or codes of a column. Only beside a semicolon is a comma a decimal mark.

    >>> values("1,2"), values("0; 0,5"), values('dead, "lost, abroad"')
    (('1', '2'), ('0', '0,5'), ('dead', 'lost, abroad'))
    """
    found: list[str] = []
    for part in _parts(text):
        if re.fullmatch(_QUOTED, part):
            found.append(part[1:-1])
        elif re.fullmatch(rf"{_WHOLE}( {_WHOLE})+", part):
            found += part.split()
        else:
            found += re.split(r",(?!\d)|(?<!\d)," if ";" in text else ",", part)
    return _tidied(found)


def markers(text: str, cells: Container[str] = (), phrases: bool = False) -> tuple[str, ...]:
    """Reads markers of a missing value. What may be one number stays whole, as does any of `cells`.

    With `phrases`, so do words with a comma and a space between them.

    >>> markers("888,999"), markers("-9 -99"), markers("-99,0; not done, 99,9")
    (('888', '999'), ('-9', '-99'), ('-99,0', 'not done', '99,9'))
    """
    between = r"(?<=\d),(?!\d)|(?<!\d),(?= *-?\d|\S)" if phrases else r",(?!\d)|(?<!\d),"
    found: list[str] = []
    for part in _parts(text):
        if re.fullmatch(_QUOTED, part) or part in cells:
            found.append(part if part in cells else part[1:-1])
        else:
            found += [code for each in re.split(between, part) for code in _codes(each.strip())]
    return _tidied(found)


def as_text(listed: Iterable[str]) -> str:
    """Undoes `values` and `markers`."""
    return "; ".join(x if markers(x) == values(x) == (x,) else f'"{x}"' for x in listed)


def _parts(text: str) -> list[str]:
    return [tidy(part) for part in re.findall(rf'{_QUOTED}|(?:(?!,?\s*["“].+["”])[^;\n])+', text)]


def _tidied(found: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(tidy, found))))


def _codes(text: str) -> list[str]:
    """Parts numbers at their spaces and commas, unless they could well be one number."""
    if not re.fullmatch(rf"{_WHOLE}([ .,]{_WHOLE})+", text):
        return [text]
    parts = re.split("[ ,]", text)
    is_one = re.fullmatch(rf"{_WHOLE},\d+|[-−–]?\d{{1,3}}([, ]\d{{3}})+([.,]\d+)?", text)
    if not is_one:
        return [code for each in text.split() for code in _codes(each)] if " " in text else parts
    are_codes = all(x in CODES[2:] or re.fullmatch(r"-?(9+\d|([1-9])\2+|[78])", x) for x in parts)
    return parts if are_codes and len(set(re.findall(r"\d", text))) > 1 else [text]
