"""An exported project's `project.json`."""

from typing import Literal, NotRequired

from riskcore.formats.v3.settings import FileMapping, Manuscript, Record, Settings

Kind = Literal["adopted", "paused", "held", "resumed"]
Cause = Literal[
    "outcomes",
    "new_risks",
    "override",
    "choices",
    "correction",
    "lost_entries",
    "model_file",
    "unjudged",
]


class Version(Record):
    number: int
    key: str
    label: str
    created: str
    model: str
    data: str | None
    held_out: str | None
    recalibrated_on: str | None
    family: str
    question: str


class Export(Record):
    format: Literal[3]
    name: str
    settings: Settings
    mapping: FileMapping
    manuscript: NotRequired[Manuscript]
    data: str | None
    current: int | None
    uploads: list[tuple[str, str, bool]]
    versions: list[Version]
    records: list[tuple[str, str, str, str, str, float | None, str, str, str, int, str]]
    outcomes: list[tuple[str, str, int, float | None, str]]
    changes: list[tuple[str, str, str, int, Kind, Cause, float, float, str | None, str]]
