"""A workbook's sheet, in one form for every format. Its size follows its cells, not how far apart they lie."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from riskcore.arrays import Bools, Ints
from riskcore.sources.limits import MOST_SHEET_CELLS, check_shape

Place = tuple[int, int]  # a row and a column, from 0
Grid = NDArray[np.object_]  # an empty cell is ""

_FAR_ROWS = 100
_FAR_COLUMNS = 25
_FEW_STRAYS = 10
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]', re.IGNORECASE)


@dataclass(frozen=True)
class Sheet:
    values: Grid
    rows: Ints  # where each row of `values` is in the sheet, from 0 and rising
    columns: Ints
    merged: Sequence[tuple[Place, Place]] = ()  # the first and last cell of each range
    hidden_rows: Sequence[int] = ()
    # Cells that have no value although they are not empty, by the code of their notice.
    failed: Mapping[str, Sequence[Place]] = field(default_factory=dict)

    def keeping(self, rows: Bools, columns: Bools) -> "Sheet":
        values = self.values[np.ix_(rows, columns)]
        return replace(self, values=values, rows=self.rows[rows], columns=self.columns[columns])

    def packed(self) -> "Sheet":
        """Drops the rows and columns that hold nothing."""
        filled = self.values != ""
        return self.keeping(filled.any(axis=1), filled.any(axis=0))


@dataclass(frozen=True)
class Book:
    visible: dict[str, bool]  # for each sheet, in order
    read: Callable[[str], Sheet]


def sheet_of(rows: Sequence[int], columns: Sequence[int], values: Sequence[object]) -> Sheet:
    """Makes a sheet from each filled cell's row, column and value."""
    down, row = np.unique(np.array(rows, dtype=np.int64), return_inverse=True)
    across, column = np.unique(np.array(columns, dtype=np.int64), return_inverse=True)
    check_shape(len(down), len(across), MOST_SHEET_CELLS)
    grid = np.full((len(down), len(across)), "", dtype=object)
    grid[row, column] = np.fromiter(values, object, len(values))
    return Sheet(grid, down, across)


def format_symbols(number_format: str) -> str:
    """Leaves out of a number format its colours and the text that it merely prints."""
    return _LITERAL.sub("", number_format).lower()


def without_strays(sheet: Sheet) -> tuple[Sheet, list[Place]]:
    """Takes away the few cells that a wide gap parts from the table, and says where they were."""
    filled = sheet.values != ""
    rows = _near(sheet.rows, filled.sum(axis=1), _FAR_ROWS)
    columns = _near(sheet.columns, filled.sum(axis=0), _FAR_COLUMNS)
    down, across = np.nonzero(filled & ~np.outer(rows, columns))
    strays = list(zip(sheet.rows[down].tolist(), sheet.columns[across].tolist(), strict=True))
    return sheet.keeping(rows, columns).packed() if strays else sheet, strays


def _near(places: Ints, sizes: Ints, gap: int) -> Bools:
    """Keeps the fullest block of lines, and any other that is large or has a line like the table's."""
    if not len(places):
        return np.ones(0, dtype=bool)
    block = np.cumsum(np.diff(places, prepend=places[0]) > gap)
    totals = np.bincount(block, sizes)
    table = totals.argmax()
    kept = totals > max(_FEW_STRAYS, totals[table] / 100)
    kept[block[sizes > max(1, np.median(sizes[block == table]) / 2)]] = True
    kept[table] = True
    return kept[block]


def filled_down(sheet: Sheet) -> Sheet:
    """Repeats each merged cell in the first column of its range. No row gets wider than it looks."""
    return _filled(sheet, [(first, (last[0], first[1])) for first, last in sheet.merged])


def filled_across(sheet: Sheet, from_row: int) -> tuple[Sheet, Ints]:
    """Fills the ranges from a row on. A row of nothing but one wide cell is a heading: it is only listed."""
    ranges = []
    headings: list[int] = []
    for first, last in sheet.merged:
        rows, columns = _span(sheet, first, last)
        area = sheet.values[rows, columns]
        if first[0] < from_row or area.shape[1] < 2 or not area.size or area[0, 0] == "":
            continue
        alone = (sheet.values[rows] != "").sum(axis=1).max() == 1
        if alone and 2 * area.shape[1] > len(sheet.columns):
            headings += sheet.rows[rows].tolist()
        else:
            ranges.append((first, last))
    return _filled(sheet, ranges), np.array(headings, dtype=np.int64)


def _filled(sheet: Sheet, ranges: Sequence[tuple[Place, Place]]) -> Sheet:
    values = sheet.values.copy() if ranges else sheet.values
    for first, last in ranges:
        rows, columns = _span(sheet, first, last)
        area = values[rows, columns]
        if area.size and (sheet.rows[rows.start], sheet.columns[columns.start]) == first:
            area[area == ""] = area[:1, 0]
    return replace(sheet, values=values)


def _span(sheet: Sheet, first: Place, last: Place) -> tuple[slice, slice]:
    rows = sheet.rows.searchsorted([first[0], last[0] + 1])
    columns = sheet.columns.searchsorted([first[1], last[1] + 1])
    return slice(*rows), slice(*columns)
