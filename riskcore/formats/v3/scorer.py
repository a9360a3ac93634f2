"""The parts of a model file that give risks: the input schema and the fitted models."""

from typing import Literal, NotRequired

from pydantic import ConfigDict, with_config
from typing_extensions import TypedDict

from riskcore.formats.v3.published import Published
from riskcore.formats.v3.settings import Condition, Module, Record
from riskcore.formats.v3.specified import Specified

Learner = Literal["linear", "logistic", "cox", "additive"]


class Input(Record):
    name: str
    kind: Literal["number", "category", "date", "text"]
    label: str
    missing: list[str]
    blank_as: str | None
    merge: dict[str, str]
    levels: list[str]
    codes: dict[str, str]
    unit: str
    decimal: Literal[".", ","]
    usual: tuple[float, float] | None
    plausible: tuple[float, float] | None
    grades: list[float]
    day_first: bool | None
    pooled: bool
    learnt_missing: bool
    typical: NotRequired[float | str | None]
    untrained: NotRequired[bool]
    open: NotRequired[bool]
    thousandths: NotRequired[bool]
    grouped: NotRequired[bool]
    presumed: NotRequired[list[str]]


class Joined(Record):
    headings: list[str]
    items: list[str]
    worded: list[str]
    common: list[str]
    missing: list[str]
    time_unit: str
    day_first: bool | None
    presumed: NotRequired[list[tuple[str, float]]]
    others: NotRequired[list[str]]


class InputSchema(Record):
    inputs: dict[str, Input]
    aliases: dict[str, str]
    joined: NotRequired[list[Joined]]


class Number(Record):
    kind: Literal["number"]
    name: str
    knots: list[float]
    typical: float
    has_missing: bool
    is_flag: bool


class Category(Record):
    kind: Literal["category"]
    name: str
    levels: list[str]
    typical: str | None
    has_missing: bool


class Encoding(Record):
    predictors: list[Number | Category]


class Node(Record):
    parent: int | None
    condition: Condition | None
    met: bool
    learner: Learner
    trained_on: int
    slot_scores: list[float]
    weights: list[float]


class Booster(Record):
    inputs: list[float]
    baseline: float
    roots: list[int]
    feature: list[int]
    threshold: list[float]
    left: list[int]
    right: list[int]
    value: list[float]


class Tree(Record):
    nodes: list[Node]
    booster: Booster | None
    booster_weight: float
    flexibility: NotRequired[float | None]


class ToPs(Record):
    encoding: Encoding
    horizons: list[float | None]
    trees: list[list[Tree]]
    tilts: NotRequired[list[float]]


class ModuleFunction(Record):
    module: Module
    output: list[bool]
    patients: list[float]
    supported: list[bool]
    solver: Literal["exact cut", "seeded search", "likelihood"]


class Rows(Record):
    outputs: list[list[bool]]
    patients: list[float]
    known: list[float]
    events: list[list[float]]
    risk: list[list[float]]
    low: list[list[float]]
    high: list[list[float]]
    cohort_risk: list[float]


class Modular(Record):
    horizons: list[float | None]
    functions: list[ModuleFunction]
    rows: Rows


class Baseline(Record):
    log_hazards: list[tuple[float, float]]
    ends: list[int]


class CompetingModel(Record):
    slot_scores: list[float]
    baseline: Baseline


class Regression(Record):
    encoding: Encoding
    learner: Learner
    slot_scores: list[float]
    shifts: list[float]
    competing: NotRequired[CompetingModel | None]


class Item(Record):
    condition: Condition
    points: int


class Points(Record):
    horizons: list[float | None]
    items: list[Item]
    risk: list[list[float]]
    patients: list[float]


@with_config(ConfigDict(extra="allow"))  # a further model is checked by its own type
class Models(TypedDict, total=False):
    tops: ToPs
    modular: Modular
    regression: Regression
    specified: Specified
    points: Points
    published: Published


class Recalibration(Record):
    intercept: float
    slope: float
    link: Literal["logit", "cloglog"]


class Cut(Record):
    confidence: float
    answered: float
    answered_of_flagged: float
    error: float
    simple_rule_error: float


class GatePlan(Record):
    threshold: float
    error: float
    flag_nobody_error: float
    flag_everybody_error: float
    approved: bool
    cuts: list[Cut]
    chosen_target: float | None
    patients_to_approve: int | None
    failed_later: NotRequired[bool]
