"""The largest table that is read. The size applies after decompression too."""

from riskcore.errors import InputError

MOST_BYTES = 2 * 1024**3
MOST_ROWS = 5_000_000
MOST_COLUMNS = 10_000
MOST_CELLS = 500_000_000
MOST_SHEET_CELLS = 50_000_000  # a workbook is held as a full grid of objects


def check_bytes(size: int) -> None:
    """Refuses a file that is over the limit."""
    if size > MOST_BYTES:
        raise InputError(
            f"The file holds more than the limit of {MOST_BYTES / 1024**3:g} GB, once unpacked. "
            "Remove the columns or rows that you do not need."
        )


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
