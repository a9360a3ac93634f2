"""Marks on cells: what was repaired, and what is unlike the training data."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from riskcore.arrays import Ints
from riskcore.inputs.schema import Input
from riskcore.inputs.values import as_numbers, level_text, without_sides
from riskcore.notices import Notice
from riskcore.sources.cells import Column
from riskcore.sources.normalisation import tidy
from riskcore.sources.numbers import parse_number
from riskcore.stats.percentiles import FEWEST_PATIENTS

# A cell that is marked with one of these may not be what the model takes it for.
UNRELIABLE = frozenset(
    {
        "unreadable",
        "in_its_place",
        "presumed_missing",
        "ambiguous_number",
        "other_unit",
        "other_column_unit",
        "unstated_unit",
        "unknown_level",
        "code_or_label",
        "far_outside",
        "unreadable_date",
        "ambiguous_date",
        "other_date_order",
        "unsettled",
    }
)
# These earn a patient a note, but are no reason to withhold the decision.
NOTEWORTHY = frozenset(
    {"rare_level", "new_grade", "other_letter", "undefined", "no_such_part", "negative_span"}
)


@dataclass(frozen=True)
class Mark:
    """Cells of one column that were repaired in one way, or raise one doubt."""

    code: str
    input: Input
    rows: Ints
    texts: pa.ChunkedArray | None  # of those rows; None where the values were worked out
    column_unit: str = ""  # as the file gives it

    def notice(self, examples: Iterable[str | None] = (), count: int = 0) -> Notice:
        """A notice of this mark, with the facts that its words need."""
        low, high = self.input.usual or (0.0, 0.0)
        facts: dict[str, Any] = {
            "unit": self.input.unit,
            "column_unit": self.column_unit,
            "blank_as": self.input.blank_as,
            "zone": self.input.zone,
            "untrained": int(self.input.untrained),
        }
        if self.code == "unnamed_level" and self.texts is not None:
            counts = self.texts.to_pandas().value_counts()
            common = sorted(text[:40] for text in counts.index[counts >= FEWEST_PATIENTS][:8])
            rare = ["some rare values"] if len(common) < len(counts) else []
            facts["which"] = " or ".join([*(f"“{text}”" for text in common), *rare])
        values = {name: fact for name, fact in facts.items() if fact}
        values |= {"low": low, "high": high} if self.input.usual else {}
        shown = tuple(level_text(tidy(text)) for text in examples if text)
        return Notice(self.code, self.input.name, count, values, shown)

    def among(self, rows: Ints) -> "Mark":
        """Keeps the marked cells that are in these rows."""
        kept = np.flatnonzero(np.isin(self.rows, rows))
        texts = None if self.texts is None else self.texts.take(kept)
        return replace(self, rows=self.rows[kept], texts=texts)

    def summary(self) -> Notice:
        """One notice for all the cells, with their count and up to three examples."""
        examples = [] if self.texts is None else self.texts[:1000].unique()[:3].to_pylist()
        return self.notice(examples, len(self.rows))

    def by_row(self) -> Iterator[tuple[int, Notice]]:
        """Gives each row a notice that quotes its own cell."""
        texts = [None] * len(self.rows) if self.texts is None else self.texts.to_pylist()
        notices = {text: self.notice([text]) for text in set(texts)}
        return zip(self.rows.tolist(), (notices[text] for text in texts), strict=True)


def units_in(mark: Mark, rows: int) -> NDArray[np.object_]:
    """For each of a column's rows, the unit that its cell has if it is marked, or else None."""
    units = np.full(rows, None)
    texts = [] if mark.texts is None else mark.texts.to_pylist()
    found = {text: (number := parse_number(tidy(text))) and number.unit for text in set(texts)}
    units[mark.rows[: len(texts)]] = [found[text] or None for text in texts]
    return units


def check_values(input: Input, values: pd.Series, column: Column | None = None) -> list[Mark]:
    """Marks the converted values that are unlike any in training."""
    known = values.notna().to_numpy()
    found = {"never_missing": ~known & (not input.learnt_missing)}
    if input.usual:
        numbers = as_numbers(without_sides(values))
        far = known & ~input.is_plausible(numbers)
        new = known & ~np.isin(numbers, input.grades) & bool(input.grades)
        is_code = len(input.grades) == 2 and not input.pooled  # two values have no order to go by
        found["far_outside"] = far & ~(new & is_code)
        found["unknown_level" if is_code else "new_grade"] = new & (is_code | ~far)
        found["outside"] = ((numbers < input.usual[0]) | (numbers > input.usual[1])) & ~far & ~new
    marked = {code: np.flatnonzero(rows) for code, rows in found.items() if rows.any()}
    return [
        Mark(code, input, rows, column and column.texts.take(rows)) for code, rows in marked.items()
    ]


def check_levels(input: Input, values: pd.Series) -> list[Mark]:
    """Marks the new levels of a column that was worked out, and so has passed no reader."""
    rows = np.flatnonzero(values.notna() & ~values.isin(input.levels))
    code = "rare_level" if input.pooled else "unknown_level"
    return [Mark(code, input, rows, None)] if input.kind == "category" and len(rows) else []


def summarised(marks: Iterable[Mark], rows: int) -> list[Notice]:
    """Counts the marked cells, doubts first. Labels are no news, nor a few values outside the usual range."""
    news = (mark for mark in marks if mark.code != "merged")
    telling = [mark for mark in news if mark.code != "outside" or 2 * len(mark.rows) > rows]
    telling.sort(key=lambda mark: mark.code not in UNRELIABLE)
    return [mark.notice(count=len(mark.rows)) for mark in telling]


def coded_otherwise(mark: Mark, values: pd.Series) -> bool:
    """Whether a new value seems to have taken the place of a known one, as when 1/2 stands for 0/1.

    The other rows are then misread too, and no one of them can show it.
    """
    known = mark.input.levels or mark.input.grades
    many = len(mark.rows) >= max(FEWEST_PATIENTS, 0.05 * values.count())
    is_new = mark.code in ("unknown_level", "mapped")
    if not (is_new and many) or set(known) <= set(values.unique()):
        return False
    # Mapping 2 to 1 alone mends nothing: it joins those rows to the ones that mean 0.
    others = values.drop(values.index[mark.rows]).dropna()
    return mark.code == "unknown_level" or bool(values.iloc[mark.rows].isin(others.unique()).any())
