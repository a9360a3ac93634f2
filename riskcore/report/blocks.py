"""The content model. Every string in it is plain text, and each renderer keeps it so."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from riskcore.report.charts.chart import Chart
from riskcore.report.grid import Grid
from riskcore.stats.rounding import Few

Tone = Literal["plain", "lead", "title", "small", "note", "warning"]
Cell = str | int | float
WITHHELD = "withheld"  # a figure that would give a hidden count away


@dataclass(frozen=True)
class Text:
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Items:
    items: Sequence[str]
    tone: Tone = "plain"


@dataclass(frozen=True)
class Listing:
    """Rows and columns to be shown. A table of patients is a `Table`."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    marked: int | None = None  # a row to draw the eye to

    def __post_init__(self) -> None:
        """Makes a hidden count text, or a spreadsheet would show the number that stands for it."""
        rows = [[str(cell) if isinstance(cell, Few) else cell for cell in row] for row in self.rows]
        object.__setattr__(self, "rows", rows)

    @property
    def texts(self) -> list[list[str]]:
        return [
            [f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row]
            for row in self.rows
        ]

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it is aligned to the right."""
        return [
            any(not isinstance(row[i], str) for row in self.rows) for i in range(len(self.columns))
        ]


Block = Text | Heading | Items | Listing | Chart | Grid


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    new_page: bool = False
    sheet: str = ""  # of a workbook, if it shares one with its neighbours


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    sections: Sequence[Section]


def headed(title: str, blocks: Sequence[Block]) -> list[Block]:
    """Puts a heading above blocks, if there are any."""
    return [Heading(title), *blocks] if blocks else []


def without_charts(blocks: Iterable[Block]) -> list[Block]:
    """Keeps the words and the tables."""
    return [block for block in blocks if not isinstance(block, Chart)]


def in_rows(blocks: Sequence[Block]) -> list[list[Block]]:
    """Lays blocks out: two narrow charts in succession share a row, and an empty list is dropped."""
    rows: list[list[Block]] = []
    for block in blocks:
        if is_narrow(block) and rows and len(rows[-1]) == 1 and is_narrow(rows[-1][0]):
            rows[-1].append(block)
        elif not isinstance(block, Items) or block.items:
            rows.append([block])
    return rows


def is_narrow(block: Block) -> bool:
    return isinstance(block, Chart) and not block.wide


def percent(share: float) -> str:
    """Writes a share as a percentage, with a decimal only near 0 and 100.

    >>> percent(0.1234), percent(0.01234), percent(0.0001), percent(0)
    ('12%', '1.2%', '<0.1%', '0%')
    """
    if math.isnan(share):
        return "not estimable"
    if 0 < share < 0.0005 or 0.9995 <= share < 1 - 1e-12:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.0995 or 0.99 < share < 1 - 1e-12 else f"{share:z.0%}"


def with_interval(share: float, low: float, high: float) -> str:
    """Writes a share and its interval as percentages."""
    if math.isnan(share):
        return percent(share)
    return f"{percent(share)} ({percent(low)} to {percent(high)})"


def count_with_share(count: int, whole: int) -> str:
    if isinstance(count, Few) or isinstance(whole, Few) or whole <= 0:
        return f"{count:,}"
    return f"{count:,} ({percent(min(count / whole, 1))})"


def in_people(*risks: float) -> list[str]:
    """Writes risks out of one number of people, so that they can be compared.

    >>> in_people(0.12), in_people(0.004, 0.16), in_people(0.0001)
    (['12 in 100'], ['4 in 1,000', '160 in 1,000'], ['fewer than 1 in 1,000'])
    """
    whole = 1000 if min(risks) < 0.0095 else 100
    words = {0: "fewer than 1", whole: f"more than {whole - 1}"}
    counts = (round(whole * risk) for risk in risks)
    return [f"{words.get(count, count)} in {whole:,}" for count in counts]


def sentence(text: str) -> str:
    """Puts a capital at the start."""
    return text[:1].upper() + text[1:]


def risk_in_words(risk: float, threshold: float) -> str:
    """Adds a digit where rounding would put a risk on the other side of the threshold.

    >>> risk_in_words(0.148, 0.15), risk_in_words(0.14996, 0.15), risk_in_words(0.152, 0.15)
    ('14.8%', '14.9%', '15%')
    """
    if math.isnan(risk):
        return WITHHELD
    usual = percent(risk)
    if usual[0] in "<>" or (float(usual[:-1]) >= round(100 * threshold, 9)) == (risk >= threshold):
        return usual
    return f"{(math.ceil if risk >= threshold else math.floor)(1000 * risk) / 10:.1f}%"


def said_in(blocks: Sequence[Block]) -> str:
    """The sentences among some blocks, as one paragraph."""
    return " ".join(each.text for each in blocks if isinstance(each, Text))
