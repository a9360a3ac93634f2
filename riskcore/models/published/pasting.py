"""A paper's numbers, and its table from total to risk, as people paste or type them."""

import re
from decimal import Decimal

from riskcore.errors import InputError
from riskcore.models.published.definition import Totals
from riskcore.sources.normalisation import tidy

NUMBER = r"[-+−–]?\s?(?:\d+(?:[.,·]\d+)?|[.,·]\d+)(?:[eE][-+−]?\d+)?"
_INTERVAL = r"(?: points?)?\s*(?:[(\[].*)?"
_NO_RISK = re.compile(r"(?i)surviv\w*|alive|free|\b(n|no|number|patients|deaths|events)\b")


def with_hyphens(text: str) -> str:
    """Puts the keyboard's hyphen for those that typesetters use, also as a minus."""
    return re.sub("[\u2010\u2011\u2012]", "-", text)


def number(text: str) -> float:
    """Reads a number as journals print it.

    >>> number("−0·42"), number("0,5"), number("12%")
    (-0.42, 0.5, 0.12)
    """
    bare = tidy(with_hyphens(text)).removesuffix("%").strip()
    if not re.fullmatch(NUMBER, bare):
        raise InputError(f"“{text[:40]}” is not a number.")
    plain = Decimal(re.sub("[−–]", "-", re.sub("[,·]", ".", bare)).replace(" ", ""))
    return float(plain / 100 if text.strip().endswith("%") else plain)


def _cells(line: str) -> list[str]:
    """A line's label and numbers. With only single spaces, it is parted at its last number."""
    for between in (r"[\t|;]", r" {2,}"):
        if re.search(between, line.strip("| ")):
            return [tidy(cell) for cell in re.split(between, line.strip("| "))]
    found = re.fullmatch(rf"(.+?)(?::\s*|,\s+|(?<=\D),|\s+)({NUMBER}%?{_INTERVAL})", tidy(line))
    return [found[1], found[2]] if found else [tidy(line)]


def totals(text: str, risks: tuple[float, ...]) -> Totals:
    """Reads which totals a line of a score's table is for.

    >>> [str(totals(text, ())) for text in ("3", "1–2", "5+", "≥ 5", "<2", "-3 to -1")]
    ['3', '1 to 2', '5 or more', '5 or more', '1 or less', '-3 to -1']
    """
    text = tidy(with_hyphens(text)).lower().removesuffix("points").removesuffix("point").strip()
    forms = {
        "one": rf"({NUMBER})",
        "span": rf"({NUMBER}) ?(?:-|–|to) ?({NUMBER})",
        "from": rf"(?:>=|≥) ?({NUMBER})|({NUMBER}) ?(?:\+|or more)",
        "to": rf"(?:<=|≤) ?({NUMBER})|({NUMBER}) or (?:less|fewer)",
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
    has_risk = lines and any(re.fullmatch(rf"{NUMBER} ?%?{_INTERVAL}", x) for x in lines[0][1:])
    if lines and not (has_risk or re.search(r"\d", lines[0][0])):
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
