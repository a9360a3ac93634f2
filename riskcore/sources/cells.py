"""A file's cells as text, before anything is decided about what they mean."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from riskcore.arrays import Bools, Floats, Ints
from riskcore.notices import Notice, of_counts
from riskcore.sources.normalisation import MISSING, tidy
from riskcore.sources.options import ReadOptions
from riskcore.sources.side_by_side import cached_apart

HOURS = "hours"  # the unit of every duration

_PLAIN_NUMBER = r"^-?\d+(\.\d+)?$"
_ORDINARY = r"^[-+0-9A-Za-z][!-~]*( [!-~]+)*$"
_MARKERS = pa.array(sorted(MISSING))
_LONGEST_WHOLE = 1e22  # a float below it is written in digits, as an identifier is
_TICKS_AN_HOUR = {"s": 3.6e3, "ms": 3.6e6, "us": 3.6e9, "ns": 3.6e12}
_DAY_ZERO = {1900: pd.Timestamp("1899-12-31"), 1904: pd.Timestamp("1904-01-01")}
_STORED_AS_NUMBERS = (float, np.floating, Decimal)


class Percent(float):
    """A share that a workbook shows as a percentage: 0.15 is written as 15%."""


@dataclass(frozen=True)
class Column:
    """One column's cells, and what the file declares about them. An empty cell is null."""

    texts: pa.ChunkedArray
    name: str = ""
    label: str = ""
    unit: str = ""
    codes: dict[str, str] = field(default_factory=dict)  # a stored code, and its value label
    exact: Bools | None = None  # the cells that the file stores as numbers, not as text
    computed: bool = False  # a summary of records, which no marker of the file's applies to
    notices: tuple[Notice, ...] = ()  # what its reader noted, until the column has a name

    @cached_apart
    def plain(self) -> Floats:
        """The cells that a direct cast can read, with NaN for all others."""
        try:
            # A cast that fails is slow, so it is tried on a few.
            self.texts[:200].cast(pa.float64())
            numbers = self.texts.cast(pa.float64())
        except pa.ArrowInvalid:
            is_plain = pc.match_substring_regex(self.texts, _PLAIN_NUMBER)
            numbers = pc.if_else(is_plain, self.texts, None).cast(pa.float64())
        return numbers.to_numpy()

    def take(self, rows: Ints) -> "Column":
        """The column at these rows."""
        exact = None if self.exact is None else self.exact[rows]
        return replace(self, texts=self.texts.take(rows), exact=exact)

    def distinct(self) -> tuple[list[str], Ints]:
        """Lists the different cells, tidied, and each row's position among them."""
        return self._distinct

    @cached_apart
    def _distinct(self) -> tuple[list[str], Ints]:
        encoded = self.texts.fill_null("").combine_chunks().dictionary_encode()
        texts = encoded.dictionary.to_numpy(zero_copy_only=False)
        odd = ~are_ordinary(encoded.dictionary)
        texts[odd] = list(map(tidy, texts[odd]))
        return texts.tolist(), np.asarray(encoded.indices)


@dataclass(frozen=True)
class Joined:
    """The columns that one further table added."""

    headings: tuple[str, ...] = ()
    items: tuple[str, ...] = ()  # the tests or codes that they stand for
    worded: tuple[str, ...] = ()  # the tests whose results are words
    common: tuple[str, ...] = ()  # the headings that a table of many patients cannot lack
    missing: tuple[str, ...] = ()  # the markers that it was read with
    time_unit: str = ""  # of its window, if that is known
    day_first: bool | None = None  # in its dates, if they have such an order
    by_day: bool = False  # whether a time of midnight stands for a date
    presumed: tuple[tuple[str, float], ...] = ()  # a test, and a code that is read as missing in it
    others: tuple[str, ...] = ()  # the tests that it had besides, as far as several patients did
    systems: tuple[str, ...] = ()  # of its codes, such as ICD-9
    meanings: dict[str, str] = field(default_factory=dict)  # E88*, and ICD-10 E88*


@dataclass(frozen=True)
class Cells:
    """The rows below a header."""

    columns: list[Column]
    lines: Ints  # where each row is in the file, from 1
    notices: tuple[Notice, ...] = ()
    footer: int | None = None  # the line from which rows look like a legend or totals, if kept
    options: ReadOptions = field(default_factory=ReadOptions)  # with what was worked out filled in
    sheets: tuple[str, ...] = ()
    converted: bool = False  # whether these are a model's own values, which need no correcting
    joined: tuple[Joined, ...] = ()  # one for each step that reads a further table

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def frame(self) -> pd.DataFrame:
        """The cells as a data frame of text."""
        return pd.DataFrame({c.name: pd.array(c.texts, dtype="str") for c in self.columns})

    @property
    def in_footer(self) -> Bools:
        """Which rows look like a legend or totals."""
        return self.lines >= (self.footer or np.inf)

    def take(self, keep: Bools, *notices: Notice) -> "Cells":
        """Keeps some rows, and adds the notices that say why."""
        rows = np.flatnonzero(keep)
        columns = [column.take(rows) for column in self.columns]
        notices = self.notices + notices
        return replace(self, columns=columns, lines=self.lines[rows], notices=notices)


def are_ordinary(texts: pa.Array | pa.ChunkedArray) -> Bools:
    """Finds cells that are surely tidy, and neither a usual marker of a missing value nor a placeholder."""
    worded = pc.match_substring_regex(texts, _ORDINARY).fill_null(False)
    return np.asarray(pc.and_not(worded, pc.is_in(texts, _MARKERS)))


def cell_text(value: object) -> str:
    """Writes a value as a file would hold it. A whole number keeps every digit."""
    if type(value) is str:
        return value
    if isinstance(value, float):
        if type(value) is Percent:
            return f"{cell_text(float(f'{100 * value:.15g}'))}%"
        return f"{value:.0f}" if value.is_integer() and abs(value) < _LONGEST_WHOLE else str(value)
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, Decimal) and value.is_finite() and value == value.to_integral_value():
        return f"{value:.0f}"
    return str(value)


def column_of_values(values: Sequence[object]) -> Column:
    """Makes a column of Python values, of which some may be numbers and others text."""
    kinds = set(map(type, values))
    if kinds == {float, str} and not any(value for value in values if type(value) is str):
        numbers = [None if value == "" else value for value in values]
        return column_of_array(pa.chunked_array([numbers]))  # several times as fast
    elapsed = _are_elapsed(values, kinds)
    # Beside durations or percentages, a bare number could be on either of two scales.
    scaled = elapsed or Percent in kinds
    bare = sum(type(value) in (int, float) and value != 0 for value in values) if scaled else 0
    if elapsed:
        values = list(map(_in_hours, values))
    texts = pa.array([cell_text(value) or None for value in values], pa.large_string())
    exact = np.array([isinstance(value, _STORED_AS_NUMBERS) for value in values])
    code = "bare_among_durations" if elapsed else "bare_among_percentages"
    unit = HOURS if elapsed else ""
    column = Column(pa.chunked_array([texts]), unit=unit, notices=tuple(of_counts({code: bare})))
    return replace(column, exact=exact) if exact.any() else column


def _are_elapsed(values: Sequence[object], kinds: set[type]) -> bool:
    """Whether these are durations. From 24 hours on, a workbook's clock time is one of its first dates."""
    if any(issubclass(kind, timedelta | np.timedelta64) for kind in kinds):
        return True
    years = {value.year for value in values if isinstance(value, date)} if time in kinds else set()
    return bool(years) and years <= _DAY_ZERO.keys()


def _in_hours(value: object) -> object:
    if isinstance(value, time):
        value = datetime.combine(date.min, value.replace(tzinfo=None)) - datetime.min
    elif isinstance(value, date) and value.year in _DAY_ZERO:
        phantom = value.year == 1900 and value.month > 2  # Excel counts a 29 February in 1900
        value = pd.Timestamp(value) - _DAY_ZERO[value.year] + timedelta(days=phantom)
    if isinstance(value, timedelta | np.timedelta64):
        return pd.Timedelta(value).round("ms") / pd.Timedelta(hours=1)
    return value


def column_of_hours(hours: Floats) -> Column:
    return replace(column_of_array(pa.chunked_array([hours])), unit=HOURS)


def column_of_array(array: pa.ChunkedArray) -> Column:
    """Makes a column of typed values. A 4-byte 1.3 is written as 1.3, and a duration in hours."""
    if pa.types.is_dictionary(array.type):
        array = array.cast(array.type.value_type)
    if pa.types.is_duration(array.type):
        ticks = array.cast(pa.int64()).cast(pa.float64(), safe=False).to_numpy()
        return column_of_hours(ticks / _TICKS_AN_HOUR[array.type.unit])
    texts = array.cast(pa.large_string())
    if pa.types.is_floating(array.type):
        whole = pc.and_(pc.equal(pc.floor(array), array), pc.less(pc.abs(array), _LONGEST_WHOLE))
        wide = pc.any(pc.greater_equal(pc.abs(array), 1e18)).as_py()
        integers = pc.if_else(whole, array, None).cast(pa.decimal128(22) if wide else pa.int64())
        texts = pc.if_else(whole, integers.cast(pa.large_string()), texts)
        texts = pc.if_else(pc.is_nan(array), None, texts)
    if pa.types.is_decimal(array.type):
        texts = pc.replace_substring_regex(texts, r"(\d{16})\.0+$", r"\1")
    is_exact = pa.types.is_floating(array.type) or pa.types.is_decimal(array.type)
    exact = np.ones(len(array), dtype=bool) if is_exact else None
    return Column(pc.if_else(pc.equal(texts, ""), None, texts), exact=exact)
