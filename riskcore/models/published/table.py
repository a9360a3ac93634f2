"""A pasted table of coefficients or ratios. Each line is a term, is known to be none, or is refused."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from riskcore.errors import InputError
from riskcore.inputs.levels import says_yes
from riskcore.models.published import table_notes
from riskcore.models.published.pasting import number, with_hyphens
from riskcore.models.published.table_bands import conditions_of
from riskcore.models.published.table_entries import INTERCEPT, Entry, Layout
from riskcore.models.published.table_headings import Heading
from riskcore.models.published.table_rows import Row, Scale, with_intervals
from riskcore.models.published.table_terms import column_and_levels, term_of
from riskcore.preparation.formula import parse
from riskcore.sources.normalisation import name_key, tidy
from riskcore.text import number_text

_MOST_LINES, _LONGEST_LINE = 300, 400
_SEX = re.compile(r"(?i)\b((fe)?male|(wo)?m[ae]n)\b")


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
    return _Reader([text for text in texts if tidy(text)], scale).lines()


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
    """Reads each line under its heading, then joins levels to their columns, and then writes the terms."""

    texts: Sequence[str]
    scale: Scale
    done: dict[int, Line] = field(default_factory=dict)
    entries: dict[int, Entry] = field(default_factory=dict)  # the lines that may be terms
    terms: set[str] = field(default_factory=set)

    def lines(self) -> list[Line]:
        self._read_entries()
        self._join_levels()
        self._mark_bare_ones()
        conditions = self._bands()
        for at, entry in self.entries.items():
            if at not in self.done:
                try:
                    self._settle(at, entry, conditions.get(at, ""))
                except InputError as error:
                    self._refuse(at, str(error))
        return [self.done[at] for at in range(len(self.texts))]

    def _refuse(self, at: int, problem: str) -> None:
        self.done[at] = Line(tidy(self.texts[at]), problem=problem)

    def _pass_over(self, at: int, what: str) -> None:
        shown = tidy(self.texts[at])
        self.done[at] = Line(shown, passed_over=what)
        if with_intervals(with_hyphens(shown)):
            self._refuse(
                at,
                f"It looks like {what.split(',')[0]}, but has a number with an interval. Delete the "
                "line if it is no term, or else put the term's name in [brackets].",
            )

    def _read_entries(self) -> None:
        texts = list(map(with_hyphens, self.texts))
        layout = Layout.of(texts, self.scale)
        earlier: dict[str, Entry] = {}  # while R's summary of a Cox model lists its terms again
        for at, text in enumerate(texts):
            try:
                if what := table_notes.no_term(texts, at):
                    self._pass_over(at, what)
                elif heading := Heading.of(Row.of(text), is_late=bool(self.entries)):
                    is_again = "exp(-coef)" in heading.names
                    earlier = {x.name: x for x in self.entries.values() if is_again}
                    layout = layout.under(heading, "ratios" if earlier else self.scale)
                    self._pass_over(at, layout.said_of(heading))
                elif self._repeats(entry := layout.entry(text), earlier):
                    self._pass_over(at, "a term above, listed again")
                else:
                    self.entries[at] = entry
            except InputError as error:
                self._refuse(at, str(error))

    def _repeats(self, entry: Entry, earlier: dict[str, Entry]) -> bool:
        if not earlier:
            return False
        first = earlier[entry.name].value if entry.name in earlier else None
        if first is not None and entry.value is not None:
            with suppress(OverflowError):
                ratio = first if self.scale == "ratios" else math.exp(first)
                if math.isclose(ratio, entry.value, rel_tol=0.002, abs_tol=0.001):
                    return True
        raise InputError("It does not agree with the table above. Paste one model.")

    def _join_levels(self) -> None:
        """Gives its column's name to each level that is indented under it, or has an empty first cell."""
        for at in list(self.entries):
            entry, above = self.entries[at], self.entries.get(at - 1)
            if levels := self._levels_under(at):
                self._pass_over(at, "the column of the levels below it")
                for each, level in levels.items():
                    name, against = entry.name.rstrip(":"), level.against or entry.against
                    marks = level.marks + entry.marks
                    self.entries[each] = replace(
                        level, name=name, level=level.name, against=against, marks=marks
                    )
            elif above and entry.continues(above):
                self.entries[at] = replace(
                    entry, name=above.name, level=entry.name, level_at=entry.start
                )

    def _indented_under(self, at: int) -> dict[int, Entry]:
        head, found = self.entries[at], {}
        for place in range(at + 1, len(self.texts)):
            if (entry := self.entries.get(place)) is None:
                if self.done[place].problem:
                    continue
                break
            is_below = entry.row.has_bar if head.row.has_bar else entry.depth > head.depth
            if not is_below or INTERCEPT.fullmatch(entry.name):
                break
            found[place] = entry
        return found

    def _levels_under(self, at: int) -> dict[int, Entry]:
        """A line over indented ones may also head a section, unless one of them is the reference."""
        head = self.entries[at]
        if head.level or not head.could_head:
            return {}
        levels = self._indented_under(at)
        if head.row.has_bar:
            return {} if head.values else levels
        listed = list(levels.values())
        if len({x.depth for x in listed}) != 1 or any(
            x.level or re.search(r"\w ?=|: ", x.name) for x in listed
        ):
            return {}
        if head.against or any(x.is_reference for x in listed):
            return levels
        for place in (min(levels), max(levels)):
            others = [x for each, x in levels.items() if each != place]
            if others and levels[place].is_blank_beside(others, self.scale):
                return levels | {place: replace(levels[place], is_reference=True)}
        return {}

    def _mark_bare_ones(self) -> None:
        """Among ratios with intervals, a level with a bare 1 is the reference."""
        if self.scale == "ratios" and any(x.has_interval for x in self.entries.values()):
            for at, entry in self.entries.items():
                if (
                    entry.value == 1
                    and not entry.has_interval
                    and column_and_levels(entry.label)[1]
                ):
                    self.entries[at] = replace(entry, is_reference=True)

    def _bands(self) -> dict[int, str]:
        """Gives the condition for each line that is one band of a number."""
        columns: dict[str, dict[int, list[str]]] = {}
        for at, entry in self.entries.items():
            name, levels = column_and_levels(entry.label)
            if levels and at not in self.done:
                columns.setdefault(name, {})[at] = [*levels, *filter(None, [entry.against])]
        found: dict[int, str] = {}
        for name, lines in columns.items():
            references = [x for each in lines.values() for x in each[1:]]
            references += [x[0] for at, x in lines.items() if self.entries[at].adds_nothing]
            own = {at: x[0] for at, x in lines.items() if not self.entries[at].adds_nothing}
            try:
                conditions = conditions_of(name, list(own.values()), references)
                found |= dict(zip(own, conditions, strict=False))
            except InputError as error:
                for at in own:
                    self._refuse(at, str(error))
        return found

    def _settle(self, at: int, entry: Entry, condition: str) -> None:
        below = self.entries.get(at + 1)
        name = re.sub(r",? \(?overall\)?$", "", entry.label)
        if entry.adds_nothing:
            self._pass_over(at, "a reference level, which adds 0")
        elif entry.is_only_a_test and below and column_and_levels(below.label)[0] == name:
            self._pass_over(at, "a test of all the levels below it")
        else:
            table_notes.check_marks(entry.name, entry.marks, self.texts)
            self.done[at] = Line(tidy(self.texts[at]), self._part(entry, condition))

    def _part(self, entry: Entry, condition: str) -> str:
        label, value = entry.label, entry.sure_value()
        is_intercept = INTERCEPT.fullmatch(label)
        if re.match(r"(?i)baseline (surv|haz)|s0\b", label):
            raise InputError("A baseline is no term. Give it as the baseline survival.")
        if self.scale == "coefficients" or (is_intercept and value < 0):
            weight = number_text(value)
        elif value > 0:
            weight = f"ln({number_text(value)})"
        else:
            raise InputError(
                f"“{entry.name}” has {value:g}, but a ratio is above 0. Are these coefficients?"
            )
        if not condition and re.match(r"[^'].*(\(| and )", entry.level):
            raise InputError(
                f"“{entry.level[:40]}” cannot be read for certain. Write the level in quotes as your "
                "files spell it, or as a limit such as ≥30."
            )
        term = "" if is_intercept else condition or term_of(label)
        if entry.against and parse(term or "0").kind == "name":
            term = _other_answer(term, entry.against)
        if name_key(term) in self.terms:
            raise InputError("An earlier line has the same term. Paste one model, each term once.")
        self.terms.add(name_key(term))
        return f"{weight} * {term}" if term else weight


def _other_answer(name: str, against: str) -> str:
    """The term for a name whose reference alone is given. It must not depend on a file's codes."""
    if len(against) > 1 and (answer := says_yes(against)) is not None:
        return f"({name} = '{'no' if answer else 'yes'}')"
    own, other = _SEX.search(name), _SEX.fullmatch(against)
    if own and other and bool(own[2] or own[3]) != bool(other[2] or other[3]):
        return name
    raise InputError(
        f"It does not say which level is compared with “{against}”. Write that with its column, as "
        "in: sex = male"
    )
