"""A table of converted values, and how an input schema makes one from cells."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Floats
from riskcore.errors import InputError
from riskcore.inputs.bounds import Bounded
from riskcore.inputs.conditions import Condition
from riskcore.inputs.conversion import CellReader
from riskcore.inputs.levels import Levels
from riskcore.inputs.marks import Mark
from riskcore.inputs.schema import NO_MAPPING, FileMapping, Input, InputSchema
from riskcore.inputs.separators import contradicted, mark_in_training
from riskcore.inputs.times import Times
from riskcore.inputs.values import as_levels, as_numbers, count_distinct, level_text
from riskcore.notices import Notice
from riskcore.sources.cells import Cells, Column
from riskcore.sources.normalisation import match_names, name_key
from riskcore.sources.options import ReadOptions
from riskcore.sources.side_by_side import side_by_side
from riskcore.sources.table_finding import Expected
from riskcore.text import quoted

Kind = Literal["number", "binary", "category", "date", "text", "empty"]
Added = tuple[Input, pd.Series | Times | Bounded, list[Mark]]  # a converted column


@dataclass(frozen=True)
class Table:
    """A file's cells with their converted values, and the marks and notices of reading them."""

    cells: Cells
    sources: dict[str, Column]  # every column of the file, under the name that it goes by
    frame: pd.DataFrame  # the columns that have been converted or worked out
    inputs: dict[str, Input] = field(default_factory=dict)
    times: dict[str, Times] = field(default_factory=dict)  # all that is known of each date
    ranges: dict[str, Bounded] = field(default_factory=dict)  # where a formula's source was vague
    marks: tuple[Mark, ...] = ()
    suggestions: tuple[Notice, ...] = ()  # doubts about how a training file was read
    outside: dict[Condition, Bools] = field(default_factory=dict)  # who fails each keep condition
    made_from: dict[str, tuple[str, ...]] = field(default_factory=dict)  # all behind each formula
    barred: dict[str, str] = field(default_factory=dict)  # no predictors, each with a code for why
    identifiers: frozenset[str] = frozenset()  # those that were marked as such, apart from dates
    mapping: FileMapping = NO_MAPPING  # by which a new file was read
    # Once several rows a patient have become one:
    rows_read: int | None = None
    start: Floats | None = None  # each patient's moment of prediction, in the file's own time
    gone: dict[str, Bools] = field(default_factory=dict)  # who has no such moment, by the reason
    changed: dict[str, Bools] = field(default_factory=dict)  # by column, who has a new value since

    @classmethod
    def of(cls, cells: Cells, rename: Mapping[str, str], wanted: Iterable[str]) -> "Table":
        """Names the columns as they are `wanted`, and converts none yet."""
        written = match_names([column.name for column in cells.columns], rename)
        claimed = [rename[name] for name in written if name in rename]
        if len(set(claimed)) < len(claimed):
            raise InputError("Two columns would get the same name. Map each column only once.")
        unused = {name: f"{name} (unused)" for name in claimed}
        names = [rename.get(name, unused.get(name, name)) for name in written]
        sources = dict(zip(match_names(names, wanted), cells.columns, strict=True))
        return cls(cells, sources, pd.DataFrame(index=range(len(cells))))

    @property
    def notices(self) -> list[Notice]:
        """Every guess, repair and question."""
        marks = (mark.summary() for mark in self.marks)
        return [*self.cells.notices, *marks, *self.suggestions]

    @property
    def ended_early(self) -> Bools:
        """Who was no longer at risk at the moment of prediction."""
        return self.gone.get("ended_early", np.zeros(len(self.frame), dtype=bool))

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        """What each converted column holds. One with two values is binary."""
        return {name: _kind(input, self.frame[name]) for name, input in self.inputs.items()}

    def texts(self, name: str) -> pd.Series:
        """A column as it was written, for identifiers: 007 is not 7, and 1.10 is not 1.1."""
        if name not in self.sources:
            return self.frame[name].map(level_text, na_action="ignore")
        return CellReader(Input(name, "text"), self.sources[name]).convert()[0]

    def marked(self, name: str, *codes: str) -> Bools:
        """The rows in which a column has any of these marks."""
        rows = np.zeros(len(self.frame), dtype=bool)
        for mark in self.marks:
            if mark.input.name == name and mark.code in codes:
                rows[mark.rows] = True
        return rows

    def bounded(self, name: str) -> Bounded:
        """A column's numbers, with the least and the most that each can be."""
        return self.ranges.get(name) or Bounded.of(as_numbers(self.frame[name], strict=False))

    def identifiers_in(self, name: str) -> list[str]:
        """The marked identifiers among a column and all that it is worked out from."""
        return [each for each in (name, *self.made_from.get(name, ())) if each in self.identifiers]

    def as_levels_of(self, name: str, values: Iterable[str]) -> list[str]:
        """Spells values as a column's levels. A code stands for its label, and any other value stays."""
        input = self.inputs[name]
        labels = {code: label for code, label in input.merge.items() if label}
        known = Levels(as_levels(self.frame[name])[1], labels | input.codes)
        return [known.find(value) or value for value in values]

    def with_notices(self, notices: Iterable[Notice]) -> "Table":
        """Adds notices about the file."""
        return replace(self, cells=replace(self.cells, notices=(*self.cells.notices, *notices)))

    def with_values(self, added: Iterable[Added]) -> "Table":
        """Adds converted columns, each with its input and its marks."""
        values = {str(name): column for name, column in self.frame.items()}
        inputs, times, ranges = dict(self.inputs), dict(self.times), dict(self.ranges)
        marks = list(self.marks)
        for input, column, found in added:
            name = input.name
            if isinstance(column, Times):
                values[name], times[name] = column.series(), column
            elif not isinstance(column, Bounded):
                values[name] = column
            elif column.is_exact:
                values[name] = pd.Series(column.value)
            else:
                values[name], ranges[name] = pd.Series(column.as_results()), column
            inputs[name] = input
            marks += found
        frame = pd.DataFrame(values, self.frame.index, copy=False)
        table = replace(self, frame=frame, inputs=inputs, marks=tuple(marks))
        return replace(table, times=times, ranges=ranges)


def _kind(input: Input, values: pd.Series) -> Kind:
    count = count_distinct(values, 2)
    if not count:
        return "empty"
    return "binary" if count == 2 and input.kind in ("number", "category") else input.kind


def expected_columns(schema: InputSchema, mapping: FileMapping) -> Expected:
    """Tells the reader of a new file what to look for."""
    inputs = {old: schema.inputs.get(new) for old, new in mapping.inputs_by_heading(schema).items()}
    units = {name: each.unit for name, each in inputs.items() if each and each.kind == "number"}
    return dict.fromkeys(inputs) | units


def matched_columns(schema: InputSchema, cells: Cells, mapping: FileMapping) -> Table:
    """Finds the file's column for each of the schema's, and converts none yet."""
    present = {name_key(column.name) for column in cells.columns}
    mapped = {
        old: new
        for old, new in mapping.columns.items()
        if name_key(old) in present and new in schema.inputs
    }
    aliases = {old: new for old, new in schema.aliases.items() if new not in mapped.values()}
    table = Table.of(cells, {} if cells.converted else aliases | mapped, schema.inputs)
    told = [Notice("mapped_column", new, values={"name": old}) for old, new in mapped.items()]
    read = {column.name: name for name, column in table.sources.items() if name in schema.inputs}
    for notice in cells.notices:
        first = str(notice.values.get("name"))
        if notice.code == "repeated_name" and first in read and notice.column not in read:
            told.append(Notice("two_columns", read[first], values={"other": str(notice.column)}))
    for new in aliases.values():
        if new in schema.inputs and f"{new} (unused)" in table.sources:
            told.append(Notice("old_and_new_name", new, values={"name": table.sources[new].name}))
    return replace(table, mapping=mapping).with_notices(told)


def apply_schema(
    schema: InputSchema, cells: Cells, mapping: FileMapping = NO_MAPPING, own: bool = False
) -> Table:
    """Converts those of the schema's columns that the cells have. Nothing is guessed.

    In the schema's `own` training file, each column's decimal mark is known.
    """
    table = matched_columns(schema, cells, mapping)

    def convert(input: Input) -> Added:
        column = table.sources[input.name]
        said = ReadOptions(decimal=".") if column.computed else cells.options
        input = replace(input, missing=input.missing + said.missing)
        if input.kind == "date" and not own:
            orders = (said.column(input.name).day_first, said.day_first, input.day_first)
            input = replace(input, day_first=next((o for o in orders if o is not None), None))
            input = replace(input, zone=said.time_zone or input.zone)
        if cells.converted:
            input = replace(input, missing=(), presumed=(), blank_as=None, merge={}, codes={})
        mapped = mapping.levels_of(column)
        decimal = said.decimal or (mark_in_training(input, column) if own else None)
        reader = CellReader(input, column, mapped, decimal, is_new=not own)
        reader.check_mapping(mapped)
        return (input, *reader.times()) if input.kind == "date" else (input, *reader.convert())

    present = (input for name, input in schema.inputs.items() if name in table.sources)
    converted = side_by_side(len(cells), convert, present)
    return table.with_values(converted) if own else with_converted(table, converted)


def with_converted(table: Table, converted: list[Added]) -> Table:
    """Adds or replaces columns of a new file, and checks their thousands against the file's decimals."""
    names = {input.name for input, _, _ in converted}
    kept = tuple(mark for mark in table.marks if mark.input.name not in names)
    table = replace(table, marks=kept).with_values(converted)
    if table.cells.options.decimal:
        return table
    columns = [(each, table.sources[n]) for n, each in table.inputs.items() if n in table.sources]
    found = contradicted(columns, [mark for _, _, marks in converted for mark in marks])
    return replace(table, marks=(*table.marks, *found))


def has_column(table: Table, name: str) -> bool:
    """Whether the table has a column of this name, whatever its case and spaces."""
    return name in match_names(list({**table.sources, **table.inputs}), [name])


def find_column(table: Table, name: str) -> str:
    """Finds the table's own spelling of a name that may differ in letter case or spaces."""
    if name in table.sources or name in table.inputs:
        return name
    names = list({**table.sources, **table.inputs})
    matched = match_names(names, [name])
    if name in matched:
        return names[matched.index(name)]
    similar = get_close_matches(name, names, 3, 0.5) or names[:8]
    remedy = f"Correct the name; the file has {quoted(similar)}."
    raise InputError(f"There is no column “{name}”. {remedy}")
