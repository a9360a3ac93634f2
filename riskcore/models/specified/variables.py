"""What is learnt about each column and formula of the terms, and replayed on new patients."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Floats, Ints
from riskcore.errors import InputError
from riskcore.inputs.levels import Levels
from riskcore.inputs.values import as_levels, as_numbers, holds_numbers, level_positions
from riskcore.models.formulas import Source, work_out
from riskcore.models.specified.terms import Factor
from riskcore.preparation.formula import as_name, as_text, names_in, parse
from riskcore.stats.percentiles import FEWEST_PATIENTS, Percentiles
from riskcore.stats.splines import knots_for, restricted_cubic
from riskcore.text import counted, number_text

if TYPE_CHECKING:  # scoring does without
    from riskcore.models.sample import Sample

OTHER_LEVELS = "other levels"


def patients_by(codes: Ints, size: int, sample: "Sample") -> Floats:
    """How many patients have each code, however many rows they have. A code of −1 is not counted."""
    known = codes >= 0
    if sample.groups is None:
        return np.bincount(codes[known], sample.count[known], size).astype(float)
    pairs = np.unique(sample.groups[known] * size + codes[known])
    return np.bincount(pairs % max(size, 1), minlength=size).astype(float)


def common_levels(column: pd.Series, sample: "Sample") -> dict[str, float]:
    """The levels that may be stored, in their natural order, each with its weight in the population."""
    codes, levels = as_levels(column)
    patients = patients_by(codes, len(levels), sample)
    sizes = np.bincount(codes + 1, sample.count * sample.outcome.share, len(levels) + 1)[1:]
    return {levels[i]: float(sizes[i]) for i in np.flatnonzero(patients >= FEWEST_PATIENTS)}


def median_of(values: Floats, sample: "Sample") -> float:
    known = ~np.isnan(values)
    weight = sample.count * sample.outcome.share
    return Percentiles(values[known], weight[known]).median() if known.any() else 0.0


def column_of(formula: str) -> str | None:
    """The column that a formula is, if it is no more than that."""
    node = parse(formula)
    return node.word if node.kind == "name" else None


def worked_out(
    formula: str, frame: pd.DataFrame, sources: Sequence[Source]
) -> tuple[pd.Series, Bools]:
    """A formula's values, and the rows where it has none for another reason than a missing input."""
    if name := column_of(formula):
        return frame[name], np.zeros(len(frame), dtype=bool)
    read = [source for source in sources if source.name in names_in(formula)]
    result = work_out(formula, frame, read)
    given = ~np.any([gaps(frame[source.name], source) for source in read], axis=0)
    undefined = result.marked.get("undefined", False) | (given & result.values.isna().to_numpy())
    return result.values, undefined


def gaps(column: pd.Series, source: Source) -> Bools:
    return np.isnan(as_numbers(column)) if source.levels is None else as_levels(column)[0] < 0


@dataclass(frozen=True)
class Variable:
    """A factor of the terms. Its value is a number, or a position among its levels."""

    text: str  # as it was typed
    formula: str
    kind: Literal["number", "spline", "levels"]
    typical: float  # the value that stands in where there is none
    knots: tuple[float, ...] = ()
    levels: tuple[str, ...] = ()
    has_other: bool = False  # whether rare and unseen levels have the position after these
    reference: int = 0
    of_numbers: bool = False  # whether the levels are a number's values

    def __post_init__(self) -> None:
        parse(self.formula)
        if (self.kind == "spline") != (len(self.knots) >= 3) or (np.diff(self.knots) <= 0).any():
            raise ValueError("a spline needs three or more rising knots")
        positions = range(self.width)
        are_levels = self.typical in positions and self.reference in positions
        if self.kind == "levels" and not are_levels:
            raise ValueError("the typical or the reference level is not a level")

    @classmethod
    def fit(
        cls,
        factor: Factor,
        frame: pd.DataFrame,
        sources: Sequence[Source],
        sample: "Sample",
        reference: str | None,
    ) -> "Variable":
        formula = factor.formula
        try:
            column, undefined = worked_out(formula, frame, sources)
            if factor.shape == "spline" and not holds_numbers(column):
                formula = f"(0 + ({formula}))"  # takes levels that are numbers, and refuses others
                column, undefined = _as_numbers(formula, frame, sources)
        except InputError as error:
            raise InputError(f"The term “{factor.text}” cannot be worked out. {error}") from None
        if undefined.any():
            raise InputError(
                f"The term “{factor.text}” has no value in {counted(undefined.sum(), 'row')}, as with "
                "ln(0), a division by zero, or a result of <10 set against 5. Change the term, such "
                "as to ln(x + 1), or say that those values mean missing."
            )
        if factor.shape == "category" or not holds_numbers(column):
            return cls._of_levels(factor, column, sample, reference)
        values = as_numbers(column)
        known = ~np.isnan(values)
        knots = factor.knots
        if factor.knot_count and not knots:
            knots = knots_for(values[known], sample.count[known], factor.knot_count)
        kind: Literal["number", "spline"] = "spline" if knots else "number"
        return cls(factor.text, formula, kind, median_of(values, sample), knots)

    @classmethod
    def _of_levels(
        cls, factor: Factor, column: pd.Series, sample: "Sample", reference: str | None
    ) -> "Variable":
        """A reference that is lacking, as it may be in a fold, gives way to the first level."""
        sizes = common_levels(column, sample)
        levels = tuple(sizes)
        rare = level_positions(column, levels) == len(levels)
        with_rare = patients_by(rare.astype(np.int64), 2, sample)[1]
        chosen = Levels(levels).find(reference) if reference else None
        return cls(
            factor.text,
            factor.formula,
            "levels",
            float(np.argmax([*sizes.values(), 0])),
            levels=levels,
            has_other=bool(not levels or with_rare >= FEWEST_PATIENTS),
            reference=levels.index(chosen) if chosen else 0,
            of_numbers=holds_numbers(column),
        )

    @property
    def width(self) -> int:
        """How many pieces it has: one for a number, several for a spline, and one for each level."""
        if self.kind == "levels":
            return len(self.levels) + self.has_other
        return max(len(self.knots) - 1, 1)

    def values(self, column: pd.Series) -> Floats:
        """Takes the formula's results. A missing one stays NaN."""
        if self.kind != "levels":
            return as_numbers(column)
        codes = level_positions(column, self.levels)
        return np.select([codes < 0, codes >= self.width], [np.nan, self.typical], codes)

    def unlisted(self, column: pd.Series) -> Bools:
        """The rows whose level has no coefficient of its own."""
        if self.kind != "levels":
            return np.zeros(len(column), dtype=bool)
        return level_positions(column, self.levels) == len(self.levels)

    def pieces(self, values: Floats) -> Floats:
        if self.kind == "spline":
            return restricted_cubic(values, self.knots)
        column = values[:, None]
        if self.kind == "number":
            return column
        return np.where(np.isnan(column), np.nan, column == np.arange(self.width))

    def level(self, position: float) -> str:
        return (*self.levels, OTHER_LEVELS)[int(position)]

    @property
    def name(self) -> str:
        """What a level is a level of."""
        return column_of(self.formula) or self.formula

    def piece_name(self, piece: int) -> str:
        if self.kind == "levels":
            return f"{self.name} = {self.level(piece)}"
        if self.kind == "spline":
            return f"{self.text} piece {piece + 1}"
        return column_of(self.text) or self.text if self.text == self.formula else self.text

    def piece_formula(self, piece: int) -> str:
        """A piece in the formula language, ready to be multiplied."""
        x = _enclosed(self.formula)
        if self.kind == "levels":
            written = self.levels if self.of_numbers else map(as_text, self.levels)
            equal = [f"{x} = {level}" for level in written]
            if piece < len(equal):
                return f"({equal[piece]})"
            return f"(not ({' or '.join(equal) or 0}))"
        if not piece:
            return x

        def cube(knot: float) -> str:
            return f"max({x} {'+' if knot < 0 else '-'} {number_text(abs(knot))}, 0)^3"

        knot, (before, last) = self.knots[piece - 1], self.knots[-2:]
        far, near, gap = map(number_text, (last - knot, before - knot, last - before))
        return (
            f"({cube(knot)} - {cube(before)} * {far}/{gap} + {cube(last)} * {near}/{gap})"
            f" / {number_text(last - self.knots[0])}^2"
        )


def _enclosed(formula: str) -> str:
    node = parse(formula)
    if node.kind == "name":
        return as_name(node.word)
    inner = formula[node.start : node.end]  # without the brackets around it all
    return inner if node.kind == "call" else f"({inner})"


def _as_numbers(
    formula: str, frame: pd.DataFrame, sources: Sequence[Source]
) -> tuple[pd.Series, Bools]:
    try:
        return worked_out(formula, frame, sources)
    except InputError:
        raise InputError("A spline needs numbers. Give a category as it stands.") from None
