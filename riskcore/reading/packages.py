"""Files that store types and labels: SPSS, Stata, SAS and Parquet."""

import io
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyreadstat
from pyarrow import parquet

from riskcore.errors import InputError
from riskcore.reading.layout import Grid, Header
from riskcore.reading.limits import check_bytes, check_shape
from riskcore.reading.words import tidy
from riskcore.reading.workbooks import cell_text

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


def package_of(data: bytes) -> str | None:
    return next((name for name, starts in _SIGNATURES.items() if data.startswith(starts)), None)


def read_package(data: bytes, package: str, encoding: str | None) -> Grid:
    try:
        return _parquet(data) if package == "Parquet" else _labelled(data, package, encoding)
    except (InputError, MemoryError):
        raise
    except Exception:  # the parsers raise many kinds
        raise InputError(
            f"The {package} file is damaged, or has columns or an encoding that cannot be read. "
            "Save it again, or export it as CSV."
        ) from None


def _parquet(data: bytes) -> Grid:
    file = parquet.ParquetFile(pa.BufferReader(data))
    check_shape(file.metadata.num_rows, file.metadata.num_columns)
    groups = (file.metadata.row_group(index) for index in range(file.num_row_groups))
    check_bytes(sum(group.total_byte_size for group in groups))
    table = file.read()
    table = table.drop_columns([n for n in table.column_names if n.startswith("__index_level_")])
    return _grid(table, {}, {})


def _labelled(data: bytes, package: str, encoding: str | None) -> Grid:
    read = _READERS[package]
    _, meta = read(io.BytesIO(data), metadataonly=True, encoding=encoding)
    check_shape(meta.number_rows or 0, meta.number_columns)
    frame, meta = read(io.BytesIO(data), encoding=encoding)
    labels = {name: tidy(label) for name, label in meta.column_names_to_labels.items() if label}
    codes = {
        name: {cell_text(code): tidy(label) for code, label in mapping.items() if tidy(label)}
        for name, mapping in meta.variable_value_labels.items()
    }
    return _grid(pa.Table.from_pandas(pd.DataFrame(frame), preserve_index=False), labels, codes)


def _grid(table: pa.Table, labels: dict[str, str], codes: dict[str, dict[str, str]]) -> Grid:
    texts = [column.cast(pa.large_string()) for column in table.columns]
    columns = [pc.if_else(pc.equal(text, ""), None, text) for text in texts]
    exact = frozenset(i for i, kind in enumerate(table.schema.types) if pa.types.is_floating(kind))
    header = Header([tidy(name) for name in table.column_names], [], 1, 1, [])
    return Grid(header, columns, np.arange(table.num_rows) + 1, [], labels, codes, exact)
