"""Guessing what each column of a training file holds. This is the only place that guesses."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

import numpy as np
import pyarrow.compute as pc

from riskcore.errors import Flag, InputError
from riskcore.inputs.conversion import GROUPED, CellReader
from riskcore.inputs.distinct import Distinct
from riskcore.inputs.idle_settings import idle_settings
from riskcore.inputs.levels import same_word, says_yes, without_codes, yes_or_no
from riskcore.inputs.reading_doubts import cautious, suggest
from riskcore.inputs.schema import Input
from riskcore.inputs.table import Added, Table
from riskcore.inputs.times import Times
from riskcore.inputs.values import in_order_of_codes, level_text
from riskcore.notices import Notice
from riskcore.sources.cells import HOURS, Cells, Column
from riskcore.sources.dates import WrittenDate, orders_shown, parse_date, says_no_date, year_alone
from riskcore.sources.missing_values import no_answers
from riskcore.sources.normalisation import key, match_names
from riskcore.sources.options import ColumnOptions, ReadOptions
from riskcore.sources.side_by_side import side_by_side
from riskcore.sources.units import in_unit, unit_in_name


def guess_table(cells: Cells, options: ReadOptions) -> Table:
    """Guesses and converts every column of a training file."""
    table = with_guessed(Table.of(cells, options.rename, ()), options)
    marked = (name for name in table.inputs if options.column(name).identifier)
    table = replace(table, identifiers=frozenset(marked).difference(table.times))
    return table.with_notices(idle_settings(table, options))


def with_guessed(table: Table, options: ReadOptions, names: Sequence[str] | None = None) -> Table:
    """Guesses and converts the columns that are not yet converted: those of `names`, or else all."""
    said = options.columns.items()
    described = [name for name, each in said if replace(each, confirmed=()) != ColumnOptions()]
    spelt = match_names(list(table.sources), [*table.inputs, *(names or described)])
    sources = dict(zip(spelt, table.sources.values(), strict=True))
    wanted = dict.fromkeys(sources if names is None else names)
    names = [name for name in wanted if name in sources and name not in table.inputs]
    rows = len(table.cells)
    guesses = side_by_side(rows, lambda name: _Guess(name, sources[name], options), names)
    # What one column leaves open about the decimal mark, the others may settle.
    proven = {mark for guess in guesses for mark in guess.marks}
    marks = {options.decimal} if options.decimal else proven
    separator = table.cells.options.separator
    inputs = [guess.input(marks, separator) for guess in guesses]
    # 1,8 proves nothing while it may be a list of answers, but does once it is taken for a number.
    if not marks and any(input.decimal == "," for input in inputs):
        inputs = [
            guess.input({","}, separator) if input.kind == "number" else input
            for guess, input in zip(guesses, inputs, strict=True)
        ]
    converted = side_by_side(rows, _Guess.convert, guesses, inputs)
    suggestions = table.suggestions + tuple(each for guess in guesses for each in guess.suggestions)
    return replace(table, sources=sources, suggestions=suggestions).with_values(converted)


def _with_labels(chosen: ColumnOptions, column: Column) -> ColumnOptions:
    """Labels make a category. That of a value which means missing has no effect meanwhile."""
    own = (column.codes.get(code, code) for code in chosen.missing)
    merge = without_codes(chosen.merge, [*chosen.missing, *own])
    return replace(chosen, merge=merge, kind="text" if chosen.kind == "text" else "category")


def _either_way(date: WrittenDate | None) -> bool:
    return bool(date and date.day_first and date.month_first and date.day_first != date.month_first)


class _Guess:
    """One column of a training file, on its way to an `Input`."""

    def __init__(self, name: str, column: Column, options: ReadOptions) -> None:
        chosen = replace(options.column(name), confirmed=options.confirmed_in(name))
        if chosen.labelled:
            chosen = _with_labels(chosen, column)
        if chosen.day_first is None:
            chosen = replace(chosen, day_first=options.day_first)
        # The user's unit corrects a heading. A stored duration is converted to it.
        converts = column.unit == HOURS and in_unit(1, HOURS, chosen.unit)
        own = replace(column, name=name, unit=HOURS if converts else "")
        self._column = own if chosen.unit else column
        self._chosen = chosen
        self._zone = options.time_zone
        self._decimal = "." if column.computed else options.decimal
        label, unit = chosen.label or column.label, chosen.unit or column.unit
        missing = chosen.missing if column.computed else options.missing + chosen.missing
        self._base = Input(name, "text", label, missing, chosen.blank_as, chosen.merge, unit=unit)
        self._labelled = self._is_labelled()
        self._plain = not self._labelled and self._is_plain()
        self.marks = self._proven_marks()
        self.suggestions: list[Notice] = []

    @cached_property
    def _written(self) -> Distinct:
        return Distinct.of(self._base, self._column)

    @cached_property
    def _distinct(self) -> Distinct:
        return self._written.valued()

    def _is_labelled(self) -> bool:
        codes = self._column.codes
        chosen = self._chosen
        if not codes or chosen.kind not in (None, "category"):
            return False
        return set(self._written.texts) <= {*codes, *chosen.merge.values()}

    def _is_plain(self) -> bool:
        """Whether every cell is a plain number or missing, which needs no closer look."""
        column = self._column
        chosen = self._chosen
        is_corrected = chosen.merge or chosen.blank_as is not None
        if is_corrected or chosen.kind not in (None, "number", "flag"):
            return False
        for part in (column.take(np.arange(min(len(column.texts), 50))), column):
            others = np.flatnonzero(~(np.abs(part.plain) < 1e15))
            if len(others) and Distinct.of(self._base, part.take(others)).texts:
                return False
        padded = pc.starts_with(column.texts.filter(column.plain >= 1), "0")  # such as 007
        return not pc.any(padded).as_py()

    def _proven_marks(self) -> set[str]:
        if self._column.computed:
            return set()
        if self._plain:
            head = self._column.texts[:500]
            has_point = pc.match_substring_regex(head, r"\d\.\d")
            proof = pc.and_not(has_point, pc.match_substring_regex(head, GROUPED))
            return {"."} if self._column.exact is not None or pc.any(proof).as_py() else set()
        kind = self._chosen.kind
        numeric = kind in ("number", "flag") or (kind is None and self._distinct.looks_numeric)
        return self._distinct.marks if numeric and not self._distinct.lists_answers else set()

    def input(self, marks: set[str], separator: str | None) -> Input:
        """Decides the column's kind. `marks` are the decimal marks that the whole file proves."""
        kind = "category" if self._labelled else self._chosen.kind
        if kind is None and not self._plain and self._has_years_among_dates():
            kind = "date"
        if self._plain or kind in ("number", "flag") or (kind is None and self._is_numeric(marks)):
            # A later file may have these codes without their labels.
            markers = (*self._base.missing, *no_answers(self._column.codes))
            decimal = self._decimal_mark(marks, separator)
            return replace(
                self._base,
                kind="number",
                missing=tuple(dict.fromkeys(markers)),
                unit=self._unit(),
                decimal=decimal,
                thousandths=self._has_thousandths(decimal),
                grouped=self._has_thousandths("." if decimal == "," else ","),
                grades=(0.0, 1.0) if kind == "flag" else (),
            )
        if kind in (None, "date") and (dates := self._dates(forced=kind == "date")):
            return dates
        if kind is None and len(self._written.texts) > max(20, self._written.counts.sum() / 2):
            return self._base
        return self._base if kind == "text" else self._levels()

    def _unit(self) -> str:
        if self._base.unit or self._column.computed:
            return self._base.unit
        written = "" if self._plain else self._distinct.unit
        return written or unit_in_name(self._base.name) or unit_in_name(self._column.name)

    def convert(self, input: Input) -> Added:
        if input.kind == "date":
            return input, *CellReader(input, self._column).times()
        values, marks = CellReader(input, self._column, decimal=self._decimal).convert()
        for mark in marks:
            mostly = len(mark.rows) >= max(5, values.count() + 1)
            if mark.code == "unreadable" and mostly and not self._distinct.looks_numeric:
                raise InputError(
                    f"The column “{input.name}” must hold numbers, but mostly holds text, such as "
                    f"“{mark.summary().examples[0][:40]}”. Correct it, or check that it is the right column."
                )
        doubts = [] if self._column.computed else suggest(input, values, self._column, self._chosen)
        self.suggestions += doubts
        if (safer := cautious(input, doubts)) != input:  # its doubts say so, and need no marks
            values = CellReader(safer, self._column, decimal=self._decimal).convert()[0]
        return safer, values, marks

    def _is_numeric(self, marks: set[str]) -> bool:
        distinct = self._distinct
        if all(says_yes(text) is not None for text in distinct.texts[:100]):
            return bool(distinct.is_number.all())
        if distinct.lists_answers and not self._decimal:
            listed = distinct.where("," in text for text in distinct.texts)
            parts = {part for text in distinct.texts for part in re.split(", ?", text)}
            rare = distinct.counts[listed].sum() < 0.3 * distinct.counts.sum()
            if "," not in marks and rare and parts <= set(distinct.texts):
                return False
        return distinct.looks_numeric

    def _decimal_mark(self, marks: set[str], separator: str | None) -> str:
        """Takes the column's own mark, or else the file's, and refuses where 1,234 could be either."""
        if self._decimal:
            return self._decimal
        may_have_commas = "," in marks or (not marks and separator == ";")
        if self._plain and (self.marks or not may_have_commas):
            return "."
        distinct = self._distinct
        if len(proven := distinct.marks or marks) == 1:
            return min(proven)
        open_ = distinct.is_number & distinct.where(n and n.ambiguous for n in distinct.written)
        if not open_.any() or self._column.exact is not None:
            return "."
        example = distinct.texts[int(open_.argmax())]
        hundreds = any(re.fullmatch(r"\d{3}", text) for text in distinct.texts)
        if "." in example and not marks and not (separator == ";" and hundreds):
            return "."
        raise InputError(
            f"In the column “{self._base.name}”, {example} could have a decimal mark or a thousands "
            "separator. Say whether the file's decimal mark is a point or a comma",
            Flag("--decimal"),
            ".",
        )

    def _has_thousandths(self, decimal: str) -> bool:
        """One such value is not enough, since it may be a mean that fills the gaps."""
        texts = self._column.texts
        spread = texts.take(np.arange(0, len(texts), 1 + len(texts) // 5000))
        fine = spread.filter(pc.match_substring_regex(spread, rf"[{decimal}]\d{{3}}"))
        return len(fine.unique()) > 1

    def _has_years_among_dates(self) -> bool:
        """As in a medical history, where most may have only their year and so look like numbers."""
        texts = self._distinct.texts
        others = [text for text in texts[:500] if not year_alone(text)]
        dated = sum(parse_date(text) is not None for text in others)
        return 0 < len(others) < len(texts[:500]) and dated > 0.6 * len(others)

    def _dates(self, forced: bool) -> Input | None:
        if not forced and not any(map(parse_date, self._distinct.texts[:20])):
            return None
        noons, _ = CellReader(self._base, self._column).without_clocks
        distinct = Distinct.of(self._base, noons).valued()
        dates = [parse_date(text) for text in distinct.texts]
        dated = distinct.where(dates) | distinct.where(map(says_no_date, distinct.texts))
        # 2011-12 is a month only if the column has no 2012-13.
        has_days = any(d and (d.day_first is None or d.day_first.days <= 1) for d in dates)
        enough = 0.6 if has_days else 0.95
        if not forced and distinct.counts[dated].sum() < enough * distinct.counts.sum():
            return None
        proofs = orders_shown(distinct.texts)
        day_first = min(proofs) if len(proofs) == 1 else self._chosen.day_first
        open_ = distinct.where(map(_either_way, dates))
        if day_first is None and open_.any():
            written = (text for text in self._distinct.texts if _either_way(parse_date(text)))
            examples = tuple(islice(written, 3))
            count = int(distinct.counts[open_].sum())
            self.suggestions.append(Notice("date_order", self._base.name, count, examples=examples))
            return self._base
        times = Times.of(each.day_first or each.month_first for each in dates[:2000] if each)
        by_day = bool(times.zoned.any() and times.are_midnights)
        return replace(self._base, kind="date", day_first=day_first, zone=self._zone, by_day=by_day)

    def _levels(self) -> Input:
        """Makes a category, in which the spellings of one level take the commonest one."""
        base = replace(self._base, kind="category")
        distinct = Distinct.of(base, self._column)
        texts = [level_text(distinct.texts[i]) for i in np.argsort(-distinct.counts, kind="stable")]
        answers = yes_or_no(texts)
        letters = {key(text) for text in answers if len(text) == 1 and text.isalpha()}
        one_letter_a_side = len(set(map(says_yes, letters))) == len(letters)
        one_question = one_letter_a_side and len(answers) == len(set(texts))

        commonest: dict[object, str] = {}
        level = {
            text: commonest.setdefault(answers[text] if one_question else same_word(text), text)
            for text in texts
        }
        codes = self._chosen.codes | {
            text: found for text, found in level.items() if same_word(text) != same_word(found)
        }
        reader = CellReader(base, self._column)
        for code in self._column.codes:
            if label := reader.corrected(code)[0]:
                codes[code] = level.get(label, label)
        levels = sorted(commonest.values())
        levels = in_order_of_codes(levels, codes, base.merge) or levels
        return replace(base, levels=tuple(levels), codes=codes)
