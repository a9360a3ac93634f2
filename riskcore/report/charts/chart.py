"""A chart's data, apart from any drawing library. All of its text is plain text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from textwrap import wrap
from typing import Any, Literal

from numpy.typing import NDArray

from riskcore.models.registry import MODELS, RECALIBRATED

Values = Sequence[float] | NDArray[Any]
Dash = Literal["solid", "dash", "dot", "dashdot"]
Marker = Literal["circle", "square", "diamond", "circle-open"]

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE = "#0072B2"
VERMILION = "#D55E00"
GREEN = "#009E73"
ORANGE = "#E69F00"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
GREY = "#8A8F98"


@dataclass(frozen=True)
class Style:
    """How a series is drawn. The dash and the marker say what the colour says."""

    colour: str = BLUE
    dash: Dash = "solid"
    marker: Marker = "circle"


_MARKERS: tuple[Marker, ...] = ("circle", "square", "diamond", "circle-open")
GUIDE = Style(GREY, "dot")
_DASHES: tuple[Dash, ...] = ("solid", "dash", "dashdot", "dot")


def nth_style(index: int) -> Style:
    return Style((BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY)[index % 6], _DASHES[index % 4])


def model_style(key: str) -> Style:
    """Gives a model the same style everywhere, by its place in the registry."""
    if key.endswith(RECALIBRATED):
        return replace(model_style(key.removesuffix(RECALIBRATED)), dash="solid", marker="diamond")
    place = list(MODELS).index(key if key in MODELS else "published")  # or the existing score
    return replace(nth_style(place), marker=_MARKERS[place % 4])


@dataclass(frozen=True)
class Series:
    """A line, points or bars. `low` and `high` give a band, or each point's interval."""

    kind: Literal["line", "steps", "points", "bars"]
    x: Values
    y: Values
    name: str = ""  # a series with no name stays out of the legend
    style: Style = GUIDE
    low: Values | None = None
    high: Values | None = None
    sideways: bool = False  # whether bars and intervals run along x
    size: float | None = None  # of a line or a marker


DIAGONAL = Series("line", (0, 1), (0, 1), size=1)


def upright(x: float, ends: tuple[float, float]) -> Series:
    """A thin, dotted line that marks one place on the x axis."""
    return Series("line", (x, x), ends, size=1)


@dataclass(frozen=True)
class Box:
    x: float
    y: float
    text: str
    colour: str | None = GREY  # of its outline
    marked: bool = False


@dataclass(frozen=True)
class Axis:
    """An axis's title, scale and range."""

    title: str = ""
    percent: bool = False
    log: bool = False
    limits: tuple[float, float] | None = None
    labels: tuple[str, ...] = ()  # at 0, 1, 2 and so on, in place of numbers
    hidden: bool = False

    @property
    def ticks(self) -> dict[float, str] | None:
        """Each tick's position and label. None leaves them to the drawing library."""
        if self.log and self.limits:
            low, high = self.limits
            narrow = (0.25, 0.33, 0.5, 0.67, 0.8, 1, 1.25, 1.5, 2, 3, 4)
            broad = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100)
            ticks = narrow if high < 8 * low else broad
            return {tick: f"{tick:g}" for tick in ticks if low <= tick <= high}
        return dict(enumerate(self.labels)) or None


@dataclass(frozen=True)
class Chart:
    """A titled figure of series and boxes, which either library can draw."""

    title: str
    caption: str  # how to read it
    x: Axis
    y: Axis
    series: tuple[Series, ...]
    boxes: tuple[Box, ...] = ()
    height: int = 340
    wide: bool = False  # whether it needs the whole width of a page
    outline: tuple[Box, ...] = ()  # the boxes as an indented list, for a narrow screen


def rows_axis(labels: Sequence[str]) -> Axis:
    """An axis with one labelled row for each label, the first at the top."""
    return Axis(limits=(len(labels) - 0.4, -0.6), labels=tuple(labels))


def wrapped(*lines: str, width: int) -> str:
    return "\n".join(part for line in lines for part in wrap(line, width))
