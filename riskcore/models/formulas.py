"""Formulas inside a model. A value depends on the patient and on what the model stores alone."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from riskcore.inputs.bounds import Bounded
from riskcore.inputs.schema import Input
from riskcore.inputs.table import Table
from riskcore.inputs.values import as_levels, as_numbers, holds_numbers, require_columns
from riskcore.preparation.formula_evaluation import Result, evaluate
from riskcore.sources.cells import Cells
from riskcore.stats.percentiles import FEWEST_PATIENTS


@dataclass(frozen=True)
class Source:
    """A column that a formula reads."""

    name: str
    levels: tuple[str, ...] | None = None  # None for a number

    @classmethod
    def of(cls, column: pd.Series) -> "Source":
        """Keeps no level that few patients have."""
        if holds_numbers(column):
            return cls(str(column.name))
        codes, levels = as_levels(column)
        counts = np.bincount(codes + 1, minlength=len(levels) + 1)[1:]
        return cls(str(column.name), tuple(np.array(levels, object)[counts >= FEWEST_PATIENTS]))


def sources_in(frame: pd.DataFrame, names: Iterable[str]) -> tuple[Source, ...]:
    return tuple(Source.of(frame[name]) for name in names)


def work_out(
    formula: str,
    frame: pd.DataFrame,
    sources: Sequence[Source],
    ranges: Mapping[str, Bounded] | None = None,
) -> Result:
    """Works a formula out for patients whose values are converted."""
    require_columns(frame.columns, [source.name for source in sources])
    inputs = {}
    values: dict[str, object] = {}
    for source in sources:
        name = source.name
        if source.levels is None:
            inputs[name], values[name] = Input(name, "number"), as_numbers(frame[name])
        else:
            codes, found = as_levels(frame[name])
            inputs[name] = Input(name, "category", levels=source.levels)
            values[name] = pd.Categorical.from_codes(codes, pd.Index(found, dtype="str"))
    cells = Cells([], np.arange(len(frame)), converted=True)
    table = Table(cells, {}, pd.DataFrame(values, range(len(frame))), inputs)
    return evaluate(formula, replace(table, ranges=dict(ranges or {})))
