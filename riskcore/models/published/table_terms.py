"""What the label of a line in a paper's table stands for, as a formula."""

import re

from riskcore.errors import InputError
from riskcore.models.published.pasting import NUMBER, number
from riskcore.preparation.formula import as_name, as_text, parse
from riskcore.sources.normalisation import name_key
from riskcore.sources.units import in_unit, is_unit, unit_in_name
from riskcore.text import number_text

_UP = "increase|increment|higher|rise|more|older"
_DOWN = "decrease|decrement|lower|fall|drop|reduction|less|younger"
UNIT = rf"(?!(?:{_UP}|{_DOWN})$)(?:(?:[x×]? ?10\^\d+)?/?(?:[^\W\d_]|[%°²/])+|mm Hg)"
_NO_UNIT = (
    r"s\.?d|iqr|std|(log|ln|quar|quin|ter|decil|halv|fold|hundred|thousand|million|dozen|ten).*"
    r"|two|three|four|five|twenty|fifty|half|k"
)
_STEPS = {"decade": "({} / 10)", "doubling": "(ln({}) / ln(2))"}
_NAME = r"[^=<>!≤≥()']+?(?: \([^=<>≤≥()']*\))?"  # with any unit
_VERSUS = r" (?:vs\.?|versus) "
# Words of a step or a contrast, which must not pass for part of a column's name.
_IN_STEPS = re.compile(
    rf"(?i)\b(each|every|{_UP}|{_DOWN})s?\b.*\d|\d.*\b({_UP}|{_DOWN})s?\b|{_VERSUS}"
    r"|( \(|, )(\d[\d.]*[ -]?[^\W\d]|decades?\b)"
)
# Other ways to write a column and its level: a paper's two, our own, Stata's and R's.
_LEVELS = (
    rf"(?P<name>[^=<>≤≥]+?),? \((?P<level>[^()]+{_VERSUS}[^()]+)\)",
    rf"(?P<name>[^=<>≤≥]+?), (?P<level>[^()]+{_VERSUS}[^()]+)",
    r"(?P<name>[^=<>≤≥']+?): (?P<level>.+)",
    r"(?P<level>\d+)\.(?P<name>[^\W\d]\w*)",
    r"(?:as\.)?factor\((?P<name>[\w.]+)\)(?P<level>[^:]+)",
)


def term_of(label: str) -> str:
    """Reads a label as a formula that is ready to be multiplied.

    >>> term_of("age per 10 years"), term_of("sex (male vs female)"), term_of("IL-6")
    ('(age / 10)', "(sex = 'male')", '[IL-6]')
    """
    if re.fullmatch(r"\[[^\[\]]+\]", label):
        return label
    if len(factors := re.split(r" × (?!10)", label)) > 1:
        return " * ".join(map(term_of, factors))
    per = r"(?:\((?:[^()]*, )?per ([^()]*)\)|\[per ([^\[\]]*)\]|per (.*))"
    if found := re.fullmatch(rf"(.+?)[,:]? {per}", label, re.IGNORECASE):
        return _per(found[1], found[2] or found[3] or found[4] or "", label)
    if inner := re.fullmatch(r"I(\(.+\))(TRUE)?", label):  # R's way to protect a formula
        parse(inner[1])
        return inner[1]
    for form in _LEVELS:
        if found := re.fullmatch(form, label):
            return term_of(with_level(found["name"], found["level"]))
    found = re.fullmatch(rf"({_NAME}) ?(=|[<>]=?|[≤≥]) ?([^=()']+)", label)
    if found and (condition := _condition(*found.groups())):
        return condition
    return _name_or_formula(label)


def column_and_levels(label: str) -> tuple[str, list[str]]:
    """Gives the column that a label names, with its level and any that this is compared with.

    >>> column_and_levels("age (65-74 vs <65)"), column_and_levels("age ≥75")
    (('age', ['65-74', '<65']), ('age', ['≥75']))
    """
    plain = r"(?P<name>[^=<>!≤≥']+?),? ?(?:= ?|(?=[<>≤≥])| (?=[\d.]+ ?(?:[-–]|to) ?<?\d))(?P<level>[^=].*|[<>]=.*)"
    for form in (*_LEVELS, plain):
        found = re.fullmatch(form, label)
        if found and found["name"].count("(") == found["name"].count(")"):
            return found["name"], re.split(_VERSUS, found["level"])
    return label, []


def check_unit(name: str, unit: str) -> None:
    """Refuses a step or a limit in another unit than the one that the column's name states."""
    last = re.search(r"(?:[(\[]|, )(?:in )?([^()\[\],]+)[)\]]?$", name)
    own = last[1] if last and (is_unit(last[1]) or "/" in last[1]) else unit_in_name(name)
    unit = unit.strip()
    if not own or re.fullmatch(r"(?i)(units?|points?|doubling)?", unit):
        return
    if name_key(own).rstrip("s") != name_key(unit).rstrip("s") and in_unit(1, unit, own) != 1:
        raise InputError(
            f"“{name[:40]}” is in {own}, but the number with it is in {unit}. Write both in the "
            "unit that your files have."
        )


def _name_or_formula(label: str) -> str:
    if _IN_STEPS.search(label) or re.search(r"\w#\w", label):
        raise _uncertain(label)
    if re.fullmatch(r"\w+(-\w+)+", label):
        return as_name(label)
    try:
        node = parse(label)
    except InputError:
        if re.fullmatch(r"(?!log)\w+\(\d+\)", label):
            raise InputError(
                f"“{label}” does not say which level it is for. Write that, as in: smoke = F"
            ) from None
        if re.match(r"\w*\(|[^(]*[=<>≤≥]", label):
            raise
        return as_name(label)
    if node.kind == "number":
        raise InputError("It names no column. Write each level with its column, as in: grade = 2")
    return label if node.kind in ("name", "call") else f"({label})"


def with_level(name: str, level: str) -> str:
    """Joins a column and one of its levels, or a limit on it, into one label."""
    return f"{name} {level}" if re.match(r"[<>≤≥]|per ", level) else f"{name} = {level}"


def _uncertain(label: str) -> InputError:
    return InputError(
        f"“{label[:60]}” cannot be read for certain. Write the term as a formula, such as "
        "(age - 50) / 10 or sex = M, or put a column's whole name in [brackets]."
    )


def amount(text: str) -> str:
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
        raise InputError(
            f"“{text}” could be a decimal or a thousand and more. Write it without a comma."
        )
    return number_text(number(text))


def _per(name: str, step: str, label: str) -> str:
    """Reads what a ratio is for. Any word that might change the meaning is refused."""
    step = re.sub(r"(?i)^(one|each|additional) ", "", step.strip())
    form = rf"(?:(?P<size>{NUMBER})(?![\d^])[ -]?)?(?P<unit>{UNIT})?(?: ?(?P<way>{_UP}|{_DOWN}))?"
    found = re.fullmatch(form, step, re.IGNORECASE) if step else None
    unit = ((found["unit"] or "") if found else "").lower()
    of_steps = unit.removesuffix("s") in _STEPS
    if not found or re.fullmatch(_NO_UNIT, unit) or (found["size"] and of_steps):
        raise _uncertain(label)
    check_unit(name, "years" if unit == "decade" else found["unit"] or "")
    term = _STEPS.get(unit, "{}").format(term_of(name))
    if found["size"] and (size := amount(found["size"])) != "1":
        term = f"({term} / {size})"
    return f"(-{term})" if re.fullmatch(_DOWN, (found["way"] or "").lower()) else term


def _condition(name: str, sign: str, value: str) -> str | None:
    """Reads a comparison, without the unit or the reference level that may follow it."""
    value = re.sub(rf"{_VERSUS}.*", "", value).strip()
    found = re.fullmatch(rf"({NUMBER})( ?{UNIT})?", value)
    if found and (sign != "=" or not found[2]):
        check_unit(name, found[2] or "")
        return f"({term_of(name)} {sign} {amount(found[1])})"
    if sign != "=" or re.search(r" and |[<>≤≥] ?\d.* ", value):
        return None
    if re.fullmatch(r"(\d+|[IV]+)(([-–/&]|, )(\d+|[IV]+))+", value):
        raise InputError(
            f"“{value}” could be one level or several. Write several as in grade = 2 or 3, and "
            f"one in quotes: '{value}'"
        )
    levels = [each.strip('"“”') for each in value.split(" or ")]
    written = (amount(x) if re.fullmatch(NUMBER, x) else as_text(x) for x in levels)
    return f"({' or '.join(f'{term_of(name)} = {each}' for each in written)})"
