"""Reading a file: whole, or part by part."""

import gzip
import io
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np
import pandas as pd
import pyarrow as pa

from riskcore.errors import InputError
from riskcore.notices import Notice
from riskcore.sources.archives import unzipped
from riskcore.sources.cells import Cells, Column, column_of_array, column_of_values
from riskcore.sources.delimited import plan_text, split
from riskcore.sources.limits import check_bytes
from riskcore.sources.normalisation import tidy
from riskcore.sources.options import ReadOptions
from riskcore.sources.signatures import GZIP, WORKBOOK, ZIP, typed_format_of
from riskcore.sources.table_finding import Expected, Header, column_names

FilePath = str | PathLike[str]
_PART_BYTES = 1 << 23
_DAMAGED_GZIP = "The compressed file is damaged or cut short. Fetch or compress it again."
_NO_ROWS = "The file has column names but no rows. Save it again with the patients in it."


class NoRows(InputError):
    """A table has its header alone."""

    def __init__(self, names: list[str]) -> None:
        super().__init__(_NO_ROWS)
        self.names = names


def load(path: FilePath) -> bytes:
    """Gives a file's bytes, or refuses one that is too large or cannot be opened."""
    try:
        check_bytes(Path(path).stat().st_size)
        return Path(path).read_bytes()
    except OSError as error:
        raise _unopened(path, error) from None


def _unopened(path: object, error: OSError) -> InputError:
    # Windows gives the same error for a file that is forbidden and for one that is locked.
    hint = " If it is open in Excel or another program, close it there."
    problem = f"The file “{path}” cannot be opened: {error.strerror}."
    return InputError(problem + hint if isinstance(error, PermissionError) else problem)


def read_cells(data: bytes, options: ReadOptions, expected: Expected | None = None) -> Cells:
    """Reads a whole file. Its format is told from the content, never from its name.

    A file for a model comes with the columns that are `expected`, and keeps its footer: any row may
    be a patient.
    """
    if data.startswith(ZIP):
        data = unzipped(data)
    if data.startswith(GZIP):
        data = _unpack(data)
    # The readers of other formats than text are slow to load.
    if kind := typed_format_of(data):
        from riskcore.sources.statistical_files import read_typed

        return cells_of_columns(read_typed(data, kind, options.encoding), options)
    if data.startswith(WORKBOOK):
        from riskcore.sources.workbooks.reader import read_workbook

        cells, header = read_workbook(data, options, expected)
        return next(_named([cells], header, cells.options, expected))
    return next(_read_text(io.BytesIO(data), data, options, expected, -1))


def read_in_parts(
    path: FilePath | bytes, options: ReadOptions, expected: Expected | None
) -> Iterator[tuple[Cells, float]]:
    """Reads a long text file in parts, so that memory does not grow with it, and any other in one.

    Each part comes with the share of the file that has been read.
    """
    try:
        with opened(path) as file:
            size = file.seek(0, io.SEEK_END)
            file.seek(0)
            packed = file.read(2) == GZIP
            file.seek(0)
            stream = cast(BinaryIO, gzip.open(file) if packed else file)  # noqa: SIM115
            head = stream.read(_PART_BYTES)
            if len(head) < _PART_BYTES or head.startswith(WORKBOOK) or typed_format_of(head):
                data = path if isinstance(path, bytes) else load(path)
                yield read_cells(data, options, expected), 1.0
                return
            head = head[: max(head.rfind(b"\n"), head.rfind(b"\r"))] or head
            stream.seek(0)
            for cells in _read_text(stream, head, options, expected, _PART_BYTES):
                yield cells, file.tell() / size
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(_DAMAGED_GZIP) from None
    except OSError as error:
        raise _unopened(error.filename, error) from None


def opened(path: FilePath | bytes) -> BinaryIO:
    return io.BytesIO(path) if isinstance(path, bytes) else Path(path).open("rb")


def _read_text(
    stream: BinaryIO, head: bytes, options: ReadOptions, expected: Expected | None, size: int
) -> Iterator[Cells]:
    plan = plan_text(head, options, expected)
    options = replace(options, encoding=plan.encoding, separator=plan.separator)
    return _named(split(stream, plan, size), plan.header, options, expected)


def _unpack(data: bytes) -> bytes:
    """Measures a large file before it keeps anything, so that a refusal takes no memory."""
    try:
        with gzip.open(io.BytesIO(data)) as stream:
            start = piece = stream.read(1 << 24)
            while piece:
                check_bytes(stream.tell())
                piece = stream.read(1 << 24)
            return start if stream.tell() == len(start) else gzip.decompress(data)
    except (EOFError, OSError, zlib.error):
        raise InputError(_DAMAGED_GZIP) from None


def cells_of(frame: pd.DataFrame, converted: bool = False) -> Cells:
    """Reads a data frame as the same values would be read from a file. No row is skipped."""
    columns = []
    for name, values in frame.items():
        if isinstance(values.dtype, pd.CategoricalDtype):  # a gap must not make floats of integers
            values = values.cat.set_categories(values.cat.categories.astype(object), rename=True)
        if values.dtype.kind in "fium" or isinstance(values.dtype, pd.StringDtype):
            column = column_of_array(pa.table({"values": values})[0])
        else:
            column = column_of_values(values.astype(object).where(values.notna(), "").tolist())
        columns.append(replace(column, name=str(name)))
    return replace(cells_of_columns(columns, ReadOptions()), converted=converted)


def cells_of_columns(columns: list[Column], options: ReadOptions) -> Cells:
    """Makes cells of columns that have their names already."""
    header = Header([tidy(column.name) for column in columns], [], 1, 1, [])
    lines = np.arange(len(columns[0].texts) if columns else 0) + 1
    return next(_named([Cells(columns, lines)], header, options, None))


def _named(
    parts: Iterable[Cells], header: Header, options: ReadOptions, expected: Expected | None
) -> Iterator[Cells]:
    """Gives the columns their names and units, and settles what becomes of the footer."""
    names: dict[int, str] = {}
    units = dict(enumerate(header.units))
    for cells in parts:
        if count := int(cells.in_footer.sum()):
            code = "footer_skipped" if expected is None else "footer_kept"
            keep = ~cells.in_footer | (expected is not None)
            cells = cells.take(keep, Notice(code, count=count, values={"row": cells.footer or 0}))
        if not len(cells):
            continue
        if not names:
            names, notices = column_names(cells, header)
            for i, name in names.items():
                notices += [replace(notice, column=name) for notice in cells.columns[i].notices]
            cells = replace(cells, notices=(*header.notices, *cells.notices, *notices))
        columns = [
            replace(column, name=names[i], unit=column.unit or units.get(i, ""), notices=())
            for i, column in enumerate(cells.columns)
            if i in names
        ]
        if columns:
            yield replace(cells, columns=columns, options=replace(options, header_row=header.row))
    if not names:
        raise NoRows(header.names)
