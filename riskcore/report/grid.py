"""The content of a risk chart: a grid of coloured squares, with each module's checklist beside it."""

from collections.abc import Sequence
from dataclasses import dataclass

# From well below the threshold to far above it. Each has its fill, and the colour of text on that.
SHADES = (
    ("#A6CEE8", "#10202B"),
    ("#E0F0F7", "#10202B"),
    ("#FEE090", "#2B2000"),
    ("#FC9A62", "#2B1200"),
    ("#B2182B", "#FFFFFF"),
    # From low to high, for risks that no threshold applies to.
    ("#F7F7F7", "#10202B"),
    ("#E1E3E6", "#10202B"),
    ("#C4C8CE", "#10202B"),
    ("#A0A6B0", "#10202B"),
    ("#555C68", "#FFFFFF"),
)
FIRST_GREY = 5


@dataclass(frozen=True)
class Label:
    """A heading of the grid's rows or columns."""

    x: int
    y: int
    text: str
    is_on: bool = False
    columns: int = 1
    rows: int = 1


@dataclass(frozen=True)
class Square:
    """A row of the risk table. One that cannot occur has no `risk`."""

    x: int
    y: int
    risk: str = ""
    details: Sequence[str] = ()
    shade: int = 0
    reaches_threshold: bool = False
    is_thin: bool = False
    is_marked: bool = False
    summary: str = ""  # for a screen reader, and a pointer


@dataclass(frozen=True)
class ChecklistItem:
    """A line of a checklist: a condition to tick, or a heading above some."""

    depth: int
    text: str
    is_heading: bool = False
    is_ticked: bool = False


@dataclass(frozen=True)
class Checklist:
    """The conditions that turn one module on."""

    title: str
    lead: str  # such as "On if any of"
    items: Sequence[ChecklistItem]
    state: str = ""  # for one patient: "on" or "off"


@dataclass(frozen=True)
class Grid:
    """A risk chart: its headings and squares line by line, its legend and its checklists."""

    title: str
    lines: Sequence[Sequence[Label | Square]]
    legend: Sequence[tuple[int, str]]  # a shade, and its range of risks
    notes: Sequence[str]
    checklists: Sequence[Checklist] = ()

    @property
    def width(self) -> int:
        """The number of columns, with those of the row headings."""
        return max(cell.x for line in self.lines for cell in line) + 1
