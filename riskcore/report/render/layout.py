"""What the printed formats share. Typst, Word and browsers size a table's columns themselves.

None of them can continue a table sideways, so one that is too wide is split here, by counting letters.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

from riskcore.report.blocks import Cell, Listing

FOOTER = "riskcore: a research tool, not a medical device"
PADDING = 2.5  # points, at each side of a cell
AFTER_NUMBERS = 4.0  # keeps a right-aligned column clear of the next
LONGEST_WORD = 20  # letters, beyond which a word is broken rather than given a wider column
_PAGE = 116  # letters of a table across an A4 page
_BETWEEN_COLUMNS = 2
_MOST_LINES_KEPT_WHOLE = 40


def is_short(rows: Sequence[Sequence[Cell]]) -> bool:
    """Whether rows move to the next page rather than break. Taller than a page, they would be cut off."""
    lines = (1 + len(row) * max(len(str(cell)) for cell in row) // _PAGE for row in rows)
    return sum(lines) <= _MOST_LINES_KEPT_WHOLE


def split_by_columns(listing: Listing) -> list[Listing]:
    """The table, or runs of its columns that each fit a page.

    Each part starts with the first column, or with row numbers if that does not tell the rows apart.
    """
    if _fits(_columns(listing)):
        return [listing]
    if len({row[0] for row in listing.rows}) < len(listing.rows):
        rows = [[str(number), *row] for number, row in enumerate(listing.rows, start=1)]
        listing = replace(listing, columns=["No.", *listing.columns], rows=rows)
    columns = _columns(listing)
    others = range(1, len(columns))
    for count in others:
        size = math.ceil(len(others) / count)
        groups = [[0, *others[start : start + size]] for start in range(0, len(others), size)]
        if all(_fits([columns[i] for i in group]) for group in groups):
            break
    return [
        replace(
            listing,
            title=listing.title if group is groups[0] else f"{listing.title} (further columns)",
            columns=[listing.columns[i] for i in group],
            rows=[[row[i] for i in group] for row in listing.rows],
            note=listing.note if group is groups[-1] else "",
        )
        for group in groups
    ]


def _columns(listing: Listing) -> list[tuple[str, ...]]:
    return list(zip(listing.columns, *listing.texts, strict=True))


def _fits(columns: Sequence[Sequence[str]]) -> bool:
    """Typst gives all columns that must wrap the same width, which has to hold the longest word."""
    words = (word for column in columns for text in column for word in text.split())
    wrapped = min(max(map(len, words), default=0), LONGEST_WORD)
    widths = (min(max(map(len, column)), wrapped) + _BETWEEN_COLUMNS for column in columns)
    return sum(widths) <= _PAGE
