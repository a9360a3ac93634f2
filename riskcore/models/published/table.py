"""A pasted table of coefficients or ratios. Each line is a term, is known to be none, or is refused."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from riskcore.errors import InputError
from riskcore.inputs.levels import says_yes
from riskcore.models.published.pasting import NUMBER, number
from riskcore.models.published.table_rows import (
    BRACKETS,
    DASH,
    EFFECT,
    INTERVAL,
    MARKS,
    P_VALUE,
    REFERENCE,
    Heading,
    Row,
    Scale,
    is_value,
)
from riskcore.models.published.table_terms import term_of, with_level
from riskcore.preparation.formula import parse
from riskcore.sources.normalisation import name_key, tidy
from riskcore.text import number_text

_MOST_LINES, _LONGEST_LINE = 300, 400
_INTERCEPT = re.compile(r"(?i)\(?(intercept|constant|_cons)\)?")
_AGAINST = re.compile(
    rf"[(\[] ?(?:{REFERENCE}(?: ?[:=,] ?| )|vs\.? |versus )([^()\[\]]+)[)\]]"
    rf"|(?:, )?\b{REFERENCE} ?: ?([^\t;|]+?)(?=$|[\t;|]|  )"
)
_IS_REFERENCE = re.compile(rf"(?:^|[ (\[])(?:{REFERENCE})[)\]]?,?$")
_PER_AFTER_A_NUMBER = re.compile(
    r"(?i)(?:\d[.,·]\d+\S*|\d\)|\t\d+),?\s+(\(per [^()]*\)|per [^\t;|(]*?(?=\s*($|[\t;|(]|  )))"
)
_TITLE = re.compile(
    r"(?i)(supplementary )?table \w+\b|variables in the equation|coefficients:$|call:$|\w+\(formula"
    r"|(logistic|cox) regression\b|iteration \d|\. \w+ "
)
_NOTE = re.compile(
    rf"{MARKS}|[a-d]\.? [A-Z]|(?i:notes?|abbreviations?)\b|\(Dispersion|(a?[OH]R|CI|SE) ?[,:=] ?[A-Za-z]"
)
_OF_THE_FIT = re.compile(
    r"(?i)(signif\. codes|(null|residual) deviance|number of (obs|fisher|events)|no\. of (subj|fail)"
    r"|observations|(-2 )?log.(pseudo)?likelihood|(lr|wald) chi2|prob > chi2|time at risk|concordance"
    r"|(likelihood ratio|wald|score \(logrank\)) test|(pseudo.|nagelkerke )r|r²|[ab]ic:? \d\d|auc:? 0"
    r"|c.(statistic|index)|hosmer|n ?= ?\d|n [\d,]{3,}$|\(\d+ observations)"
)
_STEP = re.compile(r"(?i)(units?|increments?|per|change)\b")
_LEVEL = re.compile(r"(?i)$|(level|category|group|value|comparison)s?$")
_LAYOUT = (
    "needs a term and then its number, with a tab or a semicolon between columns. Write each level "
    "with its column, as in: smoke = F. Delete the line if it is no part of the model."
)


@dataclass(frozen=True)
class Line:
    """A line as it was pasted, and what became of it."""

    text: str
    part: str = ""  # of the equation
    passed_over: str = ""  # or else what it was taken for
    problem: str = ""  # or else why it is refused


def read_lines(table: str, scale: Scale) -> list[Line]:
    """Accounts for every line that is not blank."""
    texts = table.splitlines()
    if len(texts) > _MOST_LINES or any(len(tidy(text)) > _LONGEST_LINE for text in texts):
        raise InputError(
            f"A table has at most {_MOST_LINES} lines of {_LONGEST_LINE} characters. Paste only the model."
        )
    reader = _Reader(scale, has_points=bool(re.search(r"\d\.\d", table)))
    lines = []
    for place, text in enumerate(texts):
        if shown := tidy(text):
            try:
                lines.append(reader.read(text, texts[place + 1 :]))
            except InputError as error:
                lines.append(Line(shown, problem=str(error)))
    return lines


def equation_of(table: str, scale: Scale) -> str:
    """Turns a table with a term and its number on each line into an equation.

    >>> equation_of("Term\\tOR\\nage per 10\\t2 (1.5–2.7)\\nsex = F\\t1.0 (ref)\\nsex = M\\t0.5", "ratios")
    "ln(2) * (age / 10) + ln(0.5) * (sex = 'M')"
    >>> equation_of("Intercept −6\\nln(urea) 0.9\\nheart rate -0,01", "coefficients")
    '-6 + 0.9 * ln(urea) - 0.01 * [heart rate]'
    """
    lines = read_lines(table, scale)
    if refused := next((line for line in lines if line.problem), None):
        raise InputError(f"The line “{refused.text[:60]}” cannot be used. {refused.problem}")
    if not (parts := [line.part for line in lines if line.part]):
        raise InputError("Paste a table with a term and its number on each line.")
    return parts[0] + "".join(f" - {x[1:]}" if x[0] == "-" else f" + {x}" for x in parts[1:])


def whole_equation(table: str, scale: Scale, intercept: str, is_logistic: bool) -> str:
    """Adds an intercept that was given apart from the table. Only a logistic model needs one."""
    equation = equation_of(table, scale)
    whole = parse(equation)
    terms = whole.parts if whole.word == "sum" else (whole,)
    has_own = any(all(node.kind != "name" for node in term.walk()) for term in terms)
    if intercept and has_own:
        raise InputError("The table has an intercept, and another is given beside it. Keep one.")
    if is_logistic and not (intercept or has_own):
        raise InputError("A logistic model gives no risk without its intercept. Give that too.")
    if not intercept:
        return equation
    rest = f"- {equation[1:]}" if equation[0] == "-" else f"+ {equation}"
    return f"{number_text(number(intercept))} {rest}"


@dataclass
class _Reader:
    scale: Scale
    has_points: bool  # as decimal marks, somewhere in the table
    heading: Heading | None = None
    place: int | None = None  # of the effects, among the headings
    group: tuple[str, Row] | None = None  # the column whose levels are being listed, and its line
    last_name: str = ""  # in a table that has the levels in a column of their own
    terms: set[str] = field(default_factory=set)

    def read(self, text: str, below: Sequence[str]) -> Line:
        shown = tidy(text)
        if not re.search(r"\w", shown):
            self.group = None
            return Line(shown, passed_over="a rule")
        against = _AGAINST.search(text)
        text = _AGAINST.sub("", text)
        per = _PER_AFTER_A_NUMBER.search(text)
        row = Row.of(text[: per.start(1)] + text[per.end(1) :] if per else text)
        if self.group and not (row.has_bar or row.indent > self.group[1].indent):
            self.group = None
        if not self.group and (what := self._no_term(shown, row)):
            if re.search(r"(?i)\bper\b(?! (1 |one )?unit)|standardi[sz]ed", shown):
                raise InputError(
                    "It says what the numbers are per. Delete that here, and write it with each "
                    "term, as in: age per 10 years"
                )
            return Line(shown, passed_over=what)
        if not any(row.cells[1:]) and _heads_levels(row, below, bool(against)):
            self.group = re.sub(rf"{MARKS}$|:$", "", row.cells[0]), row
            return Line(shown, passed_over="the column of the levels below it")
        label, values = self._label_and_values(row)
        cell = self._effect(row, values)
        effect = re.match(rf"{EFFECT}(?=$|[ (\[,;])", cell)
        if re.fullmatch(INTERVAL, cell):
            effect = None
        if self._is_reference(label, cell, values, effect and number(effect[1])):
            return Line(shown, passed_over="a reference level, which adds 0")
        if not (effect and label) or re.search(r"[\w)] -?\d+[.,]\d+$", label.replace("per ", "=")):
            raise InputError(f"“{label[:40] or shown[:40]}” {_LAYOUT}")
        if self.has_points and re.fullmatch(r"[1-9]\d{0,2},\d{3}", effect[1]):
            raise InputError(f"“{effect[1]}” could be a decimal or a thousand and more. Retype it.")
        label = f"{label} {tidy(per[1])}" if per else label
        return Line(
            shown, self._part(label, number(effect[1]), against and against[against.lastindex or 0])
        )

    def _no_term(self, text: str, row: Row) -> str:
        if _OF_THE_FIT.match(text):
            return "a figure about the fit"
        without_p = re.sub(P_VALUE, "", text)
        if not re.search(r"\d[.,·]\d+(?!\d*\))", re.sub(r"(?i)^table \S+", "", without_p)):
            if _TITLE.match(text):
                return "a title"
            if _NOTE.match(text) and not any(re.match(NUMBER, cell) for cell in row.cells[1:]):
                return "a note"
        if (heading := Heading.of(row)) is None:
            return ""
        if (place := heading.place_of(self.scale)) is not None:
            self.heading, self.place = heading, place
            return f"the heading; the numbers are those under “{heading.names[place]}”"
        if self.terms:
            return ""
        self.heading = self.heading if self.place is not None else heading
        return "a heading"

    def _label_and_values(self, row: Row) -> tuple[str, dict[int, str]]:
        """Gives the term, with any level or step in a cell of its own, and the other cells by place."""
        heading = self.heading
        is_aligned = heading and heading.is_parted and row.is_parted and not heading.kinds[0]
        names = dict(enumerate(heading.names)) if heading and is_aligned else {}
        cells = {at: cell for at, cell in enumerate(row.cells) if cell}
        if re.fullmatch(r"Step \d+\w?", cells.get(0, "")):  # SPSS
            del cells[0]
        if formula := next((at for at, name in names.items() if name == "Formula"), None):
            label = "Intercept" if cells.get(formula) == "1" else cells.get(formula, "")
            return label, {at: cell for at, cell in cells.items() if at > formula}
        first = min(cells, default=0)
        label = re.sub(
            rf"(?<=[\w)]) ?{MARKS}$|[,:]? \b(a?[OH]R)\b ?[=:]?$", "", cells.pop(first, "")
        )
        label = label.strip('"').lstrip("*• ")
        if self.group:
            label = with_level(self.group[0], label)
        elif first and self.last_name:
            label = with_level(self.last_name, label)
        name, self.last_name = label, self.last_name if first else ""
        for at, cell in list(cells.items()):
            above, is_before = names.get(at, "?"), at < (self.place or 0)
            if re.match(r"(?i)\(?per ", cell):
                label = f"{label} {cells.pop(at)}"
            elif _STEP.match(above) and not re.fullmatch(DASH, cell):
                label = f"{label} per {cells.pop(at)}"
            elif (is_before and _LEVEL.match(above)) or not is_value(cell):
                is_level = row.is_parted and at == first + 1 and at < max(cells)
                if not is_level or re.match(rf"{NUMBER}( \w|[.,]\d+\D)", cell):
                    raise InputError(
                        f"“{cell[:40]}” is not understood. Give the term, with any level or step, "
                        "and then its number, as in: age per 10 years; 1.65"
                    )
                label, self.last_name = with_level(label, cells.pop(at)), name
        return label, cells

    def _effect(self, row: Row, values: dict[int, str]) -> str:
        """Picks the cell that holds the effect, which is empty if there is none."""
        heading, place = self.heading, self.place
        numbers = [each for each in values.values() if not _is_beside(each)]
        if heading is None or place is None:
            kinds = heading.kinds[heading.is_parted :] if heading else ()
            if kinds[:1] == ("other",) or (kinds.count("") > 1 and len(numbers) > 1):
                raise InputError(
                    f"No heading shows one column of {self.scale}. Paste only the terms and that column."
                )
            return self._first(row, list(values.values()))
        kinds = heading.kinds
        is_first = not any(kinds[:place])
        if heading.is_parted and row.is_parted:
            shift = min(values, default=0) if kinds[0] else 0  # R has no heading over the terms
            spare = max(values, default=0) + 1 - shift - len(kinds)
            if spare <= ("span" in kinds[place:]) or (is_first and place <= 1):
                return values.get(place + shift, "")
        else:
            own = [kind for kind in kinds[heading.is_parted and not kinds[0] :] if kind != "span"]
            has_ends = "span" in kinds[place:] and "span" not in kinds[:place]
            if len(numbers) in (len(own), len(own) + 2 * has_ends):
                return numbers[own.index(self.scale)]
            if is_first or len(numbers) < 2:
                return self._first(row, list(values.values())) if is_first else ""
        raise InputError(
            "Its cells do not line up with the headings. Paste only the terms and their "
            f"{self.scale}, with a tab or a semicolon between them."
        )

    def _first(self, row: Row, cells: list[str]) -> str:
        """With no heading to go by, the others must be an interval, a standard error or a p-value."""
        first, *rest = cells or [""]
        others = [each for each in rest if not (_is_beside(each) or re.fullmatch(P_VALUE, each))]
        others = [each for each in others if not re.fullmatch(DASH, each)]
        effect = re.match(NUMBER, first)
        if not (others and effect) or any(map(_IS_REFERENCE.search, cells)):
            return first
        plain = [re.fullmatch(rf"{EFFECT}[,;]?", each) for each in others]
        left = [number(each[1]) for each in plain if each]
        has_interval = any(re.search(INTERVAL, each) for each in cells)
        if len(left) > 1 and self._is_interval(number(effect[0]), *left[:2]):
            left, has_interval = left[2:], True
        most = 1 if self.scale == "ratios" else 2
        are_small = len(left) <= most and all(0 <= each <= 1 for each in left)
        is_count = first.isdigit() and self.scale == "ratios" and not has_interval
        if all(plain) and are_small and (row.is_parted or has_interval) and not is_count:
            return first
        raise InputError(
            f"It has several numbers, and no heading says which are the {self.scale}. Paste the "
            "headings too, or only that column, with a tab or a semicolon before it."
        )

    def _is_interval(self, value: float, low: float, high: float) -> bool:
        if not low <= value <= high or (self.scale == "ratios" and low <= 0):
            return False
        if self.scale == "ratios":
            value, low, high = map(math.log, (value, low, high))
        return abs(value - (low + high) / 2) <= 0.1 * (high - low) + 0.01

    def _is_reference(
        self, label: str, cell: str, values: dict[int, str], value: float | None
    ) -> bool:
        is_said = any(map(_IS_REFERENCE.search, (label, *values.values())))
        if value is None:
            is_dash = bool(re.fullmatch(DASH, cell) and re.search(r"[=<>≤≥]", label))
            return is_dash or (is_said and not re.search(r"\d", cell))
        if is_said and value != (self.scale == "ratios") and value != 0:
            raise InputError(
                f"It is marked as a reference level, but has {value:g}. Delete the mark or the line."
            )
        return is_said

    def _part(self, label: str, value: float, against: str | None) -> str:
        is_intercept = _INTERCEPT.fullmatch(label)
        if re.match(r"(?i)baseline (surv|haz)|s0\b", label):
            raise InputError("A baseline is no term. Give it as the baseline survival.")
        if self.scale == "coefficients" or (is_intercept and value < 0):
            weight = number_text(value)
        elif value > 0:
            weight = f"ln({number_text(value)})"
        else:
            raise InputError(
                f"“{label}” has {value:g}, but a ratio is above 0. Are these coefficients?"
            )
        term = "" if is_intercept else term_of(label)
        if against and parse(term or "0").kind == "name" and not _is_a_flag(label, against):
            raise InputError(
                f"It does not say which level is compared with “{tidy(against)}”. Write that with "
                "its column, as in: sex = male"
            )
        if name_key(term) in self.terms:
            raise InputError("An earlier line has the same term. Paste one model, each term once.")
        self.terms.add(name_key(term))
        return f"{weight} * {term}" if term else weight


def _is_beside(cell: str) -> bool:
    """Whether a cell goes with a number, and takes no column of numbers itself."""
    return bool(re.fullmatch(rf"(?:{INTERVAL}|{BRACKETS}|{MARKS}|\.)[,;]?", cell))


def _is_a_flag(label: str, against: str) -> bool:
    """Whether a name alone says who has 1: those who have it, or who are of that sex."""
    is_a_sex = re.search(r"(?i)\b((fe)?male|(wo)?m[ae]n)\b", label)
    return bool(is_a_sex) or says_yes(against) is False or tidy(against).lower() == "none"


def _heads_levels(row: Row, below: Sequence[str], names_reference: bool) -> bool:
    """A heading over indented lines may also be a section's, unless one of them is the reference."""
    if row.has_bar:
        return bool(below) and Row.of(below[0]).has_bar
    levels = []
    for each in map(Row.of, below):
        if each.indent <= row.indent:
            break
        levels.append(each)
    marks = (cell for level in levels for cell in level.cells)
    is_reference = re.compile(rf"{_IS_REFERENCE.pattern}|^({DASH}|1([.,]0+)?)$")
    return bool(levels) and (names_reference or any(map(is_reference.search, marks)))
