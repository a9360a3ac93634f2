"""Reading a file: whole, or part by part."""

import gzip
import io
import zlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np
import pandas as pd
import pyarrow as pa

from riskcore.errors import InputError
from riskcore.reading.columns import Source, type_columns
from riskcore.reading.delimited import plan_text, split_in_parts, split_whole
from riskcore.reading.layout import Grid, Header, column_names
from riskcore.reading.limits import check_bytes
from riskcore.reading.options import ReadOptions
from riskcore.reading.packages import package_of, read_package
from riskcore.reading.table import Note, Table
from riskcore.reading.words import key, tidy
from riskcore.reading.workbooks import read_workbook

FilePath = str | PathLike[str]
_GZIP = b"\x1f\x8b"
_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_DAMAGED_GZIP = "The compressed file is damaged or cut short. Fetch or compress it again."
_HEAD_BYTES = 1 << 23
_CELLS_A_PART = 1_000_000


def read_table(
    path: FilePath,
    *,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header_row: int | None = None,
    sheet: str | None = None,
    missing: Iterable[str | float] | str = (),
) -> Table:
    """Read a text, spreadsheet, SPSS, Stata, SAS or Parquet file.

    Whatever is not given is worked out, and reported in the table's `notes`. `header_row` counts
    from 1, and is 0 for a file with no header. `missing` adds markers of a missing value.
    """
    markers = (missing,) if isinstance(missing, str) else tuple(map(str, missing))
    options = ReadOptions(encoding, separator, decimal, header_row, sheet, markers)
    return read_bytes(load(path), options)


def load(path: FilePath) -> bytes:
    try:
        check_bytes(Path(path).stat().st_size)
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"The file “{path}” cannot be opened: {error.strerror}.") from None


def read_bytes(data: bytes, options: ReadOptions) -> Table:
    """The format is told from the content, never from the file's name."""
    if data.startswith(_GZIP):
        data = _unpack(data)
    sheets: tuple[str, ...] = ()
    if data.startswith(_WORKBOOK):
        grid, sheet, sheets = read_workbook(data, options)
        options = replace(options, sheet=sheet)
    elif package := package_of(data):
        grid = read_package(data, package, options.encoding)
    else:
        plan = plan_text(data, options)
        grid = split_whole(data, plan)
        options = replace(options, encoding=plan.encoding, separator=plan.separator)
    return replace(_table(grid, options, *column_names(grid)), sheets=sheets)


def read_in_parts(path: FilePath, options: ReadOptions) -> Iterator[tuple[Table, float]]:
    """A long text file in parts, so that memory does not grow with it. Any other file in one.

    Each part comes with the share of the file that has been read.
    """
    try:
        with Path(path).open("rb") as file:
            stream = cast(BinaryIO, gzip.open(file) if file.peek(2).startswith(_GZIP) else file)  # noqa: SIM115
            head = stream.read(_HEAD_BYTES)
            if len(head) < _HEAD_BYTES or head.startswith(_WORKBOOK) or package_of(head):
                yield read_bytes(load(path), options), 1.0
                return
            plan = plan_text(head[: max(head.rfind(b"\n"), head.rfind(b"\r"))] or head, options)
            options = replace(options, separator=plan.separator)
            names = None
            stream.seek(0)
            for grid in split_in_parts(stream, plan, _CELLS_A_PART):
                if len(grid.lines):
                    names, notes = (names, []) if names else column_names(grid)
                    yield (
                        _table(grid, options, names, notes),
                        1.0 if file.closed else file.tell() / Path(path).stat().st_size,
                    )
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(_DAMAGED_GZIP) from None
    except OSError as error:
        raise InputError(f"The file “{path}” cannot be opened: {error.strerror}.") from None


def _unpack(data: bytes) -> bytes:
    """Measures before it keeps anything, so that a refusal takes no memory."""
    try:
        with gzip.open(io.BytesIO(data)) as stream:
            while stream.read(1 << 24):
                check_bytes(stream.tell())
        return gzip.decompress(data)
    except (EOFError, OSError, zlib.error):
        raise InputError(_DAMAGED_GZIP) from None


def table_of(frame: pd.DataFrame, options: ReadOptions) -> Table:
    """A data frame, read as the same values would be read from a file. No row is skipped."""
    texts = (frame.iloc[:, index].astype("str") for index in range(frame.shape[1]))
    columns = [pa.chunked_array(text, pa.large_string()) for text in texts]
    exact = frozenset(i for i, kind in enumerate(frame.dtypes) if kind.kind == "f")
    header = Header([tidy(str(name)) for name in frame.columns], [], 1, 1, [])
    grid = Grid(header, columns, np.arange(len(frame)) + 1, exact=exact)
    return _table(grid, options, *column_names(grid))


def _table(grid: Grid, options: ReadOptions, names: dict[int, str], notes: list[Note]) -> Table:
    if not len(grid.lines) or not names:
        raise InputError(
            "The file has column names but no rows. Save it again with the patients in it."
        )
    final = match_names(
        [options.rename.get(name, name) for name in names.values()], options.columns
    )
    if len(set(final)) < len(final):
        raise InputError("Two columns would get the same name. Map each column only once.")
    units = [*grid.header.units, *[""] * len(grid.columns)]

    def source(index: int, name: str) -> Source:
        chosen = options.column(name)
        written = names[index]
        chosen = replace(
            chosen,
            label=chosen.label or grid.labels.get(written, ""),
            unit=chosen.unit or units[index],
        )
        markers = options.missing + chosen.missing
        codes = grid.codes.get(written, {})
        return Source(name, grid.columns[index], chosen, markers, index in grid.exact, codes)

    with ThreadPoolExecutor(pa.cpu_count()) as pool:  # Arrow's casts run outside Python's lock
        sources = list(pool.map(source, names, final))
    values, columns = zip(*type_columns(sources, options), strict=True)
    suggestions = tuple(suggestion for source in sources for suggestion in source.suggestions)
    notes = [*grid.notes, *notes, *(note for source in sources for note in source.notes)]
    return Table(
        frame=pd.DataFrame(dict(zip(final, values, strict=True)), copy=False),
        notes=(*notes, *(suggestion.note for suggestion in suggestions)),
        columns=columns,
        suggestions=suggestions,
        texts={name: grid.columns[index] for index, name in names.items()},
        plan=replace(options, header_row=grid.header.row),
    )


def match_names(names: list[str], wanted: Iterable[str]) -> list[str]:
    """`names`, each spelt as in `wanted` if it alone differs from that only in case or spaces."""
    wanted = list(wanted)
    matched = list(names)
    spare: dict[str, list[int]] = {}
    exact = set(wanted)
    present = set(names)
    for index, name in enumerate(names):
        if name not in exact:
            spare.setdefault(key(name).replace(" ", ""), []).append(index)
    for name in wanted:
        if name not in present and len(found := spare.pop(key(name).replace(" ", ""), [])) == 1:
            matched[found[0]] = name
    return matched
