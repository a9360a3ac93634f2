"""Summarising a long table of results, beside DuckDB's bare query on the same file.

The long table repeats the intensive care extract under new keys.
"""

import json

import duckdb

from benchmarks.measuring import quickest
from benchmarks.speed.bench import Row

COPIES = 12  # which makes 21 million records
STEP = {
    "table": "labs",
    "key": "stay",
    "time": "time",
    "name": "test",
    "value": "value",
    "until": 48,
}
SETTINGS = {"format": 2, "reading": {"missing": ["-1"]}, "preparation": {"records": [STEP]}}
ELAPSED = "split_part(time, ':', 1)::INT + split_part(time, ':', 2)::INT / 60"
BARE = """
SELECT stay, test, arg_min(value, hours), arg_max(value, hours), min(value), max(value), avg(value), count(*)
FROM (SELECT *, {hours} AS hours FROM {source}) WHERE hours <= 48 AND value != -1 GROUP BY ALL
"""
SETUP = f"""
import duckdb
from pathlib import Path
from riskcore.formats.settings import settings_from_json
from riskcore.sources.bundles import TableFile
duckdb.sql("SET enable_progress_bar = false")
settings = settings_from_json({json.dumps(SETTINGS)!r})
"""


def compared(what, stays, labs, hours, source, aim=None):
    tables = f"{{'labs': TableFile('', Path({str(labs)!r}))}}"
    statements = (
        f"settings.cells(Path({str(stays)!r}).read_bytes(), {tables})",
        f"duckdb.sql({BARE.format(hours=hours, source=source)!r}).fetchnumpy()",
    )
    ours, bare = quickest(statements, SETUP, 2)
    return Row(f"Summarising {what}", ours, "DuckDB's bare query", bare, aim)


def repeated(source, target):
    duckdb.sql(
        f"COPY (SELECT t.* REPLACE (stay::BIGINT + 1000000 * copy AS stay) "
        f"FROM range({COPIES}) r(copy), read_csv('{source}', all_varchar=true) t) TO '{target}'"
    )
    return target


def rows(bench):
    duckdb.sql("SET enable_progress_bar = false")
    extracts = bench.shared / "extracts"
    stays = repeated(extracts / "icu_stays.csv", bench.scratch / "stays.csv")
    long = repeated(extracts / "icu_measurements.csv.gz", bench.scratch / "elapsed.csv")
    typed = f"read_csv('{long}', types={{'time': 'VARCHAR', 'value': 'DOUBLE'}})"
    yield compared("records in a CSV, with times such as 47:30", stays, long, ELAPSED, typed)
    for kind in ("CSV", "Parquet"):
        labs = bench.scratch / f"hours.{kind.lower()}"
        duckdb.sql(
            f"COPY (SELECT * REPLACE (round({ELAPSED}, 2) AS time) FROM {typed}) TO '{labs}'"
        )
        yield compared(f"numeric records in {kind}", stays, labs, "time", f"'{labs}'", 2)
