"""Columns of small whole numbers, which are read as amounts but may be codes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from riskcore.editing.dictionary import Import, imported
from riskcore.editing.question import roles_in
from riskcore.inputs.schema import MOST_GRADES
from riskcore.inputs.table import Table
from riskcore.sources.dictionary import Entry
from riskcore.study.settings import Settings
from riskcore.text import quoted

_HIGHEST = 20


def small_codes(table: Table, settings: Settings) -> dict[str, list[int]]:
    """Finds such predictors, each with its values. With two values, the kind changes no model."""
    found = {}
    for name, column in table.sources.items():
        input = table.inputs[name]
        is_settled = input.unit or column.computed or settings.reading.column(name).kind
        if input.kind != "number" or is_settled or table.frame[name][:500].nunique() > MOST_GRADES:
            continue
        values = np.sort(table.frame[name].dropna().unique())
        is_small = (np.abs(values) <= _HIGHEST).all() and not (values % 1).any()
        if is_small and 2 < len(values) <= MOST_GRADES:
            found[name] = values.astype(int).tolist()
    roles = roles_in(table, settings) if found else {}
    return {name: values for name, values in found.items() if roles[name] == "predictor"}


def as_categories(table: Table, settings: Settings, names: Sequence[str]) -> Import:
    """Makes these columns categories, apart from any that another setting needs as a number."""
    if not names:
        return Import(settings, ["No column was made a category."], [])
    found = imported(table, settings, [Entry(name, kind="category") for name in names])
    made = [name for name in names if found.settings.reading.column(name).kind == "category"]
    return replace(found, done=[f"Now read as categories: {quoted(made)}."] if made else [])
