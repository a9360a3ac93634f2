"""The codes or names that one cell lists."""

import re
from collections.abc import Sequence

from riskcore.preparation.code_systems import ICD_NAME
from riskcore.sources.normalisation import is_missing

_CODE = rf"(?:{ICD_NAME}[ :/]+)?[A-Za-z]{{0,3}}\d[\dA-Za-z.\-]*(?:/\d)?[*†!+]?"
_ONE_CODE = re.compile(_CODE)
_READ_CODE = re.compile(r"[\dA-Za-z]{1,4}\.+|X(?![a-z]{4}|[A-Z]{4})[\dA-Za-z]{4}")
_LETTERED = r"[A-Z]\d\d(?:\.?[\dA-Z]+)?[*†!]?"
_DIAGNOSIS = rf"(?:{_LETTERED}|\d{{3}}\.\d+)(?![^\s:])"
_DOSE = re.compile(r"(?i)[\d.]+(?:[mu]?g|mcg|ml|meq|mmol|iu|units?|hrs?)")
_ARRAY = re.compile(r"\[([^\[\]]*)\]|\{([^{}]*)\}|c\((.*)\)")
_ELEMENT = re.compile(r""""((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^,\s][^,]*)""")
_ESCAPE = re.compile(r"\\u([\da-fA-F]{4})|\\(.)")
_RARE_MARKS = "[/+~^&:]"
_SHORTEST = 3  # "1,25" and "2 3" are no lists


def _is_code(text: str) -> bool:
    shaped = _ONE_CODE.fullmatch(text) or _READ_CODE.fullmatch(text)
    return len(text) >= _SHORTEST and bool(shaped) and not _DOSE.fullmatch(text)


def listed(cell: str, separator: str | None = None) -> list[str]:
    """Parts an array, or a list of codes. A name or a description stays whole.

    >>> listed("428.0, I50.9"), listed('{I10,"Insulin, regular"}'), listed("Vitamin B12 1000")
    (['428.0', 'I50.9'], ['I10', 'Insulin, regular'], ['Vitamin B12 1000'])
    """
    if array := _ARRAY.fullmatch(cell):
        elements = ("".join(each) for each in _ELEMENT.findall("".join(array.groups(""))))
        texts = (_ESCAPE.sub(_unescaped, each).strip() for each in elements)
        return [code for text in texts if text != "None" for code in listed(text, separator)]
    if separator:
        return _parts(cell, re.escape(separator))
    if _is_code(cell) and "+" not in cell[:-1]:
        return [cell]
    if all(re.fullmatch(_DIAGNOSIS, part) for part in _parts(cell, _RARE_MARKS)):
        return _parts(cell, _RARE_MARKS)
    if bracketed := re.findall(rf"[(\[]({_LETTERED}|\d{{3}}\.\d+)[)\]]", cell):
        return [cell, *bracketed]
    parts = _parts(cell, "[,;|]")
    is_plain_list = re.search(r"[;|]|, |,.*,", cell)
    codes = sum(_is_code(p) or is_missing(p) or bool(is_plain_list and p.isdigit()) for p in parts)
    diagnoses = sum(bool(re.fullmatch(_DIAGNOSIS, part)) for part in parts)
    if (codes == len(parts) or diagnoses > 1) and not _is_drug(parts):
        return parts
    if all(map(_is_code, parts := _parts(cell, r"[,;|\s]"))) and not _is_drug(parts):
        return parts
    if re.match(_DIAGNOSIS, cell):  # each with its description
        return _parts(cell, rf"[,;|](?= ?{_DIAGNOSIS})")
    return [cell]


def _unescaped(escape: re.Match[str]) -> str:
    return escape[2] or chr(int(escape[1], 16)).encode(errors="replace").decode()


def _is_drug(parts: list[str]) -> bool:
    """Whether these are a drug and its strength, as in B12 1000 or D5W 250."""
    strength = len(parts) == 2 and re.fullmatch(r"[1-9]\d?00+|250", parts[1])
    return bool(strength and re.fullmatch(r"(?i)B12|[BDK]\d|D\d+[A-Z]+|\d+[A-Z]+", parts[0]))


def _parts(cell: str, marks: str) -> list[str]:
    return [part for each in re.split(marks, cell) if (part := each.strip())]


def names_in(text: str) -> list[str]:
    """Parts a text at semicolons and bars, between which there may be names or the pieces of one."""
    return _parts(text, "[;|]")


def are_lists(texts: Sequence[str]) -> bool:
    """Whether a column's semicolons and bars list names, which then come first as well as later.

    In “cardiovascular|shock|sepsis” they part the levels of one name.
    """
    names = [parts for text in texts if (parts := names_in(text.casefold()))]
    first = {parts[0] for parts in names}
    several = [not first.isdisjoint(parts[1:]) for parts in names if parts[1:]]
    return 4 * sum(several) > len(several)
