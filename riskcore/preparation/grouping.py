"""The one query: DuckDB groups a stream of records, so memory grows with the groups alone."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import takewhile
from threading import Event
from typing import Any

import numpy as np
import pyarrow as pa

from riskcore.arrays import Floats, Ints
from riskcore.detection_limits import limits_of
from riskcore.sources.side_by_side import ahead

Batch = tuple[Ints, Ints, Floats, Floats]  # each record's row, item, time and value

# `turn` sorts by time and then by value. So of records made at one moment the lowest is first, and
# the order of a file's rows is of no account. One 128-bit number does that faster than a pair.
_MEASURES = {
    "first": "min(turn)",
    "last": "max(turn)",
    "min": "min(value)",
    "max": "max(value)",
    "mean": "favg(value)",
    "count": "count(*)",
    "under": "min(side)",  # below 0 if any value is such as <10
    "over": "max(side)",
}
_TIMES = {"first": "start", "last": "end"}
_TURN = pa.decimal128(38, 0)
_SCHEMA = pa.schema({"slot": pa.int64(), "turn": _TURN, "value": pa.float64(), "side": pa.int64()})
_SIGN = np.int64(-(2**63))
_WAKING = 0.2  # seconds; Windows interrupts no wait
# One thread adds up in one order. No patient is written to the disk, and nothing is fetched.
_CONFIG: dict[str, Any] = {
    "threads": 1,
    "temp_directory": "",
    "autoinstall_known_extensions": False,
}


def _sortable(bits: Ints) -> Ints:
    """Turns floats' bits into whole numbers of the same order, and back."""
    return bits ^ ((bits >> 63) & ~_SIGN)


def _turns(times: Floats, values: Floats) -> pa.Array:
    words = np.empty((len(times), 2), dtype=np.int64)
    words[:, 0] = _sortable(values.view(np.int64)) ^ _SIGN
    words[:, 1] = _sortable((times + 0.0).view(np.int64))
    return pa.Array.from_buffers(_TURN, len(times), [None, pa.py_buffer(words)])


def _times_and_values(turns: pa.ChunkedArray) -> tuple[Floats, Floats]:
    buffer = turns.combine_chunks().buffers()[1] or b""
    words = np.frombuffer(buffer, np.int64, 2 * len(turns)).reshape(-1, 2)
    return _sortable(words[:, 1]).view(float), _sortable(words[:, 0] ^ _SIGN).view(float)


def grouped(batches: Iterable[Batch], measures: Iterable[str]) -> dict[str, Any]:
    """Gives `row`, `item` and each measure, for every item that a row has.

    With `first` comes its time, `start`, and with `last` comes `end`.
    """
    import duckdb  # slow to load, and most studies have one table

    failures: list[BaseException] = []
    stopped = Event()

    def stream() -> Iterator[pa.RecordBatch]:
        try:
            yield from ahead(
                pa.record_batch(
                    [rows << 32 | items, _turns(times, values), values, limits_of(values)[0]],
                    _SCHEMA,
                )
                for rows, items, times, values in takewhile(lambda _: not stopped.is_set(), batches)
            )
        except BaseException as error:  # DuckDB would turn it into text
            failures.append(error)

    wanted = ", ".join(f'{_MEASURES[name]} AS "{name}"' for name in dict.fromkeys(measures))

    def query() -> pa.Table:
        with duckdb.connect(config=_CONFIG) as database:
            database.execute("SET enable_progress_bar = false; SET enable_external_access = false")
            records = database.from_arrow(pa.RecordBatchReader.from_batches(_SCHEMA, stream()))
            return records.aggregate(f"slot, {wanted}", "slot").to_arrow_table()

    # On the main thread, DuckDB would swallow Ctrl+C or a request to end, and raise an error of its own.
    with ThreadPoolExecutor(1) as pool:
        try:
            running = pool.submit(query)
            while not running.done():
                wait([running], _WAKING)
            result = running.result()
        except duckdb.OutOfMemoryException:
            raise MemoryError from None
        finally:
            stopped.set()
    if failures:
        raise failures[0]
    slots = result["slot"].to_numpy()
    found = {"row": slots >> 32, "item": slots & 0xFFFFFFFF}
    for name in result.column_names[1:]:
        if name in _TIMES:
            found[_TIMES[name]], found[name] = _times_and_values(result[name])
        else:
            found[name] = result[name].to_numpy()
    return found
