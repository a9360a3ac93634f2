"""A file's cells as text, before anything is decided about what they mean."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Decimal
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from riskcore.arrays import Bools, Floats, Ints
from riskcore.notices import Notice
from riskcore.reading.options import ReadOptions
from riskcore.reading.words import tidy

_PLAIN_NUMBER = r"^-?\d+(\.\d+)?$"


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

    @cached_property
    def plain(self) -> Floats:
        """The cells that a direct cast can read, with NaN for all others."""
        try:
            self.texts[:200].cast(
                pa.float64()
            )  # a cast that fails is slow, so it is tried on a few
            numbers = self.texts.cast(pa.float64())
        except pa.ArrowInvalid:
            is_plain = pc.match_substring_regex(self.texts, _PLAIN_NUMBER)
            numbers = pc.if_else(is_plain, self.texts, None).cast(pa.float64())
        return numbers.to_numpy()

    def take(self, rows: Ints) -> "Column":
        exact = None if self.exact is None else self.exact[rows]
        return replace(self, texts=self.texts.take(rows), exact=exact)

    def distinct(self) -> tuple[list[str], Ints]:
        """Lists the different cells, tidied, and each row's position among them."""
        encoded = self.texts.fill_null("").combine_chunks().dictionary_encode()
        return [tidy(text) for text in encoded.dictionary.to_pylist()], np.asarray(encoded.indices)


@dataclass(frozen=True)
class Joined:
    """The columns that one further table added."""

    headings: tuple[str, ...] = ()
    items: tuple[str, ...] = ()  # the tests or codes that they stand for
    worded: tuple[str, ...] = ()  # the tests whose results are words
    missing: tuple[str, ...] = ()  # the markers that it was read with
    time_unit: str = ""  # of its window, if that is known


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
        return pd.DataFrame({c.name: pd.array(c.texts, dtype="str") for c in self.columns})

    @property
    def in_footer(self) -> Bools:
        return self.lines >= (self.footer or np.inf)

    def take(self, keep: Bools, *notices: Notice) -> "Cells":
        rows = np.flatnonzero(keep)
        columns = [column.take(rows) for column in self.columns]
        return replace(
            self, columns=columns, lines=self.lines[rows], notices=self.notices + notices
        )


def cell_text(value: object) -> str:
    """Writes a value as a file would hold it. A whole number keeps every digit."""
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() and abs(value) < 1e18 else str(value)
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value)


def column_of_values(values: Sequence[object]) -> Column:
    """Makes a column of Python values, of which some may be numbers and others text."""
    texts = pa.array([cell_text(value) or None for value in values], pa.large_string())
    exact = np.array([isinstance(value, float | np.floating | Decimal) for value in values])
    return Column(pa.chunked_array([texts]), exact=exact if exact.any() else None)


def column_of_array(array: pa.ChunkedArray) -> Column:
    """Makes a column of typed values. A 4-byte 1.3 is written as 1.3."""
    if pa.types.is_dictionary(array.type):
        array = array.cast(array.type.value_type)
    texts = array.cast(pa.large_string())
    if pa.types.is_floating(array.type):
        whole = pc.and_(pc.equal(pc.floor(array), array), pc.less(pc.abs(array), 1e18))
        digits = array.cast(pa.int64(), safe=False).cast(pa.large_string())
        texts = pc.if_else(pc.is_nan(array), None, pc.if_else(whole, digits, texts))
    is_exact = pa.types.is_floating(array.type) or pa.types.is_decimal(array.type)
    exact = np.ones(len(array), dtype=bool) if is_exact else None
    return Column(pc.if_else(pc.equal(texts, ""), None, texts), exact=exact)
