"""The largest table that is read. The size applies after decompression too."""

from collections import Counter
from collections.abc import Sequence
from operator import length_hint

from riskcore.errors import InputError

MOST_BYTES = 2 * 1024**3
MOST_ROWS = 5_000_000
MOST_COLUMNS = 10_000
MOST_CELLS = 500_000_000
MOST_SHEET_CELLS = 50_000_000  # a workbook is held as a full grid of objects
MOST_REPEATED_BYTES = 250 * 1024**2  # of text in a workbook that is under a hundredth of that


def check_bytes(size: int) -> None:
    """Refuses a file that is over the limit."""
    if size > MOST_BYTES:
        raise InputError(
            f"The file holds more than the limit of {MOST_BYTES / 1024**3:g} GB, once unpacked with repeated texts. "
            "Remove the columns or rows that you do not need."
        )


def check_repeated(size: int, file_size: int) -> None:
    """Refuses a workbook by the size of its cells' text, which reading holds several times over."""
    check_bytes(size)
    if size > max(MOST_REPEATED_BYTES, 100 * file_size):
        raise InputError(
            "The workbook repeats long texts, which come to more than the limit of "
            f"{MOST_REPEATED_BYTES >> 20} MB once unpacked. Remove the columns that have them."
        )


def check_texts(cells: Sequence[object], file_size: int) -> None:
    """Refuses cells that share their texts, and would be over the limit once each has its own."""
    if 4 * sum(map(length_hint, cells)) > MOST_REPEATED_BYTES:  # up to four bytes a character
        uses = Counter(cell for cell in cells if isinstance(cell, str))
        size = sum(len(text.encode(errors="replace")) * count for text, count in uses.items())
        check_repeated(size, file_size)


def check_shape(rows: int, columns: int, most_cells: int = MOST_CELLS) -> None:
    """Refuses a table with too many rows, columns or cells."""
    for size, limit, what in (
        (rows, MOST_ROWS, "rows"),
        (columns, MOST_COLUMNS, "columns"),
        (rows * columns, most_cells, "cells"),
    ):
        if size > limit:
            raise InputError(
                f"The table has more than the limit of {limit:,} {what}. "
                "Remove those that you do not need, and any stray cell far from the table."
            )
