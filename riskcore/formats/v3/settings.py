"""The settings file, and a project's mapping and manuscript. A field that is left out takes its default."""

from typing import Literal, NotRequired

from pydantic import ConfigDict, with_config
from typing_extensions import TypedDict

from riskcore.formats.v3.published import PublishedOptions
from riskcore.formats.v3.record import Record as Record
from riskcore.formats.v3.specified import SpecifiedOptions


class ColumnOptions(Record, total=False):
    kind: Literal["number", "flag", "category", "date", "text"] | None
    label: str
    unit: str
    missing: list[str]
    blank_as: str | None
    day_first: bool | None
    merge: dict[str, str]
    codes: dict[str, str]
    corrections: dict[str, str]
    confirmed: list[str]


class Reading(Record, total=False):
    encoding: str | None
    separator: str | None
    decimal: str | None
    header_row: int | None
    sheet: str | None
    missing: list[str]
    columns: dict[str, ColumnOptions]
    rename: dict[str, str]
    day_first: bool | None


class Condition(Record):
    column: str
    operator: Literal[
        ">=",
        ">",
        "<=",
        "<",
        "==",
        "!=",
        "missing",
        "recorded",
        ">= or missing",
        "> or missing",
        "<= or missing",
        "< or missing",
        "== or missing",
        "!= or missing",
    ]
    value: NotRequired[float | str | None]


class FollowUp(Record):
    start: str
    end: str
    last_contact: NotRequired[str | None]


class Derive(Record):
    name: str
    formula: str
    unit: NotRequired[str]


class Visits(Record):
    time: NotRequired[str | None]
    at: float | Literal["first", "last"]
    origin: NotRequired[str | None]
    outcome: NotRequired[Literal["patient", "row"] | None]


class Join(Record):
    table: str
    key: str
    main_key: NotRequired[str | None]


class Timed(Join, total=False):
    time: str | None
    origin: str | None
    since: float | None
    until: float | None
    time_unit: str
    prefix: str


class Records(Timed, total=False):
    name: str | None
    value: str | list[str]
    unit: str | None
    summaries: list[Literal["first", "last", "min", "max", "mean", "count"]]
    names: list[str]
    limits: dict[str, tuple[float, float]]


class Codes(Timed):
    code: str
    groups: NotRequired[dict[str, list[str]]]
    characters: NotRequired[int | None]


class Preparation(Record, total=False):
    follow_up: FollowUp | None
    keep: list[Condition]
    derive: list[Derive]
    visits: Visits | None
    joins: list[Join]
    records: list[Records]
    codes: list[Codes]
    tables: dict[str, Reading]


class Question(Record, total=False):
    outcome: str
    events: list[str]
    event_name: str
    time: str | None
    time_unit: str
    horizons: list[float]
    exclude: list[str]
    include: list[str]
    patient: str | None
    site: str | None
    date: str | None
    score: str | None
    subgroups: list[str]
    threshold: float | None
    competing: list[str]
    competing_name: str
    preventable: bool | None
    prevalence: float | None
    weight: str | None
    no_events: list[str]
    unknown: list[str]
    earlier_outcomes: list[str]


class Statement(Record):
    doubt: str
    answer: str
    column: NotRequired[str | None]
    about: NotRequired[str]


class ToPsOptions(Record, total=False):
    method: Literal["refined", "published"]
    n_trees: int
    boosting: bool
    loss: Literal["log_loss", "auc"]
    max_depth: int


class Module(Record):
    name: str
    conditions: list[Condition]


class ModularOptions(Record, total=False):
    method: Literal["refined", "published"]
    modules: list[Module]
    discover: bool
    max_modules: int


class PointsOptions(Record, total=False):
    wanted: bool
    max_items: int


@with_config(ConfigDict(extra="allow"))  # a further model's options are checked by its own type
class Options(TypedDict, total=False):
    tops: ToPsOptions
    modular: ModularOptions
    specified: SpecifiedOptions
    points: PointsOptions
    published: PublishedOptions


class Settings(Record, total=False):
    format: Literal[3]
    reading: Reading
    preparation: Preparation
    question: Question
    options: Options
    module_names: list[Module]
    edited_after_results: bool
    learn_missing: bool
    missingness_confirmed: bool
    folds: int
    repeats: int | None
    chosen: str | None
    gate_target: float | None
    seed: int
    max_predictors: int | None
    forced: list[str]
    answers: list[Statement]


class FileMapping(Record, total=False):
    columns: dict[str, str]
    levels: dict[str, dict[str, str]]


class Expected(Record, total=False):
    auc: float | None
    r2: float | None


class Manuscript(Record, total=False):
    texts: dict[str, str]
    hide_below: int
    expected: Expected
