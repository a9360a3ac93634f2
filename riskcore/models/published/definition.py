"""What a paper says about its model. Nothing here comes from local patients."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np
import pandas as pd

from riskcore.arrays import Floats
from riskcore.errors import InputError
from riskcore.models.formulas import Source, work_out
from riskcore.preparation.formula import names_in, parse, with_names
from riskcore.sources.normalisation import name_key, tidy
from riskcore.sources.units import in_unit
from riskcore.stats.links import LEAST_RISK, to_risk
from riskcore.stats.outcome import Horizon
from riskcore.text import number_text, quoted, span_text

Kind = Literal["logistic", "cox", "points"]

_SAME_HORIZON = 0.015  # so that 1,825 days are 5 years, and 30 days a month


@dataclass(frozen=True)
class Described:
    """What the paper says about one input."""

    label: str = ""
    unit: str = ""
    levels: tuple[str, ...] = ()  # all that it can take; any other value is then doubted
    range: tuple[float, float] | None = None


@dataclass(frozen=True)
class Totals:
    """A line of a points score's table. None is an open end."""

    least: float | None
    most: float | None
    risks: tuple[float, ...]  # one a horizon

    @property
    def ends(self) -> tuple[float, float]:
        least = -math.inf if self.least is None else self.least
        return least, math.inf if self.most is None else self.most

    def __str__(self) -> str:
        least, most = map(number_text, self.ends)
        if self.least is None or self.most is None:
            return f"{most} or less" if self.least is None else f"{least} or more"
        return least if least == most else f"{least} to {most}"


@dataclass(frozen=True)
class Example:
    """A worked example. Its risk is at the first horizon, and kept as printed for its precision."""

    values: dict[str, float | str]
    risk: str


@dataclass(frozen=True)
class Definition:
    name: str
    kind: Kind
    equation: str
    horizons: tuple[float, ...] = ()
    time_unit: str = ""
    baseline_survival: tuple[float, ...] = ()  # one a horizon, where the equation gives 0
    risks: tuple[Totals, ...] = ()
    inputs: dict[str, Described] = field(default_factory=dict)
    example: Example | None = None
    source: str = ""

    def __post_init__(self) -> None:
        if not tidy(self.name):
            raise InputError("Give the model a name.")
        if not all(horizon > 0 for horizon in self.horizons):
            raise InputError("A horizon must be above zero.")
        self._check_equation()
        self._check_baseline()
        self._check_table()

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return names_in(self.equation)

    @cached_property
    def named_levels(self) -> dict[str, tuple[str, ...]]:
        """For each column that the equation compares with a text, those texts."""
        found: dict[str, dict[str, None]] = {}
        for node in parse(self.equation).walk():
            parts = {part.kind: part.word for part in node.parts}
            if node.word == "comparison" and parts.keys() == {"name", "text"}:
                found.setdefault(parts["name"], {})[tidy(parts["text"])] = None
        return {name: tuple(texts) for name, texts in found.items()}

    def described(self, name: str) -> Described:
        """What the paper says of an input."""
        return self.inputs.get(name, Described())

    @cached_property
    def sources(self) -> tuple[Source, ...]:
        """The columns as the equation itself shows them: a category if it is compared with a text."""
        levels = {n: self.described(n).levels or named for n, named in self.named_levels.items()}
        return tuple(Source(name, levels.get(name)) for name in self.columns)

    def with_names(self, new_name: Callable[[str], str]) -> "Definition":
        example = self.example
        if example:
            example = replace(example, values={new_name(n): x for n, x in example.values.items()})
        inputs = {new_name(name): each for name, each in self.inputs.items()}
        equation = with_names(self.equation, new_name)
        return replace(self, equation=equation, inputs=inputs, example=example)

    def is_same_model(self, other: "Definition") -> bool:
        """Whether both give the same risks, whatever their names and the case of their inputs."""
        one, two = (with_names(each.equation, name_key).replace(" ", "") for each in (self, other))
        same_baseline = self.baseline_survival == other.baseline_survival
        return one == two and same_baseline and self.risks == other.risks

    def in_unit(self, unit: str) -> "Definition":
        """The same model, with its horizons in another unit of time. An unstated unit is left alone."""
        scale = in_unit(1, self.time_unit, unit) if unit and self.time_unit else 1.0
        if scale is None:
            raise InputError(f"“{self.name}” counts time in {self.time_unit}, and not in {unit}.")
        horizons = tuple(horizon * scale for horizon in self.horizons)
        return replace(self, horizons=horizons, time_unit=unit or self.time_unit)

    def places_of(self, horizons: tuple[Horizon, ...]) -> tuple[int, ...]:
        """Finds which of its risks answers each horizon. A lone risk suits a side that states no time."""
        if len(horizons) == 1 and len(self.horizons) <= (horizons[0] is None):
            return (0,)
        nearest = [
            (min(self.horizons, key=lambda own: abs(own - horizon)), horizon)
            for horizon in filter(None, horizons if self.horizons else ())
        ]
        if not nearest or not all(math.isclose(*pair, rel_tol=_SAME_HORIZON) for pair in nearest):
            own, asked = (
                " and ".join(span_text(each, self.time_unit) for each in times if each)
                for times in (self.horizons, horizons)
            )
            raise InputError(
                f"“{self.name}” gives {f'risks by {own}' if own else 'one risk, with no horizon'}, but "
                f"the question asks for {f'risks by {asked}' if asked else 'a yes/no outcome'}. "
                "Make their horizons, and the unit of time, agree."
            )
        return tuple(self.horizons.index(own) for own, _ in nearest)

    def risks_of(self, score: Floats) -> Floats:
        """One column for each of its own horizons. NaN stays NaN, as does a total with no line."""
        if self.kind == "logistic":
            return to_risk("logistic", score[:, None])
        if self.kind == "cox":
            return to_risk("cox", score[:, None] + np.log(-np.log(self.baseline_survival)))
        risks = np.full((len(score), len(self.risks[0].risks)), np.nan)
        for line in self.risks:
            risks[(line.ends[0] <= score) & (score <= line.ends[1])] = line.risks
        return risks.clip(LEAST_RISK, 1 - LEAST_RISK)

    def _check_equation(self) -> None:
        if not self.columns:
            raise InputError("The equation names no input. Write one as in -6 + 0.05 * age.")
        if len(set(map(name_key, self.columns))) < len(self.columns):
            raise InputError("The equation spells one input in two ways. Keep one spelling.")
        calls = {node.word for node in parse(self.equation).walk() if node.kind == "call"}
        if refused := calls & {"days", "years", "part"}:
            raise InputError(
                f"A published equation takes numbers and categories, so it cannot use {min(refused)}(). "
                "Name a column that holds the number itself."
            )
        self._check_categories()
        if spare := [name for name in self.inputs if name not in self.columns]:
            raise InputError(f"The equation has no input “{spare[0]}”: {quoted(self.columns)}.")
        for name, each in self.inputs.items():
            self._check_described(name, each)
        nobody = pd.DataFrame(np.nan, [0], list(self.columns))
        if work_out(self.equation, nobody, self.sources).kind != "number":
            raise InputError("The equation must give a number.")

    def _check_categories(self) -> None:
        """A lone level such as F would otherwise pass for a yes or a no."""
        for node in parse(self.equation).walk():
            compares = node.word == "comparison" and any(p.kind == "text" for p in node.parts)
            names = {part.word for part in node.parts if part.kind == "name"}
            both = names & self.named_levels.keys()
            if both and not compares and node.word != "missing":
                raise InputError(
                    f"The equation compares “{min(both)}” with a text, so it is not a number. "
                    "Compare it with a text everywhere."
                )

    def _check_described(self, name: str, each: Described) -> None:
        if each.range and not each.range[0] < each.range[1]:
            raise InputError(f"The range of “{name}” must run from a lower value to a higher one.")
        named = self.named_levels.get(name)
        if named and each.levels and (unlisted := set(named) - set(each.levels)):
            raise InputError(
                f"The equation asks whether “{name}” is “{min(unlisted)}”, which is not among its "
                f"levels: {quoted(each.levels)}."
            )
        if not named and pd.to_numeric(pd.Series(each.levels), errors="coerce").isna().any():
            raise InputError(
                f"The equation takes “{name}” as a number, but its levels are words. Compare it with "
                f"one, as in ({name} = '{each.levels[-1]}')."
            )

    def _check_baseline(self) -> None:
        baseline = self.baseline_survival
        if self.kind != "cox":
            if baseline:
                raise InputError("Only a Cox model has a baseline survival.")
            if self.kind == "logistic" and len(self.horizons) > 1:
                raise InputError("A logistic model gives one risk, so give it one horizon at most.")
            return
        if not baseline or len(baseline) != len(self.horizons):
            raise InputError("A Cox model needs a horizon, and its baseline survival at each one.")
        if not all(0 < each < 1 for each in baseline):
            raise InputError("A baseline survival must lie between 0 and 1. For 92%, give 0.92.")
        if _falls(self.horizons, tuple(1 - each for each in baseline)):
            raise InputError(
                "The baseline survival rises with time. Give survival, not risk or hazard."
            )

    def _check_table(self) -> None:
        if (self.kind == "points") != bool(self.risks):
            raise InputError("A points score, and no other kind, needs a table from total to risk.")
        for line in self.risks:
            if line.ends[0] > line.ends[1] or line.least is line.most is None:
                raise InputError(f"The totals “{line}” must run from the lower to the higher.")
            if len(line.risks) != max(len(self.horizons), 1):
                raise InputError(f"Give the total {line} one risk for each horizon.")
            if not all(0 <= risk <= 1 for risk in line.risks):
                raise InputError(
                    f"The risk for the total {line} is not between 0 and 1. For 12%, give 0.12 or “12%”."
                )
            if _falls(self.horizons, line.risks):
                raise InputError(
                    f"The risk for the total {line} falls with time. Give risk, not survival."
                )
        for lower, upper in pairwise(sorted(self.risks, key=lambda line: line.ends)):
            if lower.ends[1] >= upper.ends[0]:
                raise InputError(f"The totals “{lower}” and “{upper}” overlap. Give each one risk.")


def _falls(horizons: tuple[float, ...], risks: tuple[float, ...]) -> bool:
    return any(b < a for (_, a), (_, b) in pairwise(sorted(zip(horizons, risks, strict=False))))
