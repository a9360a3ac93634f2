"""How tables are fitted to an A4 page, in points. Every format follows it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from riskcore.report.blocks import Listing
from riskcore.report.charts.lettering import lines_of, width_of
from riskcore.report.charts.sizing import WIDE
from riskcore.report.grid import Grid, Label, Square

FOOTER = "riskcore: a research tool, not a medical device"
PADDING = 2.5  # at each side of a cell
AFTER_NUMBERS = 4.0  # keeps a right-aligned column clear of the next
_SIZES = (7.5, 7.0)
_SLACK = 1.0  # for kerning and rounding
_LONGEST_WORD = 13  # ems, beyond which a word is broken rather than given a wider column
_MOST_LINES_KEPT_WHOLE = 26
_MOST_LINES_IN_A_ROW = 40


@dataclass(frozen=True)
class Fitted:
    """A table, or some of its columns, at the width of the page."""

    listing: Listing
    size: float  # of its type
    widths: Sequence[float]
    lines: Sequence[int]  # in each row

    @property
    def is_short(self) -> bool:
        """Whether it moves to the next page rather than break."""
        return sum(self.lines) <= _MOST_LINES_KEPT_WHOLE

    def may_split(self, row: int) -> bool:
        """A row that is kept whole is cut off if it is taller than the page."""
        return self.lines[row] > _MOST_LINES_IN_A_ROW


@dataclass(frozen=True)
class Needs:
    """The widths that a column could use."""

    least: float  # breaks no ordinary word
    cells: float  # wraps no cell
    whole: float  # nor the heading


def needs(listing: Listing, size: float, padding: float = PADDING) -> list[Needs]:
    found = []
    for is_numeric, name, *cells in zip(
        listing.numeric, listing.columns, *listing.texts, strict=True
    ):
        around = 2 * padding + AFTER_NUMBERS * is_numeric + _SLACK
        texts = {(cell, cell == "On") for cell in cells}
        if listing.marked is not None:
            texts.add((f"► {cells[listing.marked]}", True))
        words = {(word, bold) for text, bold in {*texts, (name, True)} for word in text.split(" ")}
        word = min(max(width_of(word, size, bold) for word, bold in words), _LONGEST_WORD * size)
        cell = max((width_of(text, size, bold) for text, bold in texts), default=0)
        heading = width_of(name, size, True)
        # The root keeps a long text from becoming a tower of single words.
        least = max(word, min(math.sqrt(max(cell, heading) * size / 2), WIDE / 3))
        widths = (least, max(least, cell), max(least, cell, heading))
        found.append(Needs(*(width + around for width in widths)))
    return found


def shared_out(columns: Sequence[Needs], room: float) -> list[float]:
    """Shares out `room`: to cells before headings, and to short cells before long ones."""
    cells, whole = [each.cells for each in columns], [each.whole for each in columns]
    if sum(whole) <= room:
        return [width * room / sum(whole) for width in whole]
    if sum(cells) <= room:
        share = (room - sum(cells)) / (sum(whole) - sum(cells))
        return [each.cells + share * (each.whole - each.cells) for each in columns]

    def at(level: float) -> list[float]:
        return [min(max(level * math.sqrt(each.cells), each.least), each.cells) for each in columns]

    low, high = 0.0, room
    while high - low > 1e-4:
        middle = (low + high) / 2
        low, high = (middle, high) if sum(at(middle)) <= room else (low, middle)
    return at(low)


def fitted(
    listing: Listing, sizes: Sequence[float] = _SIZES, padding: float = PADDING
) -> list[Fitted]:
    """Sets a table in the first of `sizes` that wraps no cell, or else in the last.

    A table that is still too wide is split by columns. Each part starts with the first column, or
    with row numbers if that column does not tell the rows apart.
    """
    for size in sizes:
        columns = needs(listing, size, padding)
        if sum(each.cells for each in columns) <= WIDE:
            break
    if sum(each.least for each in columns) <= WIDE:
        return [_fit(listing, columns, size, padding)]
    if len({row[0] for row in listing.rows}) < len(listing.rows):
        rows = [[str(number), *row] for number, row in enumerate(listing.rows, start=1)]
        listing = replace(listing, columns=["No.", *listing.columns], rows=rows)
        columns = needs(listing, size, padding)
    groups = _groups(columns)
    return [
        _fit(
            replace(
                listing,
                title=listing.title + (" (further columns)" if group is not groups[0] else ""),
                columns=[listing.columns[i] for i in group],
                rows=[[row[i] for i in group] for row in listing.rows],
                note=listing.note if group is groups[-1] else "",
            ),
            [columns[i] for i in group],
            size,
            padding,
        )
        for group in groups
    ]


def _groups(columns: Sequence[Needs]) -> list[list[int]]:
    """The fewest runs of columns that fit, as even as they can be."""

    def within(room: float) -> list[list[int]]:
        groups = [[0, 1]]
        for index in range(2, len(columns)):
            if sum(columns[i].least for i in [*groups[-1], index]) > room:
                groups.append([0])
            groups[-1].append(index)
        return groups

    fewest = within(WIDE)
    tighter = (within(WIDE * percent / 100) for percent in range(50, 100, 5))
    return next((groups for groups in tighter if len(groups) == len(fewest)), fewest)


def _fit(listing: Listing, columns: Sequence[Needs], size: float, padding: float) -> Fitted:
    widths = shared_out(columns, WIDE)
    lines = [
        max(
            len(lines_of(cell, width - 2 * padding, size))
            for cell, width in zip(row, widths, strict=True)
        )
        for row in listing.texts
    ]
    return Fitted(listing, size, widths, lines)


def grid_widths(grid: Grid, size: float) -> list[float]:
    """The columns of a risk chart: those of row headings no wider than their text, and the squares equal."""
    side = min(cell.x for cell in grid.lines[-1] if isinstance(cell, Square))
    labels = [cell for line in grid.lines for cell in line if isinstance(cell, Label)]
    heads = []
    for x in range(side):
        texts = [each.text for each in labels if each.x == x and each.columns == 1]
        longest = max((width_of(text, size, True) for text in texts), default=0)
        heads.append(min(longest + 4 * PADDING, WIDE / 3 / side))
    squares = grid.width - side
    return [*heads, *[(WIDE - sum(heads)) / squares] * squares]
