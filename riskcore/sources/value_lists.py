"""A column's codes with their labels, as people write them in one cell."""

import re
from collections.abc import Iterable

from riskcore.sources.normalisation import tidy

_QUOTED = r'"(?:[^"]|"")*"'
_NUMBER = r"-?\d+(?:\.\d+)?"
_PAIRS = (
    rf"({_QUOTED}|{_NUMBER}) ?= ?(.*)",
    rf"({_NUMBER}) ?(?::|,(?!\d)) ?(.+)",
    r'([^="]*[^="<>≤≥ ]) ?= ?(.*)',
    rf"\(?({_NUMBER})(?:\)|\.| ?[-–]| ) ?([^\W\d].*)",
    r"(\w+) ?: ?(.+)",
)
# Where the next pair starts, if nothing but a comma, a slash or a space comes before it.
_BEFORE_EQUALS = rf"[,/](?=[^,/=<>]+=)|(?<![,/=]) (?={_NUMBER} ?=)"
_BEFORE_A_CODE = rf", ?(?={_NUMBER} ?[-–:.)]? ?[^\W\d])"


def pairs_in(text: str) -> list[tuple[str, str]]:
    """Gives each code and its label, which may be blank. A text that lists no such pairs gives none.

    >>> pairs_in("0 = No, never, 1 = Yes"), pairs_in("1, Ward | 2, 3 or more"), pairs_in("18-90 years")
    ([('0', 'No, never'), ('1', 'Yes')], [('1', 'Ward'), ('2', '3 or more')], [])
    """
    pieces = [tidy(each) for each in re.findall(rf"(?:{_QUOTED}|[^;|\n])+", text) if each.strip()]
    pairs: list[tuple[str, str]] = []
    for piece in pieces:
        between = _BEFORE_EQUALS if "=" in piece else _BEFORE_A_CODE
        is_one = '"' in piece or (len(pieces) > 1 and len(re.findall("(?<![<>])=", piece)) < 2)
        for part in [piece] if is_one else map(tidy, re.split(between, piece)):
            if found := next(filter(None, (re.fullmatch(each, part) for each in _PAIRS)), None):
                pairs.append((_unquoted(found[1]), _unquoted(found[2].rstrip(", "))))
            elif pairs:  # the label had a semicolon in it
                pairs[-1] = (pairs[-1][0], f"{pairs[-1][1]}; {part}")
            else:
                return []
    return pairs


def as_text(pairs: Iterable[tuple[str, str]]) -> str:
    """Undoes `pairs_in`.

    >>> as_text([("1", "Low; or none"), ("2", "")])
    '1 = "Low; or none"; 2 ='
    """

    def written(text: str, special: str) -> str:
        return '"{}"'.format(text.replace('"', '""')) if re.search(special, text) else text

    said = (written(code, r"[^\w .-]") + " = " + written(x, '[;|="]|,$') for code, x in pairs)
    return "; ".join(each.strip() for each in said)


def _unquoted(text: str) -> str:
    return text[1:-1].replace('""', '"') if re.fullmatch(_QUOTED, text) else text
