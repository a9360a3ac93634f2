"""The stratifier on NoiseCut's networks, beside NoiseCut, and on random networks.

python -m benchmarks.truth_tables FOLDER [PYTHON_WITH_NOISECUT]
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

SETTINGS = [(0.7, 0.1), (0.3, 0.05), (0.1, 0.05)]


def riskcore_fit(method):
    from riskcore import ModularStratifier

    return lambda x, y, modules: ModularStratifier(modules, method).fit(x, y)


def noisecut_fit(x, y, modules):
    from noisecut.model.noisecut_model import NoiseCut

    model = NoiseCut(n_input_each_box=[len(names) for names in modules.values()])
    model.fit(x.to_numpy(), y.to_numpy())
    return model


def measure(folder, fit):
    """For each setting, the mean accuracy and the mean CPU seconds of a fit."""
    tables = [pd.read_csv(path) for path in sorted(folder.glob("*.csv.gz"))]
    results = []
    for share, noise in SETTINGS:
        scores = []
        for table in tables:
            x = table.filter(regex=r"^[abc]\d+$")
            train = table["order"] < share * len(table)
            modules = {letter: list(x.filter(regex=f"^{letter}")) for letter in "abc"}
            arguments = (
                x[train],
                (table["y"] ^ (table["flip"] < noise))[train].astype(int),
                modules,
            )
            start = time.process_time()
            model = fit(*arguments)
            seconds = time.process_time() - start
            scores.append((np.mean(model.predict(x[~train]) == table["y"][~train]), seconds))
        results.append(np.mean(scores, axis=0).tolist())
    return results


def random_networks():
    from tests.models.test_modular import network

    scores = []
    for seed in range(50):
        x, y, modules = network([3, 3, 3, 3], seed)
        train, flipped = np.random.default_rng(seed).random((2, len(y))) < [[0.3], [0.1]]
        scores.append(
            riskcore_fit("refined")(x[train], (y ^ flipped)[train], modules).score(
                x[~train], y[~train]
            )
        )
    return np.mean(scores)


def measure_noisecut(folder, python):
    """`measure` for NoiseCut, in the Python that has it."""
    command = [python, "-P", __file__, folder, "--as-noisecut"]
    output = subprocess.run(command, check=True, capture_output=True, text=True)
    return json.loads(output.stdout.splitlines()[-1])


def main(folder, peer=None):
    if peer == "--as-noisecut":
        print(json.dumps(measure(Path(folder), noisecut_fit)))
        return
    from threadpoolctl import threadpool_limits

    fits = {method: riskcore_fit(method) for method in ("published", "refined")}
    with threadpool_limits(1):
        results = {method: measure(Path(folder), fit) for method, fit in fits.items()}
    if peer:
        results["noisecut"] = measure_noisecut(folder, peer)
    for name, rows in results.items():
        for index, (accuracy, seconds) in enumerate(rows):
            speed = (
                f", {results['noisecut'][index][1] / seconds:.0f} times NoiseCut's speed"
                if peer
                else ""
            )
            print(
                f"{name} {SETTINGS[index]}: accuracy {accuracy:.3f}, {1000 * seconds:.1f} ms{speed}"
            )
    print(f"50 random networks of four modules of three inputs: {random_networks():.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
