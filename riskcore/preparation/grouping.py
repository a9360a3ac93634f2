"""The one query: DuckDB groups a stream of records, so memory grows with the groups alone."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from riskcore.arrays import Floats, Ints

Batch = tuple[Ints, Ints, Floats, Floats]  # each record's row, item, time and value

# Of records made at one moment the lowest is first, so the order of a file's rows is of no account.
_MEASURES = {
    "first": "arg_min(value, (time, value))",
    "last": "arg_max(value, (time, value))",
    "min": "min(value)",
    "max": "max(value)",
    "mean": "favg(value)",
    "count": "count(*)",
    "start": "min(time)",
    "end": "max(time)",
}
_SCHEMA = pa.schema({"slot": pa.int64(), "time": pa.float64(), "value": pa.float64()})
# One thread adds up in one order. No patient is written to the disk, and nothing is fetched.
_CONFIG: dict[str, Any] = {
    "threads": 1,
    "temp_directory": "",
    "autoinstall_known_extensions": False,
}


def grouped(batches: Iterable[Batch], measures: Iterable[str]) -> dict[str, Any]:
    """Gives `row`, `item` and each measure, for every item that a row has."""
    import duckdb  # slow to load, and most studies have one table

    failures: list[BaseException] = []

    def stream() -> Iterator[pa.RecordBatch]:
        try:
            for rows, items, times, values in batches:
                yield pa.record_batch([rows << 32 | items, times, values], _SCHEMA)
        except BaseException as error:  # DuckDB would turn it into text
            failures.append(error)

    wanted = ", ".join(f'{_MEASURES[name]} AS "{name}"' for name in dict.fromkeys(measures))
    try:
        with duckdb.connect(config=_CONFIG) as database:
            database.execute("SET enable_progress_bar = false; SET enable_external_access = false")
            records = database.from_arrow(pa.RecordBatchReader.from_batches(_SCHEMA, stream()))
            found: dict[str, Any] = records.aggregate(f"slot, {wanted}", "slot").fetchnumpy()
    except duckdb.OutOfMemoryException:
        raise MemoryError from None
    if failures:
        raise failures[0]
    slots = np.asarray(found.pop("slot"))
    return found | {"row": slots >> 32, "item": slots & 0xFFFFFFFF}
