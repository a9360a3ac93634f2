"""Reading a clean CSV, beside pandas.

python -m benchmarks.reading_speed
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import cost, simulated

SETUP = "import pandas, riskcore, riskcore.library"

with TemporaryDirectory() as folder:
    frame = simulated(440_000)
    costs = []
    for rows in (44_000, 440_000):
        frame[:rows].to_csv(path := Path(folder) / "clean.csv", index=False)
        ours, theirs = (
            min(
                (cost(f"{reader}({str(path)!r})", SETUP, {}) for _ in range(3)),
                key=lambda each: each.seconds,
            )
            for reader in ("riskcore.read_table", "pandas.read_csv")
        )
        costs.append(ours)
        print(
            f"{path.stat().st_size / 1e6:.0f} MB: {ours.seconds:.2f} s, "
            f"{ours.seconds / theirs.seconds:.2f} times pandas, {ours.gigabytes:.2f} GB"
        )
    idle = cost("pass", SETUP).gigabytes
    memory = (costs[1].gigabytes - idle) / (costs[0].gigabytes - idle)
    print(
        f"Ten times the rows: {costs[1].seconds / costs[0].seconds:.1f} times the time, "
        f"{memory:.1f} times the added memory"
    )
