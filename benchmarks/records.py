"""Summarising a long table of results, beside DuckDB's bare query on the same file.

python -m benchmarks.records EXTRACTS [MILLIONS]

The long table repeats the intensive care extract under new keys.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from benchmarks.measuring import command, cost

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
SETUP = """
import duckdb
from pathlib import Path
from riskcore.formats.settings import settings_from_json
from riskcore.sources.bundles import TableFile
duckdb.sql("SET enable_progress_bar = false")
settings = settings_from_json({!r})
"""


def compare(stays, labs, folder, runs, hours="time"):
    typed = f"read_csv('{labs}', types={{'time': 'VARCHAR', 'value': 'DOUBLE'}})"
    bare = BARE.format(hours=hours, source=typed if hours == ELAPSED else f"'{labs}'")
    setup = SETUP.format(json.dumps(SETTINGS))
    statements = (
        f"settings.cells(Path({str(stays)!r}).read_bytes(), {{'labs': TableFile('', Path({str(labs)!r}))}})",
        f"duckdb.sql({bare!r}).fetchnumpy()",
    )
    turns = [[cost(each, setup, {}).seconds for each in statements] for _ in range(runs)]
    ours, bare = map(min, zip(*turns, strict=True))
    (folder / "s.json").write_text(json.dumps(SETTINGS))
    out = ("--settings", folder / "s.json", "--out", folder / "out.csv")
    whole = command("prepare", stays, "--table", f"labs={labs}", *out)
    print(
        f"{labs.name}: {ours:.2f} s, {ours / bare:.2f} times the bare query ({bare:.2f} s). "
        f"The whole of prepare: {whole.seconds:.1f} s, {whole.gigabytes:.2f} GB"
    )


def repeated(source, target, copies):
    duckdb.sql(
        f"COPY (SELECT t.* REPLACE (stay::BIGINT + 1000000 * copy AS stay) "
        f"FROM range({copies}) r(copy), read_csv('{source}', all_varchar=true) t) TO '{target}'"
    )
    return target


if __name__ == "__main__":
    extracts = Path(sys.argv[1])
    stays, labs = extracts / "icu_stays.csv", extracts / "icu_measurements.csv.gz"
    records = duckdb.sql(f"SELECT count(*) FROM '{labs}'").fetchall()[0][0]
    copies = -(-int(sys.argv[2] if sys.argv[2:] else 50) * 10**6 // records)
    duckdb.sql("SET enable_progress_bar = false")
    with TemporaryDirectory() as name:
        folder = Path(name)
        compare(stays, labs, folder, 5, ELAPSED)
        print(f"{copies * records:,} records:")
        stays = repeated(stays, folder / "stays.csv", copies)
        long = repeated(labs, folder / "elapsed.csv", copies)
        compare(stays, long, folder, 2, ELAPSED)
        source = f"read_csv('{long}', types={{'time': 'VARCHAR', 'value': 'DOUBLE'}})"
        for target in (folder / "hours.csv", folder / "hours.parquet"):
            duckdb.sql(
                f"COPY (SELECT * REPLACE (round({ELAPSED}, 2) AS time) FROM {source}) TO '{target}'"
            )
            compare(stays, target, folder, 2)
