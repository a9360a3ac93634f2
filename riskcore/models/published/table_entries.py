"""A line of a pasted table as a name and a number. The number's column or form must show what it is."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from riskcore.errors import InputError
from riskcore.models.published.pasting import NUMBER, number
from riskcore.models.published.table_headings import STEP, Heading
from riskcore.models.published.table_notes import check_no_scaling
from riskcore.models.published.table_rows import (
    BLANK,
    DASH,
    EFFECT,
    INTERVAL,
    MARKS,
    P_VALUE,
    REFERENCE,
    Row,
    Scale,
    could_be_p,
    is_beside,
    is_value,
    with_intervals,
)
from riskcore.models.published.table_terms import with_level
from riskcore.sources.normalisation import tidy

INTERCEPT = re.compile(r"(?i)\(?(intercept|const(ant)?|_cons)\)?")
_AGAINST = re.compile(
    rf"[(\[] ?(?:{REFERENCE}(?: ?[:=,] ?| (?!(?:group|category|level)[)\]]))|vs\.? |versus )([^()\[\]]+)[)\]]"
    rf"|(?:, )?\b{REFERENCE} ?: ?([^\t;|]+?)(?=$|[\t;|]|  )"
)
_IS_REFERENCE = re.compile(rf"(?:^|[ (\[])(?:{REFERENCE})[)\]]?,?$")
_PER_AFTER_A_NUMBER = re.compile(
    r"(?i)(?:\d[.,·]\d+\S*|\d\)|\t\d+),?\s+(\(per [^()]*\)|per [^\t;|(]*?(?=\s*($|[\t;|(]|  )))"
)
_MARK_ON_A_NAME = re.compile(rf"(?<=[\w)%]) ?({MARKS}|\^[a-h])(?=$|,| \(| per |:| [=<>≤≥])")
_LEVEL = re.compile(r"(?i)$|(level|category|group|value|comparison)s?$")
_LAYOUT = (
    "needs a term and then its number, with a tab or a semicolon between columns. Write each level "
    "with its column, as in: smoke = F, or indent the levels and mark one as Ref. Delete the line if "
    "it is no part of the model."
)


@dataclass(frozen=True)
class Entry:
    """A line that is a term, a reference level, or the column of the levels below it."""

    row: Row
    name: str
    start: int  # the name's cell
    values: dict[int, str]  # the cells with no words, by place
    level: str = ""
    level_at: int = 0
    step: str = ""
    against: str = ""  # the reference level that it names
    marks: str = ""  # of footnotes to the name
    cell: str = ""  # where the effect should be
    value: float | None = None
    is_reference: bool = False
    could_head: bool = False  # it has at most a count and a test
    doubt: str = ""  # why the value cannot be taken for the effect

    @property
    def label(self) -> str:
        return (
            f"{with_level(self.name, self.level) if self.level else self.name} {self.step}".strip()
        )

    @property
    def depth(self) -> tuple[int, int]:
        return self.start, self.row.indent

    @property
    def has_interval(self) -> bool:
        return bool(with_intervals(" ".join(self.values.values())))

    @property
    def adds_nothing(self) -> bool:
        """Whether it is marked as the reference, or is a level with only a dash."""
        is_dash = re.fullmatch(DASH, self.cell) and re.search(r"[=<>≤≥]", self.label)
        return self.is_reference or bool(is_dash and not self.has_interval)

    @property
    def is_only_a_test(self) -> bool:
        return bool(self.values) and self.could_head and self.value is None

    def continues(self, above: "Entry") -> bool:
        """Whether its first cell is empty, and its name stands under the level of the line above."""
        return bool(above.level) and not self.level and self.start == above.level_at

    def is_blank_beside(self, others: Sequence["Entry"], scale: Scale) -> bool:
        """Whether it alone among levels has a dash, or a 1 that lacks the interval of an estimate."""
        if self.has_interval or any(each.value is None for each in others):
            return False
        if re.fullmatch(DASH, self.cell):
            return True
        cells = list(self.values.values())
        after = cells[cells.index(self.cell) + 1 :] if self.cell in cells else []
        is_alone = all(each == self.cell or re.fullmatch(BLANK, each) for each in after)
        are_estimates = all(x.has_interval or len(x.values) > len(cells) + 1 for x in others)
        return self.value == (scale == "ratios") and is_alone and are_estimates

    def sure_value(self) -> float:
        if self.doubt:
            raise InputError(self.doubt)
        if not self.values and len(self.name.split()) > 3:  # a note, which must not just be deleted
            check_no_scaling(self.name)
        is_run_on = re.search(r"[\w)] -?\d+[.,]\d+$", self.name.replace("per ", "="))
        if self.value is None or not self.name or is_run_on:
            raise InputError(f"“{self.name[:40]}” {_LAYOUT}" if self.name else f"It {_LAYOUT}")
        return self.value


@dataclass(frozen=True)
class Layout:
    """What a table's heading and its lines as a whole show about its columns."""

    scale: Scale
    has_points: bool  # as decimal marks
    has_tests: bool  # p-values or standard errors, after some line's number
    first_column: int  # of numbers
    heading: Heading | None = None
    place: int | None = None  # of the effects, among the headings

    @classmethod
    def of(cls, texts: Sequence[str], scale: Scale) -> "Layout":
        rows = list(map(Row.of, texts))
        numbers = [
            [at for at, cell in enumerate(row.cells) if at and re.match(EFFECT, cell)]
            for row in rows
        ]
        has_tests = any(
            could_be_p(cell) and not re.fullmatch(INTERVAL, cell)
            for row, places in zip(rows, numbers, strict=True)
            for cell in (row.cells[places[0] + 1 :] if places else ())
        )
        return cls(
            scale,
            any(re.search(r"\d\.\d", text) for text in texts),
            has_tests,
            min((places[0] for places in numbers if places), default=1),
        )

    def under(self, heading: Heading, scale: Scale) -> "Layout":
        """The layout below a line of headings, which may add to one above it."""
        if self.heading and not heading.effects:
            return self if self.place is not None else replace(self, heading=heading)
        if heading.kinds == ("either",):  # a title
            return self
        heading = heading.below(self.heading, scale) if self.heading else heading
        is_upper = set(heading.kinds) <= {"either", ""}
        try:
            place = heading.place_of(scale)
        except InputError:
            if not is_upper:
                raise
            place = None
        return replace(self, scale=scale, heading=heading, place=place)

    def said_of(self, heading: Heading) -> str:
        is_in_use = self.heading and self.heading.kinds == heading.kinds
        if not (self.heading and is_in_use) or self.place is None:
            return "a heading"
        return f"the heading; the numbers are those under “{self.heading.names[self.place]}”"

    def entry(self, text: str) -> Entry:
        against = _AGAINST.search(text)
        text = _AGAINST.sub("", text)
        per = _PER_AFTER_A_NUMBER.search(text)
        entry = self._named(Row.of(text[: per.start(1)] + text[per.end(1) :] if per else text))
        entry = replace(
            entry,
            step=tidy(f"{entry.step} {per[1] if per else ''}"),
            against=tidy(against[against.lastindex or 0]) if against else "",
        )
        try:
            cell, doubt = self._effect(entry), ""
        except InputError as error:
            cell, doubt = "", str(error)
        effect = re.match(rf"{EFFECT}(?=$|[ (\[,;])", cell)
        if re.fullmatch(INTERVAL, cell):
            effect = None
        if effect and self.has_points and re.fullmatch(r"[1-9]\d{0,2},\d{3}", effect[1]):
            raise InputError(f"“{effect[1]}” could be a decimal or a thousand and more. Retype it.")
        entry = replace(entry, cell=cell, value=number(effect[1]) if effect else None)
        return replace(
            entry,
            name=tidy(_IS_REFERENCE.sub("", entry.name))
            if self._is_reference(entry)
            else entry.name,
            is_reference=self._is_reference(entry),
            could_head=all(
                could_be_p(each) or re.fullmatch(BLANK, each) or self._kind(entry, at) == "other"
                for at, each in entry.values.items()
            ),
            doubt=doubt or self._doubt(entry),
        )

    def _named(self, row: Row) -> Entry:
        """Finds the name, with any level or step in a cell of its own."""
        heading = self.heading
        is_aligned = heading and heading.is_parted and row.is_parted and not heading.kinds[0]
        names = dict(enumerate(heading.names)) if heading and is_aligned else {}
        cells = {at: cell for at, cell in enumerate(row.cells) if cell}
        if re.fullmatch(r"Step \d+\w?", cells.get(0, "")):  # SPSS
            del cells[0]
        if formula := next((at for at, name in names.items() if name == "Formula"), None):
            name = "Intercept" if cells.get(formula) == "1" else cells.get(formula, "")
            return Entry(row, name, 0, {at: cell for at, cell in cells.items() if at > formula})
        start = min(cells, default=0)
        name = re.sub(r"(?<=\S)[,:]? a?[OH]R ?[=:]?$", "", cells.pop(start, ""))
        name, level, step = name.strip('"').lstrip("*• "), "", ""
        if heading and re.search(r"Pr\(>|\(-?coef\)", "".join(heading.names)):  # R's log is natural
            name = re.sub(
                r"\blog2\(([^()]+)\)", r"(ln(\1) / ln(2))", re.sub(r"\blog\(", "ln(", name)
            )
        for at, cell in list(cells.items()):
            above, is_before = names.get(at, "?"), at < (self.place or 0)
            if re.match(r"(?i)\(?per ", cell):
                step = cells.pop(at)
            elif STEP.match(above) and not re.fullmatch(BLANK, cell):
                step = f"per {cells.pop(at)}"
            elif (is_before and _LEVEL.match(above)) or not is_value(cell):
                is_level = row.is_parted and at == start + 1 and at < max(cells)
                is_number = re.match(rf"\W?{NUMBER} \w|\W?\d*[.,·]\d+ ?[^-–\d ]", cell)
                if not is_level or (is_number and not is_before) or at == self.place:
                    raise InputError(
                        f"“{cell[:40]}” is not understood. Give the term, with any level or step, "
                        "and then its number, as in: age per 10 years; 1.65"
                    )
                level = cells.pop(at)
        marks = "".join(x for each in (name, level, step) for x in _MARK_ON_A_NAME.findall(each))
        name, level, step = (_MARK_ON_A_NAME.sub("", each) for each in (name, level, step))
        return Entry(row, name, start, cells, level, start + 1, step, marks=marks.replace("^", ""))

    def _shift(self, entry: Entry) -> int | None:
        """How far a line's cells stand to the right of their headings. None if that cannot be seen."""
        if not (self.heading and self.heading.is_parted and entry.row.is_parted):
            return None
        # R has no heading over the terms.
        return entry.start + 1 + bool(entry.level) if self.heading.kinds[0] else 0

    def _kind(self, entry: Entry, at: int) -> str:
        shift = self._shift(entry)
        if shift is None or not self.heading:
            return ""
        return dict(enumerate(self.heading.kinds, shift)).get(at, "")

    def _effect(self, entry: Entry) -> str:
        """Picks the cell that holds the effect, which is empty if there is none."""
        heading, place, values = self.heading, self.place, entry.values
        numbers = [each for each in values.values() if not is_beside(each)]
        if heading is None or place is None:
            kinds = heading.kinds[heading.is_parted :] if heading else ()
            unknown = kinds.count("") + kinds.count("either")
            if values and (kinds[:1] == ("other",) or (unknown > 1 and len(numbers) > 1)):
                raise InputError(
                    f"No heading shows one column of {self.scale}. Paste only the terms and that column."
                )
            return self._first(entry)
        kinds = heading.kinds
        is_first = not any(kinds[:place])
        if (shift := self._shift(entry)) is not None:
            spare = max(values, default=0) + 1 - shift - len(kinds)
            if spare <= ("span" in kinds[place:]) or (is_first and place <= 1):
                return values.get(place + shift, "")
        else:
            own = [
                at
                for at, kind in enumerate(kinds)
                if kind != "span" and (at or kind or not heading.is_parted)
            ]
            has_ends = "span" in kinds[place:] and "span" not in kinds[:place]
            is_full = len(numbers) in (len(own), len(own) + 2 * has_ends)
            if is_full and not (is_first and self._skips_a_cell(entry)):
                return numbers[own.index(place)]
            if is_first or len(numbers) < 2:
                return self._first(entry) if is_first else ""
        raise InputError(
            "Its cells do not line up with the headings. Paste only the terms and their "
            f"{self.scale}, with a tab or a semicolon between them."
        )

    def _skips_a_cell(self, entry: Entry) -> bool:
        """Whether the cell is empty in which other lines have their first number."""
        at = min(entry.values, default=0)
        is_late = at > self.first_column and not entry.row.cells[at - 1]
        return is_late and not entry.has_interval

    def _first(self, entry: Entry) -> str:
        """With no heading to go by, the others must be an interval, a standard error or a p-value."""
        cells = list(entry.values.values())
        if (
            not cells
            or self._skips_a_cell(entry)
            or self._kind(entry, min(entry.values)) == "other"
        ):
            return ""
        first, *rest = cells
        others = [x for x in rest if not (is_beside(x) or re.fullmatch(f"{P_VALUE}|{BLANK}", x))]
        effect = re.match(NUMBER, first)
        if not (others and effect) or any(map(_IS_REFERENCE.search, cells)):
            return first
        plain = [re.fullmatch(rf"{EFFECT}[,;]?", each) for each in others]
        left = [number(each[1]) for each in plain if each]
        has_interval = any(re.search(INTERVAL, each) for each in cells)
        if len(left) > 1 and self._is_interval(number(effect[0]), *left[:2]):
            left, has_interval = left[2:], True
        is_ratio = self.scale == "ratios"
        # With no interval, a second ratio below 1 would look like a large p-value.
        largest = 0.1 if is_ratio and not has_interval and self.place is None else 1
        are_small = len(left) <= 2 - is_ratio and all(0 <= each <= largest for each in left)
        is_count = first.isdigit() and is_ratio and not has_interval
        if all(plain) and are_small and (entry.row.is_parted or has_interval) and not is_count:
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

    def _is_reference(self, entry: Entry) -> bool:
        is_said = any(map(_IS_REFERENCE.search, (entry.name, entry.level, *entry.values.values())))
        if entry.value is None:
            return is_said and not re.search(r"\d", entry.cell)
        if is_said and entry.value not in (self.scale == "ratios", 0):
            raise InputError(
                f"It is marked as a reference level, but has {entry.value:g}. Delete the mark or the line."
            )
        return is_said

    def _doubt(self, entry: Entry) -> str:
        """Says why the number that was picked may be another model's, or a p-value."""
        heading, place = self.heading, self.place
        cells = list(entry.values.values())
        kept = (x for at, x in entry.values.items() if self._kind(entry, at) != "other")
        estimates = with_intervals(" ".join(kept))
        kinds = [heading.kinds[at] for at in heading.effects] if heading else []
        is_adjusted = heading and place is not None and heading.is_adjusted(place)
        if len(estimates) > max(len(kinds if is_adjusted else set(kinds)), 1):
            return (
                "It has several numbers with intervals, and no heading shows one as the adjusted one. "
                f"Paste only the terms and the model's {self.scale}."
            )
        own = with_intervals(" ".join(cells))
        if own and entry.value not in own and (self.scale == "ratios" or entry.value is None):
            if heading and place is not None:
                return (
                    f"Its number with an interval is not under “{heading.names[place]}”. Delete the "
                    "line if the term is not in that model, or else line its cells up with the headings."
                )
            return (
                f"Its first number lacks the interval. Paste only the terms and their {self.scale}."
            )
        if len(cells) != 1 or not could_be_p(cells[0]) or INTERCEPT.fullmatch(entry.name):
            return ""
        shift = self._shift(entry)
        is_whole = (
            heading and shift is not None and len(entry.row.cells) >= len(heading.kinds) + shift
        )
        has_tests = self.has_tests or (heading and "other" in heading.kinds and not is_whole)
        if entry.value is None or (has_tests and entry.value != 1):
            return (
                f"“{cells[0].strip()}” could be a p-value. If so, delete the line, or give the term's "
                f"own number. If not, paste only the terms and their {self.scale}, one tab apart."
            )
        return ""
