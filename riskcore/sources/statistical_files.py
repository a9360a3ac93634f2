"""Files that store types and labels: SPSS, Stata, SAS and Parquet."""

import codecs
import io
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import accumulate
from operator import length_hint
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat
from pyarrow import parquet

from riskcore.errors import InputError, refusing
from riskcore.notices import of_counts
from riskcore.sources import limits
from riskcore.sources.cells import Column, cell_text, column_of_array
from riskcore.sources.limits import check_bytes, check_shape
from riskcore.sources.missing_values import no_answers
from riskcore.sources.normalisation import tidy
from riskcore.sources.parquet_text import read_measured
from riskcore.sources.side_by_side import side_by_side
from riskcore.sources.statistical_dates import clock_of

_FIRST_ROWS = 100
_READERS: dict[str, Callable[..., Any]] = {
    "SPSS": partial(pyreadstat.read_sav, user_missing=True),
    "Stata": partial(pyreadstat.read_dta, user_missing=True),
    "SAS": partial(pyreadstat.read_sas7bdat, user_missing=True),
    # `read_xport` is this call, but does not pass `user_missing` on.
    "SAS transport": lambda file, **options: pyreadstat.pyreadstat.parser_entry_point(  # type: ignore[attr-defined]
        file, "xport", user_missing=True, **options
    ),
}


def read_typed(data: bytes, kind: str, encoding: str | None) -> list[Column]:
    with refusing(
        f"The {kind} file is damaged, or has columns or an encoding that cannot be read. "
        "Save it again, or export it as CSV."
    ):
        return _parquet(data) if kind == "Parquet" else _labelled(data, kind, encoding)


def _parquet(data: bytes) -> list[Column]:
    file = parquet.ParquetFile(pa.BufferReader(data), pre_buffer=False)
    check_shape(file.metadata.num_rows, file.metadata.num_columns)
    groups = (file.metadata.row_group(index) for index in range(file.num_row_groups))
    check_bytes(sum(group.total_byte_size for group in groups))
    table = read_measured(data, file.metadata)
    columns = side_by_side(len(table), column_of_array, table.columns)
    return [
        replace(column, name=name)
        for name, column in zip(table.column_names, columns, strict=True)
        if not name.startswith("__index_level_")
    ]


def _labelled(data: bytes, kind: str, encoding: str | None) -> list[Column]:
    # ReadStat knows other encodings than Python, by other names. In Latin-1 it hands over the bytes.
    latin = encoding and "ISO-8859-1"
    read = partial(_READERS[kind], encoding=latin, disable_datetime_conversion=True)
    decoded = partial(_decoded, encoding=encoding)
    _, meta = read(io.BytesIO(data), metadataonly=True)
    check_shape(meta.number_rows or 0, meta.number_columns)
    if "string" in meta.readstat_variable_types.values():
        _check_texts(lambda **part: read(io.BytesIO(data), **part)[0], meta.number_rows or 0)
    frame, meta = read(io.BytesIO(data))
    columns = []
    for name, values in frame.items():
        stored_as = meta.readstat_variable_types[name]
        is_text = stored_as == "string"
        labels = meta.variable_value_labels.get(name, {})
        codes = {
            decoded(cell_text(code)): tidy(decoded(text))
            for code, text in labels.items()
            if not isinstance(code, str) or is_text  # not those of .a to .z, which no cell keeps
        }
        clock = None if is_text else clock_of(kind, meta.original_variable_types[name] or "")
        declared = values.isin(meta.missing_user_values.get(name, []))  # such as .a
        for span in meta.missing_ranges.get(name, []):
            declared |= values.between(span["lo"], span["hi"]) & (values != "")
        if clock:  # a code would pass for a date
            unanswered = no_answers(codes)
            declared |= values.isin([code for code in labels if cell_text(code) in unanswered])
        values = values.mask(declared)
        if is_text:
            values = values.map(decoded, na_action="ignore") if encoding else values
            column = column_of_array(pa.table({"values": values})[0])
        elif clock:
            column, codes = clock(values.to_numpy(float)), {}
        else:
            column = _numbers(values, stored_as)
        title = tidy(decoded(meta.column_names_to_labels.get(name) or ""))
        codes = {code: label for code, label in codes.items() if label}
        told = tuple(of_counts({"declared_missing": declared.sum()}))
        columns.append(replace(column, name=decoded(name), label=title, codes=codes, notices=told))
    return columns


def _check_texts(read: Callable[..., pd.DataFrame], rows: int) -> None:
    """Measures a part at a time if the first rows are long. A file may compress or share its texts."""

    def size(start: int, count: int) -> int:
        texts = read(row_offset=start, row_limit=count).select_dtypes(exclude="number")
        return sum(map(length_hint, texts.to_numpy().flat))

    of_a_row = size(0, _FIRST_ROWS) / _FIRST_ROWS if rows > _FIRST_ROWS else 0
    if of_a_row * rows > limits.MOST_BYTES / 4:
        step = int(limits.MOST_BYTES / 20 / of_a_row) + 1
        for total in accumulate(size(start, step) for start in range(0, rows, step)):
            check_bytes(total)


def _numbers(values: pd.Series, stored_as: str) -> Column:
    """A number that is stored in 4 bytes has been widened since, and is narrowed again."""
    array = pa.array(values.to_numpy(np.float32 if stored_as == "float" else float))
    column = column_of_array(pa.chunked_array([array]))
    return replace(column, exact=None) if stored_as.startswith("int") else column


def _decoded(text: str, encoding: str | None) -> str:
    """Decodes bytes that were read as Latin-1. A field of fixed width may end inside a character."""
    if encoding is None or text.isascii():
        return text
    try:
        return codecs.getincrementaldecoder(encoding)().decode(text.encode("latin-1"))
    except UnicodeError:
        problem = f"The file's text is not {encoding}. Name another encoding, or none."
        raise InputError(problem) from None
