"""From ten thousand patients to a million, with 50 predictors.

python -m benchmarks.scale [modular] [catboost] [train] [predict]
"""

import signal
import sys
from pathlib import Path
from subprocess import CalledProcessError
from tempfile import TemporaryDirectory

from benchmarks.measuring import command, cost, simulated

SIZES = (10_000, 100_000, 1_000_000)
PATIENCE = 3
SETUP = (
    "from riskcore import *; from benchmarks.measuring import simulated; x = simulated({}); y = "
    "x.pop('y')"
)
CATBOOST = (
    "CatBoostClassifier(cat_features=list(x.filter(like='kind')), thread_count=1, verbose=0, "
    "allow_writing_files=False)"
)


def steps(model):
    seconds = [cost(f"{model}().fit(x, y)", SETUP.format(size)).seconds for size in SIZES]
    ratios = f"{seconds[1] / seconds[0]:.1f} and {seconds[2] / seconds[1]:.1f}"
    print(
        f"{model}: {', '.join(f'{s:.1f} s' for s in seconds)}; tenfold steps cost {ratios} times",
        flush=True,
    )
    return seconds[-1]


def main(parts, folder):
    if "modular" in parts:
        steps("ModularStratifier")
    if "catboost" in parts:
        ours = steps("ToPsClassifier")
        setup = "from catboost import CatBoostClassifier; " + SETUP.format(SIZES[-1])
        alarm = f"; import signal; signal.alarm({round(PATIENCE * ours)})"
        try:
            print(
                f"CatBoost on the million: {cost(f'{CATBOOST}.fit(x, y)', setup + alarm).seconds:.0f} s"
            )
        except CalledProcessError as error:
            assert error.returncode == -signal.SIGALRM
            print(
                f"CatBoost was stopped, unfinished, after {PATIENCE} times as long as ToPs",
                flush=True,
            )
    big, small, model, out = (
        folder / name for name in ("big.csv", "small.csv", "model.riskcore", "out.csv")
    )
    if {"train", "predict"} & set(parts):
        simulated(SIZES[-1]).to_csv(big, index=False)
        simulated(SIZES[1]).to_csv(small, index=False)
        trained = command(
            "train",
            big if "train" in parts else small,
            "--outcome",
            "y",
            "--event",
            1,
            "--out",
            model,
        )
        print(
            f"train, with validation: {trained.seconds:.0f} s, {trained.gigabytes:.1f} GB",
            flush=True,
        )
    if "predict" in parts:
        few, many = (command("predict", model, file, "--out", out) for file in (small, big))
        pandas = cost(
            f"pandas.read_csv({str(out)!r}).to_csv({str(big)!r}, index=False)", "import pandas"
        )
        print(
            f"predict: {many.seconds:.0f} s, {many.seconds / pandas.seconds:.2f} times pandas "
            "reading and writing its output"
        )
        print(
            f"Its memory: {few.gigabytes:.2f} GB for 100,000 rows, and {many.gigabytes:.2f} GB for a million"
        )


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(sys.argv[1:] or ["modular", "catboost", "train", "predict"], Path(scratch))
