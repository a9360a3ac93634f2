"""A model file's `study.json`: the scorer, and the evidence about it."""

import json
import math
from typing import Annotated, Literal, NotRequired

from pydantic import Field, PlainSerializer, WithJsonSchema

from riskcore.formats.v3.scorer import Encoding, GatePlan, InputSchema, Models, Recalibration
from riskcore.formats.v3.settings import Manuscript, Record, Settings
from riskcore.formats.v3.specified import Inference

# A number that may not be estimable.
Figure = Annotated[
    float,
    Field(allow_inf_nan=True),
    PlainSerializer(lambda number: number if math.isfinite(number) else json.dumps(number)),
    WithJsonSchema({"anyOf": [{"type": "number"}, {"enum": ["NaN", "Infinity", "-Infinity"]}]}),
]
Quartiles = tuple[float, float, float] | None
FollowUp = tuple[float | None, float | None, float | None] | None


class Notice(Record):
    code: str
    column: str | None
    count: int
    values: dict[str, str | int | float | list[str]]


class Provenance(Record):
    file_name: str
    data_digest: str
    simulated: bool
    trained: str
    versions: dict[str, str]


class Profile(Record):
    encoding: Encoding
    shares: list[float]


class Characteristic(Record):
    column: str
    missing: tuple[int, int]
    levels: dict[str, tuple[int, int]]
    quartiles: tuple[Quartiles, Quartiles]
    means: tuple[float | None, float | None]
    overall: NotRequired[Quartiles]


class SampleSize(Record):
    patients: int
    parameters: int
    needed: int
    unsampled: NotRequired[int | None]
    inflation: NotRequired[float]
    for_precision: NotRequired[int | None]


class Competition(Record):
    events: int
    rates: list[float]
    if_censored: list[float]


class Description(Record):
    patients: int
    events: int
    rates: list[float]
    flow: list[Notice]
    other_values: list[str]
    left_out: dict[str, str]
    reading: list[Notice]
    profile: Profile
    characteristics: list[Characteristic]
    sample_size: SampleSize
    findings: list[Notice]
    competition: NotRequired[Competition | None]
    unweighted: NotRequired[list[float]]
    follow_up: NotRequired[FollowUp]


class Estimate(Record):
    value: Figure
    low: Figure
    high: Figure
    reason: str


class Measures(Record):
    auc: Estimate
    brier: Estimate
    scaled_brier: Estimate
    oe_ratio: Estimate
    calibration_intercept: Estimate
    calibration_slope: Estimate
    concordance: Estimate


class Band(Record):
    start: float
    end: float
    patients: int
    events: int
    predicted: Figure
    observed: Figure
    low: Figure
    high: Figure


class CalibrationCurve(Record):
    predicted: list[Figure]
    observed: list[Figure]
    low: list[Figure]
    high: list[Figure]


class Decisions(Record):
    thresholds: list[float]
    flagged: list[float]
    caught: list[float]
    rate: float


class Curves(Record):
    roc: list[float]
    calibration: CalibrationCurve | None
    bands: list[Band]
    histogram: list[float]
    decisions: Decisions
    effective: NotRequired[tuple[float, float] | None]


class Scored(Measures):
    net_benefit: Estimate
    curves: Curves | None
    lacking: NotRequired[int]
    rate: NotRequired[float | None]


class Difference(Record):
    first: str
    second: str
    auc: Estimate
    net_benefit: Estimate


class Performance(Record):
    horizon: float | None
    threshold: float
    patients: int
    events: int
    rate: Figure
    problem: str
    models: dict[str, Scored]
    differences: list[Difference]
    weighted: NotRequired[bool]


class Verdict(Record):
    recommended: str | None
    notices: list[Notice]
    fallback: NotRequired[str | None]


class Part(Record):
    name: str
    performance: Performance


class Breakdown(Record):
    column: str
    parts: list[Part]
    cuts: NotRequired[list[float] | None]


class ScoreComparison(Record):
    column: str
    patients: int
    reversed: bool
    auc: Estimate
    as_risk: Measures | None
    gains: dict[str, Estimate]
    key: NotRequired[Literal["score", "published"]]
    lacking: NotRequired[int]
    performance: NotRequired[Performance | None]


class Size(Record):
    predictors: int
    auc: Estimate
    loss: Estimate


class Selection(Record):
    chosen: list[str]
    forced: list[str]
    candidates: int
    shares: dict[str, float]
    sizes: list[Size]


class Validation(Record):
    folds: int
    repeats: int
    performances: list[Performance]
    verdict: Verdict
    without_missingness: Performance | None
    subgroups: list[Breakdown]
    sites: Breakdown | None
    later_patients: Performance | None
    existing_score: ScoreComparison | None
    recurrence: list[float]
    skipped: list[Notice]
    published: NotRequired[ScoreComparison | None]
    selection: NotRequired[Selection | None]


class NodeSummary(Record):
    whole: Band
    bands: list[Band]
    errors: list[float] | None


class RowCurve(Record):
    row: int
    risk: list[float]
    at_risk: list[int]


class Summaries(Record):
    nodes: list[list[NodeSummary]]
    conflicts: list[list[list[float]] | None]
    row_curves: list[RowCurve]
    inference: NotRequired[Inference | None]
    regression_errors: NotRequired[list[float] | None]
    times: NotRequired[list[float] | None]


class Replay(Record):
    steps: list[int]
    probability: list[float]
    answered: list[float]
    error: list[float]
    close_calls: float
    pauses: int


class Referred(Record):
    column: str
    part: str
    patients: int
    share: float


class Gate(Record):
    plan: GatePlan
    replay: Replay
    by_date: bool
    referred: list[Referred]


class Shift(Record):
    column: str
    before: str
    now: str
    missing_before: float
    missing_now: float
    index: float


class External(Record):
    name: str
    flow: list[Notice]
    performances: list[Performance]
    verdict: Verdict
    shifts: list[Shift]
    warnings: list[Notice]
    before_recalibration: bool
    notes: NotRequired[list[Notice]]
    existing: NotRequired[list[ScoreComparison]]
    events: NotRequired[int | None]
    characteristics: NotRequired[list[Characteristic]]
    follow_up: NotRequired[FollowUp]
    subgroups: NotRequired[list[Breakdown]]
    separate: NotRequired[Literal["", "found", "said"]]


class Answering(Record):
    approved: bool
    referred: float


class Update(Record):
    rates: list[float]
    before: Performance
    after: Performance
    answering_before: dict[str, Answering]
    answering_after: dict[str, Answering]


class Spread(Record):
    moves: list[list[float]]
    rest: list[float]
    reach: tuple[float, float]


class Stability(Record):
    change: float
    crossed: float
    risks: list[float]
    percentiles: list[list[float]]
    crossings: list[float]
    spread: Spread


class Instability(Record):
    refits: int
    failed: int
    threshold: float
    models: dict[str, Stability]


class Pause(Record):
    since: str
    trust: Annotated[float, Field(gt=0, le=1)]
    target: float


class Study(Record):
    key: str
    settings: Settings
    provenance: Provenance
    schema: InputSchema
    models: Models
    recalibration: dict[str, list[Recalibration]]
    recalibrated_on: Notice | None
    update: Update | None
    gates: dict[str, Gate]
    description: Description
    validation: Validation
    summaries: Summaries
    external: list[External]
    instability: NotRequired[Instability | None]
    manuscript: NotRequired[Manuscript]
    pause: NotRequired[Pause | None]
