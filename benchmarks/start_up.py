"""How long `riskcore --help`, and `predict` for one patient, take beside importing pandas.

python -m benchmarks.start_up
"""

import os
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from timeit import timeit

from riskcore.cohort.examples import EXAMPLES

COMMANDS = {
    "import pandas": ["-c", "import pandas"],
    "--help": ["-m", "riskcore", "--help"],
    "predict": ["-m", "riskcore", "predict", "m.riskcore", "one.csv", "--out", "risk.csv"],
}


def seconds(arguments, folder):
    # Without cached bytecode, compiling pandas would flatter the ratios.
    caching = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    options = {"capture_output": True, "check": True, "cwd": folder, "env": os.environ | caching}
    return timeit(lambda: subprocess.run([sys.executable, *arguments], **options), number=1)


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        folder, patients = Path(name), EXAMPLES["icu"].simulate()
        patients.to_csv(folder / "all.csv", index=False)
        patients[:1].to_csv(folder / "one.csv", index=False)
        train = ["train", "all.csv", "--outcome", "Died in hospital", "--event", "Yes"]
        seconds(["-m", "riskcore", *train, "--out", "m.riskcore"], folder)
        rounds = [[seconds(each, folder) for each in COMMANDS.values()] for _ in range(15)]
    times = dict(zip(COMMANDS, map(median, zip(*rounds, strict=True)), strict=True))
    pandas = times.pop("import pandas")
    for command, time in times.items():
        print(
            f"{command} takes {time:.2f} s, {time / pandas:.2f} times as long as importing pandas"
        )
