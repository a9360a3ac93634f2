"""Converting cells to values. A value depends on its own cell and its `Input`.

Its column is asked only about a date that could have the day or the month first, and a cell that could be
a code or a label.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from riskcore.arrays import Bools, Floats, Ints
from riskcore.errors import Flag, InputError
from riskcore.inputs.levels import Levels, same_word, says_yes
from riskcore.inputs.marks import UNRELIABLE, Mark
from riskcore.inputs.schema import Input
from riskcore.inputs.times import Times
from riskcore.inputs.twin_codes import in_doubt
from riskcore.inputs.values import as_category, level_text
from riskcore.sources.cells import HOURS, Column, are_ordinary
from riskcore.sources.clocks import at_noon
from riskcore.sources.dates import (
    Time,
    from_number,
    hours_of,
    orders_shown,
    parse_date,
    says_no_date,
)
from riskcore.sources.missing_values import (
    FAILED,
    is_placeholder,
    marker_key,
    no_answers,
    says_no_value,
)
from riskcore.sources.normalisation import is_missing, key, name_key
from riskcore.sources.numbers import SHORT, Written, denoised, denoised_one, parse_number
from riskcore.sources.side_by_side import cached_apart
from riskcore.sources.units import in_unit, is_imperial, is_unit, unit_in_name

Converted = tuple[float | str | Time | None, list[str]]  # with the code of each repair or doubt

GROUPED = r"^[-+]?[1-9]\d{0,2}\.\d{3}$"  # a decimal, or a thousand and more
_DOES_NOT_APPLY = re.compile(r"(?i)appl|aplica|zutreffend|\bn[/.]a\b")
_CONTRARY = (("1", False), ("0", True))
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_EITHER_WAY = rf"^[-+]?{_THOUSANDS.pattern}$"


def _unless_grouped(marker: str) -> str:
    return marker if _THOUSANDS.fullmatch(marker) else marker_key(marker)


def _by_value(input: Input) -> dict[object, str]:
    """Finds the merges and markers that name a number, since 23.5 may be written as 23,50."""
    replaced = dict.fromkeys(map(_unless_grouped, input.missing), "") | input.merge
    return {
        number.value("."): new
        for old, new in replaced.items()
        if (number := parse_number(old))
        and not (number.unit or number.limit or number.flag)
        and not (number.ambiguous and (input.decimal == "," or "," in old))
    }


class CellReader:
    """Reads the cells of one column. `mapped` and `decimal` are what the user said about this file.

    A file that `is_new` may be written otherwise than the training file.
    """

    def __init__(
        self,
        input: Input,
        column: Column,
        mapped: Mapping[str, str] | None = None,
        decimal: str | None = None,
        is_new: bool = False,
    ) -> None:
        self._input = input
        self._column = column
        self._decimal = decimal
        self._mapped = {same_word(old): new for old, new in (mapped or {}).items()}
        self._merge = {same_word(old): new for old, new in input.merge.items()}
        replacements = ((self._mapped, "mapped"), (self._merge, "merged"))
        self._replacements = [each for each in replacements if each[0]]
        # Few columns could be in doubt at all, and only theirs are looked through.
        self.twins = in_doubt(input.merge, ()) if is_new else set()
        if self.twins:
            self.twins = in_doubt(input.merge, column.distinct()[0]) - self._mapped.keys()
        self._markers = set(map(marker_key, input.missing))
        self._by_value = _by_value(input) if input.kind == "number" else {}
        presumed = filter(None, map(parse_number, input.presumed))
        self._presumed = {number.value(".") for number in presumed}
        self._unit = column.unit or self._named_unit()  # of the whole column
        self._no_answers = no_answers(column.codes) if input.kind in ("number", "date") else []
        # A factor from R has the codes 1, 2 and 3 for the labels 0, 1 and 2.
        self._numbers_in_labels = any(
            re.fullmatch(r"-?\d+([.,]\d+)?", label) and same_word(label) != same_word(code)
            for code, label in column.codes.items()
        )

    @cached_apart
    def _levels(self) -> Levels:
        # Where 1 is labelled No, a 0 cannot be taken for no as well.
        contrary = {c: x for c, x in self._input.merge.items() if (c, says_yes(x)) in _CONTRARY}
        return Levels(self._input.levels, contrary | self._input.codes)

    def _named_unit(self) -> str:
        """The unit in the column's name. It counts only if the name is not the model's."""
        if name_key(self._column.name) == name_key(self._input.name):
            return ""
        unit = unit_in_name(self._column.name)
        is_minimum = unit.lower() == "min" and not in_unit(1, unit, self._input.unit)
        return "" if is_minimum else unit

    def _known(self, text: str) -> str | float | None:
        """The level or grade that the model would take a value for, if it were not mapped."""
        if self._input.kind == "category":
            return self._levels.find(text)
        value = self._number(text, True)[0]
        return value if isinstance(value, float) and value in self._input.grades else None

    def check_mapping(self, mapped: Mapping[str, str]) -> None:
        """Refuses a mapping that was made for another coding, such as 1/2 on a file that has 0/1."""
        moved = {
            self._known(new): old
            for old, new in mapped.items()
            if new and self._known(old) not in (None, self._known(new))
        }
        for text in self._column.distinct()[0] if moved else ():
            value = cast(str | float | None, self.read(text)[0])
            spellings = map(same_word, (text, self._column.codes.get(text, "")))
            if value is not None and value in moved and not self._mapped.keys() & spellings:
                old = moved[value]
                raise InputError(
                    f"In “{self._column.name}”, the mapping reads “{old}” as “{mapped[old]}”, but "
                    f"the file has “{text}” too, so it may be coded as in training. Forget the mapping",
                    Flag("--forget-mapping"),
                    f", or map “{text}” as well.",
                )

    def convert(self) -> tuple[pd.Series, list[Mark]]:
        """Reads every cell. Only those that are not plainly right are looked at, each text once."""
        kind = self._input.kind
        if kind == "date":
            times, marks = self.times()
            return times.series(), marks
        texts = self._column.texts
        rows = np.arange(len(texts)) if kind == "category" else self._irregular()
        values, index, marks = self._read_distinct(rows)
        if kind == "number":
            numbers, read = self._plain, np.array(values, dtype=float)[index]
            # Most columns can share the cast's memory.
            if not (numbers.flags.writeable and np.array_equal(numbers[rows], read, True)):
                numbers = numbers.copy()
                numbers[rows] = read
            return pd.Series(numbers, copy=False), [self._with_commas(m, rows) for m in marks]
        distinct = pd.Series(values, dtype="str")
        if kind == "text":
            column = pd.Series(texts, dtype="str")
            column.iloc[rows] = distinct.array.take(index)
            return column, marks
        input = self._input
        distinct = as_category(distinct, input.levels, input.codes, input.merge)
        return pd.Series(distinct.array.take(index)), marks

    def _with_commas(self, mark: Mark, read: Ints) -> Mark:
        """Extends the mark of a decimal comma from the rows that were `read` to those that were cast."""
        if mark.code != "decimal_comma" or not self._commas.any():
            return mark
        marked = self._commas.copy()
        marked[read], marked[mark.rows] = False, True
        return replace(mark, rows=np.flatnonzero(marked), texts=self._column.texts.filter(marked))

    @cached_apart
    def without_clocks(self) -> tuple[Column, Floats]:
        """Gives `at_noon` of the column, unless a correction or a label could be about one moment."""
        if self._replacements or self._column.codes or any(":" in each for each in self._markers):
            return self._column, np.zeros(len(self._column.texts))
        return at_noon(self._column)

    def times(self) -> tuple[Times, list[Mark]]:
        """Reads a column of dates, with what `convert` leaves out: their zones and precision."""
        noons, seconds = self.without_clocks
        values, index, marks = self._read_distinct(np.arange(len(seconds)), noons)
        times = Times.of(values).take(index)
        times = replace(times, clock=times.clock + seconds)
        times = times.as_dates() if self._input.by_day else times
        if (unreal := times.placeholders).any():
            rows = np.flatnonzero(unreal)
            marks.append(Mark("no_date", self._input, rows, self._column.texts.take(rows)))
        if self._input.zone and times.unzoned.any():
            marks.append(Mark("in_zone", self._input, np.flatnonzero(times.unzoned), None))
        return times.where(~unreal).in_zone(self._input.zone), marks

    def _read_distinct(
        self, rows: Ints, instead: Column | None = None
    ) -> tuple[list[Any], Ints, list[Mark]]:
        """The values of the different cells in these rows, and each row's place among them.

        Other cells may be read `instead` of all the column's own, which the marks still quote.
        """
        if not len(rows):
            return [], rows, []
        column = self._column
        part = column.take(rows) if len(rows) < len(column.texts) else column
        texts, index = (instead or part).distinct()
        cases = 2 * np.arange(len(texts))
        if part.exact is not None:
            index, cases = pd.factorize(2 * index + part.exact)
        read = [self.read(texts[case // 2], bool(case % 2)) for case in cases.tolist()]
        marks = []
        shown = part.texts
        if column.codes:  # people know a labelled cell by its label
            labels = [column.codes.get(texts[case // 2], texts[case // 2]) for case in cases]
            shown = pa.chunked_array([labels], pa.string()).take(index)
        for code in dict.fromkeys(code for _, codes in read for code in codes):
            marked = np.flatnonzero(np.array([code in codes for _, codes in read])[index])
            marks.append(Mark(code, self._input, rows[marked], shown.take(marked), self._unit))
        return [value for value, _ in read], index, marks

    @cached_apart
    def _commas(self) -> Bools:
        """The cells that are plain numbers but for a decimal comma, where that is the mark."""
        input, texts = self._input, self._column.texts
        has_words = input.is_flag or input.open or self._column.codes  # 1,0 may then be a yes
        if (self._decimal or input.decimal) != "," or has_words:
            return np.zeros(len(texts), dtype=bool)
        return pc.match_substring_regex(texts, r"^-?\d+,\d+$").fill_null(False).to_numpy()

    @cached_apart
    def _plain(self) -> Floats:
        texts, plain = self._column.texts, self._column.plain
        if self._commas.any():
            with_points = pc.replace_substring(texts.filter(self._commas), ",", ".")
            plain = plain.copy()
            plain[self._commas] = with_points.cast(pa.float64()).to_numpy()
        longest = pc.max(pc.binary_length(texts)).as_py() or 0
        return denoised(plain) if longest > SHORT else plain

    def _irregular(self) -> Ints:
        """The rows in which the cell itself, or a direct cast of it, might not be what `read` gives."""
        texts = self._column.texts
        if self._input.kind == "text":
            is_corrected = self._replacements or self._markers
            return np.arange(len(texts)) if is_corrected else np.flatnonzero(~are_ordinary(texts))
        plain = self._plain
        if self._unit and in_unit(1, self._unit, self._input.unit) != 1:
            return np.arange(len(texts))
        regular = np.isfinite(plain) & self._input.is_plausible(plain)
        special = (*self._mapped, *self._merge, *self._markers, *self._column.codes)
        numbers = [n.value(mark) for n in map(parse_number, special) if n for mark in ".,"]
        regular &= ~np.isin(plain, [*self._presumed, *numbers])
        if (self._decimal or self._input.decimal) == ",":
            regular &= ~pc.match_substring_regex(texts, GROUPED).fill_null(True).to_numpy()
        if self._input.plausible and not (self._decimal or self._input.thousandths):
            small = np.flatnonzero(regular & self._input.is_conceivable(1000 * plain))
            regular[small] = ~pc.match_substring_regex(texts.take(small), _EITHER_WAY).to_numpy()
        regular[np.flatnonzero(regular & self._commas)[:1]] = False  # its mark goes to the others
        return np.flatnonzero(~regular)

    def corrected(self, text: str) -> tuple[str | None, list[str]]:
        """Applies the user's corrections and the file's value labels. None is a missing value."""
        if not text and self._input.blank_as is not None:
            return self._blank, ["blank"]
        if self.twins and same_word(text) in self.twins:
            return None, ["code_or_label"]
        label = self._label(text)
        for replacements, code in self._replacements:
            for word in (same_word(each) for each in (text, label) if each):
                if word in replacements:
                    return replacements[word] or None, [code] if replacements[word] != text else []
        if text in self._no_answers:
            return None, ["no_answer"]
        if is_missing(text) or self._is_marker(text) or (label and self._is_marker(label)):
            return None, [] if text in ("", FAILED) else ["marker"]
        return (label, ["labelled"]) if label else (text, [])

    def _is_marker(self, text: str) -> bool:
        if is_placeholder(text):  # unless the model learnt it as a level
            return text in self._input.missing or not self._levels.find(text)
        if self._input.kind == "number" and _THOUSANDS.fullmatch(text):
            return text in self._input.missing  # 9,000 may not be 9, so its value decides
        return bool(self._markers) and marker_key(text) in self._markers

    @cached_apart
    def _blank(self) -> str | None:
        """A blank that stands for a code gets that code's label."""
        text = self._input.blank_as
        if not text or self._input.kind == "number" or text in self._input.levels:
            return text
        label = self._label(text)
        merged = (self._merge.get(same_word(each)) for each in (text, label) if each)
        return next(filter(None, merged), label or text)

    def _label(self, text: str) -> str | None:
        """The cell's value label, where the model knows meanings and not bare codes."""
        label = self._column.codes.get(text)
        if label is None:
            return None
        if self._input.kind == "category":
            knows_labels = not label or self._input.codes or self._levels.find(label)
            return label if knows_labels or text not in self._levels else None
        is_answer = self._input.is_flag and says_yes(label) is not None
        is_number = self._input.kind == "number" and self._numbers_in_labels
        return label if is_answer or is_number else None

    def read(self, cell: str, exact: bool = False) -> Converted:
        """Reads one tidy cell. It is `exact` if the file stores it as a number."""
        text, codes = self.corrected(cell)
        if text is None or self._input.kind == "text":
            return text, codes
        if self._input.kind == "number":
            value, more = self._number(text, exact or text != cell)
            if exact and cell.endswith("00%") and isinstance(value, float) and abs(value) > 100:
                # Such as −99, in a cell that shows percent.
                value = value / 100 if value / 100 in self._by_value else value
            as_written = text == cell and not {"limit", "converted"} & set(more)
            if as_written and value in self._by_value:
                new = self._by_value[value]
                value, more = self._number(new, True) if new else (None, [])
                more = [*more, "merged" if new else "marker"]
            elif as_written and value in self._presumed:
                value, more = None, ["presumed_missing"]
        else:
            value, more = self._date(text) if self._input.kind == "date" else self._level(text)
        return value, codes + more

    def _level(self, text: str) -> Converted:
        level = self._levels.find(text)
        if level is None or level not in self._levels:
            code = "rare_level" if self._input.pooled else "unknown_level"
            return level or level_text(text), ["unnamed_level" if self._input.open else code]
        if level == level_text(text):
            return level, []
        letters = len(text + level) == 2 and (text + level).isalpha()
        other_letter = letters and key(text) != key(level)
        return level, ["other_letter" if other_letter else "respelt"]

    def _number(self, text: str, exact: bool) -> Converted:
        input = self._input
        # F may be female, so only a known flag takes it for false.
        answers = input.is_flag or (input.open and key(text) not in ("f", "t", "j"))
        if answers and (answer := says_yes(text)) is not None:
            return float(answer), []
        if not text.strip("-–—"):
            return None, ["marker"]
        if (number := parse_number(text)) is None:
            hours = hours_of(text) if HOURS in (input.unit, self._unit) else None
            if hours is not None and (span := in_unit(hours, HOURS, input.unit)) is not None:
                return denoised_one(span), []
            if self._column.computed:  # a summary has a text only where its records are in doubt
                return None, ["in_its_place"]
            return None, ["no_value" if says_no_value(text) else "unreadable"]
        mark = number.mark or ("." if exact else self._decimal or input.decimal)
        in_doubt = False
        if number.ambiguous and input.plausible and not (exact or self._decimal):
            mark, in_doubt = self._likelier(number, mark)
        repairs = {
            "ambiguous_number": in_doubt,
            "decimal_comma": mark == "," and "," in text,
            "thousands": re.search(r"\d[. '’]\d" if mark == "," else r"\d[, '’]\d", text),
            "limit": number.limit,
        }
        value, codes = self._measured(number, mark, exact)
        value = number.sided(value) if isinstance(value, float) else value
        return value, [*(code for code, made in repairs.items() if made), *codes]

    def _likelier(self, number: Written, mark: str) -> tuple[str, bool]:
        """The decimal mark for 1.234, and whether it is in doubt. It is training's unless only the other fits."""
        input = self._input
        other = "," if mark == "." else "."
        (value, codes), (rival, _) = (self._measured(number, each) for each in (mark, other))
        if not (isinstance(value, float) and isinstance(rival, float)):
            return mark, False
        if not input.is_plausible(value):
            return other if input.is_plausible(rival) else mark, False
        # The file may have another mark than training had, unless training wrote such numbers too.
        has_decimals = abs(number.value(mark)) < abs(number.value(other))
        as_in_training = input.thousandths if has_decimals else input.grouped
        unlike = not as_in_training or (input.thousandths and not has_decimals)
        return mark, bool((unlike or "converted" in codes) and input.is_conceivable(rival))

    def _measured(self, number: Written, mark: str, exact: bool = False) -> Converted:
        input = self._input
        value, codes = self._in_own_unit(denoised_one(number.value(mark)), number)
        if number.unit == "%" and not input.unit and input.plausible and isinstance(value, float):
            return self._share(value, exact)
        return value, codes

    def _share(self, percent: float, exact: bool) -> Converted:
        """Reads 15% for a model that has no unit, and may have learnt it as the 0.15 that a workbook stores."""
        fraction = float(f"{percent / 100:.15g}")
        as_fraction, as_percent = map(self._input.is_plausible, (fraction, percent))
        if as_fraction and not (as_percent and percent):
            return fraction, ["as_fraction"]
        if as_fraction and exact:
            return fraction, ["as_fraction", "unstated_unit"]
        return percent, ["unstated_unit"]

    def _in_own_unit(self, value: float, number: Written) -> Converted:
        own = self._input.unit
        unit = number.unit
        codes = ["flag"] if number.flag else []
        # An H or an L is hours or litres only where that gives a plausible value.
        as_unit = in_unit(value, number.flag, own) if number.flag and not unit else None
        fits = as_unit and self._input.plausible and self._input.is_plausible(as_unit)
        if as_unit == value or fits:
            unit = number.flag
            codes = []
        if not (unit or self._unit):
            return value, codes
        if not own and number.like_a_code and unit and not is_unit(unit):
            return None, ["unreadable"]
        if not own:
            # A whole column's unit, such as the years of age_years, is seldom a surprise.
            return value, ["unstated_unit" if unit or is_imperial(self._unit) else "column_unit"]
        converted = in_unit(value, unit or self._unit, own)
        if converted is None:
            return None, ["other_unit" if unit else "other_column_unit"]
        if converted != value:
            return converted, [*codes, "converted"]
        return converted, [*codes, "unit"] if unit else codes

    @cached_apart
    def _orders(self) -> set[bool]:
        return orders_shown(self.without_clocks[0].distinct()[0])

    def _date(self, text: str) -> Converted:
        date = parse_date(text) or from_number(text)
        if date is None and says_no_date(text):
            return None, ["marker"]
        if date is None and says_no_value(text):
            return None, ["no_value" if _DOES_NOT_APPLY.search(text) else "unknown_date"]
        if date is None:
            return None, ["unreadable_date"]
        codes = ["short_year"] if date.short_year else []
        codes += ["partial_date"] if date.day_first and date.day_first.days > 1 else []
        day_first = self._input.day_first
        if date.day_first == date.month_first:
            return date.day_first, codes
        only = None if date.day_first and date.month_first else date.day_first or date.month_first
        if not only and len(self._orders) == 1 and day_first not in self._orders:
            # The column settles what training left open. Where the two disagree, neither is trusted.
            day_first = min(self._orders) if day_first is None else None
        if day_first is None:
            return only, codes if only else ["ambiguous_date"]
        value = date.day_first if day_first else date.month_first
        if value is None:
            return only, ["other_date_order"]
        return value, codes + ([] if only else ["day_first" if day_first else "month_first"])


def same_reading(first: Converted, second: Converted) -> bool:
    """Whether two cells give the same value, and neither is more in doubt than the other."""
    return first[0] == second[0] and not UNRELIABLE & (set(first[1]) ^ set(second[1]))
