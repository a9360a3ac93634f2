"""From patients' values to the columns of a regression, one for each coefficient."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from riskcore.arrays import Floats
from riskcore.errors import InputError
from riskcore.inputs.values import as_numbers, holds_numbers, require_columns
from riskcore.models.formulas import Source
from riskcore.models.specified import terms as typed
from riskcore.models.specified.variables import (
    Variable,
    column_of,
    common_levels,
    gaps,
    median_of,
    worked_out,
)
from riskcore.preparation.formula import names_in
from riskcore.sources.normalisation import name_key

if TYPE_CHECKING:  # scoring does without
    from riskcore.models.sample import Sample

MOST_COEFFICIENTS = 200


@dataclass(frozen=True)
class Term:
    variables: tuple[int, ...]  # several are an interaction
    columns: tuple[tuple[int, ...], ...]  # each is a product of one piece of every variable


@dataclass(frozen=True)
class Blueprint:
    sources: tuple[Source, ...]
    stand_ins: tuple[float | str | None, ...]  # for each source, what a missing value is taken as
    variables: tuple[Variable, ...]
    terms: tuple[Term, ...]

    def __post_init__(self) -> None:
        read = {name for variable in self.variables for name in names_in(variable.formula)}
        if read != set(self.names) or not self.terms:
            raise ValueError("the terms do not fit their columns")
        for source, value in zip(self.sources, self.stand_ins, strict=True):
            levels = source.levels
            fits = isinstance(value, float) if levels is None else value in (*levels, None)
            if not fits:
                raise ValueError("a stand-in is no value of its column")
        for term in self.terms:
            if not term.variables or not set(term.variables) <= set(range(len(self.variables))):
                raise ValueError("a term has no variable")
            widths = [range(self.variables[index].width) for index in term.variables]
            for pieces in term.columns:
                if not all(piece in width for piece, width in zip(pieces, widths, strict=True)):
                    raise ValueError("a coefficient has no column")

    @classmethod
    def fit(
        cls, text: str, references: Mapping[str, str], frame: pd.DataFrame, sample: "Sample"
    ) -> "Blueprint":
        """Takes terms whose names are spelt as in `frame`."""
        terms = typed.parse_terms(text)
        factors = list(dict.fromkeys(factor for term in terms for factor in term))
        as_category = {column_of(each.formula) for each in factors if each.shape == "category"}
        read = (_source(frame[n], sample, n in as_category) for n in typed.columns_in(text))
        sources, stand_ins = zip(*read, strict=True)
        variables = [
            Variable.fit(factor, frame, sources, sample, reference_of(factor.formula, references))
            for factor in factors
        ]
        numbered = [tuple(map(factors.index, term)) for term in terms]
        coded = tuple(_coded(term, numbered, variables) for term in numbered)
        blueprint = cls(sources, stand_ins, tuple(variables), coded)
        # A formula's typical value is that of the typical patient, so that age and age^2 agree.
        typical_patient = blueprint.stood_in(pd.DataFrame(np.nan, [0], blueprint.names))
        for index, value in enumerate(blueprint.values(typical_patient)[0]):
            if variables[index].kind != "levels" and np.isfinite(value):
                variables[index] = replace(variables[index], typical=float(value))
        if blueprint.width > MOST_COEFFICIENTS:
            widest = max(coded, key=lambda term: len(term.columns))
            raise InputError(
                f"The terms need {blueprint.width:,} coefficients, and the limit is {MOST_COEFFICIENTS}. "
                f"“{blueprint.term_name(widest)}” alone has {len(widest.columns):,}. Merge levels, or use fewer terms."
            )
        return replace(blueprint, variables=tuple(variables))

    @cached_property
    def names(self) -> list[str]:
        return [source.name for source in self.sources]

    @cached_property
    def columns(self) -> list[tuple[Term, tuple[int, ...]]]:
        return [(term, pieces) for term in self.terms for pieces in term.columns]

    @property
    def width(self) -> int:
        return len(self.columns)

    def positions(self, term: Term) -> list[int]:
        return [index for index, (owner, _) in enumerate(self.columns) if owner == term]

    def variables_of(self, term: Term) -> list[Variable]:
        return [self.variables[index] for index in term.variables]

    def columns_read(self, term: Term) -> set[str]:
        return {name for each in self.variables_of(term) for name in names_in(each.formula)}

    def term_name(self, term: Term) -> str:
        variables = self.variables_of(term)
        return ":".join(each.name if each.text == each.formula else each.text for each in variables)

    def column_name(self, index: int) -> str:
        term, pieces = self.columns[index]
        return ":".join(map(Variable.piece_name, self.variables_of(term), pieces))

    def column_formula(self, index: int) -> str:
        term, pieces = self.columns[index]
        return " * ".join(map(Variable.piece_formula, self.variables_of(term), pieces))

    def values(self, frame: pd.DataFrame) -> Floats:
        """One line a patient and one column a variable, with NaN where that has no value."""
        require_columns(frame.columns, self.names)
        return np.column_stack([self._values(each, frame) for each in self.variables])

    def _values(self, variable: Variable, frame: pd.DataFrame) -> Floats:
        return variable.values(worked_out(variable.formula, frame, self.sources)[0])

    def stood_in(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The columns that are read, with the stand-ins in their gaps."""
        filled = {}
        for source, value in zip(self.sources, self.stand_ins, strict=True):
            column = frame[source.name]
            known = as_numbers(column) if source.levels is None else column.to_numpy(object)
            filled[source.name] = np.where(gaps(column, source), np.array(value), known)
        return pd.DataFrame(filled)

    def completed(self, values: Floats, filled: pd.DataFrame) -> Floats:
        """Works out what `values` lacks from columns with no gaps. So missing(x) keeps its meaning."""
        values = values.copy()
        for index in np.flatnonzero(np.isnan(values).any(axis=0)):
            variable, lacking = self.variables[index], np.isnan(values[:, index])
            found = self._values(variable, filled)[lacking]
            values[lacking, index] = np.where(np.isnan(found), variable.typical, found)
        return values

    def design(self, values: Floats) -> Floats:
        design = np.ones((len(values), self.width), order="F")
        with np.errstate(over="ignore", invalid="ignore"):
            pieces = list(map(Variable.pieces, self.variables, values.T))
            for index, (term, chosen) in enumerate(self.columns):
                for variable, piece in zip(term.variables, chosen, strict=True):
                    design[:, index] *= pieces[variable][:, piece]
        return design


def is_for(key: str, formula: str) -> bool:
    """Whether a reference level that is given under `key` is meant for a column or a formula."""
    return name_key(key) in (name_key(column_of(formula) or formula), name_key(formula))


def reference_of(formula: str, references: Mapping[str, str]) -> str | None:
    found = (level for key, level in references.items() if is_for(key, formula))
    return references.get(column_of(formula) or formula, next(found, None))


def _source(
    column: pd.Series, sample: "Sample", as_category: bool
) -> tuple[Source, float | str | None]:
    name, numeric = str(column.name), holds_numbers(column)
    sizes = common_levels(column, sample) if as_category or not numeric else {}
    commonest = max(sizes, key=sizes.__getitem__, default=None)
    if not numeric:
        return Source(name, tuple(sizes)), commonest
    return Source(name), float(commonest or median_of(as_numbers(column.astype(float)), sample))


def _coded(
    term: tuple[int, ...], terms: Sequence[tuple[int, ...]], variables: Sequence[Variable]
) -> Term:
    """R's rule: a category leaves out its reference where the rest of the interaction is a term too."""
    present = {frozenset(each) for each in (*terms, ())}
    choices = []
    for index in term:
        variable = variables[index]
        against = variable.kind == "levels" and frozenset(term) - {index} in present
        left_out = variable.reference if against else None
        choices.append([piece for piece in range(variable.width) if piece != left_out])
    # If every cell of a table of levels had a coefficient, they would add up to the intercept.
    only_levels = all(variables[index].kind == "levels" for index in term)
    base = tuple(variables[index].reference for index in term) if only_levels else None
    columns = (pieces[::-1] for pieces in product(*choices[::-1]))
    return Term(term, tuple(pieces for pieces in columns if pieces != base))
