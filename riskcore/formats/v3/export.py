"""An exported project's `project.json`."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from riskcore.gate.states import Cause, Kind
from riskcore.inputs.schema import FileMapping
from riskcore.study.manuscript import Manuscript
from riskcore.study.settings import Settings


class VersionRecord(TypedDict):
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


class Export(TypedDict):
    format: Literal[3]
    name: str
    settings: Settings
    mapping: FileMapping
    manuscript: NotRequired[Manuscript]
    data: str | None
    current: int | None
    uploads: list[tuple[str, str, bool]]
    versions: list[VersionRecord]
    records: list[tuple[str, str, str, str, str, float | None, str, str, str, int, str, float]]
    outcomes: list[tuple[str, str, int, float | None, str, float]]
    changes: list[tuple[str, str, str, int, Kind, Cause, float, float, str | None, str]]
