"""Converting cells to values. A value depends on its own cell and its `Input`, and on nothing else."""

import re
from collections.abc import Mapping
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from riskcore.arrays import Ints
from riskcore.inputs.levels import Levels, same_word, says_yes
from riskcore.inputs.marks import Mark
from riskcore.inputs.schema import Input
from riskcore.inputs.values import level_text
from riskcore.reading.cells import Column
from riskcore.reading.dates import from_number, parse_date
from riskcore.reading.numbers import Written, denoised, parse_number
from riskcore.reading.units import in_unit, is_unit, unit_in_name
from riskcore.reading.words import is_missing, key, name_key

Converted = tuple[float | str | datetime | None, list[str]]  # with the code of each repair or doubt

GROUPED = r"^-?[1-9]\d{0,2}\.\d{3}$"  # a decimal, or a thousand and more


class CellReader:
    """Reads the cells of one column. `mapped` and `decimal` are what the user said about this file."""

    def __init__(
        self,
        input: Input,
        column: Column,
        mapped: Mapping[str, str] | None = None,
        decimal: str | None = None,
    ) -> None:
        self._input = input
        self._column = column
        self._decimal = decimal
        self._mapped = {same_word(old): new for old, new in (mapped or {}).items()}
        self._merge = {same_word(old): new for old, new in input.merge.items()}
        self._markers = set(map(same_word, input.missing))
        self._levels = Levels(input.levels, input.codes)
        # The unit of the whole column. One in the name counts only if the name is not the model's.
        self._unit = column.unit or unit_in_name(
            column.name if name_key(column.name) != name_key(input.name) else ""
        )

    def convert(self) -> tuple[pd.Series, list[Mark]]:
        """Reads every cell. Only those that are not plainly right are looked at, each text once."""
        column = self._column
        rows = self._irregular() if self._input.kind == "number" else np.arange(len(column.texts))
        part = column.take(rows) if len(rows) < len(column.texts) else column
        texts, index = part.distinct()
        index, cases = pd.factorize(2 * index + (False if part.exact is None else part.exact))
        read = [self.read(texts[case // 2], bool(case % 2)) for case in cases.tolist()]
        marks = []
        shown = part.texts
        if column.codes:  # people know a labelled cell by its label
            shown = pa.chunked_array(
                [[column.codes.get(texts[case // 2], texts[case // 2]) for case in cases]],
                pa.string(),
            ).take(index)
        for code in dict.fromkeys(code for _, codes in read for code in codes):
            marked = np.flatnonzero(np.array([code in codes for _, codes in read])[index])
            marks.append(Mark(code, self._input, rows[marked], shown.take(marked)))
        values = [value for value, _ in read]
        if self._input.kind == "number":
            numbers = column.plain.copy() if len(rows) else column.plain
            if len(rows):
                numbers[rows] = np.array(values, dtype=float)[index]
            return pd.Series(numbers, copy=False), marks
        dtype = {"date": "datetime64[s]", "text": "str", "category": "str"}[self._input.kind]
        distinct = pd.Series(values, dtype=dtype)
        distinct = distinct.astype("category") if self._input.kind == "category" else distinct
        return pd.Series(distinct.array.take(index)), marks

    def _irregular(self) -> Ints:
        """The rows in which a direct cast might not give what `read` gives."""
        texts, plain = self._column.texts, self._column.plain
        if self._unit and self._input.unit and in_unit(1, self._unit, self._input.unit) != 1:
            return np.arange(len(texts))
        regular = np.isfinite(plain) & self._input.is_plausible(plain)
        special = map(
            parse_number, (*self._mapped, *self._merge, *self._markers, *self._column.codes)
        )
        regular &= ~np.isin(plain, [number.with_point for number in special if number])
        doubtful = pc.greater(pc.binary_length(texts), 12)  # long enough to need `denoised`
        if (self._decimal or self._input.decimal) == ",":
            doubtful = pc.or_(doubtful, pc.match_substring_regex(texts, GROUPED))
        return np.flatnonzero(~regular | doubtful.fill_null(True).to_numpy())

    def corrected(self, text: str) -> tuple[str | None, list[str]]:
        """Applies the user's corrections and the file's value labels. None is a missing value."""
        if not text and self._input.blank_as is not None:
            return self._input.blank_as, ["blank"]
        label = self._label(text)
        spellings = [same_word(each) for each in (text, label) if each]
        for replacements, code in ((self._mapped, "mapped"), (self._merge, "merged")):
            for word in spellings:
                if word in replacements:
                    return replacements[word] or None, [code] * (replacements[word] != text)
        if is_missing(text) or self._markers.intersection(spellings):
            return None, ["marker"] * bool(text)
        return (label, ["labelled"]) if label else (text, [])

    def _label(self, text: str) -> str | None:
        """The cell's value label, where the model knows meanings and not bare codes."""
        label = self._column.codes.get(text)
        if label is None or self._input.kind == "category":
            by_code = (
                label
                and not (self._input.codes or self._levels.find(label))
                and text in self._input.levels
            )
            return None if by_code else label
        return label if self._input.is_flag and says_yes(label) is not None else None

    def read(self, cell: str, exact: bool = False) -> Converted:
        """Reads one tidy cell. It is `exact` if the file stores it as a number."""
        text, codes = self.corrected(cell)
        if text is None or self._input.kind == "text":
            return text, codes
        if self._input.kind == "number":
            value, more = self._number(text, exact or text != cell)
        else:
            value, more = self._date(text) if self._input.kind == "date" else self._level(text)
        return value, codes + more

    def _level(self, text: str) -> Converted:
        level = self._levels.find(text)
        if level is None or level not in self._input.levels:
            return level or level_text(text), [
                "rare_level" if self._input.pooled else "unknown_level"
            ]
        if level == level_text(text):
            return level, []
        other_letter = (
            len(text) == len(level) == 1
            and text.isalpha()
            and level.isalpha()
            and key(text) != key(level)
        )
        return level, ["other_letter" if other_letter else "respelt"]

    def _number(self, text: str, exact: bool) -> Converted:
        input = self._input
        if input.is_flag and (answer := says_yes(text)) is not None:
            return float(answer), []
        if not text.strip("-–—"):
            return None, ["marker"]
        if (number := parse_number(text)) is None:
            return None, ["unreadable"]
        mark = number.mark or ("." if exact else self._decimal or input.decimal)
        other = "," if mark == "." else "."
        # 1.234 is read as training wrote its numbers, unless only the other reading can be true.
        open_to_doubt = number.ambiguous and not (exact or self._decimal)
        if (
            open_to_doubt
            and not input.is_plausible(number.value(mark))
            and input.is_plausible(number.value(other))
        ):
            mark = other
        repairs = {
            "decimal_comma": mark == "," and "," in text,
            "thousands": re.search(r"\d[. '’]\d" if mark == "," else r"\d[, '’]\d", text),
            "limit": number.limit,
        }
        value, codes = self._in_own_unit(denoised(number.value(mark)), number)
        return value, [*(code for code, made in repairs.items() if made), *codes]

    def _in_own_unit(self, value: float, number: Written) -> Converted:
        own = self._input.unit
        flag_is_unit = bool(number.flag and own) and in_unit(1, number.flag, own) is not None
        unit = number.unit or (number.flag if flag_is_unit else "")
        codes = ["flag"] * bool(number.flag and number.flag != unit)
        if unit and not (own or self._unit):
            return (
                (value, ["unstated_unit"])
                if is_unit(unit) or not number.like_a_code
                else (None, ["unreadable"])
            )
        if not (unit or (own and self._unit)):
            return value, codes
        converted = in_unit(value, unit or self._unit, own or self._unit)
        if converted is None:
            return None, ["other_unit"]
        return converted, codes + (["converted"] if converted != value else ["unit"] * bool(unit))

    def _date(self, text: str) -> Converted:
        date = parse_date(text) or from_number(text)
        if date is None:
            return None, ["unreadable_date"]
        codes = ["short_year"] * date.short_year
        day_first = self._input.day_first
        if date.day_first == date.month_first:
            return date.day_first, codes
        only = None if date.day_first and date.month_first else date.day_first or date.month_first
        if day_first is None:
            return only, codes if only else ["ambiguous_date"]
        value = date.day_first if day_first else date.month_first
        order = "day_first" if day_first else "month_first"
        return value or only, codes + (
            ["other_date_order"] if not value else [] if only else [order]
        )
