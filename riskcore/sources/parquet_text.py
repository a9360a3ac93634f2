"""Parquet's text, which may be stored once however many cells have it."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from riskcore.sources.limits import check_bytes

_FEW_ROWS = 1024


def _chunks(metadata: parquet.FileMetaData) -> Iterator[parquet.ColumnChunkMetaData]:
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        yield from map(group.column, range(group.num_columns))


def _by_differences(metadata: parquet.FileMetaData) -> set[str]:
    """The columns of text that are stored as what each cell adds, which Arrow cannot keep coded."""
    delta = {"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"}
    return {chunk.path_in_schema for chunk in _chunks(metadata) if delta & set(chunk.encodings)}


def codable(metadata: parquet.FileMetaData) -> list[str]:
    """The columns that can be read as their different texts, and each row's place among them."""
    others = _by_differences(metadata)
    columns = map(metadata.schema.column, range(metadata.num_columns))
    return [each.path for each in columns if each.name == each.path and each.path not in others]


def read_measured(data: bytes, metadata: parquet.FileMetaData) -> pa.Table:
    """Reads a file, unless its cells would be over the limit once each has its own text."""
    others = _by_differences(metadata)
    coded = {chunk.path_in_schema for chunk in _chunks(metadata) if chunk.has_dictionary_page}
    file = parquet.ParquetFile(
        pa.BufferReader(data), metadata=metadata, read_dictionary=coded - others, pre_buffer=False
    )
    size = 0
    # No thread may outlive a command.
    for batch in file.iter_batches(_FEW_ROWS, columns=others, use_threads=False) if others else ():
        check_bytes(size := size + batch.nbytes)
    table = file.read(use_threads=False)
    for chunk in (chunk for column in table.columns for chunk in column.chunks):
        if pa.types.is_dictionary(chunk.type) and not pa.types.is_primitive(chunk.dictionary.type):
            size += pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0
    check_bytes(size)
    return table
