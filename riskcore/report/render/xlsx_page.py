"""A worksheet that is laid out like a page, in points.

Tables that share a sheet need columns of different widths. So the sheet has a column between each
two edges of any cell, and a cell is merged across those that it covers. Spreadsheets do not fit a
row to a merged cell, so every row's height is set here.
"""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any

import xlsxwriter

from riskcore.report.blocks import Cell
from riskcore.report.charts.lettering import lines_of
from riskcore.report.render.layout import FOOTER

SIZE = 8
PADDING = 4.0  # at each side of a cell, with room for type that a screen rounds up to whole pixels
# LibreOffice's columns are 3% narrower than Excel's, and a picture shrinks with its columns.
_ENLARGED = 1.04
_PICTURE = _ENLARGED - 0.005  # leaves the last column its edge
_PIXELS = _ENLARGED * 96 / 72
_TALLEST_ROW = 390.0  # Excel allows 409, once enlarged
_PAGE = 730 * 96 // 72  # pixels of height, a little less than the margins leave
_LEADING = 1.28
Look = Mapping[str, Any]  # the properties of an XlsxWriter format


@dataclass(frozen=True)
class Placed:
    value: Cell
    left: float
    right: float
    look: Look = field(default_factory=dict)
    rows: int = 1

    @property
    def lines(self) -> list[str]:
        if not isinstance(self.value, str):
            return [""]
        room = self.right - self.left - 2 * PADDING + 1
        # A long text has more lines in which a wider rendering could push a word over.
        room *= 0.95 if len(self.value) > 30 else 1
        return lines_of(self.value, room, self.size, self.look.get("bold", False))

    @property
    def size(self) -> float:
        return self.look.get("font_size", SIZE)

    @property
    def height(self) -> float:
        return len(self.lines) * self.size * _LEADING + 3


class Book:
    def __init__(self, file: io.BytesIO) -> None:
        self.file = xlsxwriter.Workbook(
            file,
            {
                "in_memory": True,
                # Otherwise text such as "=1+1" or an address would become a formula or a link.
                "strings_to_formulas": False,
                "strings_to_urls": False,
                # Columns are measured in digits of this font. At this size a digit is the 7 pixels
                # that XlsxWriter assumes, and so it is in DejaVu Sans, which stands in on Linux.
                "default_format_properties": {"font_name": "Verdana", "font_size": SIZE},
            },
        )
        self._formats: dict[frozenset[tuple[str, Any]], Any] = {}

    def format(self, look: Look) -> Any:
        if (key := frozenset(look.items())) not in self._formats:
            self._formats[key] = self.file.add_format({"text_wrap": True, "valign": "top", **look})
        return self._formats[key]


class Sheet:
    def __init__(self, book: Book, name: str) -> None:
        self._book = book
        self.page = book.file.add_worksheet(name)
        self.page.set_paper(9)  # A4
        self.page.set_margins(0.45, 0.45, 0.6, 0.7)
        self.page.set_footer(f"&L&{SIZE} {FOOTER}&R&{SIZE} &P of &N")
        self.page.set_zoom(125)
        self._cells: list[tuple[int, Placed]] = []
        self._heights: list[float] = []
        self._images: list[tuple[int, float, dict[str, Any]]] = []
        self._kept: set[int] = set()

    def add_row(self, cells: Sequence[Placed] = (), least: float = 0) -> None:
        self._cells += [(len(self._heights), cell) for cell in cells]
        height = max([least, *(cell.height / cell.rows for cell in cells)])
        self._heights.append(min(height, _TALLEST_ROW))

    def add_text(self, cells: Sequence[Placed]) -> None:
        """Adds a row, and runs on into more if its text is taller than a row can be."""
        if all(cell.height <= _TALLEST_ROW for cell in cells):
            self.add_row(cells)
            return
        step = int(_TALLEST_ROW / 2 / (max(cell.size for cell in cells) * _LEADING))
        wrapped = [cell.lines for cell in cells]
        for first in range(0, max(map(len, wrapped)), step):
            row = []
            for cell, lines in zip(cells, wrapped, strict=True):
                is_number = not first and not isinstance(cell.value, str)
                value = cell.value if is_number else "".join(lines[first : first + step])
                row.append(Placed(value, cell.left, cell.right, cell.look))
            self.add_row(row)

    def add_images(self, images: Sequence[tuple[float, bytes, str]], height: float) -> None:
        """Adds images side by side, each with its left edge and its description."""
        for left, content, description in images:
            options = {
                "image_data": io.BytesIO(content),
                "description": description,
                "x_scale": _PICTURE,
                "y_scale": _PICTURE,
            }
            self._images.append((len(self._heights), left, options))
        # A page never breaks inside a row, so one tall row keeps an image whole.
        rows = int(height // _TALLEST_ROW) + 1
        for _ in range(rows):
            self.add_row(least=(height + 4) / rows)

    @contextmanager
    def together(self, with_next: bool = False) -> Iterator[None]:
        """Keeps the rows that are added on one page, if they fit one."""
        first = len(self._heights)
        yield
        self._kept.update(range(first, len(self._heights) - (not with_next)))

    def _breaks(self) -> list[int]:
        runs: list[list[int]] = [[]]
        for row in range(len(self._heights)):
            runs[-1].append(row)
            if row not in self._kept:
                runs.append([])
        heights = [_pixels(height) for height in self._heights]
        breaks, used = [], 0
        for run in runs:
            is_whole = sum(heights[row] for row in run) <= _PAGE
            for rows in [run] if is_whole else [[row] for row in run]:
                needed = sum(heights[row] for row in rows)
                if used + needed > _PAGE:
                    breaks.append(rows[0])
                    used = 0
                used += needed
        return breaks

    def finish(self) -> None:
        ends = {0, *(_pixels(x) for _, cell in self._cells for x in (cell.left, cell.right))}
        # A picture shrinks only with the columns that it crosses whole, so the last one is narrow.
        edges = sorted(ends | ({max(ends) - 14} if self._images else set()))
        column = {edge: index for index, edge in enumerate(edges)}
        for index, (left, right) in enumerate(pairwise(edges)):
            self.page.set_column_pixels(index, index, right - left)
        for row, height in enumerate(self._heights):
            self.page.set_row_pixels(row, _pixels(height))
        for row, cell in self._cells:
            first, last = column[_pixels(cell.left)], column[_pixels(cell.right)] - 1
            look = self._book.format(cell.look)
            if last > first or cell.rows > 1:
                self.page.merge_range(row, first, row + cell.rows - 1, last, "", look)
            if cell.value == "":
                self.page.write_blank(row, first, None, look)
            elif isinstance(cell.value, str):
                self.page.write_string(row, first, cell.value, look)
            else:
                self.page.write_number(row, first, cell.value, look)
        for row, start, options in self._images:
            self.page.insert_image(row, column[_pixels(start)], "chart.png", options)
        if self._images:  # a picture that touched the next column would add it to the page
            self.page.print_area(0, 0, len(self._heights) - 1, len(edges) - 2)
        if self._kept:
            self.page.set_h_pagebreaks(self._breaks())


def side_by_side(
    values: Sequence[Cell], widths: Sequence[float], looks: Sequence[Look]
) -> list[Placed]:
    edges = pairwise(accumulate(widths, initial=0.0))
    return [
        Placed(value, left, right, look)
        for value, (left, right), look in zip(values, edges, looks, strict=True)
    ]


def _pixels(points: float) -> int:
    return round(points * _PIXELS)
