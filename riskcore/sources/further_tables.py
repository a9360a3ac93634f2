"""Further tables: finding them among files and sheets, and reading a long one part by part."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path, PurePath

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from riskcore.arrays import Ints
from riskcore.errors import InputError, refusing
from riskcore.notices import Notice, added_up
from riskcore.sources.bundles import TableFile, Tables
from riskcore.sources.cells import Cells, Column, column_of_array
from riskcore.sources.files import NoRows, cells_of_columns, load, opened, read_cells, read_in_parts
from riskcore.sources.limits import check_bytes, check_shape
from riskcore.sources.normalisation import match_names, name_key, tidy
from riskcore.sources.options import ReadOptions
from riskcore.sources.side_by_side import ahead
from riskcore.sources.signatures import WORKBOOK
from riskcore.sources.table_finding import Expected
from riskcore.text import quoted

_PARQUET_ROWS = 500_000
_DAMAGED_PARQUET = "The Parquet file is damaged, or has columns that cannot be read."


@dataclass(frozen=True)
class Coded:
    """A column as its different cells, so that each is looked at once."""

    distinct: Column
    index: Ints  # of each row, among them

    @classmethod
    def of(cls, column: Column) -> "Coded":
        """Finds a column's different cells."""
        texts, index = _encoded(column.texts)
        if column.exact is None:
            return cls(replace(column, texts=texts), index)
        index, cases = pd.factorize(2 * index + column.exact)
        return cls(replace(column, texts=texts.take(cases // 2), exact=cases % 2 == 1), index)

    def of_rows(self, rows: Ints | slice) -> "Coded":
        """Also drops the cells that only other rows hold, so that those can have no effect."""
        index = self.index[rows]
        used = np.zeros(len(self.distinct.texts), dtype=bool)
        used[index] = True
        if used.all():
            return Coded(self.distinct, index)
        return Coded(self.distinct.take(np.flatnonzero(used)), (np.cumsum(used) - 1)[index])


Part = dict[str, Coded]


def _encoded(array: pa.ChunkedArray) -> tuple[pa.ChunkedArray, Ints]:
    if pa.types.is_nested(array.type):  # such as a list of codes
        write = partial(json.dumps, ensure_ascii=False, default=str)
        array = pa.chunked_array(
            [[write(c) if c else None for c in array.to_pylist()]], pa.string()
        )
    if pa.types.is_dictionary(array.type):
        (coded,) = array.chunks
        distinct = pa.chunked_array([coded.dictionary, pa.nulls(1, coded.dictionary.type)])
        return distinct, coded.indices.cast(pa.int64()).fill_null(len(distinct) - 1).to_numpy()
    chunks = array.dictionary_encode(null_encoding="encode").chunks
    index = np.concatenate([chunk.indices.to_numpy() for chunk in chunks], dtype=np.int64)
    return pa.chunked_array([chunks[-1].dictionary]), index


def _stored(values: pa.ChunkedArray) -> Column:
    """Marks whole numbers as stored numbers too, since a code that is one has lost its zeros."""
    column = column_of_array(values)
    whole = pa.types.is_integer(values.type)
    return replace(column, exact=np.ones(len(values), dtype=bool)) if whole else column


def taken_or_blank(column: Column, rows: Ints) -> Column:
    """Takes rows, of which −1 stands for an empty cell."""
    exact = None if column.exact is None else column.exact[rows]
    return replace(column, texts=column.texts.take(pa.array(rows, mask=rows < 0)), exact=exact)


def sheet_names(content: bytes | Path) -> list[str]:
    """Lists a workbook's visible sheets, and nothing for any other file."""
    path = content if isinstance(content, Path) else ""
    with refusing(f"The file “{path}” cannot be opened."), opened(content) as file:
        start = file.read(4)
    if start in WORKBOOK:
        from riskcore.sources.workbooks.reader import visible_sheets  # slow to load

        with suppress(InputError):  # a zipped table, or a damaged file, which reading will report
            return visible_sheets(content if isinstance(content, bytes) else load(content))
    return []


def tables_in(file: TableFile) -> dict[str, TableFile]:
    """Names the tables of a further file: each sheet, if it has several, or else the file."""
    sheets = sheet_names(file.content)
    stem = PurePath(file.file_name.removesuffix(".gz")).stem
    return dict.fromkeys(sheets if len(sheets) > 1 else [tidy(stem) or "table"], file)


def with_sheets(data: bytes, sheet: str | None, tables: Tables) -> dict[str, TableFile]:
    """Adds the other sheets of the workbook whose `sheet` has the patients."""
    others = [name for name in sheet_names(data) if name != sheet]
    return dict.fromkeys(others, TableFile("", data)) | dict(tables)


def find_table(tables: Tables, name: str) -> TableFile | None:
    """Finds a table by its name, whatever its case and spaces."""
    by_key = {name_key(key): file for key, file in tables.items()}
    return tables.get(name) or by_key.get(name_key(name))


def read_main(
    data: bytes, options: ReadOptions, further: Iterable[str], expected: Expected | None = None
) -> Cells:
    """Reads the table of patients. A sheet that is known as a further table is never the default."""
    taken = set(map(name_key, further))
    sheets = sheet_names(data) if taken and options.sheet is None else []
    free = [name for name in sheets if name_key(name) not in taken]
    if len(free) in (0, len(sheets)):
        return read_cells(data, options, expected)
    found, errors = [], []
    for name in free:
        try:
            found.append(read_cells(data, replace(options, sheet=name), expected))
        except InputError as error:
            errors.append(error)
    if not found:
        raise errors[0]
    return max(found, key=lambda cells: len(cells) * len(cells.columns))


@dataclass(frozen=True)
class FurtherTable:
    """Reads a table beside the main one. Its errors name the table."""

    name: str
    file: TableFile
    options: ReadOptions
    renamed: Mapping[str, str] = field(default_factory=dict)  # a new file's test, and the model's
    told: dict[int, tuple[Notice, ...]] = field(default_factory=dict, compare=False)  # of each part

    @cached_property
    def sheets(self) -> list[str]:
        """The file's visible sheets, if it is a workbook."""
        return sheet_names(self.file.content)

    @property
    def notices(self) -> list[Notice]:
        """How the table was read. A footer's rows match no key, and are counted as that."""
        found = (each for part in self.told.values() for each in part if each.code != "footer_kept")
        notices = []
        for each in added_up(found):
            values = each.values | {"table": self.name, "of": each.column or ""}
            notices.append(replace(each, column=None, values=values))
        return notices

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"In the table “{self.name}”: ", *error.args) from None

    def _cells(self, names: Sequence[str]) -> Iterator[Cells]:
        if (table := self.file.columns) is not None:
            columns = [replace(column_of_array(table[n]), name=n) for n in table.column_names]
            cells = cells_of_columns(columns, self.options)
            self.told[0] = cells.notices
            yield cells
            return
        sheets = {name_key(name): name for name in self.sheets}
        sheet = sheets.get(name_key(self.options.sheet or self.name))
        expected = dict.fromkeys(map(name_key, names)) or None
        options = replace(self.options, sheet=sheet)
        for number, (cells, _) in enumerate(read_in_parts(self.file.content, options, expected)):
            self.told[number] = cells.notices
            yield cells

    def _typed(self, names: Sequence[str]) -> Iterator[list[Coded]]:
        with refusing(_DAMAGED_PARQUET):
            for batch in self._batches(names):
                encoded = {n: _encoded(pa.chunked_array([batch[n]])) for n in batch.column_names}
                yield [
                    Coded(replace(_stored(values), name=tidy(name)), index)
                    for name, (values, index) in encoded.items()
                ]

    def _batches(self, names: Sequence[str]) -> Iterator[pa.RecordBatch]:
        def wanted(own: list[str]) -> list[str]:
            return [own[at] for at in _places(list(map(tidy, own)), names)] or own

        if (table := self.file.columns) is not None:
            chosen = table.select(wanted(table.column_names))
            yield from filter(len, chosen.to_batches(_PARQUET_ROWS))
            return
        from pyarrow import parquet  # slow to load

        from riskcore.sources.parquet_text import codable

        with opened(self.file.content) as stream:
            own = [n for n in parquet.read_schema(stream).names if not n.startswith("__index_")]
            check_shape(0, len(wanted(own)))
            coded = codable(parquet.read_metadata(stream))
            file = parquet.ParquetFile(stream, read_dictionary=coded, pre_buffer=False)
            for batch in file.iter_batches(_PARQUET_ROWS, columns=wanted(own), use_threads=False):
                yield batch.select(wanted(own))

    def _is_typed(self) -> bool:
        """Whether it is a data frame or a Parquet file."""
        if self.file.columns is not None or self.sheets:
            return not self.sheets
        with opened(self.file.content) as file:
            return file.read(4) == b"PAR1"

    def parts(self, names: Sequence[str]) -> Iterator[Part]:
        """Gives none for a header alone, as a patient with no diagnoses has."""
        names = list(dict.fromkeys(names))
        with self._blamed():
            if self._is_typed():
                for part in ahead(self._typed(names)):
                    yield dict(zip(names, part, strict=True))
                return
            try:
                for cells in ahead(self._cells(names)):
                    places = _places([column.name for column in cells.columns], names)
                    coded = [Coded.of(cells.columns[at]) for at in places]
                    yield dict(zip(names, coded, strict=True))
            except NoRows as header:
                _places(header.names, names)

    def headings(self, known: Sequence[str] = ()) -> list[str]:
        """The names of its columns, even if it has no rows. Those `known` show where the header is."""
        if self.file.columns is not None:
            return list(map(tidy, self.file.columns.column_names))
        with self._blamed():
            if self._is_typed():
                from pyarrow import parquet

                with refusing(_DAMAGED_PARQUET), opened(self.file.content) as stream:
                    return list(map(tidy, parquet.read_schema(stream).names))
            try:
                return [column.name for column in next(self._cells(known)).columns]
            except NoRows as header:
                return header.names

    def start(self) -> Cells:
        """Reads the first part, to show it and to guess what its columns are for."""
        with self._blamed():
            if not self._is_typed():
                return next(self._cells(()))
            if not (columns := next(self._typed(()), None)):
                raise InputError("The file has column names but no rows.")
            sizes = (pc.binary_length(each.distinct.texts).take(each.index) for each in columns)
            check_bytes(sum(pc.sum(each).as_py() or 0 for each in sizes))
            lines = np.arange(len(columns[0].index)) + 1
            return Cells([each.distinct.take(each.index) for each in columns], lines)

    def whole(self, key: str) -> tuple[Column, list[Column]]:
        """Reads all of a table with one row a patient: its key, and its other columns."""
        with self._blamed():
            parts = list(self._cells([key]))
            columns = []
            for at, column in enumerate(parts[0].columns):
                texts = (cells.columns[at].texts.cast(pa.large_string()) for cells in parts)
                chunks = [chunk for each in texts for chunk in each.chunks]
                columns.append(replace(column, texts=pa.chunked_array(chunks)))
            (at,) = _places([column.name for column in columns], [key])
        return columns.pop(at), columns


def _places(present: list[str], names: Sequence[str]) -> list[int]:
    matched = match_names(present, names)
    if absent := [name for name in names if name not in matched]:
        raise InputError(f"There is no column {quoted(absent)}. It has {quoted(present[:12])}.")
    return list(map(matched.index, names))
