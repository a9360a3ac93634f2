"""The user's own regression: its options, the fitted model, and what is reported of it."""

from typing import Literal

from riskcore.formats.v3.record import Record


class SpecifiedOptions(Record, total=False):
    terms: str
    references: dict[str, str]


class TermSource(Record):
    name: str
    levels: list[str] | None


class Variable(Record):
    text: str
    formula: str
    kind: Literal["number", "spline", "levels"]
    typical: float
    knots: list[float]
    levels: list[str]
    has_other: bool
    reference: int
    of_numbers: bool


class TermRecord(Record):
    variables: list[int]
    columns: list[list[int]]


class Blueprint(Record):
    sources: list[TermSource]
    stand_ins: list[float | str | None]
    variables: list[Variable]
    terms: list[TermRecord]


class Equation(Record):
    intercept: float
    coefficients: list[float]


# This and TermNotice repeat records of `scorer` and `study`, which import this module.
class BothBaselines(Record):
    log_hazards: list[tuple[float, float]]
    ends: list[int]


class CompetingEquation(Record):
    equation: Equation
    baseline: BothBaselines


class Specified(Record):
    blueprint: Blueprint
    learner: Literal["logistic", "cox"]
    equation: Equation
    log_hazards: list[float]
    competing: CompetingEquation | None
    imputations: int


class Ratio(Record):
    value: float | None
    low: float | None
    high: float | None
    p: float | None
    reason: Literal["", "separated", "collinear", "constant", "too_few", "scale"]


class Coefficient(Record):
    term: str
    adjusted: Ratio
    unadjusted: Ratio
    complete_case: Ratio | None


class ChiSquare(Record):
    statistic: float
    freedom: int
    p: float


class TermTests(Record):
    term: str
    joint: ChiSquare | None
    proportional: ChiSquare | None


class SplineCurve(Record):
    variable: int
    values: list[float]
    ratio: list[float]
    low: list[float]
    high: list[float]


class TermNotice(Record):
    code: str
    column: str | None
    count: int
    values: dict[str, str | int | float | list[str]]


class Inference(Record):
    coefficients: list[Coefficient]
    terms: list[TermTests]
    proportional: ChiSquare | None
    curves: list[SplineCurve]
    patients: int
    events: int
    complete_cases: int
    imputations: int
    weighted: bool
    clustered: bool
    digits: int
    notices: list[TermNotice]
