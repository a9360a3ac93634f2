"""A table as it was read."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import pandas as pd
import pyarrow as pa

from riskcore.reading.options import ColumnOptions, ReadOptions

Kind = Literal["number", "binary", "category", "date", "text", "empty"]


def counted(count: float, thing: str) -> str:
    """
    >>> counted(1200, "cell"), counted(1, "cell")
    ('1,200 cells', '1 cell')
    """
    return f"{count:,.0f} {thing}{'' if count == 1 else 's'}"


@dataclass(frozen=True)
class Note:
    """A guess or a repair. Only `examples` holds values of patients, and it is never stored."""

    text: str
    column: str | None = None
    count: int = 0  # of cells
    examples: tuple[str, ...] = ()
    is_question: bool = False

    def __str__(self) -> str:
        details = [counted(self.count, "cell")] if self.count else []
        if self.examples:
            details.append("such as " + ", ".join(f"“{text[:40]}”" for text in self.examples[:3]))
        subject = f"“{self.column}”: " if self.column is not None else ""
        return f"{subject}{self.text}{' (' + ', '.join(details) + ')' if details else ''}."


@dataclass(frozen=True)
class Suggestion:
    """A question that only the user can answer. Nothing is changed until they do."""

    note: Note
    answers: dict[str, ColumnOptions]  # each answer in words, and the column's options after it

    def __post_init__(self) -> None:
        object.__setattr__(self, "note", replace(self.note, is_question=True))


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    missing: int
    label: str = ""
    unit: str = ""
    codes: dict[str, str] = field(default_factory=dict)  # a stored code, and its value label


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame
    notes: tuple[Note, ...]  # the suggestions' questions included
    columns: tuple[Column, ...]
    suggestions: tuple[Suggestion, ...]
    texts: dict[str, pa.ChunkedArray]  # the cells, untouched, under the file's own column names
    plan: ReadOptions  # the options, with what was worked out filled in
    sheets: tuple[str, ...] = ()

    @cached_property
    def cells(self) -> pd.DataFrame:
        return pd.DataFrame(
            {name: pd.array(text, dtype="str") for name, text in self.texts.items()}
        )

    def column(self, name: str) -> Column:
        return self.columns[list(self.frame.columns).index(name)]
