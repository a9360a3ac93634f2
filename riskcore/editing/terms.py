"""Edits to the terms of the user's own regression."""

from collections.abc import Sequence

from riskcore.cohort.cohort import Cohort
from riskcore.editing.edit import Edit
from riskcore.errors import InputError
from riskcore.models.formulas import Source
from riskcore.models.specified.kind import SPECIFIED, SpecifiedOptions
from riskcore.models.specified.terms import join_terms, parse_terms, split_terms
from riskcore.models.specified.variables import column_of
from riskcore.preparation.formula import as_name
from riskcore.study.settings import Settings

SHAPES = {
    "Logarithm": "ln({})",
    "Spline": "spline({})",
    "As categories": "category({})",
    "Interaction with": "{}*{}",
}


def categories_in(terms: str, cohort: Cohort) -> dict[str, tuple[str, ...]]:
    """The columns that enter as levels, with the levels that can be their reference."""
    found = {}
    for factor in (factor for term in parse_terms(terms) for factor in term):
        if (name := column_of(factor.formula)) and name in cohort.predictors:
            values = cohort.frame[name]
            source = Source.of(values.astype("category") if factor.shape == "category" else values)
            found[name] = source.levels or ()
    return {name: levels for name, levels in found.items() if levels}


def with_terms(text: str, cohort: Cohort) -> Edit:
    """A reference level goes with the last term that has its column."""

    def change(old: Settings) -> Settings:
        if not text.strip():
            return old.without(SPECIFIED)
        new = SpecifiedOptions(text.strip()).spelt_as(cohort.predictors)
        categories = categories_in(new.terms, cohort)
        kept = {name: x for name, x in old.of(SPECIFIED).references.items() if name in categories}
        return old.with_options(SPECIFIED, SpecifiedOptions(new.terms, kept))

    label = "Changed the terms of your regression" if text.strip() else "Removed your regression"
    return Edit(label, change)


def with_shape(terms: str, shape: str, names: Sequence[str | None]) -> str:
    """The shaped term takes the place of any plain one on the same column."""
    needed = names[: SHAPES[shape].count("{}")]
    if None in needed or len(set(needed)) < len(needed):
        raise InputError("Choose the column, and for an interaction a second one.")
    written = [as_name(str(name)) for name in needed]
    others = [text for text in split_terms(terms) if text not in written]
    return join_terms([*others, SHAPES[shape].format(*written)])


def with_reference(name: str, level: str) -> Edit:
    """Sets the level that a category's other levels are compared with."""

    def change(old: Settings) -> Settings:
        options = old.of(SPECIFIED)
        references = {**options.references, name: level}
        return old.with_options(SPECIFIED, SpecifiedOptions(options.terms, references))

    return Edit(f"Set the reference level of “{name}”", change)
