"""Units of measurement in clinical data, and the conversions that need no knowledge of the substance."""

import math
import re
import unicodedata
from functools import lru_cache

DAYS_IN = {"hours": 1 / 24, "days": 1.0, "weeks": 7.0, "months": 30.4375, "years": 365.25}

# For each quantity, the spellings of each unit and its size.
_SIZES: dict[str, dict[str, float]] = {
    "mass": {
        "kg kgs kilograms": 1e3,
        "g grams": 1,
        "mg": 1e-3,
        "ug mcg": 1e-6,
        "ng": 1e-9,
        "pg": 1e-12,
        "lb lbs pounds": 453.59237,
        "oz": 28.349523125,
        "st": 6350.29318,
    },
    "length": {"m": 1, "cm": 1e-2, "mm": 1e-3, "in inch inches": 0.0254, "ft": 0.3048},
    "volume": {"l": 1, "dl": 0.1, "ml cc": 1e-3, "ul": 1e-6, "nl": 1e-9, "fl": 1e-15},
    "amount": {"mol": 1, "mmol": 1e-3, "umol": 1e-6, "nmol": 1e-9, "pmol": 1e-12},
    "pressure": {"mmhg torr": 1, "kpa": 7.50061683},
    "time": {
        "s sec seconds": 1 / 86_400,
        "min mins minutes": 1 / 1440,
        "h hr hrs hour hours": 1 / 24,
        "d day days": 1,
        "wk wks week weeks": 7,
        "mo month months": 30.4375,
        "y yr yrs year years": 365.25,
    },
    "temperature": {"°c c celsius": 1, "°f f fahrenheit": 5 / 9},
    "share": {"% percent": 1},
    "activity": {"u iu": 1, "mu miu": 1e-3},
    "charge": {"meq": 1},
    "area": {"m2": 1},
    "pulse": {"bpm": 1},
}
_UNITS = {
    spelling: (quantity, size)
    for quantity, units in _SIZES.items()
    for spellings, size in units.items()
    for spelling in spellings.split()
}
# A unit stands in brackets, or at the end. Words that can be nothing else may stand anywhere.
_IN_A_NAME = re.compile(
    r"[(\[]([^(\[]+)[)\]]"
    r"|[_ .](kg|cm|mm|mmhg|kpa|days|weeks|months|years|[mun]?(?:g|mol)[_/][dm]?l)$"
    r"|(?:[_ .]|(?-i:(?<=[a-z])(?=[A-Z])))(lbs?|pounds|inches|kilograms|fahrenheit|celsius)(?-i:(?![a-z]))",
    re.IGNORECASE,
)

# How laboratories, UCUM and CDISC write the same thing, in the order in which they are rewritten.
_RESPELLINGS = {
    r"[\s\[\]_]|(?<=[a-z])\.(?!\d)": "",
    r"^[x×*·]?10(?:\^|\*\*?|e\+?|\(|(?=(?:3|6|9|12)/))(\d+)\)?|^1e\+?(\d+)": r"10^\1\2",
    r"(?<=m)\^(?=[23])": "",
    r"\{?(?:beats?|breaths?|resps?|insp|cells?|counts?)\}?(?=/)|^[#1](?=/)": "",
    r"^(?:k|th|thous?|thousands?|x?1,?000)(?=/)": "10^3",
    r"^(?:mill?|mio|millions?|m(?=/(?:[um]c?l|mm3|cu?mm)$))(?=/)": "10^6",
    r"^gi(?=/)": "10^9",
    r"^ti(?=/)": "10^12",
    r"^(?:bpm|brpm)$": "/min",
    r"^lpm$": "l/min",
    r"^(m?g)m?%$": r"\1/dl",
    r"^(?:deg(?:rees?)?|°|o)?(?:c|cel|celsius|centigrade)$": "°c",
    r"^(?:deg(?:rees?)?|°|o)?(?:f|fahrenheit)$": "°f",
    r"/\{?1[.,]73(?:m2|sqm)?\}?$": "/1.73m2",
    r"^(lb)av$|^(in)(?:i|us)$": r"\1\2",
    r"\b(?:mm3|cu?mm)\b": "ul",
    r"\b(?:um3)\b": "fl",
    r"\b(?:micro|mc)(?=[a-z])": "u",
    r"\bmilli": "m",
    r"\bnano": "n",
    r"\bdeci": "d",
    r"\bkilo": "k",
    r"\bcenti": "c",
    r"\b([kmun]?)(?:gms?|grams?)\b": r"\1g",
    r"\b([dmu]?)lit(?:er|re)s?\b": r"\1l",
    r"\b([cm]?)met(?:er|re)s?\b": r"\1m",
    r"\b([mun]?)moles?\b": r"\1mol",
    r"\b([kmu]?)(?:iu|(?:international|intl?)?units?)\b": r"\1u",
    r"\bminute\b": "min",
    r"\bsec(?:s|ond)\b": "s",
}
_FURTHER_UNITS = {"uu": ("activity", 1e-6), "ku": ("activity", 1e3), "": ("count", 1.0)}
_FURTHER_UNITS |= {f"10^{power}": ("count", 10.0**power) for power in range(1, 13)}


def _folded(unit: str) -> str:
    text = unicodedata.normalize("NFKC", unit).casefold()
    return text.replace("μ", "u").replace(" ", "").removesuffix(".")


@lru_cache(maxsize=4096)
def unit_key(unit: str) -> str:
    """Folds a unit, so that two have one key only if a result is the same number in both.

    >>> unit_key("K/uL") == unit_key("x10^9/L"), unit_key("mEq/L") == unit_key("mmol/L")
    (True, False)
    """
    text = _folded(re.sub(r"(?i)(?:^|\s)per\s", "/", unit))
    for spelling, usual in _RESPELLINGS.items():
        text = re.sub(spelling, usual, text)
    parts = [_UNITS.get(p) or _FURTHER_UNITS.get(p, (f"“{p}”", 1)) for p in text.split("/")]
    quantities, sizes = zip(*parts, strict=True)
    return f"{sizes[0] / math.prod(sizes[1:]):.9g} {'/'.join(quantities)}"


def is_unit(text: str) -> bool:
    """Whether a text is a known unit, or a ratio of such."""
    return all(part in _UNITS for part in _folded(text).split("/"))


def is_known_unit(text: str) -> bool:
    """As `is_unit`, but in any spelling that laboratories use."""
    return bool(re.search(r"[^\W\d]|%", text)) and "“" not in unit_key(text)


def is_imperial(unit: str) -> bool:
    """Whether a unit is an imperial weight, length or temperature."""
    imperial = [_UNITS[each] for each in ("lb", "oz", "st", "in", "ft", "°f")]
    return _UNITS.get(_folded(unit)) in imperial


def unit_in_name(name: str) -> str:
    """Finds the unit in a column's name, if any.

    >>> unit_in_name("Weight (kg)"), unit_in_name("creat_mg_dl"), unit_in_name("Sex (2)")
    ('kg', 'mg/dl', '')
    """
    found = ("".join(parts).replace("_", "/") for parts in reversed(_IN_A_NAME.findall(name)))
    # "Sex (M)" has no metre.
    return next((unit for unit in found if unit[1:] and is_unit(unit)), "")


def in_unit(value: float, source: str, target: str) -> float | None:
    """Converts a value, or gives None if the units are unknown or measure different things.

    >>> in_unit(13, "mg/L", "mg/dL"), in_unit(98.6, "°F", "°C"), in_unit(88, "µmol/L", "mg/dL")
    (1.3, 37.0, None)
    """
    if _folded(source) == _folded(target):
        return value
    if not (is_unit(source) and is_unit(target)):
        return None
    old, new = ([_UNITS[part] for part in _folded(unit).split("/")] for unit in (source, target))
    if [quantity for quantity, _ in old] != [quantity for quantity, _ in new]:
        return None
    fahrenheit = [_UNITS["°f"]]
    value -= 32 if old == fahrenheit else 0
    for place, ((_, before), (_, after)) in enumerate(zip(old, new, strict=True)):
        value *= after / before if place else before / after
    value += 32 if new == fahrenheit else 0
    return float(f"{value:.12g}")
