"""The ways in which a file says that it has no value."""

import re
from collections.abc import Mapping
from decimal import Decimal

from riskcore.sources.normalisation import key

FAILED = "#NO_VALUE!"  # stands in a cell that its reader found no value in, and has noted

# Numbers that stand for no value, where they lie far from a column's others.
LOW_CODES: tuple[float, ...] = (-1, -7, -8, -9, -77, -88, -99, -99.9, -999, -999.9, -9999, -99999)
HIGH_CODES: tuple[float, ...] = (9, 77, 88, 98, 99, 99.9, 777, 888, 997, 998, 999, 999.9)
HIGH_CODES += (7777, 8888, 9997, 9998, 9999, 99999, 999999)
CODES = ("", "0", *map(str, LOW_CODES + HIGH_CODES))  # as cells, with the blank one

_DIGIT = re.compile(r"\d")
_PHRASE = re.compile(
    r"(?:data |value |result |test )?"
    r"(?:not|non|never)[ -]?(?:yet )?(?:available|applicable|done|measured|recorded|reported|known"
    r"|tested|assessed|assessable|evaluated|evaluable|examined|performed|collected|obtained|stated"
    r"|specified|given|provided|documented|determined|ascertained|answered|asked|sure|entered)"
    r"|no[ -]?(?:answer|response|reply|data|value|result|sample|record|information|info)"
    r"|un(?:known|available|measured|recorded|reported|specified|answered|determined|sure)"
    r"|(?:patient |respondent )?(?:refused|refusal|declined)(?: to (?:answer|say|state))?"
    r"|prefer(?:s|red)? not to (?:answer|say)|(?:do not|don'?t|does not|doesn'?t|did not) (?:know|answer)"
    r"|(?:can ?not|can't|unable to) (?:say|answer|assess|be (?:assessed|determined))"
    r"|does not apply|inapplicable|(?:system |user )?missing(?: data| value)?|skipped|unk|dk"
    r"|n/a|n\.a|unbekannt|keine angaben?|k\. ?a|weiss nicht|verweigert|fehlend"
    r"|nicht (?:bestimmt|erhoben|gemessen|bekannt|zutreffend|durchgeführt)"
    r"|inconnue?|manquante?|ne sait pas|refus|non (?:fait|renseignée?|disponible)"
    r"|desconocid[oa]|sin datos?|no (?:sabe|contesta|disponible|realizado|aplica)|onbekend"
)
_BETWEEN_PHRASES = re.compile(r"(?<!\bn)/|[,;:()\[\]]| - | or ")
_CODE_BEFORE_A_LABEL = re.compile(r"^[(\[]?-?\d+ ?[-=.:)\]]? ?")
_DASHES = str.maketrans(dict.fromkeys("−–—‐‑‒", "-"))
_NUMBER = re.compile(r"[-+]? ?(?!0\d)(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d{1,2})?")  # 007 is a code


def says_no_value(text: str) -> bool:
    """Whether the words say only that nothing is known. A finding, such as "Not detected", is a value.

    >>> [says_no_value(text) for text in ("Not done", "Don't know/Refused", "None/not applicable")]
    [True, True, False]
    """
    if _DIGIT.search(text) or len(text) > 60:
        return False
    parts = _BETWEEN_PHRASES.split(key(text).replace("’", "'").replace("_", " "))
    phrases = [phrase for part in parts if (phrase := part.strip(" '*-"))]
    return bool(phrases) and all(map(_PHRASE.fullmatch, phrases))


def is_code(text: str) -> bool:
    """Whether a cell could be a code for no value. A file's own labels can make any small number one."""
    return text in CODES or re.fullmatch(r"-?\d|9+\d", text) is not None or says_no_value(text)


def no_answers(labels: Mapping[str, str]) -> list[str]:
    """Picks the codes whose labels say that there is no value. A label may repeat its code.

    >>> no_answers({"0": "No pain", "99": "99 = Refused"})
    ['99']
    """
    return [
        code
        for code, label in labels.items()
        if label == "NA" or says_no_value(_CODE_BEFORE_A_LABEL.sub("", label))
    ]


def is_placeholder(text: str) -> bool:
    """Whether a database wrote this for an empty field, so that it is no level in any column."""
    return text == "'--" or (text[:1] + text[-1:] == "[]" and says_no_value(text))


def marker_key(text: str) -> str:
    """Folds a missing marker, so that its case, dash, decimal mark and final zeros do not matter.

    >>> {marker_key(text) for text in ("-990", "−990.0", "–990,00", "-9.9E+02")}
    {'-990'}
    """
    word = key(text).translate(_DASHES).replace(", ", ",")
    if not _NUMBER.fullmatch(word):
        return word
    digits = f"{Decimal(word.replace(',', '.').replace(' ', '')):f}"
    return digits.rstrip("0").removesuffix(".") if "." in digits else digits
