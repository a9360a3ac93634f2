"""A paper's tables, as people paste or type them."""

import re
from decimal import Decimal
from typing import Literal

from riskcore.errors import InputError
from riskcore.models.published.definition import Totals
from riskcore.preparation.formula import as_name, as_text, parse
from riskcore.sources.normalisation import tidy
from riskcore.text import number_text, quoted

Scale = Literal["coefficients", "ratios"]

_NUMBER = r"[-+−–]?\s?(?:\d+(?:[.,·]\d+)?|[.·]\d+)(?:[eE][-+−]?\d+)?"
_INTERCEPT = re.compile(r"\(?(intercept|constant|_cons)\)?", re.IGNORECASE)
_REFERENCE = re.compile(r"\bref(erence|erent)?\b", re.IGNORECASE)
_INTERVAL = r"(?: points?)?\s*(?:[(\[].*)?"
_RATIO_WORDS = re.compile(r"\b(a?[OH]R|(?i:odds|hazard|ratio|exp))\b")
_COEFFICIENT_WORDS = re.compile(r"(?i)\b(coef\w*|beta|β|b|estimate|log|ln|points?)\b")
_NO_EFFECT = re.compile(r"(?i)^(se\b|std|standard|p\b|z\b|n\b|95|lower|upper)")
_UP = "increase|increment|higher|rise|more"
_DOWN = "decrease|decrement|lower|fall|drop|reduction|less"
_UNIT = rf"(?!(?:{_UP}|{_DOWN})$)(?:(?:[x×]? ?10\^\d+)?/?(?:[^\W\d_]|[%°²/])+)"
_NO_UNIT = (
    r"s\.?d|iqr|std|(log|ln|quar|quin|ter|decil|halv|fold|hundred|thousand|million|dozen|ten).*"
)
_NO_RISK = re.compile(r"(?i)surviv\w*|alive|free|\b(n|no|number|patients|deaths|events)\b")
_STEPS = {"decade": "({} / 10)", "doubling": "(ln({}) / ln(2))"}


def number(text: str) -> float:
    """Reads a number as journals print it.

    >>> number("−0·42"), number("0,5"), number("12%")
    (-0.42, 0.5, 0.12)
    """
    bare = tidy(text).removesuffix("%").strip()
    if not re.fullmatch(_NUMBER, bare):
        raise InputError(f"“{text[:40]}” is not a number.")
    plain = Decimal(re.sub("[−–]", "-", re.sub("[,·]", ".", bare)).replace(" ", ""))
    return float(plain / 100 if text.strip().endswith("%") else plain)


def _cells(line: str) -> list[str]:
    """A line's label and numbers. With only single spaces, it is parted at its last number."""
    for between in (r"[\t|;]", r" {2,}"):
        if re.search(between, line.strip("| ")):
            return [tidy(cell) for cell in re.split(between, line.strip("| "))]
    found = re.fullmatch(rf"(.+?)(?::\s*|,\s+|(?<=\D),|\s+)({_NUMBER}%?{_INTERVAL})", tidy(line))
    return [found[1], found[2]] if found else [tidy(line)]


def equation_of(table: str, scale: Scale) -> str:
    """Turns a table with a term and its number on each line into an equation.

    >>> equation_of("Term\\tOR\\nage per 10\\t2 (1.5–2.7)\\nsex = F\\t1.0 (ref)\\nsex = M\\t0.5", "ratios")
    "ln(2) * (age / 10) + ln(0.5) * (sex = 'M')"
    >>> equation_of("Intercept −6\\nln(urea) 0.9\\nheart rate -0,01", "coefficients")
    '-6 + 0.9 * ln(urea) - 0.01 * [heart rate]'
    """
    lines = [cells for line in table.splitlines() if any(cells := _cells(line))]
    parts = []
    column = 0
    for place, (label, *rest) in enumerate(lines):
        if any(map(_REFERENCE.search, rest)):
            continue
        found = re.fullmatch(rf"({_NUMBER}){_INTERVAL}", "".join(rest[column : column + 1]))
        if not found and not place:
            # R prints no heading over the terms.
            column = _column_of([label, *rest] if _scale_in(label) else rest, scale)
            continue
        if not (found and label) or re.search(r"[\w)] -?\d+[.,]\d+$", label.replace(" per ", "=")):
            raise InputError(
                f"The line “{' '.join([label, *rest])[:60]}” needs a term and then its number, with a "
                "tab or a semicolon between columns. Write each level with its column, as in: smoke = F"
            )
        parts.append(_weighted(label, number(found[1]), scale))
    if not parts:
        raise InputError("Paste a table with a term and its number on each line.")
    return " + ".join(parts).replace(" + -", " - ")


def _scale_in(heading: str) -> Scale | None:
    if _COEFFICIENT_WORDS.search(heading) and "exp" not in heading.lower():
        return "coefficients"
    return "ratios" if _RATIO_WORDS.search(heading) else None


def _column_of(headings: list[str], scale: Scale) -> int:
    """Finds the one column that is headed as the numbers were said to be."""
    scales = [None if _NO_EFFECT.search(each) else _scale_in(each) or "" for each in headings]
    if scales.count(scale) == 1:
        return scales.index(scale)
    if scales in ([], [""]):
        return 0
    raise InputError(
        f"The headings {quoted(each[:30] for each in headings[:6])} do not show one column of {scale}. "
        "Choose what the numbers are, or paste only the terms and that column."
    )


def _weighted(label: str, value: float, scale: Scale) -> str:
    is_intercept = _INTERCEPT.fullmatch(label)
    if scale == "coefficients" or (is_intercept and value < 0):
        weight = number_text(value)
    elif value > 0:
        weight = f"ln({number_text(value)})"
    else:
        raise InputError(
            f"“{label}” has {value:g}, but a ratio is above 0. Are these coefficients?"
        )
    return weight if is_intercept else f"{weight} * {_term(label)}"


def _amount(text: str) -> str:
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
        raise InputError(
            f"“{text}” could be a decimal or a thousand and more. Write it without a comma."
        )
    return number_text(number(text))


def _per(inner: str, step: str, label: str) -> str:
    """Reads what a ratio is for. Any word that might change the meaning is refused."""
    form = rf"(?:(?P<size>{_NUMBER})(?![\d^])[ -]?)?(?P<unit>{_UNIT})?(?: ?(?P<way>{_UP}|{_DOWN}))?"
    found = re.fullmatch(form, step.strip(), re.IGNORECASE) if step.strip() else None
    unit = ((found["unit"] or "") if found else "").lower()
    if not found or re.fullmatch(_NO_UNIT, unit) or (found["size"] and unit in _STEPS):
        raise InputError(
            f"“{label[:60]}” cannot be read for certain. Write the term as a formula, such as "
            "(age - 50) / 10."
        )
    term = _STEPS.get(unit, "{}").format(inner)
    if found["size"] and (size := _amount(found["size"])) != "1":
        term = f"({term} / {size})"
    return f"(-{term})" if re.fullmatch(_DOWN, (found["way"] or "").lower()) else term


def _condition(name: str, sign: str, value: str) -> str | None:
    """Reads a comparison, without the unit or the reference level that may follow it."""
    value = re.sub(r" (vs\.?|versus) .*", "", value).strip()
    found = re.fullmatch(rf"({_NUMBER})( ?{_UNIT})?", value)
    if found and (sign != "=" or not found[2]):
        return f"({_term(name)} {sign} {_amount(found[1])})"
    if sign != "=" or re.search(r" and |[<>≤≥] ?\d.* ", value):
        return None
    levels = [each.strip('"“”') for each in value.split(" or ")]
    written = (_amount(x) if re.fullmatch(_NUMBER, x) else as_text(x) for x in levels)
    return f"({' or '.join(f'{_term(name)} = {each}' for each in written)})"


def _term(label: str) -> str:
    if found := re.fullmatch(r"(.+?),? (?:\(per ([^()]*)\)|per (.*))", label, re.IGNORECASE):
        return _per(_term(found[1]), found[2] or found[3] or "", label)
    found = re.fullmatch(r"([^=<>!≤≥()']+?) ?(=|[<>]=?|[≤≥]) ?([^=()']+)", label)
    if found and (condition := _condition(*found.groups())):
        return condition
    try:
        node = parse(label)
    except InputError:
        if re.match(r"\w*\(|[^(]*[=<>≤≥]", label):
            raise
        return as_name(label)
    return label if node.kind in ("name", "call") else f"({label})"


def has_intercept(equation: str) -> bool:
    """Whether an equation has a term with no column in it."""
    whole = parse(equation)
    terms = whole.parts if whole.word == "sum" else (whole,)
    return any(all(node.kind != "name" for node in term.walk()) for term in terms)


def totals(text: str, risks: tuple[float, ...]) -> Totals:
    """Reads which totals a line of a score's table is for.

    >>> [str(totals(text, ())) for text in ("3", "1–2", "5+", "≥ 5", "<2", "-3 to -1")]
    ['3', '1 to 2', '5 or more', '5 or more', '1 or less', '-3 to -1']
    """
    text = tidy(text).lower().removesuffix("points").removesuffix("point").strip()
    forms = {
        "one": rf"({_NUMBER})",
        "span": rf"({_NUMBER}) ?(?:-|–|to) ?({_NUMBER})",
        "from": rf"(?:>=|≥) ?({_NUMBER})|({_NUMBER}) ?(?:\+|or more)",
        "to": rf"(?:<=|≤) ?({_NUMBER})|({_NUMBER}) or (?:less|fewer)",
        "above": r"> ?(-?\d+)",
        "below": r"< ?(-?\d+)",
    }
    for form, pattern in forms.items():
        if found := re.fullmatch(pattern, text):
            ends = [number(each) for each in found.groups() if each]
            least = None if form in ("to", "below") else ends[0] + (form == "above")
            most = None if form in ("from", "above") else ends[-1] - (form == "below")
            return Totals(least, most, risks)
    raise InputError(f"“{text[:40]}” is no total. Write one as in 3, 3-5 or 6+.")


def number_lines(table: str) -> dict[str, tuple[float, ...]]:
    """Reads a label and its numbers from each line, after any heading. A % in that holds for all.

    >>> number_lines("Total\\tRisk (%)\\n0-1\\t1.5\\n2+\\t9")
    {'0-1': (0.015,), '2+': (0.09,)}
    """
    lines = [cells for line in table.splitlines() if any(cells := _cells(line))]
    sign = ""
    if lines and not re.search(r"\d", lines[0][0]):
        heading = lines.pop(0)
        if odd := _NO_RISK.search(" ".join(heading)):
            raise InputError(
                f"The heading has “{odd[0]}”, but the table must give only each total and its risk of "
                "the event. A risk is 100% less the survival."
            )
        sign = "%" if "%" in "".join(heading) else ""
    found = {}
    for label, *cells in lines:
        bare = filter(None, (re.sub(r"\s*[(\[].*", "", cell) for cell in cells))
        found[label] = tuple(number(each if "%" in each else each + sign) for each in bare)
    if len(found) < len(lines):
        raise InputError("Two lines of the table start alike. Give each only once.")
    return found
