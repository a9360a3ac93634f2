"""Columns that a whole file codes otherwise than training did, as when 1/2 stands for 0/1.

The rows with a known value are then misread too, and no one of them can show it.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from riskcore.inputs.marks import Mark
from riskcore.inputs.schema import Input, InputSchema
from riskcore.sources.missing_values import says_no_value
from riskcore.stats.percentiles import FEWEST_PATIENTS

_MANY = 0.05  # of a column's values


@dataclass(frozen=True)
class Census:
    """How often each level or grade occurs. Those of a file's parts add up to the file's."""

    as_written: Counter[tuple[str, str | float]] = field(default_factory=Counter)
    mapped: Counter[tuple[str, str | float]] = field(default_factory=Counter)

    @classmethod
    def of(cls, inputs: Iterable[Input], frame: pd.DataFrame, marks: Iterable[Mark]) -> "Census":
        census = cls()
        mapped = {mark.input.name: mark.rows for mark in marks if mark.code == "mapped"}
        for input in (each for each in inputs if len(each.levels or each.grades) > 1):
            values = frame[input.name]
            parts = [(census.as_written, values)]
            if input.name in mapped:
                rows = np.isin(np.arange(len(values)), mapped[input.name])
                parts = [(census.as_written, values[~rows]), (census.mapped, values[rows])]
            for counts, part in parts:
                found: dict[Any, int] = part.value_counts().to_dict()
                counts.update({(input.name, value): n for value, n in found.items() if n})
        return census

    def __add__(self, other: "Census") -> "Census":
        return Census(self.as_written + other.as_written, self.mapped + other.mapped)

    def miscoded(self, schema: InputSchema) -> list[str]:
        """The columns that the file codes otherwise than training did."""
        columns: dict[str, tuple[Counter[str | float], Counter[str | float]]] = {}
        for side, counts in enumerate((self.as_written, self.mapped)):
            for (name, value), count in counts.items():
                columns.setdefault(name, (Counter(), Counter()))[side][value] = count
        names = (name for name in columns if name in schema.inputs)
        return [name for name in names if _is_miscoded(schema[name], *columns[name])]


def _is_miscoded(input: Input, written: Counter[str | float], mapped: Counter[str | float]) -> bool:
    """Whether a known value is gone, and another has taken its place."""
    known: list[str | float] = [*(input.levels or input.grades)]
    counts = written + mapped
    if input.open or not (gone := [value for value in known if value not in counts]):
        return False
    new = [value for value in counts if value not in known and not says_no_value(str(value))]
    are_codes = not input.levels or all(level.lstrip("-").isdigit() for level in input.levels)
    is_pair = len(known) == 2 and not input.pooled
    many = 1 if is_pair else max(FEWEST_PATIENTS, _MANY * counts.total())
    # Mapping 2 to 1 alone mends nothing: it joins those rows to the ones that mean 0.
    if are_codes and sum(mapped[value] for value in mapped if value in written) >= many:
        return True
    if input.grades and not is_pair:  # a scale that starts one higher, or one lower
        new = [
            value
            for value in new
            if (value == input.grades[-1] + 1 and input.grades[0] in gone)
            or (value == input.grades[0] - 1 and input.grades[-1] in gone)
        ]
    return (is_pair or are_codes) and sum(counts[value] for value in new) >= many
