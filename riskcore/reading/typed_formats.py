"""Files that store types and labels: SPSS, Stata, SAS and Parquet."""

import io
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyreadstat
from pyarrow import parquet

from riskcore.errors import refusing
from riskcore.reading.cells import Column, cell_text, column_of_array
from riskcore.reading.limits import check_bytes, check_shape
from riskcore.reading.words import tidy

_READERS: dict[str, Callable[..., Any]] = {
    "SPSS": pyreadstat.read_sav,
    "Stata": pyreadstat.read_dta,
    "SAS": pyreadstat.read_sas7bdat,
    "SAS transport": pyreadstat.read_xport,
}
_SIGNATURES = {
    "Parquet": (b"PAR1",),
    "SPSS": (b"$FL2", b"$FL3"),
    "Stata": (
        b"<stata_dta>",
        *(bytes([v, order, 1, 0]) for v in range(110, 116) for order in (1, 2)),
    ),
    "SAS": (bytes(12) + b"\xc2\xea\x81\x60",),
    "SAS transport": (b"HEADER RECORD*******LIB",),
}


def typed_format_of(data: bytes) -> str | None:
    return next((name for name, starts in _SIGNATURES.items() if data.startswith(starts)), None)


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
    table = file.read(use_threads=False)  # so that no thread outlives a command
    return [
        replace(column_of_array(array), name=name)
        for name, array in zip(table.column_names, table.columns, strict=True)
        if not name.startswith("__index_level_")
    ]


def _labelled(data: bytes, kind: str, encoding: str | None) -> list[Column]:
    read = _READERS[kind]
    _, meta = read(io.BytesIO(data), metadataonly=True, encoding=encoding)
    check_shape(meta.number_rows or 0, meta.number_columns)
    frame, meta = read(io.BytesIO(data), encoding=encoding)
    columns = []
    for name, values in frame.items():
        array = pa.table({name: values})[0]
        if meta.readstat_variable_types[name] == "float":  # stored in 4 bytes, and widened since
            array = array.cast(pa.float32())
        labels = meta.variable_value_labels.get(name, {})
        codes = {cell_text(code): tidy(label) for code, label in labels.items() if tidy(label)}
        label = tidy(meta.column_names_to_labels.get(name) or "")
        columns.append(replace(column_of_array(array), name=name, label=label, codes=codes))
    return columns
