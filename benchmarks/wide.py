"""Discovery on wide tables, as a multiple of ToPs' time, and a whole training run on each.

python -m benchmarks.wide
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.measuring import command, cost

SHAPES = ((4000, 225), (200, 3000))
SETUP = "from riskcore import *; from benchmarks.wide import wide; x = wide({}, {}); y = x.pop('y')"


def wide(patients, columns):
    """Measurements, of which ten matter."""
    random = np.random.default_rng(0)
    x = random.normal(size=(patients, columns)).round(3)
    y = random.random(patients) < expit(x[:, :10] @ np.linspace(1, 0.1, 10) - 1)
    return pd.DataFrame(x).add_prefix("x").assign(y=y.astype(int))


def main(folder):
    for shape in SHAPES:
        modular, tops = (
            cost(f"{model}().fit(x, y)", SETUP.format(*shape)).seconds
            for model in ("ModularStratifier", "ToPsClassifier")
        )
        wide(*shape).to_csv(file := folder / "wide.csv", index=False)
        out = folder / f"{shape[1]}.riskcore"
        trained = command("train", file, "--outcome", "y", "--event", 1, "--out", out)
        print(
            f"{shape[0]:,} × {shape[1]:,}: risk table {modular:.1f} s, ToPs {tops:.1f} s, "
            f"{modular / tops:.2f} times; train, with validation: {trained.seconds:.0f} s",
            flush=True,
        )


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
