"""A column's codes with their labels, as people write them in one cell."""

import re
from collections.abc import Iterable

from riskcore.sources.normalisation import tidy

_QUOTED = r'"(?:[^"]|"")*"'
_NUMBER = r"-?\d+(?:\.\d+)?"
_PAIRS = (
    rf"({_QUOTED}|{_NUMBER}) ?= ?(.*)",
    rf"({_NUMBER}) (?:if|for|means) (.+)",
    rf"({_NUMBER}) ?(?::|,(?!\d)) ?(.+)",
    r'([^="]*[^="<>≤≥ ]) ?= ?(.*)',
    rf"\(?({_NUMBER})(?:\)|\.| ?[-–]| ) ?([^\W\d].*)",
    rf"({_NUMBER}) ?\(([^()]+)\)",
    rf"\(({_NUMBER})\) ?(.+)",
    r"(\w+) ?: ?(.+)",
)
# Where the next pair starts, if nothing but a comma, a slash or a space comes before it.
_BEFORE_EQUALS = rf"[,/](?=[^,/=<>]+=)|(?<![,/=]) (?={_NUMBER} ?=)"
_BEFORE_A_CODE = (
    rf", ?(?={_NUMBER} ?[-–:.)(]? ?[^\W\d])|(?: [/–-]+)? (?={_NUMBER}: )|,? (?=\({_NUMBER}\) ?\w)"
)
_CODE_LAST = rf"([^();|=\n]+?) ?\(({_NUMBER})\)[,;|/\s]*(?:(?:or|and) )?"
_GOES_ON = r"(?i)(or|and|to|thr(u|ough))\b"
_STARTS_WITH_A_CODE = re.compile(rf"{_NUMBER} ?[:,]|{_NUMBER} ?[-–.] ?[^\W\d]")


def _unbracketed(text: str) -> str:
    """Takes off the brackets around a whole list."""
    found = re.fullmatch(r"\(((?:[^()]|\([^()]*\))*)\)|\[([^][]*)\]|\{([^{}]*)\}", text)
    return found[found.lastindex or 0] if found else text


def pairs_in(text: str) -> list[tuple[str, str]]:
    """Gives each code and its label, which may be blank. A text that lists no such pairs gives none.

    >>> pairs_in("0 = No, never, 1 = Yes"), pairs_in("1, Ward | 2, 3 or more"), pairs_in("18-90 years")
    ([('0', 'No, never'), ('1', 'Yes')], [('1', 'Ward'), ('2', '3 or more')], [])
    """
    text = re.sub(rf"(?i)\b(?:value|code) (?={_NUMBER} ?[:=])", "", _unbracketed(text.strip()))
    if re.fullmatch(rf"(?:(?>{_CODE_LAST})){{2,}}", text) and not _STARTS_WITH_A_CODE.match(text):
        return [(code, tidy(label)) for label, code in re.findall(_CODE_LAST, text)]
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


def codes_in(marker: str) -> list[str]:
    """Gives the codes that a text for missing values names, or none if it is no code, such as a range.

    >>> [codes_in(text) for text in ("99 = not done", "999 or -9", "ND", "900 or more")]
    [['99'], ['999', '-9'], ['ND'], []]
    """
    if not re.search(r"=|\d", marker) or re.fullmatch(r"[-−–]?[\w.,]+|[\d./-]{8,}", marker):
        return [marker]
    codes: list[str] = []
    for code, label in pairs_in(marker) if "=" in marker else [(marker, "")]:
        is_turned = re.fullmatch(_NUMBER, label) and not re.search(r"\d", code)
        listed = re.split(r" (?:or|and) | ?/ ?| ", label if is_turned else code)
        if all(re.fullmatch(_NUMBER, each) for each in listed) or not re.search(r"\d", code):
            codes += listed if is_turned or re.search(r"\d", code) else [code]
        elif found := re.fullmatch(rf"([^\d<>≤≥]+) \(({_NUMBER})\)", code):
            codes.append(found[2])
        elif (pairs := pairs_in(code)) and not re.match(_GOES_ON, pairs[0][1]):
            codes += [each for each, _ in pairs]
        else:
            return []
    return codes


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
