"""A published model: the file that defines one, and its definition as settings and models store it."""

from typing import Literal, NotRequired

from riskcore.formats.v3.record import Record


class Described(Record, total=False):
    label: str
    unit: str
    levels: list[str]
    range: tuple[float, float] | None


class Totals(Record):
    least: float | None
    most: float | None
    risks: list[float]


class Example(Record):
    values: dict[str, float | str]
    risk: str


class Definition(Record):
    name: str
    kind: Literal["logistic", "cox", "points"]
    equation: str
    horizons: NotRequired[list[float]]
    time_unit: NotRequired[str]
    baseline_survival: NotRequired[list[float]]
    risks: NotRequired[list[Totals]]
    inputs: NotRequired[dict[str, Described]]
    example: NotRequired[Example | None]
    source: NotRequired[str]


class PublishedOptions(Record, total=False):
    definition: Definition | None


class Source(Record):
    name: str
    levels: list[str] | None


class Published(Record):
    definition: Definition
    sources: list[Source]
    places: list[int]
