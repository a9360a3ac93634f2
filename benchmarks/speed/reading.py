"""Reading each kind of file and scoring one, beside pandas; and how soon a command starts."""

from statistics import median

import numpy as np
import pandas as pd

from benchmarks.measuring import quickest, simulated
from benchmarks.speed.bench import Row, python, riskcore

SETUP = "import pandas, riskcore, riskcore.library"


def reading(what, path, reader, options="", aim=None):
    statements = f"riskcore.read_table({str(path)!r})", f"pandas.{reader}({str(path)!r}, {options})"
    ours, theirs = quickest(statements, SETUP, 3 if aim else 2)
    return Row(f"Reading {what}", ours, f"pandas.{reader}", theirs, aim)


def other_kinds(frame, folder):
    patients = f"{len(frame):,} patients"
    frame.to_csv(path := folder / "packed.csv.gz", index=False)
    yield reading(f"{patients}, compressed", path, "read_csv")
    frame.to_csv(path := folder / "commas.csv", index=False, sep=";", decimal=",")
    yield reading(f"{patients} with decimal commas", path, "read_csv", "sep=';', decimal=','")
    seconds = np.random.default_rng(0).integers(10**9, 15 * 10**8, len(frame))
    worded = frame.assign(id=frame.index.map("P{}".format), seen=pd.to_datetime(seconds, unit="s"))
    worded.to_csv(path := folder / "worded.csv", index=False)
    yield reading(f"{patients} with names and times", path, "read_csv", "parse_dates=['seen']")
    frame.to_parquet(path := folder / "typed.parquet")
    yield reading(f"{patients} in Parquet", path, "read_parquet")
    frame.to_stata(path := folder / "typed.dta", write_index=False)
    yield reading(f"{patients} in Stata", path, "read_stata")
    frame[:5000].to_excel(path := folder / "sheet.xlsx", index=False)
    yield reading("5,000 patients in a workbook", path, "read_excel", "engine='calamine'")


def scoring(frame, folder):
    model, out = folder / "scoring.riskcore", folder / "scored.csv"
    few, one, many = (folder / f"{name}.csv" for name in ("few", "one", "many"))
    for path, count in ((few, 2000), (one, 1), (many, len(frame))):
        frame[:count].to_csv(path, index=False)
    riskcore("train", few, "--outcome", "y", "--event", 1, "--out", model)
    ours = riskcore("predict", model, many, "--out", out).seconds
    copy = python("-c", f"import pandas; pandas.read_csv({str(many)!r}).to_csv({str(out)!r})")
    yield Row(f"`predict`, {len(frame):,} patients", ours, "pandas copying the file", copy.seconds)
    commands = (
        ("-c", "import pandas"),
        ("-m", "riskcore", "--help"),
        ("-m", "riskcore", "predict", model, one, "--out", out),
    )
    turns = [[python(*each).seconds for each in commands] for _ in range(7)]
    pandas, *own = map(median, zip(*turns, strict=True))
    for what, seconds in zip(("`--help`", "`predict`, one patient"), own, strict=True):
        yield Row(what, seconds, "importing pandas", pandas)


def rows(bench):
    frame = simulated(440_000)
    frame.to_csv(path := bench.scratch / "clean.csv", index=False)
    yield reading(f"a clean CSV of {path.stat().st_size / 1e6:.0f} MB", path, "read_csv", aim=2)
    yield from other_kinds(frame[:50_000], bench.scratch)
    yield from scoring(frame[:200_000], bench.scratch)
